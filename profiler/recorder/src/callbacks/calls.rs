//! Operations that are recorded when they return, and of which only the start is kept until then.

use std::sync::OnceLock;

use rocscope_abi::functions::{
    hip_compiler, rocdecode, rocprofiler_hip_api_args_t, rocprofiler_rocdecode_api_args_t,
};
use rocscope_abi::sdk::*;
use rocscope_format::{Allocation, Call, Scratch};

use super::Event;
use super::arguments::{Layout, Payload};
use crate::thread::Scribe;

static HIP_COMPILER: OnceLock<Vec<Layout>> = OnceLock::new();
static ROCDECODE: OnceLock<Vec<Layout>> = OnceLock::new();

pub fn learn_functions() {
    HIP_COMPILER.get_or_init(|| Layout::of_all(&hip_compiler::TABLE));
    ROCDECODE.get_or_init(|| Layout::of_all(&rocdecode::TABLE));
}

/// Keeps the time on entry. On exit, gives the start and the duration if they touch a window.
#[inline(always)]
fn timed<P>(event: &mut Event<P>) -> Option<(Scribe, u64, u64)> {
    let scribe = Scribe::current()?;
    let (start, now) = (*event.kept, scribe.now());
    if event.record.phase != ROCPROFILER_CALLBACK_PHASE_EXIT {
        *event.kept = now;
        return None;
    }
    (start != 0 && scribe.recorder.capture.met_window_since(start)).then_some((
        scribe,
        start,
        now.saturating_sub(start),
    ))
}

/// The record of a call, without its times.
#[inline(always)]
pub fn describe<P>(event: &Event<P>, scribe: Scribe) -> Call<'static> {
    Call {
        kind: event.named_as,
        operation: event.operation(),
        thread: event.thread(),
        id: event.id(),
        ancestor: event.record.correlation_id.ancestor,
        range: scribe.range_id(),
        ..Call::default()
    }
}

#[inline(always)]
fn returned<P>(event: &mut Event<P>) -> Option<(Scribe, Call<'static>)> {
    let (scribe, start, duration) = timed(event)?;
    let call = Call {
        start,
        duration,
        ..describe(event, scribe)
    };
    Some((scribe, call))
}

/// Every payload begins with its size, and no more of it is read here.
pub fn call(mut event: Event<u64>) -> Option<()> {
    let (scribe, call) = returned(&mut event)?;
    scribe.write(&call, None);
    Some(())
}

pub fn hip_compiler_call(event: Event<Payload<rocprofiler_hip_api_args_t>>) -> Option<()> {
    let layout = HIP_COMPILER.get()?.get(event.operation() as usize);
    call_with_arguments(event, layout)
}

pub fn rocdecode_call(event: Event<Payload<rocprofiler_rocdecode_api_args_t>>) -> Option<()> {
    let layout = ROCDECODE.get()?.get(event.operation() as usize);
    call_with_arguments(event, layout)
}

/// A function that is newer than our lists has no layout.
#[inline(always)]
pub fn call_with_arguments<A>(mut event: Event<Payload<A>>, layout: Option<&Layout>) -> Option<()> {
    let (scribe, call) = returned(&mut event)?;
    let write = |call: &Call| scribe.write(call, None);
    match layout {
        Some(layout) => layout.complete(call, event.payload, true, write),
        None => write(&call),
    }
    Some(())
}

pub fn allocation(
    mut event: Event<rocprofiler_callback_tracing_memory_allocation_data_t>,
) -> Option<()> {
    let (scribe, start, duration) = timed(&mut event)?;
    let allocation = Allocation {
        operation: event.operation(),
        thread: event.thread(),
        call: event.id(),
        stream: scribe.thread.stream.get(),
        agent: event.payload.agent_id.handle,
        address: event.payload.address.get(),
        bytes: event.payload.allocation_size,
        start,
        duration,
    };
    scribe.write(&allocation, None);
    Some(())
}

pub fn scratch(mut event: Event<rocprofiler_callback_tracing_scratch_memory_data_t>) -> Option<()> {
    let (scribe, start, duration) = timed(&mut event)?;
    let allocated = event.record.operation == ROCPROFILER_SCRATCH_MEMORY_ALLOC as i32;
    let bytes = if allocated {
        // SAFETY: these are the arguments at the end of an allocation.
        unsafe { event.payload.args.alloc_end.size as u64 }
    } else {
        0
    };
    let scratch = Scratch {
        operation: event.operation(),
        thread: event.thread(),
        call: event.id(),
        agent: event.payload.agent_id.handle,
        queue: event.payload.queue_id.handle,
        flags: event.payload.flags as u32,
        bytes,
        start,
        duration,
    };
    scribe.write(&scratch, None);
    Some(())
}
