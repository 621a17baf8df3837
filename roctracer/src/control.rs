//! Enabling and disabling, and keeping the runtimes' hooks in step with that.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};

use rocscope_abi::bridge::{HSA_UNLOAD_NAME, rocscope_bridge_subscribe};
use rocscope_abi::roctracer::*;
use rocscope_lean::library::AtomicFn;
use rocscope_sync::{contain, delivery};

use crate::domain::ActivityDomain::{self, *};
use crate::domain::Selection;
use crate::error::{self, Result};
use crate::subscriptions::{self, CALLBACKS, Callback, POOLS, STOPPED, SubscriberMap};
use crate::{hip, hsa, markers, pool};

static ON_START: AtomicFn<unsafe extern "C-unwind" fn()> = AtomicFn::none();
static ON_STOP: AtomicFn<unsafe extern "C-unwind" fn()> = AtomicFn::none();

pub fn enable_callback(
    selection: Selection,
    function: activity_rtapi_callback_t,
    argument: *mut c_void,
) -> Result {
    if selection.operations.is_empty() {
        return Ok(());
    }
    let callback = Callback {
        function: error::required(function, "callback")?,
        argument: argument as usize,
    };
    match selection.domain.has_callbacks() {
        true => enable(
            &CALLBACKS,
            &selection,
            callback.intern().ok_or_else(error::out_of_memory)?,
        ),
        false => Ok(()),
    }
}

pub fn enable_activity(selection: Selection, handle: *mut c_void) -> Result {
    if selection.operations.is_empty() {
        return Ok(());
    }
    let no_default = || {
        error::fail(
            ROCTRACER_STATUS_ERROR_DEFAULT_POOL_UNDEFINED,
            format_args!("there is no default pool"),
        )
    };
    let pool = pool::find(handle)?.ok_or_else(no_default)?;
    match selection.domain.has_activity() {
        true => enable(&POOLS, &selection, pool),
        false => Ok(()),
    }
}

fn enable<T>(table: &SubscriberMap<T>, selection: &Selection, subscriber: &'static T) -> Result {
    listen_for_tables();
    // HIP_OPS works without the table, but a forked child must know that HSA was running.
    let uses_hsa = matches!(selection.domain, HsaApi | HsaOps | HsaEvt | HipOps);
    if uses_hsa && hsa::started_unseen() && selection.domain != HipOps {
        let remedy = format_args!(
            "HSA started before roctracer was loaded: link or preload libroctracer64 to trace it"
        );
        return Err(error::fail(ROCTRACER_STATUS_ERROR, remedy));
    }
    table.set(selection, Some(subscriber));
    update_hooks(selection.domain);
    Ok(())
}

pub fn disable_callback(selection: Selection) -> Result {
    disable(&CALLBACKS, &selection);
    Ok(())
}

pub fn disable_activity(selection: Selection) -> Result {
    if selection.domain == HipOps {
        await_late_records();
    }
    disable(&POOLS, &selection);
    Ok(())
}

fn disable<T: 'static>(table: &SubscriberMap<T>, selection: &Selection) {
    if table.has_any(selection.domain) {
        table.set(selection, None);
        update_hooks(selection.domain);
    }
}

/// Goes on after a failure, and returns the last.
pub fn in_every_domain(change: impl Fn(Selection) -> Result) -> Result {
    let results = ActivityDomain::ALL.map(|domain| change(Selection::whole(domain as u32)?));
    results.into_iter().rev().collect()
}

/// HIP reports finished work from ROCr's event thread, often after the program's wait has ended.
pub fn await_late_records() {
    if POOLS.has_any(HipOps) && !STOPPED.load(SeqCst) && !delivery::in_callback() {
        hsa::await_event_thread();
    }
}

pub fn flush(handle: *mut c_void) -> Result {
    let Some(pool) = pool::find(handle)? else {
        return Ok(());
    };
    await_late_records();
    pool.flush()
}

pub fn close(handle: *mut c_void) -> Result {
    let Some(pool) = pool::retire(handle)? else {
        return Ok(());
    };
    await_late_records();
    let active = ActivityDomain::ALL.map(|domain| POOLS.has_any(domain).then_some(domain));
    POOLS.remove(pool);
    active.into_iter().flatten().for_each(update_hooks);
    pool.close()
}

pub fn set_stopped(stopped: bool) {
    if stopped {
        await_late_records();
    }
    let notice = if stopped { &ON_STOP } else { &ON_START };
    if STOPPED.swap(stopped, SeqCst) != stopped
        && let Some(notice) = notice.get()
    {
        // SAFETY: the tool gave this function for the purpose.
        unsafe { notice() };
    }
}

pub fn set_notices(properties: &roctracer_ext_properties_t) {
    ON_START.set(properties.start_cb);
    ON_STOP.set(properties.stop_cb);
}

/// Hooking calls the loader, so no lock can order two threads here. Instead a thread goes again if
/// another came by meanwhile, as it may have undone that one's work.
fn update_hooks(domain: ActivityDomain) {
    static UPDATES: AtomicU64 = AtomicU64::new(0);
    let mut seen = UPDATES.fetch_add(1, SeqCst) + 1;
    loop {
        match domain {
            HipApi | HipOps => hip::update(),
            HsaApi | HsaOps | HsaEvt => hsa::update(),
            Roctx => markers::update(),
            ExtApi => {}
        }
        match UPDATES.load(SeqCst) {
            now if now == seen => return,
            now => seen = now,
        }
    }
}

/// Not before a tool asks for something: most programs that link this library never trace.
fn listen_for_tables() {
    static LISTENING: AtomicBool = AtomicBool::new(false);
    if !LISTENING.load(SeqCst) {
        // SAFETY: `tables_arrived` takes what the bridge gives.
        LISTENING.store(unsafe { rocscope_bridge_subscribe(tables_arrived) }, SeqCst);
    }
}

unsafe extern "C-unwind" fn tables_arrived(
    name: *const c_char,
    _: u64,
    _: u64,
    tables: *mut *mut c_void,
    _: u64,
) -> c_int {
    // SAFETY: the bridge gives a name, and at least one table unless HSA is unloading.
    contain(|| unsafe {
        match CStr::from_ptr(name) {
            name if name == c"roctx" => markers::table_arrived((*tables).cast()),
            name if name == c"hsa" => hsa::set_table(*tables),
            name if name == HSA_UNLOAD_NAME => hsa::set_table(std::ptr::null_mut()),
            _ => {}
        }
    });
    // AMD's libroctx64 announces itself to nobody, so any arrival is a chance to look for it.
    for domain in [HsaApi, HsaOps, HsaEvt, Roctx] {
        if subscriptions::is_wanted(domain) {
            contain(|| update_hooks(domain));
        }
    }
    0
}
