//! rocprofv3's input files and patterns.

use std::fs;

use rocscope_abi_tests::*;
use serde_json::{Value, json};

use crate::support::*;

#[test]
fn input_files_work_however_they_were_saved() {
    let json = "{\"jobs\": [\n{\"marker_trace\": true, \"output_format\": [\"csv\"], \"output-file\": \"x\"}]}\n";
    let yaml = "jobs:\n  - marker_trace: yes # on\n    output_format: [csv]\n    output_file: x\n    kernel_iteration_range: [1, [3-5]]\n";
    for (name, text) in [("in.json", json), ("in.YML", yaml)] {
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [text.into(), windows.into_bytes(), utf16] {
            let folder = Scratch::new();
            fs::write(folder.join(name), bytes).unwrap();
            traced(&folder, &format!("-i {name} -o x"), "mark:a").succeed();
            assert_eq!(marker_rows(&folder, "x"), ["a"]);
        }
    }
}

#[test]
fn several_jobs_run_in_turn_until_one_fails() {
    let folder = Scratch::new();
    fs::write(
        folder.join("in.yaml"),
        "jobs:\n- &base {marker_trace: true, output_file: a}\n- {<<: *base, output_file: b}\n",
    )
    .unwrap();
    traced(&folder, "-i in.yaml -f raw -d good", "mark:a").succeed();
    assert_eq!(
        files(&folder.join("good")),
        ["pass_1/a_recording.rocscope", "pass_2/b_recording.rocscope"]
    );
    assert_says(
        &traced(&folder, "-i in.yaml -f raw -d bad", "mark:a exit:9").output(),
        1,
        "job 1 of 2",
    );
    assert_eq!(files(&folder.join("bad")), ["pass_1/a_recording.rocscope"]);
}

#[test]
fn a_bad_input_file_is_explained() {
    let cases = [
        (
            "a.json",
            r#"{"jobs": [{}, {"kernal_trace": true}]}"#,
            "job 2: unknown key `kernal_trace`",
        ),
        ("a.json", r#"{"job": []}"#, "unknown key `job`"),
        ("a.json", r#"{"jobs": [{"stats": "sometimes"}]}"#, "`stats`"),
        (
            "a.json",
            r#"{"jobs": [{"output_file": "other"}]}"#,
            "on the command line",
        ),
        ("a.json", "{\n\"jobs\": [,]}", "line 2"),
        (
            "a.yaml",
            "jobs:\n- {}\n- pmc: [SQ_WAVES:gpu=1]",
            "NAME:device=N",
        ),
        (
            "a.yaml",
            "jobs:\n- stats: true\n  stats: false",
            "duplicate",
        ),
        ("a.yaml", "", "list of jobs"),
        ("a.txt", "pmc: A\nSQ_WAVES", "line 2"),
        ("a.toml", "", ".json, .yaml, .yml or .txt"),
    ];
    let folder = Scratch::new();
    for (name, content, text) in cases {
        fs::write(folder.join(name), content).unwrap();
        let output = traced(&folder, &format!("-o x -i {name}"), "pid").output();
        assert_says(&output, 1, text);
        assert_eq!(output.stdout, "");
    }
}

#[test]
fn what_rocprofv3_accepts_in_a_file_means_the_same() {
    let folder = Scratch::new();
    let text = "\
common: &common {marker_trace: on, output_format: [csv], stats: true}
more: &more {stats: false, output_config: true}
rocprofiler-sdk: {counters: [{name: X}]}
jobs:
  - <<: [*common, *more]
    output_directory: ~/b
    output_file: 007
    pmc: []
    pmc_groups: [[]]
    kernel_include_regex: ''
    kernel_iteration_range: ''
    summary_units:
    collection_period: ''
    advanced_thread_trace: false
    att_target_cu: 1
    pc_sampling_interval: 0
    minimum_output_data: 0x0
";
    fs::write(folder.join("in.yaml"), text).unwrap();
    traced(&folder, "-i in.yaml", "mark:a")
        .env("HOME", folder.join("home"))
        .succeed();
    assert_eq!(marker_rows(&folder, "home/b/007"), ["a"]);
    assert!(folder.join("home/b/007_marker_api_stats.csv").exists());
    assert!(folder.join("home/b/007_config.json").exists());
}

#[test]
fn with_every_trace_switched_off_the_program_still_runs() {
    let folder = Scratch::new();
    let job = "{marker_trace: no, kernel_trace: no, memory_copy_trace: no, hip_trace: no, \
        memory_allocation_trace: no}";
    fs::write(folder.join("in.yaml"), format!("jobs: [{job}]")).unwrap();
    assert_says(
        &traced(&folder, "-i in.yaml", "exit:7").output(),
        7,
        "switched off",
    );
    assert_says(
        &traced(&folder, "-i in.yaml --stats", "exit:7").output(),
        1,
        "no statistics",
    );
}

#[test]
fn a_file_past_a_limit_is_refused() {
    let alias = |level: usize| {
        format!(
            "k{level}: &a{level} [{}]\n",
            format!("*a{},", level - 1).repeat(9)
        )
    };
    let bomb = format!("k0: &a0 [x]\n{}", (1..30).map(alias).collect::<String>());
    let long_text = format!(
        "a: &a {}\nb: [{}]",
        "x".repeat(500_000),
        "*a,".repeat(100_000)
    );
    let cases = [
        ("a.yaml", bomb, "aliases stand for more than 1 MB"),
        ("a.yaml", long_text, "aliases stand for more than 1 MB"),
        ("a.yaml", "jobs: &a [*a]".into(), "its own anchor"),
        (
            "a.yaml",
            format!("jobs:\n{}x", "- ".repeat(100_000)),
            "127 levels",
        ),
        ("a.yaml", "[".repeat(100_000), "recursion limit"),
        ("a.json", "[".repeat(100_000), "recursion limit"),
        ("a.json", " ".repeat(2 << 20), "larger than 1 MB"),
        (
            "a.yaml",
            format!("jobs: [{}]", "{},".repeat(10_001)),
            "10000 jobs",
        ),
    ];
    let folder = Scratch::new();
    for (name, content, text) in cases {
        fs::write(folder.join(name), content).unwrap();
        let run = shell(
            &folder,
            &format!("ulimit -v 1048576; exec $0 -i {name} -- true"),
        );
        assert_says(&run.output(), 1, text);
    }
}

#[test]
fn kernel_patterns_are_ecmascript_and_one_that_matches_nothing_fails() {
    let folder = Scratch::new();
    let options = "--kernel-trace -f csv -o x --kernel-include-regex";
    let run = traced_on(
        &runtimes()[0],
        &folder,
        &format!("{options} typo"),
        "forward backward sync",
    );
    assert_says(
        &run.output(),
        1,
        "--kernel-include-regex `typo` matches no kernel",
    );
    // That run has kept its recording for another try.
    for pattern in [r"\<?forward\(", "^(?!.*(back|rocclr))", "::f[[:lower:]]+"] {
        rocscope(
            &folder,
            &format!("convert -f csv --kernel-include-regex {pattern}"),
        )
        .succeed();
        assert_eq!(
            column(&folder.join("x_kernel_trace.csv"), "Kernel_Name"),
            ["model::forward()"]
        );
    }
    let output = rocscope(&folder, "convert -f csv --kernel-exclude-regex typo").output();
    assert_says(&output, 0, "matches no kernel");
    let output = rocscope(&folder, "convert -f csv --summary-groups KERNEL").output();
    assert_says(&output, 1, "--summary-groups `KERNEL` matches no domain");
    assert_says(
        &rocscope(&folder, "convert --rank 3").output(),
        1,
        "no events",
    );
}

#[test]
fn the_later_tracing_options_imply_what_they_do_in_rocprofv3() {
    let folder = Scratch::new();
    let options = "--marker-trace --hip-trace --kfd-trace --kfd-queue-trace no --ompt-trace task SYNC -f raw -o x --output-config";
    traced(&folder, options, "mark:a").output();
    let config: Value =
        serde_json::from_slice(&fs::read(folder.join("x_config.json")).unwrap()).unwrap();
    let keys = [
        "hip_graph_trace",
        "kfd_page_mapping_trace",
        "kfd_queue_trace",
        "ompt_trace",
    ];
    assert_eq!(
        json!(keys.map(|key| &config[key])),
        json!([true, true, false, ["task", "sync"]])
    );
    assert_says(
        &traced(&folder, "--ompt-trace loops", "").output(),
        2,
        "parallel",
    );
}
