//! What our SDK calls in place of callbacks, while no other tool listens.

use std::ffi::{c_char, c_void};

use rocscope_abi::bridge::{Sink, SinkCall, SinkCallbacks, SinkDispatch};
use rocscope_abi::sdk::*;
use rocscope_format::Dispatch;

use super::records;
use crate::handlers::event::{Moment, SourceEvent};
use crate::handlers::hip::HipFunction;
use crate::handlers::{gpu, hip, ranges};
use crate::pc_sampling::SampleRecorder;
use crate::recorder::{ThreadRecorder, guarded};
use crate::sdk::{pc_sampling, queues};
use crate::store::CellSlot;
use crate::sys::c_text;

/// A dispatch that opens a window switches services on, which only a callback may do.
pub fn new(dispatches_open_windows: bool) -> Sink {
    Sink {
        stands_for: SinkCallbacks {
            ranges: Some(records::marker),
            hip_calls: Some(records::hip_call),
            streams: Some(records::stream),
            dispatches: (!dispatches_open_windows).then_some(records::dispatch),
            samples: Some(pc_sampling::deliver::<SampleRecorder>),
        },
        push,
        pop,
        begin_call: call::<true>,
        end_call: call::<false>,
        begin_dispatch,
        end_dispatch,
        samples: pc_sampling::deliver_runs::<SampleRecorder>,
    }
}

/// # Safety
/// `message` is NULL or a C string.
unsafe extern "C-unwind" fn push(message: *const c_char, id: u64, key: u64) {
    // SAFETY: the caller's promise.
    ranges::push(id, key, unsafe { c_text(message) });
}

pub extern "C-unwind" fn pop(key: u64) -> u64 {
    ranges::pop(key)
}

/// # Safety
/// Here and below, the SDK calls it.
unsafe extern "C-unwind" fn call<const BEGINS: bool>(call: &mut SinkCall) {
    let moment = if BEGINS { Moment::Begin } else { Moment::End };
    let (Some(recorder), Some(function)) =
        (ThreadRecorder::unguarded(), HipFunction::of(call.operation))
    else {
        // SAFETY: the caller's promise.
        return unsafe { call_guarded(call, moment) };
    };
    // SAFETY: the caller's promise.
    on_stream(
        call,
        Some(recorder),
        moment,
        #[inline(always)]
        |event, word, payload| unsafe {
            records::record_hip_call(recorder, function, event, word, payload)
        },
    );
}

#[cold]
#[inline(never)]
unsafe fn call_guarded(call: &mut SinkCall, moment: Moment) {
    // SAFETY: the caller's promise.
    let record = |event, word: &mut _, payload| unsafe {
        records::record_any_hip_call(event, word, payload)
    };
    guarded(|| on_stream(call, ThreadRecorder::current(), moment, record));
}

/// Runs `record` where the call's callback would come, between those of its stream.
#[inline(always)]
fn on_stream(
    call: &mut SinkCall,
    recorder: Option<ThreadRecorder>,
    moment: Moment,
    record: impl FnOnce(SourceEvent, &mut u64, *const c_void) -> Option<()>,
) {
    let event = SourceEvent {
        moment,
        kind: ROCPROFILER_BUFFER_TRACING_HIP_RUNTIME_API as u32,
        operation: call.operation,
        thread: call.thread as u32,
        id: call.id,
        ancestor: call.ancestor,
    };
    let switch_stream_at = |call: &mut SinkCall, due| {
        if let Some(recorder) = recorder.filter(|_| moment == due && call.has_stream) {
            hip::stream(
                recorder,
                moment,
                &mut call.stream_word,
                call.stream_id,
                call.stream_handle,
            );
        }
    };
    switch_stream_at(call, Moment::Begin);
    record(event, &mut call.word, call.payload);
    switch_stream_at(call, Moment::End);
}

unsafe extern "C-unwind" fn begin_dispatch(dispatch: &SinkDispatch) -> u64 {
    let mut word = 0;
    guarded(
        #[inline(always)]
        || {
            let event = SourceEvent {
                moment: Moment::Begin,
                kind: ROCPROFILER_BUFFER_TRACING_KERNEL_DISPATCH as u32,
                operation: ROCPROFILER_KERNEL_DISPATCH_ENQUEUE as u32,
                thread: dispatch.thread as u32,
                id: dispatch.correlation_id,
                ancestor: 0,
            };
            let known = Dispatch {
                id: dispatch.dispatch_id,
                kernel: dispatch.kernel_id,
                agent: dispatch.agent_id,
                queue: dispatch.queue_id,
                grid: dispatch.grid,
                workgroup: dispatch.workgroup,
                private_segment_size: dispatch.private_segment_size,
                group_segment_size: dispatch.group_segment_size,
                ..Dispatch::default()
            };
            // SAFETY: the word is 0, and the thread is submitting this dispatch.
            unsafe {
                gpu::dispatch_begins(event, CellSlot::new(&mut word), known, |is_host| {
                    queues::transfer_of(known.kernel, || dispatch.arguments, is_host)
                })
            }
        },
    );
    word
}

unsafe extern "C-unwind" fn end_dispatch(mut word: u64, start: u64, end: u64) {
    // SAFETY: the word is what `begin_dispatch` returned, and comes back once.
    guarded(|| gpu::work_ends(unsafe { CellSlot::new(&mut word) }, start, end));
}
