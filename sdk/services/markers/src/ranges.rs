//! The range domain, in which a push and its pop, or a start and its stop, are one event.

use crate::hooks::{Wrappers, hook};
use crate::{libraries, process_ranges, sink, thread_ranges};
use rocscope_abi::sdk::*;
use rocscope_sdk_core::{Audience, Domain, Operation};
use std::ffi::{c_char, c_int};

/// Ends come first, so that no range begins unless its end will be seen.
pub const HOOKS: &[Wrappers] = &[pop::HOOK, stop::HOOK, push::HOOK, start::HOOK];

/// # Safety
/// `message` is NULL or a C string.
#[inline(never)]
unsafe fn push_traced(
    audience: Audience,
    library: usize,
    message: *const c_char,
    next: impl FnOnce() -> c_int,
) -> c_int {
    // SAFETY: the caller's promise.
    unsafe {
        let Some(sink) = sink::Sink::alone(audience) else {
            return thread_ranges::push(audience, library, message, next);
        };
        let depth = next();
        sink.pushed(message, libraries::series(library), depth);
        depth
    }
}

hook! {
    mod push: 0 roctxCoreApiTable_t.roctxRangePushA_fn, MarkerCoreRangeApi, ROCPROFILER_MARKER_CORE_RANGE_API_ID_roctxThreadRangeA;
    fn(message: *const c_char) -> c_int, |next, library| {
        let audience = Audience::of(DOMAIN, OPERATION);
        // SAFETY: the program passes NULL or a C string.
        if audience.is_empty() { next() } else { unsafe { push_traced(audience, library, message, next) } }
    }
}

hook! {
    mod pop: 0 roctxCoreApiTable_t.roctxRangePop_fn, MarkerCoreRangeApi, ROCPROFILER_MARKER_CORE_RANGE_API_ID_roctxThreadRangeA;
    fn() -> c_int, |next, library| {
        let depth = next();
        thread_ranges::popped(libraries::series(library), depth);
        sink::popped(libraries::series(library), depth);
        depth
    }
}

hook! {
    mod start: 0 roctxCoreApiTable_t.roctxRangeStartA_fn, MarkerCoreRangeApi, ROCPROFILER_MARKER_CORE_RANGE_API_ID_roctxProcessRangeA;
    fn(message: *const c_char) -> u64, |next, library| {
        let audience = libraries::without_tracer(Audience::of(DOMAIN, OPERATION), library);
        // SAFETY: the program passes NULL or a C string.
        if audience.is_empty() { next() } else { unsafe { process_ranges::start(audience, libraries::series(library), message, next) } }
    }
}

hook! {
    mod stop: 0 roctxCoreApiTable_t.roctxRangeStop_fn, MarkerCoreRangeApi, ROCPROFILER_MARKER_CORE_RANGE_API_ID_roctxProcessRangeA;
    fn(id: u64) -> (), |next, library| {
        next();
        process_ranges::stop(libraries::series(library), id);
    }
}
