//! Why a result is not whole.

use std::path::{Path, PathBuf};
use std::{fmt, io};

#[derive(Debug)]
pub enum Problem {
    /// A source, or a part of it, could not be read.
    Unreadable { recording: PathBuf, reason: String },
    /// Events were dropped while the program ran. `reason` gives their number and the cause.
    Lost {
        recording: PathBuf,
        records: u64,
        reason: String,
    },
    /// An output is missing or cut short. What it holds is valid.
    Unwritable { path: PathBuf, error: io::Error },
}

impl Problem {
    pub fn unreadable(path: &Path, reason: impl ToString) -> Self {
        Self::Unreadable {
            recording: path.to_owned(),
            reason: reason.to_string(),
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unreadable { recording, reason }
            | Self::Lost {
                recording, reason, ..
            } => {
                write!(out, "{}: {reason}", recording.display())
            }
            Self::Unwritable { path, error } => {
                write!(out, "cannot write {}: {error}", path.display())
            }
        }
    }
}

impl Clone for Problem {
    fn clone(&self) -> Self {
        match self {
            Self::Unreadable { recording, reason } => Self::unreadable(recording, reason),
            Self::Lost {
                recording,
                records,
                reason,
            } => Self::Lost {
                recording: recording.clone(),
                records: *records,
                reason: reason.clone(),
            },
            Self::Unwritable { path, error } => Self::Unwritable {
                path: path.clone(),
                error: io::Error::new(error.kind(), error.to_string()),
            },
        }
    }
}
