//! The signature of each event's callback, as the OpenMP specification gives it.

use core::ffi::{c_char, c_int, c_uint, c_void};

use crate::sdk::*;

pub type ompt_callback_buffer_request_t = Option<
    unsafe extern "C-unwind" fn(
        device_num: c_int,
        buffer: *mut *mut ompt_buffer_t,
        bytes: *mut usize,
    ),
>;

pub type ompt_callback_buffer_complete_t = Option<
    unsafe extern "C-unwind" fn(
        device_num: c_int,
        buffer: *mut ompt_buffer_t,
        bytes: usize,
        begin: ompt_buffer_cursor_t,
        buffer_owned: c_int,
    ),
>;

pub type ompt_callback_thread_begin_t =
    Option<unsafe extern "C-unwind" fn(thread_type: ompt_thread_t, thread_data: *mut ompt_data_t)>;

pub type ompt_callback_thread_end_t =
    Option<unsafe extern "C-unwind" fn(thread_data: *mut ompt_data_t)>;

pub type ompt_callback_parallel_begin_t = Option<
    unsafe extern "C-unwind" fn(
        encountering_task_data: *mut ompt_data_t,
        encountering_task_frame: *const ompt_frame_t,
        parallel_data: *mut ompt_data_t,
        requested_parallelism: c_uint,
        flags: c_int,
        codeptr_ra: *const c_void,
    ),
>;

pub type ompt_callback_parallel_end_t = Option<
    unsafe extern "C-unwind" fn(
        parallel_data: *mut ompt_data_t,
        encountering_task_data: *mut ompt_data_t,
        flags: c_int,
        codeptr_ra: *const c_void,
    ),
>;

pub type ompt_callback_work_t = Option<
    unsafe extern "C-unwind" fn(
        work_type: ompt_work_t,
        endpoint: ompt_scope_endpoint_t,
        parallel_data: *mut ompt_data_t,
        task_data: *mut ompt_data_t,
        count: u64,
        codeptr_ra: *const c_void,
    ),
>;

pub type ompt_callback_dispatch_t = Option<
    unsafe extern "C-unwind" fn(
        parallel_data: *mut ompt_data_t,
        task_data: *mut ompt_data_t,
        kind: ompt_dispatch_t,
        instance: ompt_data_t,
    ),
>;

pub type ompt_callback_task_create_t = Option<
    unsafe extern "C-unwind" fn(
        encountering_task_data: *mut ompt_data_t,
        encountering_task_frame: *const ompt_frame_t,
        new_task_data: *mut ompt_data_t,
        flags: c_int,
        has_dependences: c_int,
        codeptr_ra: *const c_void,
    ),
>;

pub type ompt_callback_dependences_t = Option<
    unsafe extern "C-unwind" fn(
        task_data: *mut ompt_data_t,
        deps: *const ompt_dependence_t,
        ndeps: c_int,
    ),
>;

pub type ompt_callback_task_dependence_t = Option<
    unsafe extern "C-unwind" fn(src_task_data: *mut ompt_data_t, sink_task_data: *mut ompt_data_t),
>;

pub type ompt_callback_task_schedule_t = Option<
    unsafe extern "C-unwind" fn(
        prior_task_data: *mut ompt_data_t,
        prior_task_status: ompt_task_status_t,
        next_task_data: *mut ompt_data_t,
    ),
>;

pub type ompt_callback_implicit_task_t = Option<
    unsafe extern "C-unwind" fn(
        endpoint: ompt_scope_endpoint_t,
        parallel_data: *mut ompt_data_t,
        task_data: *mut ompt_data_t,
        actual_parallelism: c_uint,
        index: c_uint,
        flags: c_int,
    ),
>;

pub type ompt_callback_masked_t = Option<
    unsafe extern "C-unwind" fn(
        endpoint: ompt_scope_endpoint_t,
        parallel_data: *mut ompt_data_t,
        task_data: *mut ompt_data_t,
        codeptr_ra: *const c_void,
    ),
>;

pub type ompt_callback_sync_region_t = Option<
    unsafe extern "C-unwind" fn(
        kind: ompt_sync_region_t,
        endpoint: ompt_scope_endpoint_t,
        parallel_data: *mut ompt_data_t,
        task_data: *mut ompt_data_t,
        codeptr_ra: *const c_void,
    ),
>;

pub type ompt_callback_mutex_acquire_t = Option<
    unsafe extern "C-unwind" fn(
        kind: ompt_mutex_t,
        hint: c_uint,
        r#impl: c_uint,
        wait_id: ompt_wait_id_t,
        codeptr_ra: *const c_void,
    ),
>;

pub type ompt_callback_mutex_t = Option<
    unsafe extern "C-unwind" fn(
        kind: ompt_mutex_t,
        wait_id: ompt_wait_id_t,
        codeptr_ra: *const c_void,
    ),
>;

pub type ompt_callback_nest_lock_t = Option<
    unsafe extern "C-unwind" fn(
        endpoint: ompt_scope_endpoint_t,
        wait_id: ompt_wait_id_t,
        codeptr_ra: *const c_void,
    ),
>;

pub type ompt_callback_flush_t =
    Option<unsafe extern "C-unwind" fn(thread_data: *mut ompt_data_t, codeptr_ra: *const c_void)>;

pub type ompt_callback_cancel_t = Option<
    unsafe extern "C-unwind" fn(
        task_data: *mut ompt_data_t,
        flags: c_int,
        codeptr_ra: *const c_void,
    ),
>;

pub type ompt_callback_device_initialize_t = Option<
    unsafe extern "C-unwind" fn(
        device_num: c_int,
        r#type: *const c_char,
        device: *mut ompt_device_t,
        lookup: ompt_function_lookup_t,
        documentation: *const c_char,
    ),
>;

pub type ompt_callback_device_finalize_t = Option<unsafe extern "C-unwind" fn(device_num: c_int)>;

pub type ompt_callback_device_load_t = Option<
    unsafe extern "C-unwind" fn(
        device_num: c_int,
        filename: *const c_char,
        offset_in_file: i64,
        vma_in_file: *mut c_void,
        bytes: usize,
        host_addr: *mut c_void,
        device_addr: *mut c_void,
        module_id: u64,
    ),
>;

pub type ompt_callback_device_unload_t =
    Option<unsafe extern "C-unwind" fn(device_num: c_int, module_id: u64)>;

pub type ompt_callback_target_data_op_emi_t = Option<
    unsafe extern "C-unwind" fn(
        endpoint: ompt_scope_endpoint_t,
        target_task_data: *mut ompt_data_t,
        target_data: *mut ompt_data_t,
        host_op_id: *mut ompt_id_t,
        optype: ompt_target_data_op_t,
        src_addr: *mut c_void,
        src_device_num: c_int,
        dest_addr: *mut c_void,
        dest_device_num: c_int,
        bytes: usize,
        codeptr_ra: *const c_void,
    ),
>;

pub type ompt_callback_target_data_op_t = Option<
    unsafe extern "C-unwind" fn(
        target_id: ompt_id_t,
        host_op_id: ompt_id_t,
        optype: ompt_target_data_op_t,
        src_addr: *mut c_void,
        src_device_num: c_int,
        dest_addr: *mut c_void,
        dest_device_num: c_int,
        bytes: usize,
        codeptr_ra: *const c_void,
    ),
>;

pub type ompt_callback_target_emi_t = Option<
    unsafe extern "C-unwind" fn(
        kind: ompt_target_t,
        endpoint: ompt_scope_endpoint_t,
        device_num: c_int,
        task_data: *mut ompt_data_t,
        target_task_data: *mut ompt_data_t,
        target_data: *mut ompt_data_t,
        codeptr_ra: *const c_void,
    ),
>;

pub type ompt_callback_target_t = Option<
    unsafe extern "C-unwind" fn(
        kind: ompt_target_t,
        endpoint: ompt_scope_endpoint_t,
        device_num: c_int,
        task_data: *mut ompt_data_t,
        target_id: ompt_id_t,
        codeptr_ra: *const c_void,
    ),
>;

pub type ompt_callback_target_map_emi_t = Option<
    unsafe extern "C-unwind" fn(
        target_data: *mut ompt_data_t,
        nitems: c_uint,
        host_addr: *mut *mut c_void,
        device_addr: *mut *mut c_void,
        bytes: *mut usize,
        mapping_flags: *mut c_uint,
        codeptr_ra: *const c_void,
    ),
>;

pub type ompt_callback_target_map_t = Option<
    unsafe extern "C-unwind" fn(
        target_id: ompt_id_t,
        nitems: c_uint,
        host_addr: *mut *mut c_void,
        device_addr: *mut *mut c_void,
        bytes: *mut usize,
        mapping_flags: *mut c_uint,
        codeptr_ra: *const c_void,
    ),
>;

pub type ompt_callback_target_submit_emi_t = Option<
    unsafe extern "C-unwind" fn(
        endpoint: ompt_scope_endpoint_t,
        target_data: *mut ompt_data_t,
        host_op_id: *mut ompt_id_t,
        requested_num_teams: c_uint,
    ),
>;

pub type ompt_callback_target_submit_t = Option<
    unsafe extern "C-unwind" fn(
        target_id: ompt_id_t,
        host_op_id: ompt_id_t,
        requested_num_teams: c_uint,
    ),
>;

pub type ompt_callback_control_tool_t = Option<
    unsafe extern "C-unwind" fn(
        command: u64,
        modifier: u64,
        arg: *mut c_void,
        codeptr_ra: *const c_void,
    ) -> c_int,
>;

pub type ompt_callback_error_t = Option<
    unsafe extern "C-unwind" fn(
        severity: ompt_severity_t,
        message: *const c_char,
        length: usize,
        codeptr_ra: *const c_void,
    ),
>;
