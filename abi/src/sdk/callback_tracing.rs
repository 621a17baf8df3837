//! Tracing by a callback on the thread where the operation happens.

use core::ffi::{c_char, c_int, c_void};

use crate::sdk::*;

c_enum! {
    /// Where a code object was loaded from.
    pub enum rocprofiler_code_object_storage_type_t {
        ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_NONE = 0,
        ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_FILE = 1,
        ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_MEMORY = 2,
        ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_LAST = 3,
    }
}

/// Payload of the marker kinds. `retval` is set in the exit phase.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct rocprofiler_callback_tracing_marker_api_data_t {
    /// Size of this struct in bytes; later releases may append fields.
    pub size: u64,
    pub args: rocprofiler_marker_api_args_t,
    pub retval: rocprofiler_marker_api_retval_t,
}

/// The id of no code object.
/// ```c
/// #define ROCPROFILER_CODE_OBJECT_ID_NONE ROCPROFILER_UINT64_C(0)
/// ```
pub const ROCPROFILER_CODE_OBJECT_ID_NONE: u64 = 0;

/// Payload of `ROCPROFILER_CODE_OBJECT_LOAD`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_callback_tracing_code_object_load_data_t {
    /// Size of this struct in bytes; later releases may append fields.
    pub size: u64,
    pub code_object_id: u64,
    /// The agent that it is loaded on. `rocp_agent` is the older name.
    /// ```c
    /// union {
    ///     rocprofiler_agent_id_t rocp_agent;
    ///     rocprofiler_agent_id_t agent_id;
    /// };
    /// ```
    pub agent_id: rocprofiler_agent_id_t,
    /// HSA's handle for the same agent.
    /// ```c
    /// hsa_agent_t hsa_agent;
    /// ```
    pub hsa_agent: u64,
    /// Where the ELF image is, as a `file://` or `memory://` URI.
    pub uri: *const c_char,
    pub load_base: u64,
    pub load_size: u64,
    /// Add this to an address in the ELF image to get the loaded address.
    pub load_delta: i64,
    pub storage_type: rocprofiler_code_object_storage_type_t,
    /// A file descriptor or a range of memory, as `storage_type` says.
    /// ```c
    /// union {
    ///     int storage_file;
    ///     struct {
    ///         uint64_t memory_base;
    ///         uint64_t memory_size;
    ///     };
    /// };
    /// ```
    pub memory_base: u64,
    /// ```c
    /// ```
    pub memory_size: u64,
}

/// Payload of `ROCPROFILER_CODE_OBJECT_DEVICE_KERNEL_SYMBOL_REGISTER`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t {
    /// Size of this struct in bytes; later releases may append fields.
    pub size: u64,
    pub kernel_id: u64,
    pub code_object_id: u64,
    /// Mangled, with the `.kd` suffix.
    pub kernel_name: *const c_char,
    /// The address of the kernel descriptor, as dispatch packets carry it.
    pub kernel_object: u64,
    pub kernarg_segment_size: u32,
    pub kernarg_segment_alignment: u32,
    /// Static LDS bytes for each workgroup.
    pub group_segment_size: u32,
    /// Static scratch bytes for each work-item.
    pub private_segment_size: u32,
    pub sgpr_count: u32,
    pub arch_vgpr_count: u32,
    pub accum_vgpr_count: u32,
    /// From the descriptor to the first instruction.
    pub kernel_code_entry_byte_offset: i64,
    /// Of the first instruction.
    pub kernel_address: rocprofiler_address_t,
}

/// Payload of `ROCPROFILER_CODE_OBJECT_HOST_KERNEL_SYMBOL_REGISTER`: what the program passed to
/// `__hipRegisterFunction` for a kernel.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_callback_tracing_code_object_host_kernel_symbol_register_data_t {
    /// Size of this struct in bytes; later releases may append fields.
    pub size: u64,
    pub host_function_id: u64,
    pub kernel_id: u64,
    pub code_object_id: u64,
    /// The address by which the program launches the kernel.
    pub host_function: rocprofiler_address_t,
    pub modules: rocprofiler_address_t,
    /// The kernel's mangled name.
    pub device_function: *const c_char,
    pub thread_limit: u32,
    pub thread_ids: rocprofiler_dim3_t,
    pub block_ids: rocprofiler_dim3_t,
    pub block_dims: rocprofiler_dim3_t,
    pub grid_dims: rocprofiler_dim3_t,
    pub workgroup_size: u64,
}

/// Payload of the kernel dispatch kind. The times are zero until the dispatch is complete.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_callback_tracing_kernel_dispatch_data_t {
    /// Size of this struct in bytes; later releases may append fields.
    pub size: u64,
    /// When it began, in nanoseconds.
    pub start_timestamp: rocprofiler_timestamp_t,
    /// When it ended, in nanoseconds.
    pub end_timestamp: rocprofiler_timestamp_t,
    pub dispatch_info: rocprofiler_kernel_dispatch_info_t,
}

/// Payload of the memory copy kind. The times are zero in the enter phase.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_callback_tracing_memory_copy_data_t {
    /// Size of this struct in bytes; later releases may append fields.
    pub size: u64,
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

/// Payload of the memory allocation kind.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_callback_tracing_memory_allocation_data_t {
    /// Size of this struct in bytes; later releases may append fields.
    pub size: u64,
    /// When it began, in nanoseconds.
    pub start_timestamp: rocprofiler_timestamp_t,
    /// When it ended, in nanoseconds.
    pub end_timestamp: rocprofiler_timestamp_t,
    pub agent_id: rocprofiler_agent_id_t,
    pub address: rocprofiler_address_t,
    /// In bytes.
    pub allocation_size: u64,
}

/// Payload of the scratch memory kind.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct rocprofiler_callback_tracing_scratch_memory_data_t {
    /// Size of this struct in bytes; later releases may append fields.
    pub size: u64,
    pub agent_id: rocprofiler_agent_id_t,
    pub queue_id: rocprofiler_queue_id_t,
    pub flags: rocprofiler_scratch_alloc_flag_t,
    /// Says which member of `args` is set.
    /// ```c
    /// hsa_amd_tool_event_kind_t args_kind;
    /// ```
    pub args_kind: u32,
    pub args: rocprofiler_scratch_memory_args_t,
}

/// Payload of the runtime initialisation kind.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_callback_tracing_runtime_initialization_data_t {
    /// Size of this struct in bytes; later releases may append fields.
    pub size: u64,
    /// 10000 * major + 100 * minor + patch.
    pub version: u64,
    /// How many times this runtime had started before.
    pub instance: u64,
}

/// Payload of the HIP stream kind.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_callback_tracing_hip_stream_data_t {
    /// Size of this struct in bytes; later releases may append fields.
    pub size: u64,
    pub stream_id: rocprofiler_stream_id_t,
    /// The `hipStream_t`.
    pub stream_value: rocprofiler_address_t,
}

/// Payload of the HIP graph kind.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_callback_tracing_hip_graph_data_t {
    /// Size of this struct in bytes; later releases may append fields.
    pub size: u64,
    pub graph_exec_id: rocprofiler_graph_exec_id_t,
    /// The `hipGraphExec_t`.
    pub graph_exec_value: rocprofiler_address_t,
}

/// Receives each phase of a traced operation. What it stores in `user_data` on entry is there again
/// on exit.
pub type rocprofiler_callback_tracing_cb_t = Option<
    unsafe extern "C-unwind" fn(
        record: rocprofiler_callback_tracing_record_t,
        user_data: *mut rocprofiler_user_data_t,
        callback_data: *mut c_void,
    ),
>;

/// Visits one kind. A result other than 0 ends the iteration.
pub type rocprofiler_callback_tracing_kind_cb_t = Option<
    unsafe extern "C-unwind" fn(
        kind: rocprofiler_callback_tracing_kind_t,
        data: *mut c_void,
    ) -> c_int,
>;

/// Visits one operation. A result other than 0 ends the iteration.
pub type rocprofiler_callback_tracing_kind_operation_cb_t = Option<
    unsafe extern "C-unwind" fn(
        kind: rocprofiler_callback_tracing_kind_t,
        operation: rocprofiler_tracing_operation_t,
        data: *mut c_void,
    ) -> c_int,
>;

/// Visits one argument. `arg_indirection_count` is its type's depth of pointers, and
/// `arg_dereference_count` how many were followed to make `arg_value_str`. A result other than 0
/// ends the iteration.
pub type rocprofiler_callback_tracing_operation_args_cb_t = Option<
    unsafe extern "C-unwind" fn(
        kind: rocprofiler_callback_tracing_kind_t,
        operation: rocprofiler_tracing_operation_t,
        arg_number: u32,
        arg_value_addr: *const c_void,
        arg_indirection_count: i32,
        arg_type: *const c_char,
        arg_name: *const c_char,
        arg_value_str: *const c_char,
        arg_dereference_count: i32,
        data: *mut c_void,
    ) -> c_int,
>;

unsafe extern "C-unwind" {
    /// Has `callback` called for the given operations of a kind, or for all of them if none is
    /// given. A context takes each kind once, from the tool's `initialize` function.
    pub fn rocprofiler_configure_callback_tracing_service(
        context_id: rocprofiler_context_id_t,
        kind: rocprofiler_callback_tracing_kind_t,
        operations: *const rocprofiler_tracing_operation_t,
        operations_count: usize,
        callback: rocprofiler_callback_tracing_cb_t,
        callback_args: *mut c_void,
    ) -> rocprofiler_status_t;

    /// Gives the static name of a kind, and its length. Either output may be NULL.
    pub fn rocprofiler_query_callback_tracing_kind_name(
        kind: rocprofiler_callback_tracing_kind_t,
        name: *mut *const c_char,
        name_len: *mut u64,
    ) -> rocprofiler_status_t;

    /// Gives the static name of an operation, and its length. Either output may be NULL.
    pub fn rocprofiler_query_callback_tracing_kind_operation_name(
        kind: rocprofiler_callback_tracing_kind_t,
        operation: rocprofiler_tracing_operation_t,
        name: *mut *const c_char,
        name_len: *mut u64,
    ) -> rocprofiler_status_t;

    /// Visits every callback kind.
    pub fn rocprofiler_iterate_callback_tracing_kinds(
        callback: rocprofiler_callback_tracing_kind_cb_t,
        data: *mut c_void,
    ) -> rocprofiler_status_t;

    /// Visits every operation of a kind.
    pub fn rocprofiler_iterate_callback_tracing_kind_operations(
        kind: rocprofiler_callback_tracing_kind_t,
        callback: rocprofiler_callback_tracing_kind_operation_cb_t,
        data: *mut c_void,
    ) -> rocprofiler_status_t;

    /// Visits the arguments of the call that a callback is handling, following at most
    /// `max_dereference_count` pointers in each. On entry, output arguments point to nothing
    /// meaningful yet: pass 1 there.
    pub fn rocprofiler_iterate_callback_tracing_kind_operation_args(
        record: rocprofiler_callback_tracing_record_t,
        callback: rocprofiler_callback_tracing_operation_args_cb_t,
        max_dereference_count: i32,
        user_data: *mut c_void,
    ) -> rocprofiler_status_t;
}
