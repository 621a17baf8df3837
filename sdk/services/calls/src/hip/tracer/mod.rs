//! The route through `hipRegisterTracerCallback`, for a HIP that was built without register.
//!
//! HIP asks the tracer at the top of each function whether it wants the call. If so, HIP fills in
//! the arguments and calls `phase_enter`, and calls `phase_exit` as the function returns.

mod frames;
mod library;
mod plan;

use std::ffi::{c_int, c_void};
use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicU64};

use rocscope_abi::bridge::{
    HIP_API_DOMAIN, HIP_CALL_HIDDEN, HipTraceData, HipTracer, TracerCallback,
    rocscope_bridge_hip_tracer_was_shared, rocscope_bridge_set_hip_tracer,
};
use rocscope_abi::sdk::ROCPROFILER_RUNTIME_INITIALIZATION_HIP;
use rocscope_sdk_core::{Domain, Runtime, runtime};
use rocscope_sync::PerThread;

use super::{HipCall, is_subscribed, roles};
use crate::{api, tables};
use frames::{Frames, Place};
use library::Hip;
use plan::{Outcome, Plan};

const WANTED: c_int = 0;
const UNWANTED: c_int = -1;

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
    let has_table = |runtime| tables::registered(runtime).is_some();
    let is_needed = || {
        !has_table(Runtime::Hip)
            && !has_table(Runtime::HipCompiler)
            && DOMAINS.into_iter().any(is_subscribed)
    };
    let mut needed = is_needed();
    if INSTALLED.swap(needed, AcqRel) == needed {
        return;
    }
    // Another thread may be doing the opposite. Whoever sets the slot last looks again.
    loop {
        // SAFETY: `ask` keeps HIP's protocol.
        unsafe {
            rocscope_bridge_set_hip_tracer(HipTracer::Sdk, needed.then_some(ask as TracerCallback))
        };
        if is_needed() == needed {
            return;
        }
        needed = !needed;
        INSTALLED.store(needed, Relaxed);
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
    if domain != HIP_API_DOMAIN || data.is_null() {
        return UNWANTED;
    }
    if ANNOUNCEMENT_DUE.load(Relaxed) {
        announce();
    }
    let Some(plan) = Plan::of(operation) else {
        return UNWANTED;
    };
    let audience = api::audience(plan.target);
    let is_wanted = !audience.is_empty() || roles(plan.target).are_due();
    if !is_wanted && !plan.may_be_ours {
        return UNWANTED;
    }
    match Frames::place() {
        Place::Ours => HIP_CALL_HIDDEN,
        Place::Program if is_wanted => {
            let data = data.cast::<HipTraceData>();
            // SAFETY: HIP passes its data for this call, uninitialised.
            unsafe {
                plan.clear((&raw mut (*data).args).cast());
                (*data).correlation_id = 0;
                (*data).phase_enter = Some(enter);
                (*data).phase_exit = Some(exit);
            }
            WANTED
        }
        Place::NoRoom => {
            audience.count_lost(1);
            UNWANTED
        }
        Place::Program | Place::Runtime => UNWANTED,
    }
}

#[cold]
fn announce() {
    static ANNOUNCED_TO: AtomicU64 = AtomicU64::new(0);
    if ANNOUNCEMENT_DUE.swap(false, AcqRel) {
        let version = Hip::loaded().map_or(0, |hip| hip.version);
        runtime::announce(
            ROCPROFILER_RUNTIME_INITIALIZATION_HIP,
            version,
            0,
            &ANNOUNCED_TO,
        );
    }
}

unsafe extern "C-unwind" fn enter(operation: u32, data: *mut HipTraceData) {
    let (Some(plan), Some(frames)) = (Plan::of(operation), Frames::existing()) else {
        return;
    };
    frames.open(HipCall::new(plan.target), |call| {
        // SAFETY: `ask` accepted the call, so HIP has filled in its arguments.
        unsafe { plan.convert((&raw const (*data).args).cast(), call.api.arguments()) };
        call.enter();
        // SAFETY: the data lasts until `exit`, and this word is the tracer's own.
        unsafe {
            (*data).phase_data = match plan.outcome {
                Outcome::EarlierError => last_error(frames, call),
                _ => 0,
            };
        }
    });
}

unsafe extern "C-unwind" fn exit(operation: u32, data: *mut HipTraceData) {
    let (Some(plan), Some(frames)) = (Plan::of(operation), Frames::existing()) else {
        return;
    };
    // SAFETY: `enter` has run for this call, which is now returning. The strings are HIP's copies.
    // HIP never frees them; roctracer's tools may rely on that.
    unsafe {
        frames.close(|call| {
            call.api.result().0[0] = match plan.outcome {
                Outcome::LastError => last_error(frames, call),
                _ => (*data).phase_data,
            };
            call.exit();
        });
        if plan.has_strings() && !rocscope_bridge_hip_tracer_was_shared() {
            plan.free_strings((&raw const (*data).args).cast());
        }
    }
}

/// HIP doesn't tell its tracer what a call returns, but keeps that as the thread's last error.
fn last_error(frames: &Frames, call: &HipCall) -> u64 {
    let peek = Hip::loaded().and_then(|hip| hip.peek_at_result);
    let peek = peek.filter(|_| call.needs_result());
    peek.map_or(0, |peek| frames.hidden(|| peek()).into())
}
