//! rocpd databases, as rocprofv3 and rocscope write them.

mod combined;
mod database;
mod events;
mod info;

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use rustc_hash::FxHashMap;

pub use combined::CombinedDatabase;

use crate::ImportedProcess;
use crate::replay::Draft;
use database::TableSet;

/// The span of time whose events are kept, on the database's clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimeWindow {
    pub start: i64,
    pub end: i64,
    /// Events that only overlap it are kept too.
    pub is_inclusive: bool,
}

impl TimeWindow {
    fn keeps(self, start: i64, end: i64) -> bool {
        match self.is_inclusive {
            true => end >= self.start && start <= self.end,
            false => start >= self.start && end <= self.end,
        }
    }

    /// The opposite of [`Self::keeps`], in SQL.
    fn drops(self, start: &str, end: &str) -> String {
        match self.is_inclusive {
            true => format!("{end} < {} OR {start} > {}", self.start, self.end),
            false => format!("{start} < {} OR {end} > {}", self.start, self.end),
        }
    }
}

/// A process, and what the ids of its rows stand for.
struct ProcessRows {
    draft: Draft,
    /// In a merged database of ours, what was added to the process's own ids.
    base: u64,
    devices: FxHashMap<u64, u64>,
    kernels: FxHashMap<u64, u32>,
    stacks: FxHashMap<Box<[u8]>, u32>,
}

/// By the id of their row.
type Processes = BTreeMap<u64, ProcessRows>;

pub fn open(path: &Path, window: Option<TimeWindow>) -> io::Result<Vec<ImportedProcess>> {
    let (connection, mut imported) = (database::connect(path)?, Vec::new());
    for set in TableSet::all(&connection, "main")? {
        let mut processes = info::read(&connection, &set)?;
        events::read(&connection, &set, window, &mut processes)?;
        for process in processes.into_values() {
            imported.push(process.draft.finish(path)?);
        }
    }
    Ok(imported)
}
