//! Other tools' traces as sources of the model: rocpd databases, and PyTorch's traces.
//!
//! Neither format has its events in the order that the model wants, or says which range launched a
//! kernel. So a reader turns its file into rows, once. `link` joins and sorts those in a nameless
//! temporary file, and each pass over the process replays them from there.

#![forbid(unsafe_code)]

mod kineto;
mod link;
mod names;
mod replay;
pub mod rocpd;
mod row;
mod spool;

use std::io;
use std::path::Path;

pub use replay::ImportedProcess;

/// A format that can be imported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImportFormat {
    Rocpd,
    Kineto,
}

impl ImportFormat {
    /// The format that a file's name stands for.
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "db" | "rpd" | "sqlite" => Some(Self::Rocpd),
            "json" | "gz" => Some(Self::Kineto),
            _ => None,
        }
    }

    /// Reads the whole file, and returns its processes. The file is not needed afterwards.
    pub fn open(self, path: &Path) -> io::Result<Vec<ImportedProcess>> {
        match self {
            Self::Rocpd => rocpd::open(path, None),
            Self::Kineto => kineto::open(path).map(|process| vec![process]),
        }
    }
}

fn invalid(reason: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, reason.into())
}
