//! `librocscope-bridge`: the runtimes' older hooks, and whatever the SDK and roctracer must share.
//!
//! `rocscope_abi::bridge` documents each export.

#![cfg_attr(
    not(test),
    deny(
        clippy::unwrap_used,
        clippy::expect_used,
        clippy::panic,
        clippy::unreachable,
        clippy::todo,
        clippy::unimplemented,
        clippy::indexing_slicing,
        clippy::string_slice
    )
)]

mod chains;
mod handler_order;
mod hip;
mod tables;

use core::ffi::{c_char, c_int, c_void};
use core::ptr;
use core::sync::atomic::AtomicPtr;

use rocscope_abi::bridge::{HipSlot, HipTracer, HookOrder, ReceiveTables, TracerCallback};
use rocscope_lean::exports_deferring_to_leader;
use rocscope_lean::library::{self, Library};
use rocscope_lean::loader::holding_off_forks;
use rocscope_lean::offers::{Offer, Offers, Stored};
use rocscope_lean::text;

// `dev/loom` compiles `chains` with an `atomic` and an `owner_lock` of its own.
use core::sync::atomic;
use rocscope_lean::owner_lock;

static PUBLISHED: Offers = Offers::empty();

/// A ROCr without register calls `OnLoad` in each library that has this name, lowest value first.
#[unsafe(no_mangle)]
static HSA_AMD_TOOL_PRIORITY: u32 = 25;

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn OnLoad(
    table: *mut c_void,
    _: u64,
    _: u64,
    _: *const *const c_char,
) -> bool {
    // SAFETY: ROCr passes its table.
    unsafe { rocscope_bridge_hsa_loaded(table) };
    true
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn OnUnload() {
    // SAFETY: no preconditions.
    unsafe { rocscope_bridge_hsa_unloading() }
}

fn leader() -> Option<Library> {
    library::earlier_copy(b"librocscope-bridge")
}

exports_deferring_to_leader! {
    fn rocscope_bridge_subscribe(subscriber: ReceiveTables) -> bool {
        tables::subscribe(subscriber)
    }

    fn rocscope_bridge_offer(
        name: *const c_char,
        version: u64,
        instance: u64,
        tables: *mut *mut c_void,
        count: u64,
    ) -> c_int {
        if name.is_null() || tables.is_null() || count == 0 {
            return -1;
        }
        // SAFETY: a runtime's tables, as register or the SDK got them.
        unsafe { tables::offer(&Offer { name, version, instance, tables, count }) };
        0
    }

    fn rocscope_bridge_publish(name: *const c_char, table: *mut c_void) -> bool {
        let mut table = table;
        let offer = Offer { name, version: 0, instance: 0, tables: &mut table, count: 1 };
        // SAFETY: the caller keeps the table for good.
        unsafe { PUBLISHED.store(&offer) }.is_some()
    }

    fn rocscope_bridge_find(name: *const c_char) -> *mut c_void {
        // SAFETY: `name` is null or a C string.
        let name = unsafe { text::from_c(name) };
        let published = PUBLISHED.iter().find(|stored| Some(stored.name()) == name);
        published.map_or(ptr::null_mut(), Stored::first_table)
    }

    fn rocscope_bridge_hsa_loaded(table: *mut c_void) {
        tables::hsa_loaded(table)
    }

    fn rocscope_bridge_hsa_unloading() {
        tables::hsa_unloading()
    }

    fn rocscope_bridge_hsa_started_unseen() -> bool {
        tables::hsa_started_unseen()
    }

    fn rocscope_bridge_set_hip_tracer(client: HipTracer, tracer: Option<TracerCallback>) -> HipSlot {
        hip::set_tracer(client, tracer)
    }

    fn rocscope_bridge_hip_tracer_was_shared() -> bool {
        hip::was_shared()
    }

    fn rocscope_bridge_wrap(
        entry: &'static AtomicPtr<c_void>,
        wrapper: *mut c_void,
        next: &'static AtomicPtr<c_void>,
        layer: HookOrder,
    ) -> bool {
        holding_off_forks(|| chains::wrap(entry, wrapper, next, layer))
    }

    fn rocscope_bridge_unwrap(entry: &'static AtomicPtr<c_void>, wrapper: *mut c_void) {
        holding_off_forks(|| chains::unwrap(entry, wrapper));
    }

    fn rocscope_bridge_original(entry: &'static AtomicPtr<c_void>) -> *mut c_void {
        chains::original(entry)
    }
}
