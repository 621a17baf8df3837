//! What our SDK calls in place of callbacks, while no other tool listens.

use std::ffi::c_char;

use rocscope_abi::bridge::{Sink, SinkCall};
use rocscope_abi::sdk::ROCPROFILER_BUFFER_TRACING_HIP_RUNTIME_API;

use super::records;
use crate::handlers::event::{Moment, SourceEvent};
use crate::handlers::{hip, ranges};
use crate::recorder::guarded;
use crate::sys::c_text;

pub static SINK: Sink = Sink {
    callbacks: [
        Some(records::marker),
        Some(records::hip_call),
        Some(records::stream),
        Some(records::dispatch),
    ],
    buffer_callback: crate::pc_sampling::CALLBACK,
    push,
    pop,
    begin_call: call::<true>,
    end_call: call::<false>,
};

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
/// The SDK calls it.
unsafe extern "C-unwind" fn call<const BEGINS: bool>(call: &mut SinkCall) {
    guarded(
        #[inline(always)]
        move || {
            let event = SourceEvent {
                moment: if BEGINS { Moment::Begin } else { Moment::End },
                kind: ROCPROFILER_BUFFER_TRACING_HIP_RUNTIME_API as u32,
                operation: call.operation,
                thread: call.thread as u32,
                id: call.id,
                ancestor: call.ancestor,
            };
            let switch_stream = |call: &mut SinkCall| {
                hip::stream(
                    event,
                    &mut call.stream_word,
                    call.stream_id,
                    call.stream_handle,
                )
            };
            if BEGINS && call.has_stream {
                switch_stream(call);
            }
            // SAFETY: the caller's promise.
            unsafe { records::record_hip_call(event, &mut call.word, call.payload) };
            if !BEGINS && call.has_stream {
                switch_stream(call);
            }
        },
    );
}
