//! The subscriptions of `--call-stacks`. They have contexts of their own, and so cost other runs nothing.

use std::ffi::c_void;

use rocscope_abi::functions::{Function, hip_runtime};
use rocscope_abi::sdk::*;
use rocscope_recorder_core::stacks::{self, Subject};
use rocscope_session::TraceKind::*;
use rocscope_session::TraceKinds;

use super::Source;
use super::records::event_of;
use crate::handlers::event::{Moment, SourceEvent};
use crate::handlers::hip::BlockingFunction;
use crate::recorder::guarded;
use crate::sdk::contexts::{Context, Result};

/// Whether a function of HIP's gives a GPU work, may wait for one, or allocates.
fn has_stack(function: &'static Function) -> bool {
    BlockingFunction::new(function).is_some() || stacks::allocates(function.name().to_bytes())
}

pub fn subscribe(wanted: TraceKinds) -> Vec<Result<Context>> {
    let functions = (0..).zip(hip_runtime::TABLE.operations());
    let functions = functions.filter(|(_, function)| has_stack(function));
    let functions: Vec<i32> = functions.map(|(operation, _)| operation).collect();
    #[rustfmt::skip]
    let sources = [
        (CallStacks, Source(ROCPROFILER_CALLBACK_TRACING_HIP_RUNTIME_API, &functions, hip_call)),
        (Kernels, Source(ROCPROFILER_CALLBACK_TRACING_KERNEL_DISPATCH, &[ROCPROFILER_KERNEL_DISPATCH_ENQUEUE as i32], dispatch)),
        (Copies, Source(ROCPROFILER_CALLBACK_TRACING_MEMORY_COPY, &[], copy)),
        (Allocations, Source(ROCPROFILER_CALLBACK_TRACING_MEMORY_ALLOCATION, &[], allocation)),
    ];
    (sources.into_iter())
        .filter(|&(kind, _)| wanted.has(kind))
        .map(|(_, source)| source.subscribe(ROCPROFILER_BUFFER_TRACING_NONE))
        .collect()
}

/// Defines callbacks by the subject that they make of the event and the payload.
macro_rules! callbacks {
    ($(fn $name:ident($event:pat, $payload:pat) $body:block)*) => {$(
        /// # Safety
        /// The SDK calls it, for the kind that it is paired with.
        unsafe extern "C-unwind" fn $name(
            record: rocprofiler_callback_tracing_record_t,
            word: *mut rocprofiler_user_data_t,
            _: *mut c_void,
        ) {
            let subject = |$event: SourceEvent, $payload: *mut c_void| -> Option<Subject> { $body };
            let event = event_of(&record, 0);
            // SAFETY: the user data is valid during the callback.
            let word: &mut u64 = unsafe { &mut *word.cast() };
            guarded(|| stacks::note(event, word, subject(event, record.payload)?));
        }
    )*};
}

callbacks! {
    fn hip_call(_, _) {
        Some(Subject::Call)
    }

    fn dispatch(_, payload) {
        // SAFETY: this is the kind's payload.
        let payload: &rocprofiler_callback_tracing_kernel_dispatch_data_t = unsafe { &*payload.cast() };
        Some(Subject::Dispatch(payload.dispatch_info.dispatch_id))
    }

    // It ends on whichever thread sees that.
    fn copy(event, _) {
        (event.moment == Moment::Begin).then_some(Subject::Memory)
    }

    fn allocation(_, _) {
        Some(Subject::Memory)
    }
}
