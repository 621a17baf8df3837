//! Counting on a whole device, whatever runs there.

use core::ffi::c_void;

use crate::sdk::*;

/// Chooses the counters to collect.
pub type rocprofiler_device_counting_agent_cb_t = Option<
    unsafe extern "C-unwind" fn(
        context_id: rocprofiler_context_id_t,
        config_id: rocprofiler_counter_config_id_t,
    ) -> rocprofiler_status_t,
>;

/// Called as the context starts, so that the tool can call `set_config`.
pub type rocprofiler_device_counting_service_cb_t = Option<
    unsafe extern "C-unwind" fn(
        context_id: rocprofiler_context_id_t,
        agent_id: rocprofiler_agent_id_t,
        set_config: rocprofiler_device_counting_agent_cb_t,
        user_data: *mut c_void,
    ),
>;

unsafe extern "C-unwind" {
    /// Has the context count on an agent.
    pub fn rocprofiler_configure_device_counting_service(
        context_id: rocprofiler_context_id_t,
        buffer_id: rocprofiler_buffer_id_t,
        agent_id: rocprofiler_agent_id_t,
        cb: rocprofiler_device_counting_service_cb_t,
        user_data: *mut c_void,
    ) -> rocprofiler_status_t;

    /// Reads the counters. `rec_count` holds the room in `output_records` on entry and the number
    /// written on return.
    pub fn rocprofiler_sample_device_counting_service(
        context_id: rocprofiler_context_id_t,
        user_data: rocprofiler_user_data_t,
        flags: rocprofiler_counter_flag_t,
        output_records: *mut rocprofiler_counter_record_t,
        rec_count: *mut usize,
    ) -> rocprofiler_status_t;
}
