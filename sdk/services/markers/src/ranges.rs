//! The range domain, in which a push and its pop, or a start and its stop, are one event.

use crate::hooks::{Wrappers, hook};
use crate::{libraries, process_ranges, thread_ranges};
use rocscope_abi::sdk::*;
use rocscope_sdk_core::{Audience, Domain, OpenRanges, Operation, sink};
use std::ffi::{c_char, c_int};

/// Ends come first, so that no range begins unless its end will be seen.
pub const HOOKS: &[Wrappers] = &[pop::HOOK, stop::HOOK, push::HOOK, start::HOOK];

/// # Safety
/// `message` is NULL or a C string.
#[inline(always)]
unsafe fn push_traced(
    audience: Audience,
    library: usize,
    message: *const c_char,
    next: impl FnOnce() -> c_int,
) -> c_int {
    // The sink keeps a stack and the messages anyway, so none of that is done a second time.
    let Some(ranges) = sink::is_all_of(audience)
        .then(OpenRanges::current)
        .flatten()
    else {
        // SAFETY: the caller's promise.
        return unsafe { thread_ranges::push(audience, library, message, next) };
    };
    let (depth, id) = (next(), ranges.new_bare_id());
    if let Some(sink) = sink::get() {
        // SAFETY: the caller's promise.
        unsafe { (sink.push)(message, id, libraries::series(library).key(depth)) };
        // Only now: the pop of a signal handler sets it to what the sink has.
        ranges.set_innermost_bare(id);
    }
    depth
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
        if let Some(ranges) = OpenRanges::of_this_thread() {
            if ranges.has_traced() {
                thread_ranges::popped(libraries::series(library), depth);
            }
            if ranges.has_bare() && let Some(sink) = sink::get() {
                ranges.set_innermost_bare((sink.pop)(libraries::series(library).key(depth)));
            }
        }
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
