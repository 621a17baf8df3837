//! Counter definitions of the tool's own.

use core::ffi::c_char;

use crate::sdk::*;

unsafe extern "C-unwind" {
    /// Replaces the counter definitions with those in `yaml`, or adds to them.
    pub fn rocprofiler_load_counter_definition(
        yaml: *const c_char,
        size: usize,
        flags: rocprofiler_counter_flag_t,
    ) -> rocprofiler_status_t;
}
