//! Opening pools, and the handles that tools know them by.

#![forbid(unsafe_code)]

use std::ffi::c_void;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use rocscope_abi::roctracer::*;
use rocscope_sync::delivery::Outbox;

use super::buffer::Buffer;
use super::queue::Pool;
use crate::error::{self, Result};

static DEFAULT: AtomicUsize = AtomicUsize::new(0);

/// With no place for the handle, the pool becomes the default one.
pub fn open(properties: &roctracer_properties_t, place: Option<&mut *mut c_void>) -> Result {
    // Handles are never reused, so a stale one is always noticed.
    static NEXT_HANDLE: AtomicUsize = AtomicUsize::new(0x1000);
    let already_defined = || {
        error::fail(
            ROCTRACER_STATUS_ERROR_DEFAULT_POOL_ALREADY_DEFINED,
            format_args!("there is a default pool already"),
        )
    };
    if place.is_none() && DEFAULT.load(SeqCst) != 0 {
        return Err(already_defined());
    }
    let buffer = Buffer::allocate(properties).ok_or_else(error::out_of_memory)?;
    let Some(pool) = Pool::claim(buffer) else {
        buffer.free();
        return Err(error::out_of_memory());
    };
    let handle = NEXT_HANDLE.fetch_add(16, SeqCst);
    pool.handle.store(handle, SeqCst);

    match place {
        Some(place) => *place = handle as _,
        None if DEFAULT.compare_exchange(0, handle, SeqCst, SeqCst).is_ok() => {}
        None => {
            pool.handle.store(0, SeqCst);
            return pool.close().and(Err(already_defined()));
        }
    }
    Ok(())
}

/// A null handle stands for the default pool, of which there may be none.
pub fn find(handle: *mut c_void) -> Result<Option<&'static Pool>> {
    let handle = if handle.is_null() {
        default_handle()
    } else {
        handle
    };
    if handle.is_null() {
        return Ok(None);
    }
    let pool = Pool::all().find(|pool| pool.handle.load(SeqCst) == handle as usize);
    pool.map(Some)
        .ok_or_else(|| error::invalid(format_args!("{handle:p} is not an open pool")))
}

/// Makes the handle stale. Of two threads that try, only one gets the pool.
pub fn retire(handle: *mut c_void) -> Result<Option<&'static Pool>> {
    Ok(find(handle)?.filter(|pool| {
        let handle = pool.handle.swap(0, SeqCst);
        let _ = DEFAULT.compare_exchange(handle, 0, SeqCst, SeqCst);
        handle != 0
    }))
}

pub fn default_handle() -> *mut c_void {
    DEFAULT.load(SeqCst) as _
}

/// Returns the former default. A handle that is null, or not an open pool's, changes nothing.
pub fn replace_default(handle: *mut c_void) -> *mut c_void {
    match !handle.is_null() && find(handle).is_ok() {
        true => DEFAULT.swap(handle as usize, SeqCst) as _,
        false => default_handle(),
    }
}
