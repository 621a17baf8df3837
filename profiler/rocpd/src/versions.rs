//! The list of the schema's versions, which releases after ROCm 7.0 have.

use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::ptr::null_mut;

use rocscope_abi::rocpd::*;

const SCHEMA_VERSION: rocpd_version_triplet_t = rocpd_version_triplet_t {
    major: 3,
    minor: 0,
    patch: 0,
};

#[unsafe(no_mangle)]
pub extern "C" fn rocpd_sql_list_schema_versions(
    engine: u32,
    _hints: *const *const c_char,
    _hint_count: u64,
    list: Option<&mut MaybeUninit<rocpd_sql_schema_versions_list_t>>,
) -> rocpd_status_t {
    let Some(list) = list else {
        return ROCPD_STATUS_ERROR_INVALID_ARGUMENT;
    };
    // A caller may free the list after a failure too.
    let list = list.write(rocpd_sql_schema_versions_list_t {
        versions: null_mut(),
        count: 0,
    });
    if engine != ROCPD_SQL_ENGINE_SQLITE3 as u32 {
        return ROCPD_STATUS_ERROR_SQL_INVALID_ENGINE;
    }
    (list.versions, list.count) = (Box::into_raw(Box::new(SCHEMA_VERSION)), 1);
    ROCPD_STATUS_SUCCESS
}

/// # Safety
/// `list` is NULL, empty, or as `rocpd_sql_list_schema_versions` left it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocpd_sql_free_schema_versions_list(
    list: Option<&mut rocpd_sql_schema_versions_list_t>,
) {
    if let Some(list) = list.filter(|list| !list.versions.is_null()) {
        // SAFETY: the pointer came from a box, and is forgotten next.
        drop(unsafe { Box::from_raw(list.versions) });
        (list.versions, list.count) = (null_mut(), 0);
    }
}
