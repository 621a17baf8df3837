//! Children, signals, and the files that several processes want.

use std::os::unix::process::ExitStatusExt;

use rocscope_abi_tests::*;
use rocscope_format::Section;

use crate::support::*;

const CSV: &str = "--marker-trace -f csv -o x";

#[test]
fn a_forked_child_gets_its_own_files_and_a_silent_one_none() {
    let folder = Scratch::new();
    let output = traced(
        &folder,
        CSV,
        "mark:before push:outer fork pid mark:child pop end fork end pop",
    )
    .succeed();
    let child = format!("x_{}", number_in(&output.stdout));
    assert_eq!(marker_rows(&folder, "x"), ["before", "outer"]);
    assert_eq!(marker_rows(&folder, &child), ["child"]);
    assert_eq!(
        files(&folder)
            .iter()
            .filter(|name| name.ends_with("trace.csv"))
            .count(),
        2
    );
}

#[test]
fn a_process_keeps_what_it_recorded_before_exec() {
    let folder = Scratch::new();
    traced(&folder, CSV, "mark:before exec mark:after").succeed();
    assert_eq!(marker_rows(&folder, "x"), ["before", "after"]);
}

#[test]
fn a_program_that_records_nothing_leaves_nothing() {
    let folder = Scratch::new();
    let output = rocscope(&folder, "-- sh -c true").succeed();
    assert!(output.stderr.contains("nothing was recorded"), "{output}");
    assert_eq!(files(&folder), [""; 0]);
}

#[test]
fn python_workers_and_both_roctx_libraries_are_seen_through_ctypes() {
    let folder = Scratch::new();
    let run = rocscope(&folder, "--marker-trace -f csv -o %pid% -- python3")
        .arg(source("profiler/workers.py"));
    run.env_remove("LD_LIBRARY_PATH").succeed();
    let traces = files(&folder)
        .into_iter()
        .filter_map(|name| Some(name.strip_suffix("_marker_api_trace.csv")?.to_owned()));
    let mut rows: Vec<_> = traces
        .map(|prefix| marker_rows(&folder, &prefix).join("+"))
        .collect();
    rows.sort();
    assert_eq!(
        rows,
        ["fork", "forkserver", "main", "spawn"].map(|name| format!("{name} old+{name} new"))
    );
}

#[test]
fn a_program_linked_to_another_roctx_is_traced() {
    let folder = Scratch::new();
    let program = Client::program("profiler/old_roctx.c")
        .link("roctx64")
        .build();
    let run = rocscope(&folder, CSV).arg("--").arg(program);
    run.env("LD_LIBRARY_PATH", debian_roctx().parent().unwrap())
        .succeed();
    assert_eq!(marker_rows(&folder, "x"), ["old"]);
}

#[test]
fn signals_reach_the_program_and_its_own_handler() {
    for (signal, handler) in [
        (libc::SIGTERM, ""),
        (libc::SIGHUP, ""),
        (libc::SIGTERM, "catch:15"),
        (libc::SIGUSR1, "catch:10"),
    ] {
        let folder = Scratch::new();
        let mut run = traced(&folder, CSV, &format!("{handler} ranges:3 hang")).spawn();
        run.read_line();
        run.signal(signal);
        let output = run.wait();
        let expected = if handler.is_empty() {
            (None, Some(signal))
        } else {
            (Some(42), None)
        };
        assert_eq!(
            (output.status.code(), output.status.signal()),
            expected,
            "{output}"
        );
        assert_eq!(marker_rows(&folder, "x"), numbers(0..3));
    }
}

#[test]
fn ctrl_c_ends_the_program_and_not_the_outputs() {
    let folder = Scratch::new();
    let mut run = traced(&folder, CSV, "ranges:3 hang").spawn();
    run.read_line();
    run.signal_group(libc::SIGINT);
    assert_eq!(run.wait().status.signal(), Some(libc::SIGINT));
    assert_eq!(marker_rows(&folder, "x"), numbers(0..3));
}

#[test]
fn the_program_starts_with_the_signal_settings_of_an_untraced_one() {
    let (folder, show) = (Scratch::new(), ["grep", "^Sig[BIC]", "/proc/self/status"]);
    let untraced = Run::new(show[0]).args(&show[1..]).succeed();
    assert_eq!(
        rocscope(&folder, "--").args(show).succeed().stdout,
        untraced.stdout
    );
}

#[test]
fn runs_at_the_same_time_share_no_file_and_a_later_one_replaces_them() {
    let folder = Scratch::new();
    let mut slow = traced(&folder, CSV, "mark:slow wait").spawn();
    let pid = number_in(&slow.read_line());
    // File times are as coarse as the kernel's tick.
    traced(&folder, CSV, "mark:quick sleep:20").succeed();
    slow.write_line("");
    assert!(slow.wait().status.success());
    assert_eq!(marker_rows(&folder, "x"), ["quick"]);
    assert_eq!(marker_rows(&folder, &format!("x_{pid}")), ["slow"]);

    traced(&folder, CSV, "mark:later").succeed();
    assert_eq!(marker_rows(&folder, "x"), ["later"]);
}

#[test]
fn a_child_that_outlives_the_program_is_not_waited_for() {
    let folder = Scratch::new();
    let mut run = traced(
        &folder,
        "--marker-trace -f raw -o x",
        "background mark:early hang end wait",
    )
    .spawn();
    let pids = [(); 2].map(|()| number_in(&run.read_line()));
    run.write_line("");
    wait_until(|| folder.join("x_recording.rocscope").exists());
    assert_eq!(Kept::read(&folder, "x").ranges(Section::Events), ["early"]);
    let child = pick!(Kept::read(&folder, "x"), Section::Metadata, Process)[0].pid;
    assert!(pids.contains(&child));
    kill(child, libc::SIGKILL);
    assert_says(&run.wait(), 0, "1 traced process(es) still run");
}
