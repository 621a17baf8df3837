use rocscope_analysis::IdleCause::{self, *};
use rocscope_analysis::{FindingKind, GpuTime, Span};
use rocscope_model::{Layer, Role, Selection, View};

use crate::script::*;

fn parts(gpu: &GpuTime) -> Vec<(IdleCause, &str, &str, u64)> {
    let parts = gpu.idle_parts.iter();
    parts
        .map(|it| {
            (
                it.cause,
                it.call.as_deref().unwrap_or(""),
                it.range.as_deref().unwrap_or(""),
                it.total_ns,
            )
        })
        .collect()
}

#[test]
fn a_gap_is_divided_by_what_the_launching_thread_did() {
    let mut it = Script::default();
    it.kernel("first", 0, 10..100);
    it.call("hipStreamSynchronize", Role::WaitStream, 20..107);
    it.call_in(Layer::Driver, "hsa_signal_wait_scacquire", 30..105);
    it.range("step 1", 110..1000);
    it.range("load", 120..620);
    it.call("hipMemcpy", Role::Copy, 620..680);
    it.call("hipModuleLoad", Role::Other, 680..780);
    it.call_in(Layer::Other, "aten::linear", 780..900);
    it.call_in(Layer::Other, "aten::mm", 790..890);
    it.call("hipLaunchKernel", Role::Launch, 850..880);
    it.kernel("second", 870, 875..2000);
    it.range("another thread's", 0..2000).thread = 2;
    let analysis = it.analyze();
    let gpu = &analysis.gpus[0];
    assert_eq!((gpu.busy_ns, gpu.idle_ns), (1215, 775));
    assert_eq!(
        parts(gpu),
        [
            (HostWork, "", "load", 500),
            (CodeLoading, "hipModuleLoad", "step N", 100),
            (HostWork, "aten::linear", "step N", 70),
            (Copy, "hipMemcpy", "step N", 60),
            (Launching, "hipLaunchKernel", "step N", 20),
            (HostWork, "", "step N", 10),
            (BlockingCall, "hipStreamSynchronize", "", 7),
            (Launching, "", "step N", 5),
            (HostWork, "", "", 3),
        ]
    );
    let (gap, first) = (&gpu.longest_gaps[0], &analysis.findings[0]);
    assert_eq!(
        (gap.location.span, &*gap.after, &*gap.before),
        (Span::new(100, 875), "first", "second")
    );
    assert_eq!(
        (first.kind, first.size_ns, first.subject.as_deref()),
        (FindingKind::Idle(HostWork), 500, Some("load"))
    );
    assert_eq!(first.location, gap.location);
}

#[test]
fn work_behind_an_event_waits_for_the_other_gpu() {
    let mut it = Script::default();
    it.kernel("own", 0, 0..100);
    let producer = it.kernel("producer", 1, 1..900);
    (producer.device, producer.stream) = (2, 2);
    it.call("hipStreamWaitEvent", Role::StreamWaitsForEvent, 5..6);
    it.kernel("consumer", 10, 900..1000);
    assert_eq!(
        findings(&it.analyze()),
        [(FindingKind::Idle(StreamWait), 800)]
    );
}

#[test]
fn a_process_range_names_the_time_of_a_thread_without_ranges() {
    let mut it = Script::default();
    it.kernel("k", 0, 0..10);
    it.process_range("request 7", 30..90).thread = 2;
    it.kernel("k", 80, 80..85);
    it.kernel("k", 100, 100..110);
    let analysis = it.analyze();
    assert_eq!(
        parts(&analysis.gpus[0]),
        [(HostWork, "", "request N", 55), (HostWork, "", "", 30)]
    );
    assert_eq!(
        (
            analysis.ranges[0].gpu.sum,
            analysis.ranges[0].kernels[0].count
        ),
        (5, 1)
    );
}

#[test]
fn time_between_capture_windows_is_not_idle() {
    let mut it = Script {
        recorded: Some(vec![0..100, 1000..1200]),
        ..Script::default()
    };
    it.kernel("k", 10, 10..50);
    it.kernel("k", 1020, 1030..1100);
    let gpu = &it.analyze().gpus[0];
    assert_eq!(
        parts(gpu),
        [(HostWork, "", "", 70), (Launching, "", "", 10)]
    );
}

#[test]
fn causes_sum_to_the_idle_time_of_any_trace_and_selection() {
    let mut state = 0x9e37_79b9_7f4a_7c15_u64;
    let mut below = |limit: u64| {
        state = state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        (state >> 33) % limit
    };
    for _ in 0..500 {
        let (mut it, mut work) = (Script::default(), Vec::new());
        for _ in 0..40 {
            let (time, length) = (below(600), below(40));
            let item = match below(6) {
                0 => it.range("range", time..time + 3 * length),
                1 => it.process_range("process", time..time + length),
                2 => it.call(
                    "call",
                    [
                        Role::Launch,
                        Role::Copy,
                        Role::WaitDevice,
                        Role::StreamWaitsForEvent,
                    ][below(4) as usize],
                    time..time + length,
                ),
                _ => {
                    let (start, device) = (time + below(30), 1 + below(2));
                    work.push((device, start..start + length));
                    let item = it.kernel(
                        ["k", "nccl"][below(2) as usize],
                        time,
                        start..start + length,
                    );
                    item.device = device;
                    item
                }
            };
            (item.thread, item.stream) = (1 + below(3) as u32, below(3));
        }
        let (from, to) = (below(200), 400 + below(400));
        let selection = Selection {
            from: Some(from),
            to: Some(to),
            ..Selection::default()
        };
        let analysis = analyze(
            &[it],
            &View {
                selection,
                ..View::default()
            },
        );
        for device in [1, 2] {
            let own = || work.iter().filter(|it| it.0 == device).map(|it| &it.1);
            let (first, last) = (own().map(|it| it.start).min(), own().map(|it| it.end).max());
            let counted = first.unwrap_or(0).max(from)..last.unwrap_or(0).min(to);
            let busy = counted
                .clone()
                .filter(|time| own().any(|it| it.contains(time)))
                .count() as u64;
            let idle = counted.count() as u64 - busy;
            let gpu = analysis
                .gpus
                .iter()
                .find(|it| it.device == device)
                .cloned()
                .unwrap_or_default();
            assert_eq!((gpu.busy_ns, gpu.idle_ns), (busy, idle));
            assert_eq!(
                gpu.idle_causes.iter().map(|it| it.time.sum).sum::<u64>(),
                idle
            );
            assert_eq!(
                gpu.idle_parts.iter().map(|it| it.total_ns).sum::<u64>(),
                idle
            );
        }
    }
}

#[test]
fn one_slow_launch_is_not_taken_for_too_many() {
    for (last, advice) in [
        (9_000_000, "a single launch"),
        (550_000, "fewer and larger"),
    ] {
        let mut it = Script::default();
        for start in [0, 200_000, 350_000, last] {
            it.kernel("gemm", 0, start..start + 100_000);
        }
        let finding = &it.analyze().findings[0];
        assert!(finding.detail.contains(advice), "{finding:?}");
    }
}
