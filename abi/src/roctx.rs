//! The marker API: the three tables that a roctx library offers to tools, and libroctx64's tracer hook.

use core::ffi::{c_char, c_int};

/// Names a range made by `roctxRangeStartA`. The first is 1.
pub type roctx_range_id_t = u64;
/// A kernel thread id, as `gettid` returns it.
pub type roctx_thread_id_t = u64;

/// HSA's `hsa_agent_t`, which markers only ever point to.
#[repr(C)]
pub struct hsa_agent_s {
    _opaque: [u8; 0],
}

/// What a `hipStream_t` points to.
#[repr(C)]
pub struct ihipStream_t {
    _opaque: [u8; 0],
}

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

/// The operations that libroctx64 reports to its tracer.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum roctx_api_id_t {
    ROCTX_API_ID_roctxMarkA = 0,
    ROCTX_API_ID_roctxRangePushA = 1,
    ROCTX_API_ID_roctxRangePop = 2,
    ROCTX_API_ID_roctxRangeStartA = 3,
    ROCTX_API_ID_roctxRangeStop = 4,
    ROCTX_API_ID_NUMBER = 5,
}
pub use roctx_api_id_t::*;

/// What a tracer gets with each marker. In C it is a union of views of these two fields.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct roctx_api_data_t {
    pub message: *const c_char,
    pub id: roctx_range_id_t,
}

static_assertions::const_assert_eq!(size_of::<roctxCoreApiTable_t>(), 56);
static_assertions::const_assert_eq!(size_of::<roctxControlApiTable_t>(), 24);
static_assertions::const_assert_eq!(size_of::<roctxNameApiTable_t>(), 40);
