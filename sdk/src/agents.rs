//! The machine's processors.

use crate::edge::*;

exports! {
    fn rocprofiler_query_available_agents(
        version: u32,
        callback: rocprofiler_query_available_agents_cb_t,
        agent_size: usize,
        data: *mut c_void,
    ) -> Status {
        let Some(callback) = callback.filter(|_| version == ROCPROFILER_AGENT_INFO_VERSION_0 as u32) else {
            return ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT;
        };
        if agent_size > size_of::<rocprofiler_agent_v0_t>() {
            return ROCPROFILER_STATUS_ERROR_INCOMPATIBLE_ABI;
        }
        // A copy, since the callback may change the array.
        let Some(mut agents) = rocscope_sync::contain(|| rocscope_gpu::agents().to_vec()) else {
            return ROCPROFILER_STATUS_ERROR;
        };
        // SAFETY: the tool gave us this function and its data.
        unsafe { callback(ROCPROFILER_AGENT_INFO_VERSION_0, agents.as_mut_ptr().cast(), agents.len(), data) }
    }
}
