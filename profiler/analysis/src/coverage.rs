//! The time in which a GPU without work counts as idle.
//!
//! Only recorded time counts: from a GPU's first work to its last, less the gaps between capture
//! windows. A window reaches on until the work launched in it has ended. Counting stops where
//! unfinished work began.

use std::collections::BTreeMap;
use std::ops::Range;

use rocscope_model::Activity;

/// The work that was launched in one recorded span.
#[derive(Clone, Copy)]
struct Launched {
    first_start: u64,
    first_queued: u64,
    last_end: u64,
}

#[derive(Default)]
pub struct CoverageBuilder {
    /// By the number of recorded spans that had begun.
    launched: BTreeMap<usize, Launched>,
    unfinished_from: Option<u64>,
}

impl CoverageBuilder {
    #[inline]
    pub fn add(&mut self, work: &Activity, recorded: &[Range<u64>]) {
        let (start, end) = (work.start, work.end);
        if !work.is_finished() {
            self.unfinished_from = Some(self.unfinished_from.map_or(start, |it| it.min(start)));
            return;
        }
        let queued = work.queued_at().unwrap_or(start);
        let begun = recorded.partition_point(|span| span.start <= queued);
        let launched = self.launched.entry(begun).or_insert(Launched {
            first_start: start,
            first_queued: queued,
            last_end: end,
        });
        if start < launched.first_start {
            (launched.first_start, launched.first_queued) = (start, queued);
        }
        launched.last_end = launched.last_end.max(end);
    }

    /// From the first finished work to the last.
    pub fn extent(&self) -> Range<u64> {
        let launched = || self.launched.values();
        let first = launched().map(|it| it.first_start).min();
        first.unwrap_or(0)..launched().map(|it| it.last_end).max().unwrap_or(0)
    }

    pub fn finish(&self, recorded: &[Range<u64>], selected: &Range<u64>) -> Coverage {
        let (extent, launched) = (self.extent(), self.launched.values());
        let mut spans: Vec<_> = launched.map(|it| it.first_start..it.last_end).collect();
        for (begun, span) in (1..).zip(recorded) {
            // Work that waited longer than its window had been open was behind unrecorded work.
            let behind = self.launched.get(&begun).filter(|it| {
                it.first_start - it.first_queued > it.first_queued.saturating_sub(span.start)
            });
            let start = behind.map_or(span.start, |launched| launched.first_start);
            spans.push(start.max(extent.start)..span.end.min(extent.end));
        }
        spans.sort_unstable_by_key(|span| span.start);
        let limit = self.unfinished_from.unwrap_or(u64::MAX).min(selected.end);
        let (mut coverage, mut counted_to, mut before) = (Vec::new(), selected.start, 0);
        for span in spans {
            let part = span.start.max(counted_to)..span.end.min(limit);
            if !part.is_empty() {
                counted_to = part.end;
                coverage.push((part.clone(), before));
                before += part.end - part.start;
            }
        }
        Coverage(coverage)
    }
}

/// Spans in order and apart, each with the length of those before it.
pub struct Coverage(Vec<(Range<u64>, u64)>);

impl Coverage {
    /// How much of the time from `start` to `end` counts.
    #[inline]
    pub fn between(&self, start: u64, end: u64) -> u64 {
        match &self.0[..] {
            [(only, _)] => end.min(only.end).saturating_sub(start.max(only.start)),
            _ => self.before(end).saturating_sub(self.before(start)),
        }
    }

    fn before(&self, time: u64) -> u64 {
        let begun = &self.0[..self.0.partition_point(|(span, _)| span.start <= time)];
        let last = begun.last();
        last.map_or(0, |(span, before)| {
            before + (time.min(span.end) - span.start)
        })
    }
}
