//! Busy and idle time. Times are microseconds after the start.

use std::path::{Path, PathBuf};

use rocscope_format::{Dispatch, Summary, Window};
use rocscope_model::{Input, Trace};
use rocscope_outputs::{Format, KernelFilter, Options, Selection};
use serde_json::json;

use crate::recording::{Writer, at, dispatch, process};
use crate::{Converted, containing, only};

/// Kernels that alternate between `GEMM` and `relu`, each with when it was queued, began and ended.
fn record(
    folder: &Path,
    windows: &[[u64; 2]],
    kernels: &[[u64; 3]],
    hangs_from: Option<u64>,
) -> Vec<PathBuf> {
    let mut it = Writer::new(folder, process()).with_gpu();
    for (id, &times) in (1..).zip(kernels) {
        it.event(dispatch(id, 1 + id % 2, id, times));
    }
    for (number, &[from, to]) in (1..).zip(windows) {
        it.event(Window {
            number,
            start: at(from),
            duration: 1000 * (to - from),
            ..Window::default()
        });
    }
    if let Some(time) = hangs_from {
        it.open(Dispatch {
            queue: 10,
            stream: 2,
            ..dispatch(99, 1, 99, [time, 0, 0])
        });
    }
    it.finish(Summary {
        end: at(10_000),
        ..Summary::default()
    })
}

/// Three windows of 200, in each of which the GPU works for 120 to 130.
fn windows(folder: &Path) -> Vec<PathBuf> {
    let kernels = [
        [100, 100, 160],
        [240, 240, 300],
        [2030, 2040, 2100],
        [2110, 2120, 2180],
        [4000, 4000, 4072],
        [4140, 4140, 4200],
    ];
    record(
        folder,
        &[[100, 300], [2000, 2200], [4000, 4200]],
        &kernels,
        None,
    )
}

fn busy_and_idle(record: impl FnOnce(&Path) -> Vec<PathBuf>, options: &Options) -> [u64; 2] {
    let (folder, view) = (rocscope_abi_tests::Scratch::new(), options.view());
    let trace = Trace::new(Input::recordings(&record(&folder)), &view);
    let found = &rocscope_analysis::analyze(&trace, &folder).unwrap().gpus[0];
    [found.busy_ns / 1000, found.idle_ns / 1000]
}

#[test]
fn only_recorded_time_counts_and_a_kernel_filter_changes_nothing() {
    for include in [None, Some(containing(&["relu"]))] {
        let kernel_filter = KernelFilter {
            include,
            ..KernelFilter::default()
        };
        let out = Converted::new(
            windows,
            &Options {
                formats: vec![Format::Report, Format::Rocpd],
                kernel_filter,
                ..Options::default()
            },
        );
        assert_eq!(
            out.read("page", "report.html")["figures"]["GPU busy"],
            "62.0%"
        );
        assert_eq!(
            out.query(["SELECT GpuTime, WallTime, Busy FROM busy"]),
            [json!([[372_000, 600_000, 0.62]])]
        );
    }
}

#[test]
fn a_span_of_time_cuts_both_work_and_gaps() {
    let between = |from: u64, to: u64| {
        let selection = Selection {
            from: Some(1000 * from),
            to: Some(1000 * to),
            ..Selection::default()
        };
        busy_and_idle(
            windows,
            &Options {
                selection,
                ..only(Format::Report)
            },
        )
    };
    assert_eq!(between(150, 250), [20, 80]);
    assert_eq!(between(170, 230), [0, 60]);
    assert_eq!(between(290, 2050), [20, 40]);
}

#[test]
fn a_window_follows_its_work_when_the_host_runs_ahead() {
    let kernels = [
        [100, 1000, 1400],
        [110, 1400, 1800],
        [3000, 5000, 5400],
        [3010, 5500, 5900],
    ];
    let found = busy_and_idle(
        |folder| record(folder, &[[100, 120], [3000, 3020]], &kernels, None),
        &Options::default(),
    );
    assert_eq!(found, [1600, 100]);
}

#[test]
fn the_time_in_which_unfinished_work_ran_is_not_idle() {
    let kernels = [[100, 100, 200], [900, 900, 1000]];
    assert_eq!(
        busy_and_idle(
            |folder| record(folder, &[], &kernels, Some(250)),
            &Options::default()
        ),
        [200, 50]
    );
}
