"""Looks at the report of three traced dispatches, as a reader would."""

import sys

from browser import opened

with opened(sys.argv[1]) as report:
    full, half, cut = report.seen()["occupancy"]
    assert [it["Waves"] for it in (full, half)] == ["832", "416"]
    assert full["Kernel"] == "vgpu_sleepGPU 0 (gfx90a) · dispatch 1 · 2 shader engines"
    # The virtual GPU starts a wave every 4 cycles, and runs these kernels for 34,000.
    assert [(it["Cycles"], it["Mean"]) for it in (full, half)] == [("34,000", "95.1%"), ("34,000", "48.8%")]
    assert "filled its buffer" in cut["Kernel"]
    charts = report.page.locator(".occupancy").all()
    assert charts[1].get_attribute("title") == "Up to 416 waves in 832 slots"
    charts[1].scroll_into_view_if_needed()
    box = charts[1].bounding_box()
    hit = "([x, y]) => document.elementFromPoint(x, y).className"
    middle, heights = box["x"] + box["width"] / 2, [box["y"] + box["height"] * it for it in (0.4, 0.6)]
    assert [report.page.evaluate(hit, [middle, y]) for y in heights] == ["occupancy", ""]
