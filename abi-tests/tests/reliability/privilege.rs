//! Under secure execution, no variable makes any of the libraries load another or write a file.

use crate::scenario::counting_tool;
use rocscope_abi_tests::{Client, Run, Scratch, library};

const SDK: &str = "librocprofiler-sdk.so.1";
const RECORDER: &str = "rocscope/librocscope-recorder.so";

/// `effect` shows in the output, or among the files, of an ordinary process only.
#[track_caller]
fn assert_ignored(libraries: &[&str], variables: &[(&str, &str)], effect: &str) {
    let program = Client::program("reliability/privileged.c").build();
    for privileged in [false, true] {
        let folder = Scratch::new();
        let run = Run::new(&program)
            .current_dir(&folder)
            .args(privileged.then_some("privileged"));
        let run = run.args(libraries.iter().map(|name| library(name)));
        let output = variables
            .iter()
            .fold(run, |run, (name, value)| run.env(name, value))
            .succeed();
        let files: Vec<_> = std::fs::read_dir(&folder).unwrap().collect();
        let seen = format!("{}{}{files:?}", output.stdout, output.stderr);
        assert!(
            seen.contains(&format!("secure {}", u8::from(privileged))),
            "{seen}"
        );
        assert_eq!(seen.contains(effect), !privileged, "{seen}");
        assert!(
            !privileged || files.is_empty() && output.stderr.is_empty(),
            "{seen}"
        );
    }
}

#[test]
fn no_named_tool_is_loaded() {
    let tool = counting_tool("one").build();
    let named = ("ROCP_TOOL_LIBRARIES", tool.to_str().unwrap());
    assert_ignored(&["libroctx64.so.4"], &[named], "libone.so");
    assert_ignored(
        &[SDK],
        &[named, ("ROCPROFILER_LIBRARY_CTOR", "1")],
        "libone.so",
    );
    // The recorder is a tool, so this time the SDK does start, and searches for others.
    assert_ignored(
        &[RECORDER, "librocprofiler-sdk-roctx.so.1"],
        &[named],
        "libone.so",
    );
}

#[test]
fn the_recorder_is_neither_loaded_nor_put_to_work() {
    assert_ignored(
        &[SDK, "libroctx64.so.4"],
        &[("ROCP_TOOL_ATTACH", "1")],
        "librocscope-recorder.so",
    );
    assert_ignored(
        &[RECORDER, "libroctx64.so.4"],
        &[("ROCSCOPE_SESSION", ".")],
        "problem.",
    );
}

#[test]
fn no_log_is_written() {
    let register = [
        ("ROCPROFILER_REGISTER_LOG_DIR", "."),
        ("ROCPROFILER_REGISTER_LOG_LEVEL", "info"),
    ];
    assert_ignored(&["libroctx64.so.4"], &register, ".log");
    assert_ignored(
        &["rocscope/librocscope-vgpu.so"],
        &[("ROCSCOPE_VGPU_LOG", ".")],
        ".log",
    );
}
