// Shows the analysis: the findings, the headline figures and the tables. It computes none of them.

import { linkTo } from "./address.js";
import { counterSections } from "./counters.js";
import { data, labelOf, shortName } from "./data.js";
import { $, element } from "./dom.js";
import { describePart } from "./span.js";
import { kernelNamer, named, share, tableSection } from "./table.js";
import { number, percent, size, time } from "./units.js";

/** @import { Analysis, Cost, Where, Wholes } from "./analysis.js" */

/** Sets what stands between backticks as code. @param {string} sentence */
const prose = (sentence) => sentence.split(/`([^`]*)`/).map((part, at) => (at % 2 ? element("code", {}, part) : part));

/** @param {Analysis} analysis */
function showFindings({ verdict, findings, notes }) {
  const items = findings.map(({ kind, title, detail, size_ns, share: part, location: where }) => {
    const caption = element("small", {}, kind === "hang" ? "unfinished" : percent(part, 1));
    const amount = size_ns ? element("b", {}, time(size_ns), caption) : element("b", {});
    return element("li", {}, amount, element("div", {}, linkTo(where, ...prose(title)), element("p", {}, ...prose(detail))));
  });
  const remarks = notes.map((note) => element("p", { className: "faint" }, ...prose(note)));
  $("#findings").append(element("h2", {}, ...prose(verdict)), element("ol", {}, ...items), ...remarks);
  $("#findings").hidden = false;
}

/** @param {number} fraction */
function delayQuantile(fraction) {
  let left = fraction * data.delays.reduce((sum, [, count]) => sum + count, 0);
  for (const [delay, count] of data.delays) {
    left -= count;
    if (left <= 0) return delay;
  }
  return 0;
}

/** @param {Analysis} analysis */
function showHeadlines({ events, gpus, processes }) {
  const busy = gpus.reduce((sum, it) => sum + it.busy_ns, 0);
  const idle = gpus.reduce((sum, it) => sum + it.idle_ns, 0);
  const overhead = processes.reduce((sum, it) => sum + it.overhead_ns, 0);
  const figures = {
    Duration: time(data.last - data.first),
    Events: number(events),
    Processes: processes.length > 1 && number(processes.length),
    "GPU busy": gpus.length && percent(busy, busy + idle),
    "GPU idle": gpus.length && time(idle),
    "Median launch delay": data.delays.length && time(delayQuantile(0.5)),
    "Recorder's own work": overhead && time(overhead),
  };
  for (const [name, value] of Object.entries(figures)) {
    if (value) $("#figures").append(element("div", {}, element("span", {}, name), element("b", {}, value)));
  }
}

function delaySection() {
  const { delays } = data;
  if (!delays.length) return [];
  const bin = (/** @type {number} */ delay) => Math.floor(3 * Math.log10(Math.max(delay, 1)));
  const first = bin(delays[0][0]) - (bin(delays[0][0]) % 3);
  const counts = Array(bin(delays[delays.length - 1][0]) - first + 1).fill(0);
  for (const [delay, count] of delays) counts[bin(delay) - first] += count;
  const bars = counts.map((count, index) => {
    const [from, to] = [0, 1].map((next) => 10 ** ((first + index + next) / 3));
    const properties = { style: `height: ${percent(count, Math.max(...counts))}`, title: `${number(count)} from ${time(from)} to ${time(to)}` };
    return element("div", properties, index % 3 ? "" : element("small", {}, time(from, from)));
  });
  const quantiles = Object.entries({ Median: 0.5, "90%": 0.9, "99%": 0.99, longest: 1 })
    .map(([name, fraction]) => `${name} ${time(delayQuantile(fraction))}`);
  const heading = element("h2", {}, "Launch delays ", element("small", {}, "from being queued to starting on the GPU"));
  return [element("section", { id: "delays" }, heading, element("div", { className: "histogram" }, ...bars), quantiles.join(" · "))];
}

/** @param {Analysis} analysis */
function unfinishedSection({ unfinished: { count, running, on_host } }) {
  /** @typedef {{ name: string, kind: string, place: string, location?: Where, state: string, count?: number }} OpenRow */
  /** @type {OpenRow[]} */
  const rows = running.flatMap((work) => [
    { ...work, kind: "GPU work", state: "running" },
    ...work.queued.map((it) => ({ ...it, kind: "GPU work", place: work.place, state: `${number(it.count)} queued behind it` })),
    ...work.waiters.map((it) => ({ ...it, state: "waits for it" })),
  ]);
  rows.push(...on_host.map((it) => ({ ...it, state: "running" })));
  return tableSection({ id: "unfinished", title: "Begun and not ended", note: `${number(count)} in all` }, rows, {
    Name: (it) => (it.location ? linkTo(it.location, it.name) : it.name),
    Kind: (it) => it.kind,
    State: (it) => it.state,
    Where: (it) => element("span", { className: "wraps" }, it.place),
    "Open for": ({ location: where }) => (where ? time(where.end_ns - where.start_ns) : ""),
  });
}

/** @param {Analysis} analysis */
function idleSections({ gpus, habits }) {
  const prefix = (/** @type {string} */ label) => (gpus.length > 1 ? `${label}: ` : "");
  const causes = gpus.flatMap((gpu) => gpu.idle_causes.map((it) => ({ ...it, gpu }))).filter((it) => it.total_ns);
  const parts = gpus.flatMap((gpu) => gpu.idle_parts.map((it) => ({ ...it, gpu }))).sort((a, b) => b.total_ns - a.total_ns);
  const gaps = gpus.flatMap((gpu) => gpu.longest_gaps.map((it) => ({ ...it, gpu }))).sort((a, b) => b.idle_ns - a.idle_ns);
  return [
    ...tableSection({ id: "gpus", title: "GPU busy and idle time", note: "while recording, from its first work to its last" }, gpus, {
      GPU: (it) => it.label,
      Busy: (it) => time(it.busy_ns),
      Idle: (it) => time(it.idle_ns),
      Use: (it) => share(it.busy_ns, it.busy_ns + it.idle_ns),
    }),
    ...tableSection({ id: "causes", title: "Why the GPU was idle" }, causes, {
      Cause: (it) => prefix(it.gpu.label) + labelOf(it.cause),
      Gaps: (it) => number(it.count),
      Total: (it) => time(it.total_ns),
      Share: (it) => share(it.total_ns, it.gpu.idle_ns),
    }),
    ...tableSection({ id: "parts", title: "Idle time by call and range" }, parts, {
      Cause: (it) => linkTo(it.location, prefix(it.gpu.label) + describePart(it)),
      Total: (it) => time(it.total_ns),
      Share: (it) => share(it.total_ns, it.gpu.idle_ns),
    }),
    ...tableSection({ id: "gaps", title: "Longest gaps" }, gaps, {
      Between: (it) => linkTo(it.location, `${prefix(it.gpu.label)}${shortName(it.after)} → ${shortName(it.before)}`),
      Mostly: (it) => element("span", { className: "wraps" }, it.parts.length ? describePart(it.parts[0]) : ""),
      At: (it) => time(it.location.start_ns),
      Idle: (it) => time(it.idle_ns),
    }),
    ...tableSection({ id: "habits", title: "Habits" }, habits, {
      Habit: (it) => linkTo(it.location, labelOf(it.kind) + (it.range === null ? "" : ` in ${it.range}`)),
      Count: (it) => number(it.count),
      Cost: (it) => time(it.cost_ns),
    }),
  ];
}

/** @type {(analysis: Analysis, wholes: Wholes) => HTMLElement[]} */
const costSections = ({ kernels, ranges, calls, gpus }, wholes) => {
  /** @type {(namer: (name: string) => HTMLElement, whole: number) => Record<string, (row: Cost) => Node | string>} */
  const costColumns = (namer, whole) => ({
    Name: (it) => linkTo(it.longest, namer(it.name)),
    Count: (it) => number(it.count),
    Total: (it) => time(it.total_ns),
    Mean: (it) => time(it.mean_ns),
    Max: (it) => time(it.max_ns),
    Share: (it) => share(it.total_ns, whole),
  });
  const note = "a name links to its longest";
  return [
    ...tableSection({ id: "work", title: "Kernels and copies", note, total: wholes.kernels.rows }, kernels, {
      ...costColumns(kernelNamer(kernels), wholes.kernels.total_ns),
      "Mean delay": (it) => (it.launch_delay ? time(it.launch_delay.mean_ns) : ""),
    }),
    ...tableSection({ id: "ranges", title: "Ranges", note, total: wholes.ranges }, ranges, {
      Name: (it) => linkTo(it.longest, named(it.name)),
      Count: (it) => number(it.time.count),
      Total: (it) => time(it.time.total_ns),
      Self: (it) => time(it.self_ns),
      Mean: (it) => time(it.time.mean_ns),
      Max: (it) => time(it.time.max_ns),
      ...(gpus.length ? { "GPU time": (it) => time(it.gpu.total_ns) } : {}),
    }),
    ...tableSection({ id: "calls", title: "Calls", note, total: wholes.calls.rows }, calls, costColumns(named, wholes.calls.total_ns)),
  ];
};

/** @param {Analysis} analysis */
function rankSections({ ranks }) {
  if (!ranks) return [];
  const imbalances = [...ranks.ranges, ...ranks.kernels];
  return [
    ...tableSection({ id: "ranks", title: "Ranks" }, ranks.ranks, {
      Rank: (it) => `rank ${it.rank}${it.rank === ranks.slowest ? ", which the others wait for" : ""}`,
      Compute: (it) => time(it.compute_ns),
      Communication: (it) => time(it.communication_ns),
      "Not hidden": (it) => time(it.exposed_communication_ns),
      Idle: (it) => time(it.idle_ns),
    }),
    ...tableSection({ id: "imbalances", title: "Imbalances between ranks", note: "without collectives and waits" }, imbalances, {
      Name: (it) => linkTo(it.location, named(it.name)),
      Rank: (it) => String(it.rank),
      On: (it) => (it.is_on_host ? "host" : "GPU"),
      "Its time": (it) => time(it.total_ns),
      "The others'": (it) => time(it.typical_ns),
    }),
  ];
}

/** @param {Analysis} analysis */
function memorySections({ memory }) {
  const held = memory.flatMap(({ label, never_freed }) => never_freed.map((it) => ({ ...it, label })));
  const within = (/** @type {string | null} */ range) => (range === null ? "" : `, in ${range}`);
  return [
    ...tableSection({ id: "memory", title: "Memory", note: "a name links to its peak" }, memory, {
      Device: (it) => linkTo(it.peak, it.label + within(it.peak_range)),
      Allocations: (it) => number(it.allocations),
      Peak: (it) => size(it.peak_bytes),
      "Never freed": (it) => size(it.never_freed_bytes),
    }),
    ...tableSection({ id: "never-freed", title: "Never freed" }, held, {
      Where: (it) => linkTo(it.location, it.label + within(it.range)),
      Count: (it) => number(it.count),
      Size: (it) => size(it.bytes),
    }),
  ];
}

/** @type {(analysis: Analysis, wholes: Wholes) => void} */
export const showAnalysis = (analysis, wholes) => {
  showFindings(analysis);
  showHeadlines(analysis);
  $("#findings").after(...unfinishedSection(analysis));
  $("#tables").append(...costSections(analysis, wholes), ...[idleSections, rankSections, memorySections, delaySection].flatMap((it) => it(analysis)));
  $("#tables").before(...counterSections(analysis, wholes));
};
