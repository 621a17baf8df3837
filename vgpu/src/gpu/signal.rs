//! An HSA signal as the GPU sees it: the address of an `amd_signal_t`.

use std::collections::VecDeque;
use std::sync::atomic::Ordering;

use super::{Context, Fault, Memory};
use crate::clock;

const VALUE: u64 = 8;
const MAILBOX: u64 = 16;
const EVENT_ID: u64 = 24;
const START_TICKS: u64 = 32;
const END_TICKS: u64 = 40;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Signal(u64);

impl Signal {
    pub fn from_handle(handle: u64) -> Option<Signal> {
        (handle != 0).then_some(Signal(handle))
    }

    pub fn value(self, memory: &Memory) -> Result<i64, Fault> {
        Ok(memory.load64(self.0.wrapping_add(VALUE))? as i64)
    }

    pub fn set_times(self, start: u64, end: u64, context: &Context) -> Result<(), Fault> {
        let store = |offset, ns| {
            let address = self.0.wrapping_add(offset);
            context.memory.store64(address, context.timestamp(ns))
        };
        store(START_TICKS, start).and_then(|()| store(END_TICKS, end))
    }

    /// Takes one from the value, for a packet that ended at `end`.
    pub fn complete(self, end: u64, context: &mut Context) -> Result<(), Fault> {
        let written = clock::now();
        let value = self.add(-1, context)?;
        context.completions.push(Completion {
            signal: self,
            value,
            end,
            written,
        });
        Ok(())
    }

    /// Adds to the value, wakes the threads that wait for it, and returns it.
    pub fn add(self, amount: i64, context: &Context) -> Result<i64, Fault> {
        let memory = context.memory;
        // Its owner may reuse the signal as soon as the value changes, so the rest is read first.
        let has_event = memory.load64(self.0.wrapping_add(MAILBOX))? != 0;
        let event = memory.load32(self.0 + EVENT_ID)?;
        let value = memory.atomic64(self.0 + VALUE)?;
        let before = value.fetch_add(amount as u64, Ordering::SeqCst) as i64;
        if has_event {
            // For the same reason, the event may be gone.
            let _ = context.events.raise(event);
        }
        Ok(before.wrapping_add(amount))
    }
}

struct Completion {
    signal: Signal,
    value: i64,
    /// When the packet ended.
    end: u64,
    /// When the GPU's thread got round to changing the signal.
    written: u64,
}

/// The signals that packets have completed lately, so that a packet of another queue that waits for
/// one can start at the exact end.
#[derive(Default)]
pub struct Completions(VecDeque<Completion>);

impl Completions {
    const KEPT: usize = 1024;

    fn push(&mut self, completion: Completion) {
        self.0.truncate(Completions::KEPT - 1);
        self.0.push_front(completion);
    }

    /// When `signal` took the `value` that it has now: a packet's end, or else the present.
    ///
    /// A completion that was written before `since` may belong to an earlier use of the signal.
    pub fn time_of(&self, signal: Signal, value: i64, since: u64) -> u64 {
        let mut recent = self.0.iter().take_while(|it| it.written > since);
        let last = recent.find(|it| it.signal == signal);
        last.filter(|it| it.value == value)
            .map_or_else(clock::now, |it| it.end)
    }
}
