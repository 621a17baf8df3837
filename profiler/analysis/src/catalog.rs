//! The names of a trace, by number, with the sums for each.

use rocscope_model::NameMap;
use rustc_hash::FxHashMap;

use crate::counters::CounterSums;
use crate::names::is_collective;
use crate::rows::CallClass;
use crate::{Analysis, Cost, KernelShare, Location, RangeCost, grow, keep_largest};

/// The number of no name. A [`NameMap`] holds fewer names than this.
pub const NO_NAME: u32 = (1 << 19) - 1;

const KERNELS_LISTED: usize = 10;
/// Further pairs of a range and a kernel, or of a kernel and a counter, are left out of the lists.
pub const MAX_PAIRS: usize = 1 << 19;

pub struct Interner<T> {
    numbers: NameMap<u32>,
    pub entries: Vec<T>,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self {
            numbers: NameMap::default(),
            entries: Vec::new(),
        }
    }
}

impl<T: for<'a> From<&'a str>> Interner<T> {
    #[inline]
    pub fn entry(&mut self, name: &str) -> (u32, &mut T) {
        let add = |name: &str| {
            self.entries.push(name.into());
            self.entries.len() as u32 - 1
        };
        let number = self.numbers.update(name, add, |number| *number);
        (number, &mut self.entries[number as usize])
    }
}

/// What the latest process spent on a name, and the longest instance.
#[derive(Clone, Copy, Default)]
pub struct OwnTime {
    pub total: u64,
    pub longest: Location,
}

impl OwnTime {
    #[inline]
    pub fn add(&mut self, time: u64, location: Location) {
        grow(&mut self.total, time);
        if location.span.duration() >= self.longest.span.duration() {
            self.longest = location;
        }
    }
}

pub struct KernelEntry {
    pub cost: Cost,
    pub is_collective: bool,
    pub is_pageable: bool,
    /// The longest run in the latest process, and its time in kernels that are no collectives.
    pub own_longest: Option<u64>,
    pub own_compute: OwnTime,
}

pub struct CallEntry {
    pub cost: Cost,
    pub class_by_name: CallClass,
    pub is_asynchronous: bool,
}

pub struct RangeEntry {
    pub cost: RangeCost,
    pub is_collective: bool,
    /// In the latest process: the kernels launched inside, and the host's time without its waits.
    pub own_compute: OwnTime,
    pub own_host: OwnTime,
}

fn cost(name: &str) -> Cost {
    Cost {
        name: name.into(),
        ..Cost::default()
    }
}

impl From<&str> for KernelEntry {
    fn from(name: &str) -> Self {
        Self {
            cost: cost(name),
            is_collective: is_collective(name),
            is_pageable: name.contains("Pageable"),
            own_longest: None,
            own_compute: OwnTime::default(),
        }
    }
}

impl From<&str> for CallEntry {
    fn from(name: &str) -> Self {
        let lower = name.to_ascii_lowercase();
        let has = |words: &[&str]| words.iter().any(|word| lower.contains(word));
        let is_asynchronous = has(&["async"]);
        let class_by_name = if has(&["moduleload", "libraryload", "hsa_executable_"]) {
            CallClass::Load
        } else if has(&["alloc", "free", "hostregister", "hostunregister"]) && !is_asynchronous {
            CallClass::Allocation
        } else if has(&["synchronize", "signal_wait", "streamdestroy"]) {
            CallClass::Wait
        } else {
            CallClass::Other
        };
        Self {
            cost: cost(name),
            class_by_name,
            is_asynchronous,
        }
    }
}

impl From<&str> for RangeEntry {
    fn from(name: &str) -> Self {
        Self {
            cost: RangeCost {
                name: name.into(),
                ..RangeCost::default()
            },
            is_collective: is_collective(name),
            own_compute: OwnTime::default(),
            own_host: OwnTime::default(),
        }
    }
}

#[derive(Default)]
pub struct Catalog {
    pub kernels: Interner<KernelEntry>,
    pub calls: Interner<CallEntry>,
    pub ranges: Interner<RangeEntry>,
    /// The count and the time of each kernel, by the kind of a range around it and its own name.
    pub kernels_in_ranges: FxHashMap<(u32, u32), [u64; 2]>,
    pub counters: CounterSums,
}

impl Catalog {
    pub fn kernel_name(&self, number: u32) -> String {
        let entry = self.kernels.entries.get(number as usize);
        entry.map(|it| it.cost.name.clone()).unwrap_or_default()
    }

    pub fn call_name(&self, number: u32) -> Option<String> {
        Some(self.calls.entries.get(number as usize)?.cost.name.clone())
    }

    pub fn range_name(&self, number: u32) -> Option<String> {
        Some(self.ranges.entries.get(number as usize)?.cost.name.clone())
    }

    pub fn finish(mut self, analysis: &mut Analysis) {
        let mut pairs: Vec<_> = self.kernels_in_ranges.drain().collect();
        pairs.sort_unstable_by_key(|&((range, kernel), [_, time])| (range, !time, kernel));
        for ((range, kernel), [count, total_ns]) in pairs {
            if self.ranges.entries[range as usize].cost.kernels.len() < KERNELS_LISTED {
                let share = KernelShare {
                    name: self.kernel_name(kernel),
                    count,
                    total_ns,
                };
                self.ranges.entries[range as usize].cost.kernels.push(share);
            }
        }
        self.counters.finish(&self.kernels.entries, analysis);
        analysis.kernels = ranked(self.kernels.entries.into_iter().map(|it| it.cost));
        analysis.calls = ranked(self.calls.entries.into_iter().map(|it| it.cost));
        let ranges = self.ranges.entries.into_iter().map(|it| it.cost);
        analysis.ranges = ranges.filter(|it| !it.time.is_empty()).collect();
        keep_largest(&mut analysis.ranges, usize::MAX, |it| {
            it.time.sum.max(it.gpu.sum)
        });
    }
}

fn ranked(costs: impl Iterator<Item = Cost>) -> Vec<Cost> {
    let mut costs = costs.filter(|it| !it.time.is_empty()).collect();
    keep_largest(&mut costs, usize::MAX, |it| it.time.sum);
    costs
}
