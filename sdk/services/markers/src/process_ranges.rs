//! The traced ranges that have been started, which any thread may stop.

use crate::libraries::Series;
use crate::range::{Range, count_lost};
use rocscope_abi::sdk::*;
use rocscope_sdk_core::{Audience, Nesting, Operation};
use rocscope_sync::{Lock, locking_is_safe, memory};
use std::collections::BTreeMap;
use std::ffi::c_char;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const PROCESS_RANGE: Operation =
    ROCPROFILER_MARKER_CORE_RANGE_API_ID_roctxProcessRangeA as Operation;

/// A range that began as [`Nesting::Detached`].
struct Started(Box<Range>);

// SAFETY: a detached call holds nothing of the thread that began it.
unsafe impl Send for Started {}

/// By series and range id.
static PROCESS_RANGES: Lock<BTreeMap<(Series, u64), Started>> = Lock::new(BTreeMap::new());
static PROCESS_RANGE_COUNT: AtomicUsize = AtomicUsize::new(0);

/// # Safety
/// `message` is NULL or a C string.
#[inline(never)]
pub unsafe fn start(
    audience: Audience,
    series: Series,
    message: *const c_char,
    next: impl FnOnce() -> u64,
) -> u64 {
    let Some(mut range) = locking_is_safe()
        .then(|| memory::try_box(Range::default()))
        .flatten()
    else {
        count_lost(audience);
        return next();
    };
    // SAFETY: the caller's promise.
    unsafe { range.begin(Nesting::Detached, audience, PROCESS_RANGE, message) };
    let id = next();
    PROCESS_RANGE_COUNT.fetch_add(1, Relaxed);
    let _same_id = PROCESS_RANGES.lock().insert((series, id), Started(range));
    id
}

pub fn stop(series: Series, id: u64) {
    if PROCESS_RANGE_COUNT.load(Relaxed) == 0 {
        return;
    }
    let range = PROCESS_RANGES
        .lock_unless_nested()
        .and_then(|mut ranges| ranges.remove(&(series, id)));
    if let Some(Started(mut range)) = range {
        PROCESS_RANGE_COUNT.fetch_sub(1, Relaxed);
        range.report_end(id);
    }
}

/// The parent reports the ranges that were open at the fork.
pub fn forked() {
    std::mem::forget(std::mem::take(&mut *PROCESS_RANGES.lock()));
    PROCESS_RANGE_COUNT.store(0, Relaxed);
}
