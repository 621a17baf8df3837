//! What must hold on any GPU, with no log to compare with. These run on the virtual GPU like all
//! other tests, and on a real one under `cargo xtask hardware-check`.

mod pc_sampling;
mod thread_trace;
mod with_aqlprofile;

use std::path::{Path, PathBuf};

use rocscope_abi_tests::{Client, Run, prefix, repository, runtimes};

fn pipeline() -> PathBuf {
    Client::program(repository().join("examples/pipeline.hip"))
        .link("rocprofiler-sdk-roctx")
        .build()
}

/// Runs the program with each mechanism, which every line of its output with a colon must name.
fn with_each_mechanism(program: &Path, check: impl Fn(&str, usize)) {
    let unwatched = Client::library("gpu/unwatched_queues.c")
        .rocm_headers()
        .build();
    for runtime in runtimes() {
        let run = Run::new(program)
            .on(runtime)
            .args((!runtime.is_virtual).then_some("real"))
            .env("ROCSCOPE_VGPU_STRICT", "1");
        let in_place = run
            .clone()
            .preload(&unwatched)
            .env("HSA_TOOLS_DISABLE_REGISTER", "1");
        for (mechanism, run) in [("proxy", run), ("in place", in_place)] {
            let output = run.succeed();
            print!("{}", output.stdout);
            let lines = output
                .stdout
                .lines()
                .filter(|line| !line.starts_with("GPU"));
            let named: Vec<_> = lines
                .filter_map(|line| Some(line.split_once(": ")?.1))
                .collect();
            assert!(named.iter().all(|&it| it == mechanism), "{output}");
            check(&output.stdout, named.len());
        }
    }
}

#[test]
fn dispatches_are_traced_by_each_mechanism() {
    let program = Client::program("hardware/dispatches.hip")
        .link("rocprofiler-sdk")
        .build();
    with_each_mechanism(&program, |output, threads| {
        assert!(
            output.ends_with(&format!("\n{threads} threads verified\n")),
            "{output}"
        );
    });
}

#[test]
fn a_queue_may_be_filled_in_any_way_under_each_mechanism() {
    let program = Client::program("hardware/producers.cpp")
        .rocm_headers()
        .link("rocprofiler-sdk")
        .link_rocm("hsa-runtime64")
        .build();
    with_each_mechanism(&program, |output, cases| {
        assert_eq!(cases, if output.contains("proxy") { 6 } else { 5 });
    });
}

#[test]
fn the_example_tool_lists_each_kernel_after_its_range() {
    let tool = Client::library(repository().join("examples/timeline.cpp")).link("rocprofiler-sdk");
    let step = [
        "step",
        "read batch",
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
        for name in ["  accumulate ", "\nHost calls ", "HOST_TO_DEVICE", "upload"] {
            assert!(summary.contains(name), "no {name} in {output}");
        }
    }
}
