// The cards of the selected event and the pinned ones.

import { captionOf, data, framesOf, isCall, kindOf, nameOf, stateOf } from "./data.js";
import { $, button, element } from "./dom.js";
import { select } from "./layout.js";
import { factsOf, isSame, linksOf } from "./slices.js";
import { change, state, togglePin, viewAround, watch } from "./state.js";
import { named } from "./table.js";
import { exactTime, number, time } from "./units.js";

/** @import { Content } from "./dom.js" */
/** @import { Slice } from "./slices.js" */

const MAX_LINKS = 8;
/** The model's names for these are Kineto's. @type {Record<string, string>} */
const FIELD_NAMES = {
  grid: "grid, in workgroups",
  block: "workgroup",
  "hip stream": "stream",
  wait_on_stream: "event's stream",
  wait_on_cuda_event_record_corr_id: "event's call",
};

/** A button that may replace itself, so it leaves the focus on the timeline. @type {(label: string, act: () => void) => HTMLElement} */
export const action = (label, act) =>
  button(label, () => {
    act();
    $("canvas").focus({ preventScroll: true });
  });

/** @param {Slice} slice */
export const eventLink = (slice) => Object.assign(action(captionOf(slice.label), () => select(slice)), { className: "link" });

/** @param {[string, Content][]} pairs */
export const factList = (pairs) =>
  element("dl", {}, ...pairs.map(([name, value]) => element("div", {}, element("dt", {}, name), element("dd", {}, value))));

/** @param {number} nanoseconds */
export const duration = (nanoseconds) => (nanoseconds < 1000 ? time(nanoseconds) : `${time(nanoseconds)} (${exactTime(nanoseconds)})`);

/** @param {Slice} slice */
function eventCard(slice) {
  const { row, label, start, end } = slice;
  const [{ id, range, thread, fields, given, stack, singular }, links] = [factsOf(slice), linksOf(slice)];
  /** @type {[string, Content][]} */
  const facts = [
    ["kind", kindOf(label)],
    ["track", [row.gpu, row.label].filter(Boolean).join(", ")],
    ["start", exactTime(start)],
    [stateOf(label) === "finished" ? "end" : "recording ended", exactTime(end)],
    ["duration", duration(end - start)],
    ["start timestamp", String(BigInt(data.run.origin) + BigInt(start))],
  ];
  if (data.processes.length > 1) facts.push(["process", data.processes[row.process].title]);
  for (const [name, value] of Object.entries({ "correlation id": id, "range id": range, thread })) {
    if (value) facts.push([name, String(value)]);
  }
  for (const [name, constant] of data.lists[fields]) {
    const value = constant ?? singular.shift();
    facts.push(name.endsWith(" ns") ? [name.slice(0, -3), duration(Number(value))] : [FIELD_NAMES[name] ?? name, String(value)]);
  }
  if (links.range) facts.push(["in range", eventLink(links.range)]);
  if (links.launch) facts.push(["launched by", eventLink(links.launch)]);
  for (const work of links.caused.slice(0, MAX_LINKS)) facts.push(["caused", eventLink(work)]);
  if (links.caused.length > MAX_LINKS) facts.push(["caused", `${number(links.caused.length - MAX_LINKS)} more`]);

  const isPinned = state.pins.some((it) => isSame(it, slice));
  const buttons = [
    action(isPinned ? "Unpin" : "Pin", () => togglePin(slice)),
    action("Zoom to it", () => {
      change(viewAround(slice));
      select(slice);
    }),
    action("Measure", () => change({ span: { start, end } })),
    action("Find all", () => change({ find: nameOf(label) })),
  ];
  const className = isSame(slice, state.selected) ? "card selected" : "card";
  const card = element("article", { className }, element("header", {}, element("h3", {}, named(nameOf(label))), ...buttons), factList(facts));
  if (given) {
    const values = factList(data.lists[given].map(([name, value]) => [name, String(value ?? "not a number")]));
    card.append(element("h4", {}, isCall(label) ? "Arguments" : "Counters"), values);
  }
  const frames = framesOf(stack || (links.launch ? factsOf(links.launch).stack : 0));
  if (frames.length) {
    card.append(element("h4", {}, "Call stack"), element("ol", { tabIndex: 0 }, ...frames.map((it) => element("li", {}, it))));
  }
  return card;
}

export function startDetails() {
  watch(["selected", "pins"], () => {
    const { selected, pins } = state;
    const slices = [...(selected ? [selected] : []), ...pins.filter((it) => !isSame(it, selected))];
    $("#details").replaceChildren(...slices.map(eventCard));
    $("#spoken").textContent = selected && `${captionOf(selected.label)}, ${time(selected.end - selected.start)}, ${selected.row.label}`;
  });
}
