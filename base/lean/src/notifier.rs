//! Waiting for a condition without holding a lock.

use crate::atomic::{AtomicU32, Ordering::SeqCst};
use crate::sys;
use core::time::Duration;

/// Wakes threads that wait for a condition. Change the condition, then notify.
///
/// Unlike a condition variable it has no state that a fork could leave broken, and a signal
/// handler may notify.
#[derive(Default)]
pub struct Notifier {
    generation: AtomicU32,
    sleepers: AtomicU32,
}

impl Notifier {
    pub const fn new() -> Self {
        Self {
            generation: AtomicU32::new(0),
            sleepers: AtomicU32::new(0),
        }
    }

    /// Makes a system call only if somebody is asleep.
    pub fn notify_all(&self) {
        self.generation.fetch_add(1, SeqCst);
        if self.sleepers.load(SeqCst) != 0 {
            sys::futex_wake_all(&self.generation);
        }
    }

    /// For a thread of our own that has nothing to do. A program's thread uses [`Self::wait_for`].
    pub fn wait(&self, condition: impl FnMut() -> bool) {
        self.wait_until(None, condition);
    }

    /// Returns whether the condition came true within `limit`.
    pub fn wait_for(&self, limit: Duration, condition: impl FnMut() -> bool) -> bool {
        let limit = u64::try_from(limit.as_nanos()).unwrap_or(u64::MAX);
        self.wait_until(sys::monotonic_ns().checked_add(limit), condition)
    }

    fn wait_until(&self, deadline: Option<u64>, mut condition: impl FnMut() -> bool) -> bool {
        loop {
            let generation = self.generation.load(SeqCst);
            if condition() {
                return true;
            }
            let left = deadline
                .map(|deadline| Duration::from_nanos(deadline.saturating_sub(sys::monotonic_ns())));
            if left == Some(Duration::ZERO) {
                return false;
            }
            self.sleepers.fetch_add(1, SeqCst);
            sys::futex_wait(&self.generation, generation, left);
            self.sleepers.fetch_sub(1, SeqCst);
        }
    }
}
