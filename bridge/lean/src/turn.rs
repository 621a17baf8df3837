//! Lets threads take turns at rare work, without ever leaving one stuck.

use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use crate::wait;

/// A lock that knows its holder, so it sees re-entry, and a holder that a fork left behind.
#[derive(Default)]
pub struct Turn {
    /// Process id and thread id, or 0.
    holder: AtomicU64,
}

/// Ends the turn when dropped.
pub struct Held<'a> {
    turn: &'a Turn,
    holder: u64,
}

impl Turn {
    pub const fn new() -> Self {
        Self {
            holder: AtomicU64::new(0),
        }
    }

    /// For work that runs other people's code: a holder that takes too long loses its turn, so the
    /// work must be safe, if less tidy, on two threads at once. `None` if this thread holds the turn.
    pub fn take_or_overtake(&self) -> Option<Held<'_>> {
        let holder = self.new_holder()?;
        if !wait::until(|| self.claim(holder)) {
            self.holder.swap(holder, AcqRel);
        }
        Some(Held { turn: self, holder })
    }

    /// For work that never blocks. `None` if this thread holds the turn.
    pub fn take(&self) -> Option<Held<'_>> {
        let holder = self.new_holder()?;
        while !wait::until(|| self.claim(holder)) {}
        Some(Held { turn: self, holder })
    }

    fn new_holder(&self) -> Option<u64> {
        // SAFETY: neither call has preconditions.
        let (process, thread) = unsafe { (libc::getpid(), libc::syscall(libc::SYS_gettid)) };
        let holder = (process as u64) << 32 | thread as u64;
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

impl Drop for Held<'_> {
    #[inline]
    fn drop(&mut self) {
        // Fails if another thread has overtaken this one.
        let _ = self
            .turn
            .holder
            .compare_exchange(self.holder, 0, Release, Relaxed);
    }
}
