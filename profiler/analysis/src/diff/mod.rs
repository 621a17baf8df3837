//! What got slower or faster between two runs.

mod show;

use std::collections::BTreeMap;

use serde::Serialize;

use crate::{Analysis, Durations, GpuTime, IdleCause, total};

/// A change exceeds the spread if it is more than this many standard errors.
const STANDARD_ERRORS: f64 = 2.0;
/// A kernel or a range is no regression if it loses less than this part of the run.
const MIN_REGRESSION_SHARE: f64 = 0.01;

/// Each list has the largest change first.
#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    /// The time from each GPU's first work to its last, and the sum of all work.
    pub overall: Vec<Change>,
    pub kernels: Vec<Change>,
    /// Their time on the host, and that of the work launched in them.
    pub ranges: Vec<Change>,
    pub ranges_on_gpu: Vec<Change>,
    pub idle_causes: Vec<Change>,
    /// How many changes are regressions.
    pub regressions: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct Change {
    pub name: String,
    pub before: Durations,
    pub after: Durations,
    /// Of the total.
    pub change_ns: i64,
    /// Of the mean for a kernel or a range, and otherwise of the total: 0.1 is 10% slower.
    pub relative_change: Option<f64>,
    /// `None` if there are too few samples to have a spread.
    pub exceeds_spread: Option<bool>,
    pub trend: Trend,
    pub is_regression: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Trend {
    Same,
    Slower,
    Faster,
    /// Each takes as long as before.
    MoreOften,
    LessOften,
    Added,
    Removed,
}

impl Change {
    /// `values` are what is compared, and `variance` is that of their difference.
    fn new(
        name: &str,
        [before, after]: [Durations; 2],
        values: [f64; 2],
        variance: Option<f64>,
    ) -> Self {
        let (difference, has_both) = (
            values[1] - values[0],
            !before.is_empty() && !after.is_empty(),
        );
        let exceeds = |variance: f64| difference.abs() > STANDARD_ERRORS * variance.sqrt();
        let exceeds_spread = variance.filter(|_| has_both).map(exceeds);
        let change = i128::from(after.sum) - i128::from(before.sum);
        Self {
            name: name.into(),
            before,
            after,
            change_ns: change.clamp(-i128::from(i64::MAX), i64::MAX.into()) as i64,
            relative_change: (has_both && values[0] > 0.0).then(|| difference / values[0]),
            exceeds_spread,
            trend: match () {
                () if before.is_empty() => Trend::Added,
                () if after.is_empty() => Trend::Removed,
                () if exceeds_spread == Some(false) || difference == 0.0 => Trend::Same,
                () if difference > 0.0 => Trend::Slower,
                () => Trend::Faster,
            },
            is_regression: false,
        }
    }

    /// Welch's test.
    fn of_means(name: &str, times: [Durations; 2]) -> Self {
        let variance = times
            .iter()
            .map(|it| it.variance() / it.count.max(1) as f64)
            .sum();
        let has_spread = times.iter().any(|it| it.count > 1);
        let mut change = Self::new(
            name,
            times,
            times.map(|it| it.mean()),
            has_spread.then_some(variance),
        );
        if change.trend == Trend::Same && times[0].count != times[1].count {
            change.trend = if times[0].count < times[1].count {
                Trend::MoreOften
            } else {
                Trend::LessOften
            };
        }
        change
    }

    /// Of sums of many parts, of which `earlier` are the first run's. Only they give the spread, each without
    /// its longest sample, so that neither a new stall nor a warm-up in both runs hides a change.
    fn of_totals(name: &str, earlier: &[Durations], times: [Durations; 2]) -> Self {
        let variance = |it: &Durations| it.without_longest().variance() * it.count as f64;
        let variance = 2.0 * earlier.iter().map(variance).sum::<f64>();
        let has_spread = earlier.iter().any(|it| it.count > 2);
        Self::new(
            name,
            times,
            times.map(|it| it.sum as f64),
            has_spread.then_some(variance),
        )
    }
}

fn merged(parts: &[Durations]) -> Durations {
    let mut all = Durations::default();
    parts.iter().for_each(|part| all.merge(part));
    all
}

fn by_name<'a, I: Iterator<Item = (&'a str, Durations)>>(runs: [I; 2]) -> Vec<Change> {
    let mut pairs = BTreeMap::<&str, [Durations; 2]>::new();
    for (side, rows) in runs.into_iter().enumerate() {
        rows.for_each(|(name, time)| pairs.entry(name).or_default()[side] = time);
    }
    largest_first(
        pairs
            .into_iter()
            .map(|(name, times)| Change::of_means(name, times)),
    )
}

fn largest_first(changes: impl Iterator<Item = Change>) -> Vec<Change> {
    let mut changes: Vec<_> = changes
        .filter(|it| it.before.sum > 0 || it.after.sum > 0)
        .collect();
    changes.sort_by_key(|it| !it.change_ns.unsigned_abs());
    changes
}

fn idle(run: &Analysis, is_wanted: impl Fn(IdleCause) -> bool) -> Vec<Durations> {
    let causes = run.gpus.iter().flat_map(|gpu| &gpu.idle_causes);
    causes
        .filter(|it| is_wanted(it.cause))
        .map(|it| it.time)
        .collect()
}

fn overall(runs: [&Analysis; 2]) -> Vec<Change> {
    let work = runs.map(|run| run.kernels.iter().map(|it| it.time).collect::<Vec<_>>());
    let parts = [&work[0][..], &idle(runs[0], |_| true)].concat();
    let elapsed = runs.map(|run| {
        let mut times = Durations::default();
        run.gpus.iter().for_each(|gpu| times.add(gpu.total_ns()));
        times
    });
    let mut changes = vec![
        Change::of_totals("GPU time, busy and idle", &parts, elapsed),
        Change::of_totals(
            "All GPU work",
            &work[0],
            [merged(&work[0]), merged(&work[1])],
        ),
    ];
    changes.retain(|it| it.before.sum > 0 || it.after.sum > 0);
    changes
}

/// With a `limit`, such as 0.05, what got slower by more than that and than its spread is a regression.
pub fn compare(before: &Analysis, after: &Analysis, limit: Option<f64>) -> Comparison {
    let runs = [before, after];
    let idle_cause = |cause: IdleCause| {
        let parts = runs.map(|run| idle(run, |it| it == cause));
        Change::of_totals(
            cause.label(),
            &parts[0],
            [merged(&parts[0]), merged(&parts[1])],
        )
    };
    let mut it = Comparison {
        overall: overall(runs),
        kernels: by_name(runs.map(|run| run.kernels.iter().map(|it| (&*it.name, it.time)))),
        ranges: by_name(runs.map(|run| run.ranges.iter().map(|it| (&*it.name, it.time)))),
        ranges_on_gpu: by_name(runs.map(|run| run.ranges.iter().map(|it| (&*it.name, it.gpu)))),
        idle_causes: largest_first(IdleCause::ALL.into_iter().map(idle_cause)),
        regressions: 0,
    };
    let length = match total(before.gpus.iter().map(GpuTime::total_ns)) {
        0 => total(before.ranges.iter().map(|it| it.self_ns)),
        length => length,
    };
    // Idle time only moves between causes, unless the whole grows.
    let judged = [
        &mut it.overall,
        &mut it.kernels,
        &mut it.ranges,
        &mut it.ranges_on_gpu,
    ];
    for change in judged.into_iter().flatten() {
        change.is_regression = change.trend == Trend::Slower
            && limit
                .zip(change.relative_change)
                .is_some_and(|(limit, relative)| relative > limit)
            && change.change_ns as f64 >= MIN_REGRESSION_SHARE * length as f64;
        it.regressions += usize::from(change.is_regression);
    }
    it
}
