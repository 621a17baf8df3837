// Finds events by a part of their name, counts them, and steps through them in order of their starts.

import { data, nameIdOf } from "./data.js";
import { $, jobRunner } from "./dom.js";
import { select } from "./layout.js";
import { blockIndex, decode, decoded, indexWhere, leastOf, sliceAt } from "./slices.js";
import { change, state, watch } from "./state.js";
import { counted, number } from "./units.js";

/** @import { Block, Row } from "./data.js" */
/** @import { Slice } from "./slices.js" */

export const search = {
  /** Whether each name matches. @type {boolean[]} */
  names: [],
  /** How many matches each block has. @type {Map<Block, number>} */
  counts: new Map(),
  total: 0,
  unsearched: 0,
  isCounting: false,
  /** A step that was asked for before the count was done. */
  pendingStep: 0,
};

/** Pairs of a name and its count, so that only the first search decodes everything. @type {Map<Block, Uint32Array>} */
const blockNames = new Map();

/** @param {number} label */
export const isMatch = (label) => search.names[nameIdOf(label)];

/** @param {Block} block */
function namesIn(block) {
  let pairs = blockNames.get(block);
  if (!pairs) {
    const [numbers, counts] = [decode(block), new Map()];
    for (let at = 2; at < numbers.length; at += 3) counts.set(numbers[at], (counts.get(numbers[at]) ?? 0) + 1);
    pairs = Uint32Array.from([...counts].flatMap(([label, count]) => [nameIdOf(label), count]));
    blockNames.set(block, pairs);
  }
  return pairs;
}

/** @param {() => void} done */
function* countMatches(done) {
  const wanted = state.find.toLowerCase();
  const names = wanted ? data.names.map((name) => name.toLowerCase().includes(wanted)) : [];
  Object.assign(search, { names, counts: new Map(), total: 0, unsearched: 0, isCounting: true, pendingStep: 0 });
  showMatchCount();
  for (const block of wanted ? data.rows.flatMap((row) => row.blocks) : []) {
    const pairs = namesIn(block);
    let count = 0;
    for (let at = 0; at < pairs.length; at += 2) count += names[pairs[at]] ? pairs[at + 1] : 0;
    if (count) search.counts.set(block, count);
    search.total += count;
    search.unsearched += block.slices ? 0 : block.count;
    yield;
  }
  search.isCounting = false;
  showMatchCount();
  done();
  if (search.pendingStep) stepToMatch(search.pendingStep);
}

/** How many of a row's slices come before `slice`, in order of start and then of row. @type {(row: Row, slice: Slice) => number} */
const countBefore = (row, slice) =>
  row === slice.row ? slice.index : indexWhere(row, (start) => (row.id < slice.row.id ? start > slice.start : start >= slice.start));

/** @param {Slice} slice */
function ordinalOf(slice) {
  let ordinal = 1;
  for (const row of data.rows) {
    const end = countBefore(row, slice);
    for (const block of row.blocks.filter((it) => it.first < end && search.counts.has(it))) {
      if (block.first + block.count <= end) ordinal += search.counts.get(block) ?? 0;
      else ordinal += decoded(block).filter((label, at) => at % 3 === 2 && at < 3 * (end - block.first) && isMatch(label)).length;
    }
  }
  return ordinal;
}

/** The first match from `index` on, or back. @type {(row: Row, index: number, direction: number) => Slice | null} */
const matchFrom = (row, index, direction) => {
  for (let at = blockIndex(row, index); row.blocks[at]; at += direction) {
    const block = row.blocks[at];
    if (!search.counts.has(block)) continue;
    const numbers = decoded(block);
    const entry = direction > 0 ? Math.max(index - block.first, 0) : Math.min(index - block.first, block.count - 1);
    for (let offset = entry; offset >= 0 && offset < block.count; offset += direction) {
      if (isMatch(numbers[3 * offset + 2])) return sliceAt(row, block.first + offset);
    }
  }
  return null;
};

/** Goes on from the selected event, and around the end. @param {number} direction 1 or -1. */
export function stepToMatch(direction) {
  if (search.isCounting) {
    search.pendingStep = direction;
    return;
  }
  const rows = direction > 0 ? data.rows : data.rows.toReversed();
  const next = (/** @type {(row: Row) => number} */ entry) =>
    leastOf(rows.map((row) => matchFrom(row, entry(row), direction)), (it) => direction * it.start);
  const { selected } = state;
  const following = selected && next((row) => countBefore(row, selected) + (direction > 0 ? Number(row === selected.row) : -1));
  select(following ?? next((row) => (direction > 0 ? 0 : row.count - 1)));
}

function showMatchCount() {
  const { selected, find } = state;
  let text = search.total ? counted(search.total, "match", "matches") : "No match";
  if (search.isCounting) text = "Counting…";
  else if (selected && isMatch(selected.label)) text = `${number(ordinalOf(selected))} of ${text}`;
  if (search.unsearched) text += `; ${number(search.unsearched)} events in bands were not searched`;
  $("#matches").textContent = find && text;
}

/** @param {() => void} redraw */
export function startSearch(redraw) {
  const [box, run] = [/** @type {HTMLInputElement} */ ($("#search")), jobRunner()];
  box.oninput = () => change({ find: box.value });
  watch(["find"], () => {
    if (box.value !== state.find) box.value = state.find;
    run(countMatches(redraw));
  });
  watch(["selected"], showMatchCount);
}
