//! A HIP call that only the [`Sink`] listens to, and that does no more than use a stream.

use rocscope_abi::bridge::{Sink, SinkCall};
use rocscope_abi::functions::{TableId, Target};
use rocscope_abi::sdk::ROCPROFILER_HIP_STREAM_SET;
use rocscope_sdk_core::{Audience, BareCallScope, Domain, sink};

use super::roles::{Roles, StreamRole, Word};
use super::{HipPayload, streams, submissions};

pub struct DirectCall {
    sink: &'static Sink,
    call: SinkCall,
    _scope: BareCallScope,
}

/// What [`DirectCall::new`] needs to know of a function.
#[derive(Clone, Copy)]
pub struct DirectRoute {
    operation: u16,
    stream: Option<Word>,
    pub gives_work: bool,
}

impl DirectRoute {
    /// `None` if a call of `target` takes a [`HipCall`](super::HipCall) now.
    #[inline(always)]
    pub fn of(target: Target) -> Option<Self> {
        let audience = Audience::of(Domain::HipRuntimeApi, target.id.into());
        if target.table != TableId::HipRuntime || audience.is_empty() || !sink::is_all_of(audience)
        {
            return None;
        }
        let (roles, operation) = (Roles::of(target), target.id);
        if roles.is_empty() {
            return Some(Self {
                operation,
                stream: None,
                gives_work: false,
            });
        }
        let streams = streams::audience(ROCPROFILER_HIP_STREAM_SET);
        let stream = match roles.stream {
            None => None,
            Some(StreamRole::Use(word)) if !streams.is_empty() && sink::is_all_of(streams) => {
                Some(word)
            }
            Some(_) => return None,
        };
        (roles.graph.is_none() && !submissions::are_deferred()).then_some(Self {
            operation,
            stream,
            gives_work: roles.work.is_some(),
        })
    }
}

impl DirectCall {
    /// Gives the call its id. `None` for a thread's first event.
    #[inline(always)]
    pub fn new(route: DirectRoute, payload: &HipPayload) -> Option<Self> {
        let handle = route
            .stream
            .and_then(|word| payload.arguments.0.get(usize::from(word)));
        let stream = handle.map(|&handle| streams::identify(handle));
        let (sink, (scope, identity)) = (sink::get()?, BareCallScope::open()?);
        let call = SinkCall {
            operation: route.operation.into(),
            has_stream: stream.is_some(),
            thread: identity.thread_id,
            id: identity.id,
            ancestor: identity.ancestor,
            payload: std::ptr::null(),
            stream_id: stream.unwrap_or_default().id,
            stream_handle: stream.unwrap_or_default().handle,
            word: 0,
            stream_word: 0,
        };
        Some(Self {
            sink,
            call,
            _scope: scope,
        })
    }

    /// # Safety
    /// Here and below, `payload` is this call's, and the program's pointers in it are valid.
    #[inline(always)]
    pub unsafe fn begin(&mut self, payload: &HipPayload) {
        self.call.payload = std::ptr::from_ref(payload).cast();
        // SAFETY: the caller's promise.
        unsafe { (self.sink.begin_call)(&mut self.call) }
    }

    #[inline(always)]
    pub unsafe fn end(&mut self, payload: &HipPayload) {
        self.call.payload = std::ptr::from_ref(payload).cast();
        // SAFETY: the caller's promise.
        unsafe { (self.sink.end_call)(&mut self.call) }
    }
}
