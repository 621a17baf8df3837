//! An RCCL that has no table, seen through `librocscope-interpose`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use rocscope_abi::functions::{hip_runtime, rccl};
use rocscope_abi_tests::{Client, Run, library, python, runtimes};

use crate::trace::{EXIT, Route, Trace, steps, tool};

const SUBSCRIPTIONS: &str =
    "callback:RCCL_API callback:RUNTIME_INITIALIZATION buffer:KERNEL_DISPATCH";

fn interposer() -> PathBuf {
    library("rocscope/librocscope-interpose.so")
}

fn stand_in() -> Client {
    Client::library("calls/rccl_stand_in.hip").name("librccl.so.1")
}

fn program() -> PathBuf {
    Client::program("calls/collectives.hip")
        .link_flag(stand_in().build())
        .build()
}

fn with_tool(run: Run) -> Trace {
    let run = run.preload(interposer()).preload(tool());
    Trace::run(run, Some(&runtimes()[0]), Route::Tracer, SUBSCRIPTIONS)
}

#[test]
fn a_tool_gets_the_calls_with_their_arguments_and_kernels() {
    let trace = with_tool(Run::new(program()));
    let mut calls = trace.select("callback", "RCCL_API");
    calls.retain(|call| call.phase == EXIT);
    assert_eq!(
        steps(&calls).replace('<', ""),
        "ncclCommInitRank ncclCommInitRank ncclAllReduce ncclGroupStart ncclSend ncclAllGather ncclSend ncclGroupEnd"
    );
    let (reduce, failed) = (calls[2], calls[4]);
    assert_eq!([reduce.get("count"), reduce.get("comm")], ["1000", "0xc00"]);
    assert_eq!([reduce.number("result"), failed.number("result")], [0, 4]);
    let kernels = trace.select("buffer", "KERNEL_DISPATCH");
    let launched_by = |id| kernels.iter().filter(|kernel| kernel.id == id).count();
    assert_eq!([launched_by(reduce.id), launched_by(calls[7].id)], [1, 2]);
    assert_eq!(
        trace
            .callback("RUNTIME_INITIALIZATION_RCCL", 0)
            .number("version"),
        22707
    );
}

/// Python opens libraries with `RTLD_LOCAL`, which hides them from `RTLD_NEXT`.
fn from_python(rccl: Client) -> Trace {
    let script = "import ctypes, sys; start = ctypes.CDLL(None).ncclGroupStart; \
        assert start() == 5; ctypes.CDLL(sys.argv[1]); assert start() == 0";
    with_tool(Run::new(python()).args(["-c", script]).arg(rccl.build()))
}

#[test]
fn an_rccl_that_is_opened_late_and_privately_is_found() {
    let trace = from_python(stand_in());
    assert_eq!(
        steps(&trace.select("callback", "RCCL_API")),
        "ncclGroupStart> ncclGroupStart<"
    );
}

#[test]
fn an_rccl_with_register_is_left_to_offer_its_own_table() {
    let trace = from_python(stand_in().link("rocprofiler-register"));
    assert_eq!(steps(&trace.select("callback", "RCCL_API")), "");
}

#[test]
fn every_function_of_rccl_and_every_spt_function_with_a_stream_is_interposed() {
    let symbols = Run::new("nm").args(["--dynamic", "--defined-only", "--just-symbols"]);
    let symbols = symbols.arg(interposer()).succeed().stdout;
    let exported = BTreeSet::from_iter(
        symbols
            .lines()
            .filter(|name| !name.starts_with("rocscope_")),
    );
    let per_thread = hip_runtime::TABLE.functions.iter().filter(|function| {
        let name = function.name().to_str().unwrap();
        name.ends_with("_spt") && !name.starts_with("hipGet")
    });
    let wanted = rccl::TABLE.functions.iter().chain(per_thread);
    assert_eq!(
        exported,
        wanted
            .map(|function| function.name().to_str().unwrap())
            .collect()
    );
}
