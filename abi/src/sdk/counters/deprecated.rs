//! Counter queries that `rocprofiler_counter_info_v1_t` has replaced.

use core::ffi::c_void;

use crate::sdk::*;

/// Receives all of a counter's dimensions at once.
pub type rocprofiler_available_dimensions_cb_t = Option<
    unsafe extern "C-unwind" fn(
        id: rocprofiler_counter_id_t,
        dim_info: *const rocprofiler_counter_record_dimension_info_t,
        num_dims: usize,
        user_data: *mut c_void,
    ) -> rocprofiler_status_t,
>;

unsafe extern "C-unwind" {
    /// Calls `info_cb` with the counter's dimensions.
    pub fn rocprofiler_iterate_counter_dimensions(
        id: rocprofiler_counter_id_t,
        info_cb: rocprofiler_available_dimensions_cb_t,
        user_data: *mut c_void,
    ) -> rocprofiler_status_t;

    /// Gives the number of values that one reading of the counter has.
    pub fn rocprofiler_query_counter_instance_count(
        agent_id: rocprofiler_agent_id_t,
        counter_id: rocprofiler_counter_id_t,
        instance_count: *mut usize,
    ) -> rocprofiler_status_t;
}
