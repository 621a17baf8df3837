//! Chooses which of the recorded dispatches get a thread trace, and stores their streams.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::OnceLock;

use rocscope_abi::bridge::TraceOutcome;
use rocscope_demangle::demangle;
use rocscope_format::{ThreadStream, ThreadStreamPiece, TraceEnd};
use rocscope_session::{Session, ThreadTracePlan};
use rocscope_sync::Lock;

use crate::recorder::{self, ThreadRecorder};
use crate::sdk::contexts::Context;
use crate::sdk::names;
use crate::sdk::thread_trace::{TraceListener, trace_dispatches};
use crate::{availability, catalog};

const PIECE_BYTES: usize = 1 << 20;

static TRACING: OnceLock<Tracing> = OnceLock::new();
/// For each kernel whose name is wanted, how many of its dispatches have been recorded.
static KERNELS: Lock<BTreeMap<u64, Option<u64>>> = Lock::new(BTreeMap::new());

thread_local! {
    /// The dispatch that this thread is launching, if that is to be traced.
    static CHOSEN: Cell<u64> = const { Cell::new(0) };
    /// Of the streams that this thread is being given.
    static END: Cell<TraceEnd> = const { Cell::new(TraceEnd::Whole) };
}

struct Tracing {
    context: Context,
    plan: ThreadTracePlan,
}

impl Tracing {
    fn wants_name(&self, kernel: u64) -> bool {
        if self.plan.names.is_empty() {
            return true;
        }
        let symbol = String::from_utf8_lossy(&catalog::kernel_name(kernel)).into_owned();
        let readable = demangle(symbol.strip_suffix(".kd").unwrap_or(&symbol));
        let has_all = |name: &String, parts: &[Vec<u8>]| {
            (parts.iter()).all(|part| name.contains(&*String::from_utf8_lossy(part)))
        };
        (readable.iter().chain([&symbol]))
            .any(|name| self.plan.names.iter().any(|parts| has_all(name, parts)))
    }

    #[cold]
    fn wants(&self, kernel: u64) -> bool {
        if !KERNELS.lock().contains_key(&kernel) {
            let count = self.wants_name(kernel).then_some(0);
            KERNELS.lock().entry(kernel).or_insert(count);
        }
        let mut kernels = KERNELS.lock();
        let Some(Some(count)) = kernels.get_mut(&kernel) else {
            return false;
        };
        *count += 1;
        (self.plan.iterations.iter()).any(|&(first, last)| (first..=last).contains(count))
    }
}

impl TraceListener for Tracing {
    fn choose(dispatch: u64) -> bool {
        CHOSEN.get() == dispatch
    }

    extern "C" fn hear(outcome: TraceOutcome) {
        match outcome {
            TraceOutcome::Whole => END.set(TraceEnd::Whole),
            TraceOutcome::BufferFull => END.set(TraceEnd::BufferFull),
            TraceOutcome::MemoryError => END.set(TraceEnd::MemoryError),
            TraceOutcome::Lost => recorder::guarded(|| {
                let folder = &ThreadRecorder::current()?.output().session.folder;
                availability::report(
                    folder,
                    "a dispatch that was to have a thread trace has none",
                );
                Some(())
            }),
        }
    }

    fn receive(dispatch: u64, agent: u64, engine: u32, stream: &[u8]) {
        recorder::guarded(|| {
            let (recorder, plan) = (ThreadRecorder::current()?, &TRACING.get()?.plan);
            let names = (plan.counters.iter()).flat_map(|it| it.0.iter().copied().chain([0]));
            recorder.output().describe(&ThreadStream {
                dispatch,
                agent,
                engine,
                bytes: stream.len() as u64,
                end: END.get(),
                compute_unit: plan.compute_unit as u32,
                counters: &names.collect::<Vec<_>>(),
            });
            let pieces = stream
                .chunks(PIECE_BYTES)
                .chain(stream.is_empty().then_some(stream));
            for (bytes, offset) in pieces.zip((0..).step_by(PIECE_BYTES)) {
                recorder.write(&ThreadStreamPiece {
                    dispatch,
                    engine,
                    offset,
                    bytes,
                });
            }
            Some(())
        });
    }
}

/// Call it before subscribing to dispatches, so that a window has its streams before it ends.
pub fn prepare(session: &Session) {
    let Some(plan) = session.plan.thread_trace.clone() else {
        return;
    };
    let mut agents = Vec::new();
    names::for_each_agent(&mut |agent, is_gpu| agents.extend(is_gpu.then_some(agent.id)));
    let chosen = (0..).zip(agents).filter(|it| plan.traces_gpu(it.0));
    match trace_dispatches::<Tracing>(&plan, &chosen.map(|it| it.1).collect::<Vec<_>>()) {
        Ok(context) => _ = TRACING.set(Tracing { context, plan }),
        Err(status) => availability::report(
            &session.folder,
            &format!("there can be no thread trace: the SDK answers {status:?}"),
        ),
    }
}

/// Follows the tracing of kernels.
pub fn context() -> Option<Context> {
    TRACING.get().map(|tracing| tracing.context)
}

/// The dispatch that this thread is launching will be recorded.
#[inline]
pub fn note_recorded(dispatch: u64, kernel: u64) {
    if TRACING.get().is_some_and(|tracing| tracing.wants(kernel)) {
        CHOSEN.set(dispatch);
    }
}
