//! Tools that join a running process through register.

use std::path::{Path, PathBuf};

use rocscope_abi_tests::{Client, Run};

use crate::scenario::{assert_warnings, program, quietly};

fn tool() -> PathBuf {
    let tool = Client::library("sdk/attached_tool.c").link("rocprofiler-sdk");
    tool.link("rocprofiler-sdk-roctx").build()
}

fn attaching(scenario: &str, tool: &Path) -> Run {
    let program = program("sdk/attaching.c").link("rocprofiler-register");
    let run = Run::new(program.build()).arg(scenario).arg(tool);
    run.env("ROCP_TOOL_ATTACH", "1")
}

#[test]
fn a_tool_gets_what_happens_while_it_is_attached_and_nothing_else() {
    let expected = [
        "configure_attach",
        "initialize: FIRST=a b SECOND= marker=1",
        "attach: its data, marker=unset",
        "detach: its data, 10 marks",
        "attach: its data, marker=unset",
        "detach: its data, 1010 marks",
        "finalize: 1010 marks",
    ];
    let printed = quietly(attaching("twice", &tool()));
    assert_eq!(printed.lines().collect::<Vec<_>>(), expected);
}

#[test]
fn a_tool_that_fails_to_attach_is_named_and_stopped() {
    let output = attaching("in_vain", &tool()).env("FAIL", "1").succeed();
    assert_warnings(&output, &[&["libattached_tool.so", "failed to attach"]]);
    assert!(output.stdout.ends_with("finalize: 0 marks\n"), "{output}");
}

#[test]
fn a_library_that_is_missing_or_no_tool_is_named() {
    for (path, problem) in [
        ("/missing/tool.so", "No such file"),
        ("libm.so.6", "no rocprofiler_configure"),
    ] {
        let output = attaching("in_vain", Path::new(path)).succeed();
        assert_warnings(&output, &[&[path, problem]]);
    }
}
