//! HIP programs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::LazyLock;

use rocscope_abi_tests::{Client, Run, hip_major, library, register_adapter, runtimes};

use crate::trace::*;

static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| with_tracer("gpu/program.hip").build());

fn run(mode: &str, check: impl Fn(Trace)) {
    // Fewer queues than streams, so that threads share them.
    each_trace(
        &PROGRAM,
        mode,
        ALL_WAYS,
        |run| run.env("GPU_MAX_HW_QUEUES", "2"),
        |trace| {
            trace.assert_losses(&[]);
            check(trace);
        },
    );
}

#[test]
fn threads_streams_gpus_graphs_events_and_copies_are_traced_as_they_ran() {
    run("mixed", |trace| {
        trace.assert_dispatches_equal_the_log();
        assert_eq!(trace.log.kernels_named("graph_node").len(), 20);
        assert!(
            trace.tags("first").contains(&7),
            "the kernel that outlived main"
        );
        dispatches_belong_to_their_launchers(&trace);
        callbacks_agree_with_records(&trace);
        events_keep_their_times(&trace);
        code_objects_unload_as_they_loaded(&trace, "first");
        copies_have_their_measured_times(&trace);
        allocations_have_their_owners(&trace);
    });
}

fn dispatches_belong_to_their_launchers(trace: &Trace) {
    let mut threads_of_queue = BTreeMap::<_, BTreeSet<_>>::new();
    for launcher in trace.of("launcher") {
        let mut records = trace.of("dispatch");
        records.retain(|record| {
            trace.kernel_name(record) == Some("plain")
                && record.tag() / 1000 == launcher.get("number")
        });
        assert_eq!(records.len(), 150);
        for record in records {
            assert_eq!(
                record.all(["thread", "external", "shared"]),
                [launcher.get("thread"), record.tag(), 512]
            );
            threads_of_queue
                .entry(record.get("queue"))
                .or_default()
                .insert(record.get("thread"));
        }
    }
    assert!(threads_of_queue.values().any(|threads| threads.len() > 1));
}

fn callbacks_agree_with_records(trace: &Trace) {
    let mut callbacks = BTreeMap::<_, Vec<_>>::new();
    for callback in trace.of("dispatch_callback") {
        callbacks
            .entry(callback.get("dispatch"))
            .or_default()
            .push(callback);
    }
    let records = trace.of("dispatch");
    assert!(callbacks.keys().copied().eq(1..=records.len() as u64));
    let calls: BTreeSet<_> = records.iter().map(|record| record.get("call")).collect();
    assert_eq!(
        calls.len(),
        records.len(),
        "with no API traced, each has an id of its own"
    );
    for record in records {
        let [enter, exit, complete] = callbacks[&record.get("dispatch")][..] else {
            panic!("three callbacks for {record:?}");
        };
        let steps =
            [enter, exit, complete].map(|it| it.all(["operation", "phase", "start", "end"]));
        let [start, end] = record.all(["start", "end"]);
        assert_eq!(
            steps,
            [[1, ENTER, 0, 0], [1, EXIT, 0, 0], [2, 0, start, end]]
        );
        for callback in [enter, exit, complete] {
            let same = ["call", "thread", "external", "agent", "queue", "kernel"];
            assert_eq!(callback.all(same), record.all(same));
            assert_eq!(callback.get("user"), enter.get("user"));
        }
        assert_eq!(enter.get("on"), record.get("thread"));
    }
}

fn events_keep_their_times(trace: &Trace) {
    let timings = trace.of("elapsed");
    assert_eq!(timings.len(), 81);
    for (timing, kernel) in timings
        .into_iter()
        .zip(trace.log.kernels_named("vgpu_sleep"))
    {
        let [mut expected, found] = timing.all(["expected", "found"]);
        if hip_major() >= 7 && timing.text("how") == "launch" {
            // HIP 7 counts from a barrier that it puts in front of the kernel.
            let mut barriers = trace.log.barriers.iter();
            let before = barriers.rfind(|it| it.queue == kernel.queue && it.index < kernel.index);
            expected = kernel.end - before.unwrap().end;
        }
        // Recorded events also span the time between the packets.
        let is_exact = timing.text("how") == "launch";
        assert!(found + TOLERANCE_NS >= expected, "{timing:?}");
        assert!(!is_exact || found <= expected + TOLERANCE_NS, "{timing:?}");
    }
}

fn code_objects_unload_as_they_loaded(trace: &Trace, tool: &str) {
    let mut objects = BTreeMap::new();
    let mut loaded = BTreeSet::new();
    let is_its =
        |line: &&Line| ["object", "symbol"].contains(&&*line.kind) && line.text("tool") == tool;
    for line in trace.lines.iter().filter(is_its) {
        assert_eq!(line.get("call"), 0);
        let id = line.get(if line.kind == "object" {
            "object"
        } else {
            "kernel"
        });
        let key = (&line.kind, id, line.get("user"));
        match line.get("phase") {
            UNLOAD => assert!(loaded.remove(&key), "{line:?}"),
            phase => assert!(phase == LOAD && loaded.insert(key), "{line:?}"),
        }
        if line.kind == "object" {
            objects.insert(id, line.get("base")..line.get("base") + line.get("bytes"));
        } else {
            assert!(
                objects[&line.get("object")].contains(&line.get("address")),
                "{line:?}"
            );
            assert!(line.get("registers") > 0 && line.text("name").ends_with(".kd"));
        }
    }
    assert!(objects.len() >= 2 && loaded.is_empty(), "{loaded:?}");
    let last = trace
        .lines
        .iter()
        .rfind(|line| line.kind == "finalized" && line.text("tool") == tool || is_its(line));
    assert_eq!(last.unwrap().kind, "finalized");
}

fn copies_have_their_measured_times(trace: &Trace) {
    let [host, first, second] = trace.of("memory")[0].all(["host", "first", "second"]);
    let [cpu, first_gpu, second_gpu] = [0, 1, 2].map(|node| trace.agent(node));
    let records = trace.of("copy");
    let facts = ["operation", "from", "to", "source", "destination", "bytes"];
    let size = 4 << 20;
    let mut expected = vec![
        [2, cpu, first_gpu, host, first, size],
        [4, first_gpu, second_gpu, first, second, size - 4096],
        [3, second_gpu, cpu, second, host + 8192, size - 8192],
    ];
    // HIP 7 copies between GPUs with a kernel.
    if hip_major() >= 7 {
        assert_eq!(trace.log.kernels_named("__amd_rocclr_copyBuffer").len(), 1);
        expected.remove(1);
    }
    let found: Vec<_> = records.iter().map(|record| record.all(facts)).collect();
    assert_eq!(found, expected);
    trace.assert_copies_are_in_the_log();
}

fn allocations_have_their_owners(trace: &Trace) {
    let memory = trace.of("memory")[0];
    for (node, name, operations) in [
        (0, "host", &[1][..]),
        (1, "first", &[1, 3]),
        (2, "second", &[1, 3]),
    ] {
        let mut records = trace.of("allocation");
        records.retain(|record| record.get("address") == memory.get(name));
        // The address may have been in use before, and HIP's own thread may have freed it then.
        records.sort_by_key(|record| record.get("start"));
        let records = &records[records.len() - operations.len()..];
        assert!(
            records
                .iter()
                .map(|record| record.get("operation"))
                .eq(operations.iter().copied())
        );
        for record in records {
            assert_eq!(record.all(["agent", "bytes"]), [trace.agent(node), 4 << 20]);
        }
        assert!(records[0].get("start") < records[0].get("end"));
    }
    assert_eq!(
        trace.of("allocation_callback").len(),
        2 * trace.of("allocation").len()
    );
}

#[test]
fn work_carries_the_id_of_its_call_and_kernels_know_their_host_functions() {
    let with_register = |run: Run| {
        run.preload(register_adapter())
            .env("GPU_MAX_HW_QUEUES", "2")
    };
    each_trace(&PROGRAM, "calls", ALL_WAYS, with_register, |trace| {
        trace.assert_dispatches_equal_the_log();
        let calls: BTreeMap<_, _> = trace
            .of("hip_call")
            .into_iter()
            .map(|call| (call.get("call"), call))
            .collect();
        let call_of = |work: &Line| {
            let call = calls[&work.get("call")];
            assert_eq!(
                work.all(["thread", "external"]),
                call.all(["thread", "external"])
            );
            call.text("name")
        };
        for dispatch in trace.of("dispatch") {
            let expected = match trace.kernel_name(dispatch).unwrap() {
                "graph_node" => "hipGraphLaunch",
                "__amd_rocclr_copyBuffer" => "hipMemcpyPeerAsync",
                _ => "hipLaunchKernel",
            };
            assert_eq!(call_of(dispatch), expected);
        }
        assert_eq!(call_of(trace.of("copy")[0]), "hipMemcpyAsync");

        let mut symbols = trace.of("host_symbol");
        symbols.retain(|symbol| symbol.text("name") == "plain");
        assert_eq!(symbols.len(), 2, "one for each GPU");
        for symbol in symbols {
            assert_eq!(trace.kernel_name(symbol), Some("plain"));
            assert_eq!(
                symbol.get("function"),
                trace.of("function")[0].get("address")
            );
        }
    });
}

#[test]
fn a_flush_misses_nothing_and_switching_under_load_loses_nothing() {
    run("rounds", |trace| {
        let [traced, dropped] = trace.of("finalized")[0].all(["dispatches", "dropped"]);
        assert!(traced > 2000 && traced + 200 <= trace.log.kernels.len() as u64);
        assert_eq!(dropped, 0);
    });
}

#[test]
fn late_tools_get_names_and_the_same_ids() {
    run("late", |trace| {
        assert_eq!(trace.tags("first"), [2, 3, 4, 5, 6]);
        assert_eq!(trace.tags("second"), [4, 5, 6, 7]);
        let ids = |tool| -> BTreeMap<_, _> {
            trace.assert_dispatches_are_in_the_log(tool);
            code_objects_unload_as_they_loaded(&trace, tool);
            let ids = ["dispatch", "kernel", "queue", "call", "start"];
            trace
                .of_tool(tool, "dispatch")
                .iter()
                .map(|it| (it.tag(), it.all(ids)))
                .collect()
        };
        let (first, second) = (ids("first"), ids("second"));
        assert!(first.range(4..=6).eq(second.range(4..=6)));
        let kernels: BTreeSet<_> = first.range(4..=6).map(|(_, ids)| ids[1]).collect();
        assert_eq!(kernels.len(), 3, "each load of the module gives new ids");
    });
}

#[test]
fn a_tool_that_leaves_while_another_thread_loads_or_unloads_sees_every_unload() {
    for mode in ["leave-during-load", "leave-during-unload"] {
        run(mode, |trace| {
            code_objects_unload_as_they_loaded(&trace, "first");
            code_objects_unload_as_they_loaded(&trace, "second");
        });
    }
}

#[test]
fn an_sdk_that_is_opened_late_needs_the_bridge_and_says_so() {
    let program = Client::program("gpu/opened_late.hip").build();
    let tool = Client::library("gpu/tracer.cpp")
        .rocm_headers()
        .link("rocprofiler-sdk")
        .build();
    let with_bridge = |run: Run| {
        run.env("TOOL", &tool)
            .preload(library("librocscope-bridge.so.0"))
    };
    each_trace(&program, "", &[Way::InPlace], with_bridge, |trace| {
        trace.assert_dispatches_are_in_the_log("first");
        assert_eq!(trace.tags("first"), [2]);
        assert_eq!(trace.kernel_name(trace.of("dispatch")[0]), Some("plain"));
    });

    let refused = Run::new(&program)
        .on(&runtimes()[0])
        .env("TOOL", &tool)
        .output();
    assert!(
        refused
            .stderr
            .contains("link or preload librocprofiler-sdk.so.1"),
        "{refused}"
    );
    assert!(
        refused
            .stderr
            .contains("rocprofiler_configure_callback_tracing_service"),
        "{refused}"
    );
}

#[test]
fn callbacks_may_flush_stop_and_start() {
    run("reenter", |trace| trace.assert_dispatches_equal_the_log());
}

#[test]
fn a_forked_child_leaves_the_parents_work_alone() {
    run("fork", |trace| {
        trace.assert_dispatches_equal_the_log();
        let in_children = trace
            .lines
            .iter()
            .filter(|line| line.get("pid") != u64::from(trace.log.pid));
        let in_children: Vec<_> = in_children.map(|line| &line.kind).collect();
        assert_eq!(in_children, ["finalized"; 3]);
    });
}

#[test]
fn a_long_run_loses_nothing() {
    let many = |run: Run| run.env("DISPATCHES", "40000");
    each_trace(&PROGRAM, "soak", &[Way::Proxy], many, |trace| {
        assert_eq!(
            trace.of("finalized")[0].get("dispatches"),
            trace.log.kernels.len() as u64
        );
    });
}
