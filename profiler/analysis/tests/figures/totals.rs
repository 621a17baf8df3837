use rocscope_analysis::{FindingKind, terminal};
use rocscope_model::{Role, State};

use crate::script::*;

#[test]
fn numbered_ranges_are_one_kind_and_nested_time_counts_once() {
    let mut it = Script::default();
    it.range("step 10", 0..100);
    it.range("step 11", 100..400);
    it.range("layer 1", 110..300);
    it.range("layer 2", 120..200);
    it.kernel("a", 50, 500..510);
    it.kernel("b", 150, 510..550);
    it.kernel("a", 250, 550..570);
    it.kernel("a", 450, 570..571);
    let analysis = it.analyze();
    let ranges = analysis.ranges.iter();
    let figures: Vec<_> = ranges
        .map(|it| {
            (
                &*it.name,
                it.time.count,
                it.time.sum,
                it.self_ns,
                it.gpu.sum,
                &*it.longest_name,
            )
        })
        .collect();
    assert_eq!(
        figures,
        [
            ("step N", 2, 400, 210, 70, "step 11"),
            ("layer N", 1, 190, 190, 60, "layer 1")
        ]
    );
    let step = &analysis.ranges[0];
    let kernels: Vec<_> = step
        .kernels
        .iter()
        .map(|it| (&*it.name, it.count, it.total_ns))
        .collect();
    assert_eq!(kernels, [("b", 1, 40), ("a", 2, 30)]);
    assert_eq!(
        (step.gpu.min, step.gpu.max, step.time.variance()),
        (10, 60, 20_000.0)
    );
    assert_eq!(analysis.ranges[1].kernels[0].total_ns, 40);
    assert_eq!(
        (analysis.kernels[1].time.sum, findings(&analysis)),
        (31, vec![])
    );
}

#[test]
fn memory_has_a_peak_a_track_and_what_was_never_freed() {
    let mut it = Script::default();
    it.memory(1, 100, Some(50));
    it.range("backward", 10..20);
    it.memory(12, 200, Some(1 << 30));
    it.memory(14, 200, None);
    it.memory(15, 999, None);
    it.memory(16, 300, Some(7)).device = 2;
    for start in (1..=8).map(|step| step * 100) {
        it.range("step", start..start + 100);
        it.memory(start + 1, start << 20, Some(1 << 20));
        it.kernel("k", start + 2, start + 2..start + 102);
    }
    let analysis = it.analyze();
    let memory = &analysis.memory[0];
    assert_eq!(
        (
            memory.peak_bytes,
            memory.peak.span.start_ns,
            memory.peak_range.as_deref()
        ),
        ((1 << 30) + 50, 12, Some("backward"))
    );
    assert_eq!(
        memory.levels[..4],
        [
            [1, 50],
            [12, (1 << 30) + 50],
            [14, 50],
            [101, (1 << 20) + 50]
        ]
    );
    assert_eq!(
        (memory.never_freed_bytes, analysis.memory[1].peak_bytes),
        ((8 << 20) + 50, 7)
    );
    assert_eq!(findings(&analysis), [(FindingKind::MemoryGrowth, 0)]);
    assert_eq!(
        analysis.findings[0].title,
        "Memory grows by 8.00 MiB in `step`"
    );
}

#[test]
fn the_kernel_that_hung_comes_first_however_much_is_behind_it() {
    let mut it = Script::default();
    it.kernel("k", 0, 0..10);
    it.kernel("k", 5000, 5000..5010);
    for thread in 0..1000 {
        it.kernel("next", 5020, 6000..6000).state = State::Queued;
        let call = it.call("hipStreamSynchronize", Role::WaitStream, 5030..6000);
        (call.thread, call.state) = (thread + 1, State::Running);
    }
    it.kernel("stuck", 5010, 5010..6000).state = State::Running;
    let ordinary = it.kernel("k", 5995, 5995..6000);
    (ordinary.stream, ordinary.state) = (2, State::Running);
    let analysis = it.analyze();
    assert_eq!(findings(&analysis)[0], (FindingKind::Hang, 990));
    let running = analysis.unfinished.running.iter();
    let running: Vec<_> = running
        .map(|it| (&*it.name, it.queued_count, it.waiter_count))
        .collect();
    assert_eq!(running, [("stuck", 1000, 1000), ("k", 0, 0)]);
    assert!(
        analysis.verdict.contains("`stuck` never ended")
            && !analysis.findings[0].detail.contains("either")
    );
}

#[test]
fn text_fits_100_columns_and_holds_no_control_characters() {
    let (mut it, name) = (Script::default(), format!("\x1b[2J\n{}", "宽".repeat(500)));
    for start in (0..50).map(|step| step * 1_000_000_000) {
        it.range(&name, start..start + 1_000_000_000);
        it.call(&name, Role::WaitDevice, start + 2..start + 5000);
        it.memory(start + 1, start + 1, Some(1 << 30));
        it.kernel(&format!("{name}{start}"), start, start..start + 1000);
    }
    let analysis = it.analyze();
    assert!(terminal::summary(&analysis).lines().count() < 40);
    for line in [terminal::summary(&analysis), terminal::full(&analysis, 10)]
        .concat()
        .lines()
    {
        let width = line.chars().count() + line.matches('宽').count();
        assert!(width <= 100 && !line.contains(char::is_control), "{line:?}");
    }
}
