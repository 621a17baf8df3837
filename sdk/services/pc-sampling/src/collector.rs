//! The thread that fetches the samples, and writes them to the tool's buffers.
//!
//! No other thread fetches, since ROCr waits for the GPU there without a bound.

use crate::code::LOADED_CODE;
use crate::control::{self, Attachment, Target};
use crate::dispatches::{self, DISPATCHES, RingSlot};
use rocscope_abi::sdk::*;
use rocscope_hsa::sampling::Fetched;
use rocscope_sampling::{RawSample, SampleContext};
use rocscope_sdk_core::internal_thread;
use rocscope_sync::queue::Consumer;
use rocscope_sync::{Notifier, contain, delivery, env, locking_is_safe};
use std::collections::BTreeSet;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;
use std::{io, mem};

const TICK: Duration = Duration::from_millis(10);
/// While a GPU would fill this part of its buffer in a tick. Each fetch is a wait for the GPU.
const BUSY_PART: f64 = 0.125;
const FAST_TICK: Duration = Duration::from_millis(1);
/// How many samples are looked up while launches wait for the lock.
const BATCH: usize = 256;
/// Beyond this many, samples that wait for their dispatch to be known get the likeliest.
const MAX_UNDECIDED: usize = 1 << 16;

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

/// A sample on its way to a buffer.
#[derive(Clone, Copy)]
struct Pending {
    raw: RawSample,
    context: SampleContext,
    place: RingSlot,
    /// In nanoseconds, without the correction that the GPU's times get.
    measured: u64,
}

#[derive(Default)]
struct Collector {
    fetched: Fetched,
    batch: Vec<Pending>,
    /// For each GPU.
    undecided: Vec<Vec<Pending>>,
}

impl Collector {
    /// Returns the largest part of its buffer that a GPU had filled.
    fn pass(&mut self, pass: u64, is_wanted: bool, is_last: bool) -> f64 {
        let ended = mem::take(&mut DISPATCHES.lock().ended);
        let (mut index, mut filled) = (0, 0.0_f64);
        while let Some(target) = control::target(index) {
            (self.undecided).resize_with(self.undecided.len().max(index + 1), Vec::new);
            let mut undecided = Vec::new();
            let waiting = self.undecided.get_mut(index).map(mem::take);
            let mut waiting = waiting.unwrap_or_default();
            let mut count = waiting.len();
            for batch in waiting.chunks_mut(BATCH) {
                deliver(target, batch, &mut undecided, is_last);
            }
            if (is_wanted || DISPATCHES.lock().has_any_on(target.agent))
                && let Some(gpu) = control::fetch(index, &mut self.fetched)
            {
                filled = filled.max(self.fetched.samples.len() as f64 / gpu.capacity as f64);
                count += self.fetched.samples.len();
                self.deliver_fetched(target, gpu, &mut undecided, is_last);
            }
            if count > undecided.len() {
                // Whatever the watermark, so that a tool loses little if its process is killed.
                target.buffer.request_drain();
            }
            if let Some(place) = self.undecided.get_mut(index) {
                *place = undecided;
            }
            index += 1;
        }
        LOADED_CODE.lock().end_pass(pass);
        self.retire(&ended);
        filled
    }

    fn deliver_fetched(
        &mut self,
        target: Target,
        gpu: Attachment,
        undecided: &mut Vec<Pending>,
        is_last: bool,
    ) {
        // First, since a tool sees the count only together with records.
        target.buffer.count_lost(mem::take(&mut self.fetched.lost));
        let offset = gpu.hsa.clock_offset(gpu.agent);
        let offset = offset.map_or(0, |it| it.load(Relaxed));
        for samples in self.fetched.samples.chunks(BATCH) {
            let code = LOADED_CODE.lock();
            self.batch.clear();
            self.batch.extend(samples.iter().map(|&words| {
                // SAFETY: a sample is 64 bytes of plain numbers.
                let raw = unsafe { mem::transmute::<[u64; 8], RawSample>(words) };
                let measured = raw.ticks.wrapping_mul(gpu.hsa.runtime.nanoseconds_per_tick);
                let ((doorbell, slot), agent) = (raw.packet(), target.agent);
                let context = SampleContext {
                    pc: code.find(raw.address(target.layout, target.is_stochastic)),
                    time: measured.wrapping_add_signed(offset),
                    ..SampleContext::default()
                };
                let place = RingSlot {
                    agent,
                    doorbell,
                    slot,
                };
                Pending {
                    raw,
                    context,
                    place,
                    measured,
                }
            }));
            drop(code);
            deliver(target, &mut self.batch, undecided, is_last);
        }
        self.fetched.samples.clear();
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

/// Writes the samples whose dispatch is known, and adds the others to `undecided`.
fn deliver(target: Target, batch: &mut [Pending], undecided: &mut Vec<Pending>, is_last: bool) {
    let (mut is_decided, dispatches) = ([true; BATCH], DISPATCHES.lock());
    for (sample, is_decided) in batch.iter_mut().zip(&mut is_decided) {
        let found = dispatches.find(sample.place, sample.measured);
        let (Ok(ids) | Err(ids)) = found;
        (sample.context.dispatch_id, sample.context.correlation_id) =
            (ids.dispatch, ids.correlation);
        *is_decided = found.is_ok() || is_last;
    }
    drop(dispatches);
    for (sample, is_decided) in batch.iter().zip(is_decided) {
        match is_decided || undecided.len() >= MAX_UNDECIDED {
            true => write(target, sample),
            false => undecided.push(*sample),
        }
    }
}

#[inline]
fn write(
    Target {
        buffer,
        layout,
        is_stochastic,
        ..
    }: Target,
    Pending { raw, context, .. }: &Pending,
) {
    let category = ROCPROFILER_BUFFER_CATEGORY_PC_SAMPLING;
    if !is_stochastic {
        let kind = ROCPROFILER_PC_SAMPLING_RECORD_HOST_TRAP_V0_SAMPLE as u32;
        buffer.write(category, kind, raw.host_trap_record(layout, context));
    } else if raw.is_valid() {
        let kind = ROCPROFILER_PC_SAMPLING_RECORD_STOCHASTIC_V0_SAMPLE as u32;
        buffer.write(category, kind, raw.stochastic_record(layout, context));
    } else {
        let kind = ROCPROFILER_PC_SAMPLING_RECORD_INVALID_SAMPLE as u32;
        let size = size_of::<rocprofiler_pc_sampling_record_invalid_t>() as u64;
        buffer.write(
            category,
            kind,
            rocprofiler_pc_sampling_record_invalid_t { size },
        );
    }
}
