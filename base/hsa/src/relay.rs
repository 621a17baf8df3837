//! Timing copies with a signal of our own, and passing their completion on to the program's.

use crate::{HsaRuntime, Interval, Signal};
use rocscope_sync::{Lock, memory};
use std::collections::VecDeque;
use std::mem;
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
        if times.try_reserve(1).is_ok() {
            times.push_front((signal, ticks));
            self.has_times.store(true, Relaxed);
        }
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

/// No copy takes a signal this low.
const CANCELLED: i64 = i64::MIN;

/// Stands in for the program's completion signal. Drop it if the runtime refuses the copy.
pub struct Relay {
    runtime: &'static HsaRuntime,
    ours: Signal,
}

impl Relay {
    /// For work that would take `count` from `theirs`. All that can fail is done here, while the
    /// copy can still go ahead without us.
    ///
    /// `finished` gets the relay's signal and its times in nanoseconds, on the runtime's event
    /// thread and before the program can see the completion, so it must not block.
    pub fn new(
        runtime: &'static HsaRuntime,
        theirs: Signal,
        count: i64,
        finished: impl FnOnce(Signal, Option<Interval>) + Send + 'static,
    ) -> Option<Self> {
        let spare = runtime.relays.spare_signals.lock().pop();
        let ours = spare.or_else(|| runtime.waking_signal(count))?;
        // Not when it is put back: a wrapper beneath ours may not have seen it finish yet.
        runtime.store(ours, count);
        let put_back = move || _ = memory::try_push(&mut runtime.relays.spare_signals.lock(), ours);
        let pass_on = move || {
            if ours.value() != CANCELLED {
                let ticks = runtime.copy_ticks(ours);
                ticks.inspect(|&ticks| runtime.relays.remember(theirs, ticks));
                finished(ours, ticks.map(|ticks| runtime.in_nanoseconds(ticks)));
                runtime.subtract(theirs, count);
            }
            put_back();
        };
        if runtime.when_below(ours, 1, pass_on) {
            return Some(Self { runtime, ours });
        }
        put_back();
        None
    }

    /// What to give the runtime.
    pub fn signal(&self) -> Signal {
        self.ours
    }

    /// The runtime has accepted the copy.
    pub fn accepted(self) {
        mem::forget(self);
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.runtime.store(self.ours, CANCELLED);
    }
}
