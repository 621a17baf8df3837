// Where the timeline's rows and times are on the canvas.

import { data } from "./data.js";
import { $ } from "./dom.js";
import { change, state, viewOf } from "./state.js";

/** @import { Memory } from "./analysis.js" */
/** @import { Row } from "./data.js" */
/** @import { Slice } from "./slices.js" */
/** @typedef {{ heading?: string, label?: string, row?: Row, memory?: Memory }} LineContent */
/** @typedef {LineContent & { top: number, height: number }} Line */

export const [AXIS_HEIGHT, ROW_HEIGHT, MARGIN] = [24, 19, 12];
const [HEADING_HEIGHT, LABEL_HEIGHT, MEMORY_HEIGHT, TRACK_GAP] = [24, 16, 40, 5];

export const layout = {
  /** @type {Line[]} */
  lines: [],
  /** @type {Map<Row, Line>} */
  lineOf: new Map(),
  /** The edges of the time axis. */
  left: 0,
  right: 0,
};

/**
 * Labels stand beside their rows, or above them if that would take over a quarter of the width.
 * @param {(text: string) => number} measure
 */
export function layOut(measure) {
  const width = $("#scroller").clientWidth;
  const widest = data.rows.reduce((most, row) => Math.max(most, measure(row.label)), measure("Memory in use"));
  const isBeside = widest + 2 * MARGIN <= width / 4;
  /** @type {Line[]} */
  const lines = [];
  let top = AXIS_HEIGHT;
  /** @type {(content: LineContent, height: number) => void} */
  const add = (content, height) => {
    lines.push({ ...content, top, height });
    top += height;
  };
  /** @type {(label: string, content: LineContent, height: number) => void} */
  const addTrack = (label, content, height) => {
    top += TRACK_GAP;
    if (!isBeside) add({ label }, LABEL_HEIGHT);
    add(isBeside ? { ...content, label } : content, height);
  };
  /** @type {(a: Row, b: Row) => number} */
  const byOrder = (a, b) => a.order.map((key, at) => key - b.order[at]).find(Boolean) ?? 0;

  data.processes.forEach(({ title, rows }, process) => {
    const memories = new Map(data.analysis?.[0].memory.filter((it) => it.process === process).map((it) => [it.device, it]));
    /** @type {(heading: string, device: number) => void} */
    const addDevice = (heading, device) => {
      top += TRACK_GAP;
      add({ heading }, HEADING_HEIGHT);
      const memory = memories.get(device);
      if (memory) addTrack("Memory in use", { memory }, MEMORY_HEIGHT);
      memories.delete(device);
    };
    add({ heading: title }, HEADING_HEIGHT);
    // Enclosing slices have the higher lanes, and go above.
    rows.sort((a, b) => byOrder(a, b) || b.lane - a.lane);
    rows.forEach((row, index) => {
      const previous = rows[index - 1];
      if (row.device !== undefined && row.device !== previous?.device) addDevice(row.gpu, row.device);
      if (previous && !byOrder(previous, row)) add({ row }, ROW_HEIGHT);
      else addTrack(row.label, { row }, ROW_HEIGHT);
    });
    for (const { label, device } of memories.values()) addDevice(label, device);
    top += TRACK_GAP;
  });
  layout.lines = lines;
  layout.lineOf = new Map(lines.flatMap((line) => (line.row ? [[line.row, line]] : [])));
  [layout.left, layout.right] = [isBeside ? Math.ceil(widest) + 2 * MARGIN : MARGIN, width - MARGIN];
  $("#extent").style.height = `${top}px`;
}

export const pixelsPerNanosecond = () => (layout.right - layout.left) / (state.to - state.from);
/** @param {number} moment */
export const xOf = (moment) => layout.left + (moment - state.from) * pixelsPerNanosecond();
/** @param {number} x */
export const timeAt = (x) => state.from + (x - layout.left) / pixelsPerNanosecond();

/** @param {number} y On the canvas. */
export const lineAt = (y) =>
  layout.lines.find(({ top, height }) => y >= AXIS_HEIGHT && top <= y + state.top && y + state.top < top + height);

/** The scroll position nearest to `top` that shows a row. @param {Row} row */
export function topShowing(row, top = state.top) {
  const y = layout.lineOf.get(row)?.top ?? 0;
  return Math.max(0, Math.min(Math.max(top, y + 2 * ROW_HEIGHT - $("#scroller").clientHeight), y - 2 * AXIS_HEIGHT));
}

/** Selects a slice and brings it into view, at the same zoom. @param {Slice | null | undefined} slice */
export function select(slice) {
  if (!slice) return;
  const half = (state.to - state.from) / 2;
  const centre = slice.start + Math.min((slice.end - slice.start) / 2, half / 2);
  const isInView = slice.end >= state.from && slice.start <= state.to;
  change({ selected: slice, top: topShowing(slice.row), ...(isInView ? {} : viewOf(centre - half, centre + half)) });
}
