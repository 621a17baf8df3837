//! The activity model, and the outputs made from it.

mod model;
mod options;
mod outcome;
mod outputs;
mod support;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::PathBuf;

pub use options::*;
pub use outcome::{Outcome, Problem, Progress};

use model::Trace;
use support::files::Files;

/// Converts recordings, one for each process, into one set of outputs on one timeline.
pub fn convert(
    recordings: &[PathBuf],
    destination: &Destination,
    options: &Options,
    progress: &mut dyn FnMut(Progress),
) -> Outcome {
    let mut outcome = Outcome::default();
    let progress = RefCell::new(progress);
    let progress = |now| progress.borrow_mut()(now);
    let trace = Trace::open(recordings, options, &progress, &mut outcome.problems);
    if trace.identities().len() == 0 {
        return outcome;
    }
    let formats: BTreeSet<Format> = options.formats.iter().copied().collect();
    let stats_files = options.stats && formats.contains(&Format::Csv);
    let needs_statistics = stats_files || options.summary.is_wanted();
    let steps = formats.iter().map(|it| it.passes()).sum::<u64>() + u64::from(needs_statistics);
    trace.expect_passes(steps);

    let mut files = Files::new(destination);
    let mut attempt = |write: &mut dyn FnMut(&mut Files) -> std::io::Result<()>| {
        if let Err(error) = write(&mut files) {
            let path = files.latest.clone();
            outcome.problems.push(Problem::Unwritable { path, error });
        }
    };
    // The small files come first, so that a full disk spares them.
    if needs_statistics {
        let statistics = trace.step(1, || outputs::Statistics::of(&trace));
        if stats_files {
            attempt(&mut |files| outputs::csv::write_statistics(&statistics, options, files));
        }
        attempt(&mut |files| {
            outputs::summary::write(&statistics, &options.summary, files, &mut outcome.summary)
        });
    }
    for format in formats {
        attempt(&mut |files| trace.step(format.passes(), || format.write(&trace, files)));
    }
    outcome.files = files
        .created
        .into_iter()
        .filter(|file| file.exists())
        .collect();
    trace.conclude(&mut outcome);
    outcome
}
