//! System calls that leave the program's `errno` as they found it.

use std::ptr::{self, NonNull};
use std::sync::atomic::AtomicU32;
use std::time::Duration;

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

/// Zeroed pages. Unlike `malloc`, this may be called from a signal handler.
pub fn map(bytes: usize, extra_flags: i32) -> Option<NonNull<u8>> {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | extra_flags;
    let access = libc::PROT_READ | libc::PROT_WRITE;
    // SAFETY: an anonymous mapping at an address of the kernel's choosing disturbs nothing.
    let address =
        keeping_errno(|| unsafe { libc::mmap(ptr::null_mut(), bytes, access, flags, -1, 0) });
    NonNull::new(address.cast()).filter(|_| address != libc::MAP_FAILED)
}

/// # Safety
/// The range must come from [`map`], and nothing may use it afterwards.
pub unsafe fn unmap(address: NonNull<u8>, bytes: usize) {
    // SAFETY: the caller's promise.
    keeping_errno(|| unsafe { libc::munmap(address.as_ptr().cast(), bytes) });
}

/// Blocks signals on this thread until dropped.
pub struct BlockedSignals(libc::sigset_t);

impl BlockedSignals {
    /// Blocks every signal but the faults, which must still reach the program's handlers.
    pub fn all() -> Self {
        // SAFETY: a zeroed set is a valid place for these functions to write.
        unsafe {
            let (mut all, mut before) = std::mem::zeroed();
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

    /// Swallows one pending `signal`, so that it isn't delivered when the block ends.
    pub fn discard(&self, signal: i32) {
        let at_once = libc::timespec {
            tv_sec: 0,
            tv_nsec: 0,
        };
        // SAFETY: a zeroed set is empty, and both arguments outlive the call.
        unsafe {
            let mut set = std::mem::zeroed();
            libc::sigaddset(&raw mut set, signal);
            libc::sigtimedwait(&raw const set, ptr::null_mut(), &raw const at_once);
        }
    }
}

impl Drop for BlockedSignals {
    fn drop(&mut self) {
        // SAFETY: the set was filled by `pthread_sigmask`.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &raw const self.0, ptr::null_mut()) };
    }
}
