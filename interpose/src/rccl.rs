//! Gives an RCCL without register the dispatch table that AMD's builds have.

use core::ffi::{CStr, c_char, c_void};
use core::mem::transmute;
use core::ptr;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use core::sync::atomic::{AtomicBool, AtomicPtr};

use rocscope_abi::bridge::rocscope_bridge_offer;
use rocscope_abi::functions::{Entry, Interceptor, PendingCall, Target, rccl};
use rocscope_lean::library::Library;
use rocscope_lean::objects::{self, Object};
use rocscope_lean::owner_lock::OwnerLock;

export! {
    rccl, ThroughTable:
    mscclLoadAlgo mscclRunAlgo mscclUnloadAlgo ncclAllGather ncclAllReduce ncclAllReduceWithBias
    ncclAllToAll ncclAllToAllv ncclAlltoAll ncclAlltoAllv ncclBroadcast ncclCommAbort ncclCommCount
    ncclCommCuDevice ncclCommDeregister ncclCommDestroy ncclCommFinalize ncclCommGetAsyncError
    ncclCommGetUniqueId ncclCommGrow ncclCommInitAll ncclCommInitRank ncclCommInitRankConfig
    ncclCommRegister ncclCommShrink ncclCommSplit ncclCommUserRank ncclCommWindowDeregister
    ncclCommWindowRegister ncclGather ncclGetErrorString ncclGetLastError ncclGetUniqueId
    ncclGetVersion ncclGroupEnd ncclGroupStart ncclMemAlloc ncclMemFree ncclRecv
    ncclRedOpCreatePreMulSum ncclRedOpDestroy ncclReduce ncclReduceScatter ncclScatter ncclSend
}

const COUNT: usize = rccl::TABLE.functions.len();

static NAMES: [&CStr; COUNT] = crate::names(&rccl::TABLE);

/// RCCL's `rcclApiFuncTable`. The slots of functions that this RCCL lacks stay empty.
#[repr(C)]
struct DispatchTable {
    size: usize,
    slots: [AtomicPtr<c_void>; COUNT],
}

static TABLE: DispatchTable = DispatchTable {
    size: size_of::<DispatchTable>(),
    slots: [const { AtomicPtr::new(ptr::null_mut()) }; _],
};

static IS_READY: AtomicBool = AtomicBool::new(false);

struct ThroughTable;

// SAFETY: a slot holds the function of its name, or a wrapper of that. No call is left to `intercept`.
unsafe impl Interceptor for ThroughTable {
    #[inline(always)]
    fn bypass(target: Target) -> Option<Entry> {
        if !IS_READY.load(Acquire) {
            fill_and_offer();
        }
        let function = match TABLE
            .slots
            .get(usize::from(target.id))
            .map(|slot| slot.load(Acquire))
        {
            Some(function) if !function.is_null() => function.cast_const(),
            _ => missing(target),
        };
        // SAFETY: an `Entry` stands for any signature.
        Some(unsafe { transmute::<*const c_void, Entry>(function) })
    }

    fn intercept(_: Target, _: &mut dyn PendingCall) {}
}

#[cold]
fn fill_and_offer() {
    static OFFERING: OwnerLock = OwnerLock::new();
    let (mut is_rccl, mut has_own_table) = (crate::is_next_defining(c"ncclAllReduce"), false);
    let library = Library::loaded(|object| {
        let is_it = is_rccl(object);
        if is_it {
            has_own_table = object.needs(b"librocprofiler-register");
            fill(object);
        }
        is_it
    });
    if library.is_none() {
        return;
    }
    // Other threads wait here, so that their first calls are traced too.
    OFFERING.run_or_overtake(|_| {
        if !has_own_table && !IS_READY.load(Acquire) {
            let mut table = ptr::from_ref(&TABLE).cast_mut().cast();
            // SAFETY: the table is static. The bridge passes it on only once.
            unsafe { rocscope_bridge_offer(c"rccl".as_ptr(), version(), 0, &raw mut table, 1) };
        }
        IS_READY.store(true, Release);
    });
}

fn fill(rccl: &Object) {
    for (slot, name) in TABLE.slots.iter().zip(&NAMES) {
        if let Some(function) = rccl.address_of(name.to_bytes()) {
            // Another thread may have been quicker, and the SDK may have wrapped the slot since.
            let _ = slot.compare_exchange(ptr::null_mut(), function as _, AcqRel, Acquire);
        }
    }
}

pub fn is_function(name: &CStr) -> bool {
    NAMES.contains(&name)
}

/// What stands in front of `function`, if that is RCCL's of this name.
pub fn wrapper_of(name: &CStr, function: *mut c_void) -> Option<Entry> {
    let mut is_rccl = crate::is_next_defining(c"ncclAllReduce");
    let address =
        objects::find(|object| is_rccl(object).then(|| object.address_of(name.to_bytes())))?;
    let mut wrappers = NAMES.iter().zip(rccl::wrappers::<ThroughTable>());
    let (_, &wrapper) = wrappers.find(|&(&known, _)| known == name)?;
    (address? == function.addr()).then_some(wrapper)
}

/// RCCL's own number, 10000 * major + 100 * minor + patch, is also what it tells register.
fn version() -> u64 {
    type GetVersion = Option<extern "C-unwind" fn(&mut u32) -> u32>;
    let (slot, mut version) = (&TABLE.slots[rccl::ncclGetVersion as usize], 0);
    // SAFETY: that is the function's signature, and the bridge reads a slot that lasts.
    let get_version = unsafe {
        transmute::<*mut c_void, GetVersion>(rocscope_abi::bridge::rocscope_bridge_original(
            slot.as_ptr(),
        ))
    };
    if let Some(get_version) = get_version {
        get_version(&mut version);
    }
    version.into()
}

/// For a program that has found a function only because we export it.
#[cold]
fn missing(target: Target) -> *const c_void {
    extern "C-unwind" fn refuse() -> u32 {
        const NCCL_INVALID_USAGE: u32 = 5;
        NCCL_INVALID_USAGE
    }
    extern "C-unwind" fn explain() -> *const c_char {
        c"RCCL is not loaded".as_ptr()
    }
    match target.id.into() {
        rccl::ncclGetErrorString | rccl::ncclGetLastError => explain as _,
        _ => refuse as _,
    }
}
