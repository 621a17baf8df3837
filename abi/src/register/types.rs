//! The types of rocprofiler-register.h.

use core::ffi::{c_char, c_int, c_void};

/// The outcome of a registration.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum rocprofiler_register_error_code_t {
    /// The SDK has the tables.
    ROCP_REG_SUCCESS = 0,
    /// No tool is present. The tables are kept for one that comes later.
    ROCP_REG_NO_TOOLS = 1,
    /// The calling thread is already inside a registration.
    ROCP_REG_DEADLOCK = 2,
    /// There were no tables.
    ROCP_REG_BAD_API_TABLE_LENGTH = 3,
    /// The library's name is not a known one.
    ROCP_REG_UNSUPPORTED_API = 4,
    /// In secure mode: the import function lies outside the library that the name stands for.
    ROCP_REG_INVALID_API_ADDRESS = 5,
    /// The SDK could not be loaded, or refused the tables.
    ROCP_REG_ROCPROFILER_ERROR = 6,
    /// Eight libraries have already registered under this name.
    ROCP_REG_EXCESS_API_INSTANCES = 7,
    /// A required pointer was null.
    ROCP_REG_INVALID_ARGUMENT = 8,
    /// The process was not started ready for a tool to attach.
    ROCP_REG_ATTACHMENT_NOT_AVAILABLE = 9,
    ROCP_REG_ERROR_CODE_END = 10,
}
pub use rocprofiler_register_error_code_t::*;

/// A function inside the registering library that returns its version.
pub type rocprofiler_register_import_func_t = Option<unsafe extern "C-unwind" fn() -> u32>;

/// Identifies one registration.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct rocprofiler_register_library_indentifier_t {
    /// Eight times the index of the library's name, plus the number of earlier registrations under it.
    pub handle: u64,
}

/// Describes one registration.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct rocprofiler_register_registration_info_t {
    /// Bytes in this structure.
    pub size: usize,
    /// The name that the library registered under, such as "hip".
    pub common_name: *const c_char,
    /// 10000 * major + 100 * minor + patch.
    pub lib_version: u32,
    /// How many tables it offered.
    pub api_table_length: u64,
}

/// Receives one registration, valid during the call. Any result but 0 ends the iteration.
pub type rocprofiler_register_registration_info_cb_t = Option<
    unsafe extern "C-unwind" fn(
        info: *mut rocprofiler_register_registration_info_t,
        data: *mut c_void,
    ) -> c_int,
>;
