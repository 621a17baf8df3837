//! Sampling the program counters of running kernels.

use core::ffi::{c_char, c_int, c_void};

use crate::sdk::*;

c_enum! {
    /// Constraints on a sampling configuration.
    pub enum rocprofiler_pc_sampling_configuration_flags_t {
        ROCPROFILER_PC_SAMPLING_CONFIGURATION_FLAGS_NONE = 0,
        /// The interval must be a power of two.
        ROCPROFILER_PC_SAMPLING_CONFIGURATION_FLAGS_INTERVAL_POW2 = 1,
        ROCPROFILER_PC_SAMPLING_CONFIGURATION_FLAGS_LAST = 2,
    }
}

/// One way in which an agent can sample.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_pc_sampling_configuration_t {
    /// Size of this struct in bytes; later releases may append fields.
    pub size: u64,
    pub method: rocprofiler_pc_sampling_method_t,
    pub unit: rocprofiler_pc_sampling_unit_t,
    pub min_interval: usize,
    pub max_interval: usize,
    /// A `rocprofiler_pc_sampling_configuration_flags_t`.
    pub flags: u64,
}

/// Receives all of an agent's configurations at once.
pub type rocprofiler_available_pc_sampling_configurations_cb_t = Option<
    unsafe extern "C-unwind" fn(
        configs: *const rocprofiler_pc_sampling_configuration_t,
        num_config: usize,
        user_data: *mut c_void,
    ) -> rocprofiler_status_t,
>;

/// Where on the GPU the sampled wave ran.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_pc_sampling_hw_id_v0_t {
    /// ```c
    /// uint64_t chiplet : 6;
    /// uint64_t wave_id : 7;
    /// uint64_t simd_id : 2;
    /// uint64_t pipe_id : 4;
    /// uint64_t cu_or_wgp_id : 4;
    /// uint64_t shader_array_id : 1;
    /// uint64_t shader_engine_id : 5;
    /// uint64_t workgroup_id : 7;
    /// uint64_t vm_id : 6;
    /// uint64_t queue_id : 4;
    /// uint64_t microengine_id : 2;
    /// uint64_t reserved0 : 16;
    /// ```
    pub bits: u64,
}

/// A program counter, relative to its code object.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_pc_t {
    pub code_object_id: u64,
    pub code_object_offset: u64,
}

/// A sample taken by interrupting the wave.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_pc_sampling_record_host_trap_v0_t {
    /// Size of this struct in bytes; later releases may append fields.
    pub size: u64,
    pub hw_id: rocprofiler_pc_sampling_hw_id_v0_t,
    pub pc: rocprofiler_pc_t,
    /// The wave's active lanes.
    pub exec_mask: u64,
    /// When it happened, in nanoseconds.
    pub timestamp: u64,
    pub dispatch_id: u64,
    pub correlation_id: rocprofiler_async_correlation_id_t,
    pub workgroup_id: rocprofiler_dim3_t,
    /// ```c
    /// uint32_t wave_in_group : 8;
    /// uint32_t reserved0 : 24;
    /// ```
    pub bits: u32,
}

/// Which optional parts of a stochastic sample are valid.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_pc_sampling_record_stochastic_header_t {
    /// ```c
    /// uint8_t has_memory_counter : 1;
    /// uint8_t reserved_type : 7;
    /// ```
    pub bits: u8,
}

c_enum! {
    /// The class of the sampled instruction.
    pub enum rocprofiler_pc_sampling_instruction_type_t {
        ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_NONE = 0,
        ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_VALU = 1,
        ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_MATRIX = 2,
        ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_SCALAR = 3,
        ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_TEX = 4,
        ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_LDS = 5,
        ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_LDS_DIRECT = 6,
        ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_FLAT = 7,
        ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_EXPORT = 8,
        ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_MESSAGE = 9,
        ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_BARRIER = 10,
        ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_BRANCH_NOT_TAKEN = 11,
        ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_BRANCH_TAKEN = 12,
        ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_JUMP = 13,
        ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_OTHER = 14,
        ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_NO_INST = 15,
        ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_DUAL_VALU = 16,
        ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_LAST = 17,
    }
}

c_enum! {
    /// Why the sampled wave issued no instruction.
    pub enum rocprofiler_pc_sampling_instruction_not_issued_reason_t {
        ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_NONE = 0,
        ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_NO_INSTRUCTION_AVAILABLE = 1,
        ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_ALU_DEPENDENCY = 2,
        ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_WAITCNT = 3,
        ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_INTERNAL_INSTRUCTION = 4,
        ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_BARRIER_WAIT = 5,
        ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_ARBITER_NOT_WIN = 6,
        ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_ARBITER_WIN_EX_STALL = 7,
        ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_OTHER_WAIT = 8,
        ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_SLEEP_WAIT = 9,
        ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_LAST = 10,
    }
}

/// Which pipelines the arbiter issued to, and which stalled, in the sampled cycle.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_pc_sampling_snapshot_v0_t {
    /// ```c
    /// uint32_t reason_not_issued : 4;
    /// uint32_t reserved0 : 1;
    /// uint32_t arb_state_issue_valu : 1;
    /// uint32_t arb_state_issue_matrix : 1;
    /// uint32_t arb_state_issue_lds : 1;
    /// uint32_t arb_state_issue_lds_direct : 1;
    /// uint32_t arb_state_issue_scalar : 1;
    /// uint32_t arb_state_issue_vmem_tex : 1;
    /// uint32_t arb_state_issue_flat : 1;
    /// uint32_t arb_state_issue_exp : 1;
    /// uint32_t arb_state_issue_misc : 1;
    /// uint32_t arb_state_issue_brmsg : 1;
    /// uint32_t arb_state_issue_reserved : 1;
    /// uint32_t arb_state_stall_valu : 1;
    /// uint32_t arb_state_stall_matrix : 1;
    /// uint32_t arb_state_stall_lds : 1;
    /// uint32_t arb_state_stall_lds_direct : 1;
    /// uint32_t arb_state_stall_scalar : 1;
    /// uint32_t arb_state_stall_vmem_tex : 1;
    /// uint32_t arb_state_stall_flat : 1;
    /// uint32_t arb_state_stall_exp : 1;
    /// uint32_t arb_state_stall_misc : 1;
    /// uint32_t arb_state_stall_brmsg : 1;
    /// uint32_t arb_state_state_reserved : 1;
    /// uint32_t dual_issue_valu : 1;
    /// uint32_t reserved1 : 1;
    /// uint32_t reserved2 : 3;
    /// ```
    pub bits: u32,
}

/// The wave's outstanding memory operations.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_pc_sampling_memory_counters_t {
    /// ```c
    /// uint32_t load_cnt : 6;
    /// uint32_t store_cnt : 6;
    /// uint32_t bvh_cnt : 3;
    /// uint32_t sample_cnt : 6;
    /// uint32_t ds_cnt : 6;
    /// uint32_t km_cnt : 5;
    /// ```
    pub bits: u32,
}

/// A sample taken by the hardware without stopping the wave.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_pc_sampling_record_stochastic_v0_t {
    /// Size of this struct in bytes; later releases may append fields.
    pub size: u64,
    pub flags: rocprofiler_pc_sampling_record_stochastic_header_t,
    pub wave_in_group: u8,
    /// ```c
    /// uint8_t wave_issued : 1;
    /// uint8_t inst_type : 5;
    /// uint8_t reserved : 2;
    /// ```
    pub bits: u8,
    pub hw_id: rocprofiler_pc_sampling_hw_id_v0_t,
    pub pc: rocprofiler_pc_t,
    /// The wave's active lanes.
    pub exec_mask: u64,
    pub workgroup_id: rocprofiler_dim3_t,
    /// Waves active on the compute unit.
    pub wave_count: u32,
    /// When it happened, in nanoseconds.
    pub timestamp: u64,
    pub dispatch_id: u64,
    pub correlation_id: rocprofiler_async_correlation_id_t,
    pub snapshot: rocprofiler_pc_sampling_snapshot_v0_t,
    pub memory_counters: rocprofiler_pc_sampling_memory_counters_t,
}

/// A sample that the hardware marked as unusable.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_pc_sampling_record_invalid_t {
    /// Size of this struct in bytes; later releases may append fields.
    pub size: u64,
}

unsafe extern "C-unwind" {
    /// Has the context sample on an agent, into a buffer.
    pub fn rocprofiler_configure_pc_sampling_service(
        context_id: rocprofiler_context_id_t,
        agent_id: rocprofiler_agent_id_t,
        method: rocprofiler_pc_sampling_method_t,
        unit: rocprofiler_pc_sampling_unit_t,
        interval: u64,
        buffer_id: rocprofiler_buffer_id_t,
        flags: c_int,
    ) -> rocprofiler_status_t;

    /// Calls `cb` with the ways in which the agent can sample.
    pub fn rocprofiler_query_pc_sampling_agent_configurations(
        agent_id: rocprofiler_agent_id_t,
        cb: rocprofiler_available_pc_sampling_configurations_cb_t,
        user_data: *mut c_void,
    ) -> rocprofiler_status_t;

    /// The enumerator's name, or NULL for an unknown value.
    pub fn rocprofiler_get_pc_sampling_instruction_type_name(
        instruction_type: rocprofiler_pc_sampling_instruction_type_t,
    ) -> *const c_char;

    /// The enumerator's name, or NULL for an unknown value.
    pub fn rocprofiler_get_pc_sampling_instruction_not_issued_reason_name(
        not_issued_reason: rocprofiler_pc_sampling_instruction_not_issued_reason_t,
    ) -> *const c_char;
}
