//! The thread that plays every GPU.
//!
//! ROCr rings its own doorbells with plain stores, which wake nobody, so the thread has to poll. It
//! sleeps for a fraction of the time since it last had work: briefly within a stream of launches,
//! longer once the program has turned to something else.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock, RwLockWriteGuard};
use std::time::Duration;

use rocscope_sync::{Notifier, thread};

use super::{Activity, Completions, Hardware, KernelCache, LogWriter, Memory, Submissions};
use crate::driver::Events;
use crate::settings::Settings;
use crate::{Errno, clock, errno_of, lock, sys};

/// A sleep shorter than this costs more than polling through it.
const SPIN_NS: u64 = 20_000;
const LONGEST_SLEEP_NS: u64 = 10_000_000;
/// Waking the thread costs the program more than waiting for a sleep this short to end.
const SHORT_SLEEP_NS: u64 = 100_000;
const IDLE_TIME_PER_SLEEP: u64 = 8;

struct Shared {
    hardware: Mutex<Hardware>,
    /// Threads that want the lock. Mutexes aren't fair, so the poller has to stand back for them.
    contenders: AtomicUsize,
    /// Those of each compute queue, by its id. A thread that launches takes only this lock.
    submissions: RwLock<BTreeMap<u32, Arc<Submissions>>>,
    halted: AtomicBool,
    in_long_sleep: AtomicBool,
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
            memory: Memory::default(),
            strict: settings.strict,
            events,
            completions: Completions::default(),
            kernels: KernelCache::new(&settings.durations),
            log: LogWriter::open(settings.log_directory.as_deref())?,
        });
        let shared = Arc::new(Shared {
            hardware,
            contenders: AtomicUsize::new(0),
            submissions: RwLock::default(),
            halted: AtomicBool::new(false),
            in_long_sleep: AtomicBool::new(false),
            woken: AtomicBool::new(false),
            bell: Notifier::new(),
        });
        Ok(Processor {
            shared,
            started: AtomicBool::new(false),
        })
    }

    /// Stops the GPUs between two packets.
    pub fn lock(&self) -> MutexGuard<'_, Hardware> {
        self.shared.contenders.fetch_add(1, Ordering::Relaxed);
        let hardware = lock(&self.shared.hardware);
        self.shared.contenders.fetch_sub(1, Ordering::Relaxed);
        hardware
    }

    /// The queues that [`Self::check_doorbells`] looks at.
    pub fn submissions(&self) -> RwLockWriteGuard<'_, BTreeMap<u32, Arc<Submissions>>> {
        self.shared
            .submissions
            .write()
            .unwrap_or_else(PoisonError::into_inner)
    }

    /// For a thread that has stored to a signal, which may have been a doorbell.
    pub fn check_doorbells(&self) {
        let shared = &*self.shared;
        let queues = shared
            .submissions
            .read()
            .unwrap_or_else(PoisonError::into_inner);
        if shared.halted.load(Ordering::Relaxed) {
            return;
        }
        queues.values().for_each(|queue| queue.after_store());
        drop(queues);
        shared.woken.store(true, Ordering::SeqCst);
        if shared.in_long_sleep.load(Ordering::SeqCst) {
            self.wake();
        }
    }

    /// Keeps the GPUs from touching memory while `action` runs. It gets the compute queues' rings.
    pub fn while_halted<T>(&self, action: impl FnOnce(&[Range<usize>]) -> T) -> T {
        let rings: Vec<_> = {
            let (_hardware, queues) = (self.lock(), self.submissions());
            self.shared.halted.store(true, Ordering::Relaxed);
            queues.values().map(|queue| queue.addresses()).collect()
        };
        let result = action(&rings);
        self.shared.halted.store(false, Ordering::Relaxed);
        self.check_doorbells();
        result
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
    sys::use_precise_timers();
    let mut last_progress = clock::now();
    loop {
        let mut hardware = lock(&shared.hardware);
        let activity = match shared.halted.load(Ordering::Relaxed) {
            true => Activity::default(),
            false => hardware.poll_queues(),
        };
        let has_queues = !hardware.queues.is_empty();
        drop(hardware);

        let now = clock::now();
        if activity.progressed {
            last_progress = now;
        }
        let mut sleep = sleep_time(&activity, now, now - last_progress);
        if shared.contenders.load(Ordering::Relaxed) != 0 {
            sleep = sleep.max(SPIN_NS);
        }
        shared
            .in_long_sleep
            .store(sleep > SHORT_SLEEP_NS, Ordering::SeqCst);
        let woken = || shared.woken.swap(false, Ordering::SeqCst);
        match sleep {
            _ if !has_queues => shared.bell.wait(woken),
            0 => std::hint::spin_loop(),
            _ => _ = shared.bell.wait_for(Duration::from_nanos(sleep), woken),
        }
    }
}

fn sleep_time(activity: &Activity, now: u64, idle: u64) -> u64 {
    let until_deadline = activity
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
        let nothing = Activity::default();
        assert_eq!(sleep_time(&nothing, 0, 1000), 0);
        assert_eq!(sleep_time(&nothing, 0, 800_000), 100_000);
        assert_eq!(sleep_time(&nothing, 0, u64::MAX), LONGEST_SLEEP_NS);
        let running = Activity {
            progressed: false,
            deadline: Some(500_000),
        };
        assert_eq!(sleep_time(&running, 200_000, u64::MAX), 300_000);
        assert_eq!(sleep_time(&running, 600_000, u64::MAX), 0);
    }
}
