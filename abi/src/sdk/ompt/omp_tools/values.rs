//! Ids and data that the OpenMP tool interface passes around.

use core::ffi::{c_char, c_int, c_void};

use crate::sdk::*;

pub type ompt_id_t = u64;

pub type ompt_device_time_t = u64;

pub type ompt_buffer_cursor_t = u64;

pub type ompt_hwid_t = u64;

pub type ompt_wait_id_t = u64;

pub type ompt_device_t = c_void;

pub type ompt_buffer_t = c_void;

/// Eight bytes that the runtime keeps for the tool with each thread, region and task.
#[repr(C)]
#[derive(Clone, Copy)]
pub union ompt_data_t {
    pub value: u64,
    pub ptr: *mut c_void,
}

/// Where a task's part of the stack begins and ends.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ompt_frame_t {
    pub exit_frame: ompt_data_t,
    pub enter_frame: ompt_data_t,
    pub exit_frame_flags: c_int,
    pub enter_frame_flags: c_int,
}

/// One dependence of a task.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ompt_dependence_t {
    pub variable: ompt_data_t,
    pub dependence_type: ompt_dependence_type_t,
}

/// A run of loop iterations.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct ompt_dispatch_chunk_t {
    pub start: u64,
    pub iterations: u64,
}

/// Any entry point of the runtime; cast it to its real type.
pub type ompt_interface_fn_t = Option<unsafe extern "C-unwind" fn()>;

/// Finds an entry point of the runtime by name.
pub type ompt_function_lookup_t = Option<
    unsafe extern "C-unwind" fn(interface_function_name: *const c_char) -> ompt_interface_fn_t,
>;

/// Any event callback; cast it from its real type.
pub type ompt_callback_t = Option<unsafe extern "C-unwind" fn()>;

/// Starts the tool, which stays active if this returns other than 0.
pub type ompt_initialize_t = Option<
    unsafe extern "C-unwind" fn(
        lookup: ompt_function_lookup_t,
        initial_device_num: c_int,
        tool_data: *mut ompt_data_t,
    ) -> c_int,
>;

/// Called when the runtime shuts down.
pub type ompt_finalize_t = Option<unsafe extern "C-unwind" fn(tool_data: *mut ompt_data_t)>;

/// What `ompt_start_tool` returns to the runtime.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ompt_start_tool_result_t {
    pub initialize: ompt_initialize_t,
    pub finalize: ompt_finalize_t,
    pub tool_data: ompt_data_t,
}

pub const ompt_id_none: ompt_id_t = 0;
pub const ompt_time_none: ompt_device_time_t = 0;
pub const ompt_hwid_none: ompt_hwid_t = 0;
pub const ompt_wait_id_none: ompt_wait_id_t = 0;
pub const ompt_mutex_impl_none: c_int = 0;

/// ```c
/// #define ompt_addr_none ~0
/// ```
pub const ompt_addr_none: usize = !0;

/// ```c
/// #define ompt_data_none {0}
/// ```
pub const ompt_data_none: ompt_data_t = ompt_data_t { value: 0 };
