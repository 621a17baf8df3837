use rocscope_analysis::FindingKind::{self, Habit, Idle};
use rocscope_analysis::HabitKind::*;
use rocscope_analysis::IdleCause::HostWork;
use rocscope_model::{Direction, Role};

use crate::script::*;

const MS: u64 = 1_000_000;

/// Five kernels of `length`, one every `period`, each but the last followed by `between` from its start.
fn looped(length: u64, period: u64, between: impl Fn(&mut Script, u64)) -> Vec<(FindingKind, u64)> {
    let mut it = Script::default();
    for start in (0..5).map(|round| round * period) {
        it.kernel("k", start, start..start + length);
        if start < 4 * period {
            between(&mut it, start);
        }
    }
    findings(&it.analyze())
}

#[test]
fn a_synchronisation_costs_what_could_have_overlapped() {
    let wait = |length| {
        move |it: &mut Script, start| {
            _ = it.call(
                "hipDeviceSynchronize",
                Role::WaitDevice,
                start + 1..start + length + 9,
            )
        }
    };
    assert_eq!(
        looped(10 * MS, 14 * MS, wait(10 * MS)),
        [
            (Habit(DeviceSynchronization), 16 * MS),
            (Idle(HostWork), 16 * MS - 36)
        ]
    );
    assert_eq!(
        looped(2 * MS, 20 * MS, wait(2 * MS)),
        [
            (Idle(HostWork), 72 * MS - 36),
            (Habit(DeviceSynchronization), 8 * MS + 32)
        ]
    );
}

#[test]
fn allocations_between_kernels_cost_the_idle_time_in_them() {
    let found = looped(MS, 3 * MS, |it, start| {
        it.call("hipFree", Role::Other, start + 1..start + 2 * MS);
        it.call("hipMalloc", Role::Other, start + 2 * MS..start + 3 * MS - 1);
    });
    assert_eq!(found, [(Habit(AllocationInLoop), 8 * MS)]);
}

#[test]
fn copies_that_block_cost_their_time_without_kernels() {
    for (function, habit) in [
        ("hipMemcpy", BlockingCopies),
        ("hipMemcpyAsync", PageableCopies),
    ] {
        let found = looped(MS, 4 * MS, |it, start| {
            it.call(function, Role::Copy, start + 1..start + 4 * MS - 5);
            it.copy(
                Direction::HostToDevice,
                start + 2 * MS,
                start + 2 * MS..start + 3 * MS,
            );
        });
        assert_eq!(found, [(Habit(habit), 12 * MS - 20)]);
    }
    let overlapped = looped(MS, MS, |it, start| {
        it.call("hipMemcpyAsync", Role::Copy, start + 1..start + 9);
        it.copy(Direction::HostToDevice, start + 5, start + 9..start + MS)
            .stream = 2;
    });
    assert_eq!(overlapped, []);
}

#[test]
fn a_train_of_tiny_kernels_costs_its_gaps_unless_it_is_a_graph() {
    let first_finding = |is_in_graph| {
        let mut it = Script::default();
        for start in (1..=100).map(|number| number * 10_000) {
            it.call("hipLaunchKernel", Role::Launch, start - 6000..start);
            it.kernel("tiny", start, start..start + 1000).is_in_graph = is_in_graph;
        }
        it.analyze().findings.remove(0)
    };
    let train = first_finding(false);
    assert_eq!((train.kind, train.size_ns), (Habit(TinyKernels), 99 * 9000));
    assert_eq!(train.title, "100 tiny kernels are launched one by one");
    assert!(matches!(first_finding(true).kind, Idle(_)));
}
