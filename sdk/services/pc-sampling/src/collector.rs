//! The thread that fetches the samples, and writes them to the tool's buffers.
//!
//! No other thread fetches, since ROCr waits for the GPU there without a bound.

use crate::code::LOADED_CODE;
use crate::control;
use crate::dispatches::{self, DISPATCHES};
use crate::samples::{Sorting, Undecided};
use rocscope_hsa::sampling::Fetched;
use rocscope_sdk_core::internal_thread;
use rocscope_sync::{Notifier, contain, delivery, env, locking_is_safe};
use std::collections::BTreeSet;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;
use std::{io, mem};

const TICK: Duration = Duration::from_millis(10);
/// While a GPU would fill this part of its buffer in a tick. Each fetch is a wait for the GPU.
const BUSY_PART: f64 = 0.125;
const FAST_TICK: Duration = Duration::from_millis(1);
/// How many dispatches are retired while launches wait for the lock.
const BATCH: usize = 256;

static IS_RUNNING: AtomicBool = AtomicBool::new(false);
static IS_FINISHING: AtomicBool = AtomicBool::new(false);
/// Numbers of passes.
static BEGUN: AtomicU64 = AtomicU64::new(0);
static WANTED: AtomicU64 = AtomicU64::new(0);
static DONE: AtomicU64 = AtomicU64::new(0);
static CALLED: Notifier = Notifier::new();
static PASSED: Notifier = Notifier::new();

pub fn is_running() -> bool {
    IS_RUNNING.load(SeqCst)
}

/// Hold no lock.
pub fn start() -> io::Result<()> {
    if IS_RUNNING.swap(true, SeqCst) {
        return Ok(());
    }
    internal_thread::spawn(c"rocscope-sample", run).inspect_err(|_| IS_RUNNING.store(false, SeqCst))
}

/// The first pass that will find all that is stored by now.
pub fn next_pass() -> u64 {
    BEGUN.load(SeqCst) + 1
}

fn ask_for_pass() -> u64 {
    let pass = next_pass();
    WANTED.fetch_max(pass, SeqCst);
    CALLED.notify_all();
    pass
}

/// Returns once the samples that the GPUs have stored are in the tool's buffers.
pub fn settle() {
    if !is_running() {
        return;
    }
    let pass = ask_for_pass();
    // The collector may be waiting for this very callback to make room.
    if !delivery::in_callback() && locking_is_safe() {
        let is_done = || DONE.load(SeqCst) >= pass || !is_running();
        PASSED.wait_for(env::wait_limit(), is_done);
    }
}

/// Has it make a last pass, and end.
pub fn finish() {
    IS_FINISHING.store(true, SeqCst);
    ask_for_pass();
    PASSED.wait_for(env::wait_limit(), || !is_running());
}

pub fn forked() {
    IS_RUNNING.store(false, SeqCst);
}

fn run() {
    let (mut collector, mut is_last, mut tick) = (Collector::default(), false, TICK);
    while !is_last {
        let pass = BEGUN.fetch_add(1, SeqCst) + 1;
        // After the count, so that a pass which somebody waits for knows that.
        is_last = IS_FINISHING.load(SeqCst);
        let is_wanted = is_last || WANTED.load(SeqCst) > DONE.load(SeqCst);
        let is_busy = contain(|| collector.pass(pass, is_wanted, is_last))
            .is_some_and(|filled| filled * TICK.div_duration_f64(tick) > BUSY_PART);
        if is_wanted {
            DONE.store(pass, SeqCst);
            PASSED.notify_all();
        }
        tick = if is_busy { FAST_TICK } else { TICK };
        let is_called = || IS_FINISHING.load(SeqCst) || WANTED.load(SeqCst) > DONE.load(SeqCst);
        CALLED.wait_for(tick, is_called);
    }
    drop(dispatches::take_all());
    IS_RUNNING.store(false, SeqCst);
    PASSED.notify_all();
}

#[derive(Default)]
struct Collector {
    fetched: Fetched,
    /// For each GPU.
    undecided: Vec<Vec<Undecided>>,
}

impl Collector {
    /// Returns the largest part of its buffer that a GPU had filled.
    fn pass(&mut self, pass: u64, is_wanted: bool, is_last: bool) -> f64 {
        let ended = mem::take(&mut DISPATCHES.lock().ended);
        let (mut index, mut filled) = (0, 0.0_f64);
        while let Some(target) = control::target(index) {
            (self.undecided).resize_with(self.undecided.len().max(index + 1), Vec::new);
            let waiting = self.undecided.get_mut(index).map(mem::take);
            let waiting = waiting.unwrap_or_default();
            let is_due = is_wanted || DISPATCHES.lock().has_any_on(target.agent);
            let gpu = is_due.then(|| control::fetch(index, &mut self.fetched));
            let mut sorting = Sorting::new(target, is_last);
            sorting.add_undecided(&waiting);
            let Fetched { samples, lost } = &mut self.fetched;
            if let Some(gpu) = gpu.flatten() {
                filled = filled.max(samples.len() as f64 / gpu.capacity as f64);
                // First, since a tool sees the count only together with records.
                target.buffer.count_lost(mem::take(lost));
                sorting.add_fetched(gpu, samples);
            }
            let undecided = sorting.deliver();
            samples.clear();
            if let Some(place) = self.undecided.get_mut(index) {
                *place = undecided;
            }
            index += 1;
        }
        LOADED_CODE.lock().end_pass(pass);
        self.retire(&ended);
        filled
    }

    fn retire(&self, ended: &[u64]) {
        let undecided = self.undecided.iter().flatten();
        let contested: BTreeSet<_> = undecided.map(|it| it.place).collect();
        for ids in ended.chunks(BATCH) {
            let mut dispatches = DISPATCHES.lock();
            let retire = |&id: &u64| dispatches.retire(id, |it| contested.contains(it));
            let origins: Vec<_> = ids.iter().filter_map(retire).collect();
            drop(dispatches);
            drop(origins);
        }
    }
}
