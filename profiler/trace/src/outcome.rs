//! What a conversion reports back.

use std::fmt;
use std::io;
use std::path::PathBuf;

/// The result of a conversion. One output's failure stops neither the others nor the summary.
#[derive(Debug, Default)]
pub struct Outcome {
    /// The files written, including those that an error cut short.
    pub files: Vec<PathBuf>,
    /// The summary tables, unless they went to a file.
    pub summary: String,
    /// How many activities were converted.
    pub activities: u64,
    /// How many of them had begun and not ended.
    pub unfinished: u64,
    /// Everything that makes the outputs incomplete.
    pub problems: Vec<Problem>,
}

#[derive(Debug)]
pub enum Problem {
    /// A recording, or a part of it, could not be read.
    Unreadable { recording: PathBuf, reason: String },
    /// The recorder had to drop records while the program ran.
    Lost { recording: PathBuf, records: u64 },
    /// An output is missing or cut short. What it holds is valid.
    Unwritable { path: PathBuf, error: io::Error },
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unreadable { recording, reason } => {
                write!(f, "{}: {reason}", recording.display())
            }
            Self::Lost { recording, records } => {
                let recording = recording.display();
                write!(
                    f,
                    "{recording}: {records} records were lost while recording"
                )
            }
            Self::Unwritable { path, error } => {
                write!(f, "cannot write {}: {error}", path.display())
            }
        }
    }
}

/// How far a conversion is, in bytes of recording.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    pub done: u64,
    pub total: u64,
}
