//! Writes a trace of any source as CSV, JSON, rocpd, Perfetto, Chrome, OTF2 or a report.

#![deny(unsafe_code, clippy::wildcard_enum_match_arm)]

mod att;
mod chrome;
mod csv;
mod folded;
mod format;
mod json;
mod levels;
mod options;
mod otf2;
mod perfetto;
mod report;
mod rgp;
mod rocpd;
mod rocprofv3;
mod statistics;
mod summary;
mod support;
mod timeline;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;

pub use format::Format;
pub use options::*;
use rocscope_model::Trace;
pub use rocscope_model::{
    DeviceNumbering, Input, KernelFilter, KernelNames, Pattern, Problem, Progress, Selection,
    mask_arguments,
};

use statistics::Statistics;
use support::files::Files;

/// The result of a conversion. One output's failure stops neither the others nor the summary.
#[derive(Debug, Default)]
pub struct Outcome {
    /// The files written, including those that an error cut short.
    pub files: Vec<PathBuf>,
    /// The summary tables, unless they went to a file.
    pub summary: String,
    /// How many activities were converted, and how many of them had not ended.
    pub activities: u64,
    pub unfinished: u64,
    pub samples: u64,
    /// What the user should know of the outputs, which are as whole as the source allows.
    pub notes: Vec<String>,
    /// Everything that makes the outputs incomplete.
    pub problems: Vec<Problem>,
}

/// Says why none of `folders` has a decoder of thread traces that can be used.
pub fn check_decoder(folders: &[PathBuf]) -> Result<(), String> {
    att::find_decoder(folders).map(drop)
}

/// Converts the processes of `input` into one set of outputs on one timeline. It ends early only if the
/// reader of a stream has gone.
pub fn convert(
    input: Input,
    destination: &Destination,
    options: &Options,
    progress: &mut dyn FnMut(Progress),
) -> Outcome {
    let formats: BTreeSet<Format> = options.formats.iter().copied().collect();
    let stats_files = options.stats && formats.contains(&Format::Csv);
    let needs_statistics = stats_files || options.summary.is_wanted();
    let passes = formats.iter().map(|it| it.passes()).sum::<u64>() + u64::from(needs_statistics);
    let (view, progress) = (options.view(), RefCell::new(progress));
    let progress = |now| progress.borrow_mut()(now);
    let trace = Trace::new(input, &view).with_progress(passes, &progress);
    if trace.identities().len() == 0 {
        return Outcome {
            problems: trace.problems(),
            ..Outcome::default()
        };
    }

    let (mut files, mut summary, mut problems) =
        (Files::new(destination), String::new(), Vec::new());
    let mut reader_has_gone = false;
    let mut attempt = |write: &mut dyn FnMut(&mut Files) -> io::Result<()>| {
        if !reader_has_gone && let Err(error) = write(&mut files) {
            reader_has_gone = error.kind() == io::ErrorKind::BrokenPipe;
            problems.push(Problem::Unwritable {
                path: files.latest.clone(),
                error,
            });
        }
    };
    // The small files come first, so that a full disk spares them.
    if needs_statistics {
        let statistics = trace.step(1, || Statistics::of(&trace));
        if stats_files {
            attempt(&mut |files| csv::write_statistics(&statistics, options, files));
        }
        attempt(&mut |files| summary::write(&statistics, &options.summary, files, &mut summary));
    }
    for format in formats {
        attempt(&mut |files| trace.step(format.passes(), || format.write(&trace, options, files)));
    }
    problems.extend(trace.problems());
    let counts = trace.counts();
    let mut said = BTreeSet::new();
    files.notes.retain(|note| said.insert(note.clone()));
    Outcome {
        files: files
            .created
            .into_iter()
            .filter(|file| file.exists())
            .collect(),
        notes: files.notes,
        summary,
        activities: counts.activities,
        unfinished: counts.unfinished,
        samples: counts.samples,
        problems,
    }
}
