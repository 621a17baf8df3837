//! The work on one queue that completes with a signal of ours, and the pool of those signals.

use super::Queue;
use crate::completion::{self, Finished, Work};
use crate::losses::Loss;
use crate::session::Session;
use rocscope_hsa::{Interval, Signal, Timeline};
use std::collections::VecDeque;
use std::mem;

/// How much finished work may wait for a slow tool, beyond what the ring holds.
const BACKLOG: usize = 16384;
/// Packets without the barrier bit may overtake each other, but rarely this many.
const OVERTAKEN: usize = 16;

/// How far to look for finished work.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    Oldest,
    Everything,
}

/// Where a packet stands in its queue.
#[derive(Clone, Copy)]
pub struct Place {
    pub index: u64,
    pub waits_for_earlier: bool,
    /// If not, the GPU may have read the packet before it got our signal.
    pub was_held: bool,
}

struct Running {
    signal: Signal,
    place: Place,
    work: Work,
}

/// The launching threads' side.
#[derive(Default)]
pub struct Launched {
    running: VecDeque<Running>,
    spare_signals: Vec<Signal>,
    signals_made: usize,
    signal_limit: usize,
}

impl Launched {
    pub fn fit(&mut self, ring_size: u32) {
        self.signal_limit = ring_size as usize + BACKLOG;
    }

    pub fn is_empty(&self) -> bool {
        self.running.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Work> {
        self.running.iter().map(|running| &running.work)
    }
}

/// The harvester's side.
#[derive(Default)]
pub struct Watched {
    running: VecDeque<Running>,
    /// Changes places with `Launched::running`.
    arrivals: VecDeque<Running>,
    freed_signals: Vec<Signal>,
    /// Every packet below this index has finished.
    finished_below: u64,
}

impl Watched {
    pub fn is_empty(&self) -> bool {
        self.running.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Work> {
        self.running.iter().map(|running| &running.work)
    }

    /// Moves finished work to `batch`, with its times still in ticks.
    fn collect(&mut self, depth: Depth, batch: &mut Vec<Finished>) {
        let mut waiting = 0;
        let mut finished_below = self.finished_below;
        while let Some(&Running { signal, place, .. }) = self.running.get(waiting) {
            let outcome = if signal.value() < 1 {
                if place.waits_for_earlier {
                    finished_below = finished_below.max(place.index);
                }
                Some(signal.ticks())
                    .filter(|&ticks| Timeline::is_measured(ticks))
                    .ok_or(Loss::NoTimes)
            } else if !place.was_held && place.index < self.finished_below {
                Err(Loss::OutOfReach)
            } else if depth == Depth::Oldest && waiting == OVERTAKEN {
                break;
            } else {
                waiting += 1;
                continue;
            };
            self.free(signal);
            if let Some(running) = self.running.remove(waiting) {
                batch.push((running.work, outcome));
            }
        }
        self.finished_below = finished_below;
    }

    fn free(&mut self, signal: Signal) {
        signal.reset(1);
        self.freed_signals.push(signal);
    }
}

impl Queue {
    /// The signal that the work's packet must get. `None` if the work was counted as lost instead.
    #[inline(always)]
    pub(super) fn track(&self, session: &Session, place: Place, work: Work) -> Option<Signal> {
        let mut state = self.state.lock();
        let signal = match state.launched.spare_signals.pop() {
            Some(signal) => signal,
            None => {
                drop(state);
                let Some(signal) = self.another_signal(session) else {
                    work.lose(Loss::NoResources);
                    return None;
                };
                state = self.state.lock();
                signal
            }
        };
        state.launched.running.push_back(Running {
            signal,
            place,
            work,
        });
        drop(state);
        completion::wake();
        Some(signal)
    }

    #[cold]
    fn another_signal(&self, session: &Session) -> Option<Signal> {
        let has_room = || {
            let pool = &self.state.lock().launched;
            !pool.spare_signals.is_empty() || pool.signals_made < pool.signal_limit
        };
        if !completion::make_room(has_room) {
            return None;
        }
        let spare = self.state.lock().launched.spare_signals.pop();
        spare.or_else(|| {
            let signal = session.runtime.quiet_signal(1)?;
            self.state.lock().launched.signals_made += 1;
            Some(signal)
        })
    }

    /// Puts finished work into `batch`, which is empty. The caller keeps HSA from shutting down.
    pub fn harvest(&self, session: &Session, depth: Depth, batch: &mut Vec<Finished>) {
        let watched = &mut *self.watched.lock();
        let agent = {
            let mut state = self.state.lock();
            mem::swap(&mut state.launched.running, &mut watched.arrivals);
            state.identity.hsa_agent
        };
        if watched.running.is_empty() {
            mem::swap(&mut watched.running, &mut watched.arrivals);
        }
        watched.running.append(&mut watched.arrivals);
        watched.collect(depth, batch);
        if batch.is_empty() {
            return;
        }
        self.state
            .lock()
            .launched
            .spare_signals
            .append(&mut watched.freed_signals);

        let measured = batch.iter().filter_map(|(_, ticks)| ticks.ok());
        let span = measured.reduce(|span, ticks| Interval {
            start: span.start.min(ticks.start),
            end: span.end.max(ticks.end),
        });
        let timeline = span.and_then(|span| session.runtime.timeline(agent, span));
        for (_, outcome) in batch {
            let place = |ticks| timeline.as_ref()?.place(ticks);
            *outcome = outcome.and_then(|ticks| place(ticks).ok_or(Loss::NoTimes));
        }
    }

    /// All the work of a queue that has been destroyed.
    pub(super) fn take_running(&self, session: &Session) -> Vec<Finished> {
        let mut batch = Vec::new();
        self.harvest(session, Depth::Everything, &mut batch);
        let mut watched = self.watched.lock();
        while let Some(running) = watched.running.pop_front() {
            watched.free(running.signal);
            batch.push((running.work, Err(Loss::Unfinished)));
        }
        watched.finished_below = 0;
        batch
    }

    /// Runs under locks.
    pub fn for_each_running(&self, visit: impl FnMut(&Work)) {
        let (watched, state) = (self.watched.lock(), self.state.lock());
        watched.iter().chain(state.launched.iter()).for_each(visit);
    }
}
