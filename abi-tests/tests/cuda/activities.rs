//! CUPTI's records, which a stand-in makes up and the real library walks and names.

use std::path::PathBuf;

use rocscope_abi_tests::{Client, Cuda};
use serde_json::json;

use crate::{Traced, rocscope};

pub fn program(cuda: Cuda) -> PathBuf {
    cuda.with_stand_in(Client::program("cuda/activities.c"))
        .unwrap()
}

fn play(options: &[&str], scene: &str) -> Traced {
    Traced::new(options, program(Cuda::V13), scene)
}

#[test]
fn the_outputs_equal_what_went_in() {
    for cuda in Cuda::ALL {
        let run = Traced::new(&[], program(cuda), "everything").succeeded();
        check_kernels(&run);
        check_transfers(&run);
        check_calls(&run);
    }
}

fn check_kernels(run: &Traced) {
    let column = |name| run.column("kernel_trace", name);
    let (thread, start) = run
        .output
        .stdout
        .lines()
        .next()
        .unwrap()
        .split_once(' ')
        .unwrap();
    assert_eq!(column("Kernel_Name"), ["scale(float*, int)", "triton_add"]);
    assert_eq!(column("Thread_Id"), [thread, thread]);
    assert_eq!(column("Correlation_Id"), ["1", "2"]);
    assert_eq!(column("Start_Timestamp")[0], start);
    assert_eq!(column("Grid_Size_X"), ["256", "256"]);
    let kernel = run.named("scale(float*, int)");
    assert_eq!(kernel["dur"].as_f64(), Some(5.0));
    let facts = [
        "device",
        "stream",
        "grid",
        "block",
        "registers per thread",
        "shared memory",
    ];
    assert_eq!(
        json!(facts.map(|it| &kernel["args"][it])),
        json!([0, 7, [4, 3, 2], [64, 2, 1], 40, 1536])
    );
    assert_eq!(
        run.column("agent_info", "Product_Name"),
        ["CPU", "NVIDIA Made-up", "NVIDIA GPU"]
    );

    // `main` began before CUDA did, and has work on two streams.
    let mut projected = run.names("gpu_user_annotation");
    projected.sort();
    assert_eq!(projected, ["main", "main", "step"]);
}

fn check_transfers(run: &Traced) {
    let facts = |name| {
        json!(["correlation", "device", "stream", "bytes"].map(|it| &run.named(name)["args"][it]))
    };
    assert_eq!(
        facts("Memcpy HtoD (Host -> Device)"),
        json!([3, 0, 13, 4096])
    );
    assert_eq!(
        facts("Memcpy DtoD (Device -> Device)"),
        json!([4, 0, 13, 5_000_000_000u64])
    );
    assert_eq!(facts("Memset (Device)"), json!([5, 0, 13, 256]));
    let destinations = run.column("memory_copy_trace", "Destination_Agent_Id");
    assert_eq!(destinations, ["Agent 1", "Agent 2", "Agent 1"]);
}

fn check_calls(run: &Traced) {
    let runtime = [
        "cudaLaunchKernel",
        "cudaMemcpyAsync",
        "cudaMemcpyPeerAsync",
        "cudaMemsetAsync",
        "cudaEventRecord",
        "cudaStreamWaitEvent",
        "cudaDeviceSynchronize",
    ];
    assert_eq!(run.names("cuda_runtime"), runtime);
    assert_eq!(run.names("cuda_driver"), ["cuLaunchKernel"]);
    assert_eq!(run.named("cudaMemcpyAsync")["args"]["bytes"], 4096);
    assert_eq!(
        run.names("cuda_sync"),
        ["Stream Wait Event", "Context Sync"]
    );
    let wait = &run.named("Stream Wait Event")["args"];
    assert_eq!(wait["wait_on_stream"], 13);
    assert_eq!(wait["wait_on_cuda_event_record_corr_id"], 6);
    assert_eq!(run.named("CUPTI")["dur"].as_f64(), Some(3.0));
    for phase in ["s", "f"] {
        let is_flow = |id: &u64| (run.events.iter()).any(|it| it["ph"] == phase && it["id"] == *id);
        assert!([1, 2, 3, 4, 5].iter().all(is_flow), "{:#?}", run.events);
    }
}

#[test]
fn options_choose_the_kinds() {
    let run = play(&["--hsa-trace"], "everything").succeeded();
    assert_eq!(
        run.names("cuda_driver"),
        ["cuLaunchKernel", "cuMemAlloc_v2"]
    );
    for category in ["kernel", "gpu_memcpy", "cuda_runtime", "user_annotation"] {
        assert!(run.all(category).is_empty(), "{category}");
    }
}

#[test]
fn every_format_and_the_analysis_take_the_recording() {
    let formats = ["-f", "json", "rocpd", "pftrace", "html", "otf2", "raw"];
    let run = play(&formats, "everything").succeeded();
    let read = |arguments: &[&str]| {
        rocscope()
            .current_dir(&run.folder)
            .args(arguments)
            .succeed()
            .stdout
    };
    assert!(read(&["analyze", "."]).contains("triton_add"));
    read(&["diff", ".", ".", "--fail-over", "1%"]);
    let json = std::fs::read_to_string(run.folder.join("out_results.json")).unwrap();
    assert!(json.contains("cudaLaunchKernel") && json.contains("triton_add"));
}

#[test]
fn work_belongs_to_the_window_of_its_launch() {
    for options in [&["--capture-range", "step"][..], &["--selected-regions"]] {
        let run = play(options, "windows").succeeded();
        assert_eq!(run.names("kernel"), ["inside"]);
        assert_eq!(run.names("cuda_runtime"), ["cudaLaunchKernel"]);
    }
}

#[test]
fn calls_have_the_programs_own_external_ids() {
    let run = play(&[], "external").succeeded();
    let calls = run.all("cuda_runtime").into_iter();
    let ids: Vec<_> = calls.map(|it| it["args"]["External id"].as_u64()).collect();
    assert_eq!(ids, [Some(77), None, Some(88)]);
    assert_eq!(run.names("gpu_user_annotation"), ["main"]);
}

#[test]
fn calls_and_their_work_have_stacks() {
    let run = play(&["--call-stacks"], "everything").succeeded();
    for name in [
        "scale(float*, int)",
        "triton_add",
        "Memset (Device)",
        "cudaMemcpyAsync",
        "cudaDeviceSynchronize",
    ] {
        let stack = run.named(name)["args"]["Call stack"].as_str().expect(name);
        let function = |frame: &'_ str| frame.split(' ').next().map(String::from);
        let functions: Vec<_> = stack.lines().filter_map(function).collect();
        assert!(functions.contains(&"main".into()), "{name}: {stack}");
        assert_eq!(functions.last().unwrap(), "_start");
    }
    let unasked = play(&[], "one").succeeded();
    assert!(unasked.named("only")["args"]["Call stack"].is_null());
}

#[test]
fn records_are_flushed_by_a_timer_and_before_a_reset() {
    for scene in ["killed", "reset"] {
        assert_eq!(play(&[], scene).names("kernel"), ["only"], "{scene}");
    }
}

#[test]
fn a_forked_child_does_not_deliver_its_parents_records() {
    assert_eq!(play(&[], "forks").succeeded().names("kernel"), ["only"]);
}

#[test]
fn what_is_dropped_unfinished_or_unknown_is_reported() {
    let run = play(&[], "losses");
    assert_eq!(run.names("kernel"), ["whole", "later"]);
    run.assert_says_once("17 events were lost: CUPTI dropped them");
    run.assert_says_once("1 events were lost: they had not finished");
    run.assert_says_once("records of kind 9 are unknown");
}
