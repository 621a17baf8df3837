//! Records of a device trace, as the OpenMP specification gives them.

use core::ffi::{c_char, c_int, c_uint, c_void};

use crate::sdk::*;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ompt_record_abstract_t {
    pub rclass: ompt_record_native_t,
    pub r#type: *const c_char,
    pub start_time: ompt_device_time_t,
    pub end_time: ompt_device_time_t,
    pub hwid: ompt_hwid_t,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ompt_record_thread_begin_t {
    pub thread_type: ompt_thread_t,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ompt_record_parallel_begin_t {
    pub encountering_task_id: ompt_id_t,
    pub parallel_id: ompt_id_t,
    pub requested_parallelism: c_uint,
    pub flags: c_int,
    pub codeptr_ra: *const c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ompt_record_parallel_end_t {
    pub parallel_id: ompt_id_t,
    pub encountering_task_id: ompt_id_t,
    pub flags: c_int,
    pub codeptr_ra: *const c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ompt_record_work_t {
    pub work_type: ompt_work_t,
    pub endpoint: ompt_scope_endpoint_t,
    pub parallel_id: ompt_id_t,
    pub task_id: ompt_id_t,
    pub count: u64,
    pub codeptr_ra: *const c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ompt_record_dispatch_t {
    pub parallel_id: ompt_id_t,
    pub task_id: ompt_id_t,
    pub kind: ompt_dispatch_t,
    pub instance: ompt_data_t,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ompt_record_task_create_t {
    pub encountering_task_id: ompt_id_t,
    pub new_task_id: ompt_id_t,
    pub flags: c_int,
    pub has_dependences: c_int,
    pub codeptr_ra: *const c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ompt_record_dependences_t {
    pub task_id: ompt_id_t,
    pub dep: ompt_dependence_t,
    pub ndeps: c_int,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ompt_record_task_dependence_t {
    pub src_task_id: ompt_id_t,
    pub sink_task_id: ompt_id_t,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ompt_record_task_schedule_t {
    pub prior_task_id: ompt_id_t,
    pub prior_task_status: ompt_task_status_t,
    pub next_task_id: ompt_id_t,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ompt_record_implicit_task_t {
    pub endpoint: ompt_scope_endpoint_t,
    pub parallel_id: ompt_id_t,
    pub task_id: ompt_id_t,
    pub actual_parallelism: c_uint,
    pub index: c_uint,
    pub flags: c_int,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ompt_record_masked_t {
    pub endpoint: ompt_scope_endpoint_t,
    pub parallel_id: ompt_id_t,
    pub task_id: ompt_id_t,
    pub codeptr_ra: *const c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ompt_record_sync_region_t {
    pub kind: ompt_sync_region_t,
    pub endpoint: ompt_scope_endpoint_t,
    pub parallel_id: ompt_id_t,
    pub task_id: ompt_id_t,
    pub codeptr_ra: *const c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ompt_record_mutex_acquire_t {
    pub kind: ompt_mutex_t,
    pub hint: c_uint,
    pub r#impl: c_uint,
    pub wait_id: ompt_wait_id_t,
    pub codeptr_ra: *const c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ompt_record_mutex_t {
    pub kind: ompt_mutex_t,
    pub wait_id: ompt_wait_id_t,
    pub codeptr_ra: *const c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ompt_record_nest_lock_t {
    pub endpoint: ompt_scope_endpoint_t,
    pub wait_id: ompt_wait_id_t,
    pub codeptr_ra: *const c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ompt_record_flush_t {
    pub codeptr_ra: *const c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ompt_record_cancel_t {
    pub task_id: ompt_id_t,
    pub flags: c_int,
    pub codeptr_ra: *const c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ompt_record_target_data_op_t {
    pub host_op_id: ompt_id_t,
    pub optype: ompt_target_data_op_t,
    pub src_addr: *mut c_void,
    pub src_device_num: c_int,
    pub dest_addr: *mut c_void,
    pub dest_device_num: c_int,
    pub bytes: usize,
    pub end_time: ompt_device_time_t,
    pub codeptr_ra: *const c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ompt_record_target_t {
    pub kind: ompt_target_t,
    pub endpoint: ompt_scope_endpoint_t,
    pub device_num: c_int,
    pub task_id: ompt_id_t,
    pub target_id: ompt_id_t,
    pub codeptr_ra: *const c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ompt_record_target_map_t {
    pub target_id: ompt_id_t,
    pub nitems: c_uint,
    pub host_addr: *mut *mut c_void,
    pub device_addr: *mut *mut c_void,
    pub bytes: *mut usize,
    pub mapping_flags: *mut c_uint,
    pub codeptr_ra: *const c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ompt_record_target_kernel_t {
    pub host_op_id: ompt_id_t,
    pub requested_num_teams: c_uint,
    pub granted_num_teams: c_uint,
    pub end_time: ompt_device_time_t,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ompt_record_control_tool_t {
    pub command: u64,
    pub modifier: u64,
    pub codeptr_ra: *const c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ompt_record_error_t {
    pub severity: ompt_severity_t,
    pub message: *const c_char,
    pub length: usize,
    pub codeptr_ra: *const c_void,
}

/// An event in a device trace. `type` says which member of `record` is set.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ompt_record_ompt_t {
    pub r#type: ompt_callbacks_t,
    pub time: ompt_device_time_t,
    /// The thread that made the call.
    pub thread_id: ompt_id_t,
    pub target_id: ompt_id_t,
    pub record: OmptRecord,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub union OmptRecord {
    pub thread_begin: ompt_record_thread_begin_t,
    pub parallel_begin: ompt_record_parallel_begin_t,
    pub parallel_end: ompt_record_parallel_end_t,
    pub work: ompt_record_work_t,
    pub dispatch: ompt_record_dispatch_t,
    pub task_create: ompt_record_task_create_t,
    pub dependences: ompt_record_dependences_t,
    pub task_dependence: ompt_record_task_dependence_t,
    pub task_schedule: ompt_record_task_schedule_t,
    pub implicit_task: ompt_record_implicit_task_t,
    pub masked: ompt_record_masked_t,
    pub sync_region: ompt_record_sync_region_t,
    pub mutex_acquire: ompt_record_mutex_acquire_t,
    pub mutex: ompt_record_mutex_t,
    pub nest_lock: ompt_record_nest_lock_t,
    pub flush: ompt_record_flush_t,
    pub cancel: ompt_record_cancel_t,
    pub target: ompt_record_target_t,
    pub target_data_op: ompt_record_target_data_op_t,
    pub target_map: ompt_record_target_map_t,
    pub target_kernel: ompt_record_target_kernel_t,
    pub control_tool: ompt_record_control_tool_t,
}
