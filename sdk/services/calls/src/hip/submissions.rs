//! Gives GPU work its call and stream where the thread that submits it doesn't tell them.
//!
//! With `AMD_DIRECT_DISPATCH=0`, a call only makes commands, and a worker thread of the stream
//! submits them later. HIP copies its tracer's id for the call into each dispatch packet, so each
//! call gets a label for that. A launch on several GPUs is the other case: one call, many streams.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{mem, thread};

use rocscope_abi::bridge::rocscope_bridge_hip_tracer_was_shared;
use rocscope_gpu::attribution::{ATTRIBUTE, Submitted};
use rocscope_sdk_core::{Domain, Origin};
use rocscope_sync::{Lock, PerThread, ThreadSlot, contain, env, memory, warn_once};

use super::ids::Numbered;
use super::pending::{Addresses, PendingCalls, Transfer};
use super::streams;
use crate::api::is_subscribed;

/// How long a launch on several GPUs waits for one worker to submit before it turns to the next.
const WORKER_WAIT: Duration = Duration::from_secs(1);

static DEFERRED: AtomicBool = AtomicBool::new(false);
static NEXT_LABEL: AtomicU64 = AtomicU64::new(1);
static PENDING: Lock<PendingCalls<Origin>> = Lock::new(PendingCalls::new());

#[derive(Default)]
struct Submitter {
    /// The label of the innermost [`OpenCall`], or 0.
    open: Cell<u64>,
    /// The same, until HIP has been given it.
    untold: Cell<u64>,
    /// On a worker, the number of the stream that it last submitted for.
    last_stream: Cell<Option<u64>>,
    /// The thread is in HIP's own code for a launch, a copy or a fill.
    is_in_hip: Cell<bool>,
}

impl PerThread for Submitter {
    rocscope_sync::per_thread!(Submitter);

    fn new(_: ThreadSlot) -> Self {
        Self::default()
    }

    fn release(&'static self) {
        self.open.set(0);
        self.untold.set(0);
        self.last_stream.set(None);
        self.is_in_hip.set(false);
    }
}

/// Reads the setting anew, since a program may change it until HIP starts.
pub fn update() {
    let is_deferred =
        env::var(c"AMD_DIRECT_DISPATCH").is_some_and(|value| !is_true_to_hip(value.as_bytes()));
    let is_traced = || {
        [Domain::KernelDispatch, Domain::MemoryCopy]
            .into_iter()
            .any(is_subscribed)
    };
    DEFERRED.store(is_deferred && is_traced(), Relaxed);
}

/// HIP takes `true`, and whatever `atoi` doesn't read as 0.
fn is_true_to_hip(value: &[u8]) -> bool {
    let digits = match value.trim_ascii_start() {
        [b'+' | b'-', digits @ ..] | digits => digits,
    };
    value == b"true"
        || matches!(
            digits.iter().find(|&&digit| digit != b'0'),
            Some(b'1'..=b'9')
        )
}

/// Whether worker threads submit HIP's work, and somebody may trace that work.
#[inline(always)]
pub fn are_deferred() -> bool {
    DEFERRED.load(Relaxed)
}

/// HIP has one id for each call, and roctracer's tools need it to be theirs.
pub fn are_labelled() -> bool {
    are_deferred() && !rocscope_bridge_hip_tracer_was_shared()
}

pub fn new_label() -> u64 {
    NEXT_LABEL.fetch_add(1, Relaxed)
}

/// The label of the call that this thread has just passed on to HIP. Only the first to ask gets it.
pub fn take_untold_label() -> Option<u64> {
    Some(Submitter::existing()?.untold.take()).filter(|&label| label != 0)
}

/// Some of HIP's launches and copies call another through the table. That call is not the program's,
/// and must not take the work from the one that is.
#[inline(always)]
pub fn is_hips_own() -> bool {
    Submitter::existing().is_some_and(|thread| thread.is_in_hip.get())
}

/// Runs HIP's code for a launch, a copy or a fill.
#[inline(always)]
pub fn in_hip(forward: impl FnOnce()) {
    struct Leave(&'static Submitter);
    impl Drop for Leave {
        fn drop(&mut self) {
            self.0.is_in_hip.set(false);
        }
    }
    let _leave = Submitter::current()
        .inspect(|thread| thread.is_in_hip.set(true))
        .map(Leave);
    forward();
}

/// Keeps a call among the pending ones at least until it is dropped.
pub struct OpenCall {
    thread: &'static Submitter,
    label: u64,
    outer: u64,
}

impl OpenCall {
    /// `told` is the label that HIP already has for the call, or 0.
    #[cold]
    pub fn begin(streams: &[Numbered], deferred: Option<Addresses>, told: u64) -> Option<Self> {
        if deferred.is_some() && !are_labelled() {
            warn_once!(
                "with AMD_DIRECT_DISPATCH=0 and a roctracer tool, GPU work is not linked to its call or stream"
            );
            return None;
        }
        let thread = Submitter::current().filter(|_| !memory::is_short())?;
        ATTRIBUTE.get_or_init(|| attribute);
        let label = if told == 0 { new_label() } else { told };
        let (origin, addresses) = (Origin::current(), deferred.unwrap_or(Addresses::NoCopy));
        let _oldest = contain(|| PENDING.lock().add(label, origin, streams, addresses));
        thread.untold.set(if told == 0 { label } else { 0 });
        Some(Self {
            thread,
            label,
            outer: thread.open.replace(label),
        })
    }
}

impl Drop for OpenCall {
    #[cold]
    fn drop(&mut self) {
        self.thread.open.set(self.outer);
        self.thread.untold.set(0);
        let _finished = contain(|| PENDING.lock().returned(self.label));
    }
}

/// HIP is making a command on this thread, or is submitting one.
pub fn command_made(is_copy: bool) {
    let Some(label) = open_label() else { return };
    // GPUs are matched to streams by the order of their kernels, so the workers must not race.
    let began = Instant::now();
    while PENDING.lock().awaits_kernel(label) && began.elapsed() < WORKER_WAIT {
        thread::sleep(Duration::from_micros(20));
    }
    PENDING.lock().command_made(label, is_copy);
}

pub fn command_finished(label: u64) {
    let _finished = PENDING.lock().command_finished(label);
}

pub fn forked() {
    Submitter::pool().forget_other_threads();
    mem::forget(mem::replace(&mut *PENDING.lock(), PendingCalls::new()));
}

fn open_label() -> Option<u64> {
    Some(Submitter::existing()?.open.get()).filter(|&label| label != 0)
}

fn attribute(work: Submitted, announce: &mut dyn FnMut(Option<Origin>)) {
    match contain(|| claim(work)).flatten() {
        Some((origin, stream)) => streams::while_set(stream, || announce(origin)),
        None => announce(None),
    }
}

/// The work's stream, with its origin if that is not this thread's.
fn claim(work: Submitted) -> Option<(Option<Origin>, Numbered)> {
    if let Some(label) = open_label() {
        let Submitted::Kernel { agent, .. } = work else {
            return None;
        };
        let (_origin, stream) = PENDING.lock().claim_kernel(label, agent)?;
        return Some((None, stream));
    }
    let worker = are_labelled().then(Submitter::current)??;
    let (origin, stream) = match work {
        Submitted::Kernel { label, agent } => PENDING.lock().claim_kernel(label, agent),
        Submitted::Copy {
            source,
            destination,
            bytes,
        } => {
            let transfer = Transfer {
                source,
                destination,
                bytes,
            };
            PENDING
                .lock()
                .claim_transfer(transfer, worker.last_stream.get())
        }
    }?;
    worker.last_stream.set(Some(stream.id));
    Some((Some(origin), stream))
}

#[cfg(test)]
mod tests {
    use super::is_true_to_hip;

    #[test]
    fn a_switch_is_read_as_hip_reads_it() {
        for value in ["1", "true", " 01", "-2x"] {
            assert!(is_true_to_hip(value.as_bytes()), "{value}");
        }
        for value in ["0", "", "false", "TRUE", "on", "0x1"] {
            assert!(!is_true_to_hip(value.as_bytes()), "{value}");
        }
    }
}
