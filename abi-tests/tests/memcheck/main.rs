//! Clients of the other areas, under Valgrind's Memcheck.

use std::path::Path;

use rocscope_abi_tests::{Client, Run, Scratch, prefix, runtimes};

const FOUND_ERRORS: i32 = 99;

/// Leaks don't count: what the libraries keep for the life of the process is never freed.
fn memcheck(program: impl AsRef<Path>) -> Run {
    with_options(Run::new("valgrind")).arg(program.as_ref())
}

fn with_options(valgrind: Run) -> Run {
    // Without fair scheduling, a thread that polls can keep the others from running.
    valgrind.args([
        "--quiet",
        "--fair-sched=yes",
        "--read-inline-info=no",
        &format!("--error-exitcode={FOUND_ERRORS}"),
    ])
}

#[test]
fn a_bad_read_during_tracing_is_found() {
    let program = Client::program("memcheck/freed_message.c")
        .link("roctx64")
        .build();
    let tool = Client::library("roctx/tool.c")
        .link("rocprofiler-sdk")
        .build();
    let output = memcheck(program).named_tool(tool).output();
    assert_eq!(output.status.code(), Some(FOUND_ERRORS), "{output}");
    assert!(output.stderr.contains("librocprofiler-sdk.so"), "{output}");
}

#[test]
fn the_sdk_with_markers() {
    for (file, scenario) in [
        ("sdk/markers.c", "calls_have_their_arguments_and_results"),
        (
            "sdk/markers.c",
            "a_range_is_one_event_and_keeps_its_message",
        ),
        ("sdk/buffers.c", "destroying_delivers_first"),
        ("sdk/correlation.c", "each_id_retires_once_after_its_record"),
        ("sdk/life_cycle.c", "a_late_tool_joins_and_one_may_leave"),
        (
            "sdk/queries.c",
            "bad_configuration_gets_a_status_and_tracing_goes_on",
        ),
    ] {
        let program = Client::program(file)
            .link("rocprofiler-sdk")
            .link("rocprofiler-sdk-roctx");
        memcheck(program.build()).arg(scenario).succeed();
    }
}

#[test]
fn register() {
    let program = Client::program("register/steps.c")
        .link("rocprofiler-register")
        .link_flag("-rdynamic");
    let sdk = Client::library("register/receiver.c")
        .flag("-DLABEL=\"sdk\"")
        .build();
    let steps = ["null", "register:hsa", "together", "list", "replay-all"];
    memcheck(program.build())
        .args(steps)
        .env("ROCPROFILER_REGISTER_LIBRARY", sdk)
        .succeed();
}

#[test]
fn roctracer_with_markers() {
    let program = Client::program("roctracer/markers.c")
        .link("roctracer64")
        .build();
    memcheck(program)
        .args(["libroctx64.so", "after", "libroctracer64.so"])
        .succeed();
}

#[test]
fn the_recorder() {
    let script = Client::program("profiler/script.c").link("rocprofiler-sdk-roctx");
    let steps = "push:outer hostile threads:2 ranges:3000 end fork mark:child end start:open";
    for options in [&[][..], &["--flight-recorder", "1M"]] {
        let folder = Scratch::new();
        let rocscope = Run::new(prefix().join("bin/rocscope"))
            .current_dir(&*folder)
            .args(["--marker-trace", "--summary"])
            .args(options)
            .args(["--", "valgrind"]);
        let run = with_options(rocscope).arg(script.build());
        let output = run.args(steps.split(' ')).succeed();
        // Only Valgrind's messages can tell of an error in the child.
        assert!(!output.stderr.contains("=="), "{output}");
        assert!(output.to_string().contains("outer"), "{output}");
    }
}

/// ROCr stands for HIP, whose start takes most of a minute under Valgrind.
#[test]
fn dispatches_and_copies_on_the_virtual_gpu() {
    let program = Client::program("gpu/packets.cpp")
        .source("gpu/tracer.cpp")
        .rocm_headers()
        .link("rocprofiler-sdk")
        .source("gpu/services.cpp")
        .source("gpu/copies.cpp")
        .source("gpu/transparency.cpp")
        .link_rocm("hsa-runtime64")
        .link_flag("-rdynamic")
        .build();
    for mode in ["signals", "copies"] {
        let run = memcheck(&program)
            .arg(mode)
            .on(&runtimes()[0])
            .env("ROCSCOPE_VGPU_GPUS", "2");
        run.env("ROCSCOPE_VGPU_KERNELS", "*40=flag,*=argument")
            .succeed();
    }
}
