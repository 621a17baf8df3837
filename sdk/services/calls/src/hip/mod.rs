//! What a HIP call means besides itself, on either route.

pub mod graphs;
mod ids;
pub mod streams;
pub mod tracer;

use rocscope_abi::functions::{
    TableId, Target, hip_runtime, rocprofiler_hip_api_args_t, rocprofiler_hip_api_retval_t,
};
use rocscope_sdk_core::{Audience, Domain, service};

use crate::api::ApiCall;

/// What a function does to streams and to executable graphs.
#[derive(Clone, Copy)]
pub struct Roles {
    stream: Option<streams::Role>,
    graph: Option<graphs::Role>,
}

const NO_ROLES: Roles = Roles {
    stream: None,
    graph: None,
};

static ROLES: [Roles; hip_runtime::TABLE.functions.len()] = {
    let mut roles = [NO_ROLES; _];
    let mut id = 0;
    while id < roles.len() {
        let function = &hip_runtime::TABLE.functions[id];
        roles[id] = Roles {
            stream: streams::Role::of(function),
            graph: graphs::Role::of(function),
        };
        id += 1;
    }
    roles
};

#[inline(always)]
pub fn roles(target: Target) -> Roles {
    match target.table {
        TableId::HipRuntime => ROLES[usize::from(target.id)],
        _ => NO_ROLES,
    }
}

impl Roles {
    /// Whether a call has to be looked at now.
    #[inline(always)]
    pub fn are_due(self) -> bool {
        self.stream.is_some_and(streams::Role::is_due)
            || self.graph.is_some_and(graphs::Role::is_due)
    }
}

/// A test of whether a context, started or not, needs a function watched for its roles.
pub fn has_subscribed_role() -> impl Fn(Target) -> bool {
    let [streams, graphs] = [Domain::HipStream, Domain::HipGraph].map(is_subscribed);
    move |target| {
        let Roles { stream, graph } = roles(target);
        (streams && stream.is_some()) || (graphs && graph.is_some())
    }
}

fn is_subscribed(domain: Domain) -> bool {
    service::operations(domain).any(|operation| !Audience::configured(domain, operation).is_empty())
}

/// Used like an [`ApiCall`]. Stream callbacks come outside the call's own, and graph callbacks inside.
pub struct HipCall {
    pub api: ApiCall<rocprofiler_hip_api_args_t, rocprofiler_hip_api_retval_t>,
    roles: Roles,
    stream: Option<streams::Begun>,
    graph: Option<graphs::Begun>,
}

impl HipCall {
    #[inline(always)]
    pub fn new(target: Target) -> Self {
        Self {
            api: ApiCall::new(target),
            roles: roles(target),
            stream: None,
            graph: None,
        }
    }

    #[inline(always)]
    pub fn enter(&mut self) {
        // A tool may scribble on the payload.
        let [graph_argument, ..] = self.api.arguments().0;
        if let Some(role) = self.roles.stream.filter(|role| role.is_due()) {
            self.stream = Some(role.begin(self.api.arguments()));
        }
        self.api.enter();
        if let Some(role) = self.roles.graph.filter(|role| role.is_due()) {
            self.graph = role.begin(graph_argument);
        }
    }

    /// Whether it matters what the call returns.
    fn needs_result(&self) -> bool {
        self.api.shows_result()
            || self.graph.is_some()
            || self
                .stream
                .as_ref()
                .is_some_and(streams::Begun::needs_result)
    }

    /// # Safety
    /// The arguments are those of a call that is just returning, with the stored result.
    #[inline(always)]
    pub unsafe fn exit(&mut self) {
        let succeeded = self.api.result().0[0] as u32 == HIP_SUCCESS;
        // SAFETY: the caller's promise.
        unsafe {
            if let Some(graph) = &mut self.graph {
                graph.end(succeeded);
                // The id of the call can't retire while the graph's event holds it.
                self.graph = None;
            }
            self.api.exit();
            if let Some(stream) = &mut self.stream {
                self.api.close();
                stream.end(succeeded);
            }
        }
    }
}

const HIP_SUCCESS: u32 = 0;

/// Where a function will put the handle that it makes.
#[derive(Clone, Copy)]
pub struct Output(u64);

impl Output {
    /// # Safety
    /// The pointer is null or valid, as it is after a successful call.
    unsafe fn handle(self) -> Option<u64> {
        // SAFETY: the caller's promise.
        let handle = unsafe { (self.0 as *const u64).as_ref() };
        handle.copied().filter(|&handle| handle != 0)
    }
}
