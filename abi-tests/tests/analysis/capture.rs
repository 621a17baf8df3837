//! Choosing what to capture by patterns, and for all of a job's processes.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rocscope_abi_tests::*;

use crate::rocscope;

fn script() -> PathBuf {
    Client::program("profiler/script.c")
        .link("rocprofiler-sdk-roctx")
        .build()
}

/// The texts of all processes' ranges and marks, sorted.
fn recorded(folder: &Path) -> String {
    let table = rocscope(folder, "merge -f csv -d stdout").succeed().stdout;
    let mut rows = csv::Reader::from_reader(table.as_bytes());
    let mut texts: Vec<_> = rows
        .records()
        .map(|row| row.unwrap()[1].to_owned())
        .collect();
    texts.retain(|text| !text.starts_with("roctx"));
    texts.sort();
    texts.join(" ")
}

fn captured(options: &str, steps: &str) -> String {
    let folder = Scratch::new();
    let run = rocscope(&folder, &format!("--marker-trace -f raw {options} --"));
    run.arg(script()).args(steps.split_whitespace()).succeed();
    recorded(&folder)
}

#[test]
fn ranges_are_selected_and_excluded_by_pattern() {
    let steps = "push:step1 mark:a pop push:eval push:step2 pop mark:b pop \
        push:step3 mark:c push:log1 push:log2 pop mark:d pop mark:e pop mark:f push:step4 pop";
    for (options, expected) in [
        (
            "--capture-range step* --capture-occurrences 2",
            "step2 eval",
        ),
        (
            "--capture-range step* --capture-occurrences 2 --capture-exclude eval log*",
            "c e step3",
        ),
        (
            "--capture-range step* --capture-repeat 2 --capture-exclude *2 *1",
            "c e step3 step4",
        ),
        ("--capture-exclude step*", "b eval f"),
    ] {
        let mut expected: Vec<_> = expected.split(' ').collect();
        expected.sort_unstable();
        assert_eq!(captured(options, steps), expected.join(" "), "{options}");
    }
}

#[test]
fn a_child_that_is_forked_in_a_window_is_in_it_if_asked() {
    let steps = "fork mark:early end push:step resume fork mark:worker end pause pop mark:after fork mark:late end";
    assert_eq!(captured("--capture-range step", steps), "step");
    for trigger in ["--capture-range step", "--selected-regions"] {
        assert_eq!(
            captured(&format!("{trigger} --capture-all-processes"), steps),
            "step worker"
        );
    }
}

#[test]
fn a_worker_that_was_already_running_follows_the_window() {
    let folder = Scratch::new();
    Run::new("mkfifo")
        .current_dir(&folder)
        .args(["worker", "main"])
        .succeed();
    let job = "$0 mark:before wait mark:inside wait mark:after < worker & $0 mark:before wait push:step wait pop wait < main; wait";
    let run = rocscope(
        &folder,
        "--marker-trace -f raw --capture-range step --capture-all-processes -- bash -c",
    );
    let mut job = run.arg(job).arg(script()).spawn();
    let mut inputs = ["worker", "main"].map(|name| File::create(folder.join(name)).unwrap());
    let pids =
        [job.read_line(), job.read_line()].map(|line| line.replace("pid", "").trim().to_owned());
    let status = rocscope(&folder, &format!("ctl {} status", job.id()));
    let both_reach = |phase: &str| {
        let deadline = Instant::now() + Duration::from_secs(100);
        let has_reached = |lines: String| {
            pids.iter().all(|pid| {
                lines
                    .lines()
                    .any(|it| it.contains(pid) && it.contains(phase))
            })
        };
        while !has_reached(status.succeed().stdout) {
            assert!(Instant::now() < deadline, "{}", status.succeed());
        }
    };
    let mut go_on = |process: usize| {
        inputs[process].write_all(b"\n").unwrap();
    };
    go_on(1);
    job.read_line();
    both_reach("running");
    go_on(0);
    job.read_line();
    go_on(1);
    both_reach("idle");
    go_on(0);
    go_on(1);
    assert!(job.wait().status.success());
    assert_eq!(recorded(&folder), "inside step");
}
