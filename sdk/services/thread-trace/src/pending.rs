//! Traced dispatches, from their launch until their streams are delivered.
//!
//! All of a GPU's share one buffer, so each keeps its turn on the GPU until the host has emptied that. One
//! signal does it: the stop packet takes it to `STOPPED`, and a barrier holds the queue until the host
//! makes it `RELEASED`. COMPLETE normally does that. It may be late or never come, so a thread steps in.

use crate::markers::Markers;
use crate::outcome::lose;
use crate::tracer::Tracer;
use rocscope_abi::sdk::rocprofiler_user_data_t;
use rocscope_counters::HsaGpu;
use rocscope_hsa::commands::in_order;
use rocscope_hsa::{Signal, packet};
use rocscope_metrics::aqlprofile::thread_trace::TracePackets;
use rocscope_sdk_core::internal_thread;
use rocscope_sync::{Lock, Notifier, contain, env, thread};
use std::collections::{BTreeMap, VecDeque};
use std::mem;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{Duration, Instant};

const TRACING: i64 = 2;
const STOPPED: i64 = 1;
const RELEASED: i64 = 0;
/// The barrier has passed, so the signal may be used again.
const UNUSED: i64 = -1;

/// The thread takes a trace that it finds stopped twice, this far apart.
const PATIENCE: Duration = Duration::from_millis(100);

const LONGEST_SHUT_DOWN: Duration = Duration::from_secs(1);

/// By dispatch.
static PENDING: Lock<BTreeMap<u64, Stage>> = Lock::new(BTreeMap::new());
static CHANGED: Notifier = Notifier::new();
/// Oldest first. aqlprofile traces in only one run of HSA, so all are of that.
static RELEASED_SIGNALS: Lock<VecDeque<Signal>> = Lock::new(VecDeque::new());

enum Stage {
    Announced(PendingTrace),
    Submitted(PendingTrace),
    /// Some thread has taken the trace.
    Delivering,
}

pub struct PendingTrace {
    tracer: &'static Tracer,
    packets: &'static TracePackets<HsaGpu>,
    markers: Arc<Markers>,
    signal: Signal,
    user_data: u64,
}

impl PendingTrace {
    pub fn new(
        tracer: &'static Tracer,
        packets: &'static TracePackets<HsaGpu>,
        markers: Arc<Markers>,
        user_data: rocprofiler_user_data_t,
    ) -> Option<Self> {
        let spare = RELEASED_SIGNALS
            .lock()
            .pop_front_if(|it| it.value() == UNUSED);
        let signal = spare.or_else(|| packets.memory().session.runtime.quiet_signal(UNUSED))?;
        Some(Self {
            tracer,
            packets,
            markers,
            signal,
            user_data: user_data.get(),
        })
    }

    fn gpu(&self) -> HsaGpu {
        *self.packets.memory()
    }

    /// Lets the queue go on before the tool runs, which may wait for the GPU.
    fn deliver(self) {
        let (gpu, context) = (self.gpu(), self.tracer.context);
        let read = context.in_tool(|| contain(|| self.tracer.read()));
        // A call of `hsa_shut_down` keeps us out even if it turns out not to be the last.
        let release = || gpu.while_running(|| gpu.session.runtime.store(self.signal, RELEASED));
        let began = Instant::now();
        while release().is_none() && gpu.is_current() && began.elapsed() < LONGEST_SHUT_DOWN {
            thread::nap();
        }
        RELEASED_SIGNALS.lock().push_back(self.signal);
        if let Some(Some(Some(read))) = read {
            context.in_tool(|| {
                (self.tracer).deliver(read, rocprofiler_user_data_t::new(self.user_data))
            });
        }
    }
}

pub fn announce(dispatch: u64, trace: PendingTrace) -> Option<()> {
    static HAS_THREAD: AtomicBool = AtomicBool::new(false);
    if !HAS_THREAD.swap(true, SeqCst) && internal_thread::spawn(c"rocscope-trace", watch).is_err() {
        HAS_THREAD.store(false, SeqCst);
        RELEASED_SIGNALS.lock().push_back(trace.signal);
        return lose("no thread could be started for it");
    }
    PENDING.lock().insert(dispatch, Stage::Announced(trace));
    Some(())
}

/// The two packets that go before a dispatch, and the two that go after it.
pub fn submit(dispatch: u64) -> Option<[[u64; 8]; 4]> {
    let mut pending = PENDING.lock();
    let Stage::Announced(trace) = pending.remove(&dispatch)? else {
        return None;
    };
    trace.signal.reset(TRACING);
    let mut barrier = packet::wait_for_zero(trace.signal);
    barrier.completion_signal = trace.signal.handle();
    let packets = [
        in_order(trace.packets.start, None),
        trace
            .markers
            .packet
            .unwrap_or(packet::to_words(packet::EMPTY)),
        in_order(trace.packets.stop, Some(trace.signal)),
        packet::to_words(barrier),
    ];
    pending.insert(dispatch, Stage::Submitted(trace));
    drop(pending);
    CHANGED.notify_all();
    Some(packets)
}

/// Keeps a trace listed as `Delivering`, also while a tool's exception passes.
struct Taken(u64);

impl Taken {
    /// `None` if another thread has it, or has had it.
    fn new(dispatch: u64) -> Option<(Self, Stage)> {
        let mut pending = PENDING.lock();
        match mem::replace(pending.get_mut(&dispatch)?, Stage::Delivering) {
            Stage::Delivering => None,
            stage => Some((Self(dispatch), stage)),
        }
    }
}

impl Drop for Taken {
    fn drop(&mut self) {
        PENDING.lock().remove(&self.0);
        CHANGED.notify_all();
    }
}

/// The dispatch has ended. Returns when its streams are delivered, by whichever thread.
pub fn complete(dispatch: u64) {
    match Taken::new(dispatch) {
        None => {
            _ = CHANGED.wait_for(env::wait_limit(), || {
                !PENDING.lock().contains_key(&dispatch)
            })
        }
        // The kernel's signal comes just before the packets behind it have run.
        Some((taken, Stage::Submitted(trace))) => {
            if trace.gpu().wait_until_below(trace.signal, TRACING) {
                return trace.deliver();
            }
            mem::forget(taken);
            PENDING.lock().insert(dispatch, Stage::Submitted(trace));
            CHANGED.notify_all();
        }
        Some((_taken, Stage::Announced(trace))) => {
            RELEASED_SIGNALS.lock().push_back(trace.signal);
            lose::<()>("its queue took no packets for it");
        }
        Some((_, Stage::Delivering)) => {}
    }
}

/// The submitted dispatches whose traces have stopped, or have gone with HSA.
fn stopped() -> Vec<u64> {
    let submitted: Vec<_> = (PENDING.lock().iter())
        .filter_map(|(&dispatch, stage)| match stage {
            Stage::Submitted(trace) => Some((dispatch, trace.gpu(), trace.signal)),
            Stage::Announced(_) | Stage::Delivering => None,
        })
        .collect();
    let has_stopped = |&(_, gpu, signal): &(u64, HsaGpu, Signal)| {
        !gpu.is_current() || gpu.while_running(|| signal.value()) == Some(STOPPED)
    };
    submitted
        .into_iter()
        .filter(has_stopped)
        .map(|it| it.0)
        .collect()
}

fn watch() {
    loop {
        CHANGED.wait(|| {
            PENDING
                .lock()
                .values()
                .any(|it| matches!(it, Stage::Submitted(_)))
        });
        let earlier = stopped();
        std::thread::sleep(PATIENCE);
        for dispatch in earlier {
            if let Some((_taken, Stage::Submitted(trace))) = Taken::new(dispatch) {
                trace.deliver();
            }
        }
    }
}
