//! The division of one gap among its causes, and the sums over a GPU's gaps.

use rustc_hash::FxHashMap;

use super::Label;
use super::gpu::Launch;
use crate::catalog::{Catalog, NO_NAME};
use crate::rows::CallClass;
use crate::{
    Durations, Gap, GpuTime, IdleCause, IdlePart, IdleTotal, Location, MAX_ROWS, Span, Subject,
    grow, keep_largest,
};

const GAPS_LISTED: usize = 10;
const PARTS_OF_A_GAP: usize = 5;
/// Further labels are known only by their cause.
const MAX_LABELS: usize = 1 << 16;

/// How the time of one gap was spent.
#[derive(Default)]
pub struct Account {
    since: u64,
    parts: Vec<(Label, u64)>,
    /// How many parts there were when equal labels were last merged.
    merged: usize,
    pub by_cause: [u64; IdleCause::ALL.len()],
    /// The call in which the thread was when the GPU ran out of work, and for how long it had been.
    pub drained_in: (CallClass, u64),
}

impl Account {
    /// Forgets what is about another gap than the one that began at `since`.
    #[inline]
    pub fn open(&mut self, since: u64) -> &mut Self {
        if self.since != since {
            self.clear();
            self.since = since;
        }
        self
    }

    #[inline]
    pub fn clear(&mut self) {
        self.parts.clear();
        (self.merged, self.by_cause, self.drained_in) = Default::default();
    }

    #[inline]
    pub fn add(&mut self, label: Label, time: u64) {
        if time == 0 {
            return;
        }
        self.by_cause[label.cause as usize] += time;
        self.parts.push((label, time));
        if self.parts.len() > 2 * self.merged + 256 {
            self.merge();
        }
    }

    #[inline]
    fn merge(&mut self) {
        if self.parts.len() > 2 * MAX_LABELS {
            self.parts[MAX_LABELS..]
                .iter_mut()
                .for_each(|it| it.0 = Label::new(it.0.cause, NO_NAME));
        }
        self.parts.sort_unstable_by_key(|it| it.0);
        self.parts.dedup_by(|later, earlier| {
            let is_same = later.0 == earlier.0;
            earlier.1 += if is_same { later.1 } else { 0 };
            is_same
        });
        self.merged = self.parts.len();
    }

    #[inline]
    pub fn total(&self) -> u64 {
        self.by_cause.iter().sum()
    }

    #[inline]
    pub fn in_calls(&self, class: CallClass) -> u64 {
        let parts = self.parts.iter().filter(|it| it.0.class == class);
        parts.map(|it| it.1).sum()
    }

    /// The range in which most of the time in such calls was spent.
    pub fn range_of(&self, class: CallClass) -> Option<u32> {
        let parts = self.parts.iter().filter(|it| it.0.class == class);
        parts.max_by_key(|it| it.1).map(|it| it.0.range)
    }
}

#[derive(Default)]
struct PartTotal {
    total: u64,
    /// Its largest share of one gap, that gap, and the thread.
    largest: (u64, Span, u32),
}

struct LongGap {
    span: Span,
    idle: u64,
    after: u32,
    before: Launch,
    parts: Vec<(Label, u64)>,
}

#[derive(Default)]
pub struct IdleTime {
    causes: [Durations; IdleCause::ALL.len()],
    parts: FxHashMap<Label, PartTotal>,
    longest: Vec<LongGap>,
}

impl IdleTime {
    /// `after` is the name of the work before the gap.
    #[inline]
    pub fn add(&mut self, span: Span, gap: &mut Account, after: u32, before: &Launch) {
        let idle = gap.total();
        if idle == 0 {
            return;
        }
        for (cause, &time) in self
            .causes
            .iter_mut()
            .zip(&gap.by_cause)
            .filter(|it| *it.1 > 0)
        {
            cause.add(time);
        }
        gap.merge();
        for &(mut label, time) in &gap.parts {
            if self.parts.len() >= MAX_LABELS && !self.parts.contains_key(&label) {
                label = Label::new(label.cause, NO_NAME);
            }
            let part = self.parts.entry(label).or_default();
            part.total += time;
            if time > part.largest.0 {
                part.largest = (time, span, before.thread);
            }
        }
        if self
            .longest
            .get(GAPS_LISTED - 1)
            .is_none_or(|it| it.idle < idle)
        {
            let mut parts = gap.parts.clone();
            keep_largest(&mut parts, PARTS_OF_A_GAP, |it| it.1);
            self.longest.push(LongGap {
                span,
                idle,
                after,
                before: *before,
                parts,
            });
            keep_largest(&mut self.longest, GAPS_LISTED, |it| it.idle);
        }
    }

    pub fn finish(self, subject: Subject, catalog: &mut Catalog, gpu: &mut GpuTime) {
        let mut parts: Vec<_> = self.parts.into_iter().collect();
        parts.sort_unstable_by_key(|(label, it)| (!it.total, *label));
        for (label, part) in &parts {
            if let Some(range) = catalog.ranges.entries.get_mut(label.range as usize) {
                grow(&mut range.cost.idle_ns, part.total);
            }
        }
        let device = Some(gpu.device);
        let named = |label: Label, total_ns: u64, location: Location| IdlePart {
            cause: label.cause,
            call: catalog.call_name(label.call),
            range: catalog.range_name(label.range),
            total_ns,
            location,
        };
        for (label, PartTotal { total, largest }) in parts.into_iter().take(MAX_ROWS) {
            let location = subject.location(device, largest.2, largest.1);
            gpu.idle_parts.push(named(label, total, location));
        }
        for gap in self.longest {
            let location = subject.location(device, gap.before.thread, gap.span);
            let parts = gap.parts.iter();
            gpu.longest_gaps.push(Gap {
                location,
                idle_ns: gap.idle,
                after: catalog.kernel_name(gap.after),
                before: catalog.kernel_name(gap.before.name),
                parts: parts
                    .map(|&(label, time)| named(label, time, location))
                    .collect(),
            });
        }
        for (cause, time) in IdleCause::ALL.into_iter().zip(self.causes) {
            gpu.idle_ns += time.sum;
            gpu.idle_causes
                .extend((time.sum > 0).then_some(IdleTotal { cause, time }));
        }
        keep_largest(&mut gpu.idle_causes, usize::MAX, |it| it.time.sum);
    }
}
