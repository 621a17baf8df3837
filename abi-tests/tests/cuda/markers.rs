//! NVTX, from C and from Python.

use std::fs;
use std::path::PathBuf;

use rocscope_abi_tests::{Client, Cuda, python, runtimes, source};

use crate::{Traced, rocscope};

const MARKERS: &str = "user_annotation";

pub fn program() -> PathBuf {
    Cuda::V12.headers(Client::program("cuda/markers.c")).build()
}

#[test]
fn every_form_of_range_and_mark_is_recorded() {
    let run = Traced::new(&[], program(), "everything").succeeded();
    let mut texts = run.column("marker_api_trace", "Function");
    let long = format!("io:{}", "x".repeat(299));
    let mut expected = [
        "outer",
        "wide ✓",
        "inner",
        "wide mark",
        "described mark",
        "io:read",
        &long,
        "io:write",
        "wide start",
        "described start",
        "handed over",
        "on the worker",
        "at exit",
    ];
    texts.sort();
    expected.sort();
    assert_eq!(texts, expected);

    let end =
        |name| run.named(name)["ts"].as_f64().unwrap() + run.named(name)["dur"].as_f64().unwrap();
    assert!(end("inner") < end("wide ✓") && end("wide ✓") < end("outer"));
    let trace = format!("{:?}", run.events);
    assert!(
        trace.contains("the main thread") && trace.contains("wörker"),
        "{trace}"
    );
    assert!(!trace.contains("unfinished"), "{trace}");
}

#[test]
fn nvidias_python_package_is_recorded() {
    let run = Traced::new(&[], python(), source("cuda/markers.py")).succeeded();
    let mut texts = run.column("marker_api_trace", "Function");
    texts.sort();
    assert_eq!(texts, ["data:load", "data:loaded", "epoch", "request"]);
}

#[test]
fn ranges_open_capture_windows() {
    let options = ["--capture-range", "step", "--capture-occurrences", "2"];
    let run = Traced::new(&options, program(), "steps").succeeded();
    assert_eq!(run.names(MARKERS), ["step", "in step 2"]);
}

#[test]
fn a_kill_loses_no_marker() {
    let run = Traced::new(&[], program(), "killed");
    assert_eq!(
        run.names(MARKERS),
        ["step", "in step 1", "step", "in step 2"]
    );
    assert_eq!(run.all(MARKERS)[2]["args"]["unfinished"], true);
}

#[test]
fn a_forked_child_has_a_recording_of_its_own() {
    let run = Traced::new(&[], program(), "forks").succeeded();
    assert_eq!(run.names(MARKERS).len(), 6);
    let tables: Vec<_> = (fs::read_dir(&run.folder)
        .unwrap()
        .map(|entry| entry.unwrap().path()))
    .filter(|path| path.to_string_lossy().ends_with("marker_api_trace.csv"))
    .map(|path| fs::read_to_string(path).unwrap())
    .filter(|table| table.contains("in the child"))
    .collect();
    assert_eq!(tables.len(), 1);
    assert!(!tables[0].contains("step"), "{tables:?}");
}

#[test]
fn a_process_that_has_loaded_rocm_is_left_to_the_sdk() {
    let runtime = &runtimes()[0];
    let preload = format!(
        "--preload={}",
        runtime.lib.join("libhsa-runtime64.so.1").display()
    );
    let run = Traced::by(rocscope().on(runtime), &[&preload], program(), "steps");
    run.succeeded().assert_says_once("nothing was recorded");
}
