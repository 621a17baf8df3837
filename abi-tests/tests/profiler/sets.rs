//! A run's outputs are one whole set.

use std::fs;

use rocscope_abi_tests::*;

use crate::support::*;

const CSV: &str = "--marker-trace -f csv -o x";
const TRACE: &str = "x_marker_api_trace.csv";

#[test]
fn a_rerun_leaves_nothing_of_the_earlier_run() {
    let earlier = [
        (
            "--stats -S --summary-output-file sum --output-config -f csv raw json otf2",
            "push:open fork mark:child end exec mark:old",
        ),
        (
            "--flight-recorder 64K --dump-on-range slow:1ms -f csv",
            "push:slow sleep:5 pop",
        ),
    ];
    for (options, steps) in earlier {
        let folder = Scratch::new();
        traced(&folder, &format!("--marker-trace -o x {options}"), steps).succeed();
        traced(&folder, CSV, "mark:new").succeed();
        assert_eq!(all_files(&folder), [".x.manifest", TRACE]);
        assert!(!folder.join("x_results").exists());
        assert_eq!(marker_rows(&folder, "x"), ["new"]);
    }
}

#[test]
fn files_that_are_not_ours_or_not_this_names_stay() {
    let folder = Scratch::new();
    traced(&folder, "--marker-trace -f csv json -o x", "mark:old").succeed();
    traced(&folder, "--marker-trace -f csv -o x_2", "mark:other").succeed();
    for name in ["x_results.json", "x_kernel_trace.csv", "x_notes.txt"] {
        fs::write(folder.join(name), "the user's").unwrap();
    }
    let before = files(&folder);
    let output = traced(&folder, CSV, "mark:new").output();
    assert_says(&output, 0, "x_kernel_trace.csv is not from this run");
    assert_eq!(files(&folder), before);
    assert_eq!(marker_rows(&folder, "x_2"), ["other"]);
}

#[test]
fn a_manifest_that_names_a_file_outside_its_set_deletes_nothing() {
    let folder = Scratch::new();
    traced(&folder, "--marker-trace -f json -o x", "mark:old").succeed();
    fs::create_dir(folder.join("x_")).unwrap();
    fs::rename(folder.join("x_results.json"), folder.join("kept.json")).unwrap();
    let manifest = fs::read_to_string(folder.join(".x.manifest")).unwrap();
    assert!(manifest.contains("\"results.json\""), "{manifest}");
    fs::write(
        folder.join(".x.manifest"),
        manifest.replace("results.json", "/../kept.json"),
    )
    .unwrap();
    traced(&folder, CSV, "mark:new").succeed();
    assert_eq!(files(&folder), ["kept.json", TRACE]);
}

#[test]
fn the_last_write_leaves_nothing_of_an_interim_one() {
    let folder = Scratch::new();
    let mut run = traced(&folder, CSV, "push:step wait pop").spawn();
    run.read_line();
    rocscope(&folder, &format!("ctl {} dump", run.id())).succeed();
    assert!(folder.join("x_unfinished.csv").exists());
    run.write_line("");
    assert!(run.wait().status.success());
    assert_eq!(files(&folder), [TRACE]);
}

#[test]
fn the_old_set_stays_until_the_new_one_is_whole() {
    let folder = Scratch::new();
    traced(&folder, CSV, "mark:old").succeed();
    assert_eq!(
        rocscope(&folder, &format!("{CSV} -- false"))
            .output()
            .status
            .code(),
        Some(1)
    );
    assert_eq!(marker_rows(&folder, "x"), ["old"]);

    // There is room for the recording, and not for its CSV.
    let run = shell(
        &folder,
        &format!(
            "ulimit -Sf 300; $0 {CSV} -- sh -c 'ulimit -f unlimited; exec $0 ranges:20000' $1"
        ),
    );
    assert_says(&run.output(), 1, "cannot write x_marker_api_trace.csv");
    assert_eq!(marker_rows(&folder, "x"), ["old"]);
    rocscope(&folder, "convert").succeed();
    assert_eq!(marker_rows(&folder, "x"), numbers(0..20_000));
}

#[test]
fn a_kill_in_mid_write_spares_the_old_set_and_convert_finishes_the_new() {
    let folder = Scratch::new();
    traced(&folder, CSV, "mark:old").succeed();
    // The summary comes after the files are written, and its 3000 lines block on a pipe that nobody reads.
    let run = shell(
        &folder,
        &format!("mkfifo pipe; exec $0 {CSV} -S -- $1 ranges:3000 1<>pipe"),
    )
    .spawn();
    let is_staged = |entry: fs::DirEntry| entry.path().join(TRACE).exists();
    wait_until(|| fs::read_dir(&folder).unwrap().flatten().any(is_staged));
    run.signal(libc::SIGKILL);
    run.wait();
    assert_eq!(marker_rows(&folder, "x"), ["old"]);
    rocscope(&folder, "convert").succeed();
    assert_eq!(marker_rows(&folder, "x"), numbers(0..3000));
    assert_eq!(files(&folder), ["pipe", TRACE, "x_recording.rocscope"]);
}

#[test]
fn a_run_that_records_nothing_sets_the_old_outputs_aside() {
    let folder = Scratch::new();
    traced(&folder, CSV, "mark:old").succeed();
    for _ in 0..2 {
        rocscope(&folder, &format!("{CSV} -- true")).succeed();
        assert_eq!(files(&folder), ["x_earlier_marker_api_trace.csv"]);
    }
    traced(&folder, CSV, "mark:new").succeed();
    assert_eq!(files(&folder), [TRACE]);
}

#[test]
fn a_default_name_replaces_nothing_when_a_pid_repeats() {
    let folder = Scratch::new();
    let mut run = traced(&folder, "--marker-trace -f csv", "mark:new wait").spawn();
    let host = fs::read_to_string("/proc/sys/kernel/hostname").unwrap();
    let name = format!("{}/{}", host.trim(), number_in(&run.read_line()));
    traced(
        &folder,
        &format!("--marker-trace -f csv -o {name}"),
        "mark:old",
    )
    .succeed();
    // As an earlier release or AMD's command left it.
    fs::write(folder.join(format!("{name}_2_results.db")), "").unwrap();
    run.write_line("");
    assert!(run.wait().status.success());
    assert_eq!(
        [name.clone(), format!("{name}_3")].map(|it| marker_rows(&folder, &it)),
        [["old"], ["new"]]
    );
}

#[test]
fn a_conversion_joins_its_set_and_never_replaces_another_recording() {
    let folder = Scratch::new();
    traced(
        &folder,
        "--marker-trace -f csv raw -o x",
        "mark:first sleep:50 push:open",
    )
    .succeed();
    let pid = number_in(
        &traced(&folder, "--marker-trace -f raw -o y", "mark:second pid")
            .succeed()
            .stdout,
    );
    rocscope(&folder, "convert x_recording.rocscope -f csv json --to 0").succeed();
    assert!(!folder.join("x_unfinished.csv").exists());
    rocscope(&folder, "convert y_recording.rocscope -f csv -o x").succeed();
    assert_eq!(marker_rows(&folder, &format!("x_{pid}")), ["second"]);
    assert!(folder.join("x_recording.rocscope").exists() && folder.join("x_results.json").exists());
    traced(&folder, CSV, "mark:third").succeed();
    assert_eq!(files(&folder), [TRACE, "y_recording.rocscope"]);
}

#[test]
fn fewer_jobs_leave_no_pass_of_an_earlier_run() {
    let folder = Scratch::new();
    for jobs in ["[{}, {}, {}]", "[{}, {}]"] {
        fs::write(folder.join("in.yaml"), format!("jobs: {jobs}")).unwrap();
        traced(&folder, &format!("{CSV} -i in.yaml -d out"), "mark:a").succeed();
    }
    assert_eq!(
        files(&folder.join("out")),
        [1, 2].map(|pass| format!("pass_{pass}/{TRACE}"))
    );
}

#[test]
fn report_without_a_path_takes_the_latest_run() {
    let folder = Scratch::new();
    traced(&folder, "--marker-trace -o z", "mark:from_the_old_run").succeed();
    traced(
        &folder,
        "--marker-trace -o a",
        "mark:from_a_parent fork mark:from_its_child end",
    )
    .succeed();
    for (path, has_old) in [("", false), (".", true)] {
        rocscope(&folder, &format!("report {path}")).succeed();
        let page = fs::read_to_string(folder.join("merged_report.html")).unwrap();
        assert!(page.contains("from_a_parent") && page.contains("from_its_child"));
        assert_eq!(page.contains("from_the_old_run"), has_old);
    }
}

#[test]
fn names_settings_and_messages_keep_secrets() {
    let folder = Scratch::new();
    let steps = "mark:a exit:0 --api-key hunter2 HF_TOKEN=hunter2";
    let output = traced(
        &folder,
        "--marker-trace -f csv --output-config -o %args% --log-level env",
        steps,
    )
    .succeed();
    let echoed = traced(&folder, "--echo", steps).succeed();
    let names = all_files(&folder);
    let contents = names
        .iter()
        .map(|name| fs::read_to_string(folder.join(name)).unwrap());
    let shown = [output.stderr, echoed.stdout, names.concat()];
    assert!(
        shown.iter().all(|text| text.contains("--api-key")),
        "{shown:?}"
    );
    assert!(
        !shown
            .into_iter()
            .chain(contents)
            .any(|text| text.contains("hunter2"))
    );
}
