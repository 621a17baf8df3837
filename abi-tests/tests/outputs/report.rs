//! The HTML report, in headless Chromium.

use rocscope_outputs::Format;
use serde_json::json;

use crate::recording::GEMM;
use crate::{Converted, column, having, only, sample};

#[test]
fn tables_and_timeline_show_the_run() {
    let seen = Converted::new(sample::training, &only(Format::Report)).read("page", "report.html");
    assert_eq!(seen["notices"], json!([]));
    assert_eq!(seen["figures"]["GPU busy"], "88.3%");
    assert_eq!(seen["figures"]["Median launch delay"], "15.0 µs");
    assert_eq!(
        seen["gpus"],
        json!([{"GPU": "GPU 0 (gfx942), pid 1000", "Busy": "530 µs", "Idle": "70.0 µs", "Use": "88.3%"}])
    );
    assert_eq!(
        seen["work"][0],
        json!({"Name": GEMM, "Count": "2", "Total": "400 µs", "Mean": "200 µs", "Max": "200 µs",
            "Mean delay": "20.0 µs", "Share": "72.7%"})
    );
    assert_eq!(
        column(&seen["ranges"], "Name"),
        json!(["step", "load", "forward"])
    );
    assert_eq!(
        column(&seen["ranges"], "GPU time"),
        json!(["550 µs", "0 ns", "240 µs"])
    );
    assert_eq!(
        having(&seen["calls"], "Name", "hipLaunchKernel")[0]["Count"],
        "3"
    );

    // 23 recorded activities, three projections and two waits.
    assert_eq!(seen["fitted"], "28 in view, over 1.10 ms");
    assert!(seen["dimmedPixels"].as_u64().unwrap() > 10_000);
    assert_eq!(
        seen["tooltips"],
        json!([
            "load | process range · 800 µs at 300 µs",
            "step | range · 900 µs at 100 µs",
            "step | range on the GPU · 600 µs at 150 µs | Busy for 450 µs",
            format!("{GEMM} | kernel · 200 µs at 520 µs | Queued 15.0 µs earlier"),
        ])
    );
}

#[test]
fn zooming_into_a_long_run_shows_single_events() {
    let out = Converted::new(
        |folder| sample::steps(folder, 50_000),
        &only(Format::Report),
    );
    assert!(out.text("report.html").len() < 2_500_000);
    let seen = out.read("page", "report.html");
    assert_eq!(seen["fitted"], "200,000 in view, over 500 ms");

    // A 4,096th of the run holds 12 steps and part of another.
    let (count, rest) = seen["zoomed"].as_str().unwrap().split_once(' ').unwrap();
    assert!((48..=52).contains(&count.parse().unwrap()), "{count}");
    assert_eq!(rest, "in view, over 122 µs");
}

#[test]
fn what_had_not_ended_is_listed() {
    let seen = Converted::new(sample::hung, &only(Format::Report)).read("page", "report.html");
    assert_eq!(
        having(&seen["unfinished"], "Kind", "kernel"),
        json!([{"Name": GEMM, "Kind": "kernel", "State": "running", "Where": "train, GPU 0 (gfx942), Stream 1", "Open for": "700 µs"}])
    );
    assert_eq!(column(&seen["work"], "Name"), json!(["relu"]));
}
