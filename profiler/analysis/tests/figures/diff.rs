use rocscope_analysis::Analysis;
use rocscope_analysis::diff::{Trend, compare};

use crate::script::*;

/// Each kernel runs `count` times, by turns `jitter` shorter and longer than its `length`.
fn run(kernels: &[(&str, u64, u64, u64)]) -> Analysis {
    let (mut it, mut now) = (Script::default(), 0);
    for &(name, count, length, jitter) in kernels {
        for round in 0..count {
            let length = length - jitter + round % 2 * 2 * jitter;
            it.kernel(name, now, now..now + length);
            now += length;
        }
    }
    it.analyze()
}

#[test]
fn changes_are_told_from_noise_and_from_counts() {
    let before = run(&[
        ("slow", 10, 1000, 5),
        ("noisy", 10, 1000, 500),
        ("often", 10, 100, 0),
        ("gone", 10, 900, 0),
        ("tiny", 10, 2, 0),
    ]);
    let after = run(&[
        ("slow", 10, 1200, 5),
        ("noisy", 10, 1100, 500),
        ("often", 15, 100, 0),
        ("<new>", 10, 300, 0),
        ("tiny", 10, 4, 0),
    ]);
    let comparison = compare(&before, &after, Some(0.05));
    let kernels = comparison.kernels.iter();
    let kernels: Vec<_> = kernels
        .map(|it| (&*it.name, it.change_ns, it.trend, it.is_regression))
        .collect();
    assert_eq!(
        kernels,
        [
            ("gone", -9000, Trend::Removed, false),
            ("<new>", 3000, Trend::Added, false),
            ("slow", 2000, Trend::Slower, true),
            ("noisy", 1000, Trend::Same, false),
            ("often", 500, Trend::MoreOften, false),
            ("tiny", 20, Trend::Slower, false),
        ]
    );
    assert_eq!(comparison.regressions, 1);
    assert_eq!(
        [None, Some(0.25)].map(|limit| compare(&before, &after, limit).regressions),
        [0, 0]
    );
    let page = comparison.page(["<a>", "b"]);
    assert!(page.contains("&lt;new&gt;") && !page.contains("<new>") && !page.contains("<a>"));
}

#[test]
fn a_new_stall_is_a_regression_even_beside_a_long_warm_up() {
    let with_stall = |stall: u64| {
        let mut it = Script::default();
        for round in 0..20 {
            let warm_up = if round > 0 { 5000 } else { 0 };
            let start = round * 110 + warm_up + if round > 9 { stall } else { 0 };
            it.kernel("k", start, start..start + 100 + round % 2);
        }
        it.analyze()
    };
    let comparison = compare(&with_stall(0), &with_stall(1000), Some(0.05));
    let idle = &comparison.idle_causes[0];
    assert_eq!(
        (&*idle.name, idle.change_ns, idle.exceeds_spread),
        ("host work", 1000, Some(true))
    );
    assert!(comparison.overall[0].is_regression && comparison.regressions == 1);
}
