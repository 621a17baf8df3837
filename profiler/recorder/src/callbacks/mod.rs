//! The SDK's callbacks, each of which turns one kind of event into records.

mod arguments;
mod calls;
mod gpu;
mod hip;
mod markers;
mod ranges;

use std::ffi::c_void;

use rocscope_abi::sdk::{rocprofiler_callback_tracing_record_t, rocprofiler_user_data_t};

pub use gpu::barrier;

use crate::store::OpenCell;
use crate::thread::Scribe;

pub type Callback = unsafe extern "C-unwind" fn(
    rocprofiler_callback_tracing_record_t,
    *mut rocprofiler_user_data_t,
    *mut c_void,
);

/// Does ahead of time what callbacks would otherwise allocate for.
pub fn learn_functions() {
    hip::learn_functions();
    calls::learn_functions();
}

/// One callback, whose payload is a `P`.
struct Event<'a, P> {
    record: &'a rocprofiler_callback_tracing_record_t,
    payload: &'a P,
    /// What the SDK keeps for us from the start of an operation to its end. It starts as 0.
    kept: &'a mut u64,
    /// The buffer tracing kind that recordings know this kind by.
    named_as: u32,
}

impl<P> Event<'_, P> {
    fn thread(&self) -> u32 {
        self.record.thread_id as u32
    }

    fn id(&self) -> u64 {
        self.record.correlation_id.internal
    }

    fn operation(&self) -> u32 {
        self.record.operation.cast_unsigned()
    }

    #[inline(always)]
    fn keep(&mut self, cell: Option<OpenCell>) {
        *self.kept = OpenCell::to_word(cell);
    }

    /// The cell that was given to [`Self::keep`] when this operation began.
    #[inline(always)]
    fn take_cell(&mut self, scribe: Scribe) -> Option<OpenCell> {
        // SAFETY: a handler that keeps cells keeps nothing else, and stops keeping one that it frees.
        unsafe { OpenCell::from_word(std::mem::take(self.kept), scribe.recorder.generation) }
    }

    #[inline(always)]
    fn keeps(&self, cell: OpenCell) -> bool {
        *self.kept == OpenCell::to_word(Some(cell))
    }
}

macro_rules! callbacks {
    ($($name:ident => $handler:path,)*) => {$(
        /// # Safety
        /// The record must be of the kind whose payload the handler takes.
        pub unsafe extern "C-unwind" fn $name(
            record: rocprofiler_callback_tracing_record_t,
            kept: *mut rocprofiler_user_data_t,
            named_as: *mut c_void,
        ) {
            // SAFETY: the SDK's payload and user data are valid during the callback.
            let (payload, kept) = unsafe { (&*record.payload.cast(), &mut *kept.cast()) };
            $handler(Event { record: &record, payload, kept, named_as: named_as.addr() as u32 });
        }
    )*};
}

callbacks! {
    range => ranges::range,
    pause_or_resume => markers::pause_or_resume,
    name => markers::name,
    call => calls::call,
    hip_call => hip::call,
    hip_compiler_call => calls::hip_compiler_call,
    rocdecode_call => calls::rocdecode_call,
    stream => hip::stream,
    code_object => gpu::code_object,
    dispatch => gpu::dispatch,
    copy => gpu::copy,
    allocation => calls::allocation,
    scratch => calls::scratch,
}
