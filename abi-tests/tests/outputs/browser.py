"""Opens a report in headless Chromium, with a real pointer and keyboard."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-sync",
    "--disable-background-networking",
    "--disable-component-update",
]
PATIENCE_MS = 120_000

SEEN = """() => {
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  const text = (node) => node.textContent;
  const seen = {
    notices: all("#notices li").map(text),
    filters: all("#filters li").map(text),
    findings: all("#findings li a").map(text),
    figures: Object.fromEntries(all("#figures > div").map((it) => [...it.children].map(text))),
    inView: parseInt(text(all("#in-view")[0]).replaceAll(",", "")),
    foreign: all("img, iframe, main script, #tooltip script").length,
  };
  for (const table of all("table")) {
    const [headings, ...rows] = all("tr", table).map((row) => [...row.children].map(text));
    seen[table.parentNode.id] = rows.map((row) => Object.fromEntries(row.map((cell, at) => [headings[at], cell])));
  }
  return seen;
}"""

CARDS = """(cards) => cards.map((card) => ({
  title: card.querySelector("h3").textContent,
  stack: [...card.querySelectorAll("li")].map((it) => it.textContent),
  ...Object.fromEntries([...card.querySelectorAll("dt")].map((it) => [it.textContent, it.nextSibling.textContent])),
}))"""

# Only the place comes from the page's own code. The pointer then really goes there.
POINT = """([track, moment]) => {
  const rows = layout.lines.filter((it) => it.row?.label.endsWith(track));
  const box = document.querySelector("canvas").getBoundingClientRect();
  return [box.left + xOf(moment), box.top + rows.at(-1).top - state.top + 9];
}"""

MARKER_PIXELS = """async () => {
  await new Promise(requestAnimationFrame);
  const canvas = document.querySelector("canvas");
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return new Uint32Array(data.buffer).filter((it) => it === 0xff0c59e8).length;
}"""


class Report:
    def __init__(self, page):
        self.page = page

    def seen(self):
        return self.page.evaluate(SEEN)

    def cards(self, part="#details"):
        return self.page.locator(f"{part} .card").evaluate_all(CARDS)

    def point(self, track, microseconds):
        """The place of a moment on a track's lowest row."""
        self.page.locator("canvas").scroll_into_view_if_needed()
        return self.page.evaluate(POINT, [track, 1000 * microseconds])

    def click(self, track, microseconds):
        self.page.mouse.click(*self.point(track, microseconds))

    def press(self, keys):
        for key in keys.split():
            self.page.keyboard.press(key)

    def says(self, selector, text):
        expect(self.page.locator(selector)).to_have_text(text, timeout=PATIENCE_MS)

    def marker_pixels(self):
        """How many pixels mark matches that are too short to be seen otherwise."""
        return self.page.evaluate(MARKER_PIXELS)


@contextmanager
def opened(path):
    """Fails if the page throws, or asks for anything but itself."""
    address, faults = Path(path).as_uri(), []
    assert Path(path).read_bytes().endswith(b"</html>\n")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=FLAGS,
            chromium_sandbox=os.geteuid() != 0,
        )
        page = browser.new_page(viewport={"width": 1400, "height": 1000})
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on(
            "request", lambda it: it.url.startswith("file:") or faults.append(it.url)
        )
        try:
            page.goto(address)
            yield Report(page)
        finally:
            assert not faults, faults
