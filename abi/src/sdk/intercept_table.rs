//! Direct access to the runtimes' function tables.

use core::ffi::{c_char, c_int, c_void};

use crate::sdk::*;

/// Receives a runtime's tables, whose entries it may replace. `lib_instance` counts earlier
/// registrations by the same runtime.
pub type rocprofiler_intercept_library_cb_t = Option<
    unsafe extern "C-unwind" fn(
        r#type: rocprofiler_intercept_table_t,
        lib_version: u64,
        lib_instance: u64,
        tables: *mut *mut c_void,
        num_tables: u64,
        user_data: *mut c_void,
    ),
>;

unsafe extern "C-unwind" {
    /// Gives the static name of a table, and its length. Either output may be NULL.
    pub fn rocprofiler_query_intercept_table_name(
        kind: rocprofiler_intercept_table_t,
        name: *mut *const c_char,
        name_len: *mut u64,
    ) -> rocprofiler_status_t;

    /// Has `callback` called as each table in `libs`, a mask of `rocprofiler_intercept_table_t`, is
    /// registered.
    pub fn rocprofiler_at_intercept_table_registration(
        callback: rocprofiler_intercept_library_cb_t,
        libs: c_int,
        data: *mut c_void,
    ) -> rocprofiler_status_t;
}
