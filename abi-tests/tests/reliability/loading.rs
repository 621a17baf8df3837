use crate::scenario::{assert_warnings, counting_tool, quietly, three_marks};
use rocscope_abi_tests::{Client, Run, Scratch, library, python, source};
use std::path::{Path, PathBuf};

const SDK: &str = "librocprofiler-sdk.so.1";

fn forced_tool(name: &str) -> Client {
    counting_tool(name)
        .flag("-DFORCE")
        .link_flag("-Wl,-Bsymbolic")
}

#[test]
fn every_order_of_opening_and_closing_traces_every_marker() {
    let program = Client::program("reliability/loading.c").build();
    let tool = counting_tool("one").build();
    for (roctx, other) in [
        ("libroctx64.so.4", "librocprofiler-sdk-roctx.so.1"),
        ("librocprofiler-sdk-roctx.so.1", "libroctx64.so.4"),
    ] {
        let libraries = [
            roctx,
            other,
            SDK,
            "librocprofiler-register.so.0",
            "libroctracer64.so.4",
        ];
        let printed = quietly(Run::new(&program).named_tool(&tool).args(libraries));
        assert_eq!(printed, "one: priority 0, 3 markers\n".repeat(120));
    }
}

#[test]
fn a_tool_that_was_closed_still_runs() {
    let run = Run::new(Client::program("reliability/loading.c").build())
        .arg("libroctx64.so.4")
        .arg(forced_tool("closed").build());
    assert_eq!(quietly(run), "closed: priority 0, 3 markers\n".repeat(2));
}

fn open_in_order(libraries: &[&Path]) -> Run {
    Run::new(Client::program("reliability/open_in_order.c").build())
        .arg("libroctx64.so.4")
        .args(libraries)
}

#[test]
fn a_constructor_may_start_a_tool_trace_and_flush() {
    let busy = Client::library("reliability/busy_constructor.c")
        .link("rocprofiler-sdk")
        .link("roctx64")
        .build();
    assert_eq!(quietly(open_in_order(&[&busy])), "1003 markers\n");
    assert_eq!(
        quietly(Run::new(three_marks("roctx64")).preload(&busy)),
        "1003 markers\n"
    );
}

#[test]
fn a_tool_may_come_late_in_a_python_process() {
    let run = Run::new(python())
        .arg(source("reliability/late.py"))
        .arg(forced_tool("late").build());
    assert_eq!(
        quietly(run),
        "late: priority 0, 1 markers\nlate: priority 0, 4 markers\n"
    );
}

/// A copy of the SDK under a SONAME of its own, as wheels bundle their libraries, and a tool bound to it.
fn bundled_tool(folder: &Path) -> PathBuf {
    let renamed = |file: &Path| {
        let mut bytes = std::fs::read(file).unwrap();
        let starts: Vec<_> = (0..bytes.len())
            .filter(|&start| bytes[start..].starts_with(SDK.as_bytes()))
            .collect();
        starts
            .iter()
            .for_each(|start| bytes[start + SDK.len() - 1] = b'9');
        bytes
    };
    let tool = folder.join("libbundled.so");
    std::fs::write(
        folder.join("librocprofiler-sdk.so.9"),
        renamed(&library(SDK)),
    )
    .unwrap();
    std::fs::write(&tool, renamed(&forced_tool("bundled").build())).unwrap();
    tool
}

#[test]
fn with_two_of_our_sdks_every_tool_gets_every_record_once() {
    let folder = Scratch::new();
    let (bundled, ordinary) = (bundled_tool(&folder), forced_tool("ordinary").build());
    let both = |first: &Path, second: &Path| {
        quietly(open_in_order(&[first, second]).library_path(&folder))
    };
    assert_eq!(
        both(&bundled, &ordinary),
        "bundled: priority 0, 3 markers\nordinary: priority 1, 3 markers\n"
    );
    assert_eq!(
        both(&ordinary, &bundled),
        "ordinary: priority 0, 3 markers\nbundled: priority 1, 3 markers\n"
    );
}

#[test]
fn a_foreign_sdk_leads_if_it_came_first_and_is_named_if_not() {
    let (foreign, tool) = (
        Client::library("reliability/foreign_sdk.c").build(),
        forced_tool("one").build(),
    );
    assert_eq!(
        quietly(open_in_order(&[&foreign, &tool])),
        "the other SDK got a tool\n"
    );

    let output = open_in_order(&[&tool, &foreign]).succeed();
    assert_eq!(output.stdout, "one: priority 0, 3 markers\n");
    assert_warnings(&output, &[&[SDK, foreign.to_str().unwrap()]]);
}
