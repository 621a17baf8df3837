//! The HIP_STREAM kind: which stream a call is about.

use std::cell::Cell;
use std::ffi::CStr;
use std::sync::atomic::{AtomicU64, Ordering::Acquire, Ordering::Release};

use rocscope_abi::sdk::*;
use rocscope_sdk_core::{Audience, Domain, Operation, TracedEvent, service};
use rocscope_sync::{Lock, PerThread, ThreadSlot};

use super::ids::{HandleNumbers, Numbered};
use super::request::{NewHandle, StreamRequest};

type StreamOperation = rocprofiler_hip_stream_operation_t;
type Payload = rocprofiler_callback_tracing_hip_stream_data_t;

pub const NULL_STREAM: u64 = 0;
pub const LEGACY_STREAM: u64 = 1;
pub const PER_THREAD_STREAM: u64 = 2;

static NUMBERS: Lock<HandleNumbers> = Lock::new(HandleNumbers::new());

/// Grows whenever a handle may have come to mean another stream.
static EPOCH: AtomicU64 = AtomicU64::new(0);

#[derive(Default)]
struct ThreadStreams {
    /// Spares a launch the lock. Each has the epoch in which it was looked up.
    recent: [Cell<(Numbered, u64)>; 8],
    own_id: Cell<u64>,
    /// The streams of `hipConfigureCall` that await their launch, the latest first. They nest when a
    /// kernel's argument launches another.
    configured: Cell<[u64; 8]>,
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

#[inline(always)]
pub fn uses_are_traced() -> bool {
    !audience(ROCPROFILER_HIP_STREAM_SET).is_empty()
}

/// What a call in progress is doing to streams.
pub enum StreamStep {
    Create(NewHandle),
    Destroy(Numbered),
    Use(Numbered, TracedEvent),
    /// Each is set only while its kernel is submitted.
    UseEach(Vec<Numbered>),
}

impl StreamStep {
    /// Leaves the step in `place`, since it is too large to be moved about.
    pub fn begin(request: StreamRequest, place: &mut Option<Self>) {
        let handle = match request {
            StreamRequest::Create(handle) => return *place = Some(Self::Create(handle)),
            StreamRequest::Destroy(handle) => {
                return *place = Some(Self::Destroy(identify(handle)));
            }
            StreamRequest::Use(handle) => Some(handle),
            StreamRequest::UseEach(handles) => match *handles {
                [handle] => Some(handle),
                _ => {
                    return *place =
                        Some(Self::UseEach(handles.into_iter().map(identify).collect()));
                }
            },
            StreamRequest::Configure(handle) => ThreadStreams::current().map(|thread| {
                (thread.configured)
                    .update(|[a, b, c, d, e, f, g, _]| [handle, a, b, c, d, e, f, g]);
                handle
            }),
            StreamRequest::UseConfigured => ThreadStreams::current().map(|thread| {
                let [latest, a, b, c, d, e, f, g] = thread.configured.get();
                thread.configured.set([a, b, c, d, e, f, g, NULL_STREAM]);
                latest
            }),
        };
        if let Some(stream) = handle.map(identify)
            && let Self::Use(_, event) =
                place.insert(Self::Use(stream, TracedEvent::idle(Domain::HipStream)))
        {
            set(stream, event);
        }
    }

    pub fn used(&self) -> &[Numbered] {
        match self {
            Self::Use(stream, _) => std::slice::from_ref(stream),
            Self::UseEach(streams) => streams,
            Self::Create(_) | Self::Destroy(_) => &[],
        }
    }

    pub fn needs_result(&self) -> bool {
        matches!(self, Self::Create(_) | Self::Destroy(_))
    }

    pub fn end(&mut self, succeeded: bool) {
        match *self {
            Self::Use(stream, ref mut event) => unset(stream, event),
            Self::Create(handle) if succeeded => {
                if let Some(handle) = handle.get() {
                    let stream = NUMBERS.lock().add(handle);
                    EPOCH.fetch_add(1, Release);
                    announce(ROCPROFILER_HIP_STREAM_CREATE, stream);
                }
            }
            Self::Destroy(stream) if succeeded => {
                NUMBERS.lock().remove(stream);
                EPOCH.fetch_add(1, Release);
                announce(ROCPROFILER_HIP_STREAM_DESTROY, stream);
            }
            Self::Create(_) | Self::Destroy(_) | Self::UseEach(_) => {}
        }
    }
}

/// Runs `work` between the two `SET` callbacks of `stream`.
pub fn while_set(stream: Numbered, work: impl FnOnce()) {
    let mut event = TracedEvent::idle(Domain::HipStream);
    set(stream, &mut event);
    work();
    unset(stream, &mut event);
}

#[inline(always)]
fn set(stream: Numbered, event: &mut TracedEvent) {
    event.admit_with_external_ids(audience(ROCPROFILER_HIP_STREAM_SET));
    call_back(
        event,
        ROCPROFILER_HIP_STREAM_SET,
        ROCPROFILER_CALLBACK_PHASE_ENTER,
        stream,
    );
}

#[inline(always)]
fn unset(stream: Numbered, event: &mut TracedEvent) {
    call_back(
        event,
        ROCPROFILER_HIP_STREAM_SET,
        ROCPROFILER_CALLBACK_PHASE_EXIT,
        stream,
    );
}

pub(super) fn identify(handle: u64) -> Numbered {
    #[cold]
    fn without_state(handle: u64) -> Numbered {
        identify_on(&ThreadStreams::default(), handle)
    }
    match ThreadStreams::current() {
        Some(thread) => identify_on(thread, handle),
        None => without_state(handle),
    }
}

fn identify_on(thread: &ThreadStreams, handle: u64) -> Numbered {
    match handle {
        NULL_STREAM | LEGACY_STREAM => Numbered { handle, id: 0 },
        PER_THREAD_STREAM => {
            if thread.own_id.get() == 0 {
                thread.own_id.set(NUMBERS.lock().fresh());
            }
            let id = thread.own_id.get();
            Numbered { handle, id }
        }
        _ => {
            // The top bits of a multiplicative hash: handles differ little in their low ones.
            let hash = handle.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 61;
            let place = thread
                .recent
                .get(hash as usize)
                .unwrap_or(&thread.recent[0]);
            let epoch = EPOCH.load(Acquire);
            let (recent, looked_up_in) = place.get();
            if (recent.handle, looked_up_in) != (handle, epoch) {
                place.set((NUMBERS.lock().find_or_add(handle).0, epoch));
            }
            place.get().0
        }
    }
}

#[inline(always)]
pub(super) fn audience(operation: StreamOperation) -> Audience {
    Audience::of(Domain::HipStream, operation as Operation)
}

fn announce(operation: StreamOperation, stream: Numbered) {
    let mut event = TracedEvent::notice_with_external_ids(audience(operation));
    call_back(
        &mut event,
        operation,
        ROCPROFILER_CALLBACK_PHASE_NONE,
        stream,
    );
}

fn call_back(
    event: &mut TracedEvent,
    operation: StreamOperation,
    phase: rocprofiler_callback_phase_t,
    stream: Numbered,
) {
    let mut payload = Payload {
        size: size_of::<Payload>() as u64,
        stream_id: rocprofiler_stream_id_t { handle: stream.id },
        stream_value: rocprofiler_address_t::new(stream.handle),
    };
    event.callback(operation as Operation, phase, &mut payload);
}
