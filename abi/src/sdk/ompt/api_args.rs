//! Arguments of OpenMP events.

use core::ffi::{c_char, c_int, c_uint, c_void};

use crate::sdk::*;

/// The runtime's inquiry functions.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_ompt_callback_functions_t {
    pub ompt_enumerate_states: ompt_enumerate_states_t,
    pub ompt_enumerate_mutex_impls: ompt_enumerate_mutex_impls_t,
    pub ompt_get_thread_data: ompt_get_thread_data_t,
    pub ompt_get_num_places: ompt_get_num_places_t,
    pub ompt_get_place_proc_ids: ompt_get_place_proc_ids_t,
    pub ompt_get_place_num: ompt_get_place_num_t,
    pub ompt_get_partition_place_nums: ompt_get_partition_place_nums_t,
    pub ompt_get_proc_id: ompt_get_proc_id_t,
    pub ompt_get_state: ompt_get_state_t,
    pub ompt_get_parallel_info: ompt_get_parallel_info_t,
    pub ompt_get_task_info: ompt_get_task_info_t,
    pub ompt_get_task_memory: ompt_get_task_memory_t,
    pub ompt_get_num_devices: ompt_get_num_devices_t,
    pub ompt_get_num_procs: ompt_get_num_procs_t,
    pub ompt_get_target_info: ompt_get_target_info_t,
    pub ompt_get_unique_id: ompt_get_unique_id_t,
}

/// Stands for no arguments, since C has no empty struct.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_ompt_no_args {
    pub empty: c_char,
}

/// An event's arguments, in the member named after the operation.
#[repr(C)]
#[derive(Clone, Copy)]
pub union rocprofiler_ompt_args_t {
    pub thread_begin: OmptThreadBegin,
    pub thread_end: OmptThreadEnd,
    pub parallel_begin: OmptParallelBegin,
    pub parallel_end: OmptParallelEnd,
    pub task_create: OmptTaskCreate,
    pub task_schedule: OmptTaskSchedule,
    pub implicit_task: OmptImplicitTask,
    pub device_initialize: OmptDeviceInitialize,
    pub device_finalize: OmptDeviceFinalize,
    pub device_load: OmptDeviceLoad,
    pub sync_region_wait: OmptSyncRegionWait,
    pub mutex_released: OmptMutexReleased,
    pub dependences: OmptDependences,
    pub task_dependence: OmptTaskDependence,
    pub work: OmptWork,
    pub masked: OmptMasked,
    pub sync_region: OmptSyncRegion,
    pub lock_init: OmptLockInit,
    pub lock_destroy: OmptLockDestroy,
    pub mutex_acquire: OmptMutexAcquire,
    pub mutex_acquired: OmptMutexAcquired,
    pub nest_lock: OmptNestLock,
    pub flush: OmptFlush,
    pub cancel: OmptCancel,
    pub reduction: OmptReduction,
    pub dispatch: OmptDispatch,
    pub target_emi: OmptTargetEmi,
    pub target_data_op_emi: OmptTargetDataOpEmi,
    pub target_submit_emi: OmptTargetSubmitEmi,
    pub error: OmptError,
    pub callback_functions: rocprofiler_ompt_callback_functions_t,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct OmptThreadBegin {
    pub thread_type: ompt_thread_t,
    pub thread_data: *mut ompt_data_t,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct OmptThreadEnd {
    pub thread_data: *mut ompt_data_t,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct OmptParallelBegin {
    pub encountering_task_data: *mut ompt_data_t,
    pub encountering_task_frame: *const ompt_frame_t,
    pub parallel_data: *mut ompt_data_t,
    pub requested_parallelism: c_uint,
    pub flags: c_int,
    pub codeptr_ra: *const c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct OmptParallelEnd {
    pub parallel_data: *mut ompt_data_t,
    pub encountering_task_data: *mut ompt_data_t,
    pub flags: c_int,
    pub codeptr_ra: *const c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct OmptTaskCreate {
    pub encountering_task_data: *mut ompt_data_t,
    pub encountering_task_frame: *const ompt_frame_t,
    pub new_task_data: *mut ompt_data_t,
    pub flags: c_int,
    pub has_dependences: c_int,
    pub codeptr_ra: *const c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct OmptTaskSchedule {
    pub prior_task_data: *mut ompt_data_t,
    pub prior_task_status: ompt_task_status_t,
    pub next_task_data: *mut ompt_data_t,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct OmptImplicitTask {
    pub endpoint: ompt_scope_endpoint_t,
    pub parallel_data: *mut ompt_data_t,
    pub task_data: *mut ompt_data_t,
    pub actual_parallelism: c_uint,
    pub index: c_uint,
    pub flags: c_int,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct OmptDeviceInitialize {
    pub device_num: c_int,
    pub r#type: *const c_char,
    pub device: *mut ompt_device_t,
    pub lookup: ompt_function_lookup_t,
    pub documentation: *const c_char,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct OmptDeviceFinalize {
    pub device_num: c_int,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct OmptDeviceLoad {
    pub device_num: c_int,
    pub filename: *const c_char,
    pub offset_in_file: i64,
    pub vma_in_file: *mut c_void,
    pub bytes: usize,
    pub host_addr: *mut c_void,
    pub device_addr: *mut c_void,
    pub module_id: u64,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct OmptSyncRegionWait {
    pub kind: ompt_sync_region_t,
    pub endpoint: ompt_scope_endpoint_t,
    pub parallel_data: *mut ompt_data_t,
    pub task_data: *mut ompt_data_t,
    pub codeptr_ra: *const c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct OmptMutexReleased {
    pub kind: ompt_mutex_t,
    pub wait_id: ompt_wait_id_t,
    pub codeptr_ra: *const c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct OmptDependences {
    pub task_data: *mut ompt_data_t,
    pub deps: *const ompt_dependence_t,
    pub ndeps: c_int,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct OmptTaskDependence {
    pub src_task_data: *mut ompt_data_t,
    pub sink_task_data: *mut ompt_data_t,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct OmptWork {
    pub work_type: ompt_work_t,
    pub endpoint: ompt_scope_endpoint_t,
    pub parallel_data: *mut ompt_data_t,
    pub task_data: *mut ompt_data_t,
    pub count: u64,
    pub codeptr_ra: *const c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct OmptMasked {
    pub endpoint: ompt_scope_endpoint_t,
    pub parallel_data: *mut ompt_data_t,
    pub task_data: *mut ompt_data_t,
    pub codeptr_ra: *const c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct OmptSyncRegion {
    pub kind: ompt_sync_region_t,
    pub endpoint: ompt_scope_endpoint_t,
    pub parallel_data: *mut ompt_data_t,
    pub task_data: *mut ompt_data_t,
    pub codeptr_ra: *const c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct OmptLockInit {
    pub kind: ompt_mutex_t,
    pub hint: c_uint,
    pub r#impl: c_uint,
    pub wait_id: ompt_wait_id_t,
    pub codeptr_ra: *const c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct OmptLockDestroy {
    pub kind: ompt_mutex_t,
    pub wait_id: ompt_wait_id_t,
    pub codeptr_ra: *const c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct OmptMutexAcquire {
    pub kind: ompt_mutex_t,
    pub hint: c_uint,
    pub r#impl: c_uint,
    pub wait_id: ompt_wait_id_t,
    pub codeptr_ra: *const c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct OmptMutexAcquired {
    pub kind: ompt_mutex_t,
    pub wait_id: ompt_wait_id_t,
    pub codeptr_ra: *const c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct OmptNestLock {
    pub endpoint: ompt_scope_endpoint_t,
    pub wait_id: ompt_wait_id_t,
    pub codeptr_ra: *const c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct OmptFlush {
    pub thread_data: *mut ompt_data_t,
    pub codeptr_ra: *const c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct OmptCancel {
    pub task_data: *mut ompt_data_t,
    pub flags: c_int,
    pub codeptr_ra: *const c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct OmptReduction {
    pub kind: ompt_sync_region_t,
    pub endpoint: ompt_scope_endpoint_t,
    pub parallel_data: *mut ompt_data_t,
    pub task_data: *mut ompt_data_t,
    pub codeptr_ra: *const c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct OmptDispatch {
    pub parallel_data: *mut ompt_data_t,
    pub task_data: *mut ompt_data_t,
    pub kind: ompt_dispatch_t,
    pub instance: ompt_data_t,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct OmptTargetEmi {
    pub kind: ompt_target_t,
    pub endpoint: ompt_scope_endpoint_t,
    pub device_num: c_int,
    pub task_data: *mut ompt_data_t,
    pub target_task_data: *mut ompt_data_t,
    pub target_data: *mut ompt_data_t,
    pub codeptr_ra: *const c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct OmptTargetDataOpEmi {
    pub endpoint: ompt_scope_endpoint_t,
    pub target_task_data: *mut ompt_data_t,
    pub target_data: *mut ompt_data_t,
    pub host_op_id: *mut ompt_data_t,
    pub optype: ompt_target_data_op_t,
    pub src_address: *mut c_void,
    pub src_device_num: c_int,
    pub dst_address: *mut c_void,
    pub dst_device_num: c_int,
    pub bytes: usize,
    pub codeptr_ra: *const c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct OmptTargetSubmitEmi {
    pub endpoint: ompt_scope_endpoint_t,
    pub target_data: *mut ompt_data_t,
    pub host_op_id: *mut ompt_data_t,
    pub requested_num_teams: c_uint,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct OmptError {
    pub severity: ompt_severity_t,
    pub message: *const c_char,
    pub length: usize,
    pub codeptr_ra: *const c_void,
}
