//! `cargo xtask bench`: what tracing costs, measured beside another install in the same run.
//!
//! A [`workload`] is something to run, and [`rows`] says which of its figures to show and what they
//! must reach. Installs take turns, so that a slow spell of the machine hits both.

#![forbid(unsafe_code)]

mod clients;
mod instructions;
mod llama;
mod measure;
mod plot;
mod results;
mod rows;
mod table;
mod workload;

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use rocscope_abi_tests::provision::apt;
use rocscope_abi_tests::{prefix, target};

pub use crate::instructions::check_instructions;
pub use crate::measure::Install;
use crate::results::Results;
use crate::rows::Row;

pub struct Options {
    pub baseline: Option<Install>,
    /// Only rows whose name contains one of these, in any case. None means all but those of large downloads.
    pub filters: Vec<String>,
    /// Multiplies the size of every workload.
    pub scale: u64,
    pub rounds: usize,
    pub plot: Option<PathBuf>,
}

/// Prints a Markdown table and writes a plot. It fails if a run of ours fails or loses a record.
pub fn bench(options: &Options) -> Result<()> {
    let mut rows = rows::all(options.scale);
    let is_wanted = |name: &str| {
        options
            .filters
            .iter()
            .any(|filter| name.to_lowercase().contains(&filter.to_lowercase()))
    };
    let is_usual =
        |row: &Row| options.filters.is_empty() && !row.workload.work.needs_large_download();
    rows.retain(|row| is_usual(row) || is_wanted(&row.name));
    ensure!(
        !rows.is_empty(),
        "no row's name contains {:?}",
        options.filters
    );
    if let Some(Install { prefix, .. }) = &options.baseline {
        ensure!(
            prefix.join("lib").is_dir(),
            "{} has no lib folder",
            prefix.display()
        );
    }

    apt::install(&["python3"])?;
    let ours = Install {
        prefix: prefix(),
        gpu_preload: None,
    };
    let results = Results::gather(&rows, &ours, options.baseline.as_ref(), options.rounds);
    print!("{}", table::render(&rows, &results, options));

    let plot = options
        .plot
        .clone()
        .unwrap_or_else(|| target().join("bench.svg"));
    fs::write(&plot, plot::render(&rows, &results))
        .with_context(|| format!("cannot write {}", plot.display()))?;
    eprintln!("       Wrote {}", plot.display());
    ensure!(
        !results.ours.has_faults(),
        "some of our runs failed or lost records"
    );
    Ok(())
}
