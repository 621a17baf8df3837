// Resident waves over time, for each dispatch that has a thread trace.

import { colourOf, data } from "./data.js";
import { $, element } from "./dom.js";
import { kernelNamer, share, tableSection } from "./table.js";
import { counted, number, percent } from "./units.js";

/** @import { Occupancy } from "./data.js" */

/** Its full height is every slot of the traced engines. @param {Occupancy} it */
function occupancyChart({ name, levels, slots }) {
  const highest = Math.max(...levels);
  const corner = (/** @type {number} */ level, /** @type {number} */ at) =>
    `${percent(at, levels.length)} calc(100% - ${level ? `max(1px, ${percent(level, Math.max(slots, highest))})` : "0px"})`;
  const corners = levels.flatMap((level, at) => [corner(level, at), corner(level, at + 1)]);
  const area = element("div", { style: `background: ${colourOf(name)}; clip-path: polygon(0 100%, ${corners.join(", ")}, 100% 100%)` });
  const title = `Up to ${number(Math.round(highest))} waves in ${number(Math.round(slots))} slots`;
  return element("div", { className: "occupancy", title, role: "img", ariaLabel: title }, area);
}

export function showOccupancy() {
  const nameOf = kernelNamer(data.occupancy);
  const about = (/** @type {Occupancy} */ it) =>
    [it.process, it.gpu, `dispatch ${it.dispatch}`, counted(it.engines, "shader engine")].filter(Boolean).join(" · ");
  const flaw = (/** @type {Occupancy} */ it) => (it.flaw ? [element("p", { className: "flaw" }, `This trace is not whole: ${it.flaw}.`)] : []);
  const note = "from the thread trace, in the engines that were traced";
  const section = tableSection({ id: "occupancy", title: "Wave occupancy", note, total: data.traced }, data.occupancy, {
    Kernel: (it) => element("div", {}, nameOf(it.name), element("p", { className: "faint" }, about(it)), ...flaw(it)),
    "Slots in use, from the first wave to the last": occupancyChart,
    Mean: (it) => share(it.mean, it.slots),
    Waves: (it) => number(it.waves),
    Cycles: (it) => number(it.cycles),
  });
  $("#tables").before(...section);
}
