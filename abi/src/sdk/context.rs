//! Contexts: sets of services that start and stop together.

use core::ffi::c_int;

use crate::sdk::*;

/// The id of no context.
/// ```c
/// #define ROCPROFILER_CONTEXT_NONE ROCPROFILER_HANDLE_LITERAL(rocprofiler_context_id_t, 0UL)
/// ```
pub const ROCPROFILER_CONTEXT_NONE: rocprofiler_context_id_t =
    rocprofiler_context_id_t { handle: 0 };

unsafe extern "C-unwind" {
    /// Creates a stopped context. Call it from the tool's `initialize` function, with `*context_id`
    /// zero.
    pub fn rocprofiler_create_context(
        context_id: *mut rocprofiler_context_id_t,
    ) -> rocprofiler_status_t;

    /// Starts the context's services.
    pub fn rocprofiler_start_context(context_id: rocprofiler_context_id_t) -> rocprofiler_status_t;

    /// Stops the context's services. Work that is already in flight is still reported.
    pub fn rocprofiler_stop_context(context_id: rocprofiler_context_id_t) -> rocprofiler_status_t;

    /// Sets `status` to 1 if the context is started, else to 0.
    pub fn rocprofiler_context_is_active(
        context_id: rocprofiler_context_id_t,
        status: *mut c_int,
    ) -> rocprofiler_status_t;

    /// Sets `status` to 1 if the context exists and can be started, else to 0.
    pub fn rocprofiler_context_is_valid(
        context_id: rocprofiler_context_id_t,
        status: *mut c_int,
    ) -> rocprofiler_status_t;
}
