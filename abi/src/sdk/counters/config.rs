//! Sets of counters that are collected together.

use crate::sdk::*;

unsafe extern "C-unwind" {
    /// Creates a set from counters that the agent supports.
    pub fn rocprofiler_create_counter_config(
        agent_id: rocprofiler_agent_id_t,
        counters_list: *mut rocprofiler_counter_id_t,
        counters_count: usize,
        config_id: *mut rocprofiler_counter_config_id_t,
    ) -> rocprofiler_status_t;

    /// Destroys a set.
    pub fn rocprofiler_destroy_counter_config(
        config_id: rocprofiler_counter_config_id_t,
    ) -> rocprofiler_status_t;
}
