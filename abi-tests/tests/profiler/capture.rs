//! Each trigger captures exactly what it should.

use rocscope_abi_tests::*;
use rocscope_format::{Recording, Role, Section, WindowEnd};

use crate::support::*;

/// Runs GPU steps, and checks that each recorded dispatch is a kernel that the GPU ran.
fn captured(options: &str, steps: &str) -> (Kept, Scratch) {
    let folder = Scratch::new();
    traced_on(
        runtimes().last().unwrap(),
        &folder,
        &format!("-f raw -o x {options}"),
        steps,
    )
    .succeed();
    let (kept, log) = (Kept::read(&folder, "x"), gpu_log(&folder));
    for dispatch in kept.dispatches() {
        let logged = log
            .kernels
            .iter()
            .find(|kernel| kernel.grid == dispatch.grid)
            .unwrap();
        assert_eq!(
            kept.kernel_name(dispatch.kernel),
            format!("{}.kd", logged.name)
        );
        assert!(dispatch.duration.abs_diff(logged.duration()) < 10_000 + logged.duration() / 100);
    }
    (kept, folder)
}

fn markers(options: &str, steps: &str) -> (Kept, Output) {
    let folder = Scratch::new();
    let output = traced(
        &folder,
        &format!("--marker-trace -f raw -o x {options}"),
        steps,
    )
    .succeed();
    (Kept::read(&folder, "x"), output)
}

#[test]
fn dispatch_counts_open_and_close_a_window_and_arm_it_again() {
    let steps = "push:before pop push:around repeat:20 busy:3 end pop push:after pop sync";
    let (kept, _) = captured(
        "-r --capture-after 3 --capture-dispatches 2 --capture-repeat 3",
        steps,
    );
    assert_eq!(kept.launches(), [4, 5, 9, 10, 14, 15]);
    assert_eq!(kept.ranges(Section::Events), ["around"]);
    assert_eq!(kept.windows().len(), 3);
    let calls = pick!(kept, Section::Events, Call);
    let launches = calls
        .iter()
        .filter(|call| call.role == Role::Launch)
        .map(|call| call.id);
    // Whichever thread sees a kernel end first records it, so they come in any order.
    let mut launched_by: Vec<_> = kept.dispatches().iter().map(|it| it.call).collect();
    launched_by.sort_unstable();
    assert_eq!(launches.collect::<Vec<_>>(), launched_by);
}

#[test]
fn a_window_is_exact_when_threads_launch_at_once() {
    let (kept, _) = captured(
        "--capture-after 50 --capture-dispatches 100",
        "threads:4 repeat:60 forward end end sync",
    );
    assert_eq!(kept.launches().len(), 100);
}

#[test]
fn occurrences_of_a_range_make_a_window_that_stands_alone() {
    let steps = "push:epoch repeat:5 push:step stream:1 busy:3 record stream:2 await forward pop backward end sync pop";
    let (kept, _) = captured(
        "--kernel-trace --marker-trace --capture-range step --capture-occurrences 2-3",
        steps,
    );
    assert_eq!(kept.launches(), [4, 5, 6, 7, 8]);
    assert_eq!(kept.ranges(Section::Events), ["step", "step", "epoch"]);
    assert!(
        pick!(kept, Section::Events, Barrier)
            .iter()
            .any(|barrier| barrier.start > 0)
    );
}

#[test]
fn a_kernel_name_opens_a_window() {
    let steps = "repeat:4 forward forward backward end sync";
    let (kept, _) = captured(
        "--capture-kernel model::backward --capture-occurrences 2 --capture-dispatches 3",
        steps,
    );
    assert_eq!(kept.launches(), [6, 7, 8]);
    assert_eq!(
        captured("--capture-kernel backward --capture-repeat 0", steps)
            .0
            .launches(),
        [3, 6, 9, 12]
    );
}

#[test]
fn pause_and_resume_work_without_marker_tracing() {
    let steps = "forward resume busy:20 pause forward resume forward pause forward sync";
    let (kept, _) = captured("--kernel-trace --selected-regions", steps);
    assert_eq!(kept.launches(), [2, 4]);
    assert_eq!(kept.ranges(Section::Events), [""; 0]);
}

#[test]
fn pause_and_resume_leave_out_what_lies_between() {
    let steps = "start:job mark:a pause push:hidden mark:hidden pop fork mark:hidden end resume stop mark:b";
    let folder = Scratch::new();
    traced(&folder, "--marker-trace -f csv -o x", steps).succeed();
    assert_eq!(
        marker_rows(&folder, "x"),
        ["a", "roctxProfilerPause", "roctxProfilerResume", "job", "b"]
    );
    assert_eq!(
        files(&folder)
            .iter()
            .filter(|name| name.contains("marker"))
            .count(),
        1
    );

    let nested = "mark:no resume resume pause mark:nested pause mark:no resume mark:last";
    assert_eq!(
        markers("--selected-regions", nested)
            .0
            .ranges(Section::Events),
        ["last"]
    );
    assert_eq!(
        markers("--selected-regions-ref-count", nested)
            .0
            .ranges(Section::Events),
        ["nested", "last"]
    );
}

#[test]
fn periods_repeat_and_leave_out_what_lies_between() {
    let folder = Scratch::new();
    let mut run = traced(
        &folder,
        "--marker-trace -f raw -o x -P 50:50:0 --collection-period-unit msec",
        "pid repeat:100000 mark:tick sleep:1 end",
    )
    .spawn();
    let pid = number_in(&run.read_line());
    wait_until(|| {
        let status = rocscope(&folder, &format!("ctl {pid} status"))
            .succeed()
            .stdout;
        status
            .split(", ")
            .nth(1)
            .is_some_and(|count| count.split(' ').next().unwrap().parse::<u32>().unwrap() > 4)
    });
    run.signal(libc::SIGTERM);
    run.wait();
    let kept = Kept::read(&folder, "x");
    let (windows, ticks) = (kept.windows(), pick!(kept, Section::Events, Range));
    // Not all need be: a window closes only when its thread gets to run.
    let inside = |time: u64| {
        windows
            .iter()
            .any(|window| time.wrapping_sub(window.start) <= window.duration)
    };
    assert!(ticks.iter().any(|tick| inside(tick.start)));
    // The marks between windows took ids too.
    assert!(ticks.windows(2).any(|pair| pair[1].id > pair[0].id + 1));
}

#[test]
fn a_size_limit_ends_the_window_cleanly() {
    let (kept, output) = markers("--capture-size 64K", "push:outer ranges:20000 pop");
    let ranges = kept.ranges(Section::Events);
    // Each takes 21 to 28 bytes, since no two have one name.
    assert!((2300..3300).contains(&ranges.len()), "{}", ranges.len());
    assert_eq!(
        ranges,
        [numbers(0..ranges.len() - 1), vec!["outer".into()]].concat()
    );
    assert_eq!(kept.windows()[0].end, WindowEnd::SizeLimit);
    assert!(output.stderr.contains("--capture-size ended 1"), "{output}");
}

#[test]
fn the_end_of_the_program_aborts_a_window_with_what_it_has() {
    let (kept, _) = markers(
        "--capture-range step --capture-occurrences 2-9",
        "repeat:3 push:step pop end",
    );
    assert_eq!(kept.ranges(Section::Events), ["step", "step"]);
    assert_eq!(kept.windows()[0].end, WindowEnd::Aborted);
}

#[test]
fn the_outputs_of_a_finished_window_come_while_the_job_runs() {
    let folder = Scratch::new();
    let mut run = traced(
        &folder,
        "--marker-trace -f raw -o x --capture-range step",
        "push:epoch push:step pop mark:late hang",
    )
    .spawn();
    run.read_line();
    wait_until(|| folder.join("x_recording.rocscope").exists());
    let kept = Kept::read(&folder, "x");
    assert_eq!(
        [kept.ranges(Section::Events), kept.ranges(Section::Open)],
        [["step"], ["epoch"]]
    );
    run.signal(libc::SIGTERM);
    run.wait();
    assert_eq!(files(&folder), ["x_recording.rocscope"]);
}

#[test]
fn a_trigger_that_never_fired_is_reported() {
    let folder = Scratch::new();
    let cases = [
        (
            "--capture-range step --capture-occurrences 2",
            "occurrence 2 of the range `step`",
        ),
        ("--capture-after 5", "dispatch 6"),
        ("--selected-regions", "roctxProfilerResume"),
        ("-P 1000:1:1", "collection period"),
        ("--paused", "rocscope ctl"),
    ];
    for (options, reason) in cases {
        let output = traced(&folder, options, "push:step pop push:open").output();
        assert_says(&output, 0, "never fired");
        assert_says(&output, 0, reason);
    }
    assert_eq!(files(&folder), [""; 0]);
}

#[test]
fn serialised_kernels_never_overlap() {
    let steps = "stream:0 forward stream:1 forward stream:2 forward sync stream:0 busy:150 stream:1 busy:150 stream:2 busy:150 sync";
    let overlap = |options| {
        let log = gpu_log(&captured(options, steps).1);
        let kernels = log.kernels_named("vgpu_sleep");
        assert_eq!(kernels.len(), 3);
        (0..3).any(|index| kernels[index].overlaps(kernels[(index + 1) % 3]))
    };
    assert!(overlap("--kernel-trace"));
    assert!(!overlap("--serialize-kernels"));
    assert!(!overlap(
        "--serialize-kernels --capture-after 3 --capture-dispatches 3"
    ));
}

#[test]
fn the_recorded_time_is_known_after_a_kill_inside_a_window() {
    let folder = Scratch::new();
    let steps = "mark:a pause sleep:2 resume mark:b pause sleep:2 resume mark:c raise:9";
    traced(&folder, "--marker-trace -f raw -o x", steps).output();
    let spans = (Recording::open(folder.join("x_recording.rocscope"))
        .unwrap()
        .recorded_spans())
    .unwrap();
    let kept = Kept::read(&folder, "x");
    let marks = pick!(kept, Section::Events, Range);
    assert_eq!((spans.len(), marks.len()), (3, 3));
    for (&(start, end), mark) in spans.iter().zip(marks) {
        assert!((start..=end).contains(&mark.start), "{spans:?} {mark:?}");
    }
    assert!(
        spans
            .windows(2)
            .all(|pair| pair[1].0 - pair[0].1 >= 2_000_000)
    );
}

#[test]
fn asking_for_the_thread_id_is_a_call_where_markers_are_traced() {
    let (kept, _) = markers("", "mark:a tid");
    let [call] = pick!(kept, Section::Events, Call)[..] else {
        panic!("not one call")
    };
    let kinds = pick!(kept, Section::Metadata, KindNames);
    let names = kinds
        .iter()
        .find(|it| it.kind == call.kind)
        .unwrap()
        .operations;
    let name = names.split(|&byte| byte == 0).nth(call.operation as usize);
    assert_eq!(name, Some(&b"roctxGetThreadId"[..]));
}
