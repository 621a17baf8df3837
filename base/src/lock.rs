//! A mutex that is never held across `fork`.

use crate::fork::Section;
use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// A mutex for short critical sections. A `fork` waits until all of them are free, so never run a
/// tool's code, or wait for anything, while holding one.
#[derive(Default)]
pub struct Lock<T>(Mutex<T>);

pub struct LockGuard<'a, T> {
    // Declared first, so that the mutex is released before forks are let in.
    guard: MutexGuard<'a, T>,
    _section: Section,
}

impl<T> Lock<T> {
    pub const fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    pub fn lock(&self) -> LockGuard<'_, T> {
        let section = Section::enter();
        LockGuard {
            guard: self.0.lock().unwrap_or_else(PoisonError::into_inner),
            _section: section,
        }
    }

    /// For code that a signal handler may reach: refuses if this thread is inside any lock.
    pub fn lock_unless_nested(&self) -> Option<LockGuard<'_, T>> {
        (!Section::is_open_on_this_thread()).then(|| self.lock())
    }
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
