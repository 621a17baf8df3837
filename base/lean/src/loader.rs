//! Using the dynamic loader around a `fork`, through its public interface alone.
//!
//! `fork` frees all of the loader's locks but the one on the list of libraries. If another thread held
//! that, `dl_iterate_phdr` hangs in the child, and so does loading a library. So a child reads the list
//! as a debugger would while it has one thread, and otherwise has a thread of ours try the lock first.

use core::cell::Cell;
use core::ffi::{c_char, c_int, c_void};
use core::mem::MaybeUninit;
use core::ptr;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicI32, AtomicPtr, AtomicU32};
use std::process;

use crate::fork_gate::{ForkGate, GateState};
use crate::sys::{self, BlockedSignals};
use crate::{objects, wait};

const RT_CONSISTENT: i32 = 0;
const RT_DELETE: i32 = 2;

/// `struct r_debug` of `<link.h>`, through which the loader tells debuggers what it is doing.
#[repr(C)]
struct Rendezvous {
    version: i32,
    first: Option<&'static LinkMap>,
    breakpoint: usize,
    state: AtomicI32,
}

/// The start of `struct link_map` of `<link.h>`.
#[repr(C)]
pub(crate) struct LinkMap {
    pub bias: usize,
    pub path: *const c_char,
    pub dynamic: *const c_void,
    pub next: Option<&'static LinkMap>,
}

crate::thread_word!(mod loader_gate: GateState);
static GATE: ForkGate = ForkGate::new(own_state, wait::TIMEOUT);

extern "C" fn own_state() -> &'static Cell<GateState> {
    loader_gate::of_this_thread()
}

/// Found when this library is loaded, since a child can't search for it. Null with another C library.
static RENDEZVOUS: AtomicPtr<Rendezvous> = AtomicPtr::new(ptr::null_mut());
static STATE_AT_FORK: AtomicI32 = AtomicI32::new(RT_CONSISTENT);

// Process ids, so that they are out of date in a child even before our fork handler has run.
static LOADED_IN: AtomicU32 = AtomicU32::new(0);
static LOCK_FREE_IN: AtomicU32 = AtomicU32::new(0);
static LOCK_TESTED_IN: AtomicU32 = AtomicU32::new(0);
static LOCK_STUCK_IN: AtomicU32 = AtomicU32::new(0);

/// Why a forked child can't load a library.
#[derive(PartialEq)]
pub(crate) enum Obstacle {
    /// Another thread was in `dlopen` or `dlclose`, and any `dlopen` might abort the program.
    HalfChanged,
    ListLocked,
}

pub(crate) enum Walk {
    Locked,
    /// Nobody can change the list, which starts here.
    Unlocked(Option<&'static LinkMap>),
}

/// Whether this process inherited this library from its parent.
pub fn was_inherited() -> bool {
    ![0, process::id()].contains(&LOADED_IN.load(Relaxed))
}

/// Runs short work, such as our calls into the loader, while no thread forks.
pub fn holding_off_forks<T>(work: impl FnOnce() -> T) -> T {
    let section = GATE.enter();
    let result = work();
    drop(section);
    // A waiting fork will not run the handlers of a library that `work` loaded, so let it go first.
    GATE.wait_for_forks();
    result
}

pub(crate) fn obstacle() -> Option<Obstacle> {
    if STATE_AT_FORK.load(Relaxed) != RT_CONSISTENT {
        return Some(Obstacle::HalfChanged);
    }
    (LOCK_STUCK_IN.load(Relaxed) == process::id() && !list_lock_is_known_free())
        .then_some(Obstacle::ListLocked)
}

pub(crate) fn list_lock_is_known_free() -> bool {
    RENDEZVOUS.load(Acquire).is_null() || LOCK_FREE_IN.load(Relaxed) == process::id()
}

pub(crate) fn way_to_walk() -> Walk {
    if STATE_AT_FORK.load(Relaxed) == RT_DELETE {
        // The list may hold a library that is no longer mapped.
        Walk::Unlocked(None)
    } else if list_lock_is_known_free() || (!has_one_thread() && test_list_lock()) {
        Walk::Locked
    } else {
        // SAFETY: the lock isn't known to be free, so there is a rendezvous. No other thread exists,
        // or none can take the lock that a change needs.
        Walk::Unlocked(unsafe { (*RENDEZVOUS.load(Acquire)).first })
    }
}

/// The folder has a link for each thread, and the two that every folder has.
fn has_one_thread() -> bool {
    let mut folder = MaybeUninit::uninit();
    // SAFETY: the result is read only if it was written.
    sys::keeping_errno(|| unsafe {
        libc::stat(c"/proc/self/task".as_ptr(), folder.as_mut_ptr()) == 0
            && folder.assume_init().st_nlink == 3
    })
}

/// Whether another thread can take the list's lock. If not, that thread stays waiting for it.
#[cold]
pub(crate) fn test_list_lock() -> bool {
    let process = process::id();
    let is_under_test = || LOCK_TESTED_IN.swap(process, Relaxed) == process || start_test();
    if LOCK_STUCK_IN.load(Relaxed) != process
        && !(is_under_test() && wait::until(list_lock_is_known_free))
    {
        LOCK_STUCK_IN.store(process, Relaxed);
    }
    list_lock_is_known_free()
}

fn start_test() -> bool {
    unsafe extern "C" fn stop(_: *mut libc::dl_phdr_info, _: usize, _: *mut c_void) -> c_int {
        1
    }
    extern "C" fn take_lock(_: *mut c_void) -> *mut c_void {
        // SAFETY: the callback reads nothing.
        unsafe { libc::dl_iterate_phdr(Some(stop), ptr::null_mut()) };
        LOCK_FREE_IN.store(process::id(), Relaxed);
        ptr::null_mut()
    }
    let _inherited_by_the_thread = BlockedSignals::all();
    let mut thread = 0;
    // SAFETY: the thread runs code of a library that is never unloaded.
    sys::keeping_errno(|| unsafe {
        libc::pthread_create(&raw mut thread, ptr::null(), take_lock, ptr::null_mut()) == 0
            && libc::pthread_detach(thread) == 0
    })
}

extern "C" fn before_fork() {
    GATE.before_fork();
}

extern "C" fn in_parent() {
    GATE.after_fork_in_parent();
}

extern "C" fn in_child() {
    GATE.after_fork_in_child();
    // A child in a new namespace may have its parent's id.
    for process in [&LOCK_FREE_IN, &LOCK_TESTED_IN, &LOCK_STUCK_IN] {
        process.store(0, Relaxed);
    }
    // SAFETY: it is null, or the loader's.
    if let Some(rendezvous) = unsafe { RENDEZVOUS.load(Acquire).as_ref() } {
        STATE_AT_FORK.store(rendezvous.state.load(Relaxed), Relaxed);
    }
}

ctor::declarative::ctor! {
    #[ctor(unsafe)]
    fn prepare_for_forks() {
        let rendezvous = objects::find(|object| object.rendezvous());
        LOADED_IN.store(process::id(), Relaxed);
        LOCK_FREE_IN.store(process::id(), Relaxed);
        RENDEZVOUS.store(rendezvous.unwrap_or(0) as *mut _, Release);
        sys::at_fork(Some(before_fork), Some(in_parent), in_child);
    }
}
