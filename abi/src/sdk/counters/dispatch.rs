//! Counting for each kernel dispatch.

use core::ffi::c_void;

use crate::sdk::*;

/// The dispatch that is being counted.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_dispatch_counting_service_data_t {
    /// Size of this struct in bytes; later releases may append fields.
    pub size: u64,
    pub correlation_id: rocprofiler_async_correlation_id_t,
    /// When it began, in nanoseconds.
    pub start_timestamp: rocprofiler_timestamp_t,
    /// When it ended, in nanoseconds.
    pub end_timestamp: rocprofiler_timestamp_t,
    pub dispatch_info: rocprofiler_kernel_dispatch_info_t,
}

/// Precedes a dispatch's counter values in a buffer.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_dispatch_counting_service_record_t {
    /// Size of this struct in bytes; later releases may append fields.
    pub size: u64,
    /// How many `rocprofiler_counter_record_t` follow.
    pub num_records: u64,
    pub correlation_id: rocprofiler_async_correlation_id_t,
    /// When it began, in nanoseconds.
    pub start_timestamp: rocprofiler_timestamp_t,
    /// When it ended, in nanoseconds.
    pub end_timestamp: rocprofiler_timestamp_t,
    pub dispatch_info: rocprofiler_kernel_dispatch_info_t,
}

/// Called before each dispatch. It sets `config` to have the dispatch counted.
pub type rocprofiler_dispatch_counting_service_cb_t = Option<
    unsafe extern "C-unwind" fn(
        dispatch_data: rocprofiler_dispatch_counting_service_data_t,
        config: *mut rocprofiler_counter_config_id_t,
        user_data: *mut rocprofiler_user_data_t,
        callback_data_args: *mut c_void,
    ),
>;

/// Receives a finished dispatch's counter values.
pub type rocprofiler_dispatch_counting_record_cb_t = Option<
    unsafe extern "C-unwind" fn(
        dispatch_data: rocprofiler_dispatch_counting_service_data_t,
        record_data: *mut rocprofiler_counter_record_t,
        record_count: usize,
        user_data: rocprofiler_user_data_t,
        callback_data_args: *mut c_void,
    ),
>;

unsafe extern "C-unwind" {
    /// Has the context count dispatches into a buffer.
    pub fn rocprofiler_configure_buffer_dispatch_counting_service(
        context_id: rocprofiler_context_id_t,
        buffer_id: rocprofiler_buffer_id_t,
        callback: rocprofiler_dispatch_counting_service_cb_t,
        callback_data_args: *mut c_void,
    ) -> rocprofiler_status_t;

    /// Has the context count dispatches and pass the values to a callback.
    pub fn rocprofiler_configure_callback_dispatch_counting_service(
        context_id: rocprofiler_context_id_t,
        dispatch_callback: rocprofiler_dispatch_counting_service_cb_t,
        dispatch_callback_args: *mut c_void,
        record_callback: rocprofiler_dispatch_counting_record_cb_t,
        record_callback_args: *mut c_void,
    ) -> rocprofiler_status_t;
}
