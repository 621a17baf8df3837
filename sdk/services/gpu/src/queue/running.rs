//! The work on one queue that completes with a signal of ours, and the pool of those signals.

use super::Queue;
use crate::completion::{self, BACKLOG, Depth, Finished, OVERTAKEN, Work};
use crate::losses::GpuLoss;
use crate::session::Session;
use rocscope_abi::hsa::hsa_agent_t;
use rocscope_hsa::{Interval, Signal, Timeline};
use std::collections::VecDeque;
use std::mem;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

struct Running {
    signal: Signal,
    work: Work,
}

/// The launching threads' side.
#[derive(Default)]
pub struct Launched {
    agent: hsa_agent_t,
    running: VecDeque<Running>,
    spare_signals: Vec<Signal>,
    signals_made: usize,
    signal_limit: usize,
}

impl Launched {
    /// The signals stay for the entry's next queue.
    pub fn fit(&mut self, agent: hsa_agent_t, ring_size: u64) {
        (self.agent, self.signal_limit) = (agent, ring_size as usize + BACKLOG);
    }

    pub fn iter(&self) -> impl Iterator<Item = &Work> {
        self.running.iter().map(|running| &running.work)
    }
}

/// The collector's side.
#[derive(Default)]
pub struct Watched {
    running: VecDeque<Running>,
    /// Changes places with `Launched::running`.
    arrivals: VecDeque<Running>,
    freed_signals: Vec<Signal>,
}

impl Watched {
    pub fn iter(&self) -> impl Iterator<Item = &Work> {
        self.running.iter().map(|running| &running.work)
    }

    /// Moves finished work to `batch`, with its times still in ticks.
    fn collect(&mut self, depth: Depth, batch: &mut Vec<Finished>) {
        let mut waiting = 0;
        while let Some(&Running { signal, .. }) = self.running.get(waiting) {
            if signal.value() < 1 {
                let ticks = Some(signal.ticks()).filter(|&ticks| Timeline::is_measured(ticks));
                self.free(signal);
                if let Some(running) = self.running.remove(waiting) {
                    batch.push((running.work, ticks.ok_or(GpuLoss::NoTimes)));
                }
            } else if depth == Depth::Oldest && waiting == OVERTAKEN {
                break;
            } else {
                waiting += 1;
            }
        }
    }

    fn free(&mut self, signal: Signal) {
        signal.reset(1);
        self.freed_signals.push(signal);
    }
}

impl Queue {
    /// The signal that the work's packet must get. `None` if the work was counted as lost instead.
    #[inline(always)]
    pub(super) fn track(&self, session: &Session, work: Work) -> Option<Signal> {
        let mut launched = self.launched.lock();
        let signal = match launched.spare_signals.pop() {
            Some(signal) => signal,
            None => {
                drop(launched);
                let Some(signal) = self.another_signal(session) else {
                    work.lose(GpuLoss::NoResources);
                    return None;
                };
                launched = self.launched.lock();
                signal
            }
        };
        launched.running.push_back(Running { signal, work });
        self.has_running.store(true, Release);
        drop(launched);
        completion::work_added();
        Some(signal)
    }

    #[cold]
    fn another_signal(&self, session: &Session) -> Option<Signal> {
        let has_room = || {
            let pool = self.launched.lock();
            !pool.spare_signals.is_empty() || pool.signals_made < pool.signal_limit
        };
        if !completion::make_room(has_room) {
            return None;
        }
        let spare = self.launched.lock().spare_signals.pop();
        spare.or_else(|| {
            let signal = session.runtime.quiet_signal(1)?;
            self.launched.lock().signals_made += 1;
            Some(signal)
        })
    }

    pub fn has_running(&self) -> bool {
        self.has_running.load(Acquire)
    }

    /// Adds finished work to `batch`. The caller keeps HSA from shutting down.
    pub fn collect(&self, session: &Session, depth: Depth, batch: &mut Vec<Finished>) {
        let watched = &mut *self.watched.lock();
        let agent = {
            let mut launched = self.launched.lock();
            mem::swap(&mut launched.running, &mut watched.arrivals);
            launched.agent
        };
        if watched.running.is_empty() {
            mem::swap(&mut watched.running, &mut watched.arrivals);
        }
        watched.running.append(&mut watched.arrivals);
        let before = batch.len();
        watched.collect(depth, batch);
        let Some(batch) = batch.get_mut(before..).filter(|new| !new.is_empty()) else {
            return;
        };
        let mut launched = self.launched.lock();
        launched.spare_signals.append(&mut watched.freed_signals);
        let has_more = !watched.running.is_empty() || !launched.running.is_empty();
        self.has_running.store(has_more, Relaxed);
        drop(launched);

        let measured = batch.iter().filter_map(|(_, ticks)| ticks.ok());
        let span = measured.reduce(|span, ticks| Interval {
            start: span.start.min(ticks.start),
            end: span.end.max(ticks.end),
        });
        let timeline = span.and_then(|span| session.runtime.timeline(agent, span));
        for (_, outcome) in &mut *batch {
            let place = |ticks| timeline.as_ref()?.place(ticks);
            *outcome = outcome.and_then(|ticks| place(ticks).ok_or(GpuLoss::NoTimes));
        }
        completion::correct_times(session.clock_offset(agent), batch);
    }

    /// All the work of a queue that has been destroyed.
    pub(super) fn take_running(&self, session: &Session) -> Vec<Finished> {
        let mut batch = Vec::new();
        self.collect(session, Depth::Everything, &mut batch);
        let mut watched = self.watched.lock();
        while let Some(running) = watched.running.pop_front() {
            watched.free(running.signal);
            batch.push((running.work, Err(GpuLoss::Unfinished)));
        }
        self.has_running.store(false, Release);
        batch
    }

    /// For when the signals are gone.
    pub(super) fn take_lists(&self) -> (Watched, Launched) {
        self.has_running.store(false, Release);
        (
            mem::take(&mut *self.watched.lock()),
            mem::take(&mut *self.launched.lock()),
        )
    }

    /// Runs under locks.
    pub fn for_each_running(&self, visit: impl FnMut(&Work)) {
        let (watched, launched) = (self.watched.lock(), self.launched.lock());
        watched.iter().chain(launched.iter()).for_each(visit);
    }
}
