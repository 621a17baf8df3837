//! Knowing when no thread is inside a tool, at no cost to the threads that enter it.
//!
//! A thread marks itself as inside and then looks whether the gate is open. Whoever closes it has every
//! thread pass a fence, and then reads the marks. One of the two always sees the other.

use crate::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use crate::atomic::{AtomicBool, AtomicU64, compiler_fence};
use crate::thread;
use std::time::{Duration, Instant};

/// Open until it is closed, for good.
pub struct ShutdownGate {
    bit: u64,
    closed: AtomicBool,
}

/// The gates that one thread has entered. Only that thread changes it.
///
/// It is one word, not a count for each gate, so that the store's address is known at once. Where
/// loads may not pass stores, as in many virtual machines, everything after it would wait for that.
#[derive(Default)]
pub struct EnteredGates(AtomicU64);

/// The thread counts as inside while this lives.
pub struct GateGuard<'a> {
    entered: &'a EnteredGates,
    before: u64,
}

impl ShutdownGate {
    /// Each gate has a `number` of its own, below 64.
    pub const fn new(number: usize) -> Self {
        Self {
            bit: 1 << (number % 64),
            closed: AtomicBool::new(false),
        }
    }

    /// `None` once the gate is closed.
    #[inline(always)]
    pub fn enter<'a>(&self, entered: &'a EnteredGates) -> Option<GateGuard<'a>> {
        let guard = GateGuard {
            entered,
            before: entered.0.load(Relaxed),
        };
        entered.0.store(guard.before | self.bit, Relaxed);
        compiler_fence(SeqCst);
        self.is_open().then_some(guard)
    }

    #[inline(always)]
    pub fn is_open(&self) -> bool {
        !self.closed.load(Relaxed)
    }

    pub fn close(&self) {
        self.closed.store(true, SeqCst);
    }

    /// After closing: whether all of the other threads left within `limit`.
    pub fn wait_until_empty<'a, Threads: Iterator<Item = &'a EnteredGates>>(
        &self,
        limit: Duration,
        others: impl Fn() -> Threads,
    ) -> bool {
        if others().next().is_none() {
            return true;
        }
        thread::fence_all();
        let began = Instant::now();
        others().all(|thread| {
            while thread.0.load(Acquire) & self.bit != 0 {
                if began.elapsed() > limit {
                    return false;
                }
                thread::nap();
            }
            true
        })
    }
}

impl EnteredGates {
    /// For a thread that left by `longjmp`, and is now ending.
    pub fn abandon(&self) {
        self.0.store(0, Release);
    }
}

impl Drop for GateGuard<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.entered.0.store(self.before, Release);
    }
}
