//! Children, and the files that several processes want.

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
    traced(
        &folder,
        &format!("{CSV} -f raw"),
        "mark:before exec mark:after",
    )
    .succeed();
    assert_eq!(marker_rows(&folder, "x"), ["before", "after"]);
    rocscope(&folder, "merge -f csv").succeed();
    assert_eq!(marker_rows(&folder, "merged"), ["before", "after"]);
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

#[test]
fn a_child_that_first_records_after_the_program_has_ended_is_recovered() {
    let folder = Scratch::new();
    let commands = format!(
        "exec 3<&0; $0 {CSV} -- sh -c '(read line <&3; $0 ranges:5; echo done) &' $1; echo ended"
    );
    let mut run = shell(&folder, &commands).spawn();
    assert_eq!(run.read_line(), "ended");
    run.write_line("");
    assert_says(&run.wait(), 0, "still run");
    wait_until(|| {
        !rocscope(&folder, "convert")
            .succeed()
            .stderr
            .contains("still run")
    });
    assert_eq!(marker_rows(&folder, "x"), numbers(0..5));
    assert_eq!(
        files(&folder),
        ["x_marker_api_trace.csv", "x_recording.rocscope"]
    );
}

#[test]
fn a_program_that_walks_its_folder_meets_no_loop() {
    for temporary in ["", "below"] {
        let output = rocscope(&Scratch::new(), "-- find -L .")
            .env("ROCPROF_TMPDIR", temporary)
            .succeed();
        assert!(output.stdout.contains("/control"), "{output}");
    }
}

#[test]
fn from_and_to_count_from_the_earliest_process_in_every_command() {
    let folder = Scratch::new();
    let commands = "$0 --marker-trace -o x -- sh -c '$0 mark:first sleep:400; $0 mark:second' $1";
    shell(&folder, commands).succeed();
    for command in ["convert", "merge -f csv"] {
        let output = rocscope(&folder, &format!("{command} -d stdout --from 400ms")).succeed();
        assert!(output.stdout.contains("second"), "{output}");
        let output = rocscope(&folder, &format!("{command} -d stdout --to 399ms")).succeed();
        assert!(!output.stdout.contains("second"), "{output}");
    }
}
