//! Tracing into a buffer, with one record for each finished operation.

use core::ffi::{c_char, c_int, c_void};

use crate::sdk::*;

/// A call to HSA.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_buffer_tracing_hsa_api_record_t {
    /// Size of this struct in bytes; later releases may append fields.
    pub size: u64,
    pub kind: rocprofiler_buffer_tracing_kind_t,
    pub operation: rocprofiler_tracing_operation_t,
    pub correlation_id: rocprofiler_correlation_id_t,
    /// When it began, in nanoseconds.
    pub start_timestamp: rocprofiler_timestamp_t,
    /// When it ended, in nanoseconds.
    pub end_timestamp: rocprofiler_timestamp_t,
    /// The thread that made the call.
    pub thread_id: rocprofiler_thread_id_t,
}

/// A call to HIP.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_buffer_tracing_hip_api_record_t {
    /// Size of this struct in bytes; later releases may append fields.
    pub size: u64,
    pub kind: rocprofiler_buffer_tracing_kind_t,
    pub operation: rocprofiler_tracing_operation_t,
    pub correlation_id: rocprofiler_correlation_id_t,
    /// When it began, in nanoseconds.
    pub start_timestamp: rocprofiler_timestamp_t,
    /// When it ended, in nanoseconds.
    pub end_timestamp: rocprofiler_timestamp_t,
    /// The thread that made the call.
    pub thread_id: rocprofiler_thread_id_t,
}

/// A call to roctx, or a whole range. The text is available only by callback.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_buffer_tracing_marker_api_record_t {
    /// Size of this struct in bytes; later releases may append fields.
    pub size: u64,
    pub kind: rocprofiler_buffer_tracing_kind_t,
    pub operation: rocprofiler_tracing_operation_t,
    pub correlation_id: rocprofiler_correlation_id_t,
    /// When it began, in nanoseconds.
    pub start_timestamp: rocprofiler_timestamp_t,
    /// When it ended, in nanoseconds.
    pub end_timestamp: rocprofiler_timestamp_t,
    /// The thread that made the call.
    pub thread_id: rocprofiler_thread_id_t,
}

/// A call to RCCL.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_buffer_tracing_rccl_api_record_t {
    /// Size of this struct in bytes; later releases may append fields.
    pub size: u64,
    pub kind: rocprofiler_buffer_tracing_kind_t,
    pub operation: rocprofiler_tracing_operation_t,
    pub correlation_id: rocprofiler_correlation_id_t,
    /// When it began, in nanoseconds.
    pub start_timestamp: rocprofiler_timestamp_t,
    /// When it ended, in nanoseconds.
    pub end_timestamp: rocprofiler_timestamp_t,
    /// The thread that made the call.
    pub thread_id: rocprofiler_thread_id_t,
}

/// A call to rocDecode.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_buffer_tracing_rocdecode_api_record_t {
    /// Size of this struct in bytes; later releases may append fields.
    pub size: u64,
    pub kind: rocprofiler_buffer_tracing_kind_t,
    /// ```c
    /// rocprofiler_rocdecode_api_id_t operation;
    /// ```
    pub operation: rocprofiler_tracing_operation_t,
    pub correlation_id: rocprofiler_correlation_id_t,
    /// When it began, in nanoseconds.
    pub start_timestamp: rocprofiler_timestamp_t,
    /// When it ended, in nanoseconds.
    pub end_timestamp: rocprofiler_timestamp_t,
    /// The thread that made the call.
    pub thread_id: rocprofiler_thread_id_t,
}

/// A call to rocJPEG.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_buffer_tracing_rocjpeg_api_record_t {
    /// Size of this struct in bytes; later releases may append fields.
    pub size: u64,
    pub kind: rocprofiler_buffer_tracing_kind_t,
    pub operation: rocprofiler_tracing_operation_t,
    pub correlation_id: rocprofiler_correlation_id_t,
    /// When it began, in nanoseconds.
    pub start_timestamp: rocprofiler_timestamp_t,
    /// When it ended, in nanoseconds.
    pub end_timestamp: rocprofiler_timestamp_t,
    /// The thread that made the call.
    pub thread_id: rocprofiler_thread_id_t,
}

/// Details of an OpenMP target region.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_buffer_tracing_ompt_target_t {
    /// An `ompt_target_t`.
    pub kind: i32,
    pub device_num: i32,
    pub task_id: u64,
    pub target_id: u64,
    /// The return address in the program.
    pub codeptr_ra: *const c_void,
}

/// Details of an OpenMP data operation on a device.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_buffer_tracing_ompt_target_data_op_t {
    pub host_op_id: u64,
    /// An `ompt_target_data_op_t`.
    pub optype: i32,
    pub src_device_num: i32,
    pub dst_device_num: i32,
    pub reserved: i32,
    pub bytes: u64,
    pub codeptr_ra: *const c_void,
}

/// Details of an OpenMP kernel submission.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_buffer_tracing_ompt_target_kernel_t {
    pub host_op_id: u64,
    pub device_num: i32,
    pub requested_num_teams: u32,
}

/// An OpenMP event. Only the three target operations have details.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct rocprofiler_buffer_tracing_ompt_record_t {
    /// Size of this struct in bytes; later releases may append fields.
    pub size: u64,
    pub kind: rocprofiler_buffer_tracing_kind_t,
    pub operation: rocprofiler_tracing_operation_t,
    pub correlation_id: rocprofiler_correlation_id_t,
    /// When it began, in nanoseconds.
    pub start_timestamp: rocprofiler_timestamp_t,
    /// When it ended, in nanoseconds.
    pub end_timestamp: rocprofiler_timestamp_t,
    /// The thread that made the call.
    pub thread_id: rocprofiler_thread_id_t,
    pub anonymous: OmptRecordDetails,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub union OmptRecordDetails {
    pub target: rocprofiler_buffer_tracing_ompt_target_t,
    pub target_data_op: rocprofiler_buffer_tracing_ompt_target_data_op_t,
    pub target_kernel: rocprofiler_buffer_tracing_ompt_target_kernel_t,
    pub reserved: [u64; 5],
}

/// A finished asynchronous copy.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_buffer_tracing_memory_copy_record_t {
    /// Size of this struct in bytes; later releases may append fields.
    pub size: u64,
    pub kind: rocprofiler_buffer_tracing_kind_t,
    pub operation: rocprofiler_memory_copy_operation_t,
    pub correlation_id: rocprofiler_async_correlation_id_t,
    /// The thread that made the call.
    pub thread_id: rocprofiler_thread_id_t,
    /// When it began, in nanoseconds.
    pub start_timestamp: rocprofiler_timestamp_t,
    /// When it ended, in nanoseconds.
    pub end_timestamp: rocprofiler_timestamp_t,
    pub dst_agent_id: rocprofiler_agent_id_t,
    pub src_agent_id: rocprofiler_agent_id_t,
    pub bytes: u64,
    pub dst_address: rocprofiler_address_t,
    pub src_address: rocprofiler_address_t,
}

/// An allocation or a release of memory through HSA.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_buffer_tracing_memory_allocation_record_t {
    /// Size of this struct in bytes; later releases may append fields.
    pub size: u64,
    pub kind: rocprofiler_buffer_tracing_kind_t,
    pub operation: rocprofiler_memory_allocation_operation_t,
    pub correlation_id: rocprofiler_correlation_id_t,
    /// The thread that made the call.
    pub thread_id: rocprofiler_thread_id_t,
    /// When it began, in nanoseconds.
    pub start_timestamp: rocprofiler_timestamp_t,
    /// When it ended, in nanoseconds.
    pub end_timestamp: rocprofiler_timestamp_t,
    pub agent_id: rocprofiler_agent_id_t,
    pub address: rocprofiler_address_t,
    /// In bytes.
    pub allocation_size: u64,
}

/// A finished kernel.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_buffer_tracing_kernel_dispatch_record_t {
    /// Size of this struct in bytes; later releases may append fields.
    pub size: u64,
    pub kind: rocprofiler_buffer_tracing_kind_t,
    pub operation: rocprofiler_kernel_dispatch_operation_t,
    pub correlation_id: rocprofiler_async_correlation_id_t,
    /// The thread that made the call.
    pub thread_id: rocprofiler_thread_id_t,
    /// When it began, in nanoseconds.
    pub start_timestamp: rocprofiler_timestamp_t,
    /// When it ended, in nanoseconds.
    pub end_timestamp: rocprofiler_timestamp_t,
    pub dispatch_info: rocprofiler_kernel_dispatch_info_t,
}

/// A change to a queue's scratch memory.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_buffer_tracing_scratch_memory_record_t {
    /// Size of this struct in bytes; later releases may append fields.
    pub size: u64,
    pub kind: rocprofiler_buffer_tracing_kind_t,
    pub operation: rocprofiler_scratch_memory_operation_t,
    pub correlation_id: rocprofiler_correlation_id_t,
    pub agent_id: rocprofiler_agent_id_t,
    pub queue_id: rocprofiler_queue_id_t,
    /// The thread that made the call.
    pub thread_id: rocprofiler_thread_id_t,
    /// When it began, in nanoseconds.
    pub start_timestamp: rocprofiler_timestamp_t,
    /// When it ended, in nanoseconds.
    pub end_timestamp: rocprofiler_timestamp_t,
    pub flags: rocprofiler_scratch_alloc_flag_t,
    /// In bytes.
    pub allocation_size: u64,
}

/// Says that no later record will carry this correlation id.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_buffer_tracing_correlation_id_retirement_record_t {
    /// Size of this struct in bytes; later releases may append fields.
    pub size: u64,
    pub kind: rocprofiler_buffer_tracing_kind_t,
    /// When it happened, in nanoseconds.
    pub timestamp: rocprofiler_timestamp_t,
    pub internal_correlation_id: u64,
}

/// A runtime has started.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_buffer_tracing_runtime_initialization_record_t {
    /// Size of this struct in bytes; later releases may append fields.
    pub size: u64,
    pub kind: rocprofiler_buffer_tracing_kind_t,
    pub operation: rocprofiler_runtime_initialization_operation_t,
    pub correlation_id: rocprofiler_correlation_id_t,
    /// The thread that made the call.
    pub thread_id: rocprofiler_thread_id_t,
    /// When it happened, in nanoseconds.
    pub timestamp: rocprofiler_timestamp_t,
    /// 10000 * major + 100 * minor + patch.
    pub version: u64,
    /// How many times this runtime had started before.
    pub instance: u64,
}

/// One launch of a HIP graph.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_buffer_tracing_hip_graph_record_t {
    /// Size of this struct in bytes; later releases may append fields.
    pub size: u64,
    pub kind: rocprofiler_buffer_tracing_kind_t,
    pub operation: rocprofiler_hip_graph_operation_t,
    pub correlation_id: rocprofiler_correlation_id_t,
    /// The thread that made the call.
    pub thread_id: rocprofiler_thread_id_t,
    /// When the launch call began, in nanoseconds.
    pub start_timestamp: rocprofiler_timestamp_t,
    /// When it returned, in nanoseconds.
    pub end_timestamp: rocprofiler_timestamp_t,
    pub agent_id: rocprofiler_agent_id_t,
    pub queue_id: rocprofiler_queue_id_t,
    pub graph_exec_id: rocprofiler_graph_exec_id_t,
    pub kernel_dispatch_count: u64,
}

/// Visits one kind. A result other than 0 ends the iteration.
pub type rocprofiler_buffer_tracing_kind_cb_t = Option<
    unsafe extern "C-unwind" fn(
        kind: rocprofiler_buffer_tracing_kind_t,
        data: *mut c_void,
    ) -> c_int,
>;

/// Visits one operation. A result other than 0 ends the iteration.
pub type rocprofiler_buffer_tracing_kind_operation_cb_t = Option<
    unsafe extern "C-unwind" fn(
        kind: rocprofiler_buffer_tracing_kind_t,
        operation: rocprofiler_tracing_operation_t,
        data: *mut c_void,
    ) -> c_int,
>;

/// Visits one argument. `arg_indirection_count` is its type's depth of pointers. A result other
/// than 0 ends the iteration.
pub type rocprofiler_buffer_tracing_operation_args_cb_t = Option<
    unsafe extern "C-unwind" fn(
        kind: rocprofiler_buffer_tracing_kind_t,
        operation: rocprofiler_tracing_operation_t,
        arg_number: u32,
        arg_value_addr: *const c_void,
        arg_indirection_count: i32,
        arg_type: *const c_char,
        arg_name: *const c_char,
        arg_value_str: *const c_char,
        data: *mut c_void,
    ) -> c_int,
>;

unsafe extern "C-unwind" {
    /// Records the given operations of a kind, or all of them if none is given. A context takes
    /// each kind once, from the tool's `initialize` function.
    pub fn rocprofiler_configure_buffer_tracing_service(
        context_id: rocprofiler_context_id_t,
        kind: rocprofiler_buffer_tracing_kind_t,
        operations: *const rocprofiler_tracing_operation_t,
        operations_count: usize,
        buffer_id: rocprofiler_buffer_id_t,
    ) -> rocprofiler_status_t;

    /// Gives the static name of a kind, and its length. Either output may be NULL.
    pub fn rocprofiler_query_buffer_tracing_kind_name(
        kind: rocprofiler_buffer_tracing_kind_t,
        name: *mut *const c_char,
        name_len: *mut u64,
    ) -> rocprofiler_status_t;

    /// Gives the static name of an operation, and its length. Either output may be NULL.
    pub fn rocprofiler_query_buffer_tracing_kind_operation_name(
        kind: rocprofiler_buffer_tracing_kind_t,
        operation: rocprofiler_tracing_operation_t,
        name: *mut *const c_char,
        name_len: *mut u64,
    ) -> rocprofiler_status_t;

    /// Visits every buffer kind.
    pub fn rocprofiler_iterate_buffer_tracing_kinds(
        callback: rocprofiler_buffer_tracing_kind_cb_t,
        data: *mut c_void,
    ) -> rocprofiler_status_t;

    /// Visits every operation of a kind.
    pub fn rocprofiler_iterate_buffer_tracing_kind_operations(
        kind: rocprofiler_buffer_tracing_kind_t,
        callback: rocprofiler_buffer_tracing_kind_operation_cb_t,
        data: *mut c_void,
    ) -> rocprofiler_status_t;

    /// Visits the arguments kept in a record of an `_EXT` kind.
    pub fn rocprofiler_iterate_buffer_tracing_record_args(
        record: rocprofiler_record_header_t,
        callback: rocprofiler_buffer_tracing_operation_args_cb_t,
        user_data: *mut c_void,
    ) -> rocprofiler_status_t;
}
