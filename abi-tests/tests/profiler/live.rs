//! `rocscope ctl` and `rocscope --attach`.

use std::fs;

use rocscope_abi_tests::*;
use rocscope_format::Section;

use crate::support::*;

/// Lets the script run to its next `wait`.
fn advance(run: &mut Process) {
    run.write_line("");
    run.read_line();
}

/// How often the recorder's own thread has gone to sleep, once it is asleep.
fn sleeps_of(pid: u32, thread: &str) -> String {
    let status = || {
        let tasks = fs::read_dir(format!("/proc/{pid}/task")).unwrap().flatten();
        tasks
            .flat_map(|task| fs::read_to_string(task.path().join("status")))
            .find(|status| status.contains(thread))
    };
    wait_until(|| status().is_some_and(|status| status.contains("(sleeping)")));
    status()
        .unwrap()
        .lines()
        .find(|line| line.starts_with("voluntary_ctxt"))
        .unwrap()
        .to_owned()
}

#[test]
fn a_paused_job_records_between_start_and_stop() {
    let folder = Scratch::new();
    let steps = "mark:no wait mark:first wait mark:no wait mark:second wait";
    let mut run = traced(&folder, "--marker-trace --paused -f csv -o x", steps).spawn();
    let (pid, supervisor) = (number_in(&run.read_line()), run.id());
    let ctl = |pid, action| rocscope(&Scratch::new(), &format!("ctl {pid} {action}")).succeed();
    let sleeps = sleeps_of(pid, "rocscope-timer");
    assert!(
        ctl(supervisor, "status")
            .stdout
            .contains(&format!("process {pid}: idle, 0 window"))
    );
    assert!(
        ctl(pid, "dump")
            .stderr
            .contains("nothing has been recorded")
    );
    assert_eq!(sleeps_of(pid, "rocscope-timer"), sleeps);

    ctl(supervisor, "start");
    assert!(ctl(pid, "status").stdout.contains("running, 1 window"));
    advance(&mut run);
    ctl(pid, "stop");
    assert_eq!(marker_rows(&folder, "x"), ["first"]);
    advance(&mut run);
    ctl(pid, "start");
    advance(&mut run);
    ctl(pid, "dump");
    assert_eq!(marker_rows(&folder, "x"), ["first", "second"]);
    run.write_line("");
    assert!(run.wait().status.success());
    assert!(
        files(&folder)
            .iter()
            .all(|name| !name.contains(&pid.to_string())),
        "{:?}",
        files(&folder)
    );
}

#[test]
fn stop_waits_for_the_gpu_and_abort_does_not() {
    let folder = Scratch::new();
    let steps = "forward sync wait busy:300 wait stuck wait";
    let mut run = traced_on(
        &runtimes()[0],
        &folder,
        "--kernel-trace --paused -f raw -o x",
        steps,
    )
    .spawn();
    let pid = number_in(&run.read_line());
    for (action, open) in [("stop", 0), ("abort", 1)] {
        rocscope(&folder, &format!("ctl {pid} start")).succeed();
        advance(&mut run);
        rocscope(&folder, &format!("ctl {pid} {action}")).succeed();
        let kept = Kept::read(&folder, "x");
        assert_eq!(
            (kept.launches(), pick!(kept, Section::Open, Dispatch).len()),
            (vec![2], open)
        );
    }
}

#[test]
fn an_unprepared_process_gets_the_remedy() {
    let folder = Scratch::new();
    let mut plain = Run::new(script()).args(["mark:a", "hang"]).spawn();
    let pid = number_in(&plain.read_line());
    assert_says(
        &rocscope(&folder, &format!("ctl {pid} start")).output(),
        1,
        "rocscope --paused",
    );
    assert_says(
        &rocscope(&folder, &format!("--attach {pid}")).output(),
        1,
        "ROCP_TOOL_ATTACH=1",
    );
    assert_says(
        &rocscope(&folder, "ctl 4000000000 status").output(),
        1,
        "no process",
    );
    assert_eq!(files(&folder), [""; 0]);

    let mut unpaused = traced(&folder, "", "mark:a hang").spawn();
    let pid = number_in(&unpaused.read_line());
    assert_says(
        &rocscope(&folder, &format!("ctl {pid} start")).output(),
        1,
        "rocscope --paused",
    );
}

/// Attaches, lets the script run to its next `wait`, and detaches.
fn attach_for_one_step(run: &mut Process, pid: u32, folder: &Scratch, options: &str) {
    let mut attached = rocscope(folder, &format!("--attach {pid} {options}")).spawn();
    wait_until(|| {
        rocscope(folder, &format!("ctl {} status", attached.id()))
            .output()
            .stdout
            .contains("running")
    });
    assert_says(
        &rocscope(folder, &format!("-p {pid}")).output(),
        1,
        "another rocscope",
    );
    advance(run);
    attached.write_line("");
    let output = attached.wait();
    assert!(output.status.success(), "{output}");
}

#[test]
fn a_prepared_process_can_be_attached_to_again_and_again() {
    let folder = Scratch::new();
    let steps = "mark:no push:outer wait push:first pop push:spans wait mark:no wait pop pop mark:second wait";
    let mut run = Run::new(script())
        .args(steps.split(' '))
        .env("ROCP_TOOL_ATTACH", "1")
        .spawn();
    let pid = number_in(&run.read_line());
    let sleeps = sleeps_of(pid, "rocscope-attach");
    assert_says(
        &rocscope(&folder, &format!("ctl {pid} status")).output(),
        1,
        "does not run under",
    );
    assert_eq!(sleeps_of(pid, "rocscope-attach"), sleeps);

    attach_for_one_step(&mut run, pid, &folder, "--marker-trace -f csv -o one");
    advance(&mut run);
    attach_for_one_step(&mut run, pid, &folder, "--marker-trace -f csv -o two");
    assert_eq!(marker_rows(&folder, "one"), ["first", "spans"]);
    assert_eq!(marker_rows(&folder, "two"), ["second"]);
    rocscope(
        &folder,
        &format!("--attach {pid} --attach-duration-msec 10"),
    )
    .succeed();
    run.write_line("");
    assert_says(&run.wait(), 0, "");
    assert!(
        files(&folder).iter().all(|name| name.ends_with(".csv")),
        "{:?}",
        files(&folder)
    );
}

#[test]
fn attaching_names_the_kernels_that_were_loaded_before() {
    let folder = Scratch::new();
    let run = rocscope(&folder, "exec --")
        .arg(gpu_script())
        .args("forward sync wait backward forward wait forward sync".split(' '));
    let mut run = run.on(&runtimes()[0]).env("ROCP_TOOL_ATTACH", "1").spawn();
    let pid = number_in(&run.read_line());
    attach_for_one_step(
        &mut run,
        pid,
        &folder,
        "--kernel-trace --hip-trace -f csv -o x",
    );
    assert_eq!(
        column(&folder.join("x_kernel_trace.csv"), "Kernel_Name"),
        ["model::backward()", "model::forward()"]
    );
    assert!(
        column(&folder.join("x_hip_api_trace.csv"), "Function").contains(&"hipLaunchKernel".into())
    );
    run.write_line("");
    assert!(run.wait().status.success());
}

#[test]
fn a_process_stops_recording_when_the_rocscope_that_attached_is_killed() {
    let folder = Scratch::new();
    let mut run = Run::new(script())
        .args(["mark:no", "fork", "wait", "mark:child", "hang", "end"])
        .env("ROCP_TOOL_ATTACH", "1")
        .spawn();
    let child = number_in(&run.read_line());
    let attached = rocscope(
        &folder,
        &format!("--attach {} --marker-trace -f csv -o x", run.id()),
    )
    .spawn();
    let status = || {
        rocscope(&folder, &format!("ctl {child} status"))
            .output()
            .stdout
    };
    wait_until(|| status().matches("running").count() == 2);
    advance(&mut run);
    attached.signal(libc::SIGKILL);
    attached.wait();
    let has_left = |pid| {
        !std::fs::read_to_string(format!("/proc/{pid}/maps"))
            .unwrap()
            .contains(".rocscope-")
    };
    wait_until(|| has_left(child) && has_left(run.id()));
    rocscope(&folder, "convert").succeed();
    assert_eq!(marker_rows(&folder, "x"), ["child"]);
}
