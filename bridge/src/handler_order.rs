//! Runs HSA's signal handlers oldest first, which HIP 7.2 relies on while it has a tracer.
//!
//! A graph launch adds two handlers. The first reads the graph's kernel names for the tracer, and the
//! second releases the graph. ROCr runs ready handlers in any order, so the first may read freed
//! memory. Here a handler starts by running the older ones that are ready. Nothing waits.
//!
//! ROCr calls all handlers from one thread. Other threads only add to the front of the list.

use core::cell::Cell;
use core::ffi::c_void;
use core::mem::offset_of;
use core::ptr::{self, NonNull};
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use core::sync::atomic::{AtomicBool, AtomicI64, AtomicPtr, AtomicUsize};

use rocscope_abi::bridge::HookOrder;
use rocscope_abi::hsa::slots::{self, hsa_amd_signal_handler};
use rocscope_abi::hsa::*;
use rocscope_lean::objects;

use crate::chains;

type Add = slots::hsa_amd_signal_async_handler;

/// `hsa_amd_signal_async_handler` in the running ROCr's table.
static ENTRY: AtomicPtr<AtomicPtr<c_void>> = AtomicPtr::new(ptr::null_mut());
static NEXT: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());
/// Counts the starts of HSA. The signals of an earlier one are gone.
static GENERATION: AtomicUsize = AtomicUsize::new(0);
static NEWEST: AtomicPtr<Handler> = AtomicPtr::new(ptr::null_mut());
/// The handler that is running, and ROCr's thread.
static RUNNING: AtomicPtr<Handler> = AtomicPtr::new(ptr::null_mut());
static HANDLER_THREAD: AtomicUsize = AtomicUsize::new(0);

/// Once it is in the list, its cells belong to ROCr's thread, which also frees it.
struct Handler {
    signal: hsa_signal_t,
    below: i64,
    function: hsa_amd_signal_handler,
    data: *mut c_void,
    generation: usize,
    /// ROCr's answer. Setting either is the last that the thread which added it does with it.
    is_accepted: AtomicBool,
    is_refused: AtomicBool,
    /// `function` has asked not to be called again.
    is_finished: Cell<bool>,
    /// ROCr has been told so.
    is_released: Cell<bool>,
    older: Cell<*mut Handler>,
    next_ready: Cell<*mut Handler>,
}

/// # Safety
/// `root` is ROCr's table.
pub unsafe fn hsa_started(root: *const HsaApiTable) {
    let offset = slots::hsa_amd_signal_async_handler.offset;
    // SAFETY: each table starts with its version, which has its size.
    let entry = unsafe {
        let reaches_past = |table: *const ApiTableVersion, offset| {
            !table.is_null() && (*table).minor_id as usize > offset
        };
        let has_it = reaches_past(root.cast(), offset_of!(HsaApiTable, amd_ext_))
            && reaches_past((*root).amd_ext_, offset);
        has_it.then(|| (*root).amd_ext_.wrapping_byte_add(offset).cast())
    };
    GENERATION.fetch_add(1, SeqCst);
    ENTRY.store(entry.unwrap_or_default(), SeqCst);
    enforce_if_needed();
}

pub fn hsa_stopped() {
    ENTRY.store(ptr::null_mut(), SeqCst);
}

/// It doesn't wait for a tracer, since one may be set while a launch is running.
pub fn enforce_if_needed() {
    // Every HIP after 7.0 has this function.
    let is_affected = || objects::any(|object| object.defines(b"hipStreamGetId"));
    // SAFETY: ROCr's table is a static.
    if let Some(entry) = unsafe { ENTRY.load(SeqCst).as_ref() }
        && is_affected()
    {
        chains::wrap(entry, add as Add as _, &NEXT, HookOrder::SdkWork);
    }
}

unsafe extern "C-unwind" fn add(
    signal: hsa_signal_t,
    condition: u32,
    below: i64,
    function: Option<hsa_amd_signal_handler>,
    data: *mut c_void,
) -> hsa_status_t {
    // SAFETY: the chain has set `NEXT`, and the arguments are the caller's. The handler is not freed
    // before it is marked as accepted or refused.
    unsafe {
        let next = core::mem::transmute::<*mut c_void, Add>(NEXT.load(Acquire));
        // HIP uses no other condition.
        let Some(handler) = function
            .filter(|_| condition == HSA_SIGNAL_CONDITION_LT && signal.handle != 0)
            .and_then(|function| Handler::insert(signal, below, function, data))
        else {
            return next(signal, condition, below, function, data);
        };
        let status = next(signal, condition, below, Some(run), handler.as_ptr().cast());
        let answer = match status {
            HSA_STATUS_SUCCESS => &(*handler.as_ptr()).is_accepted,
            _ => &(*handler.as_ptr()).is_refused,
        };
        answer.store(true, Release);
        status
    }
}

unsafe extern "C-unwind" fn run(value: i64, handler: *mut c_void) -> bool {
    HANDLER_THREAD.store(this_thread(), Relaxed);
    // SAFETY: this is ROCr's thread, and it holds the signal of each handler that isn't released.
    unsafe {
        let handler = &*handler.cast::<Handler>();
        if !handler.is_finished.get() {
            let mut ready = handler.ready_before();
            if ready.is_null() {
                handler.call(value);
            }
            // One handler may change another's signal, so each is read again.
            while let Some(next) = ready.as_ref() {
                ready = next.next_ready.get();
                if let Some(value) = next.value_if_ready() {
                    next.call(value);
                }
            }
        }
        handler.is_released.set(handler.is_finished.get());
        !handler.is_finished.get()
    }
}

fn this_thread() -> usize {
    // SAFETY: no preconditions.
    unsafe { libc::pthread_self() as usize }
}

impl Handler {
    fn insert(
        signal: hsa_signal_t,
        below: i64,
        function: hsa_amd_signal_handler,
        data: *mut c_void,
    ) -> Option<NonNull<Self>> {
        // SAFETY: the allocation is new, and large and aligned enough. `RUNNING` is this thread's own.
        unsafe {
            let new = NonNull::new(libc::malloc(size_of::<Self>()))?.cast::<Self>();
            new.write(Self {
                signal,
                below,
                function,
                data,
                generation: GENERATION.load(Relaxed),
                is_accepted: AtomicBool::new(false),
                is_refused: AtomicBool::new(false),
                is_finished: Cell::new(false),
                is_released: Cell::new(false),
                older: Cell::new(ptr::null_mut()),
                next_ready: Cell::new(ptr::null_mut()),
            });
            let older = &new.as_ref().older;
            let running = RUNNING.load(Acquire);
            if !running.is_null() && HANDLER_THREAD.load(Relaxed) == this_thread() {
                // HIP's handler adds itself again if it came too early, and must keep its place.
                older.set((*running).older.replace(new.as_ptr()));
            } else {
                let _ = NEWEST.fetch_update(Release, Acquire, |newest| {
                    older.set(newest);
                    Some(new.as_ptr())
                });
            }
            Some(new)
        }
    }

    /// The older handlers that are ready, oldest first and followed by this one, or null if there are
    /// none. It frees those that are over.
    ///
    /// Signals are read newest first: once one has completed, so have those before it in its queue.
    ///
    /// # Safety
    /// This is ROCr's thread.
    unsafe fn ready_before(&self) -> *mut Self {
        let this = ptr::from_ref(self).cast_mut();
        let (mut first, mut link) = (this, &self.older);
        self.next_ready.set(ptr::null_mut());
        // SAFETY: only this thread unlinks and frees, and never the newest handler.
        unsafe {
            while let Some(older) = link.get().as_ref() {
                let is_accepted = older.is_accepted.load(Acquire);
                let is_over =
                    older.is_refused.load(Acquire) || is_accepted && older.is_released.get();
                if is_over {
                    libc::free(link.replace(older.older.get()).cast());
                    continue;
                }
                if is_accepted
                    && older.generation == self.generation
                    && older.value_if_ready().is_some()
                {
                    older.next_ready.set(first);
                    first = link.get();
                }
                link = &older.older;
            }
        }
        if first == this {
            ptr::null_mut()
        } else {
            first
        }
    }

    /// # Safety
    /// ROCr has accepted it since HSA last started.
    unsafe fn value_if_ready(&self) -> Option<i64> {
        if self.is_finished.get() {
            return None;
        }
        let signal = self.signal.handle as *mut amd_signal_t;
        // SAFETY: a handle is the address of its signal, which ROCr holds for the handler.
        let value = unsafe { AtomicI64::from_ptr(&raw mut (*signal).value) }.load(Acquire);
        (value < self.below).then_some(value)
    }

    /// # Safety
    /// This is ROCr's thread, and the signal has had this value.
    unsafe fn call(&self, value: i64) {
        RUNNING.store(ptr::from_ref(self).cast_mut(), Release);
        // SAFETY: the caller's promise.
        self.is_finished
            .set(!unsafe { (self.function)(value, self.data) });
        RUNNING.store(ptr::null_mut(), Release);
    }
}
