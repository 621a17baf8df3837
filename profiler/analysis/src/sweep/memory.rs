//! The memory in use on each GPU.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::catalog::{Catalog, NO_NAME};
use crate::rows::{MemoryRow, Space};
use crate::{Analysis, MAX_ROWS, MemoryUse, NeverFreed, Span, Subject, grow, keep_largest, total};

/// A track has the highest and the last level of each of this many spans of time.
const BUCKETS: u64 = 2047;

#[derive(Clone, Copy)]
struct Block {
    device: u16,
    range: u32,
    /// How many kernels had been launched.
    round: u64,
    time: u64,
    bytes: u64,
    thread: u32,
}

#[derive(Default)]
struct Level {
    bytes: u64,
    allocations: u64,
    /// Its `bytes` are the whole level.
    peak: Option<Block>,
    /// The highest and the last point of each bucket.
    points: BTreeMap<u64, [[u64; 2]; 2]>,
}

pub struct Memory {
    selected: Range<u64>,
    start: u64,
    bucket: u64,
    blocks: FxHashMap<(Space, u64), Block>,
    levels: BTreeMap<u16, Level>,
}

impl Memory {
    pub fn new(subject: Subject, selected: Range<u64>) -> Self {
        let identity = subject.process.identity;
        let start = identity.start.max(selected.start);
        Self {
            start,
            bucket: identity.end.min(selected.end).saturating_sub(start) / BUCKETS + 1,
            selected,
            blocks: FxHashMap::default(),
            levels: BTreeMap::new(),
        }
    }

    pub fn add(&mut self, time: u64, row: MemoryRow, thread: u32, range: u32, round: u64) {
        if time > self.selected.end {
            return;
        }
        let block = Block {
            device: row.device,
            range,
            round,
            time,
            bytes: row.bytes,
            thread,
        };
        // A free may not know its device or its size. An allocation ends any block that had its address.
        let freed = match row.key {
            0 => (!row.allocates).then_some(block),
            key => self.blocks.remove(&(row.space, key)),
        };
        if let Some(Block { device, bytes, .. }) = freed {
            self.change(Block { device, ..block }, |level| {
                level.saturating_sub(bytes)
            });
        }
        if row.allocates && row.bytes > 0 && row.device != u16::MAX {
            self.blocks
                .extend((row.key != 0).then_some(((row.space, row.key), block)));
            self.levels.entry(row.device).or_default().allocations +=
                u64::from(time >= self.selected.start);
            self.change(block, |level| level.saturating_add(row.bytes));
        }
    }

    fn change(&mut self, cause: Block, change: impl FnOnce(u64) -> u64) {
        let Some(level) = self.levels.get_mut(&cause.device) else {
            return;
        };
        level.bytes = change(level.bytes);
        let mut now = Block {
            bytes: level.bytes,
            ..cause
        };
        // Of what came before the selection, only the level that it left counts.
        if now.time < self.selected.start {
            (now.time, now.range, level.peak) = (self.selected.start, NO_NAME, None);
            level.points.clear();
        }
        if level.peak.is_none_or(|peak| now.bytes > peak.bytes) {
            level.peak = Some(now);
        }
        let point = [now.time, now.bytes];
        let bucket = (now.time.saturating_sub(self.start) / self.bucket).min(BUCKETS);
        let [highest, last] = level.points.entry(bucket).or_insert([point; 2]);
        *last = point;
        if now.bytes > highest[1] {
            *highest = point;
        }
    }

    pub fn finish(self, subject: Subject, catalog: &Catalog, analysis: &mut Analysis) {
        let held = self
            .blocks
            .into_iter()
            .filter(|it| it.0.0 != Space::Scratch);
        let mut held: Vec<_> = held.map(|it| it.1).collect();
        held.sort_unstable_by_key(|it| (it.device, it.range, it.time));
        for (index, level) in self.levels {
            let Some(peak) = level.peak else { continue };
            let device = subject.process.tables.devices[usize::from(index)].id;
            let groups = held.chunk_by(|a, b| (a.device, a.range) == (b.device, b.range));
            let group = |blocks: &[Block]| {
                let (first, last) = (blocks[0], blocks[blocks.len() - 1]);
                NeverFreed {
                    range: catalog.range_name(first.range),
                    count: blocks.len() as u64,
                    bytes: total(blocks.iter().map(|it| it.bytes)),
                    rounds: blocks.chunk_by(|a, b| a.round == b.round).count() as u64,
                    location: subject.location(
                        Some(device),
                        last.thread,
                        Span::new(first.time, last.time),
                    ),
                }
            };
            let mut usage = MemoryUse {
                process: subject.index,
                device,
                label: subject.device_label(device),
                allocations: level.allocations,
                peak_bytes: peak.bytes,
                peak: subject.location(Some(device), peak.thread, Span::new(peak.time, peak.time)),
                peak_range: catalog.range_name(peak.range),
                never_freed_bytes: 0,
                never_freed: groups
                    .filter(|it| it[0].device == index)
                    .map(group)
                    .collect(),
                levels: level.points.into_values().flatten().collect(),
            };
            usage
                .never_freed
                .iter()
                .for_each(|it| grow(&mut usage.never_freed_bytes, it.bytes));
            keep_largest(&mut usage.never_freed, MAX_ROWS, |it| it.bytes);
            usage.levels.dedup();
            analysis.memory.push(usage);
        }
    }
}
