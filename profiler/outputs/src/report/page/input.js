// What the pointer and the keys do in the timeline.

import { data, isWork, kindOf, nameOf, stateOf } from "./data.js";
import { $, element } from "./dom.js";
import { AXIS_HEIGHT, layout, lineAt, pixelsPerNanosecond, select, timeAt } from "./layout.js";
import { stepToMatch } from "./search.js";
import { blocksBetween, distanceOf, firstAfter, gapAt, lastBefore, leastOf, linksOf, nearest, sliceAt, trackOf } from "./slices.js";
import { change, pan, state, togglePin, viewAround, viewOf, zoom } from "./state.js";
import { counted, size, time } from "./units.js";

/** @import { Slice } from "./slices.js" */

/** How many pixels a click may miss by, or move by. */
const SLACK = 4;

/** @param {MouseEvent} event */
function pointedAt({ offsetX, offsetY }) {
  const { row, memory } = (offsetX >= layout.left - SLACK && lineAt(offsetY)) || {};
  const moment = timeAt(offsetX);
  const near = row && nearest(row, moment);
  const slice = near && distanceOf(near, moment) * pixelsPerNanosecond() <= SLACK ? near : null;
  return { row, memory, moment, slice, gap: row && !slice ? gapAt(row, moment) : null };
}

/** @param {MouseEvent} event @returns {string[]} A title, and what follows it. */
function tooltipAt(event) {
  const { row, memory, moment, slice, gap } = pointedAt(event);
  const band = row && blocksBetween(row, moment, moment).find((it) => !it.slices);
  if (slice) {
    const { label, start, end } = slice;
    const unfinished = stateOf(label) === "finished" ? [] : [`Still ${stateOf(label)} when the recording ended`];
    return [nameOf(label), `${kindOf(label)} · ${time(end - start)} at ${time(start, 1000)}`, ...unfinished];
  }
  if (band) return [counted(band.count, "event"), `The longest is ${nameOf(band.label)}`];
  if (memory) return [`${size(memory.levels.findLast(([start]) => start <= moment)?.[1] ?? 0)} in use`];
  return gap ? [`Gap of ${time(gap.end - gap.start)}`] : [];
}

/** @param {MouseEvent} event */
function showTooltip(event) {
  const [tooltip, lines] = [$("#tooltip"), tooltipAt(event)];
  tooltip.hidden = !lines.length;
  tooltip.replaceChildren(...lines.map((line, at) => element(at ? "div" : "b", {}, line)));
  tooltip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - tooltip.offsetWidth - 24))}px`;
  tooltip.style.top = `${Math.min(event.clientY + 16, innerHeight - tooltip.offsetHeight - 8)}px`;
}

function listenToPointer() {
  const canvas = $("canvas");
  /** @type {{ x: number, moment: number, measures: boolean, hasMoved: boolean } | null} */
  let drag = null;
  canvas.onpointerdown = ({ pointerId, offsetX, offsetY, shiftKey, button: pressed }) => {
    if (pressed) return;
    canvas.setPointerCapture(pointerId);
    drag = { x: offsetX, moment: timeAt(offsetX), measures: shiftKey || offsetY < AXIS_HEIGHT, hasMoved: false };
  };
  canvas.onpointermove = (event) => {
    if (!drag) return showTooltip(event);
    drag.hasMoved ||= Math.abs(event.offsetX - drag.x) > SLACK;
    if (!drag.hasMoved) return;
    $("#tooltip").hidden = true;
    const moment = timeAt(event.offsetX);
    if (!drag.measures) return pan(drag.moment - moment);
    const [start, end] = [drag.moment, moment].map((it) => Math.round(Math.min(Math.max(it, state.from), state.to))).sort((a, b) => a - b);
    change({ span: end > start ? { start, end } : null });
  };
  canvas.onpointerup = (event) => {
    if (drag && !drag.hasMoved) {
      const { slice, gap } = pointedAt(event);
      if (slice && event.shiftKey) extendSpan(slice);
      else change(slice ? { selected: slice } : { selected: null, span: gap });
    }
    drag = null;
  };
  canvas.onpointercancel = canvas.onpointerleave = () => {
    drag = null;
    $("#tooltip").hidden = true;
  };
  canvas.ondblclick = fitChoice;
  const onWheel = (/** @type {WheelEvent} */ event) => {
    if (event.ctrlKey || event.metaKey) zoom(Math.exp(event.deltaY / 300), timeAt(event.offsetX));
    else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) pan(event.deltaX / pixelsPerNanosecond());
    else return;
    event.preventDefault();
  };
  canvas.addEventListener("wheel", onWheel, { passive: false });
}

function fitChoice() {
  const choice = state.selected ?? state.span;
  if (choice) change(viewAround(choice));
}

/** @param {Slice | null} slice */
function extendSpan(slice) {
  if (!slice) return;
  const { start, end } = state.span ?? state.selected ?? slice;
  change({ span: { start: Math.min(start, slice.start), end: Math.max(end, slice.end) } });
  select(slice);
}

/** The middle of what can be seen of the selected event, or else of the view. */
function focusTime() {
  const { from, to, selected } = state;
  const isInView = selected && selected.end >= from && selected.start <= to;
  return isInView ? (Math.max(selected.start, from) + Math.min(selected.end, to)) / 2 : (from + to) / 2;
}

/** The nearest event on the next row. With none selected, on the first row in view. @param {number} direction */
function acrossRows(direction) {
  const { selected } = state;
  const top = (selected && layout.lineOf.get(selected.row)?.top) ?? state.top;
  const sign = selected ? direction : 1;
  for (const line of sign > 0 ? layout.lines : layout.lines.toReversed()) {
    const slice = line.row && sign * (line.top - top) > 0 && nearest(line.row, focusTime());
    if (slice) return slice;
  }
  return null;
}

/** A stream's work is one series, though what was recorded out of order is on other rows. @param {number} direction */
function alongRow(direction) {
  if (!state.selected) return acrossRows(1);
  const { row, index, label, start } = state.selected;
  const others = isWork(label) ? trackOf(row).filter((it) => it !== row) : [];
  const elsewhere = direction > 0 ? firstAfter(others, start) : lastBefore(others, start);
  return leastOf([sliceAt(row, index + direction), elsewhere], (it) => direction * it.start);
}

/** Picks the first gap after the selected event, or the last before it. @param {number} direction */
function pickGap(direction) {
  for (let slice = state.selected; slice; slice = sliceAt(slice.row, slice.index + direction)) {
    const gap = gapAt(slice.row, direction > 0 ? slice.end + 0.5 : slice.start - 0.5);
    if (gap && (gap.start !== state.span?.start || gap.end !== state.span.end)) {
      select(slice);
      change({ span: gap });
      return;
    }
  }
}

function followLink() {
  const links = state.selected && linksOf(state.selected);
  select(links?.launch ?? links?.caused[0]);
}

/** @type {Record<string, () => unknown>} */
const KEYS = {
  w: () => zoom(0.5, focusTime()),
  s: () => zoom(2, focusTime()),
  a: () => pan((state.from - state.to) / 8),
  d: () => pan((state.to - state.from) / 8),
  0: () => change(viewOf(data.first, data.last)),
  f: fitChoice,
  p: () => state.selected && togglePin(state.selected),
  l: followLink,
  r: () => select(state.selected && linksOf(state.selected).range),
  g: () => pickGap(1),
  "Shift+g": () => pickGap(-1),
  m: () => {
    const { start, end } = state.selected ?? { start: state.from, end: state.to };
    change({ span: { start, end } });
  },
  n: () => stepToMatch(1),
  "Shift+n": () => stepToMatch(-1),
  "/": () => $("#search").focus(),
  t: () => $("canvas").focus(),
  "?": () => $("#help summary").click(),
  Escape: () => change(state.selected ? { selected: null } : state.span ? { span: null } : { find: "" }),
};

/** Elsewhere these scroll the page. @type {Record<string, () => unknown>} */
const CANVAS_KEYS = {
  ArrowLeft: () => select(alongRow(-1)),
  ArrowRight: () => select(alongRow(1)),
  ArrowUp: () => select(acrossRows(-1)),
  ArrowDown: () => select(acrossRows(1)),
  "Shift+ArrowLeft": () => extendSpan(alongRow(-1)),
  "Shift+ArrowRight": () => extendSpan(alongRow(1)),
  Home: () => select(state.selected && firstAfter(trackOf(state.selected.row), -1)),
  End: () => select(state.selected && lastBefore(trackOf(state.selected.row), Infinity)),
};

/** @type {Record<string, () => unknown>} */
const SEARCH_KEYS = { Enter: KEYS.n, "Shift+Enter": KEYS["Shift+n"], Escape: KEYS.t };

export function listenToInput() {
  listenToPointer();
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const plain = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const keys = event.target === $("#search") ? SEARCH_KEYS : { ...KEYS, ...(event.target === $("canvas") && CANVAS_KEYS) };
    const action = (event.shiftKey && keys[`Shift+${plain}`]) || keys[plain];
    if (!action) return;
    event.preventDefault();
    action();
  });
  const buttons = { "zoom-in": "w", "zoom-out": "s", "zoom-fit": "0", next: "n", previous: "Shift+n" };
  for (const [id, key] of Object.entries(buttons)) $(`#${id}`).onclick = KEYS[key];
}
