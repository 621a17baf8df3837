//! Tracing the instructions of whatever runs on a device.

use crate::sdk::*;

unsafe extern "C-unwind" {
    /// Has the context trace an agent while it is started.
    pub fn rocprofiler_configure_device_thread_trace_service(
        context_id: rocprofiler_context_id_t,
        agent_id: rocprofiler_agent_id_t,
        parameters: *mut rocprofiler_thread_trace_parameter_t,
        num_parameters: usize,
        shader_callback: rocprofiler_thread_trace_shader_data_callback_t,
        callback_userdata: rocprofiler_user_data_t,
    ) -> rocprofiler_status_t;
}
