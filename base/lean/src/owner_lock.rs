//! A lock for rare work that survives re-entry, `fork` and a holder that never returns.

use crate::atomic::AtomicU64;
use crate::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use crate::{sys, wait};

/// A lock that knows its holder, so it sees re-entry, and a holder that a fork left behind.
#[derive(Default)]
pub struct OwnerLock {
    /// Process id and thread id, or 0.
    holder: AtomicU64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum LockAttempt {
    Outermost,
    /// The thread already held the lock.
    Nested,
}

impl OwnerLock {
    pub const fn new() -> Self {
        Self {
            holder: AtomicU64::new(0),
        }
    }

    /// For work that runs other people's code: a holder that takes too long loses the lock, so the
    /// work must be safe, if less tidy, on two threads at once.
    pub fn run_or_overtake<T>(&self, work: impl FnOnce(LockAttempt) -> T) -> T {
        let Some(holder) = self.new_holder() else {
            return work(LockAttempt::Nested);
        };
        if !wait::until(|| self.claim(holder)) {
            self.holder.swap(holder, AcqRel);
        }
        let _held = Held(self, holder);
        work(LockAttempt::Outermost)
    }

    /// For work that never blocks. `None` if this thread already holds the lock.
    pub fn run<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        let holder = self.new_holder()?;
        while !wait::until(|| self.claim(holder)) {}
        let _held = Held(self, holder);
        Some(work())
    }

    fn new_holder(&self) -> Option<u64> {
        let holder = u64::from(std::process::id()) << 32 | u64::from(sys::thread_id());
        (self.holder.load(Relaxed) != holder).then_some(holder)
    }

    fn claim(&self, holder: u64) -> bool {
        let current = self.holder.load(Relaxed);
        let held_in_this_process = current >> 32 == holder >> 32;
        !held_in_this_process
            && self
                .holder
                .compare_exchange(current, holder, Acquire, Relaxed)
                .is_ok()
    }
}

/// Unlocks, also when a tool's exception passes.
struct Held<'a>(&'a OwnerLock, u64);

impl Drop for Held<'_> {
    #[inline]
    fn drop(&mut self) {
        // Fails if another thread has overtaken this one.
        let _ = self.0.holder.compare_exchange(self.1, 0, Release, Relaxed);
    }
}
