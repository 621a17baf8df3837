//! A lock that is released by a plain store.
//!
//! A mutex must learn whether anybody sleeps, and the atomic operation for that waits for all earlier
//! stores: after a doorbell, for the device. Here waiters poll instead, so hold it only briefly.

use std::cell::UnsafeCell;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

const SPINS: u32 = 64;
const YIELDS: u32 = 16;

/// It is not inside the fork gate, so a forked child must leave it alone.
#[derive(Default)]
pub struct SpinLock<T> {
    is_held: AtomicBool,
    value: UnsafeCell<T>,
}

// SAFETY: only the holder reaches the value.
unsafe impl<T: Send> Sync for SpinLock<T> {}

pub struct SpinGuard<'a, T> {
    lock: &'a SpinLock<T>,
    value: PhantomData<&'a mut T>,
}

impl<T> SpinLock<T> {
    #[inline]
    pub fn lock(&self) -> SpinGuard<'_, T> {
        if self.is_held.swap(true, Acquire) {
            self.wait_and_take();
        }
        SpinGuard {
            lock: self,
            value: PhantomData,
        }
    }

    #[cold]
    fn wait_and_take(&self) {
        let mut tries = 0_u32;
        while self.is_held.load(Relaxed) || self.is_held.swap(true, Acquire) {
            tries = tries.saturating_add(1);
            if tries <= SPINS {
                std::hint::spin_loop();
            } else if tries <= SPINS + YIELDS {
                std::thread::yield_now();
            } else {
                // Yielding doesn't let a holder of lower priority run.
                crate::thread::nap();
            }
        }
    }
}

impl<T> Drop for SpinGuard<'_, T> {
    #[inline]
    fn drop(&mut self) {
        self.lock.is_held.store(false, Release);
    }
}

impl<T> Deref for SpinGuard<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: the guard holds the lock.
        unsafe { &*self.lock.value.get() }
    }
}

impl<T> DerefMut for SpinGuard<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: the guard holds the lock.
        unsafe { &mut *self.lock.value.get() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_update_is_lost_while_holders_are_preempted() {
        let count = SpinLock::<u32>::default();
        let add = |round: u32| {
            let mut count = count.lock();
            let before = *count;
            if round.is_multiple_of(500) {
                crate::thread::nap();
            }
            *count = before + 1;
        };
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| (0..5000).for_each(add));
            }
        });
        assert_eq!(*count.lock(), 8 * 5000);
    }
}
