//! From the queues to the command's outputs.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use rocscope_abi_tests::{Client, Run, Runtime, Scratch, hip_major, prefix, runtimes};
use rocscope_vgpu_log::Log;

use crate::trace::TOLERANCE_NS;

static WAITED: LazyLock<PathBuf> = LazyLock::new(|| Client::program("gpu/waited.hip").build());

fn profile(runtime: &Runtime, folder: &Path, options: &str, program: &Path) -> Run {
    Run::new(prefix().join("bin/rocprofv3"))
        .on(runtime)
        .current_dir(folder)
        .env("ROCSCOPE_VGPU_LOG", folder)
        .args(options.split(' '))
        .args([
            "--log-level",
            "warning",
            "-f",
            "csv",
            "-d",
            ".",
            "-o",
            "x",
            "--",
        ])
        .arg(program)
}

/// The start and the end of each row, in the order of the starts. No cell holds a comma.
fn spans(file: PathBuf) -> Vec<[u64; 2]> {
    let text = fs::read_to_string(file).unwrap();
    let mut rows = text.lines().map(|line| line.split(',').collect::<Vec<_>>());
    let names = rows.next().unwrap();
    let column = |name| names.iter().position(|it| it.contains(name)).unwrap();
    let columns = ["Start_Timestamp", "End_Timestamp"].map(column);
    let mut spans: Vec<_> = rows
        .map(|row| columns.map(|it| row[it].parse().unwrap()))
        .collect();
    spans.sort_unstable();
    spans
}

#[test]
fn work_that_was_waited_for_is_finished_however_the_process_ends_next() {
    let waits = [
        "device",
        "stream",
        "stream-query",
        "event",
        "event-query",
        "copy",
        "host-function",
    ];
    for runtime in runtimes() {
        for (wait, end) in waits.into_iter().zip(["_exit", "kill"].into_iter().cycle()) {
            let folder = Scratch::new();
            let run = profile(
                runtime,
                &folder,
                "--kernel-trace --memory-copy-trace",
                &WAITED,
            );
            let output = run.args([wait, end]).output();
            assert_eq!(output.status.success(), end == "_exit", "{output}");
            assert!(!folder.join("x_unfinished.csv").exists(), "{output}");
            let logged = Log::read_dir(&folder).unwrap().remove(0).kernels;
            let traced = spans(folder.join("x_kernel_trace.csv"));
            // HIP 7 makes the last copy with a kernel, after ROCr has refused it an engine.
            let by_kernel = usize::from(wait == "copy" && hip_major() >= 7);
            assert_eq!([traced.len(), logged.len()], [5 + by_kernel; 2], "{output}");
            for ([start, end], kernel) in traced.into_iter().zip(logged) {
                let error = start.abs_diff(kernel.start).max(end.abs_diff(kernel.end));
                assert!(error <= TOLERANCE_NS, "{start} {end} {kernel:?} {output}");
            }
            let copies = spans(folder.join("x_memory_copy_trace.csv"));
            assert_eq!(
                copies.len() + by_kernel,
                1 + usize::from(wait == "copy"),
                "{output}"
            );
        }
    }
}

#[test]
fn serialisation_holds_from_the_first_dispatch_of_each_window() {
    let folder = Scratch::new();
    let options = "--kernel-trace --serialize-kernels -P 5:5:0 --collection-period-unit msec";
    profile(&runtimes()[0], &folder, options, &WAITED)
        .arg("windows")
        .succeed();
    let kernels = spans(folder.join("x_kernel_trace.csv"));
    let overlapping = kernels
        .windows(2)
        .filter(|pair| pair[1][0] + TOLERANCE_NS < pair[0][1]);
    assert!(!kernels.is_empty());
    assert_eq!(overlapping.count(), 0);
}

#[test]
fn unknown_packets_get_one_line_with_their_true_cause() {
    let folder = Scratch::new();
    let run = profile(
        &runtimes()[0],
        &folder,
        "--kernel-trace",
        &crate::hsa::PROGRAM,
    );
    let output = run.arg("unknown_packets").output();
    let lines: Vec<_> = output.stderr.lines().collect();
    assert!(
        matches!(lines[..], [only] if only.contains("packets of an unknown kind") && only.contains('3')),
        "{output}"
    );
    assert_eq!(output.status.code(), Some(1));
}
