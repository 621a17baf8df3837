//! The kernel, as the models see it. A wake-up that is lost shows as a deadlock.

use crate::atomic::{AtomicU32, Ordering::SeqCst};
use loom::sync::{Condvar, Mutex};
pub use rocscope_sync::sys::{keeping_errno, map, monotonic_ns, unmap};
use std::time::Duration;

pub(crate) struct Kernel {
    pub lock: Mutex<()>,
    futexes: Mutex<()>,
    sleepers: Condvar,
}

loom::lazy_static! {
    pub(crate) static ref KERNEL: Kernel = Kernel { lock: Mutex::new(()), futexes: Mutex::new(()), sleepers: Condvar::new() };
}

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

pub fn thread_id() -> u32 {
    static NEXT: std::sync::atomic::AtomicU32 = std::sync::atomic::AtomicU32::new(1);
    loom::thread_local!(static ID: u32 = NEXT.fetch_add(1, SeqCst));
    ID.with(|id| *id)
}
