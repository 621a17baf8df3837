//! Bounded waiting by polling, which leaves nothing for a fork to corrupt.

use core::time::Duration;

use crate::sys;

/// Long enough for a tool to start on a busy machine. The wait must end all the same, because the
/// waiter may hold the loader's lock, which the other thread needs.
pub const TIMEOUT: Duration = Duration::from_secs(3);

/// Whether `done` came true within [`TIMEOUT`].
pub fn until(mut done: impl FnMut() -> bool) -> bool {
    if done() {
        return true;
    }
    let deadline = sys::monotonic_ns().saturating_add(TIMEOUT.as_nanos() as u64);
    let pause = libc::timespec {
        tv_sec: 0,
        tv_nsec: 100_000,
    };
    while sys::monotonic_ns() < deadline {
        // SAFETY: a valid request. The raw call, unlike `nanosleep`, is not a cancellation point.
        sys::keeping_errno(|| unsafe { libc::syscall(libc::SYS_nanosleep, &pause, 0usize) });
        if done() {
            return true;
        }
    }
    false
}
