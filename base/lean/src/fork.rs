//! Keeps forks away from our calls into the dynamic loader. A child made during one would inherit a
//! locked or half-changed list of libraries.

use core::sync::atomic::Ordering::SeqCst;
use core::sync::atomic::{AtomicU32, AtomicUsize};

use crate::{loader, wait};

static IN_LOADER: AtomicU32 = AtomicU32::new(0);
static FORKING: AtomicU32 = AtomicU32::new(0);
/// Threads that are in the loader. A thread-local could allocate, which a first marker must not.
static INSIDE: [AtomicUsize; 8] = [const { AtomicUsize::new(0) }; _];

/// Runs `work`, which must not unwind, while no thread forks. Both sides give up waiting in the end.
pub fn held_off<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: no preconditions.
    let own = unsafe { libc::pthread_self() } as usize;
    // A constructor that `work` runs may come back here, when a fork is already waiting for this thread.
    if INSIDE.iter().any(|thread| thread.load(SeqCst) == own) {
        return work();
    }
    let entered = wait::until(|| {
        IN_LOADER.fetch_add(1, SeqCst);
        FORKING.load(SeqCst) == 0 || {
            decrement(&IN_LOADER);
            false
        }
    });
    let place = INSIDE
        .iter()
        .find(|place| place.compare_exchange(0, own, SeqCst, SeqCst).is_ok());
    let result = work();
    place.inspect(|place| place.store(0, SeqCst));
    if entered {
        decrement(&IN_LOADER);
    }
    // A waiting fork will not run the handlers of a library that `work` loaded, so let it go first.
    wait::until(|| FORKING.load(SeqCst) == 0);
    result
}

/// Stops at zero, because a child resets both counts.
fn decrement(count: &AtomicU32) {
    let _ = count.fetch_update(SeqCst, SeqCst, |count| count.checked_sub(1));
}

extern "C" fn before() {
    FORKING.fetch_add(1, SeqCst);
    wait::until(|| IN_LOADER.load(SeqCst) == 0);
}

extern "C" fn in_parent() {
    decrement(&FORKING);
}

extern "C" fn in_child() {
    FORKING.store(0, SeqCst);
    IN_LOADER.store(0, SeqCst);
    INSIDE.iter().for_each(|place| place.store(0, SeqCst));
    loader::mend_in_child();
}

ctor::declarative::ctor! {
    #[ctor(unsafe)]
    fn watch_forks() {
        loader::locate();
        // SAFETY: the handlers stay mapped, since these libraries are never unloaded.
        unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
    }
}
