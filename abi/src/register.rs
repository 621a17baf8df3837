//! `librocprofiler-register`, to which each runtime offers its tables.

mod types;

use core::ffi::{CStr, c_char, c_int, c_void};

pub use types::*;

pub const SONAME: &CStr = c"librocprofiler-register.so.0";

/// `rocprofiler_register_library_api_table`. The result is a `rocprofiler_register_error_code_t`.
pub type RegisterTables = unsafe extern "C-unwind" fn(
    name: *const c_char,
    import: rocprofiler_register_import_func_t,
    version: u32,
    tables: *mut *mut c_void,
    count: u64,
    id: *mut rocprofiler_register_library_indentifier_t,
) -> u32;

/// `rocprofiler_set_api_table`, and anything else that takes tables as the SDK does. 0 is success.
pub type ReceiveTables = unsafe extern "C-unwind" fn(
    name: *const c_char,
    version: u64,
    instance: u64,
    tables: *mut *mut c_void,
    count: u64,
) -> c_int;
