//! Runs the rows' workloads in turns, and reduces the samples to medians.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::measure::{Install, measure};
use crate::rows::Row;
use crate::workload::{Metric, Workload};

/// A workload that takes longer than this on an install sits out some of the rounds there.
const TIME_FOR_A_ROUND: Duration = Duration::from_millis(1200);

#[derive(Default)]
pub struct Results {
    pub ours: Samples,
    pub baseline: Samples,
}

#[derive(Default)]
pub struct Samples(BTreeMap<Workload, Series>);

#[derive(Default)]
struct Series {
    runs: Vec<BTreeMap<Metric, f64>>,
    last_round: Option<usize>,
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
                for workload in row.our_workloads() {
                    results.ours.add(workload, ours, round);
                }
                if let Some(baseline) = baseline {
                    for workload in row.baseline_workloads() {
                        results.baseline.add(workload, baseline, round);
                    }
                }
            }
        }
        results
    }

    /// Our figure for a row, and the baseline's.
    pub fn of(&self, row: &Row) -> (Option<f64>, Option<f64>) {
        let figure = |samples: &Samples, workload| {
            let reference = row
                .minus
                .map_or(Some(0.0), |minus| samples.median(minus, row.metric));
            Some(samples.median(workload, row.metric)? - reference?)
        };
        let baseline = row.rival.and_then(|rival| figure(&self.baseline, rival));
        (figure(&self.ours, row.workload), baseline)
    }
}

impl Samples {
    /// Runs `workload`, unless another row has done so in this round.
    fn add(&mut self, workload: Workload, install: &Install, round: usize) {
        let series = self.0.entry(workload).or_default();
        let allowance = TIME_FOR_A_ROUND * (round as u32 + 1);
        if series.last_round == Some(round) || series.has_failed || series.time > allowance {
            return;
        }
        series.last_round = Some(round);
        match measure(workload, install, &[]) {
            Ok(sample) => {
                series.runs.push(sample.figures);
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

    pub fn median(&self, workload: Workload, metric: Metric) -> Option<f64> {
        let runs = &self.0.get(&workload)?.runs;
        median(
            runs.iter()
                .filter_map(|run| run.get(&metric).copied())
                .collect(),
        )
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
