//! Waiting until ROCr's event thread has run every handler that is due.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::Duration;

use rocscope_abi::functions::{hsa_amd_ext, hsa_core};
use rocscope_abi::hsa::*;
use rocscope_sync::{Notifier, warn_once};

use super::tables::{self, original};

/// The thread also runs the program's stream callbacks, which may be waiting for the caller.
const TIMEOUT: Duration = Duration::from_secs(5);

static SENT: AtomicUsize = AtomicUsize::new(0);
static HANDLED: AtomicUsize = AtomicUsize::new(0);
static PROGRESS: Notifier = Notifier::new();
/// Set when a wait gives up, until the thread is seen again.
static STUCK: AtomicBool = AtomicBool::new(false);

thread_local! {
    static IS_EVENT_THREAD: Cell<bool> = const { Cell::new(false) };
}

/// The thread works in rounds, through all the signals that are ready but in no fixed order. So when
/// it gets to a second handler of ours, the round of the first is over.
pub fn await_event_thread() {
    if !STUCK.load(SeqCst) && !IS_EVENT_THREAD.get() {
        round_trip().and_then(|()| round_trip());
    }
}

/// A child has no event thread, and can't start one if its parent had.
pub fn forget_event_thread() {
    if tables::was_running() {
        STUCK.store(true, SeqCst);
    }
}

/// `None` if HSA isn't running, or its thread didn't answer.
fn round_trip() -> Option<()> {
    extern "C-unwind" fn handler(_: i64, ticket: *mut c_void) -> bool {
        IS_EVENT_THREAD.set(true);
        STUCK.store(false, SeqCst);
        HANDLED.fetch_max(ticket as usize, SeqCst);
        PROGRESS.notify_all();
        false
    }

    let mut signal = hsa_signal_t::default();
    // SAFETY: the types are those of the functions. ROCr keeps a signal while a handler waits on it.
    let (ticket, status) = unsafe {
        let create: slots::hsa_amd_signal_create =
            original(&hsa_amd_ext::TABLE, hsa_amd_ext::hsa_amd_signal_create)?;
        let watch: slots::hsa_amd_signal_async_handler = original(
            &hsa_amd_ext::TABLE,
            hsa_amd_ext::hsa_amd_signal_async_handler,
        )?;
        let destroy: slots::hsa_signal_destroy =
            original(&hsa_core::TABLE, hsa_core::hsa_signal_destroy)?;
        (create(0, 0, ptr::null(), 0, &mut signal) == HSA_STATUS_SUCCESS).then_some(())?;
        let ticket = SENT.fetch_add(1, SeqCst) + 1;
        let status = watch(
            signal,
            HSA_SIGNAL_CONDITION_LT,
            1,
            Some(handler),
            ticket as _,
        );
        destroy(signal);
        (ticket, status)
    };
    let is_handled = || HANDLED.load(SeqCst) >= ticket;
    if status == HSA_STATUS_SUCCESS && !PROGRESS.wait_for(TIMEOUT, is_handled) {
        STUCK.store(true, SeqCst);
        STUCK.fetch_and(!is_handled(), SeqCst);
        warn_once!("HSA's event thread is busy, so roctracer's records of GPU work will come late");
    }
    is_handled().then_some(())
}
