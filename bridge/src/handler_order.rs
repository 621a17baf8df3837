//! Runs HSA's signal handlers before HIP 7.2 frees what they read for its tracer.
//!
//! A handler reads the stream of the work that has finished, and a graph's kernel names. Two things
//! let it come too late:
//! - A later handler releases the graph, and ROCr runs ready handlers in any order. So here a handler
//!   starts by running the older ones that are ready.
//! - A synchronised stream is destroyed at once. So [`run_ready`] must come first.
//!
//! ROCr calls all handlers from one thread. Other threads only add to the front of the list.

use core::cell::Cell;
use core::ffi::c_void;
use core::mem::offset_of;
use core::ptr::{self, NonNull};
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use core::sync::atomic::{AtomicBool, AtomicI32, AtomicI64, AtomicPtr, AtomicUsize};

use rocscope_abi::bridge::HookOrder;
use rocscope_abi::hsa::slots::{self, hsa_amd_signal_handler};
use rocscope_abi::hsa::*;
use rocscope_lean::library::AtomicFn;

use rocscope_lean::{Notifier, env, objects, thread_word, warning};

use crate::chains;

type Add = slots::hsa_amd_signal_async_handler;

/// `hsa_amd_signal_async_handler` in the running ROCr's table.
static ENTRY: AtomicPtr<AtomicPtr<c_void>> = AtomicPtr::new(ptr::null_mut());
static NEXT: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());
/// ROCr's own `hsa_amd_async_function`, which no tool sees, and the process that has its thread.
static CALL_ON_HANDLER_THREAD: AtomicFn<slots::hsa_amd_async_function> = AtomicFn::none();
static PROCESS: AtomicI32 = AtomicI32::new(0);
/// Counts the starts of HSA. The signals of an earlier one are gone.
static GENERATION: AtomicUsize = AtomicUsize::new(0);
static NEWEST: AtomicPtr<Handler> = AtomicPtr::new(ptr::null_mut());
/// The handler that is running, and ROCr's thread.
static RUNNING: AtomicPtr<Handler> = AtomicPtr::new(ptr::null_mut());
static HANDLER_THREAD: AtomicUsize = AtomicUsize::new(0);

thread_word!(mod RUNS_READY_AT_EXIT: bool);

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
    // SAFETY: each table starts with its version, which has its size. ROCr's tables are statics.
    unsafe {
        let reaches_past = |table: *const ApiTableVersion, offset| {
            !table.is_null() && (*table).minor_id as usize > offset
        };
        let entry = |offset| -> *mut AtomicPtr<c_void> {
            let has_it = reaches_past(root.cast(), offset_of!(HsaApiTable, amd_ext_))
                && reaches_past((*root).amd_ext_, offset);
            let entry = has_it.then(|| (*root).amd_ext_.wrapping_byte_add(offset).cast());
            entry.unwrap_or_default()
        };
        let call = entry(slots::hsa_amd_async_function.offset).as_ref();
        let call = call.map(chains::original).unwrap_or_default();
        CALL_ON_HANDLER_THREAD.set(core::mem::transmute::<
            *mut c_void,
            Option<slots::hsa_amd_async_function>,
        >(call));
        PROCESS.store(libc::getpid(), SeqCst);
        GENERATION.fetch_add(1, SeqCst);
        ENTRY.store(entry(slots::hsa_amd_signal_async_handler.offset), SeqCst);
    }
    enforce_if_needed();
}

pub fn hsa_stopped() {
    ENTRY.store(ptr::null_mut(), SeqCst);
    CALL_ON_HANDLER_THREAD.set(None);
}

fn is_needed() -> bool {
    // Every HIP after 7.0 has this function.
    objects::any(|object| object.defines(b"hipStreamGetId"))
}

/// It doesn't wait for a tracer, since one may be set while a launch is running. Returns whether it is needed.
pub fn enforce_if_needed() -> bool {
    let is_needed = is_needed();
    // SAFETY: ROCr's table is a static.
    if let Some(entry) = unsafe { ENTRY.load(SeqCst).as_ref() }
        && is_needed
    {
        chains::wrap(entry, add as Add as _, &NEXT, HookOrder::SdkWork);
    }
    is_needed
}

/// Returns once ROCr's thread has run the handlers that are ready now.
pub fn run_ready() {
    static ASKED: AtomicUsize = AtomicUsize::new(0);
    static ANSWERED: AtomicUsize = AtomicUsize::new(0);
    static ANSWER: Notifier = Notifier::new();

    unsafe extern "C-unwind" fn answer(ticket: *mut c_void) {
        HANDLER_THREAD.store(this_thread(), Relaxed);
        // SAFETY: this is ROCr's thread, and the newest handler is never freed.
        unsafe {
            if let Some(newest) = NEWEST.load(Acquire).as_ref() {
                Handler::call_each(newest.ready_before().unwrap_or(newest));
            }
        }
        ANSWERED.fetch_max(ticket.addr(), SeqCst);
        ANSWER.notify_all();
    }

    // SAFETY: no preconditions.
    let is_forked = PROCESS.load(SeqCst) != unsafe { libc::getpid() };
    let is_on_handler_thread = HANDLER_THREAD.load(Relaxed) == this_thread();
    if NEWEST.load(Acquire).is_null() || is_forked || is_on_handler_thread {
        return;
    }
    let ticket = ASKED.fetch_add(1, SeqCst).wrapping_add(1);
    if let Some(call) = CALL_ON_HANDLER_THREAD.get()
        // SAFETY: HSA is running.
        && unsafe { call(answer, ptr::without_provenance_mut(ticket)) } == HSA_STATUS_SUCCESS
        && !ANSWER.wait_for(env::wait_limit(), || ANSWERED.load(SeqCst) >= ticket)
    {
        warning::warn(&[
            b"a stream is destroyed while a host function keeps HIP from finishing its work",
        ]);
    }
}

/// HIP destroys a thread's own stream when the thread ends. A destructor that is added later runs earlier.
fn run_ready_at_thread_exit() {
    unsafe extern "C" {
        fn __cxa_thread_atexit_impl(
            destructor: extern "C-unwind" fn(*mut c_void),
            data: *mut c_void,
            in_library: *const c_void,
        ) -> i32;
    }
    extern "C-unwind" fn at_exit(_: *mut c_void) {
        // SAFETY: no preconditions.
        let is_main = unsafe { libc::gettid() == libc::getpid() };
        // The process ends with its main thread, and a host function must not hold that up.
        if crate::hip::has_tracer() && !is_main {
            run_ready();
        }
    }
    if !RUNS_READY_AT_EXIT::of_this_thread().replace(true) {
        // SAFETY: glibc keeps the library that holds the last argument until the destructor has run.
        unsafe { __cxa_thread_atexit_impl(at_exit, ptr::null_mut(), (&raw const NEWEST).cast()) };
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
        run_ready_at_thread_exit();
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
            match handler.ready_before() {
                Some(oldest) => Handler::call_each(oldest),
                None => handler.call(value),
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

    /// The older handlers that are ready, oldest first and followed by this one, if there are any.
    /// It frees those that are over.
    ///
    /// Signals are read newest first: once one has completed, so have those before it in its queue.
    ///
    /// # Safety
    /// This is ROCr's thread.
    unsafe fn ready_before(&self) -> Option<&Self> {
        let this = ptr::from_ref(self).cast_mut();
        let (mut first, mut link) = (this, &self.older);
        self.next_ready.set(ptr::null_mut());
        // SAFETY: only this thread unlinks and frees, and never the newest handler.
        unsafe {
            while let Some(older) = link.get().as_ref() {
                let is_over = older.is_refused.load(Acquire)
                    || older.is_accepted.load(Acquire) && older.is_released.get();
                if is_over {
                    libc::free(link.replace(older.older.get()).cast());
                    continue;
                }
                if older.value_if_ready().is_some() {
                    older.next_ready.set(first);
                    first = link.get();
                }
                link = &older.older;
            }
            first.as_ref().filter(|_| first != this)
        }
    }

    /// # Safety
    /// This is ROCr's thread, and `oldest` comes from [`Self::ready_before`].
    unsafe fn call_each(oldest: &Self) {
        let mut ready = Some(oldest);
        // SAFETY: the caller's promise.
        unsafe {
            // One handler may change another's signal, so each is read again.
            while let Some(handler) = ready {
                ready = handler.next_ready.get().as_ref();
                if let Some(value) = handler.value_if_ready() {
                    handler.call(value);
                }
            }
        }
    }

    /// # Safety
    /// This is ROCr's thread.
    unsafe fn value_if_ready(&self) -> Option<i64> {
        let is_held = self.is_accepted.load(Acquire) && self.generation == GENERATION.load(Relaxed);
        if !is_held || self.is_finished.get() {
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
