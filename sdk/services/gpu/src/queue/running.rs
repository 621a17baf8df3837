//! The work on one queue that completes with a signal of ours, and the pool of those signals.

use super::{Queue, poller};
use crate::completion::{self, BACKLOG, Depth, Finished, OVERTAKEN, Work};
use crate::losses::GpuLoss;
use crate::session::HsaSession;
use rocscope_abi::hsa::hsa_agent_t;
use rocscope_hsa::{HsaRuntime, Interval, Signal, Timeline};
use rocscope_sync::memory;
use std::collections::VecDeque;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::{mem, ptr};

/// How many signals ahead of the one that is read are being fetched.
const PREFETCHED: usize = 8;

struct Running {
    signal: Signal,
    /// The program's shared signal, until it has been told.
    theirs: Option<Signal>,
    work: Work,
}

/// Completes shared signals for dispatches that have finished. Neighbours take one step together,
/// since each step is a system call.
struct Relaying<'a> {
    runtime: &'a HsaRuntime,
    queue: &'a Queue,
    pending: Option<(Signal, i64)>,
}

impl Relaying<'_> {
    #[inline]
    fn add(&mut self, finished: &mut Running) {
        let Some(theirs) = finished.theirs.take() else {
            return;
        };
        if self.pending.is_some_and(|(signal, _)| signal != theirs) {
            self.flush();
        }
        theirs.set_ticks(finished.signal.ticks());
        self.pending.get_or_insert((theirs, 0)).1 += 1;
    }

    fn flush(&mut self) {
        if let Some((signal, count)) = self.pending.take() {
            self.runtime.subtract(signal, count);
            self.queue.relays.fetch_sub(count as usize, SeqCst);
        }
    }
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
    fn collect(&mut self, depth: Depth, relaying: &mut Relaying, batch: &mut Vec<Finished>) {
        let mut waiting = 0;
        loop {
            // The GPU has written that line, and it will soon be read and reset.
            (self.running.get(waiting + PREFETCHED)).inspect(|it| it.signal.prefetch());
            let Some(running) = self.running.get_mut(waiting) else {
                break;
            };
            let signal = running.signal;
            if signal.value() < 1 {
                relaying.add(running);
                let ticks = Some(signal.ticks()).filter(|&ticks| Timeline::is_measured(ticks));
                self.free(signal);
                if let Some(running) = super::take_at(&mut self.running, waiting) {
                    batch.push((running.work, ticks.ok_or(GpuLoss::NoTimes)));
                }
            } else if depth == Depth::Oldest && waiting == OVERTAKEN {
                break;
            } else {
                waiting += 1;
            }
        }
    }

    /// Returns whether any had finished.
    fn relay(&mut self, relaying: &mut Relaying) -> bool {
        let (mut has_relayed, mut waiting) = (false, 0);
        for running in self.running.iter_mut().filter(|it| it.theirs.is_some()) {
            if running.signal.value() < 1 {
                relaying.add(running);
                has_relayed = true;
            } else if has_relayed && waiting >= OVERTAKEN {
                break;
            } else {
                waiting += 1;
            }
        }
        has_relayed
    }

    fn free(&mut self, signal: Signal) {
        signal.reset(1);
        self.freed_signals.push(signal);
    }
}

impl Queue {
    /// The signal that the work's packet must get in place of `theirs`. `None` if the work was
    /// counted as lost instead.
    #[inline(always)]
    pub(super) fn track(
        &self,
        session: &HsaSession,
        work: Work,
        theirs: Option<Signal>,
    ) -> Option<Signal> {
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
        if theirs.is_some() {
            self.relays.fetch_add(1, SeqCst);
            poller::wake();
        }
        launched.running.push_back(Running {
            signal,
            theirs,
            work,
        });
        if !self.has_running() {
            self.has_running.store(true, Release);
        }
        let next = launched
            .running
            .back()
            .map(|last| ptr::from_ref(last).wrapping_add(2));
        drop(launched);
        // The collector's core has had those lines, and the next unlocking would wait for them.
        next.inspect(|&next| memory::prefetch_for_writing(next));
        completion::work_added();
        Some(signal)
    }

    #[cold]
    fn another_signal(&self, session: &HsaSession) -> Option<Signal> {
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

    pub(super) fn has_relays(&self) -> bool {
        self.relays.load(SeqCst) != 0
    }

    /// Moves newly launched work to the collector's side, and returns the queue's GPU.
    fn take_launched(&self, watched: &mut Watched) -> hsa_agent_t {
        let agent = {
            let mut launched = self.launched.lock();
            mem::swap(&mut launched.running, &mut watched.arrivals);
            launched.agent
        };
        if watched.running.is_empty() {
            mem::swap(&mut watched.running, &mut watched.arrivals);
        }
        watched.running.append(&mut watched.arrivals);
        agent
    }

    fn relaying<T>(&self, session: &HsaSession, find: impl FnOnce(&mut Relaying) -> T) -> T {
        let mut relaying = Relaying {
            runtime: &session.runtime,
            queue: self,
            pending: None,
        };
        let result = find(&mut relaying);
        relaying.flush();
        result
    }

    /// Completes the program's shared signals, whether or not any tool takes records. Returns
    /// whether it did. The caller keeps HSA from shutting down.
    pub(super) fn relay_finished(&self, session: &HsaSession) -> bool {
        let watched = &mut *self.watched.lock();
        self.take_launched(watched);
        self.relaying(session, |relaying| watched.relay(relaying))
    }

    /// Adds finished work to `batch`. The caller keeps HSA from shutting down.
    pub fn collect(&self, session: &HsaSession, depth: Depth, batch: &mut Vec<Finished>) {
        let watched = &mut *self.watched.lock();
        let (agent, before) = (self.take_launched(watched), batch.len());
        self.relaying(session, |relaying| watched.collect(depth, relaying, batch));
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
    pub(super) fn take_running(&self, session: &HsaSession) -> Vec<Finished> {
        let mut batch = Vec::new();
        self.collect(session, Depth::Everything, &mut batch);
        let mut watched = self.watched.lock();
        while let Some(running) = watched.running.pop_front() {
            watched.free(running.signal);
            batch.push((running.work, Err(GpuLoss::Unfinished)));
        }
        self.has_running.store(false, Release);
        self.relays.store(0, SeqCst);
        batch
    }

    /// For when the signals are gone.
    pub(super) fn take_lists(&self) -> (Watched, Launched) {
        self.has_running.store(false, Release);
        self.relays.store(0, SeqCst);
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
