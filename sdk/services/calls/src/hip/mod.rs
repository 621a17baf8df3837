//! What a HIP call means besides itself, on either route.

#[expect(unsafe_code)]
mod direct;
pub mod graphs;
mod ids;
mod pending;
#[expect(unsafe_code)]
mod request;
mod roles;
pub mod streams;
pub mod submissions;
#[expect(unsafe_code)]
pub mod tracer;

use rocscope_abi::functions::hip_work::RESULT_UNKNOWN;
use rocscope_abi::functions::{Target, rocprofiler_hip_api_args_t, rocprofiler_hip_api_retval_t};

use crate::api::{ApiCall, Payload};
pub use direct::{DirectCall, DirectRoute};
pub use request::Request;
pub use roles::Roles;

const HIP_SUCCESS: u32 = 0;

pub type HipPayload = Payload<rocprofiler_hip_api_args_t, rocprofiler_hip_api_retval_t>;

/// Used like an [`ApiCall`]. Stream callbacks come outside the call's own, and graph callbacks inside.
pub struct HipCall {
    pub api: ApiCall<rocprofiler_hip_api_args_t, rocprofiler_hip_api_retval_t>,
    stream: Option<streams::StreamStep>,
    graph: Option<graphs::GraphStep>,
    submission: Option<submissions::OpenCall>,
}

impl HipCall {
    #[inline(always)]
    pub fn new(target: Target) -> Self {
        Self {
            api: ApiCall::new(target),
            stream: None,
            graph: None,
            submission: None,
        }
    }

    /// `label` is the one that HIP has been given for this call's work, or 0.
    #[inline(always)]
    pub fn enter(&mut self, request: Request, label: u64) {
        if let Some(stream) = request.stream {
            streams::StreamStep::begin(stream, &mut self.stream);
        }
        self.api.enter();
        if let Some(graph) = request.graph {
            self.graph = Some(graphs::GraphStep::begin(graph));
        }
        let streams = self
            .stream
            .as_ref()
            .map_or(&[][..], streams::StreamStep::used);
        if request.deferred.is_some() || streams.len() > 1 {
            self.submission = submissions::OpenCall::begin(streams, request.deferred, label);
        }
    }

    /// Whether it matters what the call returns.
    #[inline(always)]
    fn needs_result(&self) -> bool {
        self.api.shows_result()
            || self.graph.is_some()
            || self
                .stream
                .as_ref()
                .is_some_and(streams::StreamStep::needs_result)
    }

    /// The result has been stored. `keep_strings` is that of [`ApiCall::exit`].
    #[inline(always)]
    pub fn exit(&mut self, keep_strings: impl FnOnce(&mut rocprofiler_hip_api_args_t)) {
        let [result, ..] = self.api.result().0;
        // To take a creation or destruction for failed would leave a handle with the wrong number.
        let took_effect = matches!(result as u32, HIP_SUCCESS | RESULT_UNKNOWN);
        self.submission = None;
        if let Some(graph) = &mut self.graph {
            graph.end(took_effect);
            // The id of the call can't retire while the graph's event holds it.
            self.graph = None;
        }
        self.api.exit(keep_strings);
        if let Some(stream) = &mut self.stream {
            self.api.close();
            stream.end(took_effect);
        }
    }

    /// Does what dropping it would, and leaves it ready for [`ApiCall::renew`].
    #[inline(always)]
    pub fn close(&mut self) {
        self.api.close();
        if self.stream.is_some() || self.graph.is_some() || self.submission.is_some() {
            self.drop_steps();
        }
    }

    #[inline(never)]
    fn drop_steps(&mut self) {
        self.stream = None;
        self.graph = None;
        self.submission = None;
    }
}
