//! Settings shared by both ways of tracing instructions.

use core::ffi::c_void;

use crate::sdk::*;

c_enum! {
    /// What a parameter sets.
    pub enum rocprofiler_thread_trace_parameter_type_t {
        ROCPROFILER_THREAD_TRACE_PARAMETER_TARGET_CU = 0,
        ROCPROFILER_THREAD_TRACE_PARAMETER_SHADER_ENGINE_MASK = 1,
        ROCPROFILER_THREAD_TRACE_PARAMETER_BUFFER_SIZE = 2,
        ROCPROFILER_THREAD_TRACE_PARAMETER_SIMD_SELECT = 3,
        ROCPROFILER_THREAD_TRACE_PARAMETER_PERFCOUNTERS_CTRL = 4,
        ROCPROFILER_THREAD_TRACE_PARAMETER_PERFCOUNTER = 5,
        ROCPROFILER_THREAD_TRACE_PARAMETER_SERIALIZE_ALL = 6,
        ROCPROFILER_THREAD_TRACE_PARAMETER_LAST = 7,
    }
}

/// One setting of a thread trace.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_thread_trace_parameter_t {
    pub r#type: rocprofiler_thread_trace_parameter_type_t,
    /// A number; for `PERFCOUNTER`, a counter and the SIMDs on which it counts.
    /// ```c
    /// union {
    ///     uint64_t value;
    ///     struct {
    ///         rocprofiler_counter_id_t counter_id;
    ///         uint64_t simd_mask : 4;
    ///     };
    /// };
    /// ```
    pub value: u64,
    /// ```c
    /// ```
    pub bits: u64,
}

/// Receives the raw trace of one shader engine.
pub type rocprofiler_thread_trace_shader_data_callback_t = Option<
    unsafe extern "C-unwind" fn(
        agent: rocprofiler_agent_id_t,
        shader_engine_id: i64,
        data: *mut c_void,
        data_size: usize,
        userdata: rocprofiler_user_data_t,
    ),
>;
