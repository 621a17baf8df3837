//! What the exported functions have in common.

pub(crate) use crate::other_sdks::leader;
pub use rocscope_abi::sdk::*;
pub use rocscope_lean::exports_deferring_to_leader as exports;
pub use rocscope_sdk_core::{Foreign, Operation, Result};
pub use std::ffi::{c_char, c_int, c_void};

use std::ffi::CStr;
use std::mem::MaybeUninit;

pub type Status = rocprofiler_status_t;

/// Where a result goes. The caller may have left it uninitialised, or passed NULL.
pub type Out<'a, T> = Option<&'a mut MaybeUninit<T>>;

/// Runs an export's work. A panic of ours becomes `ERROR`.
pub fn status(work: impl FnOnce() -> Result) -> Status {
    rocscope_sync::contain(|| status_of(work())).unwrap_or(ROCPROFILER_STATUS_ERROR)
}

/// For an export that tools call on their hot paths, and that has nothing in it to panic.
pub fn status_of(result: Result) -> Status {
    result.err().unwrap_or(ROCPROFILER_STATUS_SUCCESS)
}

/// For work that takes locks, which a signal handler that interrupted the SDK must not do.
pub fn locking(work: impl FnOnce() -> Result) -> Status {
    if rocscope_sync::locking_is_safe() {
        status(work)
    } else {
        ROCPROFILER_STATUS_ERROR
    }
}

pub fn required<T>(argument: Option<T>) -> Result<T> {
    argument.ok_or(ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT)
}

/// Stores a result that the caller must take.
pub fn give<T>(place: Out<T>, value: T) -> Result {
    required(place)?.write(value);
    Ok(())
}

/// Stores a result that the caller may decline with NULL.
pub fn offer<T>(place: Out<T>, value: T) {
    if let Some(place) = place {
        place.write(value);
    }
}

/// Stores a name and its length, or NULL and 0 if there is none.
pub fn offer_name(
    name: Result<&'static CStr>,
    text: Out<*const c_char>,
    length: Out<u64>,
) -> Status {
    offer(text, name.map_or(std::ptr::null(), CStr::as_ptr));
    offer(length, name.map_or(0, |name| name.count_bytes() as u64));
    status_of(name.map(drop))
}

/// # Safety
/// `first` is NULL or points to `count` elements, which outlive the result.
pub unsafe fn list<'a, T>(first: *const T, count: usize) -> Result<&'a [T]> {
    match count {
        0 => Ok(&[]),
        _ if first.is_null() => Err(ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT),
        // SAFETY: the caller's promise.
        _ => Ok(unsafe { std::slice::from_raw_parts(first, count) }),
    }
}
