//! The HIP_STREAM kind: which stream a call is about.

use std::cell::Cell;
use std::ffi::CStr;
use std::sync::atomic::{AtomicU64, Ordering::Acquire, Ordering::Release};

use rocscope_abi::functions::{Function, Shape, Type, hip_runtime, rocprofiler_hip_api_args_t};
use rocscope_abi::sdk::*;
use rocscope_sdk_core::{Audience, Domain, Event, Operation, service};
use rocscope_sync::{Lock, PerThread, ThreadSlot};

use super::Output;
use super::ids::{Ids, Known};

type StreamOperation = rocprofiler_hip_stream_operation_t;
type Payload = rocprofiler_callback_tracing_hip_stream_data_t;

const NULL_STREAM: u64 = 0;
const LEGACY_STREAM: u64 = 1;
const PER_THREAD_STREAM: u64 = 2;

static IDS: Lock<Ids> = Lock::new(Ids::new());

/// Grows whenever a handle may have come to mean another stream.
static EPOCH: AtomicU64 = AtomicU64::new(0);

/// Keeps the lock off the way of a launch.
#[derive(Default)]
struct ThreadStreams {
    /// Each with the epoch in which it was looked up.
    recent: [Cell<(Known, u64)>; 8],
    own_id: Cell<u64>,
}

impl PerThread for ThreadStreams {
    rocscope_sync::per_thread!(ThreadStreams);

    fn new(_: ThreadSlot) -> Self {
        Self::default()
    }

    fn adopt(&'static self) {
        self.own_id.set(0);
    }
}

pub fn operation_name(operation: Operation) -> Option<&'static CStr> {
    service::short_name(StreamOperation::from_raw(operation)?.name(), "ROCPROFILER_")
}

#[derive(Clone, Copy)]
pub struct Role {
    action: Action,
    /// Which word of the arguments holds the stream, or the pointer to it.
    word: u8,
}

#[derive(Clone, Copy)]
enum Action {
    Create,
    Destroy,
    Use,
    /// In the `_spt` functions, the null stream means the thread's own.
    UsePerThread,
}

impl Role {
    /// Goes by the first argument that is a stream or points to one.
    pub const fn of(function: &Function) -> Option<Self> {
        const fn is_stream(c_type: &Type) -> bool {
            matches!(c_type.name.as_bytes(), b"hipStream_t")
        }

        let mut index = 0;
        while index < function.types.len() {
            let action = match (function.types[index], function.name().to_bytes()) {
                (
                    Type {
                        shape: Shape::Pointer { to, .. },
                        ..
                    },
                    _,
                ) if is_stream(to) => Action::Create,
                (c_type, _) if !is_stream(c_type) => {
                    index += 1;
                    continue;
                }
                _ if function.id as u32 == hip_runtime::hipStreamDestroy => Action::Destroy,
                (_, [.., b'_', b's', b'p', b't']) => Action::UsePerThread,
                _ => Action::Use,
            };
            let word = (function.offset(index) / size_of::<u64>()) as u8;
            return Some(Self { action, word });
        }
        None
    }

    /// Streams are followed while contexts are stopped too, or a handle could keep a dead one's id.
    #[inline(always)]
    pub fn is_due(self) -> bool {
        matches!(self.action, Action::Create | Action::Destroy)
            || !audience(ROCPROFILER_HIP_STREAM_SET).is_empty()
    }

    pub fn begin(self, arguments: &rocprofiler_hip_api_args_t) -> Begun {
        let stream = match (self.action, arguments.0[usize::from(self.word)]) {
            (Action::Create, pointer) => return Begun::Create(Output(pointer)),
            (Action::Destroy, handle) => return Begun::Destroy(identify(handle)),
            (Action::UsePerThread, NULL_STREAM) => identify(PER_THREAD_STREAM),
            (_, handle) => identify(handle),
        };
        let mut event = Event::notice_with_external_ids(audience(ROCPROFILER_HIP_STREAM_SET));
        tell(
            &mut event,
            ROCPROFILER_HIP_STREAM_SET,
            ROCPROFILER_CALLBACK_PHASE_ENTER,
            stream,
        );
        Begun::Use(stream, event)
    }
}

#[expect(clippy::large_enum_variant, reason = "a launch must not allocate")]
pub enum Begun {
    Create(Output),
    Destroy(Known),
    Use(Known, Event),
}

impl Begun {
    pub fn needs_result(&self) -> bool {
        !matches!(self, Self::Use(..))
    }

    /// # Safety
    /// `succeeded` is true only for a call that is returning `hipSuccess`.
    pub unsafe fn end(&mut self, succeeded: bool) {
        match *self {
            Self::Use(stream, ref mut event) => {
                tell(
                    event,
                    ROCPROFILER_HIP_STREAM_SET,
                    ROCPROFILER_CALLBACK_PHASE_EXIT,
                    stream,
                );
            }
            _ if !succeeded => {}
            Self::Create(output) => {
                // SAFETY: the caller's promise.
                if let Some(handle) = unsafe { output.handle() } {
                    let stream = IDS.lock().add(handle);
                    EPOCH.fetch_add(1, Release);
                    announce(ROCPROFILER_HIP_STREAM_CREATE, stream);
                }
            }
            Self::Destroy(stream) => {
                IDS.lock().remove(stream);
                EPOCH.fetch_add(1, Release);
                announce(ROCPROFILER_HIP_STREAM_DESTROY, stream);
            }
        }
    }
}

fn identify(handle: u64) -> Known {
    match ThreadStreams::current() {
        Some(thread) => identify_on(thread, handle),
        None => identify_on(&ThreadStreams::default(), handle),
    }
}

fn identify_on(thread: &ThreadStreams, handle: u64) -> Known {
    match handle {
        NULL_STREAM | LEGACY_STREAM => Known { handle, id: 0 },
        PER_THREAD_STREAM => {
            if thread.own_id.get() == 0 {
                thread.own_id.set(IDS.lock().fresh());
            }
            let id = thread.own_id.get();
            Known { handle, id }
        }
        _ => {
            // The top bits of a multiplicative hash: handles differ little in their low ones.
            let place = &thread.recent[(handle.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 61) as usize];
            let epoch = EPOCH.load(Acquire);
            let (recent, looked_up_in) = place.get();
            if (recent.handle, looked_up_in) != (handle, epoch) {
                place.set((IDS.lock().find_or_add(handle).0, epoch));
            }
            place.get().0
        }
    }
}

#[inline(always)]
fn audience(operation: StreamOperation) -> Audience {
    Audience::of(Domain::HipStream, operation as Operation)
}

fn announce(operation: StreamOperation, stream: Known) {
    let mut event = Event::notice_with_external_ids(audience(operation));
    tell(
        &mut event,
        operation,
        ROCPROFILER_CALLBACK_PHASE_NONE,
        stream,
    );
}

fn tell(
    event: &mut Event,
    operation: StreamOperation,
    phase: rocprofiler_callback_phase_t,
    stream: Known,
) {
    let mut payload = Payload {
        size: size_of::<Payload>() as u64,
        stream_id: rocprofiler_stream_id_t { handle: stream.id },
        stream_value: rocprofiler_address_t::new(stream.handle),
    };
    event.callback(operation as Operation, phase, &mut payload);
}
