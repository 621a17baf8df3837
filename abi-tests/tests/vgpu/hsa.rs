use std::path::PathBuf;
use std::sync::LazyLock;

use rocscope_abi_tests::{Client, Output, Scratch, runtimes};
use rocscope_vgpu_log::{BarrierKind, Engine, Log};

use crate::{logged, only_log};

static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| {
    Client::program("vgpu/packets.cpp")
        .link_rocm("hsa-runtime64")
        .build()
});

/// Runs `mode` to success on each runtime, with a GPU of each kind.
pub fn on_each_runtime(mode: &str, check: impl Fn(Output, Log)) {
    with_setting(mode, ("ROCSCOPE_VGPU_STRICT", "0"), check);
}

pub fn with_setting(mode: &str, (name, value): (&str, &str), check: impl Fn(Output, Log)) {
    for runtime in runtimes() {
        let logs = Scratch::new();
        let run = logged(&PROGRAM, runtime, mode, &logs).env("ROCSCOPE_VGPU_ARCH", "gfx90a,gfx942");
        check(run.env(name, value).succeed(), only_log(&logs));
    }
}

pub fn numbers(line: &str) -> Vec<u64> {
    line.split_whitespace()
        .map(|word| word.parse().unwrap())
        .collect()
}

#[test]
fn barriers_hold_their_queue_until_their_condition_is_met() {
    on_each_runtime("barriers", |_, log| {
        let waiting = log
            .barriers
            .iter()
            .filter(|barrier| barrier.dependencies != 0);
        let found: Vec<_> = waiting
            .map(|it| (it.index, it.kind, it.dependencies))
            .collect();
        assert_eq!(
            found,
            [
                (0, BarrierKind::And, 2),
                (1, BarrierKind::Or, 2),
                (2, BarrierKind::Value, 1)
            ]
        );
    });
}

#[test]
fn a_packet_waits_for_its_doorbell() {
    on_each_runtime("doorbell", |_, log| assert_eq!(log.kernels.len(), 1));
}

#[test]
fn extended_dispatches_run_and_other_vendor_packets_complete() {
    on_each_runtime("vendor", |_, log| {
        let shapes: Vec<_> = log
            .kernels
            .iter()
            .map(|it| (it.grid, it.workgroup))
            .collect();
        assert_eq!(shapes, [([640, 6, 28], [64, 2, 1])]);
        assert_eq!(
            log.vendor_packets.last().map(|it| (it.index, it.format)),
            Some((1, 99))
        );
    });
}

#[test]
fn rocr_reports_the_times_of_the_log() {
    on_each_runtime("times", |output, log| {
        assert_eq!((log.kernels.len(), log.copies.len()), (2, 2), "{log:?}");
        for (gpu, line) in output.stdout.lines().enumerate() {
            let reported = numbers(line);
            let (kernel, copy) = (&log.kernels[gpu], &log.copies[gpu]);
            assert_eq!((kernel.gpu, kernel.queue), (gpu as u32, reported[0]));
            assert_eq!(
                (copy.gpu, copy.engine, copy.bytes),
                (gpu as u32, Engine::Sdma, 9 << 20)
            );
            let logged = [kernel.start, kernel.end, copy.start, copy.end];
            assert!(
                logged
                    .iter()
                    .zip(&reported[1..])
                    .all(|(a, b)| a.abs_diff(*b) <= 10),
                "{logged:?} {output}"
            );
        }
    });
}

#[test]
fn rocrs_own_kernels_count_as_copies() {
    on_each_runtime("blits", |_, log| {
        let found: Vec<_> = log
            .copies
            .iter()
            .map(|it| (it.engine, it.bytes, it.source == 0))
            .collect();
        assert_eq!(
            found,
            [(4000, true), (3001, false), (3001, false)].map(|(bytes, fill)| (
                Engine::Blit,
                bytes,
                fill
            ))
        );
        assert_eq!(log.kernels, []);
    });
}

#[test]
fn a_packet_of_the_wrong_type_is_a_queue_error() {
    on_each_runtime("unsupported", |output, _| {
        assert!(output.stderr.contains("packet 0 has type 4"), "{output}")
    });
}

#[test]
fn a_stray_address_is_a_memory_fault() {
    on_each_runtime("fault", |output, _| {
        assert_eq!(output.stdout, "0x123400\n");
        assert!(
            output.stderr.contains("GPU 1 has no access to 0x123400"),
            "{output}"
        );
    });
}

#[test]
fn the_runtime_can_be_shut_down_and_started_again() {
    on_each_runtime("restart", |_, log| assert_eq!(log.kernels.len(), 3));
}

#[test]
fn a_kernel_starts_at_its_doorbell_or_at_the_end_of_what_it_waits_for() {
    on_each_runtime("busy", |output, log| {
        let launch = numbers(&output.stdout);
        let [first, second, third] = &log.kernels[..] else {
            panic!("{log:?}")
        };
        assert!(
            (launch[0] - 10..=launch[1]).contains(&first.start),
            "{first:?} {output}"
        );
        assert_eq!((second.start, third.start), (first.end, second.end));
        assert_ne!(second.queue, third.queue);
    });
}

#[test]
fn loads_from_a_ring_can_be_counted() {
    on_each_runtime("reads", |output, log| {
        assert_eq!(numbers(&output.stdout), [64, 120, 64]);
        assert_eq!(log.kernels.len(), 2);
    });
}
