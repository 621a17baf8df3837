//! Keeps forks away from our calls into the dynamic loader. A child made during one would inherit a
//! locked or half-changed list of libraries.

use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::SeqCst;

use crate::wait;

static IN_LOADER: AtomicU32 = AtomicU32::new(0);
static FORKING: AtomicU32 = AtomicU32::new(0);

/// Runs `work`, which must not unwind, while no thread forks. Both sides give up waiting in the end.
pub fn held_off<T>(work: impl FnOnce() -> T) -> T {
    let entered = wait::until(|| {
        IN_LOADER.fetch_add(1, SeqCst);
        FORKING.load(SeqCst) == 0 || {
            decrement(&IN_LOADER);
            false
        }
    });
    let result = work();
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
}

ctor::declarative::ctor! {
    #[ctor(unsafe)]
    fn watch_forks() {
        // SAFETY: the handlers stay mapped, since these libraries are never unloaded.
        unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
    }
}
