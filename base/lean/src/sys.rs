//! System calls that leave the program's `errno` as they found it.

use core::ptr;
use core::sync::atomic::AtomicU32;
use core::time::Duration;

pub fn keeping_errno<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: libc gives each thread an errno that lives as long as the thread.
    let errno = unsafe { libc::__errno_location() };
    // SAFETY: as above.
    let saved = unsafe { errno.read() };
    let result = work();
    // SAFETY: as above.
    unsafe { errno.write(saved) };
    result
}

/// The kernel's id of the calling thread. This is a system call: keep the result.
pub fn thread_id() -> u32 {
    // SAFETY: no preconditions.
    unsafe { libc::syscall(libc::SYS_gettid) as u32 }
}

/// `CLOCK_MONOTONIC` in nanoseconds, for deadlines. Unlike `Instant`, it can't panic.
pub fn monotonic_ns() -> u64 {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: `time` is writable.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &raw mut time) };
    (time.tv_sec as u64)
        .wrapping_mul(1_000_000_000)
        .wrapping_add(time.tv_nsec as u64)
}

/// Sleeps while `word` holds `expected`. May return early.
pub fn futex_wait(word: &AtomicU32, expected: u32, timeout: Option<Duration>) {
    let timeout = timeout.map(|time| libc::timespec {
        tv_sec: time.as_secs().try_into().unwrap_or(libc::time_t::MAX),
        tv_nsec: time.subsec_nanos().into(),
    });
    let timeout = timeout.as_ref().map_or(ptr::null(), ptr::from_ref);
    let wait = libc::FUTEX_WAIT | libc::FUTEX_PRIVATE_FLAG;
    // SAFETY: the word and the timeout outlive the call.
    keeping_errno(|| unsafe { libc::syscall(libc::SYS_futex, word, wait, expected, timeout) });
}

pub fn futex_wake_all(word: &AtomicU32) {
    let wake = libc::FUTEX_WAKE | libc::FUTEX_PRIVATE_FLAG;
    // SAFETY: the word outlives the call.
    keeping_errno(|| unsafe { libc::syscall(libc::SYS_futex, word, wake, i32::MAX) });
}

pub type ForkHandler = extern "C" fn();

pub fn at_fork(before: Option<ForkHandler>, in_parent: Option<ForkHandler>, in_child: ForkHandler) {
    let for_libc = |handler: ForkHandler| handler as unsafe extern "C" fn();
    // SAFETY: the handlers live in a library that is never unloaded.
    unsafe {
        libc::pthread_atfork(
            before.map(for_libc),
            in_parent.map(for_libc),
            Some(in_child),
        )
    };
}

/// Blocks signals on this thread until dropped.
pub struct BlockedSignals(libc::sigset_t);

impl BlockedSignals {
    /// Blocks every signal but the faults, which must still reach the program's handlers.
    pub fn all() -> Self {
        // SAFETY: a zeroed set is a valid place for these functions to write.
        unsafe {
            let (mut all, mut before) = core::mem::zeroed();
            libc::sigfillset(&raw mut all);
            for fault in [
                libc::SIGSEGV,
                libc::SIGBUS,
                libc::SIGILL,
                libc::SIGFPE,
                libc::SIGTRAP,
                libc::SIGSYS,
            ] {
                libc::sigdelset(&raw mut all, fault);
            }
            libc::pthread_sigmask(libc::SIG_BLOCK, &raw const all, &raw mut before);
            Self(before)
        }
    }

    pub fn is_pending(&self, signal: i32) -> bool {
        // SAFETY: a zeroed set is a valid place to write.
        unsafe {
            let mut set = core::mem::zeroed();
            libc::sigpending(&raw mut set);
            libc::sigismember(&raw const set, signal) == 1
        }
    }

    /// Swallows one pending `signal`, so that it isn't delivered when the block ends.
    pub fn discard(&self, signal: i32) {
        let at_once = libc::timespec {
            tv_sec: 0,
            tv_nsec: 0,
        };
        const KERNEL_SET_BYTES: usize = 8;
        // SAFETY: a zeroed set is empty, and both arguments outlive the call. The raw call is not a
        // cancellation point.
        unsafe {
            let mut set = core::mem::zeroed();
            libc::sigaddset(&raw mut set, signal);
            libc::syscall(
                libc::SYS_rt_sigtimedwait,
                &raw const set,
                0usize,
                &raw const at_once,
                KERNEL_SET_BYTES,
            );
        }
    }
}

impl Drop for BlockedSignals {
    fn drop(&mut self) {
        // SAFETY: the set was filled by `pthread_sigmask`.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &raw const self.0, ptr::null_mut()) };
    }
}
