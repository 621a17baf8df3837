//! Knowing when no thread is inside a tool, at no cost to the threads that enter it.
//!
//! A thread counts itself in and then looks whether the tool is open. The finaliser closes the tool,
//! has every thread pass a fence, and then reads the counts. One of the two always sees the other.

use super::{MAX_TOOLS, Tool};
use crate::thread::Thread;
use rocscope_base::{PerThread, env, thread};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicU32, compiler_fence};
use std::time::{Duration, Instant};

/// How deep one thread is inside each tool. Only that thread writes it.
pub(crate) struct Visits([AtomicU32; MAX_TOOLS]);

impl Visits {
    pub const fn new() -> Self {
        Self([const { AtomicU32::new(0) }; MAX_TOOLS])
    }

    /// For a thread that left a tool by `longjmp`, and is now ending.
    pub fn abandon(&self) {
        self.0.iter().for_each(|depth| depth.store(0, Release));
    }

    #[inline(always)]
    #[expect(clippy::indexing_slicing, reason = "the remainder is in range")]
    fn depth(&self, tool: &Tool) -> &AtomicU32 {
        &self.0[tool.index % MAX_TOOLS]
    }
}

/// The tool isn't finalised while this lives.
pub(crate) struct Visit<'a> {
    depth: &'a AtomicU32,
    outer_depth: u32,
}

impl Drop for Visit<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.depth.store(self.outer_depth, Release);
    }
}

impl Tool {
    /// `None` once the tool is closed.
    #[inline(always)]
    pub(crate) fn visit<'a>(&self, thread: &'a Thread) -> Option<Visit<'a>> {
        let depth = thread.shared().visits.depth(self);
        let visit = Visit {
            depth,
            outer_depth: depth.load(Relaxed),
        };
        depth.store(visit.outer_depth + 1, Relaxed);
        compiler_fence(SeqCst);
        self.open.load(Relaxed).then_some(visit)
    }

    /// After closing: whether every other thread left the tool in time.
    pub(super) fn wait_for_visitors(&self) -> bool {
        let own = Thread::existing().map(Thread::shared);
        let others = || {
            Thread::pool()
                .shared()
                .filter(|&thread| !own.is_some_and(|own| std::ptr::eq(own, thread)))
        };
        if others().next().is_none() {
            return true;
        }
        thread::fence_all();
        let (began, limit) = (Instant::now(), env::wait_limit());
        others().all(|thread| {
            while thread.visits.depth(self).load(Acquire) != 0 {
                if began.elapsed() > limit {
                    return false;
                }
                std::thread::sleep(Duration::from_micros(100));
            }
            true
        })
    }
}
