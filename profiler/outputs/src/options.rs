//! What to write, and where.

use std::path::PathBuf;

use rocscope_model::{DeviceNumbering, KernelFilter, KernelNames, Pattern, Selection, View};

use crate::Format;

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
pub enum TimeUnit {
    Seconds,
    Milliseconds,
    Microseconds,
    #[default]
    Nanoseconds,
}

/// Which summary tables to make. With none chosen there is no summary.
#[derive(Clone, Debug, Default)]
pub struct SummaryOptions {
    pub overall: bool,
    pub per_domain: bool,
    /// One table for each pattern, of the domains whose name it matches.
    pub groups: Vec<Pattern>,
    pub unit: TimeUnit,
    /// Write `_<file>.txt`, instead of returning the text in the outcome.
    pub file: Option<String>,
}

impl SummaryOptions {
    pub fn is_wanted(&self) -> bool {
        self.overall || self.per_domain || !self.groups.is_empty()
    }
}

/// The fields that are not described here are those of a [`View`].
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub formats: Vec<Format>,
    /// Add the `_stats.csv` files to CSV output.
    pub stats: bool,
    pub summary: SummaryOptions,
    /// Leave CSV cells that a spreadsheet would run as formulas as they are.
    pub raw_csv: bool,
    /// Start each CSV row with its process's GUID, as AMD's `rocpd convert` does.
    pub csv_guids: bool,
    /// The run's settings as a JSON object, stored in JSON and rocpd output.
    pub config_json: Option<String>,
    /// Where AMD's decoder of thread traces may be. Empty means wherever it is installed.
    pub decoder_folders: Vec<PathBuf>,
    pub kernel_names: KernelNames,
    pub rename_kernels: bool,
    pub kernel_filter: KernelFilter,
    pub agent_index: DeviceNumbering,
    pub group_by_queue: bool,
    pub selection: Selection,
}

impl Options {
    pub fn view(&self) -> View {
        View {
            kernel_names: self.kernel_names,
            rename_kernels: self.rename_kernels,
            kernel_filter: self.kernel_filter.clone(),
            device_numbering: self.agent_index,
            group_by_queue: self.group_by_queue,
            selection: self.selection.clone(),
        }
    }

    pub(crate) fn config(&self) -> &str {
        self.config_json.as_deref().unwrap_or("{}")
    }
}
