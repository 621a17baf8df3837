//! Collects the runtimes' tables, by either route, for the subscribers.

use core::ffi::c_void;
use core::mem::transmute;
use core::ptr;
use core::sync::atomic::Ordering::SeqCst;
use core::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};

use rocscope_abi::bridge::{HSA_UNLOAD_NAME, REPLAY_NAME, ReceiveTables};
use rocscope_abi::register::RegisterTables;
use rocscope_lean::library::{AtomicFn, Library};
use rocscope_lean::offers::{Offer, Offers};
use rocscope_lean::text;

use crate::{handler_order, hip};

// A table is stored before the subscribers are read, and a subscriber before the tables are. So one
// that arrives during a subscription may come twice, but is never missed.
static OFFERS: Offers = Offers::empty();
static SUBSCRIBERS: [AtomicUsize; 8] = [const { AtomicUsize::new(0) }; _];
/// What ROCr gave to `OnLoad`. It is kept apart because HSA may restart any number of times.
static ON_LOAD_TABLE: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());
static HSA_RUNNING: AtomicBool = AtomicBool::new(false);

pub fn subscribe(subscriber: ReceiveTables) -> bool {
    fetch_from_register();
    let address = subscriber as usize;
    let claim = |slot: &AtomicUsize| {
        slot.compare_exchange(0, address, SeqCst, SeqCst)
            .err()
            .is_none_or(|held| held == address)
    };
    if !SUBSCRIBERS.iter().any(claim) {
        return false;
    }
    for stored in OFFERS.iter() {
        if stored.name() != b"hsa" || HSA_RUNNING.load(SeqCst) {
            stored.give_to(subscriber);
        }
    }
    let mut table = ON_LOAD_TABLE.load(SeqCst);
    if !table.is_null() {
        // SAFETY: ROCr's table is a static.
        unsafe { hsa_offer(&mut table).give_to(subscriber) };
    }
    true
}

/// Gets what register stored before the bridge was loaded. It sends the rest unasked.
fn fetch_from_register() {
    static REGISTER: AtomicFn<RegisterTables> = AtomicFn::none();
    let symbol = c"rocprofiler_register_library_api_table";
    let (mut table, mut id) = (ptr::null_mut(), Default::default());
    // SAFETY: register's ABI, with an empty list of tables.
    unsafe {
        if let Some(register) = REGISTER.get_or_find(symbol, || Library::defining(symbol)) {
            register(REPLAY_NAME.as_ptr(), None, 0, &mut table, 0, &mut id);
        }
    }
}

/// # Safety
/// `offer` is valid and not empty, and its tables last as long as the process.
pub unsafe fn offer(offer: &Offer) {
    // SAFETY: the caller's promise.
    unsafe {
        if OFFERS
            .iter()
            .any(|stored| stored.offer().instance == offer.instance && stored.has_tables_of(offer))
        {
            return;
        }
        if text::from_c(offer.name) == Some(b"hsa") {
            HSA_RUNNING.store(true, SeqCst);
            handler_order::hsa_started((*offer.tables).cast());
        }
        OFFERS.store(offer);
        publish(offer);
    }
}

pub fn hsa_loaded(mut table: *mut c_void) {
    if !table.is_null() {
        ON_LOAD_TABLE.store(table, SeqCst);
        HSA_RUNNING.store(true, SeqCst);
        // SAFETY: ROCr's table is a static.
        unsafe {
            handler_order::hsa_started(table.cast());
            publish(&hsa_offer(&mut table));
        }
    }
}

pub fn hsa_unloading() {
    handler_order::hsa_stopped();
    ON_LOAD_TABLE.store(ptr::null_mut(), SeqCst);
    if HSA_RUNNING.swap(false, SeqCst) {
        let mut none = ptr::null_mut();
        // SAFETY: there are no tables to read.
        unsafe {
            publish(&Offer {
                name: HSA_UNLOAD_NAME.as_ptr(),
                count: 0,
                ..hsa_offer(&mut none)
            })
        };
    }
}

/// `OnLoad` is not told ROCr's version.
fn hsa_offer(table: &mut *mut c_void) -> Offer {
    Offer {
        name: c"hsa".as_ptr(),
        version: 0,
        instance: 0,
        tables: table,
        count: 1,
    }
}

/// # Safety
/// `offer` is valid.
unsafe fn publish(offer: &Offer) {
    for slot in &SUBSCRIBERS {
        // SAFETY: a slot holds 0 or a subscriber.
        unsafe {
            if let Some(subscriber) = transmute::<usize, Option<ReceiveTables>>(slot.load(SeqCst)) {
                offer.give_to(subscriber);
            }
        }
    }
    hip::attach_if_waiting();
}

pub fn hsa_started_unseen() -> bool {
    const HSA_SYSTEM_INFO_VERSION_MAJOR: u32 = 0;
    static GET_INFO: AtomicFn<unsafe extern "C-unwind" fn(u32, *mut u16) -> u32> = AtomicFn::none();
    let symbol = c"hsa_system_get_info";
    let answers = || {
        // SAFETY: HSA's ABI. The call fails harmlessly unless HSA is running.
        unsafe {
            let get_info = GET_INFO.get_or_find(symbol, || Library::defining(symbol));
            get_info.is_some_and(|get_info| get_info(HSA_SYSTEM_INFO_VERSION_MAJOR, &mut 0) == 0)
        }
    };
    fetch_from_register();
    !HSA_RUNNING.load(SeqCst) && answers() && !HSA_RUNNING.load(SeqCst)
}
