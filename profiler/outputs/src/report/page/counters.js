// Shows the hardware counters: a roofline for each kind of GPU, and each kernel's values.

import { linkTo } from "./address.js";
import { colourOf, shortName } from "./data.js";
import { element } from "./dom.js";
import { kernelNamer, tableSection } from "./table.js";
import { number, percent, rate, time } from "./units.js";

/** @import { Analysis, Peaks, RoofKernel, Roofline, Wholes } from "./analysis.js" */
/** @typedef {{ powers: number[], at: (value: number) => number }} Axis `at` gives percent of its length. */

const ROOF_WIDTHS = [8, 16, 32, 64];
const MOST_TICKS = 7;

/** A logarithmic axis with room around all `values`. @param {number[]} values @returns {Axis} */
function axisAround(values) {
  const logarithms = values.map(Math.log10);
  const [low, high] = [Math.floor(Math.min(...logarithms) - 0.3), Math.ceil(Math.max(...logarithms) + 0.3)];
  const step = Math.ceil((high - low) / MOST_TICKS);
  const powers = Array.from({ length: Math.floor((high - low) / step) + 1 }, (_, index) => low + step * index);
  return { powers, at: (value) => (100 * (Math.log10(value) - low)) / (high - low) };
}

/** Widths of equal speed share a roof. @param {Peaks | null} peaks */
function roofsOf(peaks) {
  if (!peaks) return [];
  const [quarter, half] = peaks.flops_per_second;
  const widths = Map.groupBy(ROOF_WIDTHS, (_, index) => peaks.flops_per_second[index]);
  // Such a GPU has no numbers of 8 bits.
  if (quarter === half) widths.get(half)?.shift();
  return [...widths].map(([flops, bits]) => ({ flops, ridge: flops / peaks.bytes_per_second, label: `${bits.join(" and ")} bits` }));
}

/** @type {(className: string, points: number[]) => Element} */
const plotLine = (className, [x1, y1, x2, y2]) => {
  const line = document.createElementNS("http://www.w3.org/2000/svg", "line");
  const attributes = { class: className, x1: `${x1}%`, y1: `${100 - y1}%`, x2: `${x2}%`, y2: `${100 - y2}%` };
  for (const [name, value] of Object.entries(attributes)) line.setAttribute(name, value);
  return line;
};

/** @type {(className: string, left: number, bottom: number, text: string) => HTMLElement} */
const plotLabel = (className, left, bottom, text) => element("small", { className, style: `left: ${left}%; bottom: ${bottom}%` }, text);

/** @param {RoofKernel} kernel */
function describeOnRoof({ name, flops_per_second, flops_per_byte, bound, share_of_roof }) {
  const limit = bound ? `, bound by ${bound} at ${percent(share_of_roof ?? 0, 1)} of the roof` : "";
  return `${shortName(name)}: ${rate(flops_per_second ?? 0, "FLOP/s")}, ${rate(flops_per_byte ?? 0, "FLOP/byte")}${limit}`;
}

/** @param {Roofline} roofline */
function roofPlot({ peaks, kernels }) {
  const placed = kernels.map((kernel, index) => ({ kernel, index, x: kernel.flops_per_byte ?? 0, y: kernel.flops_per_second ?? 0 }));
  const [points, roofs] = [placed.filter((it) => it.x > 0 && it.y > 0), roofsOf(peaks)];
  if (!points.length) return [];
  const across = axisAround([...points.map((it) => it.x), ...roofs.flatMap((it) => [it.ridge / 10, 3 * it.ridge])]);
  const up = axisAround([...points.map((it) => it.y), ...roofs.flatMap((it) => [it.flops / 10, it.flops])]);
  const lines = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  const plot = element("div", { className: "plot", role: "group", ariaLabel: "Roofline plot" }, lines);
  for (const value of across.powers.map((it) => 10 ** it)) {
    lines.append(plotLine("grid", [across.at(value), 0, across.at(value), 100]));
    plot.append(plotLabel("across", across.at(value), 0, rate(value, "")));
  }
  for (const value of up.powers.map((it) => 10 ** it)) {
    lines.append(plotLine("grid", [0, up.at(value), 100, up.at(value)]));
    plot.append(plotLabel("up", 0, up.at(value), rate(value, "")));
  }
  for (const { flops, ridge, label } of roofs) {
    const [x, y, least] = [across.at(ridge), up.at(flops), 10 ** across.powers[0]];
    lines.append(plotLine("roof", [0, up.at((least * flops) / ridge), x, y]), plotLine("roof", [x, y, 100, y]));
    plot.append(plotLabel("roof", 100, y, label));
  }
  plot.append(plotLabel("unit-up", 0, 100, "FLOP/s"), plotLabel("unit-across", 100, 0, "FLOP/byte"));
  const facts = element("p", { className: "faint facts" }, "A point links to its kernel's longest dispatch.");
  for (const { kernel, index, x, y } of points) {
    const [ariaLabel, explain] = [describeOnRoof(kernel), () => facts.replaceChildren(describeOnRoof(kernel))];
    // The longest kernels lie on top.
    const style = `left: ${across.at(x)}%; bottom: ${up.at(y)}%; z-index: ${kernels.length - index}; background: ${colourOf(kernel.name)}`;
    plot.append(Object.assign(linkTo(kernel.longest, String(index + 1)), { style, ariaLabel, onfocus: explain, onpointerenter: explain }));
  }
  const left = kernels.length - points.length;
  const unplaced = left ? [element("p", { className: "faint" }, `Without arithmetic or traffic, and so not plotted: ${number(left)}.`)] : [];
  return [plot, facts, ...unplaced];
}

/** @param {Roofline} roofline */
function describePeaks({ architecture, peaks }) {
  if (!peaks) return `No published peaks are known for this ${architecture}.`;
  const roofs = roofsOf(peaks).map((it) => `${rate(it.flops, "FLOP/s")} in ${it.label}`);
  return `Peaks: ${rate(peaks.bytes_per_second, "B/s")}, ${roofs.join(", ")}, by ROCm's “${peaks.source}”.`;
}

/** @type {(roofline: Roofline, index: number, total: number) => HTMLElement} */
const rooflineSection = (roofline, index, total) => {
  const [{ architecture, kernels }, namer] = [roofline, kernelNamer(roofline.kernels)];
  const asShare = (/** @type {number | null} */ value) => (value === null ? "–" : percent(value, 1));
  const asRate = (/** @type {number | null} */ value, unit = "") => (value === null ? "–" : rate(value, unit));
  const [section] = tableSection({ id: `roofline-${index}`, title: "Roofline", note: architecture, total }, kernels, {
    Kernel: (it) => linkTo(it.longest, `${kernels.indexOf(it) + 1}. `, namer(it.name)),
    Time: (it) => time(it.total_ns),
    Occupancy: (it) => asShare(it.occupancy),
    "L2 hits": (it) => asShare(it.hit_rate),
    Traffic: (it) => asRate(it.bytes_per_second, "B/s"),
    Arithmetic: (it) => asRate(it.flops_per_second, "FLOP/s"),
    "FLOP/byte": (it) => asRate(it.flops_per_byte),
    Bound: (it) => it.bound ?? "–",
    "Of the roof": (it) => asShare(it.share_of_roof),
  });
  section.className = "roofline";
  section.firstElementChild?.after(element("p", { className: "faint" }, describePeaks(roofline)), ...roofPlot(roofline));
  return section;
};

/** @type {(analysis: Analysis, wholes: Wholes) => HTMLElement[]} */
export const counterSections = ({ rooflines, counters }, wholes) => {
  const [namer, isMixed] = [kernelNamer(counters), counters.some((it) => it.architecture !== counters[0].architecture)];
  const note = "the mean of each kernel's dispatches; a ratio's is weighted by time";
  const values = tableSection({ id: "counters", title: "Hardware counters", note, total: wholes.counters }, counters, {
    Kernel(kernel) {
      const pairs = kernel.counters.map(({ name, dispatches, mean }) => {
        const some = dispatches < kernel.count ? element("small", {}, ` in ${number(dispatches)}`) : "";
        return element("div", {}, element("dt", {}, name), element("dd", {}, mean === null ? "not a number" : number(mean), some));
      });
      const link = linkTo(kernel.longest, namer(kernel.name), isMixed ? ` on ${kernel.architecture}` : "");
      return element("div", {}, link, element("dl", {}, ...pairs));
    },
    Count: (it) => number(it.count),
    Total: (it) => time(it.total_ns),
  });
  return [...rooflines.map((it, index) => rooflineSection(it, index, wholes.rooflines[index])), ...values];
};
