//! Both roctx libraries, alone and under an SDK tool.

mod forks;
mod loading;
mod rust;

use std::fs;
use std::path::PathBuf;

use rocscope_abi_tests::{Client, Run, Scratch, debian_roctx, library, prefix, python, source};

const LIBRARIES: [&str; 2] = ["roctx64", "rocprofiler-sdk-roctx"];

fn tool() -> PathBuf {
    Client::library("roctx/tool.c")
        .link("rocprofiler-sdk")
        .build()
}

fn markers(roctx: &str, mode: &str) -> Run {
    Run::new(
        Client::program("roctx/markers.c")
            .link(roctx)
            .link_flag("-rdynamic")
            .build(),
    )
    .arg(mode)
}

#[track_caller]
fn prints(run: &Run, expected: &str) {
    let output = run.succeed();
    assert_eq!((&*output.stdout, &*output.stderr), (expected, ""));
}

#[test]
fn libroctx64_behaves_as_debians_does_with_or_without_our_other_libraries() {
    let debian = debian_roctx();
    let run = Run::new(
        Client::program("roctx/legacy.c")
            .against(&debian)
            .link("roctx64")
            .build(),
    );
    let expected = run
        .clone()
        .env("LD_LIBRARY_PATH", debian.join("lib"))
        .succeed()
        .stdout;
    assert!(expected.contains("tracer 6 3 across 2\n"), "{expected}");
    prints(&run, &expected);

    let alone = Scratch::new();
    fs::copy(library("libroctx64.so.4"), alone.join("libroctx64.so.4")).unwrap();
    prints(
        &run.env("LD_LIBRARY_PATH", &alone).named_tool("tool.so"),
        &expected,
    );
}

#[test]
fn amds_python_binding_runs_on_ours() {
    let run = Run::new(python())
        .arg(source("roctx/binding.py"))
        .env("ROCM_PATH", prefix());
    prints(
        &run.named_tool(tool()),
        "4 1\n[0, 1]\n[1, 0, -1]\n1\nsdk sees python\n",
    );
}

#[test]
fn a_tool_sees_markers_without_preloading_also_in_secure_mode() {
    for roctx in LIBRARIES {
        let run = markers(roctx, "once");
        prints(&run, "");
        prints(
            &run.named_tool(tool())
                .env("ROCPROFILER_REGISTER_SECURE", "1"),
            "sdk sees once\n",
        );
    }
}

#[test]
fn a_starting_tool_can_make_markers() {
    for roctx in LIBRARIES {
        let run = markers(roctx, "once")
            .named_tool(tool())
            .env("TOOL_MAKES_A_RANGE", "1");
        prints(&run, "tool made a range\nsdk sees once\n");
    }
}

#[test]
fn no_marker_is_lost_when_threads_make_their_first_together() {
    for roctx in LIBRARIES {
        let run = markers(roctx, "together").named_tool(tool());
        (0..5).for_each(|_| prints(&run, &"sdk sees first\n".repeat(8)));
    }
}

#[test]
fn control_and_name_calls_succeed() {
    prints(&markers("rocprofiler-sdk-roctx", "control"), "");
}

#[test]
fn levels_stay_right_under_pressure() {
    for roctx in LIBRARIES {
        for mode in ["million", "signals", "no-memory"] {
            prints(&markers(roctx, mode), "");
        }
    }
}
