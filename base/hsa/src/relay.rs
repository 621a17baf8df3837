//! Timing copies with a signal of our own, and passing their completion on to the program's.

use crate::{Interval, Runtime, Signal};
use rocscope_sync::Lock;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// How many of the program's signals can still be asked for the times of a relayed copy.
const REMEMBERED: usize = 256;

#[derive(Default)]
pub(crate) struct Shared {
    spare_signals: Lock<Vec<Signal>>,
    times: Lock<VecDeque<(Signal, Interval)>>,
    has_times: AtomicBool,
}

impl Shared {
    fn remember(&self, signal: Signal, ticks: Interval) {
        let mut times = self.times.lock();
        times.truncate(REMEMBERED - 1);
        times.push_front((signal, ticks));
        self.has_times.store(true, Relaxed);
    }

    /// The signal is about to serve another copy.
    pub fn forget(&self, signal: Signal) {
        if self.has_times.load(Relaxed) {
            self.times.lock().retain(|&(known, _)| known != signal);
        }
    }

    /// What the runtime would have left in the program's signal: the times of its last copy.
    pub fn recall(&self, signal: Signal) -> Option<Interval> {
        let times = self.has_times.load(Relaxed).then(|| self.times.lock())?;
        let its_copies = times.iter().filter(|&&(known, _)| known == signal);
        its_copies
            .map(|&(_, ticks)| ticks)
            .max_by_key(|ticks| ticks.end)
    }
}

/// Stands in for the program's completion signal. Drop it if the runtime refuses the copy.
pub struct Relay {
    runtime: &'static Runtime,
    ours: Signal,
    theirs: Signal,
    count: i64,
}

impl Relay {
    /// For work that would take `count` from `theirs`. `None` if no signal can be made.
    pub fn new(runtime: &'static Runtime, theirs: Signal, count: i64) -> Option<Self> {
        let spare = runtime.relays.spare_signals.lock().pop();
        let ours = spare.or_else(|| runtime.waking_signal(count))?;
        // Not when it is put back: a wrapper beneath ours may not have seen it finish yet.
        runtime.store(ours, count);
        Some(Self {
            runtime,
            ours,
            theirs,
            count,
        })
    }

    /// What to give the runtime.
    pub fn signal(&self) -> Signal {
        self.ours
    }

    /// For a copy that the runtime has accepted. `finished` gets its times in nanoseconds, on the
    /// runtime's event thread and before the program can see the completion, so it must not block.
    pub fn start(self, finished: impl FnOnce(Option<Interval>) + Send + 'static) {
        let (runtime, ours) = (self.runtime, self.ours);
        let pass_on = move || {
            let relay = self;
            let ticks = runtime.copy_ticks(ours);
            if let Some(ticks) = ticks {
                runtime.relays.remember(relay.theirs, ticks);
            }
            finished(ticks.map(|ticks| runtime.in_nanoseconds(ticks)));
            let subtract = runtime.call.hsa_signal_subtract_screlease;
            // SAFETY: the program keeps its signal until the copy completes.
            unsafe { subtract(relay.theirs.handle(), relay.count) };
        };
        if let Err(pass_on) = runtime.when_below(ours, 1, pass_on) {
            // The program would wait for ever if nobody passed the completion on.
            while ours.value() > 0 {
                std::thread::yield_now();
            }
            pass_on();
        }
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.runtime.relays.spare_signals.lock().push(self.ours);
    }
}
