//! Tracing the instructions of chosen dispatches.

use core::ffi::c_void;

use crate::sdk::*;

c_enum! {
    /// Whether to trace a dispatch.
    pub enum rocprofiler_thread_trace_control_flags_t {
        ROCPROFILER_THREAD_TRACE_CONTROL_NONE = 0,
        ROCPROFILER_THREAD_TRACE_CONTROL_START_AND_STOP = 3,
    }
}

/// Called before each dispatch, to say whether it is traced.
pub type rocprofiler_thread_trace_dispatch_callback_t = Option<
    unsafe extern "C-unwind" fn(
        agent_id: rocprofiler_agent_id_t,
        queue_id: rocprofiler_queue_id_t,
        correlation_id: rocprofiler_async_correlation_id_t,
        kernel_id: rocprofiler_kernel_id_t,
        dispatch_id: rocprofiler_dispatch_id_t,
        userdata_config: *mut c_void,
        userdata_shader: *mut rocprofiler_user_data_t,
    ) -> rocprofiler_thread_trace_control_flags_t,
>;

unsafe extern "C-unwind" {
    /// Has the context trace the dispatches that `dispatch_callback` picks.
    pub fn rocprofiler_configure_dispatch_thread_trace_service(
        context_id: rocprofiler_context_id_t,
        agent_id: rocprofiler_agent_id_t,
        parameters: *mut rocprofiler_thread_trace_parameter_t,
        num_parameters: usize,
        dispatch_callback: rocprofiler_thread_trace_dispatch_callback_t,
        shader_callback: rocprofiler_thread_trace_shader_data_callback_t,
        callback_userdata: *mut c_void,
    ) -> rocprofiler_status_t;
}
