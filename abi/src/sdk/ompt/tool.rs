//! The SDK as an OpenMP tool.

use core::ffi::{c_char, c_int, c_uint};

use crate::sdk::*;

/// Payload of the OpenMP kind.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct rocprofiler_callback_tracing_ompt_data_t {
    /// Size of this struct in bytes; later releases may append fields.
    pub size: u64,
    pub args: rocprofiler_ompt_args_t,
}

unsafe extern "C-unwind" {
    /// Sets `status` to 1 once the OpenMP runtime has started the SDK as its tool.
    pub fn rocprofiler_ompt_is_initialized(status: *mut c_int) -> rocprofiler_status_t;

    /// Sets `status` to 1 once the OpenMP runtime has finished with the SDK.
    pub fn rocprofiler_ompt_is_finalized(status: *mut c_int) -> rocprofiler_status_t;

    /// For a program or tool with its own `ompt_start_tool`, which can forward to this.
    pub fn rocprofiler_ompt_start_tool(
        omp_version: c_uint,
        runtime_version: *const c_char,
    ) -> *mut ompt_start_tool_result_t;
}
