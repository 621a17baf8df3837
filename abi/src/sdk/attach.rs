//! Attaching tools to a running process, and listing the runtimes that have registered.

use core::ffi::{c_char, c_int, c_void};

use crate::sdk::*;

/// A runtime that has registered its tables.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_runtime_registration_info_t {
    /// Size of this struct in bytes; later releases may append fields.
    pub size: usize,
    /// Such as `hip` or `roctx`.
    pub common_name: *const c_char,
    /// 10000 * major + 100 * minor + patch.
    pub lib_version: u32,
    /// How many tables it registered.
    pub api_table_length: u64,
}

/// Visits one runtime. A result other than 0 ends the iteration.
pub type rocprofiler_runtime_registration_info_cb_t = Option<
    unsafe extern "C-unwind" fn(
        info: *mut rocprofiler_runtime_registration_info_t,
        data: *mut c_void,
    ) -> c_int,
>;

/// Lets a tool end its attachment.
pub type rocprofiler_client_detach_t =
    Option<unsafe extern "C-unwind" fn(client_id: rocprofiler_client_id_t)>;

/// Called at each attachment, with the tool's contexts. It returns 0 for success.
pub type rocprofiler_tool_attach_t = Option<
    unsafe extern "C-unwind" fn(
        detach_func: rocprofiler_client_detach_t,
        context_ids: *mut rocprofiler_context_id_t,
        context_ids_length: u64,
        tool_data: *mut c_void,
    ) -> c_int,
>;

/// Called at the end of each attachment. The tool stays loaded.
pub type rocprofiler_tool_detach_t = Option<unsafe extern "C-unwind" fn(tool_data: *mut c_void)>;

/// What `rocprofiler_configure_attach` returns.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_tool_configure_attach_result_t {
    /// Size of this struct in bytes; later releases may append fields.
    pub size: usize,
    pub tool_attach: rocprofiler_tool_attach_t,
    pub tool_detach: rocprofiler_tool_detach_t,
    /// Passed to both functions.
    pub tool_data: *mut c_void,
}

/// The type of `rocprofiler_configure_attach`.
pub type rocprofiler_configure_attach_func_t = Option<
    unsafe extern "C-unwind" fn(
        version: u32,
        runtime_version: *const c_char,
        priority: u32,
        client_id: *mut rocprofiler_client_id_t,
    ) -> *mut rocprofiler_tool_configure_attach_result_t,
>;

unsafe extern "C-unwind" {
    /// A tool that can be attached defines and exports this function beside
    /// `rocprofiler_configure`, whose arguments it shares.
    pub fn rocprofiler_configure_attach(
        version: u32,
        runtime_version: *const c_char,
        priority: u32,
        client_id: *mut rocprofiler_client_id_t,
    ) -> *mut rocprofiler_tool_configure_attach_result_t;

    /// Visits every runtime that has registered its tables.
    pub fn rocprofiler_iterate_runtime_registration_info(
        callback: rocprofiler_runtime_registration_info_cb_t,
        data: *mut c_void,
    ) -> rocprofiler_status_t;
}
