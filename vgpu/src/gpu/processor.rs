//! The thread that plays every GPU.
//!
//! A doorbell is a plain store, which wakes nobody, so the thread has to poll. It sleeps for a
//! fraction of the time since it last had work: briefly within a stream of launches, longer once
//! the program has turned to something else.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use rocscope_sync::{Notifier, thread};

use super::{Catalogue, Hardware, Journal, Memory, Outcome};
use crate::driver::Events;
use crate::settings::Settings;
use crate::{Errno, clock, errno_of, lock};

/// A sleep shorter than this costs more than polling through it.
const SPIN_NS: u64 = 20_000;
const LONGEST_SLEEP_NS: u64 = 10_000_000;
const IDLE_TIME_PER_SLEEP: u64 = 8;

struct Shared {
    hardware: Mutex<Hardware>,
    /// Threads that want the lock. Mutexes aren't fair, so the poller has to stand back for them.
    contenders: AtomicUsize,
    woken: AtomicBool,
    bell: Notifier,
}

pub struct Processor {
    shared: Arc<Shared>,
    started: AtomicBool,
}

impl Processor {
    pub fn new(settings: &'static Settings, events: Arc<Events>) -> Result<Processor, Errno> {
        let hardware = Mutex::new(Hardware {
            queues: BTreeMap::new(),
            memory: Memory::new(
                settings
                    .gpus
                    .iter()
                    .map(|model| model.memory_bytes)
                    .collect(),
            ),
            events,
            catalogue: Catalogue::new(&settings.durations),
            journal: Journal::open(settings.log_directory.as_deref())?,
        });
        let shared = Arc::new(Shared {
            hardware,
            contenders: AtomicUsize::new(0),
            woken: AtomicBool::new(false),
            bell: Notifier::new(),
        });
        Ok(Processor {
            shared,
            started: AtomicBool::new(false),
        })
    }

    /// Halts the GPUs between two packets.
    pub fn lock(&self) -> MutexGuard<'_, Hardware> {
        self.shared.contenders.fetch_add(1, Ordering::Relaxed);
        let hardware = lock(&self.shared.hardware);
        self.shared.contenders.fetch_sub(1, Ordering::Relaxed);
        hardware
    }

    /// Starts the thread, or wakes it. The caller holds the lock, so that only one is started.
    pub fn start(&self) -> Result<(), Errno> {
        if !self.started.load(Ordering::Relaxed) {
            let shared = self.shared.clone();
            thread::spawn(c"rocscope-vgpu", move || run(&shared)).map_err(errno_of)?;
            self.started.store(true, Ordering::Relaxed);
        }
        self.wake();
        Ok(())
    }

    pub fn wake(&self) {
        self.shared.woken.store(true, Ordering::SeqCst);
        self.shared.bell.notify_all();
    }
}

fn run(shared: &Shared) {
    // SAFETY: this only makes the thread's own timers precise.
    unsafe { libc::prctl(libc::PR_SET_TIMERSLACK, 1000 as libc::c_ulong) };
    let mut last_progress = clock::now();
    loop {
        let mut hardware = lock(&shared.hardware);
        let outcome = hardware.visit_queues();
        let has_queues = !hardware.queues.is_empty();
        drop(hardware);

        let now = clock::now();
        if outcome.progressed {
            last_progress = now;
        }
        let mut sleep = sleep_time(&outcome, now, now - last_progress);
        if shared.contenders.load(Ordering::Relaxed) != 0 {
            sleep = sleep.max(SPIN_NS);
        }
        let woken = || shared.woken.swap(false, Ordering::SeqCst);
        match sleep {
            _ if !has_queues => shared.bell.wait(woken),
            0 => std::hint::spin_loop(),
            _ => _ = shared.bell.wait_for(Duration::from_nanos(sleep), woken),
        }
    }
}

fn sleep_time(outcome: &Outcome, now: u64, idle: u64) -> u64 {
    let until_deadline = outcome
        .deadline
        .map_or(u64::MAX, |deadline| deadline.saturating_sub(now));
    if idle < SPIN_NS || until_deadline < SPIN_NS {
        return 0;
    }
    (idle / IDLE_TIME_PER_SLEEP)
        .clamp(SPIN_NS, LONGEST_SLEEP_NS)
        .min(until_deadline)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sleep_grows_with_idleness_and_ends_at_the_deadline() {
        let nothing = Outcome::default();
        assert_eq!(sleep_time(&nothing, 0, 1000), 0);
        assert_eq!(sleep_time(&nothing, 0, 800_000), 100_000);
        assert_eq!(sleep_time(&nothing, 0, u64::MAX), LONGEST_SLEEP_NS);
        let running = Outcome {
            progressed: false,

            deadline: Some(500_000),
        };
        assert_eq!(sleep_time(&running, 200_000, u64::MAX), 300_000);
        assert_eq!(sleep_time(&running, 600_000, u64::MAX), 0);
    }
}
