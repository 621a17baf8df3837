//! `ROCSCOPE_VGPU_STRICT`, each habit beside the default.

use crate::hsa::{numbers, with_setting};

const STRICT: &str = "ROCSCOPE_VGPU_STRICT";

#[test]
fn the_first_dispatch_latches_the_profiling_bit_until_a_remap() {
    for (strict, after_a_dispatch) in [("0", "timed"), ("1", "untimed"), ("latch", "untimed")] {
        with_setting("latch", (STRICT, strict), |output, _| {
            assert_eq!(output.stdout, format!("timed\n{after_a_dispatch}\ntimed\n"));
        });
    }
}

#[test]
fn even_gpus_report_early_times_and_odd_ones_late_times() {
    for (strict, offset) in [("1", 200_000), ("clock", 200_000), ("latch, fetch", 0)] {
        with_setting("times", (STRICT, strict), |output, log| {
            let lines: Vec<_> = output.stdout.lines().map(numbers).collect();
            for (gpu, offset) in [(0, -offset), (1, offset)] {
                let (kernel, copy) = (&log.kernels[gpu], &log.copies[gpu]);
                assert_eq!(kernel.duration(), 1000);
                let logged = [kernel.start, kernel.end, copy.start, copy.end];
                for (logged, reported) in logged.into_iter().zip(&lines[gpu][1..]) {
                    let error = *reported as i64 - logged as i64;
                    assert!(error.abs_diff(offset) <= 30, "GPU {gpu}: {error} ns");
                }
            }
        });
    }
}

#[test]
fn neighbours_overlap_and_keep_their_durations() {
    for (strict, overlap) in [("0", 0), ("1", 30), ("overlap", 30)] {
        with_setting("batch", (STRICT, strict), |_, log| {
            let first = log.kernels[0].start;
            let times = log
                .kernels
                .iter()
                .map(|it| (it.start - first, it.duration()));
            let expected = [0, 1, 2].map(|index| (index * (1000 - overlap), 1000));
            assert_eq!(times.collect::<Vec<_>>(), expected);
        });
    }
}

#[test]
fn a_slot_that_is_written_after_its_doorbell_is_torn() {
    for (strict, expected) in [("0", &[][..]), ("1", &[0]), ("fetch", &[0])] {
        with_setting("late-writer", (STRICT, strict), |_, log| {
            let torn: Vec<_> = log.torn_packets.iter().map(|it| it.index).collect();
            assert_eq!(torn, expected);
            assert_eq!(log.kernels.len(), 3);
        });
    }
}
