//! One module for each output.

mod chrome;
pub mod csv;
mod describe;
mod json;
mod otf2;
mod perfetto;
mod report;
mod rocpd;
mod statistics;
pub mod summary;
mod timeline;

use std::io;

pub use statistics::Statistics;

use crate::Format;
use crate::model::Trace;
use crate::support::files::Files;

impl Format {
    /// How many passes over the trace its progress counts for.
    pub(crate) fn passes(self) -> u64 {
        if self == Self::Json { 2 } else { 1 }
    }

    pub(crate) fn write(self, trace: &Trace, files: &mut Files) -> io::Result<()> {
        match self {
            Self::Csv => csv::write(trace, files),
            Self::Json => json::write(trace, files),
            Self::Rocpd => rocpd::write(trace, files),
            Self::Perfetto => perfetto::write(trace, files),
            Self::Chrome => chrome::write(trace, files),
            Self::Report => report::write(trace, files),
            Self::Otf2 => otf2::write(trace, files),
        }
    }
}
