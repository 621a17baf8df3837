//! What the markers do themselves: count ranges, and tell libroctx64's tracer if there is one.

use core::cell::Cell;
use core::ffi::{c_char, c_int};
use core::ptr;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

use rocscope_abi::roctracer::ACTIVITY_DOMAIN_ROCTX;
use rocscope_abi::roctx::*;

use crate::CORE;

// The number of ranges that the thread has open.
rocscope_lean::thread_word!(mod depth: c_int);

#[inline(always)]
fn report(operation: roctx_api_id_t, message: *const c_char, id: roctx_range_id_t) {
    if let Some(tracer) = CORE.tracer.get() {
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
        change(depth::of_this_thread())
    }
    match depth::if_near() {
        Some(depth) if CORE.tracer.get().is_none() => change(depth),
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
    static NEXT_ID: AtomicU64 = AtomicU64::new(1);
    let id = NEXT_ID.fetch_add(1, Relaxed);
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
    unsafe { id.write(libc::syscall(libc::SYS_gettid) as u64) };
    0
}

/// Pausing and naming mean something only to a tool.
pub extern "C-unwind" fn accept<A>(_: A) -> c_int {
    0
}

pub extern "C-unwind" fn accept_two<A, B>(_: A, _: B) -> c_int {
    0
}
