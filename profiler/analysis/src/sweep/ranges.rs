//! The time of each kind of range, and the GPU work launched inside it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use rustc_hash::FxHashMap;

use crate::catalog::{Catalog, MAX_PAIRS, NO_NAME};
use crate::{Location, Span, grow};

/// Ranges beyond these limits have their times, and no list of kernels.
const MAX_PATHS: usize = 1 << 18;
const MAX_DEPTH: usize = 256;
const MAX_OPEN_PROCESS_KINDS: usize = 16;

/// The kinds of the ranges around something, each once. Path 0 is empty.
#[derive(Clone, Copy)]
struct Path {
    outer: u32,
    kind: u32,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Launched {
    all: u64,
    /// Without copies and collectives.
    compute: u64,
}

impl Launched {
    #[inline]
    fn add(&mut self, other: Self) {
        grow(&mut self.all, other.all);
        grow(&mut self.compute, other.compute);
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct OpenRange {
    end: u64,
    start: u64,
    kind: u32,
    path: u32,
    counts: bool,
    is_inside_own_kind: bool,
    inner: u64,
    launched: Launched,
    /// The time in calls that may wait for a GPU or for other ranks.
    pub waited: u64,
}

pub struct Ranges {
    process: usize,
    paths: Vec<Path>,
    /// What a path becomes inside a kind of range, and whether it had that kind.
    steps: FxHashMap<(u32, u32), (u32, bool)>,
    /// The count and the time of work, by its path and its name.
    work: FxHashMap<(u32, u32), [u64; 2]>,
    /// All work so far. A process range notes this when it begins.
    launched: Launched,
    /// With their threads and their keys in `process_kinds`, the next to end first.
    process_ranges: BinaryHeap<Reverse<(OpenRange, u32, u64)>>,
    /// The kinds of the open process ranges, in the order in which those began.
    process_kinds: BTreeMap<u64, u32>,
    /// How many of each kind are open, and the kind's path.
    open_kinds: BTreeMap<u32, (u64, u32)>,
    begun: u64,
}

impl Ranges {
    pub fn new(process: usize) -> Self {
        Self {
            process,
            paths: vec![Path {
                outer: 0,
                kind: NO_NAME,
            }],
            steps: FxHashMap::default(),
            work: FxHashMap::default(),
            launched: Launched::default(),
            process_ranges: BinaryHeap::new(),
            process_kinds: BTreeMap::new(),
            open_kinds: BTreeMap::new(),
            begun: 0,
        }
    }

    fn kinds(&self, path: u32) -> impl Iterator<Item = u32> {
        let at = |path: u32| (path != 0).then(|| self.paths[path as usize]);
        std::iter::successors(at(path), move |it| at(it.outer)).map(|it| it.kind)
    }

    #[inline]
    pub fn enter(
        &mut self,
        outer: Option<&OpenRange>,
        span: Span,
        kind: u32,
        counts: bool,
    ) -> OpenRange {
        let outer = outer.map_or(0, |it| it.path);
        let (path, is_inside_own_kind) = match self.steps.get(&(outer, kind)) {
            Some(&step) => step,
            None => self.add_step(outer, kind),
        };
        OpenRange {
            start: span.start_ns,
            end: span.end_ns,
            kind,
            path,
            counts,
            is_inside_own_kind,
            ..OpenRange::default()
        }
    }

    fn add_step(&mut self, outer: u32, kind: u32) -> (u32, bool) {
        let mut step = (outer, self.kinds(outer).any(|it| it == kind));
        if self.steps.len() < MAX_PATHS {
            if !step.1 && self.kinds(outer).count() < MAX_DEPTH {
                step.0 = self.paths.len() as u32;
                self.paths.push(Path { outer, kind });
            }
            self.steps.insert((outer, kind), step);
        }
        step
    }

    #[inline]
    pub fn leave(
        &self,
        range: OpenRange,
        outer: Option<&mut OpenRange>,
        thread: u32,
        catalog: &mut Catalog,
    ) {
        let span = Span::new(range.start, range.end);
        let (duration, entry) = (
            span.duration(),
            &mut catalog.ranges.entries[range.kind as usize],
        );
        let mut is_part_of_another = range.is_inside_own_kind;
        if let Some(outer) = outer {
            is_part_of_another &= outer.counts;
            grow(&mut outer.inner, duration);
            grow(&mut outer.waited, range.waited);
            outer.launched.add(range.launched);
        }
        if !range.counts {
            return;
        }
        grow(
            &mut entry.cost.self_ns,
            duration.saturating_sub(range.inner),
        );
        if !is_part_of_another {
            let location = Location {
                process: self.process,
                device: None,
                thread: Some(thread),
                span,
            };
            entry.cost.time.add(duration);
            entry.cost.gpu.add(range.launched.all);
            entry.own_compute.add(range.launched.compute, location);
            entry
                .own_host
                .add(duration.saturating_sub(range.waited), location);
        }
    }

    #[inline]
    pub fn add_work(
        &mut self,
        innermost: Option<&mut OpenRange>,
        name: u32,
        all: u64,
        compute: u64,
    ) {
        let launched = Launched { all, compute };
        self.launched.add(launched);
        let own = innermost.map(|range| {
            range.launched.add(launched);
            range.path
        });
        let of_process = self.open_kinds.values().take(MAX_OPEN_PROCESS_KINDS);
        for path in own.into_iter().chain(of_process.map(|it| it.1)) {
            add_pair(&mut self.work, (path, name), [1, all]);
        }
    }

    pub fn begin_process_range(&mut self, span: Span, kind: u32, counts: bool, thread: u32) {
        let mut range = self.enter(None, span, kind, counts);
        range.launched = self.launched;
        self.begun += 1;
        self.open_kinds.entry(kind).or_insert((0, range.path)).0 += 1;
        self.process_kinds.insert(self.begun, kind);
        self.process_ranges
            .push(Reverse((range, thread, self.begun)));
    }

    #[inline]
    pub fn next_process_end(&self) -> Option<u64> {
        self.process_ranges
            .peek()
            .map(|Reverse((range, ..))| range.end)
    }

    pub fn end_process_range(&mut self, catalog: &mut Catalog) {
        let Some(Reverse((mut range, thread, key))) = self.process_ranges.pop() else {
            return;
        };
        self.process_kinds.remove(&key);
        match self.open_kinds.get_mut(&range.kind) {
            Some((count @ 2.., _)) => *count -= 1,
            _ => drop(self.open_kinds.remove(&range.kind)),
        }
        range.launched = Launched {
            all: self.launched.all - range.launched.all,
            compute: self.launched.compute - range.launched.compute,
        };
        // It has no thread whose waits could be taken out, so it says nothing of the host's speed.
        range.waited = u64::MAX;
        self.leave(range, None, thread, catalog);
    }

    #[inline]
    pub fn latest_process_range(&self) -> u32 {
        self.process_kinds
            .last_key_value()
            .map_or(NO_NAME, |it| *it.1)
    }

    pub fn finish(&self, catalog: &mut Catalog) {
        for (&(path, name), &amounts) in &self.work {
            for kind in self.kinds(path) {
                add_pair(&mut catalog.kernels_in_ranges, (kind, name), amounts);
            }
        }
    }
}

#[inline]
fn add_pair(pairs: &mut FxHashMap<(u32, u32), [u64; 2]>, key: (u32, u32), [count, time]: [u64; 2]) {
    if let Some(sums) = pairs.get_mut(&key) {
        sums[0] += count;
        grow(&mut sums[1], time);
    } else if pairs.len() < MAX_PAIRS {
        pairs.insert(key, [count, time]);
    }
}
