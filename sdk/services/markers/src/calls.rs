//! The core, control and name domains, in which each roctx call is one event.

use crate::hooks::{Wrappers, hook};
use crate::{Payload, libraries, new_payload};
use rocscope_abi::sdk::*;
use rocscope_sdk_core::{Audience, Domain, LoneCall, LoneListener, Operation, TracedCall};
use std::ffi::{c_char, c_int, c_void};

/// A roctx function's result, as it goes into a payload.
pub trait Returned: Copy {
    fn store(self, payload: &mut Payload);
}

impl Returned for () {
    fn store(self, _: &mut Payload) {}
}

impl Returned for c_int {
    fn store(self, payload: &mut Payload) {
        payload.retval.int32_t_retval = self;
    }
}

impl Returned for u64 {
    fn store(self, payload: &mut Payload) {
        payload.retval.roctx_range_id_t_retval = self;
    }
}

/// The reporting is kept apart, so that a wrapper with no audience is a load and a jump.
#[inline(always)]
fn trace<R: Returned>(
    domain: Domain,
    operation: Operation,
    library: usize,
    fill: impl FnOnce(&mut Payload),
    next: impl FnOnce() -> R,
) -> R {
    let audience = Audience::of(domain, operation);
    if audience.is_empty() {
        return next();
    }
    match LoneCall::new(audience, operation).filter(|_| !libraries::has_tracer(library)) {
        Some(LoneCall::Callbacks(listener)) => report_to_one(listener, operation, fill, next),
        Some(LoneCall::Record(listener)) => report_to_one(listener, operation, fill, next),
        None => report(audience, operation, library, fill, next),
    }
}

#[inline(never)]
fn report_to_one<R: Returned, const WANTS_RECORD: bool>(
    listener: LoneListener<WANTS_RECORD>,
    operation: Operation,
    fill: impl FnOnce(&mut Payload),
    next: impl FnOnce() -> R,
) -> R {
    let mut payload = new_payload();
    fill(&mut payload);
    listener.around(operation, &mut payload, |payload| {
        let result = next();
        result.store(payload);
        result
    })
}

#[inline(never)]
fn report<R: Returned>(
    audience: Audience,
    operation: Operation,
    library: usize,
    fill: impl FnOnce(&mut Payload),
    next: impl FnOnce() -> R,
) -> R {
    let audience = libraries::without_tracer(audience, library);
    if audience.is_empty() {
        return next();
    }
    let mut payload = new_payload();
    fill(&mut payload);
    let mut call = TracedCall::default();
    call.enter(audience, operation, &mut payload);
    let result = next();
    result.store(&mut payload);
    call.exit(&mut payload);
    result
}

/// One line for each function: its table and entry, domain and operation, payload, and signature.
macro_rules! traced_calls {
    ($($module:ident: $table:literal $table_type:ident.$entry:ident, $domain:ident, $operation:ident,
        $member:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {
        $(hook! {
            mod $module: $table $table_type.$entry, $domain, $operation;
            fn($($argument: $type),*) -> $result, |next, library| {
                let fill = move |_payload: &mut Payload| { $(_payload.args.$member.$argument = $argument;)* };
                trace(DOMAIN, OPERATION, library, fill, next)
            }
        })*
        pub const HOOKS: &[Wrappers] = &[$($module::HOOK),*];
    };
}

traced_calls! {
    mark: 0 roctxCoreApiTable_t.roctxMarkA_fn, MarkerCoreApi, ROCPROFILER_MARKER_CORE_API_ID_roctxMarkA,
        roctxMarkA(message: *const c_char) -> ();
    push: 0 roctxCoreApiTable_t.roctxRangePushA_fn, MarkerCoreApi, ROCPROFILER_MARKER_CORE_API_ID_roctxRangePushA,
        roctxRangePushA(message: *const c_char) -> c_int;
    pop: 0 roctxCoreApiTable_t.roctxRangePop_fn, MarkerCoreApi, ROCPROFILER_MARKER_CORE_API_ID_roctxRangePop,
        roctxRangePop() -> c_int;
    start: 0 roctxCoreApiTable_t.roctxRangeStartA_fn, MarkerCoreApi, ROCPROFILER_MARKER_CORE_API_ID_roctxRangeStartA,
        roctxRangeStartA(message: *const c_char) -> u64;
    stop: 0 roctxCoreApiTable_t.roctxRangeStop_fn, MarkerCoreApi, ROCPROFILER_MARKER_CORE_API_ID_roctxRangeStop,
        roctxRangeStop(id: u64) -> ();
    get_thread_id: 0 roctxCoreApiTable_t.roctxGetThreadId_fn, MarkerCoreApi, ROCPROFILER_MARKER_CORE_API_ID_roctxGetThreadId,
        roctxGetThreadId(tid: *mut u64) -> c_int;
    pause: 1 roctxControlApiTable_t.roctxProfilerPause_fn, MarkerControlApi, ROCPROFILER_MARKER_CONTROL_API_ID_roctxProfilerPause,
        roctxProfilerPause(tid: u64) -> c_int;
    resume: 1 roctxControlApiTable_t.roctxProfilerResume_fn, MarkerControlApi, ROCPROFILER_MARKER_CONTROL_API_ID_roctxProfilerResume,
        roctxProfilerResume(tid: u64) -> c_int;
    name_thread: 2 roctxNameApiTable_t.roctxNameOsThread_fn, MarkerNameApi, ROCPROFILER_MARKER_NAME_API_ID_roctxNameOsThread,
        roctxNameOsThread(name: *const c_char) -> c_int;
    name_agent: 2 roctxNameApiTable_t.roctxNameHsaAgent_fn, MarkerNameApi, ROCPROFILER_MARKER_NAME_API_ID_roctxNameHsaAgent,
        roctxNameHsaAgent(name: *const c_char, agent: *const c_void) -> c_int;
    name_device: 2 roctxNameApiTable_t.roctxNameHipDevice_fn, MarkerNameApi, ROCPROFILER_MARKER_NAME_API_ID_roctxNameHipDevice,
        roctxNameHipDevice(name: *const c_char, device_id: c_int) -> c_int;
    name_stream: 2 roctxNameApiTable_t.roctxNameHipStream_fn, MarkerNameApi, ROCPROFILER_MARKER_NAME_API_ID_roctxNameHipStream,
        roctxNameHipStream(name: *const c_char, stream: *const c_void) -> c_int;
    // These two are events of the range domain as well.
    range_mark: 0 roctxCoreApiTable_t.roctxMarkA_fn, MarkerCoreRangeApi, ROCPROFILER_MARKER_CORE_RANGE_API_ID_roctxMarkA,
        roctxMarkA(message: *const c_char) -> ();
    range_get_thread_id: 0 roctxCoreApiTable_t.roctxGetThreadId_fn, MarkerCoreRangeApi, ROCPROFILER_MARKER_CORE_RANGE_API_ID_roctxGetThreadId,
        roctxGetThreadId(tid: *mut u64) -> c_int;
}
