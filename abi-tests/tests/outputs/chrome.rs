//! The Kineto-style Chrome trace.

use rocscope_outputs::Format;
use serde_json::json;

use crate::recording::GEMM;
use crate::{Converted, column, having, only, sample};

#[test]
fn events_have_kinetos_categories_and_flows() {
    let trace = Converted::new(sample::training, &only(Format::Chrome)).read("json", "trace.json");
    let events = &trace["traceEvents"];
    let names = |category| column(&having(events, "cat", category), "name");
    assert_eq!(names("kernel"), json!(["relu", GEMM, GEMM]));
    assert_eq!(names("gpu_memcpy"), json!(["Memcpy HtoD (Host -> Device)"]));
    assert_eq!(names("gpu_memset"), json!(["Memset (Device)"]));
    assert_eq!(
        names("user_annotation"),
        json!(["begin", "forward", "step", "load", "load"])
    );
    assert_eq!(
        names("gpu_user_annotation"),
        json!(["forward", "step", "step"])
    );
    assert_eq!(names("cuda_driver"), json!(["hsa_signal_store_screlease"]));

    let relu = &having(events, "name", "relu")[0];
    assert_eq!(
        (&relu["ts"], &relu["dur"]),
        (&json!(5_000_360.0), &json!(40.0))
    );
    assert_eq!(relu["args"]["grid"], json!([4, 2, 1]));
    let flow = having(&having(events, "cat", "ac2g"), "id", 5);
    let ends = ["ph", "pid", "tid", "ts"].map(|key| column(&flow, key));
    assert_eq!(
        json!(ends),
        json!([["f", "s"], [0, 1000], [1, 1000], [5_000_360.0, 5_000_140.0]])
    );

    let wait = &having(events, "name", "Stream Wait Event")[0]["args"];
    let waited = [
        "hip stream",
        "wait_on_stream",
        "wait_on_cuda_event_record_corr_id",
    ]
    .map(|key| &wait[key]);
    assert_eq!(json!(waited), json!([2, 1, 6]));
}

#[test]
fn holistic_trace_analysis_finds_the_right_breakdowns() {
    let found = Converted::new(sample::training, &only(Format::Chrome)).read("hta", "trace.json");

    let total = |name| having(&found["kernels"], "name", name)[0]["sum (us)"].as_f64();
    assert_eq!(
        [GEMM, "relu", "Memcpy HtoD (Host -> Device)"].map(total),
        [400.0, 40.0, 100.0].map(Some)
    );

    let idle = having(&found["idle"], "stream", 1);
    let idle = |category| having(&idle, "idle_category", category)[0]["idle_time"].as_f64();
    assert_eq!(
        ["host_wait", "kernel_wait"].map(idle),
        [140.0, 10.0].map(Some)
    );

    let temporal = |key| found["temporal"][0][key].as_f64();
    assert_eq!(
        ["idle_time(us)", "compute_time(us)", "kernel_time(us)"].map(temporal),
        [70.0, 440.0, 600.0].map(Some)
    );
}
