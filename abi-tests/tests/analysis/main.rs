//! `rocscope analyze`, `diff` and the overview, on programs with one planted fault each.
//!
//! Sizes are held to the virtual GPU's log or to the program's own clock, since a busy machine stretches them.

mod capture;
mod commands;
mod planted;

use std::path::Path;

use rocscope_abi_tests::*;
use serde_json::Value;

fn rocscope(folder: &Path, arguments: &str) -> Run {
    Run::new(prefix().join("bin/rocscope"))
        .current_dir(folder)
        .args(arguments.split_whitespace())
}

fn record(folder: &Path, options: &str, fault: &str) -> Run {
    let program = Client::program("analysis/planted.hip")
        .link("rocprofiler-sdk-roctx")
        .build();
    let run = rocscope(folder, options)
        .arg("--")
        .arg(program)
        .args(fault.split(' '));
    run.on(&runtimes()[0]).env("ROCSCOPE_VGPU_LOG", folder)
}

fn json(folder: &Path, arguments: &str) -> Value {
    serde_json::from_str(&rocscope(folder, arguments).arg("--json").succeed().stdout).unwrap()
}
