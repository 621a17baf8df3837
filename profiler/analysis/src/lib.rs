//! Finds what limits a run, in a trace of any source.
//!
//! [`analyze`] reads each process once. That pass (`survey`) sums what needs no order, and sorts the rest
//! as rows of numbers, on disk if need be. A `sweep` through those rows then follows every thread and
//! GPU through time. The terminal, JSON and the report only show the resulting [`Analysis`].

#![forbid(unsafe_code)]
#![deny(clippy::wildcard_enum_match_arm)]

mod catalog;
mod counters;
mod coverage;
pub mod diff;
mod durations;
mod findings;
mod hot_spots;
mod names;
mod ranks;
mod results;
pub mod roofline;
mod rows;
mod source_lines;
mod survey;
mod sweep;
pub mod terminal;
mod unfinished;
pub mod units;

use std::io;
use std::path::Path;

use rocscope_model::{Process, Trace};

pub use durations::Durations;
pub use hot_spots::{HotInstruction, HotLine, PcSamples, SampleTally, SampledKernel, Stall};
pub use names::{range_kind, short_name};
pub use results::*;

use catalog::Catalog;
use ranks::RankTotals;

/// What does not fit in memory is sorted in `scratch_folder`, and only that can fail.
pub fn analyze(trace: &Trace, scratch_folder: &Path) -> io::Result<Analysis> {
    let mut analysis = Analysis {
        origin_ns: trace.origin,
        ..Analysis::default()
    };
    let (mut catalog, mut ranks) = (Catalog::default(), RankTotals::default());
    let (mut lacks_calls, mut has_stacks) = (false, false);
    let mut is_sampled = false;
    for (index, process) in trace.processes().enumerate() {
        let subject = Subject {
            index,
            process: &process,
        };
        let survey = survey::read(subject, &mut catalog, &mut analysis, scratch_folder)?;
        has_stacks |= !process.tables.stacks.is_empty();
        is_sampled |= !process.tables.sampling.is_empty();
        lacks_calls |= !survey.has_calls && !survey.layout.places.is_empty();
        sweep::run(subject, survey, &mut catalog, &mut analysis)?;
        ranks.add(subject, &mut catalog, &analysis.gpus);
        let note = "The GPU paused after each dispatch with a thread trace, so a plain run has less idle time.";
        if !process.tables.thread_traces.is_empty() && analysis.notes.is_empty() {
            analysis.notes.push(note.into());
        }
    }
    if lacks_calls {
        let note =
            "The runtime's calls were not recorded, so the time in them counts as host work.";
        analysis.notes.push(note.into());
    }
    analysis.ranks = ranks.finish(&catalog, &analysis.gpus);
    catalog.finish(&mut analysis);
    if !analysis.counters.is_empty() {
        let note =
            "Counting made the kernels run one at a time, so a plain run has less idle time.";
        analysis.notes.push(note.into());
    }
    analysis.habits.sort_by_key(|it| !it.cost_ns);
    findings::conclude(&mut analysis);
    if is_sampled {
        hot_spots::add(trace, &mut analysis)?;
    }
    if has_stacks {
        source_lines::add(trace, &mut analysis.findings)?;
    }
    Ok(analysis)
}

/// What [`analyze`] gives as [`Analysis::gpus`] for one process, which it numbers 0.
pub fn gpu_times(process: &Process, scratch_folder: &Path) -> io::Result<Vec<GpuTime>> {
    let (mut analysis, mut catalog) = (Analysis::default(), Catalog::default());
    let subject = Subject { index: 0, process };
    let survey = survey::read(subject, &mut catalog, &mut analysis, scratch_folder)?;
    sweep::run(subject, survey, &mut catalog, &mut analysis)?;
    Ok(analysis.gpus)
}

/// The process that is being analysed.
#[derive(Clone, Copy)]
struct Subject<'a> {
    index: usize,
    process: &'a Process<'a>,
}

impl Subject<'_> {
    fn location(self, device: Option<u64>, thread: u32, span: Span) -> Location {
        Location {
            process: self.index,
            device,
            thread: (thread != 0).then_some(thread),
            span,
        }
    }

    fn device_label(self, device: u64) -> String {
        let (title, identity) = (self.process.device_title(device), self.process.identity);
        match identity.rank {
            _ if self.process.trace().identities().len() == 1 => title,
            Some(rank) => format!("{title}, rank {rank}"),
            None => format!("{title}, pid {}", identity.pid),
        }
    }
}

/// Sorts by falling `cost`, and keeps at most `limit` rows.
fn keep_largest<T>(rows: &mut Vec<T>, limit: usize, cost: impl Fn(&T) -> u64) {
    rows.sort_by_key(|row| !cost(row));
    rows.truncate(limit);
}

/// A sum of times, which damaged input must not make overflow.
fn total(times: impl IntoIterator<Item = u64>) -> u64 {
    times.into_iter().fold(0, u64::saturating_add)
}

#[inline(always)]
fn grow(sum: &mut u64, amount: u64) {
    *sum = sum.saturating_add(amount);
}
