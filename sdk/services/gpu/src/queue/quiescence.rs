//! Waiting until no thread can still be inside a function that we have just wrapped.
//!
//! In place, we hand out the slots from the hardware's write index on. A thread that was preempted
//! in ROCr's own `hsa_queue_add_write_index` would later be given one of the same.

use rocscope_sync::thread;
use std::fs;
use std::time::{Duration, Instant};

const LIMIT: Duration = Duration::from_secs(1);
/// Far more than those few instructions take.
const RUN_TIME_NS: u64 = 20_000;

/// Returns once each other thread has run for a while, slept or ended.
pub fn wait_for_other_threads() {
    let began = Instant::now();
    let own_id = thread::id();
    let tasks = fs::read_dir("/proc/self/task")
        .into_iter()
        .flatten()
        .flatten();
    let mut threads: Vec<(u64, u64)> = tasks
        .filter_map(|task| task.file_name().to_str()?.parse().ok())
        .filter(|&id| id != own_id && is_runnable(id))
        .filter_map(|id| Some((id, run_time_ns(id)?)))
        .collect();
    while !threads.is_empty() && began.elapsed() < LIMIT {
        thread::nap();
        threads.retain(|&(id, before)| {
            is_runnable(id) && run_time_ns(id).is_some_and(|now| now < before + RUN_TIME_NS)
        });
    }
}

/// Running, ready to run, or in a page fault.
fn is_runnable(id: u64) -> bool {
    let status = fs::read(format!("/proc/self/task/{id}/stat")).unwrap_or_default();
    // The state follows the thread's name, which may itself hold brackets.
    let after_name = status.rsplit(|&byte| byte == b')').next();
    matches!(after_name, Some([b' ', b'R' | b'D', ..]))
}

fn run_time_ns(id: u64) -> Option<u64> {
    // How the kernel numbers a thread's CPU clock. glibc gives it only for a `pthread_t`.
    let clock = !(id as libc::clockid_t) << 3 | 6;
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: the pointer is valid.
    let status = unsafe { libc::clock_gettime(clock, &raw mut time) };
    (status == 0).then(|| time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_busy_thread_is_runnable_and_its_clock_advances() {
        let id = thread::id();
        let before = run_time_ns(id).unwrap();
        assert!(is_runnable(id) && run_time_ns(id).unwrap() > before);
        let ended = std::thread::spawn(thread::id).join().unwrap();
        while run_time_ns(ended).is_some() {}
        assert!(!is_runnable(ended));
    }
}
