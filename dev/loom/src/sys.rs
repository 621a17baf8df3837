//! The kernel, as the models see it. A wake-up that is lost shows as a deadlock.

use crate::atomic::{AtomicU32, Ordering::SeqCst};
use loom::sync::{Condvar, Mutex};
pub use rocscope_sync::sys::{ForkHandler, keeping_errno, map, unmap};
use std::sync::OnceLock;
use std::time::Duration;

pub(crate) struct Kernel {
    pub lock: Mutex<()>,
    futexes: Mutex<()>,
    sleepers: Condvar,
}

loom::lazy_static! {
    pub(crate) static ref KERNEL: Kernel = Kernel { lock: Mutex::new(()), futexes: Mutex::new(()), sleepers: Condvar::new() };
}

static AROUND_FORK: OnceLock<(ForkHandler, ForkHandler)> = OnceLock::new();

pub(crate) fn begin_execution() {
    drop(KERNEL.lock.lock());
}

pub fn futex_wait(word: &AtomicU32, expected: u32, _timeout: Option<Duration>) {
    let futexes = KERNEL.futexes.lock().unwrap();
    if word.load(SeqCst) == expected {
        drop(KERNEL.sleepers.wait(futexes));
    }
}

pub fn futex_wake_all(_word: &AtomicU32) {
    let _futexes = KERNEL.futexes.lock().unwrap();
    KERNEL.sleepers.notify_all();
}

pub fn at_fork(
    before: Option<ForkHandler>,
    in_parent: Option<ForkHandler>,
    _in_child: ForkHandler,
) {
    if let Some(handlers) = before.zip(in_parent) {
        AROUND_FORK.get_or_init(|| handlers);
    }
}

/// Runs `copy` at the moment when a fork would copy the process.
pub fn fork(copy: impl FnOnce()) {
    let (before, in_parent) = AROUND_FORK.get().unwrap();
    before();
    copy();
    in_parent();
}
