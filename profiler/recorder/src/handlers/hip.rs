//! HIP's calls, with what each launches, moves or waits for.

use std::ffi::CStr;
use std::sync::OnceLock;

use rocscope_abi::functions::hip_work::{self, HipWork};
use rocscope_abi::functions::{Function, hip_runtime};
use rocscope_format::{GraphLaunch, Role};
use rocscope_session::TraceKind;

use super::calls;
use super::event::{Moment, SourceEvent};
use crate::recorder::ThreadRecorder;
use crate::sdk::arguments::{Arguments, Signature};
use crate::store::CellSlot;
use crate::thread::GraphProgress;

/// The functions that may wait for a GPU without giving it work, by how their names begin.
const BLOCKING: [(&str, Role); 11] = [
    ("hipLaunchHostFunc", Role::Other),
    ("hipDeviceSynchronize", Role::WaitDevice),
    ("hipCtxSynchronize", Role::WaitDevice),
    ("hipStreamSynchronize", Role::WaitStream),
    ("hipEventSynchronize", Role::WaitEvent),
    ("hipStreamWaitEvent", Role::StreamWaitsForEvent),
    ("hipEventRecord", Role::RecordEvent),
    ("hipFree", Role::Other),
    ("hipHostFree", Role::Other),
    ("hipStreamDestroy", Role::Other),
    ("hipDeviceReset", Role::Other),
];

/// A function that may block, and the offsets of the arguments that say more about it.
pub struct BlockingFunction {
    role: Role,
    event: Option<u8>,
    /// The bytes moved are the product of these and `element_size`.
    count: Option<u8>,
    rows: Option<u8>,
    element_size: u8,
}

/// What is needed of a function on each call.
pub struct HipFunction {
    pub signature: Signature,
    pub blocking: Option<BlockingFunction>,
}

static FUNCTIONS: OnceLock<Vec<HipFunction>> = OnceLock::new();

pub fn learn_functions() {
    let learn = |function| HipFunction {
        signature: Signature::of(function),
        blocking: BlockingFunction::new(function),
    };
    FUNCTIONS.get_or_init(|| hip_runtime::TABLE.operations().iter().map(learn).collect());
}

impl HipFunction {
    /// `None` for a function that is newer than our list.
    #[inline(always)]
    pub fn of(operation: u32) -> Option<&'static Self> {
        FUNCTIONS.get()?.get(operation as usize)
    }
}

impl BlockingFunction {
    pub fn new(function: &'static Function) -> Option<Self> {
        let name = function.name().to_str().ok()?;
        let role = match hip_work::work(function) {
            Some(HipWork::Launch) => Role::Launch,
            Some(HipWork::Copy) => Role::Copy,
            Some(HipWork::Fill) => Role::Fill,
            None => {
                BLOCKING
                    .iter()
                    .find(|(start, _)| name.starts_with(start))?
                    .1
            }
        };
        let offset = |names: &[&CStr]| {
            u8::try_from(
                names
                    .iter()
                    .find_map(|name| function.argument(name))?
                    .offset,
            )
            .ok()
        };
        // In a batch, `count` counts copies.
        let moves_bytes = matches!(role, Role::Copy | Role::Fill) && !name.contains("Batch");
        Some(Self {
            role,
            event: offset(&[c"event"]),
            count: offset(&[c"sizeBytes", c"ByteCount", c"count", c"width"])
                .filter(|_| moves_bytes),
            rows: offset(&[c"height"]),
            element_size: [("D16", 2), ("D32", 4)]
                .iter()
                .find(|(part, _)| name.contains(part))
                .map_or(1, |&(_, size)| size),
        })
    }

    #[inline(always)]
    pub fn call(
        &self,
        recorder: ThreadRecorder,
        event: SourceEvent,
        slot: CellSlot,
        arguments: Arguments,
    ) -> Option<()> {
        let word = |offset: Option<u8>| arguments.word_at(offset?.into());
        let elements = (word(self.count).unwrap_or(0)).saturating_mul(word(self.rows).unwrap_or(1));
        calls::blocking_call(recorder, event, slot, arguments, |call| {
            let thread = recorder.thread();
            (call.role, call.stream) = (self.role, thread.stream.get());
            call.event = word(self.event).unwrap_or(0);
            call.bytes = elements.saturating_mul(self.element_size.into());
            if self.role != Role::Other {
                thread.hip_call.set(if event.moment == Moment::End {
                    0
                } else {
                    event.id
                });
            }
        })
    }
}

/// A call on `stream` begins or ends. The SDK keeps the stream of the call around it in `outer`.
#[inline(always)]
pub fn stream(recorder: ThreadRecorder, moment: Moment, outer: &mut u64, stream: u64, handle: u64) {
    let thread = recorder.thread();
    thread.collectives.latest_stream.set(handle);
    *outer = thread.stream.replace(if moment == Moment::Begin {
        stream
    } else {
        *outer
    });
}

pub fn graph_launch(event: SourceEvent, start: &mut u64, graph: u64) -> Option<()> {
    let recorder = ThreadRecorder::current()?;
    let thread = recorder.thread();
    let graph_now = if event.moment == Moment::Begin {
        graph
    } else {
        0
    };
    let progress = thread.graph.replace(GraphProgress {
        graph: graph_now,
        ..GraphProgress::default()
    });
    recorder
        .output()
        .records(TraceKind::HipGraphs)
        .then_some(())?;
    let (_, start, duration) = calls::timed(event, start)?;
    recorder.write(&GraphLaunch {
        thread: event.thread,
        call: event.id,
        range: thread.ranges.innermost(),
        stream: thread.stream.get(),
        graph,
        agent: progress.agent,
        dispatches: progress.dispatches,
        start,
        duration,
    });
    Some(())
}

/// Counts a launch's kernels, whether or not they are recorded themselves.
pub fn count_dispatch(agent: u64) -> Option<()> {
    (ThreadRecorder::current()?.thread().graph).update(|launch| GraphProgress {
        dispatches: launch.dispatches + 1,
        agent,
        ..launch
    });
    Some(())
}
