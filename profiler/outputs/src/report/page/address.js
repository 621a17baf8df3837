// Keeps the state in the address, and takes it from there.

import { data } from "./data.js";
import { $, element } from "./dom.js";
import { topShowing } from "./layout.js";
import { indexWhere, sliceAt } from "./slices.js";
import { change, MAX_PINS, state, viewAround, viewOf, watch } from "./state.js";

/** @import { Where } from "./analysis.js" */
/** @import { Content } from "./dom.js" */
/** @import { Slice } from "./slices.js" */
/** @import { Change } from "./state.js" */

/** Browsers refuse to change the address much more often. */
const SAVE_DELAY = 300;
let saveTimer = 0;

function currentAddress() {
  const { from, to, top, selected, pins, span, find, frame } = state;
  const key = (/** @type {Slice} */ it) => `${it.row.id},${it.index}`;
  const parts = {
    view: `${from},${to}`,
    y: Math.round(top),
    event: selected && key(selected),
    pins: pins.map(key).join(),
    span: span && [span.start, span.end, ...(span.row ? [span.row.id] : [])].join(),
    find: encodeURIComponent(find.toWellFormed()),
    frame,
  };
  return `#${Object.entries(parts).flatMap(([name, value]) => (value ? `${name}=${value}` : [])).join("&")}`;
}

/** Shows the event at a location, or else its span. @param {number[]} at @returns {Change} */
function stateAt([process, start, end, device, thread]) {
  const all = data.processes[process]?.rows ?? [];
  const rows = [...all.filter((row) => row.device === device).reverse(), ...all.filter((row) => row.thread === thread)];
  const candidates = rows.map((row) => sliceAt(row, indexWhere(row, (from, to) => from >= start && to >= end)));
  const selected = candidates.find((it) => it?.start === start && it.end === end) ?? null;
  const row = selected?.row ?? rows[0] ?? all[0];
  const top = row ? topShowing(row, topShowing(all[0], Infinity)) : 0;
  return { ...viewAround({ start, end }), top, selected, span: selected ? null : { start, end } };
}

/** What the address leaves out, or has wrong, takes its default. */
function readAddress() {
  clearTimeout(saveTimer);
  const parts = new URLSearchParams(location.hash.slice(1));
  const numbers = (/** @type {string} */ name) => {
    const values = parts.get(name)?.split(",").map(Number) ?? [];
    return values.every(Number.isInteger) ? values : [];
  };
  const slices = (/** @type {string} */ name) =>
    numbers(name).flatMap((row, at, all) => (at % 2 === 0 && data.rows[row] && sliceAt(data.rows[row], all[at + 1] ?? -1)) || []);
  const [[from, to], [start, end, row], at] = ["view", "span", "at"].map(numbers);
  change({
    ...(to > from ? viewOf(from, to) : viewOf(data.first, data.last)),
    top: numbers("y")[0] ?? 0,
    selected: slices("event")[0] ?? null,
    pins: slices("pins").slice(0, MAX_PINS),
    span: end > start ? { start, end, row: data.rows[row] } : null,
    find: parts.get("find") ?? "",
    frame: numbers("frame")[0] ?? 0,
    ...(at.length === 5 ? stateAt(at) : {}),
  });
}

/** A link into the timeline. Following it keeps the pins and the search. @type {(where: Where, ...content: Content[]) => HTMLElement} */
export const linkTo = ({ process, start_ns, end_ns, device, thread }, ...content) => {
  const at = [process, start_ns, end_ns, device ?? -1, thread ?? -1];
  const onclick = (/** @type {MouseEvent} */ event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    history.replaceState(null, "", currentAddress());
    change(stateAt(at));
    history.pushState(null, "", currentAddress());
    $("#timeline").scrollIntoView();
    $("canvas").focus({ preventScroll: true });
  };
  return element("a", { href: `#at=${at}`, onclick }, ...content);
};

export function followAddress() {
  const open = () => {
    readAddress();
    if (state.selected || state.span || state.find || state.to - state.from < data.last - data.first) {
      $("#timeline").scrollIntoView();
    } else if (state.frame) {
      $("#flame").scrollIntoView();
    }
  };
  open();
  addEventListener("hashchange", open);
  watch(Object.keys(state), () => {
    clearTimeout(saveTimer);
    const { hash } = location;
    // A pasted address is there some time before its event is, and must not be overwritten.
    const save = () => location.hash === hash && history.replaceState(null, "", currentAddress());
    saveTimer = setTimeout(save, SAVE_DELAY);
  });
}
