//! Which unfinished work was running and which was queued, and that no statistic counts either.

use std::path::{Path, PathBuf};

use rocscope_format::{Dispatch, MemoryCopy, Role, Summary};
use rocscope_outputs::{Format, Options, SummaryOptions};
use serde_json::{Value, json};

use crate::recording::{CPU, GEMM, GPU, Writer, at, call, dispatch, process};
use crate::{Converted, column, every_format, having, items, only, otf2};

/// A dispatch of `GEMM` or `relu` that never ended.
fn open(id: u64, kernel: u64, enqueued: u64) -> Dispatch<'static> {
    Dispatch {
        start: 0,
        ..dispatch(id, kernel, id, [enqueued, 0, 0])
    }
}

/// Killed at 1000. Queue 9 finished a kernel at 300 and hung in the next, with a kernel and a copy behind that.
/// Queue 10 had been running one since 150.
fn hung(folder: &Path) -> Vec<PathBuf> {
    let mut it = Writer::new(folder, process()).with_gpu();
    it.event(dispatch(1, 2, 1, [90, 100, 300]));
    it.open(open(3, 2, 120));
    it.open(open(2, 1, 110));
    it.open(Dispatch {
        queue: 10,
        stream: 2,
        ..open(4, 2, 150)
    });
    it.open(MemoryCopy {
        operation: 2,
        call: 5,
        stream: 1,
        source_agent: CPU,
        destination_agent: GPU,
        bytes: 64,
        enqueued: at(160),
        ..MemoryCopy::default()
    });
    it.open(call(6, Role::WaitDevice, 0, [170, 170]));
    it.finish(Summary {
        end: at(1000),
        ..Summary::default()
    })
}

/// The states of `found`, whose ids are at the JSON pointer `id`, in order of id.
fn states(found: &Value, id: &str, state: &str) -> Value {
    let mut pairs: Vec<_> = items(found)
        .filter_map(|it| Some((it.pointer(id)?.as_u64()?, it.pointer(state)?)))
        .collect();
    pairs.sort_by_key(|pair| pair.0);
    pairs.dedup();
    pairs.into_iter().map(|pair| pair.1.clone()).collect()
}

#[test]
fn every_output_says_which_work_was_running_and_which_was_queued() {
    let summary = SummaryOptions {
        overall: true,
        ..SummaryOptions::default()
    };
    let out = Converted::new(
        hung,
        &Options {
            summary,
            ..every_format()
        },
    );
    let expected = json!(["running", "queued", "running", "queued", "running"]);

    let listed = out.read("csv", "unfinished.csv");
    assert_eq!(states(&listed, "/Correlation_Id", "/State"), expected);
    assert_eq!(
        column(&listed, "Start_Timestamp"),
        json!([120, 150, 160, 170, 300].map(at))
    );
    let kernels = out.read("csv", "kernel_trace.csv");
    let times = |id: u64| {
        ["Start_Timestamp", "End_Timestamp"]
            .map(|key| having(&kernels, "Dispatch_Id", id)[0][key].clone())
    };
    assert_eq!(
        json!([2, 3].map(times)),
        json!([[at(300), at(1000)], [at(1000), at(1000)]])
    );

    let data = out.json();
    let records = data["buffer_records"]
        .as_object()
        .unwrap()
        .values()
        .flat_map(items)
        .cloned()
        .collect();
    assert_eq!(
        states(&records, "/correlation_id/internal", "/state"),
        expected
    );
    let [rows] = out.query([
        "SELECT stack_id, json_extract(extdata, '$.state') FROM rocpd_event WHERE extdata != '{}'",
    ]);
    assert_eq!(states(&rows, "/0", "/1"), expected);
    let slices = out.read("perfetto", "results.pftrace");
    assert_eq!(states(&slices, "/corr_id", "/state"), expected);
    assert_eq!(having(&slices, "corr_id", 3)[0]["queued ns"], 880_000);
    assert_eq!(
        states(
            &out.read("json", "trace.json")["traceEvents"],
            "/args/correlation",
            "/args/state"
        ),
        expected
    );

    let lines = otf2::print(&out.path("results.otf2"));
    let has = |parts: [&str; 2]| {
        lines
            .iter()
            .any(|line| parts.iter().all(|part| line.contains(part)))
    };
    assert!(
        has([GEMM, "kernel, unfinished, running"]) && has(["relu", "kernel, unfinished, queued"])
    );
    assert!(!has([GEMM, "queued"]));

    let page = &out.read("page", "report.html")["unfinished"];
    // Each running kernel is followed by what is behind it, and by who waits for it.
    let (queued, waits) = ("1 queued behind it", "waits for it");
    assert_eq!(
        column(page, "State"),
        json!(["running", waits, "running", queued, queued, waits])
    );
    assert_eq!(
        column(page, "Open for"),
        json!(["850 µs", "830 µs", "700 µs", "", "", "830 µs"])
    );
    assert!(
        out.outcome
            .summary
            .contains("kernel        queued      0.000880 s  relu"),
        "{}",
        out.outcome.summary
    );
}

#[test]
fn rocpds_views_leave_unfinished_work_out_and_amds_reader_finds_its_message() {
    let rows = Converted::new(hung, &only(Format::Rocpd)).query([
        "SELECT name, total_calls, total_duration FROM top_kernels",
        "SELECT name, total_calls, total_duration FROM top",
        "SELECT GpuTime, WallTime FROM busy",
        "SELECT json_extract(extdata, '$.message', '$.unfinished') FROM regions",
    ]);
    let finished = json!([["relu", 1, 200.0]]);
    assert_eq!(
        json!(rows),
        json!([finished, finished, [[200_000, 200_000]], [[r#"["",true]"#]]])
    );
}

#[test]
fn a_long_queue_hides_neither_the_kernel_that_hung_nor_who_waits() {
    let record = |folder: &Path| {
        let mut it = Writer::new(folder, process()).with_gpu();
        (2..8000).for_each(|id| it.open(open(id, 2, id)));
        it.open(open(1, 1, 1));
        it.open(call(9000, Role::WaitDevice, 0, [9000, 9000]));
        it.finish(Summary {
            end: at(10_000),
            ..Summary::default()
        })
    };
    let summary = SummaryOptions {
        overall: true,
        ..SummaryOptions::default()
    };
    let out = Converted::new(
        record,
        &Options {
            summary,
            ..only(Format::Otf2)
        },
    );
    let lines: Vec<_> = out.outcome.summary.lines().skip(3).collect();
    assert!(
        lines[0].contains(GEMM)
            && lines[1].contains("hipDeviceSynchronize")
            && lines[2].contains("queued"),
        "{lines:#?}"
    );
    assert_eq!(lines[22].trim(), "and 7978 more");
    assert_eq!(
        std::fs::read_dir(out.path("results")).unwrap().count(),
        2 * 4
    );
}
