//! How long each GPU was busy and idle.
//!
//! Only recorded time counts: from a GPU's first work to its last, less the gaps between capture
//! windows. A window reaches on until the work launched in it has ended.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;
use std::path::PathBuf;

use crate::{Activity, Event, Process, Sorter, State};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Utilization {
    /// The time in which finished work ran. Work that overlaps counts once.
    pub busy: u64,
    /// The time in which nothing ran. It stops where unfinished work began.
    pub idle: u64,
    /// The sum of the work's durations, in which work that overlaps counts twice.
    pub work: u64,
}

/// The work that was launched in one recorded span.
#[derive(Clone, Copy)]
struct Launched {
    first_start: u64,
    first_queued: u64,
    last_end: u64,
}

#[derive(Default)]
struct Gpu {
    /// By the number of recorded spans that had begun.
    launched: BTreeMap<usize, Launched>,
    unfinished_from: Option<u64>,
}

/// Finds the [`Utilization`] of one process's GPUs. The view's span counts, and its kernel filter does not.
pub struct UtilizationMeter {
    recorded: Vec<Range<u64>>,
    selected: Range<u64>,
    gpus: BTreeMap<u64, Gpu>,
    /// Each piece of work's device, start and end, within the selection.
    work: Sorter<3>,
}

impl UtilizationMeter {
    /// What does not fit in memory is sorted in `scratch_folder`.
    pub fn new(process: &Process, scratch_folder: PathBuf) -> Self {
        let has_gpu = process.tables.devices.iter().any(|device| device.is_gpu);
        let span = &process.trace().span;
        Self {
            recorded: if has_gpu {
                process.recorded()
            } else {
                Vec::new()
            },
            selected: *span.start()..*span.end(),
            gpus: BTreeMap::new(),
            work: Sorter::new(scratch_folder),
        }
    }

    /// It needs every event of one pass.
    #[inline]
    pub fn add(&mut self, event: Event) -> io::Result<()> {
        match event {
            Event::Activity(it) | Event::Excluded(it) => match it.work() {
                Some(work) => self.add_work(work.place.device, it),
                None => Ok(()),
            },
            Event::Sample(_) => Ok(()),
        }
    }

    fn add_work(&mut self, device: u64, activity: &Activity) -> io::Result<()> {
        let (gpu, start, end) = (
            self.gpus.entry(device).or_default(),
            activity.start,
            activity.end,
        );
        if activity.state != State::Finished {
            gpu.unfinished_from = Some(gpu.unfinished_from.map_or(start, |it| it.min(start)));
            return Ok(());
        }
        let queued = activity.queued_at().unwrap_or(start);
        let own = Launched {
            first_start: start,
            first_queued: queued,
            last_end: end,
        };
        let begun = self.recorded.partition_point(|span| span.start <= queued);
        let launched = gpu.launched.entry(begun).or_insert(own);
        if start < launched.first_start {
            (launched.first_start, launched.first_queued) = (start, queued);
        }
        launched.last_end = launched.last_end.max(end);
        match start.max(self.selected.start)..end.min(self.selected.end) {
            part if part.is_empty() => Ok(()),
            part => self.work.push([device, part.start, part.end]),
        }
    }

    /// By device. A GPU with no recorded time in the selection is left out.
    pub fn finish(self) -> io::Result<BTreeMap<u64, Utilization>> {
        // Each GPU's figures, the end of its work so far, and the end of its idle time.
        let mut sweeps = BTreeMap::new();
        for (&device, gpu) in &self.gpus {
            let limit = gpu
                .unfinished_from
                .unwrap_or(u64::MAX)
                .min(self.selected.end);
            let (mut idle, mut counted_to) = (0, self.selected.start);
            for span in self.counted_spans(gpu) {
                idle += span
                    .end
                    .min(limit)
                    .saturating_sub(span.start.max(counted_to));
                counted_to = counted_to.max(span.end);
            }
            sweeps.insert(
                device,
                (
                    Utilization {
                        idle,
                        ..Utilization::default()
                    },
                    0,
                    limit,
                ),
            );
        }
        self.work.drain(|[device, start, end]| {
            if let Some((it, busy_to, limit)) = sweeps.get_mut(&device) {
                let from = start.max(*busy_to);
                it.work = it.work.saturating_add(end - start);
                it.busy += end.saturating_sub(from);
                it.idle = it.idle.saturating_sub(end.min(*limit).saturating_sub(from));
                *busy_to = end.max(*busy_to);
            }
            Ok(())
        })?;
        let figures = sweeps.into_iter().map(|(device, (it, ..))| (device, it));
        Ok(figures
            .filter(|(_, it)| *it != Utilization::default())
            .collect())
    }

    /// In order of start. They cover all finished work, and may overlap.
    fn counted_spans(&self, gpu: &Gpu) -> Vec<Range<u64>> {
        let Some(first) = gpu.launched.values().map(|it| it.first_start).min() else {
            return Vec::new();
        };
        let last = gpu
            .launched
            .values()
            .map(|it| it.last_end)
            .max()
            .unwrap_or(first);
        let mut spans: Vec<_> = gpu
            .launched
            .values()
            .map(|it| it.first_start..it.last_end)
            .collect();
        for (begun, span) in (1..).zip(&self.recorded) {
            // Work that waited longer than its window had been open was behind unrecorded work.
            let behind = gpu.launched.get(&begun).filter(|it| {
                it.first_start - it.first_queued > it.first_queued.saturating_sub(span.start)
            });
            let start = behind.map_or(span.start, |launched| launched.first_start);
            spans.push(start.max(first)..span.end.min(last));
        }
        spans.retain(|span| !span.is_empty());
        spans.sort_unstable_by_key(|span| span.start);
        spans
    }
}
