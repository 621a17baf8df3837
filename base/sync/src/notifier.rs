//! Waiting for a condition without holding a lock.

use crate::atomic::{AtomicU32, Ordering::SeqCst};
use crate::sys;
use std::time::{Duration, Instant};

/// Wakes threads that wait for a condition. Change the condition, then ring.
///
/// Unlike a condition variable it has no state that a fork could leave broken, and it may be rung
/// from a signal handler.
#[derive(Default)]
pub struct Notifier {
    rings: AtomicU32,
    sleepers: AtomicU32,
}

impl Notifier {
    pub const fn new() -> Self {
        Self {
            rings: AtomicU32::new(0),
            sleepers: AtomicU32::new(0),
        }
    }

    /// Makes a system call only if somebody is asleep.
    pub fn notify_all(&self) {
        self.rings.fetch_add(1, SeqCst);
        if self.sleepers.load(SeqCst) != 0 {
            sys::futex_wake_all(&self.rings);
        }
    }

    /// For a thread of our own that has nothing to do. A program's thread uses [`Self::wait_for`].
    pub fn wait(&self, condition: impl FnMut() -> bool) {
        self.wait_until(None, condition);
    }

    /// Returns whether the condition came true within `limit`.
    pub fn wait_for(&self, limit: Duration, condition: impl FnMut() -> bool) -> bool {
        self.wait_until(Instant::now().checked_add(limit), condition)
    }

    fn wait_until(&self, deadline: Option<Instant>, mut condition: impl FnMut() -> bool) -> bool {
        loop {
            let rings = self.rings.load(SeqCst);
            if condition() {
                return true;
            }
            let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            if left == Some(Duration::ZERO) {
                return false;
            }
            self.sleepers.fetch_add(1, SeqCst);
            sys::futex_wait(&self.rings, rings, left);
            self.sleepers.fetch_sub(1, SeqCst);
        }
    }
}
