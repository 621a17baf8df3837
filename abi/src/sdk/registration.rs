//! How a tool is found, started and finished.

use core::ffi::{c_char, c_int, c_void};

use crate::sdk::*;

/// Identifies a tool.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_client_id_t {
    /// Size of this struct in bytes; later releases may append fields.
    pub size: usize,
    /// The tool may set this in `rocprofiler_configure`.
    pub name: *const c_char,
    /// Assigned by the SDK.
    /// ```c
    /// const uint32_t handle;
    /// ```
    pub handle: u32,
}

/// Lets a tool finish before the process exits. Its `finalize` function is called, once.
pub type rocprofiler_client_finalize_t =
    Option<unsafe extern "C-unwind" fn(client_id: rocprofiler_client_id_t)>;

/// Where a tool creates its contexts, buffers and services. It returns 0 for success.
pub type rocprofiler_tool_initialize_t = Option<
    unsafe extern "C-unwind" fn(
        finalize_func: rocprofiler_client_finalize_t,
        tool_data: *mut c_void,
    ) -> c_int,
>;

/// Called once, after the tool's last record has been delivered.
pub type rocprofiler_tool_finalize_t = Option<unsafe extern "C-unwind" fn(tool_data: *mut c_void)>;

/// What `rocprofiler_configure` returns. It must outlive that call.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_tool_configure_result_t {
    /// Size of this struct in bytes; later releases may append fields.
    pub size: usize,
    pub initialize: rocprofiler_tool_initialize_t,
    pub finalize: rocprofiler_tool_finalize_t,
    /// Passed to both functions.
    pub tool_data: *mut c_void,
}

/// The type of `rocprofiler_configure`.
pub type rocprofiler_configure_func_t = Option<
    unsafe extern "C-unwind" fn(
        version: u32,
        runtime_version: *const c_char,
        priority: u32,
        client_id: *mut rocprofiler_client_id_t,
    ) -> *mut rocprofiler_tool_configure_result_t,
>;

unsafe extern "C-unwind" {
    /// Sets `status` to 0 before tools are started, to -1 meanwhile and to 1 afterwards.
    pub fn rocprofiler_is_initialized(status: *mut c_int) -> rocprofiler_status_t;

    /// Sets `status` to 0 before tools are finished, to -1 meanwhile and to 1 afterwards.
    pub fn rocprofiler_is_finalized(status: *mut c_int) -> rocprofiler_status_t;

    /// A tool defines and exports this function, and returns NULL from it to stay inactive.
    /// `version` is the SDK's, as 10000 * major + 100 * minor + patch; `priority` counts the tools
    /// that came earlier.
    pub fn rocprofiler_configure(
        version: u32,
        runtime_version: *const c_char,
        priority: u32,
        client_id: *mut rocprofiler_client_id_t,
    ) -> *mut rocprofiler_tool_configure_result_t;

    /// Starts a tool that doesn't export `rocprofiler_configure`. It may be called at any time
    /// before the SDK is finalised.
    pub fn rocprofiler_force_configure(
        configure_func: rocprofiler_configure_func_t,
    ) -> rocprofiler_status_t;
}
