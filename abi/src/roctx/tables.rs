//! The three tables that a roctx library offers to tools.

use core::ffi::{c_char, c_int};

use super::*;

pub type roctxMarkA_fn_t = Option<unsafe extern "C-unwind" fn(message: *const c_char)>;
pub type roctxRangePushA_fn_t =
    Option<unsafe extern "C-unwind" fn(message: *const c_char) -> c_int>;
pub type roctxRangePop_fn_t = Option<unsafe extern "C-unwind" fn() -> c_int>;
pub type roctxRangeStartA_fn_t =
    Option<unsafe extern "C-unwind" fn(message: *const c_char) -> roctx_range_id_t>;
pub type roctxRangeStop_fn_t = Option<unsafe extern "C-unwind" fn(id: roctx_range_id_t)>;
pub type roctxGetThreadId_fn_t =
    Option<unsafe extern "C-unwind" fn(tid: *mut roctx_thread_id_t) -> c_int>;
pub type roctxProfilerPause_fn_t =
    Option<unsafe extern "C-unwind" fn(tid: roctx_thread_id_t) -> c_int>;
pub type roctxProfilerResume_fn_t =
    Option<unsafe extern "C-unwind" fn(tid: roctx_thread_id_t) -> c_int>;
pub type roctxNameOsThread_fn_t = Option<unsafe extern "C-unwind" fn(name: *const c_char) -> c_int>;
pub type roctxNameHsaAgent_fn_t =
    Option<unsafe extern "C-unwind" fn(name: *const c_char, agent: *const hsa_agent_s) -> c_int>;
pub type roctxNameHipDevice_fn_t =
    Option<unsafe extern "C-unwind" fn(name: *const c_char, device_id: c_int) -> c_int>;
pub type roctxNameHipStream_fn_t =
    Option<unsafe extern "C-unwind" fn(name: *const c_char, stream: *const ihipStream_t) -> c_int>;

/// Marks and ranges: the first table that a roctx library registers.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct roctxCoreApiTable_t {
    /// Bytes in the table. Entries past it do not exist.
    pub size: u64,
    pub roctxMarkA_fn: roctxMarkA_fn_t,
    pub roctxRangePushA_fn: roctxRangePushA_fn_t,
    pub roctxRangePop_fn: roctxRangePop_fn_t,
    pub roctxRangeStartA_fn: roctxRangeStartA_fn_t,
    pub roctxRangeStop_fn: roctxRangeStop_fn_t,
    pub roctxGetThreadId_fn: roctxGetThreadId_fn_t,
}

/// Requests to pause and resume profiling: the second table.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct roctxControlApiTable_t {
    /// Bytes in the table. Entries past it do not exist.
    pub size: u64,
    pub roctxProfilerPause_fn: roctxProfilerPause_fn_t,
    pub roctxProfilerResume_fn: roctxProfilerResume_fn_t,
}

/// Names for threads, agents, devices and streams: the third table.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct roctxNameApiTable_t {
    /// Bytes in the table. Entries past it do not exist.
    pub size: u64,
    pub roctxNameOsThread_fn: roctxNameOsThread_fn_t,
    pub roctxNameHsaAgent_fn: roctxNameHsaAgent_fn_t,
    pub roctxNameHipDevice_fn: roctxNameHipDevice_fn_t,
    pub roctxNameHipStream_fn: roctxNameHipStream_fn_t,
}
