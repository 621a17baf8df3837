//! What must hold on any GPU, with no log to compare with. These run on the virtual GPU like all
//! other tests, and on a real one under `cargo xtask hardware-check`.

use std::path::PathBuf;

use rocscope_abi_tests::{Client, Run, prefix, repository, runtimes};

fn pipeline() -> PathBuf {
    Client::program(repository().join("examples/pipeline.hip"))
        .link("rocprofiler-sdk-roctx")
        .build()
}

fn check_dispatches(queue_interposition: &str) {
    let program = Client::program("hardware/dispatches.hip")
        .link("rocprofiler-sdk")
        .build();
    for runtime in runtimes() {
        let output = Run::new(&program)
            .on(runtime)
            .args((!runtime.is_virtual).then_some("real"))
            .env("ROCPROFILER_QUEUE_INTERPOSITION", queue_interposition)
            .succeed();
        assert!(output.stdout.ends_with(" threads verified\n"), "{output}");
        print!("{}", output.stdout);
    }
}

#[test]
fn dispatches_are_traced_on_the_programs_own_queues() {
    check_dispatches("1");
}

#[test]
fn dispatches_are_traced_on_intercept_queues() {
    check_dispatches("0");
}

#[test]
fn the_example_tool_lists_each_kernel_after_its_range() {
    let tool = Client::library(repository().join("examples/timeline.cpp")).link("rocprofiler-sdk");
    let step = [
        "step",
        "scale(float*, float)",
        "accumulate(float*, float const*)",
    ];
    let expected = [&["name", "upload"][..], &step, &step, &step, &["download"]].concat();
    for runtime in runtimes() {
        let output = Run::new(pipeline())
            .on(runtime)
            .preload(tool.build())
            .succeed();
        let names = output
            .stdout
            .lines()
            .filter_map(|line| line.rsplit("  ").next());
        let names: Vec<_> = names
            .filter(|name| !name.starts_with("__amd_rocclr"))
            .collect();
        assert_eq!(names, expected, "{output}");
    }
}

#[test]
fn the_command_summarises_the_example() {
    for runtime in runtimes() {
        let rocscope = Run::new(prefix().join("bin/rocscope")).on(runtime);
        let output = rocscope.arg("--").arg(pipeline()).succeed();
        let summary = output.stdout.clone() + &output.stderr;
        for name in ["accumulate(", "hipLaunchKernel", "HOST_TO_DEVICE", "upload"] {
            assert!(summary.contains(name), "no {name} in {output}");
        }
    }
}
