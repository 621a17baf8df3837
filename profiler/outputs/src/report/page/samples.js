// Shows each sampled kernel's hottest source lines and instructions.

import { shortName } from "./data.js";
import { $, element } from "./dom.js";
import { kernelNamer, share, tableSection } from "./table.js";
import { counted, number, percent } from "./units.js";

/** @import { Analysis, SampledKernel, SampleTally } from "./analysis.js" */

/** The columns of any row that has some of `whole` samples. @type {(whole: number, hasStalls: boolean) => Record<string, (row: SampleTally) => Node | string>} */
const tallyColumns = (whole, hasStalls) => ({
  Samples: (it) => number(it.samples),
  Share: (it) => share(it.samples, whole),
  Lanes: (it) => (it.active_lanes / it.samples).toFixed(1),
  ...(hasStalls ? { Stalls: stallList } : {}),
});

/** @param {SampleTally} tally */
function stallList({ stalls, samples }) {
  const texts = stalls.map((it) => `${it.reason} ${percent(it.samples, samples)}`);
  return element("span", { className: "wraps", title: texts.join("\n") }, texts.slice(0, 2).join(", "));
}

/** @param {string | null} line */
const fileAndLine = (line) => element("span", { title: line ?? "" }, line?.split("/").pop() ?? "");

/** @type {(kernel: SampledKernel, hasStalls: boolean) => HTMLElement[]} */
const hotSpots = ({ name, samples, lines, instructions }, hasStalls) => [
  ...tableSection({ id: "hot-lines", title: "Hottest source lines", note: shortName(name) }, lines, {
    Line: (it) => fileAndLine(it.source_line),
    ...tallyColumns(samples, hasStalls),
  }),
  ...tableSection({ id: "hot-instructions", title: "Hottest instructions", note: shortName(name) }, instructions, {
    Instruction: (it) => element("code", {}, it.text ?? "?"),
    Offset: (it) => `0x${it.offset.toString(16)}`,
    ...(lines.length ? { Line: (it) => fileAndLine(it.source_line) } : {}),
    ...tallyColumns(samples, hasStalls),
  }),
];

/** @param {Analysis} analysis */
export function showSamples({ pc_samples: all }) {
  if (!all?.kernels.length) return;
  const [hasStalls, namer, spots] = [all.kernels.some((it) => it.stalls.length), kernelNamer(all.kernels), element("div", { id: "hot-spots" })];
  const choose = (/** @type {SampledKernel} */ kernel) => spots.replaceChildren(...hotSpots(kernel, hasStalls));
  const note = `${counted(all.samples, "sample")}, taken every ${all.intervals.join(" or ")}; choose a kernel to see where they fell`;
  const kernels = tableSection({ id: "sampled-kernels", title: "Sampled kernels", note }, all.kernels, {
    Name(it) {
      return element("button", { className: "link", onclick: () => choose(it) }, namer(it.name));
    },
    ...tallyColumns(all.samples, hasStalls),
  });
  choose(all.kernels[0]);
  $("#tables").before(...kernels, spots);
}
