//! The files of `--stats`.

use std::io;

use rocscope_model::TraceDomain;

use super::{Text, cells, create};
use crate::Options;
use crate::statistics::{Row, Statistics, rank, scientific};
use crate::support::files::Files;

const COLUMNS: &str = "Name Calls TotalDurationNs AverageNs Percentage MinNs MaxNs StdDev";
const ALL_DOMAINS: &str = "domain";

fn file_name(stem: &str) -> String {
    format!("{stem}_stats.csv")
}

pub(super) fn file_names() -> impl Iterator<Item = String> {
    let stems = TraceDomain::ALL.map(|domain| domain.info().file);
    stems.into_iter().chain([ALL_DOMAINS]).map(file_name)
}

pub fn write_statistics(
    statistics: &Statistics,
    options: &Options,
    files: &mut Files,
) -> io::Result<()> {
    let mut write = |name: &str, rows: &mut [Row]| {
        let total = rank(rows);
        let mut file = create(files, &file_name(name), COLUMNS)?;
        for Row {
            name,
            durations: it,
            ..
        } in rows
        {
            let name = Text {
                text: name,
                guard: !options.raw_csv,
            };
            let (mean, deviation) = (real(it.mean()), real(it.deviation()));
            let percentage = percentage(it.percent_of(&total));
            cells!(
                &mut file.buffer,
                name,
                it.count,
                it.sum,
                &*mean,
                &*percentage,
                it.min,
                it.max,
                &*deviation
            );
            file.buffer.push(b'\n');
            file.end_record("")?;
        }
        file.finish("").map(|()| total)
    };
    let mut totals = Vec::new();
    for domain in statistics.domains() {
        let durations = write(
            domain.info().file,
            &mut statistics.rows(domain).collect::<Vec<_>>(),
        )?;
        totals.push(Row {
            name: domain.info().name,
            domain,
            durations,
        });
    }
    if !totals.is_empty() {
        write(ALL_DOMAINS, &mut totals)?;
    }
    Ok(())
}

fn real(value: f64) -> String {
    if value > 0.01 {
        format!("{value:.6}")
    } else {
        scientific(value, 8)
    }
}

fn percentage(value: f64) -> String {
    match value {
        1.0.. => format!("{value:.2}"),
        _ if value > 0.01 => format!("{value:.4}"),
        _ => scientific(value, 3),
    }
}
