//! What counters an agent has.

use core::ffi::{c_char, c_void};

use crate::sdk::*;

/// Describes a counter.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_counter_info_v0_t {
    pub id: rocprofiler_counter_id_t,
    pub name: *const c_char,
    pub description: *const c_char,
    /// The hardware block of a basic counter.
    pub block: *const c_char,
    /// The formula of a derived counter.
    pub expression: *const c_char,
    /// ```c
    /// uint8_t is_constant : 1;
    /// uint8_t is_derived : 1;
    /// ```
    pub bits: u8,
}

/// A counter instance's position in one dimension.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_counter_dimension_info_t {
    /// Size of this struct in bytes; later releases may append fields.
    pub size: u64,
    pub dimension_name: *const c_char,
    pub index: usize,
}

/// A counter instance's position in all its dimensions.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_counter_record_dimension_instance_info_t {
    /// Size of this struct in bytes; later releases may append fields.
    pub size: u64,
    pub instance_id: rocprofiler_counter_instance_id_t,
    pub counter_id: u64,
    pub dimensions_count: u64,
    pub dimensions: *mut *const rocprofiler_counter_dimension_info_t,
}

/// Describes a counter, with its dimensions and instances.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_counter_info_v1_t {
    /// Size of this struct in bytes; later releases may append fields.
    pub size: u64,
    pub id: rocprofiler_counter_id_t,
    pub name: *const c_char,
    pub description: *const c_char,
    /// The hardware block of a basic counter.
    pub block: *const c_char,
    /// The formula of a derived counter.
    pub expression: *const c_char,
    /// ```c
    /// uint8_t is_constant : 1;
    /// uint8_t is_derived : 1;
    /// ```
    pub bits: u8,
    pub dimensions_count: u64,
    pub dimensions: *mut *const rocprofiler_counter_record_dimension_info_t,
    pub dimensions_instances_count: u64,
    pub dimensions_instances: *mut *const rocprofiler_counter_record_dimension_instance_info_t,
}

/// Receives all of an agent's counters at once.
pub type rocprofiler_available_counters_cb_t = Option<
    unsafe extern "C-unwind" fn(
        agent_id: rocprofiler_agent_id_t,
        counters: *mut rocprofiler_counter_id_t,
        num_counters: usize,
        user_data: *mut c_void,
    ) -> rocprofiler_status_t,
>;

unsafe extern "C-unwind" {
    /// Gives the counter of which `id` is an instance.
    pub fn rocprofiler_query_record_counter_id(
        id: rocprofiler_counter_instance_id_t,
        counter_id: *mut rocprofiler_counter_id_t,
    ) -> rocprofiler_status_t;

    /// Gives an instance's position in one dimension.
    pub fn rocprofiler_query_record_dimension_position(
        id: rocprofiler_counter_instance_id_t,
        dim: rocprofiler_counter_dimension_id_t,
        pos: *mut usize,
    ) -> rocprofiler_status_t;

    /// Fills `info`, which points to the struct that `version` names.
    pub fn rocprofiler_query_counter_info(
        counter_id: rocprofiler_counter_id_t,
        version: rocprofiler_counter_info_version_id_t,
        info: *mut c_void,
    ) -> rocprofiler_status_t;

    /// Calls `cb` with the counters that the agent can collect.
    pub fn rocprofiler_iterate_agent_supported_counters(
        agent_id: rocprofiler_agent_id_t,
        cb: rocprofiler_available_counters_cb_t,
        user_data: *mut c_void,
    ) -> rocprofiler_status_t;

    /// Defines a derived counter. Declared for source compatibility: no library exports it.
    pub fn rocprofiler_create_counter(
        name: *const c_char,
        name_len: usize,
        expr: *const c_char,
        expr_len: usize,
        description: *const c_char,
        description_len: usize,
        agent: rocprofiler_agent_id_t,
        counter_id: *mut rocprofiler_counter_id_t,
    ) -> rocprofiler_status_t;
}
