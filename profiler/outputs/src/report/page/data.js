// Reads the items that `../mod.rs` writes. Times are nanoseconds after the run's origin.

import { $ } from "./dom.js";

/** @import { Analysis, Wholes } from "./analysis.js" */

/**
 * Slices that follow each other on a row. A band is a block of which only the summary was kept.
 * @typedef {object} Block
 * @property {number} start
 * @property {number} end
 * @property {number} first The index of its first slice in the row.
 * @property {number} count
 * @property {number} busy
 * @property {number} label Of its longest slice.
 * @property {number} lowestId
 * @property {number} highestId
 * @property {string} slices In base64, and empty for a band.
 * @property {string} facts In base64.
 */

/**
 * One lane of a track.
 * @typedef {object} Row
 * @property {number} id
 * @property {number} process
 * @property {string} gpu
 * @property {string} label
 * @property {number[]} order The same for all rows of a track.
 * @property {number} lane
 * @property {number} [thread]
 * @property {number} [device]
 * @property {number} count
 * @property {Block[]} blocks
 */

/**
 * The waves of a dispatch that has a thread trace.
 * @typedef {object} Occupancy
 * @property {string} name
 * @property {number} dispatch
 * @property {string} [process]
 * @property {string} gpu
 * @property {number} engines
 * @property {number} waves
 * @property {number} cycles
 * @property {number} slots How many waves the traced engines have room for.
 * @property {number} mean Of the resident waves.
 * @property {number[]} levels The same for equal parts of the time.
 * @property {string} [flaw]
 */

export const data = {
  run: {
    command: "",
    origin: "0",
    span: [0, 0],
    filters: /** @type {string[]} */ ([]),
    kinds: /** @type {string[]} */ ([]),
    states: /** @type {string[]} */ ([]),
    singular: 0,
    labels: /** @type {[string, string][]} */ ([]),
  },
  /** @type {[Analysis, Wholes] | null} */
  analysis: null,
  /** @type {string[]} */
  names: [],
  /** @type {Map<string, string>} */
  shortNames: new Map(),
  /** Pairs of a name and a value, or one array of frames. @type {any[][]} */
  lists: [[], [["more facts", "The page had no room for them. Make a report of a shorter part."]]],
  /** @type {{ title: string, rows: Row[] }[]} */
  processes: [],
  /** @type {Row[]} */
  rows: [],
  /** @type {{ stack: number, name: number, count: number, total: number }[]} */
  flame: [],
  /** @type {Occupancy[]} */
  occupancy: [],
  /** How many dispatches have a thread trace, if those are not all. */
  traced: 0,
  /** A delay, and how many had it, in rising order. @type {[number, number][]} */
  delays: [],
  /** What the timeline leaves out, or `null` if the page was cut short. @type {string[] | null} */
  omissions: null,
  first: 0,
  last: 0,
};

/** @type {Record<string, (...fields: any[]) => unknown>} */
const READERS = {
  run: (run) => Object.assign(data, { run }),
  analysis: (...analysis) => Object.assign(data, { analysis }),
  name(name, short) {
    data.names.push(name);
    if (short) data.shortNames.set(name, short);
  },
  list: (list) => data.lists.push(list),
  process: (title) => data.processes.push({ title, rows: [] }),
  row(fields) {
    const row = { ...fields, id: data.rows.length, process: data.processes.length - 1, count: 0, blocks: [] };
    data.rows.push(row);
    data.processes[row.process].rows.push(row);
  },
  block(id, start, end, count, busy, label, lowestId, highestId, slices, facts) {
    const row = data.rows[id];
    row.blocks.push({ start, end, first: row.count, count, busy, label, lowestId, highestId, slices, facts });
    row.count += count;
  },
  flame: (stack, name, count, total) => data.flame.push({ stack, name, count, total }),
  occupancy: (dispatch) => data.occupancy.push(dispatch),
  traced: (traced) => Object.assign(data, { traced }),
  delays: (delays) => Object.assign(data, { delays }),
  end: (omissions) => Object.assign(data, { omissions }),
};

export function readData() {
  // Nothing follows the data in a copy of the page that was cut short. Its whole lines are whole items.
  const text = $("#data").textContent;
  const whole = $("#data").nextSibling ? text : `${text.slice(0, text.lastIndexOf(",\n"))}]`;
  for (const [kind, ...fields] of JSON.parse(whole).slice(1)) READERS[kind](...fields);
  $("#data").remove();
  const used = data.rows.filter((row) => row.count);
  data.last = used.reduce((last, { blocks }) => Math.max(last, blocks[blocks.length - 1].end), 0);
  data.first = used.reduce((first, { blocks }) => Math.min(first, blocks[0].start), data.last);
}

// A slice's label has three digits: its name, its kind and its state.

/** @param {number} label */
export const nameIdOf = (label) => Math.floor(label / (data.run.kinds.length * data.run.states.length));
/** @param {number} label */
export const nameOf = (label) => data.names[nameIdOf(label)];
/** @param {number} label */
export const kindOf = (label) => data.run.kinds[Math.floor(label / data.run.states.length) % data.run.kinds.length];
/** @param {number} label */
export const stateOf = (label) => data.run.states[label % data.run.states.length];
/** @param {number} label */
export const isWork = (label) => ["kernel", "copy", "fill"].includes(kindOf(label));
/** @param {number} label */
export const isCall = (label) => kindOf(label).endsWith("call");

/** @param {string} name Of a kernel. */
export const shortName = (name) => data.shortNames.get(name) ?? name;

/** @param {number} label */
export function captionOf(label) {
  const name = isWork(label) ? shortName(nameOf(label)) : nameOf(label);
  return stateOf(label) === "finished" ? name : `${name} (${stateOf(label)})`;
}

/** @param {string} key An idle cause or a habit. */
export const labelOf = (key) => data.run.labels.find(([it]) => it === key)?.[1] ?? key;

/** @param {number} list @returns {string[]} The innermost first. */
export function framesOf(list) {
  if (list < 2) return list ? ["(the page had no room for this stack)"] : [];
  return data.lists[list][0].map((/** @type {number} */ name) => data.names[name]);
}

// Light enough for dark text.
const PALETTE = [
  "#8fb4fa", "#7fd6c2", "#f7c072", "#c3a6f5", "#f59eae", "#9bd67f",
  "#7ccdf0", "#f5a97f", "#e3a3e6", "#d6d36e", "#a5abf7", "#86dba5",
];

/** @type {Map<string, string>} */
const colours = new Map();
let families = 0;

/**
 * A name has one colour everywhere, which `step 1` and `step 2` share, but not `add<1>` and `add<2>`.
 * @param {string} name
 */
export function colourOf(name) {
  let colour = colours.get(name);
  if (!colour) {
    const family = name.includes("<") ? name : name.replace(/\b\d+\b/g, "N");
    colour = colours.get(family) ?? PALETTE[families++ % PALETTE.length];
    colours.set(family, colour).set(name, colour);
  }
  return colour;
}
