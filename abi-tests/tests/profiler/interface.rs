//! rocprofv3's options, variables, names and input files.

use std::fs;

use rocscope_abi_tests::*;
use rocscope_format::Section;
use serde_json::{Value, json};

use crate::support::*;

fn config(folder: &Scratch, name: &str) -> Value {
    serde_json::from_slice(&fs::read(folder.join(name)).unwrap()).unwrap()
}

#[test]
fn a_plain_run_prints_a_summary_and_writes_rocpd_under_host_and_pid() {
    let folder = Scratch::new();
    let run = Run::new(prefix().join("bin/rocprofv3")).current_dir(&folder);
    let output = run
        .arg("--")
        .arg(script())
        .args(["push:step", "pop", "push:open", "pid"])
        .succeed();
    assert!(
        output.stderr.contains("\nRanges ") && output.stderr.contains("\n  step "),
        "{output}"
    );
    assert_says(&output, 0, "begun and not ended: 1");
    assert_eq!(output.stdout.lines().count(), 1);
    let host = fs::read_to_string("/proc/sys/kernel/hostname").unwrap();
    let prefix = format!("{}/{}", host.trim(), number_in(&output.stdout));
    assert_eq!(
        files(&folder),
        [
            format!("{prefix}_recording.rocscope"),
            format!("{prefix}_results.db")
        ]
    );
}

#[test]
fn statistics_and_summaries_go_where_rocprofv3_puts_them() {
    let folder = Scratch::new();
    traced(
        &folder,
        "--marker-trace --stats -S -D --summary-output-file summary -f csv JSON -o tiny",
        "ranges:2",
    )
    .succeed();
    for name in [
        "domain_stats.csv",
        "marker_api_stats.csv",
        "marker_api_trace.csv",
        "results.json",
        "summary.txt",
    ] {
        assert!(folder.join(format!("tiny_{name}")).exists(), "{name}");
    }
    let output = traced(
        &folder,
        "--marker-trace --summary-groups MARKER.* -u usec -f raw",
        "ranges:2",
    )
    .succeed();
    assert!(output.stdout.contains("DURATION (usec)"), "{output}");
    let output = traced(&folder, "--marker-trace -d stdout", "mark:printed").succeed();
    assert!(
        output.stdout.contains("\"printed\"") && !folder.join("stdout").exists(),
        "{output}"
    );
}

#[test]
fn formulas_are_guarded_unless_asked_otherwise() {
    let folder = Scratch::new();
    traced(&folder, "--marker-trace -f csv -o guarded", "mark:=1+1").succeed();
    traced(
        &folder,
        "--marker-trace -f csv -o raw --raw-csv",
        "mark:=1+1",
    )
    .succeed();
    assert_eq!(
        [marker_rows(&folder, "guarded"), marker_rows(&folder, "raw")],
        [["'=1+1"], ["=1+1"]]
    );
}

#[test]
fn options_beat_variables_and_an_explicit_false_beats_an_implication() {
    let folder = Scratch::new();
    let run = traced(
        &folder,
        "-s --hsa-trace=OFF --rccl-trace no -o option -f raw --output-config",
        "mark:a",
    );
    let variables = [
        ("OUTPUT_FILE_NAME", "variable"),
        ("OUTPUT_PATH", "out"),
        ("OUTPUT_FORMAT", "csv"),
        ("STATS", "1"),
        ("COUNTER_COLLECTION", "0"),
    ];
    variables
        .iter()
        .fold(run, |run, (name, value)| {
            run.env(format!("ROCPROF_{name}"), value)
        })
        .succeed();
    let config = config(&folder, "out/option_config.json");
    let keys = [
        "hip_compiler_trace",
        "scratch_memory_trace",
        "stats",
        "rccl_trace",
        "hsa_core_trace",
        "output_format",
    ];
    assert_eq!(
        json!(keys.map(|key| &config[key])),
        json!([true, true, true, false, null, ["raw", "csv"]])
    );
    let as_in_rocprofv3 = &config["rocprofiler-sdk-tool"][0]["metadata"]["config"];
    assert_eq!(as_in_rocprofv3["hip_compiler_api_trace"], true);
    assert_eq!(marker_rows(&folder, "out/option"), ["a"]);
}

#[test]
fn the_variable_for_formats_adds_to_the_default() {
    let folder = Scratch::new();
    let run = |options| traced(&folder, options, "mark:a").env("ROCPROF_OUTPUT_FORMAT", "csv");
    run("--marker-trace -o x").succeed();
    assert_eq!(marker_rows(&folder, "x"), ["a"]);
    assert!(folder.join("x_results.db").exists() && folder.join("x_recording.rocscope").exists());
    let printed = run("--marker-trace -d stdout").succeed();
    assert!(printed.stdout.contains("MARKER_CORE"), "{printed}");
}

#[test]
fn keys_in_names_are_replaced() {
    let folder = Scratch::new();
    let options = "--marker-trace -f raw -d %env{PLACE}%/{tag}-%q{PLACE} -o %r.%size%.%job%.%arg1%.%arg9%.%nid%.%launch_date%.100%_%p";
    let run = traced(&folder, options, "mark:../a pid")
        .env("PLACE", "/my place/x")
        .env("ROCPROF_DATE_FORMAT", "day");
    let output = run
        .env("OMPI_COMM_WORLD_RANK", "3")
        .env("OMPI_COMM_WORLD_SIZE", "8")
        .env("SLURM_JOB_ID", "77")
        .succeed();
    let pid = number_in(&output.stdout);
    assert_eq!(
        files(&folder),
        [format!(
            "my_place_x/script-my_place_x/3.8.77.mark:.._a..3.day.100%_{pid}_recording.rocscope"
        )]
    );
}

#[test]
fn small_outputs_can_be_left_out() {
    let folder = Scratch::new();
    traced(
        &folder,
        "--marker-trace -f raw -o small --minimum-output-data 8",
        "ranges:10",
    )
    .succeed();
    traced(
        &folder,
        "--marker-trace -f raw -o large --minimum-output-data 8",
        "ranges:1000",
    )
    .succeed();
    assert_eq!(files(&folder), ["large_recording.rocscope"]);
}

#[test]
fn the_environment_is_stored_only_when_asked_for() {
    for (option, stored) in [("", false), ("--save-environment", true)] {
        let folder = Scratch::new();
        traced(
            &folder,
            &format!("--marker-trace -f raw rocpd -o x {option}"),
            "mark:a",
        )
        .env("PLAYER", "hunter2")
        .succeed();
        for name in files(&folder) {
            assert_eq!(
                fs::read(folder.join(&name))
                    .unwrap()
                    .windows(7)
                    .any(|text| text == b"hunter2"),
                stored,
                "{name}"
            );
        }
    }
}

#[test]
fn kokkos_kernels_become_ranges() {
    let folder = Scratch::new();
    traced(&folder, "--kokkos-trace -f raw -o x", "kokkos:axpy").succeed();
    assert_eq!(Kept::read(&folder, "x").ranges(Section::Events), ["axpy"]);
}

#[test]
fn preloads_come_first() {
    let library = Client::library("profiler/old_roctx.c")
        .link("roctx64")
        .build();
    let output = rocscope(&Scratch::new(), "--preload")
        .arg(&library)
        .args(["--", "printenv", "LD_PRELOAD"])
        .succeed();
    assert!(
        output.stdout.starts_with(library.to_str().unwrap()),
        "{output}"
    );
}

#[test]
fn what_cannot_work_is_refused_before_the_run() {
    let folder = Scratch::new();
    fs::write(folder.join("file"), "").unwrap();
    let cases = [
        (
            "--pmc SQ_WAVES --flight-recorder 1M",
            1,
            "hardware counters",
        ),
        ("--spm SQ_WAVES", 1, "hardware counters"),
        ("--pc-sampling-unit time", 1, "program counters"),
        ("--att --flight-recorder 1M", 1, "thread trace"),
        ("--perfetto-backend system", 1, "daemon"),
        ("--kernel-tr", 2, "--kernel-trace"),
        ("--kernel-trace maybe", 2, "true or false"),
        ("-f xml", 2, "csv, json"),
        ("--kernel-include-regex (", 2, "--kernel-include-regex"),
        ("--kernel-iteration-range 5-2", 2, "ends before it starts"),
        ("-P 1:2", 1, "DELAY:LENGTH:REPEAT"),
        ("-P 1:1:0 1:1:1", 1, "for ever"),
        ("-d file/below", 1, "output folder"),
        ("-d /proc/%pid%", 1, "output folder"),
        ("-d stdout -f rocpd", 1, "text formats"),
        ("--from 2s --to 1s", 1, "later than"),
        ("--capture-after 3 --capture-range step", 1, "contradicts"),
        ("--paused --selected-regions", 1, "contradicts"),
        ("--capture-dispatches 0", 1, "nothing"),
        ("--capture-kernel k --kernel-trace false", 1, "switched off"),
        (
            "--capture-range step --capture-occurrences 4-2",
            1,
            "ends before it starts",
        ),
        ("--capture-range step --capture-occurrences 0", 1, "from 1"),
        ("--capture-occurrences 2", 1, "needs --capture-range"),
        (
            "--capture-after 1 --capture-repeat 2",
            1,
            "a window that ends",
        ),
        ("--flight-recorder 1Q", 2, "1M"),
        ("--flight-recorder 1K", 1, "at least"),
        ("--flight-recorder 1M --capture-size 1M", 1, "contradicts"),
        ("--flight-recorder 1M --dump-on-range step", 1, "step:30s"),
        ("--dump-on-range step:1s", 1, "needs --flight-recorder"),
        ("--attach 1", 1, "takes no program"),
    ];
    for (options, code, text) in cases {
        let output = traced(&folder, options, "pid").output();
        assert_says(&output, code, text);
        assert_eq!(output.stdout, "", "{options}");
    }
    assert_says(
        &traced(&folder, "", "")
            .env("ROCPROF_COUNTERS", "pmc: A:B")
            .output(),
        1,
        "ROCPROF_COUNTERS",
    );
    assert_says(
        &traced(&folder, "", "")
            .env("ROCPROF_KERNEL_TRACE", "perhaps")
            .output(),
        1,
        "ROCPROF_KERNEL_TRACE",
    );
    assert_says(
        &rocscope(&folder, "--marker-trace").output(),
        1,
        "no program",
    );
    assert_says(
        &rocscope(&folder, "-- ./absent").output(),
        1,
        "cannot run ./absent",
    );
    assert_eq!(files(&folder), ["file"]);
}
