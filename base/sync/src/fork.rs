//! Keeps `fork` out of our critical sections, so that a child finds every [`Lock`](crate::Lock)
//! free and its data whole.

use crate::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed, Ordering::SeqCst, compiler_fence};
use crate::{Notifier, sys};
use std::cell::Cell;
use std::marker::PhantomData;
use std::time::Duration;

/// Another library's fork handler may wait for a thread that is waiting here, so both sides give up.
const PATIENCE: Duration = Duration::from_secs(2);

static THREADS_INSIDE: AtomicU32 = AtomicU32::new(0);
static FORKS_UNDER_WAY: AtomicU32 = AtomicU32::new(0);
static CHANGED: Notifier = Notifier::new();
/// Set when a wait gave up during the forks under way.
static GAVE_UP: AtomicBool = AtomicBool::new(false);
static LOCKS_LOST: AtomicBool = AtomicBool::new(false);

thread_local! {
    static DEPTH: Cell<u32> = const { Cell::new(0) };
    static FORKING: Cell<bool> = const { Cell::new(false) };
}

/// Holds forks off while it lives.
pub(crate) struct Section(PhantomData<*const ()>);

impl Section {
    pub fn enter() -> Self {
        let outermost = DEPTH.replace(DEPTH.get() + 1) == 0;
        compiler_fence(SeqCst);
        if outermost {
            THREADS_INSIDE.fetch_add(1, SeqCst);
            if FORKS_UNDER_WAY.load(SeqCst) != 0 && !FORKING.get() {
                make_way();
            }
        }
        Self(PhantomData)
    }

    pub fn is_open_on_this_thread() -> bool {
        DEPTH.get() != 0
    }
}

impl Drop for Section {
    fn drop(&mut self) {
        if DEPTH.get() == 1 {
            leave();
        }
        compiler_fence(SeqCst);
        DEPTH.set(DEPTH.get() - 1);
    }
}

fn leave() {
    THREADS_INSIDE.fetch_sub(1, SeqCst);
    if FORKS_UNDER_WAY.load(SeqCst) != 0 {
        CHANGED.notify_all();
    }
}

#[cold]
fn make_way() {
    let mut patient = true;
    while patient && FORKS_UNDER_WAY.load(SeqCst) != 0 {
        leave();
        patient = CHANGED.wait_for(PATIENCE, || FORKS_UNDER_WAY.load(SeqCst) == 0);
        THREADS_INSIDE.fetch_add(1, SeqCst);
    }
    GAVE_UP.fetch_or(!patient, SeqCst);
}

extern "C" fn before_fork() {
    FORKING.set(true);
    FORKS_UNDER_WAY.fetch_add(1, SeqCst);
    let quiet = !Section::is_open_on_this_thread()
        && CHANGED.wait_for(PATIENCE, || THREADS_INSIDE.load(SeqCst) == 0);
    GAVE_UP.fetch_or(!quiet, SeqCst);
}

extern "C" fn in_parent() {
    FORKING.set(false);
    if FORKS_UNDER_WAY.fetch_sub(1, SeqCst) == 1 {
        GAVE_UP.store(false, SeqCst);
    }
    CHANGED.notify_all();
}

extern "C" fn in_child() {
    FORKING.set(false);
    FORKS_UNDER_WAY.store(0, SeqCst);
    THREADS_INSIDE.store(Section::is_open_on_this_thread().into(), SeqCst);
    LOCKS_LOST.fetch_or(GAVE_UP.swap(false, SeqCst), SeqCst);
}

/// Makes this library's locks safe across `fork`, and has `child` run in each child.
///
/// Call it once, from the library's constructor. `child` must look at [`locks_lost`] first.
pub fn protect(child: extern "C" fn()) {
    sys::at_fork(Some(before_fork), Some(in_parent), in_child);
    sys::at_fork(None, None, child);
}

/// Whether this process was forked while a lock may have been held, as from a signal handler that
/// interrupted us. No lock may be taken in such a process.
#[inline]
pub fn locks_lost() -> bool {
    LOCKS_LOST.load(Relaxed)
}
