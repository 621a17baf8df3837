//! Version, time and status queries.

use core::ffi::c_char;

use crate::sdk::*;

unsafe extern "C-unwind" {
    /// Gives the version of the SDK interface that the library provides. Any output may be NULL.
    pub fn rocprofiler_get_version(
        major: *mut u32,
        minor: *mut u32,
        patch: *mut u32,
    ) -> rocprofiler_status_t;

    /// Gives the same version as `rocprofiler_get_version`, in one struct.
    pub fn rocprofiler_get_version_triplet(
        info: *mut rocprofiler_version_triplet_t,
    ) -> rocprofiler_status_t;

    /// Reads the clock that all records use.
    pub fn rocprofiler_get_timestamp(ts: *mut rocprofiler_timestamp_t) -> rocprofiler_status_t;

    /// Gives the calling thread's id, as records carry it.
    pub fn rocprofiler_get_thread_id(tid: *mut rocprofiler_thread_id_t) -> rocprofiler_status_t;

    /// The enumerator's name, or NULL for an unknown status.
    pub fn rocprofiler_get_status_name(status: rocprofiler_status_t) -> *const c_char;

    /// A sentence that explains the status, or NULL for an unknown one.
    pub fn rocprofiler_get_status_string(status: rocprofiler_status_t) -> *const c_char;
}
