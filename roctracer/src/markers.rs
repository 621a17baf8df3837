//! Markers. libroctx64 reports them to its tracer. The SDK's roctx has none, so its table is wrapped.

use std::ffi::{c_char, c_int, c_void};
use std::mem::{offset_of, transmute, transmute_copy};
use std::ptr;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::SeqCst;

use rocscope_abi::bridge::HookOrder;
use rocscope_abi::roctx::*;
use rocscope_lean::hook::Hook;
use rocscope_lean::library::Library;
use rocscope_lean::objects;
use rocscope_sync::warn_once;

use crate::domain::ActivityDomain::Roctx;
use crate::subscriptions::CALLBACKS;

const OPERATIONS: usize = ROCTX_API_ID_NUMBER as usize;
const SET_TRACER: &std::ffi::CStr = c"roctxRegisterTracerCallback";

/// libroctx64 ignores its tracer's result. Giving none lets ours jump straight to the tool.
type Tracer = extern "C-unwind" fn(u32, u32, *mut c_void);

/// One copy of the SDK's roctx.
struct Wrapped {
    table: AtomicPtr<roctxCoreApiTable_t>,
    hooks: [Hook<*mut c_void>; OPERATIONS],
}

static WRAPPED: [Wrapped; 4] = [const {
    Wrapped {
        table: AtomicPtr::new(ptr::null_mut()),
        hooks: [const { Hook::new() }; _],
    }
}; _];

pub fn table_arrived(table: *mut roctxCoreApiTable_t) {
    let has_tracer = objects::any(|object| {
        object.contains(table as usize) && object.defines(SET_TRACER.to_bytes())
    });
    let claim = |copy: &Wrapped| {
        copy.table
            .compare_exchange(ptr::null_mut(), table, SeqCst, SeqCst)
            .err()
            .is_none_or(|held| held == table)
    };
    if !has_tracer && !WRAPPED.iter().any(claim) {
        warn_once!(
            "roctracer follows {} copies of roctx, and misses the markers of any others",
            WRAPPED.len()
        );
    }
}

pub fn update() {
    let wanted = CALLBACKS.has_any(Roctx);
    set_tracers(wanted.then_some(tracer));
    for (copy, wrappers) in WRAPPED.iter().zip([
        wrappers::<0>(),
        wrappers::<1>(),
        wrappers::<2>(),
        wrappers::<3>(),
    ]) {
        let table = copy.table.load(SeqCst);
        let offsets =
            (offset_of!(roctxCoreApiTable_t, roctxMarkA_fn)..).step_by(size_of::<usize>());
        for ((wrapper, hook), offset) in wrappers.into_iter().zip(&copy.hooks).zip(offsets) {
            // SAFETY: the entry lies within the table's size, and has the wrapper's signature.
            unsafe {
                if table.is_null() || (offset + size_of::<usize>()) as u64 > (*table).size {
                    break;
                }
                let entry = table.byte_add(offset).cast();
                if wanted {
                    hook.install(entry, HookOrder::RoctracerCalls, wrapper);
                } else {
                    hook.remove(entry, wrapper);
                }
            }
        }
    }
}

/// In every loaded libroctx64, AMD's too.
fn set_tracers(tracer: Option<Tracer>) {
    for index in 0.. {
        let mut found = 0;
        let library = Library::loaded(|object| {
            found += usize::from(object.defines(SET_TRACER.to_bytes()));
            found > index
        });
        let Some(address) = library.and_then(|library| library.address(SET_TRACER)) else {
            return;
        };
        // SAFETY: libroctx64's ABI.
        unsafe {
            transmute::<*mut c_void, unsafe extern "C" fn(Option<Tracer>)>(address.as_ptr())(tracer)
        };
    }
}

/// `roctracer_stop` doesn't silence markers, since tools use them to decide when to start again.
#[inline(always)]
extern "C-unwind" fn tracer(_domain: u32, operation: u32, data: *mut c_void) {
    if let Some(callback) = CALLBACKS.subscriber(Roctx, operation) {
        callback.call(Roctx, operation, data);
    }
}

/// In the order of the table, which is that of the operations.
fn wrappers<const COPY: usize>() -> [*mut c_void; OPERATIONS] {
    [
        mark::<COPY> as _,
        push::<COPY> as _,
        pop::<COPY> as _,
        start::<COPY> as _,
        stop::<COPY> as _,
    ]
}

#[inline(always)]
fn report(operation: roctx_api_id_t, message: *const c_char, id: roctx_range_id_t) {
    let mut data = roctx_api_data_t { message, id };
    tracer(Roctx as u32, operation as u32, (&raw mut data).cast());
}

/// What a wrapper must call. `F` is the type of the operation's entry.
#[inline(always)]
fn next<const COPY: usize, F>(operation: roctx_api_id_t) -> Option<F> {
    let hook = WRAPPED.get(COPY)?.hooks.get(operation as usize)?;
    // SAFETY: only a wrapper asks, so its hook is installed.
    unsafe { transmute_copy(&hook.next()) }
}

extern "C-unwind" fn mark<const COPY: usize>(message: *const c_char) {
    report(ROCTX_API_ID_roctxMarkA, message, 0);
    if let Some(next) = next::<COPY, extern "C-unwind" fn(_)>(ROCTX_API_ID_roctxMarkA) {
        next(message);
    }
}

extern "C-unwind" fn push<const COPY: usize>(message: *const c_char) -> c_int {
    report(ROCTX_API_ID_roctxRangePushA, message, 0);
    next::<COPY, extern "C-unwind" fn(_) -> _>(ROCTX_API_ID_roctxRangePushA)
        .map_or(-1, |next| next(message))
}

extern "C-unwind" fn pop<const COPY: usize>() -> c_int {
    report(ROCTX_API_ID_roctxRangePop, ptr::null(), 0);
    next::<COPY, extern "C-unwind" fn() -> _>(ROCTX_API_ID_roctxRangePop).map_or(-1, |next| next())
}

extern "C-unwind" fn start<const COPY: usize>(message: *const c_char) -> roctx_range_id_t {
    let id = next::<COPY, extern "C-unwind" fn(_) -> _>(ROCTX_API_ID_roctxRangeStartA)
        .map_or(0, |next| next(message));
    report(ROCTX_API_ID_roctxRangeStartA, message, id);
    id
}

extern "C-unwind" fn stop<const COPY: usize>(id: roctx_range_id_t) {
    report(ROCTX_API_ID_roctxRangeStop, ptr::null(), id);
    if let Some(next) = next::<COPY, extern "C-unwind" fn(_)>(ROCTX_API_ID_roctxRangeStop) {
        next(id);
    }
}
