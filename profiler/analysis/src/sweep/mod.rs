//! Follows a process's threads and GPUs through time.
//!
//! Work is met when it is launched, and waits in its GPU's backlog until it starts. While a GPU has
//! neither running nor queued work, each launching thread keeps an account of what it does. The thread
//! that ends this state hands its account to the GPU, so idle time is divided without looking ahead.

mod gpu;
mod habits;
mod idle;
mod memory;
mod ranges;
mod thread;

use std::io;

use rustc_hash::FxHashSet;

use crate::catalog::{Catalog, NO_NAME};
use crate::rows::{CallClass, MAX_TIME, Row, WorkKind, WorkRow};
use crate::survey::Survey;
use crate::{Analysis, HabitKind, IdleCause, Span, Subject};
use gpu::{Gpu, Launch, WorkClass};
use memory::Memory;
use ranges::Ranges;
use thread::Thread;

/// A shorter copy may end before its call returns without having held that up.
const MIN_BLOCKING_COPY: u64 = 20_000;

struct Sweep<'a> {
    subject: Subject<'a>,
    catalog: &'a mut Catalog,
    threads: Vec<Thread>,
    /// The positions of the threads that launch work.
    launchers: Vec<usize>,
    gpus: Vec<Gpu>,
    places: Vec<(usize, Option<u64>)>,
    /// When each place's work so far will have ended.
    place_ends: Vec<u64>,
    /// The streams whose next work waits for an event.
    waiting_streams: FxHashSet<u64>,
    ranges: Ranges,
    memory: Memory,
    kernels_launched: u64,
    /// A range around a collective also has the kernels that pack its data, so its name is a last resort.
    ranges_name_collectives: bool,
}

pub fn run(
    subject: Subject,
    Survey { rows, layout, .. }: Survey,
    catalog: &mut Catalog,
    analysis: &mut Analysis,
) -> io::Result<()> {
    let span = &subject.process.trace().span;
    let selected = *span.start()..*span.end();
    let gpus = layout.gpus.iter();
    let gpus = gpus.map(|(device, it)| Gpu::new(*device, it, &layout.recorded, &selected));
    let threads = layout.threads.iter();
    let mut sweep = Sweep {
        subject,
        catalog,
        threads: threads
            .map(|&(id, launches)| Thread::new(id, launches))
            .collect(),
        launchers: (0..layout.threads.len())
            .filter(|&it| layout.threads[it].1)
            .collect(),
        gpus: gpus.collect(),
        place_ends: vec![0; layout.places.len()],
        places: layout.places,
        waiting_streams: FxHashSet::default(),
        ranges: Ranges::new(subject.index),
        memory: Memory::new(subject, selected),
        kernels_launched: 0,
        ranges_name_collectives: !layout.has_collectives,
    };
    rows.drain(|row| {
        let (time, thread, row) = Row::unpack(row);
        sweep.add(time, thread as usize, row);
        Ok(())
    })?;
    sweep.finish(analysis);
    Ok(())
}

impl Sweep<'_> {
    #[inline]
    fn add(&mut self, time: u64, thread: usize, row: Row) {
        self.end_process_ranges(time);
        self.gpus.iter_mut().for_each(|gpu| gpu.advance(time));
        // A launch at the very end of a call is still inside it.
        let is_interval = matches!(row, Row::Range { .. } | Row::Call { .. });
        self.advance_thread(thread, time, time + u64::from(is_interval));
        match row {
            Row::Range {
                end,
                name,
                nests,
                counts,
            } => {
                let span = Span::new(time, end);
                if nests {
                    self.threads[thread].enter_range(
                        span,
                        name,
                        counts,
                        &mut self.ranges,
                        self.catalog,
                    );
                } else {
                    self.advance_launchers(time);
                    let id = self.threads[thread].id;
                    self.ranges.begin_process_range(span, name, counts, id);
                }
            }
            Row::Call {
                end,
                name,
                class,
                stream,
            } => {
                if class == CallClass::StreamWaitsForEvent {
                    self.waiting_streams.insert(stream);
                }
                self.threads[thread].enter_call(Span::new(time, end), name, class);
            }
            Row::Work(work) => self.launch(time, thread, work),
            Row::Memory(change) => {
                let thread = &self.threads[thread];
                let range = thread.label(&self.ranges).range;
                (self.memory).add(time, change, thread.id, range, self.kernels_launched);
            }
        }
    }

    #[inline]
    fn advance_thread(&mut self, thread: usize, time: u64, ended_before: u64) {
        let (gpus, ranges) = (&self.gpus, &mut self.ranges);
        self.threads[thread].advance(time, ended_before, gpus, ranges, self.catalog);
    }

    /// A process range names what threads without ranges do, so their accounts must be up to date.
    fn advance_launchers(&mut self, time: u64) {
        for index in 0..self.launchers.len() {
            self.advance_thread(self.launchers[index], time, time);
        }
    }

    #[inline]
    fn end_process_ranges(&mut self, time: u64) {
        while let Some(end) = self.ranges.next_process_end().filter(|&end| end < time) {
            self.gpus.iter_mut().for_each(|gpu| gpu.advance(end));
            self.advance_launchers(end);
            self.ranges.end_process_range(self.catalog);
        }
    }

    #[inline]
    fn launch(&mut self, time: u64, thread: usize, work: WorkRow) {
        let place = usize::from(work.place);
        let ((gpu_index, stream), thread) = (self.places[place], &mut self.threads[thread]);
        let (gpu, frame) = (&mut self.gpus[gpu_index], thread.innermost());
        let entry = &mut self.catalog.kernels.entries[work.name as usize];
        let is_collective = entry.is_collective
            || frame.in_collective_call
            || frame.in_collective_range && self.ranges_name_collectives;
        let class = match work.kind {
            WorkKind::Kernel if is_collective => WorkClass::Collective,
            WorkKind::Kernel => WorkClass::Compute,
            WorkKind::OnDevice => WorkClass::Transfer(None),
            WorkKind::ToDevice | WorkKind::ToHost => WorkClass::Transfer({
                let has_blocked = frame.class == CallClass::AsynchronousCopy
                    && frame.end >= work.end
                    && work.end - work.start >= MIN_BLOCKING_COPY;
                if frame.class == CallClass::Copy {
                    Some(HabitKind::BlockingCopies)
                } else {
                    (entry.is_pageable || has_blocked).then_some(HabitKind::PageableCopies)
                }
            }),
        };
        let span = Span::new(work.start, work.end);
        if work.counts {
            let compute = if class == WorkClass::Compute {
                span.duration()
            } else {
                0
            };
            let location = self.subject.location(Some(gpu.device), thread.id, span);
            entry.own_compute.add(compute, location);
            (self.ranges).add_work(
                thread.innermost_range(),
                work.name,
                span.duration(),
                compute,
            );
        }
        if work.kind == WorkKind::Kernel {
            self.kernels_launched += 1;
            thread.count_habits(&mut gpu.habits);
        }
        let follows_event = !self.waiting_streams.is_empty()
            && stream.is_some_and(|stream| self.waiting_streams.remove(&stream));
        let mut others = self.place_ends.iter().enumerate();
        let waits_for_stream = follows_event && others.any(|(it, &end)| it != place && end > time);
        self.place_ends[place] = self.place_ends[place].max(work.end);
        if gpu.is_starved(time) {
            gpu.take_account(time, thread.account(gpu_index, gpu.busy_to()));
        }
        gpu.queue(Launch {
            span,
            queued: time,
            name: work.name,
            thread: thread.id,
            range: thread.label(&self.ranges).range,
            class,
            is_in_graph: work.is_in_graph,
            goes_to_host: work.kind == WorkKind::ToHost,
            waits_for_stream,
        });
    }

    fn finish(mut self, analysis: &mut Analysis) {
        let after_all = MAX_TIME + 1;
        self.end_process_ranges(after_all);
        self.gpus.iter_mut().for_each(|gpu| gpu.advance(after_all));
        for thread in 0..self.threads.len() {
            self.advance_thread(thread, after_all, after_all);
        }
        self.ranges.finish(self.catalog);
        self.gpus.sort_by_key(|gpu| {
            let device = self.subject.process.tables.device(gpu.device);
            (device.map(|it| it.type_index), gpu.device)
        });
        for gpu in self.gpus {
            gpu.finish(self.subject, self.catalog, analysis);
        }
        self.memory.finish(self.subject, self.catalog, analysis);
    }
}

/// What a thread is doing, or why queued work has not started.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Label {
    cause: IdleCause,
    class: CallClass,
    call: u32,
    range: u32,
}

impl Label {
    /// Outside all calls.
    fn new(cause: IdleCause, range: u32) -> Self {
        Self {
            cause,
            class: CallClass::None,
            call: NO_NAME,
            range,
        }
    }
}
