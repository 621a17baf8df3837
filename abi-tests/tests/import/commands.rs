//! `rocscope`'s commands on imported files.

use std::fs;

use rocscope_abi_tests::{Client, Scratch, runtimes};
use serde_json::{Value, json};

use crate::{TRAINING, column, command, database, kineto::gzip, listing, refused, write};

fn analysis(folder: &Scratch, path: &str) -> Value {
    let output = command(folder, "rocscope analyze --json")
        .arg(path)
        .succeed();
    serde_json::from_str(&output.stdout).unwrap()
}

#[test]
fn every_command_takes_a_folder_of_ranks_and_writes_nothing_in_it() {
    let folder = Scratch::new();
    fs::create_dir(folder.join("in")).unwrap();
    write(&folder, "in/a.pt.trace.json", TRAINING);
    write(
        &folder,
        "in/b.json.gz",
        gzip(TRAINING.replace(r#""rank": 3"#, r#""rank": 0"#).as_bytes()),
    );
    let gpus = analysis(&folder, "in")["gpus"].take();
    assert_eq!([&gpus[0]["busy_ns"], &gpus[1]["busy_ns"]], [24_007, 24_007]);
    command(
        &folder,
        "rocscope diff in/a.pt.trace.json in/b.json.gz --fail-over 1%",
    )
    .succeed();
    for line in [
        "convert in -f pftrace",
        "report in/b.json.gz",
        "merge in -f csv",
    ] {
        command(&folder, &format!("rocscope {line}")).succeed();
    }
    for name in [
        "a_imported_results.pftrace",
        "b_imported_results.pftrace",
        "b_imported_report.html",
    ] {
        assert!(folder.join(name).exists(), "{name}: {:?}", listing(&folder));
    }
    assert_eq!(
        column(&folder.join("merged_kernel_trace.csv"), "Rank").concat(),
        "000333"
    );
    assert_eq!(fs::read_dir(folder.join("in")).unwrap().count(), 2);
}

#[test]
fn a_cut_trace_is_converted_and_fails_the_status() {
    let folder = Scratch::new();
    write(
        &folder,
        "cut.json",
        &TRAINING[..TRAINING.find("relu").unwrap()],
    );
    refused(
        command(&folder, "rocscope convert cut.json -f csv -d out"),
        "cut.json: the file is cut short",
    );
    assert_eq!(
        column(
            &folder.join("out/cut_imported_kernel_trace.csv"),
            "Kernel_Name"
        ),
        ["gemm"]
    );
    write(&folder, "notes.txt", "text");
    refused(
        command(&folder, "rocscope report notes.txt"),
        "notes.txt: not a rocscope recording",
    );
}

#[test]
fn an_input_is_never_replaced() {
    let folder = Scratch::new();
    let path = database(&folder, "run_results.db", "");
    let before = fs::read(&path).unwrap();
    for options in ["-o run", "-o run -f csv", "-d new/.. -o run"] {
        let run = command(
            &folder,
            &format!("rocscope convert run_results.db {options}"),
        );
        refused(run, "could replace the input run_results.db");
    }
    refused(
        command(&folder, "rocscope convert run_results.db -f raw"),
        "is not a recording",
    );
    for _ in 0..2 {
        command(&folder, "rocscope convert run_results.db").succeed();
    }
    assert_eq!(
        listing(&folder),
        ["run_imported_results.db", "run_results.db"]
    );
    assert!(fs::read(&path).unwrap() == before);
}

#[test]
fn a_merged_database_keeps_its_processes_apart() {
    let folder = Scratch::new();
    database(&folder, "a.db", "");
    write(&folder, "b.json", TRAINING);
    command(&folder, "rocscope merge a.db b.json -f rocpd").succeed();
    let gpus = analysis(&folder, "merged_results.db")["gpus"].take();
    assert_eq!(
        [&gpus[0]["busy_ns"], &gpus[1]["busy_ns"], &gpus[2]],
        [&json!(24_007), &json!(4500), &Value::Null]
    );
}

#[test]
fn our_own_outputs_come_back_as_they_were() {
    let program = Client::program("outputs/train.hip")
        .link("rocprofiler-sdk-roctx")
        .build();
    let folder = Scratch::new();
    command(
        &folder,
        "rocscope --sys-trace -f csv rocpd chrome raw -o run --",
    )
    .on(&runtimes()[0])
    .arg(program)
    .arg("2")
    .succeed();
    command(&folder, "rocscope convert run_results.db -f csv -o back").succeed();
    for domain in ["kernel", "hip_api", "hsa_api", "marker_api"] {
        let lines = |prefix: &str| {
            let text =
                fs::read_to_string(folder.join(format!("{prefix}_{domain}_trace.csv"))).unwrap();
            let mut lines: Vec<_> = text.lines().map(str::to_owned).collect();
            lines.sort();
            lines
        };
        assert_eq!(lines("back"), lines("run"), "{domain}");
    }
    let chrome = listing(&folder)
        .into_iter()
        .find(|it| it.ends_with(".json"))
        .unwrap();
    let busy = |path: &str| {
        analysis(&folder, path)["gpus"][0]["busy_ns"]
            .as_u64()
            .unwrap()
    };
    assert_eq!(
        [busy("run_results.db"), busy(&chrome)],
        [busy("run_recording.rocscope"); 2]
    );
}
