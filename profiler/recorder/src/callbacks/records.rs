//! The SDK's callbacks. Each turns its raw record into safe types, and passes those to a handler.

use std::ffi::c_void;
use std::sync::OnceLock;

use rocscope_abi::functions::{
    hip_compiler, rccl, rocdecode, rocprofiler_hip_api_args_t, rocprofiler_rccl_api_args_t,
    rocprofiler_rocdecode_api_args_t,
};
use rocscope_abi::hsa::{GpuLoss, rocscope_queue_work_t};
use rocscope_abi::sdk::*;
use rocscope_format::{Barrier, LossCause, Scratch};

use super::payloads::*;
use super::sink;
use crate::handlers::event::{Moment, SourceEvent};
use crate::handlers::hip::{self, HipFunction};
use crate::handlers::{calls, code_objects, gpu, ranges};
use crate::recorder::{ThreadRecorder, count_lost, guarded};
use crate::sdk::arguments::{Arguments, Signature};
use crate::sdk::queues;
use crate::store::CellSlot;
use crate::sys::c_text;

type Signatures = OnceLock<Vec<Signature>>;

static HIP_COMPILER: Signatures = OnceLock::new();
static RCCL: Signatures = OnceLock::new();
static ROCDECODE: Signatures = OnceLock::new();

/// Does ahead of time what callbacks would otherwise allocate for.
pub fn learn_signatures() {
    HIP_COMPILER.get_or_init(|| Signature::of_all(&hip_compiler::TABLE));
    RCCL.get_or_init(|| Signature::of_all(&rccl::TABLE));
    ROCDECODE.get_or_init(|| Signature::of_all(&rocdecode::TABLE));
}

#[inline(always)]
pub(super) fn event_of(record: &rocprofiler_callback_tracing_record_t, kind: u32) -> SourceEvent {
    SourceEvent {
        moment: match record.phase {
            ROCPROFILER_CALLBACK_PHASE_ENTER => Moment::Begin,
            ROCPROFILER_CALLBACK_PHASE_EXIT => Moment::End,
            _ => Moment::Instant,
        },
        kind,
        operation: record.operation.cast_unsigned(),
        thread: record.thread_id as u32,
        id: record.correlation_id.internal,
        ancestor: record.correlation_id.ancestor,
    }
}

/// Defines callbacks by what they do with the event, the word that the SDK keeps for us from the
/// beginning of an operation to its end, and the payload.
macro_rules! callbacks {
    ($(fn $name:ident($event:pat, $word:pat, $payload:pat) $body:block)*) => {$(
        /// # Safety
        /// The SDK calls it, for the kind that it is paired with.
        #[inline(never)]
        pub unsafe extern "C-unwind" fn $name(
            record: rocprofiler_callback_tracing_record_t,
            word: *mut rocprofiler_user_data_t,
            named_as: *mut c_void,
        ) {
            guarded(#[inline(always)] || -> Option<()> {
                let $event = event_of(&record, named_as.addr() as u32);
                let $payload = record.payload.cast_const();
                // SAFETY: the user data is valid during the callback.
                let $word: &mut u64 = unsafe { &mut *word.cast() };
                $body
            });
        }
    )*};
}

/// A function that is newer than our lists has none.
///
/// # Safety
/// `payload` is the address of the event's, whose function is in `signatures` and has its arguments in an `A`.
#[inline(always)]
unsafe fn arguments<'a, A>(
    signatures: &Signatures,
    event: SourceEvent,
    payload: *const c_void,
) -> Arguments<'a> {
    let signature = signatures
        .get()
        .and_then(|all| all.get(event.operation as usize));
    // SAFETY: the caller's promise.
    signature.map_or_else(Arguments::default, |it| unsafe {
        Arguments::new::<A>(it, payload, event.moment == Moment::End)
    })
}

const MARK: u32 = ROCPROFILER_MARKER_CORE_RANGE_API_ID_roctxMarkA as u32;
const THREAD_RANGE: u32 = ROCPROFILER_MARKER_CORE_RANGE_API_ID_roctxThreadRangeA as u32;
const PROCESS_RANGE: u32 = ROCPROFILER_MARKER_CORE_RANGE_API_ID_roctxProcessRangeA as u32;

const CODE_OBJECT: u32 = ROCPROFILER_CODE_OBJECT_LOAD as u32;
const KERNEL: u32 = ROCPROFILER_CODE_OBJECT_DEVICE_KERNEL_SYMBOL_REGISTER as u32;
const HOST_FUNCTION: u32 = ROCPROFILER_CODE_OBJECT_HOST_KERNEL_SYMBOL_REGISTER as u32;

/// # Safety
/// `payload` is that of a mark or a range, which have the message as their one argument.
#[inline(always)]
unsafe fn message<'a>(payload: *const c_void) -> &'a [u8] {
    let payload = payload.cast::<rocprofiler_callback_tracing_marker_api_data_t>();
    // SAFETY: the caller's promise.
    unsafe { c_text((*payload).args.roctxMarkA.message) }
}

/// # Safety
/// `word` and `payload` are those of a call of `function`, which is of HIP's runtime.
#[inline(always)]
pub(super) unsafe fn record_hip_call(
    recorder: ThreadRecorder,
    function: &HipFunction,
    event: SourceEvent,
    word: &mut u64,
    payload: *const c_void,
) -> Option<()> {
    // SAFETY: the caller's promise.
    let arguments = || unsafe {
        Arguments::new::<rocprofiler_hip_api_args_t>(
            &function.signature,
            payload,
            event.moment == Moment::End,
        )
    };
    match &function.blocking {
        Some(blocking) => {
            // SAFETY: such a function's word is only ever a slot.
            let slot = unsafe { CellSlot::new(word) };
            blocking.call(recorder, event, slot, arguments())
        }
        None => calls::call(recorder, event, word, arguments),
    }
}

/// The same, for any function and thread.
#[inline(never)]
pub(super) unsafe fn record_any_hip_call(
    event: SourceEvent,
    word: &mut u64,
    payload: *const c_void,
) -> Option<()> {
    match HipFunction::of(event.operation) {
        // SAFETY: the caller's promise.
        Some(function) => unsafe {
            record_hip_call(
                ThreadRecorder::for_event(event)?,
                function,
                event,
                word,
                payload,
            )
        },
        None => record_call(event, word, Arguments::default),
    }
}

#[inline(always)]
fn record_call<'a>(
    event: SourceEvent,
    word: &mut u64,
    arguments: impl FnOnce() -> Arguments<'a>,
) -> Option<()> {
    calls::call(ThreadRecorder::for_event(event)?, event, word, arguments)
}

callbacks! {
    fn marker(event, word, payload) {
        // SAFETY: only marks and ranges ask for it.
        let text = || unsafe { message(payload) };
        match (event.operation, event.moment) {
            (THREAD_RANGE, Moment::End) => {
                sink::pop(event.id);
                Some(())
            }
            (THREAD_RANGE, _) => {
                ranges::push(event.id, event.id, text());
                Some(())
            }
            (MARK, Moment::End) => None,
            (MARK, _) => ranges::mark(event, text()),
            // SAFETY: this operation's word is only ever a slot.
            (PROCESS_RANGE, Moment::End) => ranges::stop(unsafe { CellSlot::new(word) }),
            // SAFETY: as above.
            (PROCESS_RANGE, _) => ranges::start(event, unsafe { CellSlot::new(word) }, text()),
            _ => calls::other_marker_call(event, word),
        }
    }

    fn pause_or_resume(event, word, _) {
        let resume = event.operation == ROCPROFILER_MARKER_CONTROL_API_ID_roctxProfilerResume as u32;
        calls::pause_or_resume(event, word, resume)
    }

    fn name_thread(event, _, payload) {
        (event.moment == Moment::Begin).then_some(())?;
        // SAFETY: it is subscribed to this operation alone.
        calls::name_thread(unsafe {
            c_text((*payload.cast::<rocprofiler_callback_tracing_marker_api_data_t>()).args.roctxNameOsThread.name)
        })
    }

    fn call(event, word, _) {
        record_call(event, word, Arguments::default)
    }

    fn rccl_call(event, word, payload) {
        // SAFETY: these are this kind's, whose word is only ever a slot.
        let (arguments, slot) =
            unsafe { (arguments::<rocprofiler_rccl_api_args_t>(&RCCL, event, payload), CellSlot::new(word)) };
        calls::rccl_call(event, slot, arguments)
    }

    fn openmp(event, word, _) {
        (event.operation != ROCPROFILER_OMPT_ID_callback_functions as u32).then_some(())?;
        record_call(event, word, Arguments::default)
    }

    fn hip_call(event, word, payload) {
        // SAFETY: these are this kind's.
        unsafe { record_any_hip_call(event, word, payload) }
    }

    fn hip_compiler_call(event, word, payload) {
        // SAFETY: these are this kind's.
        record_call(event, word, || unsafe { arguments::<rocprofiler_hip_api_args_t>(&HIP_COMPILER, event, payload) })
    }

    fn rocdecode_call(event, word, payload) {
        // SAFETY: these are this kind's.
        record_call(event, word, || unsafe { arguments::<rocprofiler_rocdecode_api_args_t>(&ROCDECODE, event, payload) })
    }

    fn stream(event, word, payload) {
        (event.operation == ROCPROFILER_HIP_STREAM_SET as u32).then_some(())?;
        // SAFETY: this is the kind's payload.
        let payload: &rocprofiler_callback_tracing_hip_stream_data_t = unsafe { &*payload.cast() };
        hip::stream(ThreadRecorder::current()?, event.moment, word, payload.stream_id.handle, payload.stream_value.get());
        Some(())
    }

    fn graph_launch(event, word, payload) {
        // SAFETY: this is the kind's payload.
        let payload: &rocprofiler_callback_tracing_hip_graph_data_t = unsafe { &*payload.cast() };
        hip::graph_launch(event, word, payload.graph_exec_id.handle)
    }

    fn count_dispatch(event, _, payload) {
        (event.moment == Moment::Begin).then_some(())?;
        // SAFETY: this is the kind's payload.
        let payload: &rocprofiler_callback_tracing_kernel_dispatch_data_t = unsafe { &*payload.cast() };
        hip::count_dispatch(payload.dispatch_info.agent_id.handle)
    }

    fn dispatch(event, word, payload) {
        // SAFETY: this is the kind's payload, and its word is only ever a slot.
        let (payload, slot): (&rocprofiler_callback_tracing_kernel_dispatch_data_t, _) =
            unsafe { (&*payload.cast(), CellSlot::new(word)) };
        if event.operation == ROCPROFILER_KERNEL_DISPATCH_COMPLETE as u32 {
            return gpu::work_ends(slot, payload.start_timestamp, payload.end_timestamp);
        }
        (event.moment == Moment::Begin).then_some(())?;
        let dispatch = describe_dispatch(&payload.dispatch_info);
        // SAFETY: this callback announces it.
        gpu::dispatch_begins(event, slot, dispatch, |is_host| unsafe { queues::transfer_of(dispatch.kernel, queues::announced_arguments, is_host) })
    }

    fn copy(event, word, payload) {
        // SAFETY: this is the kind's payload, and its word is only ever a slot.
        let (payload, slot): (&rocprofiler_callback_tracing_memory_copy_data_t, _) =
            unsafe { (&*payload.cast(), CellSlot::new(word)) };
        match event.moment {
            Moment::End => gpu::work_ends(slot, payload.start_timestamp, payload.end_timestamp),
            Moment::Begin | Moment::Instant => gpu::copy_begins(event, slot, describe_copy(payload)),
        }
    }

    fn allocation(event, word, payload) {
        // SAFETY: this is the kind's payload.
        calls::allocation(event, word, describe_allocation(unsafe { &*payload.cast() }))
    }

    fn scratch(event, word, payload) {
        // SAFETY: this is the kind's payload.
        let payload: &rocprofiler_callback_tracing_scratch_memory_data_t = unsafe { &*payload.cast() };
        let has_size = event.operation == ROCPROFILER_SCRATCH_MEMORY_ALLOC as u32 && event.moment == Moment::End;
        let known = Scratch {
            agent: payload.agent_id.handle,
            queue: payload.queue_id.handle,
            flags: payload.flags as u32,
            // SAFETY: these are the arguments at the end of an allocation.
            bytes: if has_size { unsafe { payload.args.alloc_end.size as u64 } } else { 0 },
            ..Scratch::default()
        };
        calls::scratch(event, word, known)
    }

    fn code_object(event, _, payload) {
        // SAFETY: the operation says what the payload is, and the SDK's strings outlive the callback.
        let (key, record) = unsafe {
            match event.operation {
                CODE_OBJECT => describe_object(&*payload.cast()),
                KERNEL => describe_kernel(&*payload.cast()),
                HOST_FUNCTION => describe_host_function(&*payload.cast()),
                _ => return None,
            }
        };
        // Loading and unloading have the numbers of a beginning and an end.
        match event.moment {
            Moment::End => code_objects::unloaded(key),
            Moment::Begin | Moment::Instant => code_objects::loaded(key, &record),
        }
        Some(())
    }
}

/// # Safety
/// `work` describes a barrier that has completed.
pub unsafe extern "C-unwind" fn barrier(work: *const rocscope_queue_work_t, _: *mut c_void) {
    // SAFETY: the caller's promise.
    let work = unsafe { &*work };
    guarded(|| {
        gpu::barrier(Barrier {
            thread: work.thread_id as u32,
            call: work.correlation_id,
            agent: work.agent_id,
            queue: work.queue_id,
            start: work.start_timestamp,
            duration: work.end_timestamp.saturating_sub(work.start_timestamp),
            ..Barrier::default()
        })
    });
}

pub extern "C" fn gpu_loss(cause: u32, count: u64) {
    match GpuLoss::ALL.get(cause as usize) {
        // That work is in the recording, as open.
        Some(GpuLoss::Unfinished) => {}
        cause => guarded(|| {
            count_lost(
                count,
                cause.map_or(LossCause::Unknown, |&it| LossCause::Gpu(it)),
            )
        }),
    }
}
