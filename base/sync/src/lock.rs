//! A mutex that is never held across `fork`.

use crate::{fork, sys};
use rocscope_lean::fork_gate::ForkGuard;
use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// A mutex for short critical sections. A `fork` waits until all of them are free, so never run a
/// tool's code, or wait for anything, while holding one.
#[derive(Default)]
pub struct Lock<T>(Mutex<T>);

pub struct LockGuard<'a, T> {
    // Declared first, so that the mutex is released before forks are let in.
    guard: MutexGuard<'a, T>,
    _section: ForkGuard,
}

impl<T> Lock<T> {
    pub const fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    pub fn lock(&self) -> LockGuard<'_, T> {
        let section = fork::GATE.enter();
        LockGuard {
            guard: self.0.try_lock().unwrap_or_else(|busy| {
                drop(busy);
                self.wait()
            }),
            _section: section,
        }
    }

    #[cold]
    fn wait(&self) -> MutexGuard<'_, T> {
        // Waiting may set errno, and programs put markers between a system call and its check.
        sys::keeping_errno(|| self.0.lock()).unwrap_or_else(PoisonError::into_inner)
    }

    /// For code that a signal handler may reach: refuses unless [`locking_is_safe`].
    pub fn lock_unless_nested(&self) -> Option<LockGuard<'_, T>> {
        locking_is_safe().then(|| self.lock())
    }
}

/// False in a signal handler that interrupted a lock, and in a child that was forked inside one.
pub fn locking_is_safe() -> bool {
    !fork::GATE.is_entered_here() && !fork::locks_lost()
}

impl<T> Deref for LockGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.guard
    }
}

impl<T> DerefMut for LockGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.guard
    }
}
