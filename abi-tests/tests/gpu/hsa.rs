//! Programs that use HSA directly.

use std::path::PathBuf;
use std::sync::LazyLock;

use rocscope_abi_tests::{Client, Run, runtimes};
use rocscope_vgpu_log::KernelRun;

use crate::trace::*;

pub static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| {
    let sources = with_tracer("gpu/packets.cpp")
        .source("gpu/services.cpp")
        .source("gpu/copies.cpp")
        .source("gpu/transparency.cpp");
    sources
        .link_rocm("hsa-runtime64")
        .link_flag("-rdynamic")
        .build()
});

static CHANGED_RUNTIME: LazyLock<PathBuf> = LazyLock::new(|| {
    Client::library("gpu/changed_runtime.cpp")
        .rocm_headers()
        .build()
});

const PROXY: &[Way] = &[Way::Proxy];

pub fn run_with(mode: &str, ways: &[Way], set_up: impl Fn(Run) -> Run, check: impl Fn(Trace)) {
    let with_kernels = |run: Run| set_up(run.env("ROCSCOPE_VGPU_KERNELS", "*40=flag,*=argument"));
    each_trace(&PROGRAM, mode, ways, with_kernels, check);
}

pub fn run(mode: &str, ways: &[Way], check: impl Fn(Trace)) {
    run_with(mode, ways, |run| run, check);
}

/// A ROCr whose table goes to register loads nothing from `HSA_TOOLS_LIB`.
fn with_changed_runtime(run: Run) -> Run {
    run.env("HSA_TOOLS_LIB", &*CHANGED_RUNTIME)
        .env("HSA_TOOLS_DISABLE_REGISTER", "1")
}

fn dropped(trace: &Trace) -> u64 {
    trace.of("finalized")[0].get("dropped")
}

#[test]
fn agents_come_from_the_topology() {
    let run = Run::new(&*PROGRAM).on(&runtimes()[0]).arg("agents");
    let output = run
        .env("ROCSCOPE_VGPU_ARCH", "gfx90a,gfx942,gfx90a")
        .env("ROCR_VISIBLE_DEVICES", "2,1")
        .env("HIP_VISIBLE_DEVICES", "0")
        .succeed();
    let mut agents = parse(&output.stdout);
    agents.retain(|line| line.kind == "agent");
    let facts: Vec<_> = agents
        .iter()
        .map(|it| it.all(["node", "type", "ordinal", "hsa", "hip"]))
        .collect();
    assert_eq!(
        facts,
        [
            [0, 1, 0, 1, 1],
            [1, 2, 0, 0, 0],
            [2, 2, 1, 1, 0],
            [3, 2, 2, 1, 1]
        ]
    );
    assert_eq!(agents[0].text("vendor"), "CPU");
    assert_eq!(
        ["name", "vendor", "product"].map(|it| agents[2].text(it)),
        ["gfx942", "AMD", "rocscope virtual GPU"]
    );
    assert_eq!(
        agents[1].all(["family", "units", "memory"]),
        [141, 104, 64 << 30]
    );
}

#[test]
fn the_machines_own_topology_is_read_quietly() {
    let run = Run::new(&*PROGRAM)
        .library_path(&runtimes()[0].lib)
        .arg("agents");
    let output = run.succeed();
    let has_driver = std::path::Path::new("/sys/class/kfd/kfd/topology/nodes/0").exists();
    assert_eq!(
        (output.stdout.contains("agent\t"), &*output.stderr),
        (has_driver, "")
    );
}

#[test]
fn the_programs_signals_may_be_reused_destroyed_or_shared() {
    run("signals", ALL_WAYS, |trace| {
        trace.assert_losses(&[]);
        trace.assert_dispatches_equal_the_log();
        assert_eq!(trace.log.kernels.len(), 60);
    });
    run("shared_signal", ALL_WAYS, |trace| {
        trace.assert_losses(&[]);
        trace.assert_dispatches_equal_the_log();
        assert_eq!((trace.log.kernels.len(), trace.log.barriers.len()), (50, 0));
    });
}

#[test]
fn extended_dispatches_are_read_and_the_unreadable_is_counted() {
    run("other_packets", ALL_WAYS, |trace| {
        trace.assert_dispatches_equal_the_log();
        assert_eq!(trace.of("dispatch")[0].size("grid"), [640, 3, 28]);
        assert_eq!(
            trace
                .log
                .vendor_packets
                .iter()
                .filter(|it| it.format == 200)
                .count(),
            3
        );
        trace.assert_losses(&[("packets of an unknown kind", 3), ("queues not traced", 1)]);
    });
}

#[test]
fn every_way_of_filling_a_queue_is_traced() {
    run("producers", ALL_WAYS, |trace| {
        trace.assert_dispatches_equal_the_log();
        assert_eq!(trace.log.kernels.len(), 3 + 8 + 2 + 1 + 300 + 600 + 43);
        let written = trace
            .of("dispatch")
            .into_iter()
            .find(|it| it.tag() == 6)
            .unwrap();
        assert_eq!(written.get("thread"), trace.of("writer")[0].get("thread"));
    });
}

#[test]
fn a_stuck_kernel_delays_exit_for_a_bounded_time_and_is_counted() {
    run_with(
        "stuck",
        PROXY,
        |run| run.env("ROCSCOPE_WAIT_LIMIT_MS", "2000"),
        |trace| {
            assert_eq!((trace.tags("first"), dropped(&trace)), (vec![3], 2));
            trace.assert_losses(&[("still unfinished", 2)]);
        },
    );
}

#[test]
fn queues_and_hsa_may_end_and_start_again() {
    run("restart", ALL_WAYS, |trace| {
        assert_eq!(trace.tags("first"), [[1; 21], [2; 21], [3; 21]].concat());
        assert_eq!(dropped(&trace), 4);
        trace.assert_losses(&[("still unfinished", 4)]);
    });
}

#[test]
fn one_thread_may_start_hsa_while_another_shuts_it_down() {
    let wrapping = |run: Run| with_changed_runtime(run).env("WRAP_SHUT_DOWN", "1");
    run_with("racing_shutdowns", PROXY, wrapping, |trace| {
        assert_eq!(trace.tags("first"), [1, 2, 3, 4]);
        trace.assert_losses(&[]);
    });
}

#[test]
fn without_a_thread_a_flush_collects_the_work() {
    run("no_thread", PROXY, |trace| {
        assert_eq!(trace.tags("first"), [1, 2, 3, 4]);
        assert!(
            matches!(&trace.warnings[..], [only] if only.starts_with("no thread")),
            "{:?}",
            trace.warnings
        );
    });
}

#[test]
fn without_signals_the_program_runs_and_the_loss_is_counted() {
    let refusing = |run: Run| with_changed_runtime(run).env("REFUSE_SIGNALS", "1");
    run_with("no_signals", PROXY, refusing, |trace| {
        assert_eq!(trace.log.kernels.len(), 4);
        // The last is traced if the one before had already left it the signal.
        let lost = 4 - trace.assert_dispatches_are_in_the_log("first") as u64;
        assert!(trace.tags("first").contains(&2) && lost >= 2 && dropped(&trace) == lost);
        trace.assert_losses(&[("for lack of memory or a signal", lost)]);
    });
}

#[test]
fn a_blocked_tool_costs_counted_records_and_not_the_program() {
    run_with(
        "slow_tool",
        PROXY,
        |run| run.env("ROCSCOPE_WAIT_LIMIT_MS", "2000"),
        |trace| {
            let [traced, dropped] = trace.of("finalized")[0].all(["dispatches", "dropped"]);
            assert!(dropped > 0 && traced + dropped == 30_000 && trace.log.kernels.len() == 30_000);
            trace.assert_losses(&[("a tool fell behind", dropped)]);
        },
    );
}

#[test]
fn a_tools_exception_leaves_the_queue_running() {
    run("throwing_tool", ALL_WAYS, |trace| {
        assert_eq!((trace.tags("first"), trace.log.kernels.len()), (vec![2], 2));
    });
}

#[test]
fn the_thread_sleeps_when_idle_and_wakes_without_a_flush() {
    run("idle", PROXY, |trace| {
        trace.assert_dispatches_equal_the_log()
    });
}

#[test]
fn a_service_surrounds_dispatches_and_hears_of_completions() {
    run("added_packets", ALL_WAYS, |trace| {
        trace.assert_losses(&[]);
        trace.assert_dispatches_equal_the_log();
        let dependencies_at = |kernel: &KernelRun, offset| {
            let place = (kernel.queue, kernel.index.wrapping_add_signed(offset));
            let barrier = trace
                .log
                .barriers
                .iter()
                .find(|it| (it.queue, it.index) == place);
            barrier.map_or(0, |it| it.dependencies)
        };
        for kernel in &trace.log.kernels {
            let around = [-2, -1, 1].map(|offset| dependencies_at(kernel, offset));
            assert_eq!(
                around == [1, 2, 3],
                kernel.grid[0] == 2,
                "{around:?} at {kernel:?}"
            );
        }

        // The last 64 packets hold eleven or more of the service's dispatches, at their own slots.
        let (mut records, slots) = (trace.of("dispatch"), trace.of("slot"));
        records.sort_by_key(|it| it.get("dispatch"));
        let served = trace
            .log
            .kernels
            .iter()
            .zip(&records)
            .filter(|(it, _)| it.grid[0] == 2);
        for (kernel, record) in served.skip(34 - 11) {
            assert_eq!(
                slots[kernel.index as usize % 64].get("dispatch"),
                record.get("dispatch")
            );
        }

        let facts = |lines: Vec<&Line>| {
            let mut facts: Vec<_> = lines
                .iter()
                .map(|it| it.all(["dispatch", "queue", "thread", "start", "end"]))
                .collect();
            facts.sort_unstable();
            facts
        };
        let served = facts(trace.of("served_dispatch"));
        assert_eq!(
            served,
            facts(
                trace
                    .of("dispatch")
                    .into_iter()
                    .filter(|it| it.tag() == 2)
                    .collect()
            )
        );
        assert_eq!((served.len(), trace.of("served_barrier").len()), (34, 2));
        for barrier in trace.of("served_barrier") {
            let mut logged = trace.log.barriers.iter().filter(|it| it.signals);
            assert!(
                logged.any(|it| barrier.matches_times(it.start, it.end)),
                "{barrier:?}"
            );
        }
    });
}

#[test]
fn serialised_kernels_never_overlap() {
    run("serialize", ALL_WAYS, |trace| {
        trace.assert_losses(&[("still unfinished", 1)]);
        trace.assert_dispatches_equal_the_log();
        let overlapping = |tag| {
            let kernels: Vec<_> = trace
                .log
                .kernels
                .iter()
                .filter(|it| it.grid[0] == tag)
                .collect();
            let overlaps = |kernel: &KernelRun| {
                kernels
                    .iter()
                    .any(|&it| !std::ptr::eq(it, kernel) && it.overlaps(kernel))
            };
            (
                kernels.iter().filter(|it| overlaps(it)).count(),
                kernels.len(),
            )
        };
        assert_eq!(overlapping(2), (0, 75));
        assert_eq!(overlapping(1), (6, 6));
    });
}

#[test]
fn every_copy_function_is_timed_and_the_program_keeps_its_times() {
    run("copies", PROXY, |trace| {
        trace.assert_losses(&[]);
        trace.assert_copies_are_in_the_log();
        let mut found: Vec<_> = trace
            .of("copy")
            .iter()
            .map(|it| it.all(["bytes", "operation"]))
            .collect();
        found.sort_unstable();
        let to_device = |bytes| [bytes, 2];
        let expected = (1000..1020)
            .map(to_device)
            .chain([[2000, 3], [3000, 2]])
            .chain((4000..4005).map(to_device));
        assert_eq!(found, expected.collect::<Vec<_>>());
        for own in trace.of("own_time") {
            let record = trace
                .of("copy")
                .into_iter()
                .find(|it| it.get("bytes") == own.get("bytes"));
            assert!(
                record
                    .unwrap()
                    .matches_times(own.get("start"), own.get("end")),
                "{own:?}"
            );
        }
        let mut refused = trace.of("copy_callback");
        refused.retain(|it| it.get("bytes") == 5000);
        assert_eq!(
            refused
                .iter()
                .map(|it| it.all(["phase", "end"]))
                .collect::<Vec<_>>(),
            [[ENTER, 0], [EXIT, 0]]
        );
    });
}

#[test]
fn queues_and_copies_of_newer_runtimes_are_traced() {
    run_with(
        "newer_functions",
        &[Way::Proxy, Way::Strict],
        with_changed_runtime,
        |trace| {
            trace.assert_dispatches_equal_the_log();
            assert_eq!(trace.log.kernels.len(), 5);
            let mut sizes: Vec<_> = trace.of("copy").iter().map(|it| it.get("bytes")).collect();
            sizes.sort_unstable();
            assert_eq!(sizes, [1000, 2000, 3000]);
            trace.assert_losses(&[("copies of an unknown kind", 1)]);
        },
    );
}
