//! Locking with a time limit.

use std::sync::{Mutex, MutexGuard, TryLockError};
use std::time::{Duration, Instant};

/// Takes a mutex whose holder may be running a tool's code, unless that takes longer than `limit`.
pub fn bounded_lock<T>(mutex: &Mutex<T>, limit: Duration) -> Option<MutexGuard<'_, T>> {
    const YIELDING: Duration = Duration::from_micros(200);
    let began = Instant::now();
    loop {
        match (mutex.try_lock(), began.elapsed()) {
            (Ok(guard), _) => return Some(guard),
            (Err(TryLockError::Poisoned(poisoned)), _) => return Some(poisoned.into_inner()),
            (Err(_), waited) if waited > limit => return None,
            (Err(_), waited) if waited < YIELDING => std::thread::yield_now(),
            (Err(_), _) => rocscope_sync::thread::nap(),
        }
    }
}
