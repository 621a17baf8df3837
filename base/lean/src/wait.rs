//! Bounded waiting.

/// Long enough for a tool to start on a busy machine. The wait must end all the same, because the
/// waiter may hold the loader's lock, which the other thread needs.
const PATIENCE_SECONDS: libc::time_t = 3;

/// Polls until `done` says so, or patience runs out. Polling leaves nothing for a fork to corrupt.
pub fn until(mut done: impl FnMut() -> bool) -> bool {
    if done() {
        return true;
    }
    let (seconds, nanoseconds) = now();
    let deadline = (seconds.wrapping_add(PATIENCE_SECONDS), nanoseconds);
    let pause = libc::timespec {
        tv_sec: 0,
        tv_nsec: 100_000,
    };
    while now() < deadline {
        // SAFETY: a valid request. The raw call, unlike `nanosleep`, is not a cancellation point.
        unsafe { libc::syscall(libc::SYS_nanosleep, &pause, 0usize) };
        if done() {
            return true;
        }
    }
    false
}

fn now() -> (libc::time_t, libc::c_long) {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: `time` is writable.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    (time.tv_sec, time.tv_nsec)
}
