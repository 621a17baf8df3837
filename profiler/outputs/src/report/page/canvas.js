// Draws the timeline. A frame costs time in proportion to its pixels, however many events there are.

import { captionOf, colourOf, kindOf, nameOf } from "./data.js";
import { $ } from "./dom.js";
import { AXIS_HEIGHT, layOut, layout, MARGIN, pixelsPerNanosecond, ROW_HEIGHT, xOf } from "./layout.js";
import { isMatch, search } from "./search.js";
import { blocksBetween, decoded, firstWhere, linksOf } from "./slices.js";
import { change, state, watch } from "./state.js";
import { counted, size, time } from "./units.js";

/** @import { Memory } from "./analysis.js" */
/** @import { Block, Row } from "./data.js" */
/** @import { Slice } from "./slices.js" */

/** A block narrower than this many pixels is drawn from its summary, and a match is never narrower. */
const DETAIL_WIDTH = 4;
const MAX_ARROWS = 64;
/** @type {Record<string, string>} */
const NEUTRAL = { wait: "#c9cfdc", barrier: "#c9cfdc", "profiler overhead": "#f08a8a", "capture window": "#c9cfdc" };

/** @type {CanvasRenderingContext2D} */
let pen;
/** From a launch to its work. @type {[Slice, Slice][]} */
let arrows = [];
let pendingFrame = 0;

/** @param {string} variable */
function paint(variable) {
  pen.fillStyle = pen.strokeStyle = getComputedStyle(document.body).getPropertyValue(variable);
}

function setFont(weight = 400) {
  pen.font = `${weight} 11px ${getComputedStyle(document.body).fontFamily}`;
}

/**
 * Names often differ only at their ends, so one that is too long loses its middle.
 * @type {(text: string, x: number, y: number, room: number) => void}
 */
const write = (text, x, y, room) => {
  const sample = text.slice(0, Math.ceil(room / 3));
  const fits = Math.floor((sample.length * room) / pen.measureText(sample).width);
  const tail = Math.floor((fits - 1) / 3);
  const cut = () => `${text.slice(0, Math.max(fits - tail - 2, 1))}…${text.slice(text.length - tail)}`;
  pen.fillText(fits < text.length ? cut() : text, x, y, room);
};

/** @type {(row: Row, y: number, onlyMatches: boolean) => void} */
const drawRow = (row, y, onlyMatches) => {
  const [{ from, to }, scale] = [state, pixelsPerNanosecond()];
  let covered = layout.left;
  /** @type {(start: number, end: number, label: number, summary?: Block) => void} */
  const drawSlice = (start, end, label, summary) => {
    const edge = Math.min(layout.left + (end - from) * scale, layout.right);
    if (edge < covered) return;
    const left = Math.max(layout.left + (start - from) * scale, covered);
    const width = Math.max(edge - left, onlyMatches ? DETAIL_WIDTH : 1);
    covered = left + width;
    const density = summary && width > DETAIL_WIDTH ? 0.4 + (0.6 * summary.busy) / (end - start) : 1;
    pen.globalAlpha = state.find && !onlyMatches ? 0.15 : density;
    const isMarker = onlyMatches && width < 6;
    pen.fillStyle = isMarker ? "#e8590c" : (NEUTRAL[kindOf(label)] ?? colourOf(nameOf(label)));
    if (width < 6) {
      pen.fillRect(Math.floor(left), y, Math.floor(covered) - Math.floor(left), ROW_HEIGHT - 1);
      return;
    }
    pen.beginPath();
    pen.roundRect(left, y, width - 0.6, ROW_HEIGHT - 1, 3);
    pen.fill();
    pen.fillStyle = "#1b2030";
    if (width >= 30) write(summary ? counted(summary.count, "event") : captionOf(label), left + 4, y + ROW_HEIGHT / 2, width - 8);
  };
  for (const block of blocksBetween(row, from, to)) {
    if (onlyMatches && !search.counts.has(block)) continue;
    if (!block.slices || (block.count > 1 && (block.end - block.start) * scale < DETAIL_WIDTH)) {
      drawSlice(block.start, block.end, block.label, block);
      continue;
    }
    const numbers = decoded(block);
    for (let at = 0; numbers[at] <= to; at += 3) {
      if (!onlyMatches || isMatch(numbers[at + 2])) drawSlice(numbers[at], numbers[at + 1], numbers[at + 2]);
    }
  }
  pen.globalAlpha = 1;
};

/** @param {number} moment */
const clampedX = (moment) => Math.min(Math.max(xOf(moment), layout.left), layout.right);

/** @type {(memory: Memory, y: number, height: number) => void} */
const drawMemory = ({ levels, peak_bytes }, y, height) => {
  pen.beginPath();
  levels.forEach(([start, bytes], at) => {
    const [left, right] = [clampedX(start), clampedX(levels[at + 1]?.[0] ?? state.to)];
    if (right > left) pen.rect(left, y + height, right - left, (-height * bytes) / (peak_bytes || 1));
  });
  paint("--accent");
  pen.globalAlpha = 0.35;
  pen.fill();
  pen.globalAlpha = 1;
  paint("--text");
  pen.fillText(`peak ${size(peak_bytes)}`, layout.left + 4, y + 7);
};

/** @param {Row} row */
const yOf = (row) => (layout.lineOf.get(row)?.top ?? 0) - state.top;

/** The span, the pins, the selected event and its arrows. @param {number} height */
function drawChoices(height) {
  const { span, pins, selected } = state;
  pen.save();
  pen.beginPath();
  pen.rect(layout.left - 2, 0, layout.right - layout.left + 4, height);
  pen.clip();
  paint("--accent");
  if (span && span.end >= state.from && span.start <= state.to) {
    const [left, right] = [clampedX(span.start), clampedX(span.end)];
    for (const x of [left, right]) pen.fillRect(Math.round(x), 0, 1, height);
    pen.globalAlpha = 0.12;
    pen.fillRect(left, 0, right - left, height);
    pen.globalAlpha = 1;
    if (span.row) pen.fillRect(left, yOf(span.row) + ROW_HEIGHT / 2 - 1.5, right - left, 2);
  }
  pen.lineWidth = 2;
  for (const slice of [...pins, selected]) {
    if (!slice || slice.end < state.from || slice.start > state.to) continue;
    paint(slice === selected ? "--text" : "--accent");
    pen.strokeRect(clampedX(slice.start) - 1, yOf(slice.row), clampedX(slice.end) - clampedX(slice.start) + 2, ROW_HEIGHT - 1);
  }
  paint("--text");
  pen.lineWidth = 1;
  for (const ends of arrows) {
    const [tail, head] = ends.map((it) => ({ x: xOf(it.start), y: yOf(it.row) + ROW_HEIGHT / 2 }));
    pen.beginPath();
    pen.moveTo(tail.x, tail.y);
    pen.lineTo(head.x, head.y);
    pen.stroke();
    pen.fillRect(head.x - 2, head.y - 2, 4, 4);
  }
  pen.restore();
}

function ticks() {
  const scale = pixelsPerNanosecond();
  const power = 10 ** Math.floor(Math.log10(Math.max(110 / scale, 1)));
  const step = power * ([1, 2, 5].find((factor) => factor * power * scale >= 110) ?? 10);
  const first = Math.ceil(state.from / step);
  return Array.from({ length: Math.min(Math.floor(state.to / step) - first + 1, 100) }, (_, at) => {
    const moment = (first + at) * step;
    return { x: Math.round(xOf(moment)), label: time(moment, step) };
  });
}

function draw() {
  const { clientWidth: width, clientHeight: height } = $("#scroller");
  [pen.canvas.width, pen.canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  Object.assign(pen.canvas.style, { width: `${width}px`, height: `${height}px` });
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.textBaseline = "middle";
  paint("--line");
  for (const { x } of ticks()) pen.fillRect(x, 0, 1, height);
  const { lines } = layout;
  const first = firstWhere(lines.length, (at) => lines[at].top + lines[at].height > state.top);
  for (let at = first; lines[at]?.top < state.top + height; at++) {
    const { heading, label, row, memory, ...line } = lines[at];
    const y = line.top - state.top;
    if (heading) {
      paint("--band");
      pen.fillRect(0, y, width, line.height);
    }
    setFont(heading ? 600 : 400);
    paint(heading ? "--text" : "--faint");
    write(heading ?? label ?? "", MARGIN, y + line.height / 2, width - 2 * MARGIN);
    if (memory) drawMemory(memory, y, line.height);
    if (row) drawRow(row, y, false);
    if (row && state.find) drawRow(row, y, true);
  }
  drawChoices(height);
  paint("--card");
  pen.fillRect(0, 0, width, AXIS_HEIGHT);
  paint("--faint");
  setFont();
  for (const { x, label } of ticks()) {
    pen.fillRect(x, AXIS_HEIGHT - 14, 1, 14);
    if (x + 5 + pen.measureText(label).width < width) pen.fillText(label, x + 5, AXIS_HEIGHT - 10);
  }
}

export function redraw() {
  cancelAnimationFrame(pendingFrame);
  pendingFrame = requestAnimationFrame(draw);
}

export function startCanvas() {
  const scroller = $("#scroller");
  pen = /** @type {CanvasRenderingContext2D} */ (/** @type {HTMLCanvasElement} */ ($("canvas")).getContext("2d"));
  const resize = () => {
    setFont();
    layOut((text) => pen.measureText(text).width);
    redraw();
  };
  resize();
  addEventListener("resize", resize);
  matchMedia("(prefers-color-scheme: dark)").onchange = redraw;
  scroller.onscroll = () => change({ top: scroller.scrollTop });
  watch(["top"], () => {
    if (scroller.scrollTop !== state.top) scroller.scrollTop = state.top;
    state.top = scroller.scrollTop;
  });
  watch(["selected"], () => {
    const { selected } = state;
    arrows = [];
    if (!selected) return;
    const { launch, caused } = linksOf(selected);
    arrows = launch ? [[launch, selected]] : caused.slice(0, MAX_ARROWS).map((it) => [selected, it]);
  });
  watch(Object.keys(state), redraw);
}
