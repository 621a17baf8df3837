//! Keeps `fork` out of our critical sections, so that a child finds every [`Lock`](crate::Lock)
//! free and its data whole.

use crate::sys;
use rocscope_lean::fork_gate::{ForkGate, GateState};
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

crate::thread_word!(mod lock_gate: GateState);
pub(crate) static GATE: ForkGate = ForkGate::new(own_state, Duration::from_secs(2));

extern "C" fn own_state() -> &'static Cell<GateState> {
    lock_gate::of_this_thread()
}

static LOCKS_LOST: AtomicBool = AtomicBool::new(false);

extern "C" fn before_fork() {
    GATE.before_fork();
}

extern "C" fn in_parent() {
    GATE.after_fork_in_parent();
}

extern "C" fn in_child() {
    LOCKS_LOST.fetch_or(!GATE.after_fork_in_child(), Relaxed);
}

/// Makes this library's locks safe across `fork`, and has `child` run in each child.
///
/// Call it once, from the library's constructor. `child` must look at [`locks_lost`] first.
pub fn protect(child: extern "C" fn()) {
    sys::at_fork(Some(before_fork), Some(in_parent), in_child);
    sys::at_fork(None, None, child);
}

/// For a child in which the handlers of [`protect`] may not have run.
pub fn assume_locks_lost() {
    LOCKS_LOST.store(true, Relaxed);
}

/// Whether this process was forked while a lock may have been held, as from a signal handler that
/// interrupted us. No lock may be taken in such a process.
#[inline]
pub fn locks_lost() -> bool {
    LOCKS_LOST.load(Relaxed)
}
