//! Accepts registrations and passes them on, to the SDK and to the bridge.

use core::ffi::c_void;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::SeqCst;

use rocscope_abi::register::*;
use rocscope_lean::library::{AtomicFn, Library};
use rocscope_lean::offers::{Offer, Offers, Stored};
use rocscope_lean::owner_lock::{LockAttempt, OwnerLock};

use crate::libraries::KNOWN;
use crate::{sdk, settings};

type Code = rocprofiler_register_error_code_t;

const MAX_INSTANCES: u64 = 8;

static OFFERS: Offers = Offers::empty();
static INSTANCES: [AtomicU64; KNOWN.len()] = [const { AtomicU64::new(0) }; _];
/// Held while the SDK has a table. Its first one starts the tools, and no other may pass them.
static DELIVERY: OwnerLock = OwnerLock::new();

pub struct Request<'a> {
    pub name: &'a [u8],
    pub import: rocprofiler_register_import_func_t,
    pub version: u32,
    pub tables: *mut *mut c_void,
    pub count: u64,
}

#[derive(PartialEq)]
pub enum Replay {
    Undelivered,
    All,
}

pub fn offers() -> impl Iterator<Item = Offer> {
    OFFERS.iter().map(Stored::offer)
}

/// # Safety
/// The request has at least one table, and they last as long as the process.
pub unsafe fn register(
    request: &Request,
    id: &mut rocprofiler_register_library_indentifier_t,
) -> Code {
    if !settings::enabled() {
        return ROCP_REG_NO_TOOLS;
    }
    if sdk::start_was_cut_short() {
        return ROCP_REG_ROCPROFILER_ERROR;
    }
    let mut known = KNOWN.iter().zip(&INSTANCES).zip(0..);
    let Some(((library, instances), index)) =
        known.find(|((library, _), _)| library.name.to_bytes() == request.name)
    else {
        return ROCP_REG_UNSUPPORTED_API;
    };
    if request
        .import
        .is_some_and(|import| settings::secure() && !library.holds(import as usize))
    {
        return ROCP_REG_INVALID_API_ADDRESS;
    }
    let offer = Offer {
        name: library.name.as_ptr(),
        version: request.version.into(),
        instance: 0,
        tables: request.tables,
        count: request.count,
    };

    DELIVERY.run_or_overtake(|entry| {
        // SAFETY: the caller's promise.
        let is_same = |stored: &Stored| unsafe { stored.has_tables_of(&offer) };
        // A library that was told of a deadlock may well try again.
        if entry == LockAttempt::Nested && OFFERS.iter().any(is_same) {
            return ROCP_REG_DEADLOCK;
        }
        let instance = instances.fetch_add(1, SeqCst);
        if instance >= MAX_INSTANCES {
            return ROCP_REG_EXCESS_API_INSTANCES;
        }
        id.handle = index * MAX_INSTANCES + instance;
        // SAFETY: the caller's promise.
        let stored = unsafe { OFFERS.store(&Offer { instance, ..offer }) };
        stored.map_or(ROCP_REG_ROCPROFILER_ERROR, |stored| pass_on(stored, entry))
    })
}

fn pass_on(stored: &Stored, entry: LockAttempt) -> Code {
    let code = match entry {
        LockAttempt::Outermost => deliver_with_backlog(stored),
        // A tool has started this runtime. The SDK gets its tables when the outer call is done.
        LockAttempt::Nested => ROCP_REG_DEADLOCK,
    };
    if let Some(bridge) = bridge() {
        stored.give_to(bridge);
    }
    code
}

/// The backlog is whatever registered before there was a tool, or from inside one.
fn deliver_with_backlog(stored: &Stored) -> Code {
    let sdk = match sdk::for_tools() {
        Ok(sdk) => sdk,
        Err(code) => return code,
    };
    let code = deliver(stored, sdk);
    if code == ROCP_REG_SUCCESS {
        replay(Replay::Undelivered, sdk);
    }
    code
}

fn deliver(stored: &Stored, sdk: ReceiveTables) -> Code {
    let accepted = sdk::call(|| stored.give_to(sdk)) == 0;
    stored.delivered.store(accepted, SeqCst);
    if accepted {
        ROCP_REG_SUCCESS
    } else {
        ROCP_REG_ROCPROFILER_ERROR
    }
}

/// One refused table does not keep back the others.
fn replay(which: Replay, sdk: ReceiveTables) -> Code {
    let mut code = ROCP_REG_SUCCESS;
    for stored in OFFERS.iter() {
        let due = which == Replay::All || !stored.delivered.load(SeqCst);
        if due && deliver(stored, sdk) != ROCP_REG_SUCCESS {
            code = ROCP_REG_ROCPROFILER_ERROR;
        }
    }
    code
}

/// An SDK asks for this when a tool has configured itself by hand, which leaves no other sign.
pub fn replay_to_sdk(which: Replay) -> Code {
    DELIVERY.run_or_overtake(|entry| {
        if entry == LockAttempt::Nested {
            return ROCP_REG_DEADLOCK;
        }
        match sdk::already_loaded().map_or_else(sdk::for_tools, Ok) {
            Ok(sdk) => replay(which, sdk),
            Err(ROCP_REG_NO_TOOLS) => ROCP_REG_SUCCESS,
            Err(code) => code,
        }
    })
}

pub fn replay_to_bridge() -> Code {
    if let Some(bridge) = bridge() {
        OFFERS.iter().for_each(|stored| _ = stored.give_to(bridge));
    }
    ROCP_REG_SUCCESS
}

/// The bridge is not a tool: ROCr would take success as a reason to skip its `OnLoad` tools.
fn bridge() -> Option<ReceiveTables> {
    static BRIDGE: AtomicFn<ReceiveTables> = AtomicFn::none();
    let offer = c"rocscope_bridge_offer";
    // SAFETY: the bridge's ABI.
    unsafe { BRIDGE.get_or_find(offer, || Library::defining(offer)) }
}
