//! The activity model, and the outputs made from it.

mod options;
mod outcome;

use std::path::PathBuf;

pub use options::*;
pub use outcome::{Outcome, Problem, Progress};

/// Converts recordings, one for each process, into one set of outputs on one timeline.
pub fn convert(
    recordings: &[PathBuf],
    _destination: &Destination,
    _options: &Options,
    _progress: &mut dyn FnMut(Progress),
) -> Outcome {
    let unreadable = |recording: &PathBuf| Problem::Unreadable {
        recording: recording.clone(),
        reason: "this build cannot read recordings".into(),
    };
    Outcome {
        problems: recordings.iter().map(unreadable).collect(),
        ..Outcome::default()
    }
}
