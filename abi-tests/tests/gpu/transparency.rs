//! Nothing that a program may rely on changes, and what hardware does gives no wrong result.

use crate::hsa::{run, run_with};
use crate::trace::*;

fn launched(trace: &Trace) -> usize {
    trace.of("launched")[0].get("count") as usize
}

#[test]
fn indices_are_consecutive_and_the_whole_ring_is_the_programs() {
    run("demanding_producers", ALL_WAYS, |trace| {
        trace.assert_losses(&[]);
        trace.assert_dispatches_equal_the_log();
        assert_eq!(trace.log.kernels.len(), launched(&trace));
    });
}

#[test]
fn a_proxy_keeps_the_programs_slots_and_serves_every_use_of_a_queue() {
    run("own_queue", &[Way::Proxy, Way::Strict], |trace| {
        assert_eq!(
            trace.assert_dispatches_are_in_the_log("first"),
            launched(&trace)
        );
        trace.assert_losses(&[("packets of an unknown kind", 1)]);
    });
}

#[test]
fn a_doorbell_that_bypasses_hsa_is_traced_or_counted() {
    run("direct_doorbell", &[Way::Proxy], |trace| {
        trace.assert_losses(&[]);
        trace.assert_dispatches_equal_the_log();
        assert_eq!(trace.log.kernels.len(), 21);
    });
    run("direct_doorbell", &[Way::InPlace], |trace| {
        assert_eq!(
            (trace.log.kernels.len(), trace.tags("first")),
            (21, vec![21])
        );
        // With the barrier that was reserved before the first doorbell through HSA.
        trace.assert_losses(&[("doorbell bypassed HSA", 21)]);
    });
}

#[test]
fn slots_taken_without_hsa_are_traced_or_counted_and_never_given_out_again() {
    run(
        "with_and_without_hsa",
        &[Way::Proxy, Way::InPlace],
        |trace| {
            assert_eq!(trace.log.kernels.len(), 2 + 192);
            if trace.way == Way::Proxy {
                trace.assert_dispatches_equal_the_log();
            } else {
                assert_eq!(trace.tags("first"), [1, 3]);
                trace.assert_losses(&[("doorbell bypassed HSA", 192)]);
            }
        },
    );
}

#[test]
fn the_cooperative_queue_may_be_shared_and_made_again() {
    run("cooperative_queue", &[Way::InPlace], |trace| {
        trace.assert_losses(&[]);
        assert_eq!(trace.tags("first"), [1, 1, 2, 2, 3, 3]);
    });
}

#[test]
fn the_hardwares_ring_is_read_at_most_once_for_a_packet() {
    run("reads_of_the_ring", &[Way::Proxy, Way::InPlace], |trace| {
        let reads = ["traced_reads", "stopped_reads"].map(|it| trace.of(it)[0].get("count"));
        // In place, the slot's four quarters.
        assert_eq!(reads, [if trace.way == Way::InPlace { 4 } else { 0 }, 0]);
    });
}

#[test]
fn no_slot_is_shown_to_the_gpu_while_a_tool_has_its_packet() {
    run(
        "launch_past_a_callback",
        &[Way::InPlace, Way::Strict],
        |trace| {
            assert!(trace.log.torn_packets.is_empty());
            trace.assert_dispatches_equal_the_log();
            let order = trace.log.kernels.iter().map(|it| (it.index, it.grid[0]));
            assert_eq!(order.collect::<Vec<_>>(), [(0, 1), (1, 2)]);
        },
    );
}

#[test]
fn work_lies_between_its_launch_and_its_wait_whatever_the_gpus_clock_says() {
    run("clocks", &[Way::Strict], |trace| {
        trace.assert_dispatches_equal_the_log();
        let (dispatches, copies) = (trace.of("dispatch"), trace.of("copy"));
        for round in trace.of("round") {
            let [tag, before, between, after] = round.all(["tag", "before", "between", "after"]);
            let lies_within =
                |work: &Line, from, to| from <= work.get("start") && work.get("end") <= to;
            let kernels: Vec<_> = dispatches.iter().filter(|it| it.tag() == tag).collect();
            assert_eq!(kernels.len(), 3);
            assert!(
                kernels.iter().all(|it| lies_within(it, before, between)),
                "{round:?} {kernels:?}"
            );
            let copy = copies.iter().find(|it| it.get("bytes") == tag).unwrap();
            assert!(lies_within(copy, between, after), "{round:?} {copy:?}");
        }
        // Every kernel that isn't where the GPU's clock put it has been counted.
        let moved = trace.log.kernels.iter().filter(|kernel| {
            let measured =
                kernel.start + 2 * CLOCK_ERROR_NS * u64::from(kernel.gpu) - CLOCK_ERROR_NS;
            !dispatches
                .iter()
                .any(|it| it.get("start").abs_diff(measured) <= TOLERANCE_NS)
        });
        let (moved, corrected) = (moved.count() as u64, trace.of("corrected")[0].get("count"));
        assert!(moved > 0 && corrected >= moved, "{moved} {corrected}");
    });
}

#[test]
fn a_copy_by_the_runtimes_own_kernel_is_timed_for_a_late_tool() {
    let without_engines = |run: rocscope_abi_tests::Run| run.env("HSA_ENABLE_SDMA", "0");
    run_with(
        "copy_before_the_tool",
        &[Way::InPlace],
        without_engines,
        |trace| {
            trace.assert_losses(&[]);
            let ([copy], [.., kernel]) = (&trace.of("copy")[..], &trace.log.copies[..]) else {
                panic!("one copy, by a kernel");
            };
            assert!(
                copy.matches_times(kernel.start, kernel.end),
                "{copy:?} {kernel:?}"
            );
        },
    );
}

#[test]
fn a_tool_can_hear_of_work_before_any_wait_for_it_returns() {
    run("every_wait", &[Way::Proxy], |trace| {
        trace.assert_dispatches_equal_the_log();
        assert_eq!(
            trace.of("dispatch_callback").len(),
            3 * trace.log.kernels.len()
        );
    });
}

#[test]
fn a_gpu_without_its_render_node_shifts_no_id() {
    let hidden =
        |run: rocscope_abi_tests::Run| run.env("ROCSCOPE_VGPU_MISSING", "/dev/dri/renderD128");
    run_with("one_kernel", &[Way::Proxy], hidden, |trace| {
        let agents = trace.of("agent");
        let numbers = agents.iter().map(|it| it.all(["node", "ordinal"]));
        assert_eq!(numbers.collect::<Vec<_>>(), [[0, 0], [2, 0]]);
        assert_eq!(trace.of("dispatch")[0].get("agent"), agents[1].get("agent"));
    });
}

#[test]
fn a_machine_without_the_topology_is_told_why_nothing_is_traced() {
    let hidden = |run: rocscope_abi_tests::Run| run.env("ROCSCOPE_VGPU_MISSING", "/sys/class/kfd");
    run_with("one_kernel", &[Way::Proxy], hidden, |trace| {
        assert_eq!(trace.log.kernels.len(), 1);
        trace.assert_losses(&[("topology in /sys/class/kfd lacks their GPU", 1)]);
    });
}
