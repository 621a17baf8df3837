//! The thread that plays every GPU.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock, RwLockWriteGuard};
use std::time::Duration;

use rocscope_sync::{Notifier, thread};

use super::backoff::{Backoff, POLL_NS, SHORT_SLEEP_NS, SPIN_NS};
use super::sampling::Sampler;
use super::thread_trace::ThreadTracer;
use super::{
    Activity, Completions, Counters, Hardware, KernelCache, LogWriter, Memory, Submissions,
};
use crate::driver::Events;
use crate::settings::Settings;
use crate::{Errno, clock, errno_of, lock, sys};

struct Shared {
    hardware: Mutex<Hardware>,
    /// Threads that want the lock. Mutexes aren't fair, so the poller has to stand back for them.
    contenders: AtomicUsize,
    /// Those of each compute queue, by its id. A thread that launches takes only this lock.
    submissions: RwLock<BTreeMap<u32, Arc<Submissions>>>,
    halted: AtomicBool,
    in_long_sleep: AtomicBool,
    woken: AtomicBool,
    notifier: Notifier,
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
            samplers: settings.gpus.iter().copied().map(Sampler::new).collect(),
            strict: settings.strict,
            events,
            completions: Completions::default(),
            counters: (0..)
                .zip(&settings.gpus)
                .map(|(gpu, model)| Counters::new(gpu, model))
                .collect(),
            tracers: (settings.gpus.iter())
                .map(|model| ThreadTracer::new(model, settings.replay.as_deref()))
                .collect(),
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
            notifier: Notifier::new(),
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
        self.shared.notifier.notify_all();
    }
}

fn run(shared: &Shared) {
    sys::use_precise_timers();
    let mut backoff = Backoff::default();
    let mut unannounced = false;
    loop {
        let began = clock::now();
        let mut hardware = lock(&shared.hardware);
        let activity = match shared.halted.load(Ordering::Relaxed) {
            true => Activity::default(),
            false => hardware.poll_queues(),
        };
        let has_queues = !hardware.queues.is_empty();
        drop(hardware);

        let now = clock::now();
        if activity.progressed {
            backoff.note_progress(now, unannounced);
        }
        let mut sleep = backoff.sleep_time(now, activity.deadline);
        if shared.contenders.load(Ordering::Relaxed) != 0 {
            sleep = sleep.max(SPIN_NS);
        }
        shared
            .in_long_sleep
            .store(sleep > SHORT_SLEEP_NS, Ordering::SeqCst);
        let woken = || shared.woken.swap(false, Ordering::SeqCst);
        unannounced = false;
        match sleep {
            _ if !has_queues => shared.notifier.wait(woken),
            0 => {
                let until = (began + POLL_NS).min(activity.deadline.unwrap_or(u64::MAX));
                while clock::now() < until {
                    std::hint::spin_loop()
                }
            }
            _ => {
                let ran_out = !shared.notifier.wait_for(Duration::from_nanos(sleep), woken);
                unannounced = ran_out && activity.deadline.is_none_or(|end| end > clock::now());
            }
        }
    }
}
