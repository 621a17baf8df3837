"""Checks that a report's tables of samples show the analysis, for each kernel that is chosen."""

import json
import sys

from browser import opened

analysis = json.loads(sys.argv[2])
with opened(sys.argv[1]) as report:
    kernels = report.seen()["sampled-kernels"]
    assert [(it["Name"], it["Samples"]) for it in kernels] == [
        (it["name"], f"{it['samples']:,}") for it in analysis["kernels"]
    ], kernels
    for kernel in reversed(analysis["kernels"]):
        report.page.locator("#sampled-kernels button", has_text=kernel["name"]).click()
        seen = report.seen()
        lines = [(it["Line"], it["Samples"]) for it in seen.get("hot-lines", [])]
        assert lines == [
            (it["source_line"].split("/")[-1], str(it["samples"]))
            for it in kernel["lines"][:8]
        ], lines
        shown, hottest = seen["hot-instructions"][0], kernel["instructions"][0]
        assert shown["Instruction"] == (hottest["text"] or "?"), shown
        for stall in hottest["stalls"][:1]:
            assert shown["Stalls"].startswith(stall["reason"]), shown
