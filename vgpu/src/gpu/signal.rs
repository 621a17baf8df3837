//! An HSA signal as the GPU sees it: the address of an `amd_signal_t`.

use std::sync::atomic::Ordering;

use super::{Fault, Memory, Pass};
use crate::clock;

const VALUE: u64 = 8;
const MAILBOX: u64 = 16;
const EVENT_ID: u64 = 24;
const START_TICKS: u64 = 32;
const END_TICKS: u64 = 40;

#[derive(Clone, Copy)]
pub struct Signal(u64);

impl Signal {
    pub fn from_handle(handle: u64) -> Option<Signal> {
        (handle != 0).then_some(Signal(handle))
    }

    pub fn value(self, memory: &Memory) -> Result<i64, Fault> {
        Ok(memory.load64(self.0.wrapping_add(VALUE))? as i64)
    }

    pub fn set_times(self, start: u64, end: u64, pass: &Pass) -> Result<(), Fault> {
        pass.memory.store64(
            self.0.wrapping_add(START_TICKS),
            clock::ticks(pass.gpu, start),
        )?;
        pass.memory
            .store64(self.0.wrapping_add(END_TICKS), clock::ticks(pass.gpu, end))
    }

    /// Adds to the value, and wakes the threads that wait for it.
    pub fn add(self, amount: i64, pass: &Pass) -> Result<(), Fault> {
        // Its owner may reuse the signal as soon as the value changes, so the rest is read first.
        let has_event = pass.memory.load64(self.0.wrapping_add(MAILBOX))? != 0;
        let event = pass.memory.load32(self.0 + EVENT_ID)?;
        pass.memory
            .atomic64(self.0 + VALUE)?
            .fetch_add(amount as u64, Ordering::SeqCst);
        if has_event {
            // For the same reason, the event may be gone.
            let _ = pass.events.raise(event);
        }
        Ok(())
    }
}
