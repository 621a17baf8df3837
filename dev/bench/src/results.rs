//! Runs the rows' workloads in turns, and reduces the samples to medians.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::measure::{Install, measure};
use crate::rows::Row;
use crate::workload::{Metric, Workload};

/// A workload that takes longer than this on an install sits out some of the rounds there.
const TIME_FOR_A_TURN: Duration = Duration::from_millis(1200);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Turn {
    round: usize,
    within_round: usize,
}

#[derive(Default)]
pub struct Results {
    pub ours: Samples,
    pub baseline: Samples,
}

#[derive(Default)]
pub struct Samples(BTreeMap<Workload, Series>);

#[derive(Default)]
struct Series {
    runs: BTreeMap<Turn, BTreeMap<Metric, f64>>,
    time: Duration,
    has_failed: bool,
    fault: Option<String>,
}

impl Results {
    pub fn gather(rows: &[Row], ours: &Install, baseline: Option<&Install>, rounds: usize) -> Self {
        let mut results = Self::default();
        for round in 0..rounds {
            eprintln!("       Round {} of {rounds}", round + 1);
            for row in rows {
                let allowance = TIME_FOR_A_TURN * (row.turns * (round + 1)) as u32;
                for within_round in 0..row.turns {
                    let turn = Turn {
                        round,
                        within_round,
                    };
                    for workload in row.our_workloads() {
                        results.ours.add(workload, ours, turn, allowance);
                    }
                    if let Some(baseline) = baseline {
                        for workload in row.baseline_workloads() {
                            results.baseline.add(workload, baseline, turn, allowance);
                        }
                    }
                }
            }
        }
        results
    }

    /// Our figure for a row, and the baseline's.
    pub fn of(&self, row: &Row) -> (Option<f64>, Option<f64>) {
        let figure = |samples: &Samples, workload| match row.minus {
            Some(minus) => samples.compare(workload, minus, row.metric, |all, part| all - part),
            None => samples.median(workload, row.metric),
        };
        let baseline = row.rival.and_then(|rival| figure(&self.baseline, rival));
        (figure(&self.ours, row.workload), baseline)
    }
}

impl Samples {
    /// Runs `workload`, unless another row has done so in this turn, or it has used up its `allowance`.
    fn add(&mut self, workload: Workload, install: &Install, turn: Turn, allowance: Duration) {
        let series = self.0.entry(workload).or_default();
        if series.runs.contains_key(&turn) || series.has_failed || series.time > allowance {
            return;
        }
        match measure(workload, install, &[]) {
            Ok(sample) => {
                series.runs.insert(turn, sample.figures);
                series.time += sample.time;
                series.fault = sample.loss.or(series.fault.take());
            }
            Err(error) => {
                eprintln!(
                    "warning: {workload:?} on {}: {error:#}",
                    install.prefix.display()
                );
                series.fault = error.to_string().lines().next().map(String::from);
                series.has_failed = true;
            }
        }
    }

    fn median(&self, workload: Workload, metric: Metric) -> Option<f64> {
        self.compare(workload, workload, metric, |figure, _| figure)
    }

    /// Compares two workloads within each turn, so that a slow spell hits both sides.
    pub fn compare(
        &self,
        one: Workload,
        other: Workload,
        metric: Metric,
        compare: fn(f64, f64) -> f64,
    ) -> Option<f64> {
        let (one, other) = (&self.0.get(&one)?.runs, &self.0.get(&other)?.runs);
        let turns = one.iter().filter_map(|(turn, run)| {
            Some(compare(*run.get(&metric)?, *other.get(turn)?.get(&metric)?))
        });
        median(turns.collect())
    }

    pub fn runs(&self, workload: Workload) -> usize {
        self.0.get(&workload).map_or(0, |series| series.runs.len())
    }

    pub fn fault(&self, workload: Workload) -> Option<&str> {
        self.0.get(&workload)?.fault.as_deref()
    }

    pub fn has_faults(&self) -> bool {
        self.0.values().any(|series| series.fault.is_some())
    }
}

fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    let upper = values.get(values.len() / 2)?;
    Some((values[(values.len() - 1) / 2] + upper) / 2.0)
}

#[cfg(test)]
mod tests {
    use super::median;

    #[test]
    fn the_median_ignores_an_outlier() {
        assert_eq!(median(vec![900.0, 1.0, 2.0]), Some(2.0));
        assert_eq!(median(vec![900.0, 1.0, 4.0, 2.0]), Some(3.0));
        assert_eq!(median(vec![]), None);
    }
}
