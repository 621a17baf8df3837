//! Ids of the tool's own, carried in records beside the SDK's.

use core::ffi::{c_char, c_int, c_void};

use crate::sdk::*;

c_enum! {
    /// The operations for which a tool can be asked for an external id.
    pub enum rocprofiler_external_correlation_id_request_kind_t {
        ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_NONE = 0,
        ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_HSA_CORE_API = 1,
        ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_HSA_AMD_EXT_API = 2,
        ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_HSA_IMAGE_EXT_API = 3,
        ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_HSA_FINALIZE_EXT_API = 4,
        ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_HIP_RUNTIME_API = 5,
        ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_HIP_COMPILER_API = 6,
        ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_MARKER_CORE_API = 7,
        ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_MARKER_CONTROL_API = 8,
        ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_MARKER_NAME_API = 9,
        ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_MEMORY_COPY = 10,
        ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_KERNEL_DISPATCH = 11,
        ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_SCRATCH_MEMORY = 12,
        ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_RCCL_API = 13,
        ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_OMPT = 14,
        ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_MEMORY_ALLOCATION = 15,
        ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_ROCDECODE_API = 16,
        ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_ROCJPEG_API = 17,
        ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_MARKER_CORE_RANGE_API = 18,
        ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_LAST = 19,
    }
}

/// Stores an operation's external id and returns 0. On any other result, the id that the thread
/// last pushed is used.
pub type rocprofiler_external_correlation_id_request_cb_t = Option<
    unsafe extern "C-unwind" fn(
        thread_id: rocprofiler_thread_id_t,
        context_id: rocprofiler_context_id_t,
        kind: rocprofiler_external_correlation_id_request_kind_t,
        operation: rocprofiler_tracing_operation_t,
        internal_corr_id_value: u64,
        external_corr_id_value: *mut rocprofiler_user_data_t,
        data: *mut c_void,
    ) -> c_int,
>;

unsafe extern "C-unwind" {
    /// Has `callback` asked for the external id of each operation of the given kinds, or of all
    /// kinds if none is given.
    pub fn rocprofiler_configure_external_correlation_id_request_service(
        context_id: rocprofiler_context_id_t,
        kinds: *const rocprofiler_external_correlation_id_request_kind_t,
        kinds_count: usize,
        callback: rocprofiler_external_correlation_id_request_cb_t,
        callback_args: *mut c_void,
    ) -> rocprofiler_status_t;

    /// Gives the static name of a request kind, and its length. Either output may be NULL.
    pub fn rocprofiler_query_external_correlation_id_request_kind_name(
        kind: rocprofiler_external_correlation_id_request_kind_t,
        name: *mut *const c_char,
        name_len: *mut u64,
    ) -> rocprofiler_status_t;

    /// Sets the external id of what thread `tid` does in this context, until the matching pop.
    pub fn rocprofiler_push_external_correlation_id(
        context: rocprofiler_context_id_t,
        tid: rocprofiler_thread_id_t,
        external_correlation_id: rocprofiler_user_data_t,
    ) -> rocprofiler_status_t;

    /// Undoes the last push for thread `tid`. The id is stored unless the pointer is NULL.
    pub fn rocprofiler_pop_external_correlation_id(
        context: rocprofiler_context_id_t,
        tid: rocprofiler_thread_id_t,
        external_correlation_id: *mut rocprofiler_user_data_t,
    ) -> rocprofiler_status_t;
}
