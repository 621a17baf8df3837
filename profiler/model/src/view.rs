//! Which part of its sources a trace shows, and under which names.

use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;

#[derive(Clone, Debug, Default)]
pub struct View {
    pub kernel_names: KernelNames,
    /// Name each kernel after the range or mark before its launch.
    pub rename_kernels: bool,
    pub kernel_filter: KernelFilter,
    pub device_numbering: DeviceNumbering,
    /// GPU work is grouped by the hardware's queues, instead of the runtime's streams.
    pub group_by_queue: bool,
    pub selection: Selection,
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
pub enum DeviceNumbering {
    /// `Agent N`, by the driver's node number.
    Absolute,
    /// `Agent N`, counting the devices that the process could see.
    #[default]
    Relative,
    /// `CPU N` and `GPU N`.
    TypeRelative,
}

/// A test of names, in whatever dialect its maker likes.
#[derive(Clone)]
pub struct Pattern {
    text: String,
    matches: Arc<dyn Fn(&str) -> bool + Send + Sync>,
}

impl Pattern {
    pub fn new(text: String, matches: Arc<dyn Fn(&str) -> bool + Send + Sync>) -> Self {
        Self { text, matches }
    }

    pub fn matches(&self, name: &str) -> bool {
        (self.matches)(name)
    }
}

impl fmt::Debug for Pattern {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(out)
    }
}

/// Which dispatches to keep. The patterns are asked only about kernels that ran, by their names before
/// renaming.
#[derive(Clone, Debug, Default)]
pub struct KernelFilter {
    pub include: Option<Pattern>,
    pub exclude: Option<Pattern>,
    /// Counts each kernel's dispatches from 1, in the order of their launch. Empty keeps all.
    pub iterations: Vec<RangeInclusive<u64>>,
}

/// The ranks and the span of time to keep. Whatever overlaps the span is kept whole.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Nanoseconds after the origin.
    pub from: Option<u64>,
    pub to: Option<u64>,
    /// The start of the earliest process, unless this gives another moment in real time. Traces of parts
    /// of one run share the [`Input::origin`](crate::Input::origin) of the whole.
    pub origin: Option<u64>,
    /// Empty keeps all.
    pub ranks: Vec<RangeInclusive<u32>>,
}
