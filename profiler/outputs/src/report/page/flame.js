// The flame graph of GPU time by launching stack, with the outermost frames at the top.

import { colourOf, data, framesOf, shortName } from "./data.js";
import { $, element } from "./dom.js";
import { change, state, watch } from "./state.js";
import { counted, percent, time } from "./units.js";

/** @typedef {{ id: number, name: string, count: number, total: number, parent?: Frame, children: Map<string, Frame> }} Frame */

const FRAME_HEIGHT = 20;
/** A smaller part of the width is left blank until it is zoomed into. */
const NARROWEST_FRAME = 0.003;

/** All frames. The first is the root. */
function flameFrames() {
  /** @type {Frame[]} */
  const frames = [];
  /** @type {(name: string, parent?: Frame) => Frame} */
  const add = (name, parent) => {
    const frame = { id: frames.length, name, count: 0, total: 0, parent, children: new Map() };
    frames.push(frame);
    parent?.children.set(name, frame);
    return frame;
  };
  const root = add("All GPU work");
  for (const { stack, name, count, total } of data.flame) {
    const path = [root];
    for (const step of [...(stack ? framesOf(stack).reverse() : ["(no stack)"]), data.names[name]]) {
      const parent = path[path.length - 1];
      path.push(parent.children.get(step) ?? add(step, parent));
    }
    for (const frame of path) Object.assign(frame, { count: frame.count + count, total: frame.total + total });
  }
  return frames;
}

/** @param {Frame[]} frames */
function drawFlame(frames) {
  const [graph, focus] = [$("#frames"), frames[state.frame] ?? frames[0]];
  const hadFocus = graph.contains(document.activeElement);
  const describe = (/** @type {Frame} */ it) =>
    `${it.name}: ${time(it.total)}, ${percent(it.total, frames[0].total)}, ${counted(it.count, "launch", "launches")}`;
  let deepest = 0;
  /** @type {(frame: Frame, depth: number, left: number, width: number) => HTMLElement} */
  const place = (frame, depth, left, width) => {
    const explain = () => $("#frame-facts").replaceChildren(describe(frame));
    const style = `top: ${depth * FRAME_HEIGHT}px; left: ${100 * left}%; width: ${100 * width}%; background: ${colourOf(frame.name)}`;
    const properties = { style, ariaLabel: describe(frame), onfocus: explain, onpointerenter: explain, onclick: () => change({ frame: frame.id }) };
    deepest = Math.max(deepest, depth);
    return graph.appendChild(element("button", properties, frame.children.size ? frame.name : shortName(frame.name)));
  };
  /** @type {(parent: Frame, depth: number, left: number) => void} */
  const placeChildren = (parent, depth, left) => {
    let edge = left;
    for (const child of [...parent.children.values()].sort((a, b) => b.total - a.total)) {
      const width = child.total / (focus.total || 1);
      if (width < NARROWEST_FRAME) break;
      place(child, depth, edge, width);
      placeChildren(child, depth + 1, edge);
      edge += width;
    }
  };
  graph.replaceChildren();
  const path = [focus];
  while (path[0].parent) path.unshift(path[0].parent);
  const buttons = path.map((frame, depth) => place(frame, depth, 0, 1));
  placeChildren(focus, path.length, 0);
  graph.style.height = `${(deepest + 1) * FRAME_HEIGHT}px`;
  $("#frame-facts").replaceChildren(describe(focus));
  if (hadFocus) buttons.at(-1)?.focus();
}

export function startFlame() {
  if (!data.flame.some((it) => it.stack)) return;
  const frames = flameFrames();
  $("#flame").hidden = false;
  drawFlame(frames);
  watch(["frame"], () => drawFlame(frames));
}
