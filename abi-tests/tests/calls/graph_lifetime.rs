//! A program may destroy a graph as soon as it has launched it, and a stream as soon as it has
//! waited for it, whoever traces it.

use std::path::PathBuf;

use rocscope_abi_tests::{Client, Run, Scratch, prefix};

use crate::table::read_table;
use crate::trace::{Trace, both_routes, tool};

const GRAPHS: usize = 24;

fn program() -> PathBuf {
    Client::program("calls/graph_lifetime.hip").build()
}

#[test]
fn the_command_records_every_launch_and_no_call_of_its_own() {
    for (runtime, _) in both_routes() {
        let folder = Scratch::new();
        Run::new(prefix().join("bin/rocscope"))
            .on(&runtime)
            .current_dir(&folder)
            .args("--hip-runtime-trace --kernel-trace -f csv -o x --".split(' '))
            .arg(program())
            .succeed();
        let count = |table: &str, column: &str, name: &str| {
            let rows = read_table(&folder.join(format!("x_{table}_trace.csv")));
            rows.iter()
                .filter(|row| row[column].starts_with(name))
                .count()
        };
        let calls = ["hipGraphLaunch", "hipGraphExecDestroy", "hipLaunchHostFunc"];
        let calls = calls.map(|name| count("hip_api", "Function", name));
        assert_eq!(calls, [GRAPHS, GRAPHS, 4], "{}", runtime.name);
        let kernels = count("kernel", "Kernel_Name", "a_kernel");
        assert_eq!(kernels, 3 * GRAPHS, "{}", runtime.name);
    }
}

#[test]
fn a_tool_needs_no_help_from_the_command() {
    for (runtime, route) in both_routes() {
        let run = Run::new(program()).tool(tool());
        let subscription = "buffer:HIP_RUNTIME_API:hipGraphExecDestroy";
        let trace = Trace::run(run, Some(&runtime), route, subscription);
        assert_eq!(
            trace.select("buffer", "HIP_RUNTIME_API").len(),
            GRAPHS,
            "{trace}"
        );
    }
}

#[test]
fn nor_does_a_roctracer_tool() {
    let tool = Client::library("calls/graph_activity.c").link("roctracer64");
    let tool = tool.rocm_headers().build();
    for (runtime, _) in both_routes() {
        let output = Run::new(program()).on(&runtime).preload(&tool).succeed();
        assert_eq!(
            output.stdout,
            format!("{} kernels\n", 3 * GRAPHS),
            "{}",
            runtime.name
        );
    }
}

#[test]
fn a_synchronised_stream_outlives_the_report_of_its_work() {
    for (runtime, route) in both_routes() {
        let run = Run::new(program()).arg("streams").tool(tool());
        // Freed memory is overwritten, so that reading it crashes.
        let run = run.env("MALLOC_PERTURB_", "165");
        let subscription = "buffer:HIP_RUNTIME_API:hipStreamDestroy";
        let trace = Trace::run(run, Some(&runtime), route, subscription);
        let calls = trace.select("buffer", "HIP_RUNTIME_API");
        assert_eq!(calls.len(), 4, "{trace}");
        assert!(!trace.stderr.contains("rocscope"), "{}", trace.stderr);
    }
}
