//! Each sampled kernel's hottest lines and instructions.

use super::layout::Screen;
use crate::names::short_name;
use crate::units::{Percent, counted};
use crate::{Analysis, SampleTally};

pub fn show(screen: &mut Screen, analysis: &Analysis, kernels: usize, rows: usize) {
    let Some(all) = &analysis.pc_samples else {
        return;
    };
    for kernel in all.kernels.iter().take(kernels) {
        let whole = &kernel.tally;
        let stalls = stalls(whole, 3);
        let has_stalls = !stalls.is_empty();
        screen.gap();
        let title = format!(
            "`{}` has {} of {}, taken every {}.{}",
            rocscope_model::clip(&short_name(&kernel.name), 200),
            Percent(whole.samples, all.samples),
            counted(all.samples, "sample"),
            all.intervals.join(" or "),
            if has_stalls {
                format!(" Stalls: {stalls}.")
            } else {
                stalls
            },
        );
        screen.paragraph("", &title);
        let stalled = if has_stalls { "Main stall<" } else { "<" };
        let figures = |it: &SampleTally| {
            let share = Percent(it.samples, whole.samples).to_string();
            [it.samples.to_string(), share, self::stalls(it, 1)]
        };
        let lines = kernel.lines.iter().take(rows).map(|it| {
            let [samples, share, stall] = figures(&it.tally);
            [without_folder(&it.source_line), samples, share, stall]
        });
        screen.table(["Source lines<", "Samples", "Share", stalled], lines, rows);
        let instructions = kernel.instructions.iter().take(rows).map(|it| {
            let [samples, share, stall] = figures(&it.tally);
            let line = it
                .source_line
                .as_deref()
                .map(without_folder)
                .unwrap_or_default();
            let text = it.text.clone().unwrap_or_else(|| "?".into());
            [
                text,
                format!("{:#x}", it.offset),
                line,
                samples,
                share,
                stall,
            ]
        });
        let line = if kernel.lines.is_empty() {
            "<"
        } else {
            "Line<"
        };
        let headings = ["Instructions<", "Offset", line, "Samples", "Share", stalled];
        screen.table(headings, instructions, rows);
    }
    if let more @ 1.. = all.kernels.len().saturating_sub(kernels) {
        screen.gap();
        screen.paragraph(
            "",
            &format!(
                "{} had fewer samples.",
                counted(more as u64, "other kernel")
            ),
        );
    }
}

/// The most frequent, each as a part of the samples.
fn stalls(tally: &SampleTally, count: usize) -> String {
    let stalls = tally.stalls.iter().take(count);
    let texts = stalls.map(|it| format!("{} {}", it.reason, Percent(it.samples, tally.samples)));
    texts.collect::<Vec<_>>().join(", ")
}

fn without_folder(source_line: &str) -> String {
    source_line.rsplit('/').next().unwrap_or_default().into()
}
