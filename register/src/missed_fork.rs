//! Notices a fork that had begun before the tools started, as when a fork handler makes the first marker.
//!
//! glibc skips the fork handlers that are added during a fork, so the tools would take that child for
//! its parent, and write over the parent's records. Ours is older and does run. It has the SDK give up.

use core::ffi::{c_char, c_void};
use core::sync::atomic::Ordering::SeqCst;
use core::sync::atomic::{AtomicBool, AtomicU32};
use std::process;

use rocscope_abi::bridge::{ABANDON_TOOLS_NAME, AbandonTools};
use rocscope_lean::library::{AtomicFn, Library};
use rocscope_lean::sys;

/// The process in which the tools started, or 0.
static STARTED_IN: AtomicU32 = AtomicU32::new(0);
/// Set by a handler that is as new as the tools'.
static NEW_HANDLERS_RUN: AtomicBool = AtomicBool::new(false);
static ABANDON: AtomicFn<AbandonTools> = AtomicFn::none();

pub fn tools_started() {
    type Find = unsafe extern "C-unwind" fn(*const c_char) -> *const c_void;
    static FIND: AtomicFn<Find> = AtomicFn::none();
    extern "C" fn note_fork() {
        NEW_HANDLERS_RUN.store(true, SeqCst);
    }

    if STARTED_IN
        .compare_exchange(0, process::id(), SeqCst, SeqCst)
        .is_err()
    {
        return;
    }
    let symbol = c"rocscope_bridge_find";
    // SAFETY: the bridge's ABI, and the type that goes with the name.
    unsafe {
        let find = FIND.get_or_find(symbol, || Library::defining(symbol));
        ABANDON.set(find.and_then(|find| {
            find(ABANDON_TOOLS_NAME.as_ptr())
                .cast::<AbandonTools>()
                .as_ref()
                .copied()
        }));
    }
    sys::at_fork(Some(note_fork), None, note_fork);
}

extern "C" fn in_child() {
    if !NEW_HANDLERS_RUN.load(SeqCst)
        && STARTED_IN.load(SeqCst) != process::id()
        && let Some(abandon) = ABANDON.get()
    {
        abandon();
    }
}

ctor::declarative::ctor! {
    #[ctor(unsafe)]
    fn watch_forks() {
        sys::at_fork(None, None, in_child);
    }
}
