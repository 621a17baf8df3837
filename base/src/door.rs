//! Knowing when no thread is inside a tool, at no cost to the threads that enter it.
//!
//! A thread counts itself in and then looks whether the door is open. Whoever closes it has every
//! thread pass a fence, and then reads the counts. One of the two always sees the other.

use crate::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use crate::atomic::{AtomicBool, AtomicU32, compiler_fence};
use crate::thread;
use std::time::{Duration, Instant};

/// Open until it is closed, for good.
#[derive(Default)]
pub struct Door {
    closed: AtomicBool,
}

/// How deep one thread is behind one door. Only that thread changes it.
#[derive(Default)]
pub struct Depth(AtomicU32);

/// The thread counts as inside while this lives.
pub struct Visit<'a> {
    depth: &'a Depth,
    outer_depth: u32,
}

impl Door {
    /// `None` once the door is closed.
    #[inline(always)]
    pub fn enter<'a>(&self, depth: &'a Depth) -> Option<Visit<'a>> {
        let visit = Visit {
            depth,
            outer_depth: depth.0.load(Relaxed),
        };
        depth.0.store(visit.outer_depth + 1, Relaxed);
        compiler_fence(SeqCst);
        self.is_open().then_some(visit)
    }

    #[inline(always)]
    pub fn is_open(&self) -> bool {
        !self.closed.load(Relaxed)
    }

    pub fn close(&self) {
        self.closed.store(true, SeqCst);
    }

    /// After closing: whether all of the other threads left within `limit`.
    pub fn wait_until_empty<'a, Depths: Iterator<Item = &'a Depth>>(
        &self,
        limit: Duration,
        others: impl Fn() -> Depths,
    ) -> bool {
        if others().next().is_none() {
            return true;
        }
        thread::fence_all();
        let began = Instant::now();
        others().all(|depth| {
            while depth.0.load(Acquire) != 0 {
                if began.elapsed() > limit {
                    return false;
                }
                thread::nap();
            }
            true
        })
    }
}

impl Depth {
    pub const fn new() -> Self {
        Self(AtomicU32::new(0))
    }

    /// For a thread that left by `longjmp`, and is now ending.
    pub fn abandon(&self) {
        self.0.store(0, Release);
    }
}

impl Drop for Visit<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.depth.0.store(self.outer_depth, Release);
    }
}
