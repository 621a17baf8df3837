//! The three tables, and their registration on the first call.

use core::cell::UnsafeCell;
use core::ffi::c_void;
use core::sync::atomic::Ordering::{Acquire, Release};
use core::sync::atomic::{AtomicBool, AtomicPtr};

use rocscope_abi::register::*;
use rocscope_abi::roctx::*;
use rocscope_lean::owner_lock::{LockAttempt, OwnerLock};
use rocscope_lean::sys;

use crate::untraced;

#[repr(transparent)]
pub struct PatchableTable<T>(UnsafeCell<T>);

// SAFETY: entries are only read, and written by tools, as whole pointers.
unsafe impl<T> Sync for PatchableTable<T> {}

impl<T> PatchableTable<T> {
    #[inline(always)]
    pub fn get(&self) -> *mut T {
        self.0.get()
    }
}

pub static CORE: PatchableTable<roctxCoreApiTable_t> =
    PatchableTable(UnsafeCell::new(roctxCoreApiTable_t {
        size: size_of::<roctxCoreApiTable_t>() as u64,
        roctxMarkA_fn: Some(untraced::mark),
        roctxRangePushA_fn: Some(untraced::push),
        roctxRangePop_fn: Some(untraced::pop),
        roctxRangeStartA_fn: Some(untraced::start),
        roctxRangeStop_fn: Some(untraced::stop),
        roctxGetThreadId_fn: Some(untraced::get_thread_id),
    }));

pub static CONTROL: PatchableTable<roctxControlApiTable_t> =
    PatchableTable(UnsafeCell::new(roctxControlApiTable_t {
        size: size_of::<roctxControlApiTable_t>() as u64,
        roctxProfilerPause_fn: Some(untraced::accept),
        roctxProfilerResume_fn: Some(untraced::accept),
    }));

pub static NAME: PatchableTable<roctxNameApiTable_t> =
    PatchableTable(UnsafeCell::new(roctxNameApiTable_t {
        size: size_of::<roctxNameApiTable_t>() as u64,
        roctxNameOsThread_fn: Some(untraced::accept),
        roctxNameHsaAgent_fn: Some(untraced::accept_two),
        roctxNameHipDevice_fn: Some(untraced::accept_two),
        roctxNameHipStream_fn: Some(untraced::accept_two),
    }));

/// Reads an entry that a tool may be swapping.
///
/// # Safety
/// `entry` is a function pointer in one of the tables.
#[inline(always)]
pub unsafe fn entry<F>(entry: *mut Option<F>) -> Option<F> {
    // SAFETY: the caller's promise.
    unsafe { core::mem::transmute_copy(&AtomicPtr::<c_void>::from_ptr(entry.cast()).load(Acquire)) }
}

/// How one of the two libraries registers.
pub struct Registration {
    /// `None` where register is not installed.
    pub register: Option<RegisterTables>,
    /// Returns the version. Secure mode checks that it lies in this library.
    pub import: extern "C-unwind" fn() -> u32,
}

pub static REGISTERED: AtomicBool = AtomicBool::new(false);

/// Threads that arrive meanwhile wait, so that their markers reach the tools that are starting.
pub fn register_tables(identity: fn() -> Registration) {
    static FIRST_CALL: OwnerLock = OwnerLock::new();
    // Programs put markers between a system call and their look at its error.
    sys::keeping_errno(|| {
        FIRST_CALL.run_or_overtake(|entry| {
            // A nested marker comes from a starting tool, or from a signal handler.
            if entry == LockAttempt::Outermost && !REGISTERED.load(Acquire) && offer(identity()) {
                REGISTERED.store(true, Release);
            }
        })
    });
}

/// False if register was busy, and the next marker should try again.
fn offer(identity: Registration) -> bool {
    let Some(register) = identity.register else {
        return true;
    };
    let mut tables = [CORE.get().cast(), CONTROL.get().cast(), NAME.get().cast()];
    // SAFETY: the tables are statics of a library that is never unloaded.
    let code = unsafe {
        register(
            c"roctx".as_ptr(),
            Some(identity.import),
            (identity.import)(),
            tables.as_mut_ptr(),
            tables.len() as u64,
            &mut Default::default(),
        )
    };
    code != ROCP_REG_DEADLOCK as u32
}
