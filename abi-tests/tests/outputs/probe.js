// Appended to a report. Uses the page as a reader would, and replaces it with what was seen.

const seen = { errors: [] };
addEventListener("error", (event) => seen.errors.push(event.message));
// Frames come when asked for, since a headless browser may not paint at all.
const frames = [];
window.requestAnimationFrame = (callback) => frames.push(callback);

addEventListener("load", () => {
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  const text = (node) => node.textContent;
  const canvas = all("canvas")[0];
  const view = () => {
    frames.splice(0).forEach((draw) => draw());
    return text(all("#in-view")[0]);
  };
  const point = (Kind, type, x, y, more) => {
    const { left, top } = canvas.getBoundingClientRect();
    canvas.dispatchEvent(new Kind(type, { clientX: left + x, clientY: top + y, ...more }));
  };
  const solidPixels = () => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return data.filter((alpha, at) => at % 4 === 3 && alpha === 255).length;
  };

  seen.notices = all("#notices li").map(text);
  seen.figures = Object.fromEntries(all("#figures > div").map((it) => [...it.children].map(text)));
  for (const section of all("section:has(table)")) {
    const [headings, ...rows] = all("tr", section).map((row) => [...row.children].map(text));
    seen[section.id] = rows.map((row) => Object.fromEntries(row.map((cell, at) => [headings[at], cell])));
  }
  seen.foreign = all("img, iframe, main script, #tooltip script").length;

  seen.fitted = view();
  const before = solidPixels();
  const search = Object.assign(all("#search")[0], { value: "no such name" });
  search.dispatchEvent(new Event("input"));
  view();
  seen.dimmedPixels = before - solidPixels();

  // Down the middle of the timeline, then twelve times into it.
  const middle = (232 + canvas.clientWidth - 12) / 2;
  const tooltips = new Set();
  for (let y = 0; y < canvas.clientHeight; y += 6) {
    point(PointerEvent, "pointermove", middle, y);
    const tooltip = all("#tooltip")[0];
    if (!tooltip.hidden) tooltips.add([...tooltip.children].map(text).join(" | "));
  }
  seen.tooltips = [...tooltips];
  for (let turn = 0; turn < 12; turn++) {
    point(WheelEvent, "wheel", middle, 50, { ctrlKey: true, deltaY: -300 * Math.LN2 });
  }
  seen.zoomed = view();
  document.documentElement.replaceChildren(`SEEN${encodeURIComponent(JSON.stringify(seen))} `);
});
