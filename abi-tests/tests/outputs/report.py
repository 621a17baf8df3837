"""Uses a report as a reader would. Each function is the second half of the test of its name."""

import math
import sys
from pathlib import Path

from browser import opened

GEMM = "void at::native::gemm<c10::Half, 128>(c10::Half*)"
STACK = ["linear (train.py:10)", "forward (train.py:20)", "<module> (train.py:30)"]


def cells(rows, *headings):
    return [tuple(row[heading] for heading in headings) for row in rows]


def holds(found, wanted):
    assert {key: found.get(key) for key in wanted} == wanted, found


def tables_and_timeline_show_the_run(report):
    seen = report.seen()
    assert seen["notices"] == seen["filters"] == []
    holds(seen["figures"], {"GPU busy": "88.3%", "Median launch delay": "15.0 µs"})
    assert cells(seen["gpus"], "GPU", "Busy", "Idle") == [
        ("GPU 0 (gfx942)", "530 µs", "70.0 µs")
    ]
    assert cells(seen["work"], "Name", "Count", "Total", "Max", "Mean delay", "Share")[
        0
    ] == ("gemm<float, 4u>", "2", "400 µs", "200 µs", "20.0 µs", "72.7%")
    assert cells(seen["ranges"], "Name", "GPU time")[::2] == [
        ("step", "550 µs"),
        ("forward", "240 µs"),
    ]
    assert ("hipLaunchKernel", "3") in cells(seen["calls"], "Name", "Count")
    # 23 recorded activities, three projections and two waits.
    report.says("#in-view", "28 in view, over 1.10 ms")

    report.page.mouse.move(*report.point("Stream 1: work", 600))
    report.says("#tooltip div", "kernel · 200 µs at 520 µs")
    # This stream's work came out of order, so it is on two rows. A gap is one of both.
    report.click("Stream 1: work", 460)
    holds(report.cards("#span")[0], {"title": "Gap of 120 µs", "after": "relu"})
    report.click("Stream 1: work", 600)
    for key, dispatch in [("Left", "2"), ("Left", "1"), ("Right", "2"), ("Right", "3")]:
        report.press(f"Arrow{key}")
        assert report.cards()[0]["dispatch"] == dispatch
    report.click("Stream 2: work", 500)
    holds(
        report.cards()[0],
        {"bytes": "4096", "launched by": "hipMemcpyAsync", "in range": "step"},
    )


def by_mouse(report):
    page, mouse = report.page, report.page.mouse
    page.click("#findings a >> nth=0")
    report.says("#in-view", "12 in view, over 13.0 ms")
    holds(
        report.cards("#span")[0],
        {"start": "19,800,001 ns", "GPU idle for 6.00 ms": "host work in load batch"},
    )
    page.go_back()
    report.says("#in-view", "80 in view, over 100 ms")

    report.click("work", 37_500)
    holds(
        report.cards()[0],
        {
            "title": GEMM,
            "start": "36,300,001 ns",
            "end": "39,300,001 ns",
            "start timestamp": "1800000000036300001",
            "correlation id": "24",
            "dispatch": "5",
            "grid, in workgroups": "16 × 2 × 1",
            "workgroup": "256 × 1 × 1",
            "launch delay": "240 µs (240,000 ns)",
            "in range": "step 2",
            "WAVES": "32",
            "stack": STACK,
        },
    )
    page.click("#details >> text=Pin")
    page.click("#details >> text=hipLaunchKernel")
    launch, pinned = report.cards()
    holds(
        launch,
        {
            "start": "36,020,001 ns",
            "label": "</script>2",
            "caused": "gemm<Half, 128>",
            "stack": STACK,
        },
    )
    assert pinned["title"] == GEMM

    report.click("work", 53_000)
    holds(
        report.cards("#span")[0],
        {"title": "Gap of 6.50 ms", "after": "relu", "before": "gemm<Half, 128>"},
    )
    mouse.move(*report.point("work", 21_000))
    page.keyboard.down("Shift")
    mouse.down()
    mouse.move(*report.point("work", 44_000), steps=3)
    mouse.up()
    page.keyboard.up("Shift")
    report.says("#span-work td:nth-child(3)", ["6.00 ms", "1.00 ms"])

    mouse.move(
        report.point("work", 50_000)[0], report.point("Stream 1: ranges", 0)[1] - 30
    )
    report.says("#tooltip", "4.00 MiB in use")

    frames = page.locator("#frames button")
    assert frames.all_text_contents() == [
        "All GPU work",
        *reversed(STACK),
        "gemm<Half, 128>",
        "<img src=x> (train.py:10)",
        "relu",
    ]
    frames.nth(5).click()
    report.says(
        "#frame-facts", "<img src=x> (train.py:10): 5.00 ms, 14.3%, 10 launches"
    )
    assert frames.count() == 5 and report.seen()["foreign"] == 0


def by_keyboard(report):
    def selected(*keys):
        return cells(report.cards(), *keys)[0]

    report.press("Tab Enter")
    report.says("#span h3", "Span of 6.50 ms")
    report.press("Escape ArrowDown ArrowDown")
    assert selected("title") == ("step 1",)
    report.press("ArrowRight m Shift+ArrowRight")
    report.says("#span h3", "Span of 19.9 ms")
    report.says("#span-work td:nth-child(2)", ["2", "2"])
    report.press("/ R E L U Enter Enter")
    report.says("#matches", "5 of 10 matches")
    report.press("Escape Shift+N p l")
    assert selected("title", "start") == ("hipLaunchKernel", "46,200,001 ns")
    report.press("r")
    assert selected("title") == ("step 3",)
    report.press("n g f")
    holds(
        report.cards("#span")[0], {"title": "Gap of 6.50 ms", "start": "49,800,001 ns"}
    )
    report.says("#in-view", "6 in view, over 1.00 ms")
    report.press("End p ArrowLeft s a")
    assert cells(report.cards(), "dispatch") == [("19",), ("8",), ("20",)]


def by_address(report):
    def everything():
        texts = [
            page.inner_text(it)
            for it in ("#in-view", "#matches", "#details", "#span", "#frame-facts")
        ]
        return [*texts, page.input_value("#search")]

    page = report.page
    page.locator("#frames button").nth(3).press("Enter")
    page.fill("#search", "gemm<c10::Half, 1")
    page.wait_for_url("**find=gemm*frame=3")
    address, shown = page.url, everything()
    page.goto(
        address.split("#")[0]
        + "#view=x&event=99,0&pins=0,-1,1&span=5,1&frame=99&find=%"
    )
    report.says("#matches", "No match")
    assert (report.seen()["inView"], report.cards(), report.cards("#span")) == (
        80,
        [],
        [],
    )
    page.goto(address)
    report.says("#matches", "10 of 10 matches")
    assert everything() == shown
    page.reload()
    assert everything() == shown

    # An address that arrives just as the page is about to save its own must win.
    page.evaluate("""() => {
      const real = setTimeout;
      let save;
      window.setTimeout = (callback) => (save = callback) && 0;
      change({ frame: 1 });
      window.setTimeout = real;
      location.hash = "#find=relu";
      save();
    }""")
    report.says("#matches", "10 matches")


def a_cause_is_found_by_mouse_by_keyboard_and_by_address(report):
    page, address, seen = report.page, report.page.url, report.seen()
    assert seen["findings"][0] == "The GPU waits for host work in load batch"
    assert cells(seen["causes"], "Cause", "Total") == [
        ("host work", "56.0 ms"),
        ("launching", "2.52 ms"),
    ]
    by_mouse(report)
    page.goto("about:blank")
    page.goto(address)
    by_keyboard(report)
    by_address(report)

    page.set_viewport_size({"width": 360, "height": 700})
    page.wait_for_function("() => document.documentElement.scrollWidth <= 360")
    names = page.locator("td:first-child").evaluate_all(
        "(all) => all.map((it) => it.clientWidth)"
    )
    assert min(names) >= 100, names


def a_long_run_is_small_and_can_be_searched(report):
    page = report.page
    report.says("#in-view", "200,000 in view, over 500 ms")
    assert report.marker_pixels() == 0
    report.press("/ r e l u Shift+Enter Shift+Enter")
    report.says("#matches", "49,999 of 50,000 matches")
    assert report.marker_pixels() > 10_000
    holds(
        report.cards()[0],
        {"dispatch": "49999", "correlation id": "99998", "start": "499,985,000 ns"},
    )
    report.press("Enter Enter")
    report.says("#matches", "1 of 50,000 matches")

    page.mouse.move(*report.point("work", 250_000))
    page.keyboard.down("Control")
    for _ in range(3):
        page.mouse.wheel(0, -831.8)
    page.keyboard.up("Control")
    # A 4,096th of the run holds 12 steps and part of another.
    page.locator("#in-view", has_text="over 122 µs").wait_for()
    assert 48 <= report.seen()["inView"] <= 52

    whole = Path(sys.argv[2])
    cut = whole.with_name("cut.html")
    cut.write_bytes(whole.read_bytes()[:900_000])
    page.goto(cut.as_uri())
    seen = report.seen()
    assert "cut short" in seen["notices"][0] and 50_000 < seen["inView"] < 150_000
    assert cells(seen["work"], "Count") == [("50,000",)]


def filters_and_empty_spans_are_explained(report):
    page, address = report.page, report.page.url
    assert report.seen()["filters"] == [
        "Only events up to 45.0 ms are shown.",
        'Kernels that match "relu" are left out.',
        "Only dispatches 1, 3 and up of each kernel are shown.",
        "The timeline has 1 capture window, 100 ms in all. Only windows were recorded.",
    ]
    page.goto(f"{address}#view=19920000,19980000")
    report.says(
        "#empty span",
        "This view has no events. Nothing that was traced ran then, unless the filters above leave it out.",
    )
    page.goto(f"{address}#view=60000000,70000000")
    report.says(
        "#empty span",
        "This view has no events. It is outside the times that --from and --to chose.",
    )
    page.click("text=Previous event")
    assert report.cards()[0]["title"] == "step 3" and page.is_hidden("#empty")

    # One event of 5 µs in 100 ms is a twentieth of a pixel.
    page.goto(f"{address}#find=allocate")
    report.says("#matches", "3 matches")
    assert report.marker_pixels() >= 3 * 3 * 18


def what_had_not_ended_comes_first(report):
    seen = report.seen()
    assert seen["findings"][0] == "gemm<float, 4u> never ended"
    assert cells(seen["unfinished"], "State", "Where", "Open for")[:2] == [
        ("running", "train, GPU 0 (gfx942), Stream 1", "700 µs"),
        ("waits for it", "train, Thread 1000", "690 µs"),
    ]
    assert cells(seen["work"], "Name") == [("relu",)]
    report.page.click("#findings a >> nth=0")
    holds(
        report.cards()[0],
        {"kind": "kernel", "state": "running", "recording ended": "900,000 ns"},
    )


def what_was_not_kept_or_not_captured_is_explained(report):
    report.press("/ l o g Enter Escape")
    report.says("#matches", "1 of 10,000 matches")
    assert report.cards()[0]["text"] == "0" * 2000
    report.press("End")
    assert "no room" in report.cards()[0]["more facts"]
    report.press("Escape w")
    report.says(
        "#empty span",
        "This view has no events. It is outside the capture windows, so nothing was recorded.",
    )


def events_past_the_room_are_bands_that_the_tables_count(report):
    seen = report.seen()
    (notice,) = seen["notices"]
    banded = int(notice.split()[0])
    assert 5_000 < banded < 15_000 and "drawn only as bands" in notice
    assert (seen["inView"], cells(seen["work"], "Count")) == (20_000, [("20,000",)])
    report.press("/ r e l u Shift+Enter Escape")
    kept = f"{20_000 - banded:,}"
    report.says(
        "#matches",
        f"{kept} of {kept} matches; {banded:,} events in bands were not searched",
    )
    assert report.cards()[0]["dispatch"] == str(20_000 - banded)
    # Nothing can be selected in a band, and it is no gap.
    report.press("Escape 0")
    report.click("work", 19_000)
    assert report.cards() == report.cards("#span") == []


def the_slow_rank_and_its_kernel_are_shown(report):
    seen = report.seen()
    assert cells(seen["ranks"], "Rank", "Compute") == [
        ("rank 0", "3.00 µs"),
        ("rank 1", "3.00 µs"),
        ("rank 2, which the others wait for", "9.00 µs"),
    ]
    assert [list(row.values()) for row in seen["imbalances"]] == [
        ["relu", "2", "GPU", "9.00 µs", "3.00 µs"]
    ]
    report.page.click("#imbalances a")
    holds(report.cards()[0], {"title": "relu", "duration": "900 ns"})


def the_roofline_leads_to_its_kernels(report):
    def centre(selector):
        box = page.locator(selector).bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    page, seen = report.page, report.seen()
    assert cells(seen["roofline-0"], "Kernel", "Traffic", "Bound", "Of the roof") == [
        ("1. gemm", "76.8 GB/s", "compute", "75.0%"),
        ("2. <i>axpy", "800 GB/s", "memory", "50.0%"),
        ("3. fill", "1.34 TB/s", "memory", "83.9%"),
    ]
    assert "AMD Instinct MI250" in page.inner_text("#roofline-0")
    assert "not plotted: 1" in page.inner_text("#roofline-0")

    # At 1,000 FLOP/byte, and at three quarters of the roof for 16 bits.
    page.locator(".plot").scroll_into_view_if_needed()
    x, y = centre(".plot a >> nth=0")
    assert abs(x - centre(".plot .across:text-is('1 k')")[0]) < 1
    ten, hundred = (centre(f".plot .up:text-is('{it} T')")[1] for it in (10, 100))
    assert abs((ten - y) / (ten - hundred) - math.log10(7.68)) < 0.02
    roof = centre(".plot line.roof >> nth=1")[1]
    assert abs((roof - y) / (ten - hundred) - math.log10(0.75)) < 0.02

    page.mouse.move(x, y)
    report.says(
        ".facts",
        "gemm: 76.8 TFLOP/s, 1 kFLOP/byte, bound by compute at 75.0% of the roof",
    )
    page.mouse.click(x, y)
    holds(report.cards()[0], {"dispatch": "2", "HIT_PERCENT": "40"})
    page.locator(".plot a >> nth=0").focus()
    report.press("Tab Enter")
    holds(report.cards()[0], {"title": "<i>axpy", "TCC_MISS_sum": "9"})

    report.says("#counters dl >> nth=0 >> div:has-text('HIT_PERCENT') dd", "50")
    page.click("#counters a >> text=fill")
    holds(report.cards()[0], {"title": "fill", "WRITE_SIZE": "1048576"})
    page.set_viewport_size({"width": 360, "height": 700})
    page.wait_for_function("() => document.documentElement.scrollWidth <= 360")


if __name__ == "__main__":
    with opened(sys.argv[2]) as opened_report:
        globals()[sys.argv[1]](opened_report)
