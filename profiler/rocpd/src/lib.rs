//! `librocprofiler-sdk-rocpd`: hands the SQL schema of rocpd databases to tools that write them.

#![cfg_attr(
    not(test),
    deny(
        clippy::unwrap_used,
        clippy::expect_used,
        clippy::panic,
        clippy::unreachable,
        clippy::todo,
        clippy::unimplemented,
        clippy::indexing_slicing,
        clippy::string_slice
    )
)]

mod load;
mod versions;

use std::ffi::{CStr, c_char};
use std::ptr;

use rocscope_abi::rocpd::*;
use rocscope_sync::memory::WithReserve;

#[global_allocator]
static ALLOCATOR: WithReserve = WithReserve::new();

/// Each status's name and description, by its number.
const STATUSES: [(&CStr, &CStr); ROCPD_STATUS_LAST as usize] = [
    (c"ROCPD_STATUS_SUCCESS", c"Success"),
    (c"ROCPD_STATUS_ERROR", c"The operation failed"),
    (
        c"ROCPD_STATUS_ERROR_INVALID_ARGUMENT",
        c"An argument is not valid",
    ),
    (c"ROCPD_STATUS_ERROR_SQL_ERROR", c"An SQL statement failed"),
    (
        c"ROCPD_STATUS_ERROR_SQL_INVALID_ENGINE",
        c"No such SQL engine",
    ),
    (
        c"ROCPD_STATUS_ERROR_SQL_INVALID_SCHEMA_KIND",
        c"No such part of the schema",
    ),
    (
        c"ROCPD_STATUS_ERROR_SQL_SCHEMA_NOT_FOUND",
        c"The schema file is missing",
    ),
    (
        c"ROCPD_STATUS_ERROR_SQL_SCHEMA_PERMISSION_DENIED",
        c"The schema file is unreadable",
    ),
];

#[unsafe(no_mangle)]
pub extern "C" fn rocpd_get_status_name(status: u32) -> *const c_char {
    let status = STATUSES.get(status as usize);
    status.map_or(ptr::null(), |(name, _)| name.as_ptr())
}

#[unsafe(no_mangle)]
pub extern "C" fn rocpd_get_status_string(status: u32) -> *const c_char {
    let status = STATUSES.get(status as usize);
    status.map_or(ptr::null(), |(_, description)| description.as_ptr())
}

/// # Safety
/// Each pointer is NULL or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocpd_get_version(
    major: *mut u32,
    minor: *mut u32,
    patch: *mut u32,
) -> rocpd_status_t {
    for (out, number) in [
        (major, ROCPD_VERSION_MAJOR),
        (minor, ROCPD_VERSION_MINOR),
        (patch, ROCPD_VERSION_PATCH),
    ] {
        if !out.is_null() {
            // SAFETY: the caller promises that a pointer which isn't NULL is writable.
            unsafe { out.write(number) };
        }
    }
    ROCPD_STATUS_SUCCESS
}

/// # Safety
/// `info` is NULL or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocpd_get_version_triplet(
    info: *mut rocpd_version_triplet_t,
) -> rocpd_status_t {
    if info.is_null() {
        return ROCPD_STATUS_ERROR_INVALID_ARGUMENT;
    }
    // SAFETY: the three fields lie within `*info`, which is writable.
    unsafe {
        rocpd_get_version(
            &raw mut (*info).major,
            &raw mut (*info).minor,
            &raw mut (*info).patch,
        )
    }
}
