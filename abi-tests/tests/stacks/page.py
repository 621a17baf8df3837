"""Prints the stacks that a report shows for the kernel `work`, and its findings."""

import json
import sys

from browser import opened

with opened(sys.argv[1]) as report:
    report.press("/ w o r k ( Enter")
    report.says("#matches", "1 of 20 matches")
    seen = {
        "details": report.cards()[0]["stack"],
        "flame": report.page.locator("#frames button").all_text_contents(),
        "findings": report.page.text_content("#findings"),
    }
json.dump(seen, sys.stdout)
