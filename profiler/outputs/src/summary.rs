//! rocprofv3's summary tables.

use std::io;

use rocscope_model::{TraceDomain, clip};

use crate::statistics::{Row, Statistics, UnfinishedList, rank, scientific};
use crate::support::files::Files;
use crate::{SummaryOptions, TimeUnit};

/// One long name must not make every row as long.
const MAX_NAME_WIDTH: usize = 256;
const MAX_NAME: usize = 4096;

/// Writes the tables to their file, or else indented to `text`.
pub fn write(
    statistics: &Statistics,
    options: &SummaryOptions,
    files: &mut Files,
    text: &mut String,
) -> io::Result<()> {
    let lines = lines(statistics, options);
    match &options.file {
        Some(name) if !lines.is_empty() => {
            let mut file = files.text(&format!("{name}.txt"))?;
            for line in lines {
                file.buffer.extend(line.bytes().chain([b'\n']));
                file.end_record("")?;
            }
            file.finish("")
        }
        _ => {
            let indent = |line: &String| if line.is_empty() { "" } else { "    " };
            text.extend(lines.iter().flat_map(|line| [indent(line), line, "\n"]));
            Ok(())
        }
    }
}

fn lines(statistics: &Statistics, options: &SummaryOptions) -> Vec<String> {
    let mut lines = Vec::new();
    let mut table = |title: &str, domains: &[TraceDomain]| {
        let mut rows: Vec<Row> = domains.iter().flat_map(|&it| statistics.rows(it)).collect();
        if !rows.is_empty() {
            lines.extend([String::new(), format!("ROCPROFV3 {title}:"), String::new()]);
            lines.extend(table(&mut rows, options.unit));
            lines.push(String::new());
        }
    };
    let title = |domains: &[TraceDomain]| {
        let names: Vec<_> = domains.iter().map(|domain| domain.info().name).collect();
        format!("{} SUMMARY", names.join(" + "))
    };
    if options.per_domain {
        statistics
            .domains()
            .for_each(|domain| table(&title(&[domain]), &[domain]));
    }
    for pattern in &options.groups {
        let matches = |domain: &TraceDomain| pattern.matches(domain.info().name);
        let domains: Vec<_> = statistics.domains().filter(matches).collect();
        table(&title(&domains), &domains);
    }
    if options.overall {
        table("SUMMARY", &TraceDomain::ALL);
    }
    if options.is_wanted() && statistics.unfinished.count > 0 {
        lines.extend(unfinished(&statistics.unfinished));
    }
    lines
}

fn table(rows: &mut [Row], unit: TimeUnit) -> Vec<String> {
    let total = rank(rows);
    let names: Vec<String> = rows.iter().map(|row| printable(row.name)).collect();
    let longest_name = names
        .iter()
        .map(|name| name.chars().count())
        .max()
        .unwrap_or(0);
    let longest_domain = rows
        .iter()
        .map(|row| row.domain.info().name.len())
        .max()
        .unwrap_or(0);
    let widths = [
        longest_name.clamp(40, MAX_NAME_WIDTH),
        longest_domain.max(12),
        15,
        15,
        15,
        13,
        15,
        15,
        15,
    ];
    let line = |cells: [&str; 9], pad: &dyn Fn(usize, &str, usize) -> String| {
        let cells = cells.iter().zip(widths).enumerate();
        let cells: Vec<_> = cells
            .map(|(column, (cell, width))| pad(column, cell, width))
            .collect();
        format!("|{}|", cells.join("|"))
    };
    let (unit, nanoseconds) = match unit {
        TimeUnit::Seconds => ("sec", 1e9),
        TimeUnit::Milliseconds => ("msec", 1e6),
        TimeUnit::Microseconds => ("usec", 1e3),
        TimeUnit::Nanoseconds => ("nsec", 1.0),
    };
    let [duration, average, min, max] =
        ["DURATION", "AVERAGE", "MIN", "MAX"].map(|it| format!("{it} ({unit})"));
    let headings = [
        "NAME",
        "DOMAIN",
        "CALLS",
        &duration,
        &average,
        "PERCENT (INC)",
        &min,
        &max,
        "STDDEV",
    ];
    let mut lines = vec![
        line(headings, &|_, cell, width| format!(" {cell:^width$} ")),
        line(headings, &|_, _, width| "-".repeat(width + 2)),
    ];
    for (
        Row {
            domain, durations, ..
        },
        name,
    ) in rows.iter().zip(&names)
    {
        let exact = |time: u64| (time as f64 / nanoseconds).to_string();
        let cells = [
            name,
            domain.info().name,
            &durations.count.to_string(),
            &exact(durations.sum),
            &scientific(durations.mean() / nanoseconds, 3),
            &format!("{:.6}", durations.percent_of(&total)),
            &exact(durations.min),
            &exact(durations.max),
            &scientific(durations.deviation() / nanoseconds, 3),
        ];
        lines.push(line(cells, &|column, cell, width| match column {
            0 | 1 => format!(" {cell:<width$} "),
            _ => format!(" {cell:>width$} "),
        }));
    }
    lines
}

fn unfinished(list: &UnfinishedList) -> Vec<String> {
    let mut lines = vec![String::new(), "BEGUN AND NOT ENDED:".into(), String::new()];
    lines.extend(list.listed().map(|it| {
        let (kind, state, seconds) = (
            it.kind.info().name,
            it.state.name(),
            it.duration as f64 / 1e9,
        );
        printable(&format!(
            "{kind:<13} {state:<7} {seconds:>12.6} s  {}  [{}]",
            it.name, it.location
        ))
    }));
    let more = list.count - list.listed().count() as u64;
    lines.extend((more > 0).then(|| format!("and {more} more")));
    lines.push(String::new());
    lines
}

/// Keeps a name on its line, and its control characters from the terminal.
fn printable(name: &str) -> String {
    let mut text = String::new();
    for c in clip(name, MAX_NAME).chars() {
        match c.is_control() {
            true => text.extend(c.escape_default()),
            false => text.push(c),
        }
    }
    text
}
