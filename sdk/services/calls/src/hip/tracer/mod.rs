//! The route through `hipRegisterTracerCallback`, for a HIP that was built without register.
//!
//! HIP asks the tracer at the top of each function whether it wants the call. If so, HIP fills in
//! the arguments and calls `phase_enter`, and calls `phase_exit` as the function returns.
//!
//! On both routes, this is also how HIP gets the labels of [`submissions`].

mod conversion;
mod frames;
mod library;
mod results;

use std::ffi::{c_int, c_void};
use std::sync::atomic::Ordering::{AcqRel, Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64};

use once_cell::race::OnceBox;
use rocscope_abi::bridge::{
    HIP_API_DOMAIN, HIP_CALL_HIDDEN, HipTraceData, HipTracer, TracerCallback,
    rocscope_bridge_hip_tracer_was_shared, rocscope_bridge_set_hip_tracer,
};
use rocscope_abi::functions::Target;
use rocscope_abi::functions::hip_work::RESULT_UNKNOWN;
use rocscope_abi::roctracer::{
    ACTIVITY_DOMAIN_HIP_OPS, HIP_OP_ID_COPY, HIP_OP_ID_DISPATCH, activity_record_t,
};
use rocscope_abi::sdk::ROCPROFILER_RUNTIME_INITIALIZATION_HIP;
use rocscope_sdk_core::{Domain, Runtime, runtime};
use rocscope_sync::{PerThread, contain, warn_once};

use super::{DirectCall, DirectRoute, HipCall, Request, Roles, submissions};
use crate::{api, arguments, tables};
use conversion::Conversion;
use frames::{Caller, Frame, Frames};
use library::HipLibrary;
use results::{ErrorWords, ThreadErrors};

const WANTED: c_int = 0;
const UNWANTED: c_int = -1;

/// Calls come this way, and not through tables.
static REPORTS_CALLS: AtomicBool = AtomicBool::new(false);

/// Somebody may not yet have heard that HIP has started.
static ANNOUNCEMENT_DUE: AtomicBool = AtomicBool::new(false);

/// Takes HIP's tracer slot while it is needed. A HIP that offers one of its tables offers both.
pub fn update() {
    static INSTALLED: AtomicBool = AtomicBool::new(false);
    const DOMAINS: [Domain; 5] = [
        Domain::HipRuntimeApi,
        Domain::HipCompilerApi,
        Domain::HipStream,
        Domain::HipGraph,
        Domain::RuntimeInitialization,
    ];
    let lacks_table = |runtime| tables::registered(runtime).is_none();
    let wishes = || {
        let is_deferred = submissions::are_deferred();
        let reports = lacks_table(Runtime::Hip)
            && lacks_table(Runtime::HipCompiler)
            && (is_deferred || DOMAINS.into_iter().any(api::is_subscribed));
        (reports, reports || is_deferred)
    };
    // Another thread may be doing the opposite. Whoever sets the slot last looks again.
    let mut applied = None;
    while let (reports, is_needed) = wishes()
        && applied.replace((reports, is_needed)) != Some((reports, is_needed))
    {
        REPORTS_CALLS.store(reports, SeqCst);
        if INSTALLED.fetch_or(is_needed, SeqCst) || is_needed {
            let tracer = is_needed.then_some(ask as TracerCallback);
            // SAFETY: `ask` keeps HIP's protocol.
            unsafe { rocscope_bridge_set_hip_tracer(HipTracer::Sdk, tracer) };
        }
    }
}

/// A context may have started that has not heard of HIP's initialisation.
pub fn announce_again() {
    ANNOUNCEMENT_DUE.store(true, Relaxed);
}

pub fn forked() {
    Frames::pool().forget_other_threads();
}

unsafe extern "C-unwind" fn ask(domain: u32, operation: u32, data: *mut c_void) -> c_int {
    // SAFETY: the domain says what `data` is.
    unsafe {
        match domain {
            HIP_API_DOMAIN if data.is_null() => UNWANTED,
            HIP_API_DOMAIN if REPORTS_CALLS.load(Relaxed) => ask_about_call(operation, data.cast()),
            HIP_API_DOMAIN => give_label(data.cast()),
            ACTIVITY_DOMAIN_HIP_OPS if submissions::are_labelled() => {
                ask_about_command(operation, data.cast())
            }
            _ => UNWANTED,
        }
    }
}

/// # Safety
/// `data` is HIP's for a call that is beginning, and may be uninitialised.
#[inline(never)]
unsafe fn ask_about_call(operation: u32, data: *mut HipTraceData) -> c_int {
    if ANNOUNCEMENT_DUE.load(Relaxed) {
        announce();
    }
    let Some(conversion) = Conversion::of(operation) else {
        return UNWANTED;
    };
    let target = conversion.target();
    let (audience, roles) = (api::audience(target), || Roles::of(target));
    let is_wanted = !audience.is_empty() || roles().are_due();
    if !is_wanted && !conversion.is_probe {
        return UNWANTED;
    }
    match Frames::caller() {
        Some(Caller::Sdk) => HIP_CALL_HIDDEN,
        Some(Caller::Program) if is_wanted => {
            let is_labelled = submissions::are_labelled() && roles().may_submit();
            // SAFETY: the caller's promise.
            unsafe {
                conversion.clear((&raw mut (*data).args).cast());
                (*data).correlation_id = if is_labelled {
                    submissions::new_label()
                } else {
                    0
                };
                (*data).phase_enter = Some(enter);
                (*data).phase_exit = Some(exit);
            }
            WANTED
        }
        Some(Caller::Program | Caller::Hip) => UNWANTED,
        None => {
            audience.count_lost(1);
            UNWANTED
        }
    }
}

/// For a call that has come through a table.
///
/// # Safety
/// As for [`ask_about_call`].
unsafe fn give_label(data: *mut HipTraceData) -> c_int {
    let Some(label) = submissions::take_untold_label() else {
        return UNWANTED;
    };
    // SAFETY: the caller's promise.
    unsafe {
        (*data).correlation_id = label;
        (*data).phase_enter = None;
        (*data).phase_exit = None;
    }
    WANTED
}

/// HIP labels a command only if its tracer wants to hear of it when it has finished.
///
/// # Safety
/// `record` is null for a question, 1 for the notice that a record will follow, or else a record.
#[cold]
unsafe fn ask_about_command(operation: u32, record: *const activity_record_t) -> c_int {
    if ![HIP_OP_ID_DISPATCH, HIP_OP_ID_COPY].contains(&operation) {
        return UNWANTED;
    }
    contain(|| match record.addr() {
        0 => submissions::command_made(operation == HIP_OP_ID_COPY),
        1 => {}
        // SAFETY: the caller's promise.
        _ => submissions::command_finished(unsafe { (*record).correlation_id }),
    });
    WANTED
}

#[cold]
fn announce() {
    static ANNOUNCED_TO: AtomicU64 = AtomicU64::new(0);
    if ANNOUNCEMENT_DUE.swap(false, AcqRel) {
        contain(|| {
            let version = HipLibrary::loaded().map_or(0, |hip| hip.version);
            runtime::announce(
                ROCPROFILER_RUNTIME_INITIALIZATION_HIP,
                version,
                0,
                &ANNOUNCED_TO,
            );
        });
    }
}

unsafe extern "C-unwind" fn enter(operation: u32, data: *mut HipTraceData) {
    let (Some(conversion), Some(frames)) = (Conversion::of(operation), Frames::existing()) else {
        return;
    };
    let target = conversion.take_target();
    frames.open(
        target,
        |Frame {
             call,
             direct,
             result,
         }| {
            // SAFETY: `ask` accepted the call, so HIP has filled in its arguments. The frame is closed
            // before the call returns.
            unsafe {
                conversion.convert((&raw const (*data).args).cast(), call.api.arguments());
                match DirectRoute::of(target)
                    .and_then(|route| DirectCall::new(route, call.api.payload()))
                {
                    Some(new) => direct.insert(new).begin(call.api.payload()),
                    None => enter_for_any(call, target, (*data).correlation_id),
                }
            }
            if direct.is_some() || call.needs_result() {
                let errors = frames.errors.get().or_else(|| find_errors(frames));
                *result = errors.map(|errors| errors.watch(conversion.result));
            }
        },
    );
}

/// # Safety
/// `call` has the arguments of a call of `target`, and is closed before that returns.
#[inline(never)]
unsafe fn enter_for_any(call: &mut HipCall, target: Target, label: u64) {
    if Roles::of(target).is_empty() {
        return call.api.enter();
    }
    // SAFETY: the caller's promise.
    let request = unsafe { Request::read(target, call.api.arguments()) };
    call.enter(request, label);
}

unsafe extern "C-unwind" fn exit(operation: u32, data: *mut HipTraceData) {
    let (Some(conversion), Some(frames)) = (Conversion::of(operation), Frames::existing()) else {
        return;
    };
    // SAFETY: `enter` has run for this call, which is now returning. The strings are HIP's copies.
    // HIP never frees them; roctracer's tools may rely on that.
    unsafe {
        frames.close(
            |Frame {
                 call,
                 direct,
                 result,
             }| {
                let ([first, ..], target) = (&mut call.api.result().0, conversion.plain_target);
                *first = result
                    .take()
                    .map_or(RESULT_UNKNOWN, |watch| watch.finish())
                    .into();
                match direct {
                    Some(direct) => direct.end(call.api.payload()),
                    None => call.exit(|values| arguments::keep_strings(target, values)),
                }
            },
        );
        if conversion.has_strings && !rocscope_bridge_hip_tracer_was_shared() {
            conversion.free_strings((&raw const (*data).args).cast());
        }
    }
}

#[cold]
fn find_errors(frames: &Frames) -> Option<ThreadErrors> {
    static WORDS: OnceBox<Option<ErrorWords>> = OnceBox::new();
    let find = || {
        let found = frames
            .hidden(|| contain(|| ErrorWords::find(HipLibrary::loaded()?)))
            .flatten();
        if found.is_none() {
            warn_once!(
                "this HIP doesn't show what its calls return, so they are traced without results"
            );
        }
        Box::new(found)
    };
    let errors = WORDS
        .get_or_init(find)
        .as_ref()
        .map(ErrorWords::of_this_thread);
    frames.errors.set(errors);
    errors
}
