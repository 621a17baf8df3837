//! What the markers do themselves: count ranges, and tell libroctx64's tracer if there is one.

use core::cell::Cell;
use core::ffi::{c_char, c_int};
use core::ptr;
use core::sync::atomic::Ordering::Relaxed;

use rocscope_abi::roctracer::ACTIVITY_DOMAIN_ROCTX;
use rocscope_abi::roctx::*;

use crate::state::{self, STATE};

#[inline(always)]
fn report(operation: roctx_api_id_t, message: *const c_char, id: roctx_range_id_t) {
    if let Some(tracer) = STATE.tracer.get() {
        let mut data = roctx_api_data_t { message, id };
        // SAFETY: the tracer's protocol.
        unsafe {
            tracer(
                ACTIVITY_DOMAIN_ROCTX,
                operation as u32,
                (&raw mut data).cast(),
            )
        };
    }
}

pub extern "C-unwind" fn mark(message: *const c_char) {
    report(ROCTX_API_ID_roctxMarkA, message, 0);
}

/// Applies `change` to the thread's depth. The usual case makes no call, and so needs no stack frame.
#[inline(always)]
fn nest(
    operation: roctx_api_id_t,
    message: *const c_char,
    change: impl FnOnce(&Cell<c_int>) -> c_int,
) -> c_int {
    #[inline(never)]
    fn with_calls(
        operation: roctx_api_id_t,
        message: *const c_char,
        change: impl FnOnce(&Cell<c_int>) -> c_int,
    ) -> c_int {
        report(operation, message, 0);
        change(state::depth_if_near().unwrap_or_else(|| (state::shared().depth)()))
    }
    match state::depth_if_near() {
        Some(depth) if STATE.tracer.get().is_none() => change(depth),
        _ => with_calls(operation, message, change),
    }
}

pub extern "C-unwind" fn push(message: *const c_char) -> c_int {
    nest(ROCTX_API_ID_roctxRangePushA, message, |depth| {
        depth.replace(depth.get().wrapping_add(1))
    })
}

pub extern "C-unwind" fn pop() -> c_int {
    nest(ROCTX_API_ID_roctxRangePop, ptr::null(), |depth| {
        let level = depth.get().wrapping_sub(1);
        if level != -1 {
            depth.set(level);
        }
        level
    })
}

pub extern "C-unwind" fn start(message: *const c_char) -> roctx_range_id_t {
    let id = state::shared().next_range_id.fetch_add(1, Relaxed);
    report(ROCTX_API_ID_roctxRangeStartA, message, id);
    id
}

pub extern "C-unwind" fn stop(id: roctx_range_id_t) {
    report(ROCTX_API_ID_roctxRangeStop, ptr::null(), id);
}

pub(crate) unsafe extern "C-unwind" fn get_thread_id(id: *mut roctx_thread_id_t) -> c_int {
    if id.is_null() {
        return -1;
    }
    // SAFETY: the caller gives a place to write to.
    unsafe { id.write(rocscope_lean::sys::thread_id().into()) };
    0
}

/// Pausing and naming mean something only to a tool.
pub extern "C-unwind" fn accept<A>(_: A) -> c_int {
    0
}

pub extern "C-unwind" fn accept_two<A, B>(_: A, _: B) -> c_int {
    0
}
