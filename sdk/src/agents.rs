//! The machine's processors.

use crate::edge::*;

exports! {
    fn rocprofiler_query_available_agents(
        version: u32,
        callback: rocprofiler_query_available_agents_cb_t,
        agent_size: usize,
        data: *mut c_void,
    ) -> Status {
        let _ = (version, callback, agent_size, data);
        ROCPROFILER_STATUS_ERROR_NOT_IMPLEMENTED
    }
}
