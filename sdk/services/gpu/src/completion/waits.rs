//! The wrappers of every HSA function by which a program can learn that work has finished.
//!
//! Each collects before it returns. So no record ends after the wait that saw it end, and a prompt
//! tool has the record even if the process dies the next moment.

use super::{Depth, borrowed, collector};
use crate::dispatch;
use crate::session::{HsaSession, LAYER};
use crate::variants::{variant, variants};
use rocscope_abi::hsa::slots::hsa_amd_signal_handler;
use rocscope_abi::hsa::*;
use rocscope_hsa::{HsaTables, Signal, SlotHook};
use rocscope_sync::{env, locking_is_safe, memory};
use std::cell::Cell;
use std::ffi::c_void;

type Data = *mut c_void;

variants!(LOAD, wrap_load, load: hsa_signal_load_relaxed hsa_signal_load_scacquire; 0 1);
variants!(WAIT, wrap_wait, wait: hsa_signal_wait_relaxed hsa_signal_wait_scacquire; 0 1);
variants!(WAIT_FOR_GROUP, wrap_wait_for_group, wait_for_group:
    hsa_signal_group_wait_any_relaxed hsa_signal_group_wait_any_scacquire; 0 1);
variants!(WAIT_FOR_MANY, wrap_wait_for_many, wait_for_many:
    hsa_amd_signal_wait_any hsa_amd_signal_wait_all; 0 1);

static ADD_HANDLER: SlotHook<slots::hsa_amd_signal_async_handler> =
    SlotHook::new(slots::hsa_amd_signal_async_handler);

thread_local! {
    /// The signal and value that this thread last saw, and the last dispatch at that time.
    static LAST_SEEN: Cell<(u64, i64, u64)> = const { Cell::new((0, 0, 0)) };
}

pub fn watch(tables: &HsaTables) {
    wrap_load(tables);
    wrap_wait(tables);
    wrap_wait_for_group(tables);
    wrap_wait_for_many(tables);
    ADD_HANDLER.install(tables, LAYER, add_handler);
}

/// # Safety
/// The signal is null or live, if it is one that we have borrowed.
#[inline(never)]
unsafe fn collect_for(handle: hsa_signal_t) {
    // SAFETY: the caller's promise.
    if let Some((session, signal)) = HsaSession::current().zip(unsafe { Signal::new(handle) })
        && locking_is_safe()
    {
        // It may have overtaken any amount of other work.
        borrowed::end_if_finished(session, signal);
    }
    collector::collect(Depth::Oldest, env::wait_limit);
}

/// # Safety
/// The signal is live.
#[inline(always)]
unsafe fn after_reading(signal: hsa_signal_t, value: i64) -> i64 {
    // A thread that spins on a signal learns nothing until the value changes.
    let is_news = || {
        let seen = (signal.handle, value, dispatch::next_id());
        LAST_SEEN.replace(seen) != seen || value <= 0
    };
    if collector::has_uncollected() && is_news() {
        // SAFETY: the signal is live.
        unsafe { collect_for(signal) };
    }
    value
}

unsafe extern "C-unwind" fn load<const VARIANT: usize>(signal: hsa_signal_t) -> i64 {
    // SAFETY: the argument is the program's.
    unsafe { after_reading(signal, variant::<VARIANT, _, _>(&LOAD).next()(signal)) }
}

unsafe extern "C-unwind" fn wait<const VARIANT: usize>(
    signal: hsa_signal_t,
    condition: u32,
    compared: i64,
    timeout: u64,
    manner: u32,
) -> i64 {
    // SAFETY: the arguments are the program's.
    unsafe {
        let wait = variant::<VARIANT, _, _>(&WAIT).next();
        after_reading(signal, wait(signal, condition, compared, timeout, manner))
    }
}

unsafe extern "C-unwind" fn wait_for_group<const VARIANT: usize>(
    group: hsa_signal_group_t,
    conditions: Data,
    compared: Data,
    manner: u32,
    signal: Data,
    value: Data,
) -> hsa_status_t {
    // SAFETY: the arguments are the program's.
    let status = unsafe {
        variant::<VARIANT, _, _>(&WAIT_FOR_GROUP).next()(
            group, conditions, compared, manner, signal, value,
        )
    };
    collector::collect(Depth::Everything, env::wait_limit);
    status
}

unsafe extern "C-unwind" fn wait_for_many<const VARIANT: usize>(
    count: u32,
    signals: Data,
    conditions: Data,
    compared: Data,
    timeout: u64,
    manner: u32,
    values: Data,
) -> u32 {
    // SAFETY: the arguments are the program's.
    let result = unsafe {
        let wait = variant::<VARIANT, _, _>(&WAIT_FOR_MANY).next();
        wait(
            count, signals, conditions, compared, timeout, manner, values,
        )
    };
    collector::collect(Depth::Everything, env::wait_limit);
    result
}

/// A handler of the program's. HIP runs host functions and wakes waiting threads from these.
struct Handler {
    signal: hsa_signal_t,
    function: hsa_amd_signal_handler,
    data: Data,
}

unsafe extern "C-unwind" fn add_handler(
    signal: hsa_signal_t,
    condition: u32,
    compared: i64,
    function: Option<hsa_amd_signal_handler>,
    data: Data,
) -> hsa_status_t {
    let handler = function.and_then(|function| {
        memory::try_box(Handler {
            signal,
            function,
            data,
        })
    });
    // SAFETY: the arguments are the program's. The runtime owns the box if it accepts it.
    unsafe {
        let add = |function, data| ADD_HANDLER.next()(signal, condition, compared, function, data);
        let Some(handler) = handler.map(Box::into_raw) else {
            return add(function, data);
        };
        let status = add(Some(run_handler), handler.cast());
        if status != HSA_STATUS_SUCCESS {
            drop(Box::from_raw(handler));
        }
        status
    }
}

unsafe extern "C-unwind" fn run_handler(value: i64, handler: Data) -> bool {
    // SAFETY: this is the box from above, and returning false ends the calls.
    unsafe {
        let Handler {
            signal,
            function,
            data,
        } = *handler.cast::<Handler>();
        if collector::has_uncollected() {
            collect_for(signal);
        }
        let stays = function(value, data);
        if !stays {
            drop(Box::from_raw(handler.cast::<Handler>()));
        }
        stays
    }
}
