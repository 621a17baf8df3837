// Starts the page.

import { followAddress } from "./address.js";
import { redraw, startCanvas } from "./canvas.js";
import { data, readData } from "./data.js";
import { startDetails } from "./details.js";
import { $, element } from "./dom.js";
import { showAnalysis } from "./figures.js";
import { startFlame } from "./flame.js";
import { listenToInput } from "./input.js";
import { showOccupancy } from "./occupancy.js";
import { showSamples } from "./samples.js";
import { startSearch } from "./search.js";
import { windowRows } from "./slices.js";
import { startSpans } from "./span.js";
import { counted, time } from "./units.js";

const CUT_SHORT =
  "This page was cut short, perhaps by a full disk, so its timeline lacks events. Make room, and make the report again.";

/** Says what the page lacks: by accident, and by choice. */
function showNotices() {
  const blocks = windowRows().flatMap((row) => row.blocks);
  const [windows, recorded] = [blocks.reduce((sum, it) => sum + it.count, 0), blocks.reduce((sum, it) => sum + it.busy, 0)];
  const captured = windows ? [`The timeline has ${counted(windows, "capture window")}, ${time(recorded)} in all. Only windows were recorded.`] : [];
  const items = (/** @type {string[]} */ sentences) => sentences.map((it) => element("li", {}, it));
  $("#notices").append(...items([...(data.omissions ?? [CUT_SHORT]), ...(data.analysis?.[1].problems ?? [])]));
  $("#filters").append(...items([...data.run.filters, ...captured]));
}

addEventListener("DOMContentLoaded", () => {
  if (!$("#data")) {
    $("#notices").append(element("li", {}, CUT_SHORT));
    return;
  }
  readData();
  $("#command").append(data.run.command);
  document.title = `${data.run.command} · rocscope`;
  showNotices();
  // The tables come first, so that the costliest names get colours that differ.
  if (data.analysis) showAnalysis(...data.analysis);
  startFlame();
  showOccupancy();
  startCanvas();
  if (data.analysis) showSamples(data.analysis[0]);
  startSearch(redraw);
  startDetails();
  startSpans();
  listenToInput();
  followAddress();
});
