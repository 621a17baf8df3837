//! Real clients, as their makers publish them on PyPI.

mod jax;
mod proton;

use std::collections::BTreeMap;
use std::path::PathBuf;

use rocscope_abi_tests::{Client, Run, python, python_package, source};

fn script(name: &str) -> Run {
    Run::new(python()).arg(source("clients").join(name))
}

fn workload() -> PathBuf {
    Client::library("clients/workload.hip").build()
}

/// Compares each kernel's count and total nanoseconds, allowing a microsecond for each launch.
#[track_caller]
fn assert_kernels(actual: &BTreeMap<String, (u64, u64)>, expected: &[(&str, u64, u64)]) {
    let matches = |&(name, count, time): &(&str, u64, u64)| {
        actual
            .get(name)
            .is_some_and(|found| found.0 == count && found.1.abs_diff(time) <= 1000 * count)
    };
    assert!(
        actual.len() == expected.len() && expected.iter().all(matches),
        "found {actual:#?}\nexpected {expected:#?}"
    );
}

#[test]
fn cupys_markers_reach_a_tool_without_preloading() {
    let tool = Client::library("clients/marker_tool.c")
        .link("rocprofiler-sdk")
        .build();
    let output = script("cupy_markers.py")
        .env("PYTHONPATH", python_package("cupy_backends/cuda/libs"))
        .named_tool(tool)
        .succeed();
    assert_eq!(
        output.stdout,
        "push épreuve\nmark halfway\npush inner\npop\npop\n"
    );
    assert_eq!(output.stderr, "");
}
