//! What to write, and from which part of the recordings.

use std::ops::RangeInclusive;
use std::path::PathBuf;

pub use regex_lite::Regex;

/// An output format. The examples give the file that follows the prefix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Format {
    /// One file for each domain, such as `_kernel_trace.csv`.
    Csv,
    /// rocprofv3's `_results.json`.
    Json,
    /// The SQLite database `_results.db`.
    Rocpd,
    /// `_results.pftrace`.
    Perfetto,
    /// `_trace.json`, a Chrome trace as PyTorch's Kineto writes it.
    Chrome,
    /// `_report.html`.
    Report,
    /// `_results.otf2` with its companions.
    Otf2,
}

/// Where one set of outputs goes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Destination {
    /// Files named `<prefix>_<name>.<extension>`. Folders are created and files replaced.
    Prefix(PathBuf),
    /// Text formats only.
    Stdout,
    /// Text formats only.
    Stderr,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum KernelNames {
    Mangled,
    #[default]
    Demangled,
    /// The bare function name, without namespace, template arguments or parameters.
    Truncated,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum AgentIndex {
    /// `Agent N`, by the driver's node number.
    Absolute,
    /// `Agent N`, counting the agents that the process could see.
    #[default]
    Relative,
    /// `CPU N` and `GPU N`.
    TypeRelative,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TimeUnit {
    Seconds,
    Milliseconds,
    Microseconds,
    #[default]
    Nanoseconds,
}

/// Which summary tables to make. With none chosen there is no summary.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    pub overall: bool,
    pub per_domain: bool,
    /// One table for each pattern, of the domains whose whole name it matches.
    pub groups: Vec<Regex>,
    pub unit: TimeUnit,
    /// Write `_<file>.txt`, instead of returning the text in the outcome.
    pub file: Option<String>,
}

impl Summary {
    pub fn is_wanted(&self) -> bool {
        self.overall || self.per_domain || !self.groups.is_empty()
    }
}

/// Which dispatches to keep. The patterns are searched for in the kernel's displayed name.
#[derive(Clone, Debug, Default)]
pub struct KernelFilter {
    pub include: Option<Regex>,
    pub exclude: Option<Regex>,
    /// Counts each kernel's dispatches from 1. Empty keeps all.
    pub iterations: Vec<RangeInclusive<u64>>,
}

/// The part of the recordings to convert.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Nanoseconds after the earliest process started. What ended before is left out.
    pub from: Option<u64>,
    /// On the same scale. What began later is left out.
    pub to: Option<u64>,
    /// Empty keeps all.
    pub ranks: Vec<RangeInclusive<u32>>,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub formats: Vec<Format>,
    /// Add the `_stats.csv` files to CSV output.
    pub stats: bool,
    pub summary: Summary,
    pub kernel_names: KernelNames,
    /// Name each kernel after the innermost range around its launch.
    pub rename_kernels: bool,
    pub kernel_filter: KernelFilter,
    pub agent_index: AgentIndex,
    /// Timelines get a track for each HSA queue, instead of each HIP stream.
    pub group_by_queue: bool,
    /// Leave CSV cells that a spreadsheet would run as formulas as they are.
    pub raw_csv: bool,
    pub selection: Selection,
    /// The run's settings as a JSON object, stored in JSON and rocpd output.
    pub config_json: Option<String>,
}
