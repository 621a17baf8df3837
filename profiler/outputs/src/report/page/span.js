// Says what the view holds, and what the selected span or gap holds.

import { data, isCall, isWork, kindOf, labelOf, nameOf, stateOf } from "./data.js";
import { action, duration, eventLink, factList } from "./details.js";
import { $, element, jobRunner } from "./dom.js";
import { select } from "./layout.js";
import { blocksBetween, countBetween, decode, firstAfter, gapAt, lastBefore, windowRows } from "./slices.js";
import { change, state, viewAround, watch } from "./state.js";
import { kernelNamer, named, share, tableSection } from "./table.js";
import { counted, exactTime, number, time } from "./units.js";

/** @import { IdlePart } from "./analysis.js" */
/** @import { Content } from "./dom.js" */
/** @import { Span } from "./state.js" */
/** @typedef {{ label: number, count: number, total: number }} Total */

const MAX_SPAN_ROWS = 200;

/** @param {IdlePart} part */
export const describePart = ({ cause, call, range }) =>
  `${labelOf(cause)}${call === null ? "" : `: ${call}`}${range === null ? "" : ` in ${range}`}`;

/** Why a span has no events. @type {(start: number, end: number) => string} */
const whyEmpty = (start, end) => {
  const windows = windowRows();
  if (end < data.run.span[0] || start > data.run.span[1]) return "It is outside the times that --from and --to chose.";
  if (windows.length && !windows.some((row) => countBetween(row, start, end))) {
    return "It is outside the capture windows, so nothing was recorded.";
  }
  if (!data.omissions) return "The page was cut short, and may lack them.";
  return `Nothing that was traced ran then${data.run.filters.length ? ", unless the filters above leave it out" : ""}.`;
};

function describeView() {
  const { from, to } = state;
  const windows = windowRows();
  const rows = data.rows.filter((row) => !windows.includes(row));
  const count = rows.reduce((sum, row) => sum + countBetween(row, from, to), 0);
  $("#in-view").textContent = `${number(count)} in view, over ${time(to - from)}`;
  $("#empty").hidden = count > 0;
  if (count) return;
  const neighbours = Object.entries({ "Previous event": lastBefore(rows, from), "Next event": firstAfter(rows, to) });
  const buttons = neighbours.flatMap(([label, slice]) => (slice ? action(label, () => select(slice)) : []));
  $("#empty").replaceChildren(element("span", {}, `This view has no events. ${whyEmpty(from, to)}`), ...buttons);
}

/** @param {Span} span */
function spanCard(span) {
  const { start, end, row } = span;
  /** @type {[string, Content][]} */
  const facts = [["start", exactTime(start)], ["end", exactTime(end)], ["duration", duration(end - start)]];
  const gap = row && gapAt(row, (start + end) / 2);
  if (gap) facts.push(["track", gap.row.label], ["after", eventLink(gap.before)], ["before", eventLink(gap.after)]);
  const idle = data.analysis?.[0].gpus.flatMap((it) => it.longest_gaps).find(({ location: where }) =>
    where.start_ns === start && where.end_ns === end && (!row || (row.process === where.process && row.device === where.device)));
  for (const part of idle?.parts ?? []) facts.push([`GPU idle for ${time(part.total_ns)}`, describePart(part)]);
  const title = element("h3", {}, `${gap ? "Gap" : "Span"} of ${time(end - start)}`);
  const buttons = [action("Zoom to it", () => change(viewAround(span))), action("Clear", () => change({ span: null }))];
  return element("article", { className: "card" }, element("header", {}, title, ...buttons), factList(facts));
}

function* describeSpan() {
  const { span } = state;
  $("#span").replaceChildren();
  if (!span) return;
  const status = element("p", { className: "faint" }, "Adding up…");
  $("#span").append(spanCard(span), status);

  /** @type {Map<number, Total>} */
  const totals = new Map();
  let uncounted = 0;
  for (const block of data.rows.flatMap((row) => blocksBetween(row, span.start, span.end))) {
    const numbers = decode(block);
    uncounted += block.slices ? 0 : block.count;
    for (let at = 0; numbers[at] < span.end; at += 3) {
      if (numbers[at + 1] <= span.start && numbers[at] < span.start) continue;
      const label = numbers[at + 2];
      const sums = totals.get(label) ?? { label, count: 0, total: 0 };
      if (!sums.count++) totals.set(label, sums);
      sums.total += Math.min(numbers[at + 1], span.end) - Math.max(numbers[at], span.start);
    }
    yield;
  }

  /** @type {(id: string, title: string, test: (label: number) => boolean) => HTMLElement[]} */
  const table = (id, title, test) => {
    const all = [...totals.values()].filter((it) => test(it.label)).sort((a, b) => b.total - a.total);
    const rows = all.slice(0, MAX_SPAN_ROWS).map((it) => ({ ...it, name: nameOf(it.label) }));
    const namer = test === isWork ? kernelNamer(rows) : named;
    return tableSection({ id, title, total: all.length }, rows, {
      Name: ({ name, label }) => element("span", {}, namer(name), stateOf(label) === "finished" ? "" : ` (${stateOf(label)})`),
      Count: (it) => number(it.count),
      Inside: (it) => time(it.total),
      "Of the span": (it) => share(it.total, span.end - span.start),
    });
  };
  const tables = [
    ...table("span-work", "Kernels and copies in it", isWork),
    ...table("span-ranges", "Ranges in it", (label) => kindOf(label).endsWith("range")),
    ...table("span-calls", "Calls in it", isCall),
  ];
  status.textContent = "Only the part of an event that is inside counts. Events that overlap can add up to over 100%.";
  if (!tables.length && !uncounted) status.textContent = `It has no GPU work, ranges or calls. ${whyEmpty(span.start, span.end)}`;
  if (uncounted) status.append(` The tables lack up to ${counted(uncounted, "event")} in bands.`);
  status.before(element("div", { className: "columns" }, ...tables));
}

export function startSpans() {
  const run = jobRunner();
  watch(["from", "to"], describeView);
  watch(["span"], () => run(describeSpan()));
}
