//! The results as Markdown.

use std::{fs, thread};

use crate::Options;
use crate::results::Results;
use crate::rows::{Goal, Row};

pub fn render(rows: &[Row], results: &Results, options: &Options) -> String {
    let mut lines = vec![
        "| Work | rocscope | Baseline | Ratio | Goal | Runs |".to_string(),
        "|---|--:|--:|--:|---|--:|".to_string(),
    ];
    lines.extend(rows.iter().map(|row| line(row, results)));
    lines.push(format!("\nMedians, on {}. The GPU was virtual.", machine()));
    if let Some(baseline) = &options.baseline {
        lines.push(format!("The baseline was {}.", baseline.prefix.display()));
    }
    for row in rows {
        let ours = row
            .our_workloads()
            .find_map(|workload| results.ours.fault(workload));
        let theirs = row
            .baseline_workloads()
            .find_map(|workload| results.baseline.fault(workload));
        lines.extend(ours.map(|fault| format!("- {}, rocscope: {fault}", row.name)));
        lines.extend(theirs.map(|fault| format!("- {}, baseline: {fault}", row.name)));
    }
    lines.join("\n") + "\n"
}

fn line(row: &Row, results: &Results) -> String {
    let (ours, baseline) = results.of(row);
    let with_unit = |figure| format!("{} {}", number(figure), row.metric.unit());
    // A difference of two timings may come out as nothing, or less.
    let ratio = ours
        .zip(baseline)
        .filter(|&(ours, baseline)| ours > 0.0 && baseline > 0.0);
    let goals: Vec<_> = row
        .goals
        .iter()
        .map(|&goal| verdict(goal, row, results))
        .collect();
    let mut runs = results.ours.runs(row.workload).to_string();
    if let Some(rival) = row.rival.filter(|_| baseline.is_some()) {
        runs += &format!(", {}", results.baseline.runs(rival));
    }
    let cells = [
        row.name.clone(),
        ours.map_or("failed".into(), with_unit),
        baseline.map(with_unit).unwrap_or_default(),
        ratio
            .map(|(ours, baseline)| format!("{}x", number(baseline / ours)))
            .unwrap_or_default(),
        goals.join("; "),
        runs,
    ];
    format!("| {} |", cells.join(" | "))
}

fn verdict(goal: Goal, row: &Row, results: &Results) -> String {
    let (ours, baseline) = results.of(row);
    let (text, is_met) = match goal {
        Goal::Better(factor) => {
            let is_met = |(ours, theirs)| ours * factor <= theirs;
            (format!("{factor}x"), ours.zip(baseline).map(is_met))
        }
        Goal::AtMost(limit) => (
            format!("{limit} {}", row.metric.unit()),
            ours.map(|ours| ours <= limit),
        ),
        Goal::Times(factor, yardstick, name) => {
            let ratio = (results.ours).compare(row.workload, yardstick, row.metric, |a, b| a / b);
            let found = ratio.map(|ratio| format!(" (is {})", number(ratio)));
            (
                format!("{factor} × {name}{}", found.unwrap_or_default()),
                ratio.map(|ratio| ratio <= factor),
            )
        }
    };
    match is_met {
        Some(true) => format!("{text}: met"),
        Some(false) => format!("{text}: **missed**"),
        None => text,
    }
}

/// About three significant digits.
pub fn number(value: f64) -> String {
    let decimals = [100.0, 10.0]
        .iter()
        .filter(|&&limit| value.abs() < limit)
        .count();
    format!("{value:.decimals$}")
}

fn machine() -> String {
    let cpuinfo = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = cpuinfo
        .lines()
        .find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    let processors = thread::available_parallelism().map_or(1, usize::from);
    format!(
        "{processors} processors ({})",
        model.map_or(std::env::consts::ARCH, |(_, name)| name)
    )
}
