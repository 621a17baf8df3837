//! The tables of hardware counters, and of the roofline.

use super::layout::Screen;
use super::time;
use crate::names::short_name;
use crate::roofline::{KernelRoofline, Peaks};
use crate::{Analysis, CountedKernel};

fn figure(value: Option<f64>) -> String {
    match value {
        None => "-".into(),
        Some(value) if value.abs() < 1e6 => format!("{value:.1}"),
        Some(value) => format!("{value:.1e}"),
    }
}

/// Counts keep every digit.
fn amount(value: f64) -> String {
    match value.abs() {
        1e15.. => format!("{value:.3e}"),
        1000.0.. => format!("{value:.0}"),
        _ => ((value * 1000.0).round() / 1000.0).to_string(),
    }
}

pub fn counters(screen: &mut Screen, analysis: &Analysis, limit: usize) {
    let is_mixed = |pair: &[CountedKernel]| pair[0].architecture != pair[1].architecture;
    let names_gpus = analysis.counters.windows(2).any(is_mixed);
    let rows = analysis.counters.iter().flat_map(|kernel| {
        kernel.counters.iter().enumerate().map(move |(index, it)| {
            let name = match (index, short_name(&kernel.cost.name)) {
                (0, name) if names_gpus => format!("{}: {name}", kernel.architecture),
                (0, name) => name.into(),
                _ => String::new(),
            };
            [
                name,
                it.name.clone(),
                it.dispatches.to_string(),
                amount(it.mean),
                it.total.map_or("-".into(), amount),
            ]
        })
    });
    let headings = ["Counters<", "<", "Count", "Mean", "Total"];
    screen.table(headings, rows, limit.saturating_mul(3));
}

pub fn rooflines(screen: &mut Screen, analysis: &Analysis, limit: usize) {
    let row = |it: &KernelRoofline| {
        let percent = |share: Option<f64>| figure(share.map(|it| 100.0 * it));
        let billions = |rate: Option<f64>| figure(rate.map(|it| it / 1e9));
        [
            short_name(&it.name).into(),
            time(it.total_ns),
            percent(it.occupancy),
            percent(it.hit_rate),
            billions(it.bytes_per_second),
            billions(it.flops_per_second),
            it.bound.map_or("-", |it| it.label()).into(),
            percent(it.share_of_roof),
        ]
    };
    let headings = [
        "Roofline<",
        "Time",
        "Occupancy %",
        "L2 hits %",
        "GB/s",
        "GFLOP/s",
        "Bound",
        "% of roof",
    ];
    for gpu in &analysis.rooflines {
        screen.table(headings, gpu.kernels.iter().map(row), limit);
        let architecture = &gpu.architecture;
        let sentence = match gpu.peaks {
            None => format!("No published peaks are known for this {architecture}."),
            Some(Peaks {
                flops_per_second: [_, half, single, double],
                bytes_per_second,
                source,
            }) => format!(
                "{architecture} peaks at {:.0} GB/s, and at {:.0} GFLOP/s in 16 bits, {:.0} in 32 and {:.0} in 64, by ROCm's \"{source}\".",
                bytes_per_second / 1e9,
                half / 1e9,
                single / 1e9,
                double / 1e9
            ),
        };
        screen.paragraph("", &sentence);
    }
}
