// All that the reader has chosen. The rest of the page draws it, and the address holds it.

import { data } from "./data.js";
import { isSame } from "./slices.js";

/** @import { Row } from "./data.js" */
/** @import { Slice } from "./slices.js" */
/** @typedef {{ start: number, end: number, row?: Row }} Span It has a row if it is a gap there. */

const NARROWEST_VIEW = 100;
export const MAX_PINS = 16;

export const state = {
  from: 0,
  to: 0,
  /** How far the timeline is scrolled. */
  top: 0,
  /** @type {Slice | null} */
  selected: null,
  /** @type {Slice[]} */
  pins: [],
  /** @type {Span | null} */
  span: null,
  find: "",
  /** The frame that the flame graph is zoomed into. */
  frame: 0,
};

/** @typedef {Partial<typeof state>} Change */

/** @type {[string[], () => void][]} */
const watchers = [];

/** @type {(keys: string[], react: () => void) => void} */
export const watch = (keys, react) => {
  watchers.push([keys, react]);
};

/** @param {Change} parts */
export function change(parts) {
  const keys = /** @type {(keyof Change)[]} */ (Object.keys(parts)).filter((key) => parts[key] !== state[key]);
  Object.assign(state, parts);
  for (const [watched, react] of watchers) {
    if (keys.some((key) => watched.includes(key))) react();
  }
}

/** The nearest view that lies within the run. @type {(from: number, to: number) => { from: number, to: number }} */
export const viewOf = (from, to) => {
  const whole = Math.max(data.last - data.first, NARROWEST_VIEW);
  const length = Math.round(Math.min(Math.max(to - from, NARROWEST_VIEW), whole));
  const start = Math.round(Math.min(Math.max((from + to - length) / 2, data.first), data.first + whole - length));
  return { from: start, to: start + length };
};

/** @param {Span} span */
export const viewAround = ({ start, end }) => viewOf(start - (end - start) / 2, end + (end - start) / 2);

/** @param {number} factor */
export function zoom(factor, centre = (state.from + state.to) / 2) {
  const bounded = Math.max(factor, NARROWEST_VIEW / (state.to - state.from));
  change(viewOf(centre - (centre - state.from) * bounded, centre + (state.to - centre) * bounded));
}

/** @param {number} shift */
export const pan = (shift) => change(viewOf(state.from + shift, state.to + shift));

/** @param {Slice} slice */
export function togglePin(slice) {
  const others = state.pins.filter((it) => !isSame(it, slice));
  change({ pins: others.length < state.pins.length ? others : [...others, slice].slice(-MAX_PINS) });
}
