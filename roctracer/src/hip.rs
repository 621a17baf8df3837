//! HIP's calls and GPU work, which HIP itself reports to its tracer.

use std::ffi::{CStr, c_int, c_void};

use rocscope_abi::bridge::{HipTraceData, HipTracer, rocscope_bridge_set_hip_tracer};
use rocscope_abi::roctracer::*;
use rocscope_sync::contain;

use crate::call::{self, Call};
use crate::domain::ActivityDomain::{HipApi, HipOps};
use crate::subscriptions::{self, CALLBACKS, POOLS};

const TRACED: c_int = 0;
const NOT_TRACED: c_int = -1;
/// In place of a record, newer releases pass this to say that one will follow.
const RECORD_WILL_FOLLOW: usize = 1;

pub fn update() {
    let wanted = subscriptions::is_wanted(HipApi) || subscriptions::is_wanted(HipOps);
    // SAFETY: `tracer` follows HIP's protocol.
    unsafe { rocscope_bridge_set_hip_tracer(HipTracer::Roctracer, wanted.then_some(tracer)) };
}

unsafe extern "C-unwind" fn tracer(domain: u32, operation: u32, data: *mut c_void) -> c_int {
    // SAFETY: the domain says what HIP's data is.
    let traced = unsafe {
        match domain {
            ACTIVITY_DOMAIN_HIP_API => {
                call::is_traced(HipApi, operation)
                    && (data.is_null() || begin(operation, data.cast()))
            }
            ACTIVITY_DOMAIN_HIP_OPS if data as usize <= RECORD_WILL_FOLLOW => wants_work(operation),
            ACTIVITY_DOMAIN_HIP_OPS => {
                contain(|| record_work(operation, &*data.cast())).unwrap_or(false)
            }
            _ => false,
        }
    };
    if traced { TRACED } else { NOT_TRACED }
}

/// HIP reports nothing at all unless it hears that dispatches are wanted.
fn wants_work(operation: u32) -> bool {
    let wanted = |operation| POOLS.listener(HipOps, operation).is_some();
    match operation {
        HIP_OP_ID_DISPATCH => HipOps.operations().any(wanted),
        _ => wanted(operation),
    }
}

unsafe fn record_work(operation: u32, record: &activity_record_t) -> bool {
    let Some(pool) = POOLS.listener(HipOps, operation) else {
        return false;
    };
    // SAFETY: a dispatch has a name, or null in older releases.
    let name = unsafe {
        let name = record.detail.kernel_name;
        (operation == HIP_OP_ID_DISPATCH && !name.is_null()).then(|| CStr::from_ptr(name))
    };
    pool.write_work(*record, name);
    true
}

// The functions below take HIP's data for a call in progress on this thread.

unsafe fn begin(operation: u32, data: *mut HipTraceData) -> bool {
    let Some(call) = Call::begin(HipApi, operation) else {
        return false;
    };
    // SAFETY: these are the fields that a tracer sets.
    unsafe {
        (*data).correlation_id = call.correlation_id;
        (*data).phase_enter_timestamp = call.begin_ns;
        // Without this, HIP doesn't gather the arguments.
        (*data).phase_enter = CALLBACKS.listener(HipApi, operation).and(Some(enter));
        (*data).phase_exit = Some(leave);
        (*data).phase_data_pointer = std::ptr::null_mut();
    }
    true
}

unsafe extern "C-unwind" fn enter(operation: u32, data: *mut HipTraceData) {
    if let Some(callback) = CALLBACKS.listener(HipApi, operation) {
        // SAFETY: these are the fields that a tracer sets.
        unsafe {
            (*data).phase = ACTIVITY_API_PHASE_ENTER;
            (*data).phase_data = 0;
            (*data).phase_data_pointer = &raw mut (*data).phase_data;
        }
        callback.call(HipApi, operation, data);
    }
}

unsafe extern "C-unwind" fn leave(operation: u32, data: *mut HipTraceData) {
    // SAFETY: `begin` has prepared the data.
    unsafe {
        let has_entered = !(*data).phase_data_pointer.is_null();
        if has_entered && let Some(callback) = CALLBACKS.listener(HipApi, operation) {
            (*data).phase = ACTIVITY_API_PHASE_EXIT;
            callback.call(HipApi, operation, data);
        }
        end(operation, data);
    }
}

unsafe fn end(operation: u32, data: *mut HipTraceData) {
    // SAFETY: `begin` has set both.
    let (correlation_id, begin_ns) =
        unsafe { ((*data).correlation_id, (*data).phase_enter_timestamp) };
    Call {
        correlation_id,
        begin_ns,
    }
    .end(HipApi, operation);
}
