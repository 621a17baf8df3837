//! An RCCL that has no table, seen through `librocscope-interpose`.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use rocscope_abi::functions::{hip_runtime, rccl};
use rocscope_abi_tests::{Client, Run, Scratch, library, prefix, python, runtimes};
use serde_json::{Value, json};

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

#[test]
fn the_outputs_have_each_collectives_size_communicator_and_kernel() {
    for traces in [
        "--rccl-trace --kernel-trace",
        "--rccl-trace --runtime-trace",
    ] {
        let folder = Scratch::new();
        let run = Run::new(prefix().join("bin/rocscope"))
            .on(&runtimes()[0])
            .current_dir(&folder);
        run.args(format!("{traces} -f json -o x --").split(' '))
            .arg(program())
            .succeed();
        let json: Value =
            serde_json::from_slice(&fs::read(folder.join("x_results.json")).unwrap()).unwrap();
        let records = |kind: &str| {
            json["rocprofiler-sdk-tool"][0]["buffer_records"][kind]
                .as_array()
                .unwrap()
        };
        let describe = |kernel: &Value| {
            let is_its = |call: &&Value| {
                call["correlation_id"]["internal"] == kernel["collective_correlation_id"]
            };
            let call = records("rccl_api").iter().find(is_its)?;
            let function = &rccl::TABLE.functions[call["operation"].as_u64()? as usize];
            let communicator = call["communicator"]
                .as_str()?
                .trim_start_matches(['0', 'x']);
            Some(json!([
                function.name().to_str().ok()?,
                call["bytes"],
                communicator,
                kernel["stream_id"]["handle"]
            ]))
        };
        let mut kernels = records("kernel_dispatch").clone();
        kernels.sort_by_key(|kernel| kernel["dispatch_info"]["dispatch_id"].as_u64());
        assert_eq!(
            json!(Vec::from_iter(kernels.iter().map(describe))),
            json!([
                ["ncclAllReduce", 4000, "c00", 1],
                null,
                ["ncclSend", 56, "c01", 2],
                ["ncclAllGather", 600, "c00", 1],
                null
            ]),
            "{traces}"
        );
    }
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
fn functions_from_rccls_own_handle_are_traced_and_other_look_ups_are_unchanged() {
    let script = "import ctypes, sys; rccl = ctypes.CDLL(sys.argv[1]); assert rccl.ncclGroupStart() == 0; \
        assert not hasattr(rccl, 'ncclCommShrink') and not hasattr(ctypes.CDLL('libm.so.6'), 'ncclSend')";
    let trace = with_tool(
        Run::new(python())
            .args(["-c", script])
            .arg(stand_in().build()),
    );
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
            .chain("dlsym execv execve execvp execvpe posix_spawn posix_spawnp".split(' '))
            .collect()
    );
}
