//! HIP's calls, with what each launches, moves or waits for.

use std::ffi::CStr;
use std::sync::OnceLock;

use rocscope_abi::functions::{Function, hip_runtime, rocprofiler_hip_api_args_t};
use rocscope_abi::sdk::*;
use rocscope_format::{Call, Role};

use super::arguments::{Layout, Payload};
use super::{Event, calls};
use crate::store::Notes;
use crate::thread::Scribe;

/// The role of the functions whose names begin so.
const ROLES: [(&str, Role); 17] = [
    ("hipLaunchHostFunc", Role::Other),
    ("hipLaunch", Role::Launch),
    ("hipExtLaunch", Role::Launch),
    ("hipDrvLaunch", Role::Launch),
    ("hipModuleLaunch", Role::Launch),
    ("hipExtModuleLaunch", Role::Launch),
    ("hipHccModuleLaunch", Role::Launch),
    ("hipGraphLaunch", Role::Launch),
    ("hipMemcpy", Role::Copy),
    ("hipDrvMemcpy", Role::Copy),
    ("hipMemset", Role::Fill),
    ("hipDeviceSynchronize", Role::WaitDevice),
    ("hipCtxSynchronize", Role::WaitDevice),
    ("hipStreamSynchronize", Role::WaitStream),
    ("hipEventSynchronize", Role::WaitEvent),
    ("hipStreamWaitEvent", Role::StreamWaitsForEvent),
    ("hipEventRecord", Role::RecordEvent),
];

/// A function's role, and which words of its arguments say more.
#[derive(Clone, Copy)]
struct Shape {
    layout: Layout,
    role: Role,
    event: Option<u8>,
    /// The bytes moved are the product of these and `element_size`.
    count: Option<u8>,
    rows: Option<u8>,
    element_size: u8,
}

static SHAPES: OnceLock<Vec<Shape>> = OnceLock::new();

pub fn learn_functions() {
    SHAPES.get_or_init(|| hip_runtime::TABLE.operations().iter().map(shape).collect());
}

fn shape(function: &'static Function) -> Shape {
    let name = function.name().to_str().unwrap_or_default();
    let role = ROLES
        .iter()
        .find(|(start, _)| name.starts_with(start))
        .map_or(Role::Other, |&(_, role)| role);
    let word = |names: &[&CStr]| {
        let argument = names
            .iter()
            .filter(|_| role != Role::Other)
            .find_map(|name| function.argument(name))?;
        u8::try_from(argument.offset / size_of::<u64>()).ok()
    };
    // In a batch, `count` counts copies.
    let moves_bytes = matches!(role, Role::Copy | Role::Fill) && !name.contains("Batch");
    Shape {
        layout: Layout::of(function),
        role,
        event: word(&[c"event"]),
        count: word(&[c"sizeBytes", c"ByteCount", c"count", c"width"]).filter(|_| moves_bytes),
        rows: word(&[c"height"]),
        element_size: [("D16", 2), ("D32", 4)]
            .iter()
            .find(|(part, _)| name.contains(part))
            .map_or(1, |&(_, size)| size),
    }
}

/// Calls with a role may block, so they stay in view while they run: one of them explains a hang.
#[inline(always)]
pub fn call(mut event: Event<Payload<rocprofiler_hip_api_args_t>>) -> Option<()> {
    let shape = SHAPES.get()?.get(event.operation() as usize);
    let Some(shape) = shape.filter(|shape| shape.role != Role::Other) else {
        return calls::call_with_arguments(event, shape.map(|shape| &shape.layout));
    };
    let scribe = Scribe::current()?;
    let (now, payload) = (scribe.now(), event.payload);
    let word = |index: Option<u8>| payload.arguments.0.get(usize::from(index?)).copied();
    let elements = word(shape.count)
        .unwrap_or(0)
        .saturating_mul(word(shape.rows).unwrap_or(1));
    let call = Call {
        role: shape.role,
        stream: scribe.thread.stream.get(),
        event: word(shape.event).unwrap_or(0),
        bytes: elements.saturating_mul(shape.element_size.into()),
        start: now,
        ..calls::describe(&event, scribe)
    };
    if event.record.phase != ROCPROFILER_CALLBACK_PHASE_EXIT {
        scribe.thread.hip_call.set(event.id());
        let notes = Notes {
            start: now,
            ..Notes::default()
        };
        let open = |call: &Call| scribe.open(call, notes, true);
        event.keep(shape.layout.complete(call, payload, false, open));
        return Some(());
    }
    scribe.thread.hip_call.set(0);
    let cell = event.take_cell(scribe)?;
    let start = cell.notes().start;
    if scribe.recorder.capture.met_window_since(start) {
        let call = Call {
            start,
            duration: now.saturating_sub(start),
            ..call
        };
        let write = |call: &Call| scribe.write(call, Some(cell));
        shape.layout.complete(call, payload, true, write);
    } else {
        scribe.free(cell);
    }
    Some(())
}

pub fn stream(event: Event<rocprofiler_callback_tracing_hip_stream_data_t>) -> Option<()> {
    if event.record.operation == ROCPROFILER_HIP_STREAM_SET as i32 {
        let stream = &Scribe::current()?.thread.stream;
        *event.kept = match event.record.phase {
            ROCPROFILER_CALLBACK_PHASE_ENTER => stream.replace(event.payload.stream_id.handle),
            _ => stream.replace(*event.kept),
        };
    }
    Some(())
}
