//! The signature of each entry point that a lookup function finds.

use core::ffi::{c_char, c_int, c_uint, c_void};

use crate::sdk::*;

pub type ompt_get_unique_id_t = Option<unsafe extern "C-unwind" fn() -> u64>;

pub type ompt_enumerate_states_t = Option<
    unsafe extern "C-unwind" fn(
        current_state: c_int,
        next_state: *mut c_int,
        next_state_name: *mut *const c_char,
    ) -> c_int,
>;

pub type ompt_enumerate_mutex_impls_t = Option<
    unsafe extern "C-unwind" fn(
        current_impl: c_int,
        next_impl: *mut c_int,
        next_impl_name: *mut *const c_char,
    ) -> c_int,
>;

pub type ompt_set_callback_t = Option<
    unsafe extern "C-unwind" fn(
        event: ompt_callbacks_t,
        callback: ompt_callback_t,
    ) -> ompt_set_result_t,
>;

pub type ompt_get_callback_t = Option<
    unsafe extern "C-unwind" fn(event: ompt_callbacks_t, callback: *mut ompt_callback_t) -> c_int,
>;

pub type ompt_get_thread_data_t = Option<unsafe extern "C-unwind" fn() -> *mut ompt_data_t>;

pub type ompt_get_num_procs_t = Option<unsafe extern "C-unwind" fn() -> c_int>;

pub type ompt_get_num_places_t = Option<unsafe extern "C-unwind" fn() -> c_int>;

pub type ompt_get_place_proc_ids_t = Option<
    unsafe extern "C-unwind" fn(place_num: c_int, ids_size: c_int, ids: *mut c_int) -> c_int,
>;

pub type ompt_get_place_num_t = Option<unsafe extern "C-unwind" fn() -> c_int>;

pub type ompt_get_partition_place_nums_t =
    Option<unsafe extern "C-unwind" fn(place_nums_size: c_int, place_nums: *mut c_int) -> c_int>;

pub type ompt_get_proc_id_t = Option<unsafe extern "C-unwind" fn() -> c_int>;

pub type ompt_get_state_t =
    Option<unsafe extern "C-unwind" fn(wait_id: *mut ompt_wait_id_t) -> c_int>;

pub type ompt_get_parallel_info_t = Option<
    unsafe extern "C-unwind" fn(
        ancestor_level: c_int,
        parallel_data: *mut *mut ompt_data_t,
        team_size: *mut c_int,
    ) -> c_int,
>;

pub type ompt_get_task_info_t = Option<
    unsafe extern "C-unwind" fn(
        ancestor_level: c_int,
        flags: *mut c_int,
        task_data: *mut *mut ompt_data_t,
        task_frame: *mut *mut ompt_frame_t,
        parallel_data: *mut *mut ompt_data_t,
        thread_num: *mut c_int,
    ) -> c_int,
>;

pub type ompt_get_task_memory_t = Option<
    unsafe extern "C-unwind" fn(addr: *mut *mut c_void, size: *mut usize, block: c_int) -> c_int,
>;

pub type ompt_get_target_info_t = Option<
    unsafe extern "C-unwind" fn(
        device_num: *mut u64,
        target_id: *mut ompt_id_t,
        host_op_id: *mut ompt_id_t,
    ) -> c_int,
>;

pub type ompt_get_num_devices_t = Option<unsafe extern "C-unwind" fn() -> c_int>;

pub type ompt_finalize_tool_t = Option<unsafe extern "C-unwind" fn()>;

pub type ompt_get_device_num_procs_t =
    Option<unsafe extern "C-unwind" fn(device: *mut ompt_device_t) -> c_int>;

pub type ompt_get_device_time_t =
    Option<unsafe extern "C-unwind" fn(device: *mut ompt_device_t) -> ompt_device_time_t>;

pub type ompt_translate_time_t = Option<
    unsafe extern "C-unwind" fn(device: *mut ompt_device_t, time: ompt_device_time_t) -> f64,
>;

pub type ompt_set_trace_ompt_t = Option<
    unsafe extern "C-unwind" fn(
        device: *mut ompt_device_t,
        enable: c_uint,
        etype: c_uint,
    ) -> ompt_set_result_t,
>;

pub type ompt_set_trace_native_t = Option<
    unsafe extern "C-unwind" fn(
        device: *mut ompt_device_t,
        enable: c_int,
        flags: c_int,
    ) -> ompt_set_result_t,
>;

pub type ompt_start_trace_t = Option<
    unsafe extern "C-unwind" fn(
        device: *mut ompt_device_t,
        request: ompt_callback_buffer_request_t,
        complete: ompt_callback_buffer_complete_t,
    ) -> c_int,
>;

pub type ompt_pause_trace_t =
    Option<unsafe extern "C-unwind" fn(device: *mut ompt_device_t, begin_pause: c_int) -> c_int>;

pub type ompt_flush_trace_t =
    Option<unsafe extern "C-unwind" fn(device: *mut ompt_device_t) -> c_int>;

pub type ompt_stop_trace_t =
    Option<unsafe extern "C-unwind" fn(device: *mut ompt_device_t) -> c_int>;

pub type ompt_advance_buffer_cursor_t = Option<
    unsafe extern "C-unwind" fn(
        device: *mut ompt_device_t,
        buffer: *mut ompt_buffer_t,
        size: usize,
        current: ompt_buffer_cursor_t,
        next: *mut ompt_buffer_cursor_t,
    ) -> c_int,
>;

pub type ompt_get_record_type_t = Option<
    unsafe extern "C-unwind" fn(
        buffer: *mut ompt_buffer_t,
        current: ompt_buffer_cursor_t,
    ) -> ompt_record_t,
>;

pub type ompt_get_record_native_t = Option<
    unsafe extern "C-unwind" fn(
        buffer: *mut ompt_buffer_t,
        current: ompt_buffer_cursor_t,
        host_op_id: *mut ompt_id_t,
    ) -> *mut c_void,
>;

pub type ompt_get_record_abstract_t =
    Option<unsafe extern "C-unwind" fn(native_record: *mut c_void) -> *mut ompt_record_abstract_t>;

pub type ompt_get_record_ompt_t = Option<
    unsafe extern "C-unwind" fn(
        buffer: *mut ompt_buffer_t,
        current: ompt_buffer_cursor_t,
    ) -> *mut ompt_record_ompt_t,
>;
