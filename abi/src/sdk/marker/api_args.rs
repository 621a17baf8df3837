//! Arguments and results of roctx calls.

use core::ffi::{c_char, c_int};

use crate::sdk::*;

/// Stands for no arguments, since C has no empty struct.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_marker_api_no_args {
    pub empty: c_char,
}

/// A call's result, in the member named after its type.
#[repr(C)]
#[derive(Clone, Copy)]
pub union rocprofiler_marker_api_retval_t {
    pub int32_t_retval: i32,
    pub int64_t_retval: i64,
    pub roctx_range_id_t_retval: roctx_range_id_t,
}

/// A call's arguments, in the member named after the operation.
#[repr(C)]
#[derive(Clone, Copy)]
pub union rocprofiler_marker_api_args_t {
    pub roctxMarkA: MarkerMarkA,
    pub roctxRangePushA: MarkerRangePushA,
    pub roctxRangePop: MarkerRangePop,
    pub roctxRangeStartA: MarkerRangeStartA,
    pub roctxRangeStop: MarkerRangeStop,
    pub roctxGetThreadId: MarkerGetThreadId,
    pub roctxProfilerPause: MarkerProfilerPause,
    pub roctxProfilerResume: MarkerProfilerResume,
    pub roctxNameOsThread: MarkerNameOsThread,
    pub roctxNameHsaAgent: MarkerNameHsaAgent,
    pub roctxNameHipDevice: MarkerNameHipDevice,
    pub roctxNameHipStream: MarkerNameHipStream,
    pub roctxThreadRangeA: MarkerThreadRangeA,
    pub roctxProcessRangeA: MarkerProcessRangeA,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct MarkerMarkA {
    pub message: *const c_char,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct MarkerRangePushA {
    pub message: *const c_char,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct MarkerRangePop {
    pub no_args: rocprofiler_marker_api_no_args,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct MarkerRangeStartA {
    pub message: *const c_char,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct MarkerRangeStop {
    pub id: roctx_range_id_t,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct MarkerGetThreadId {
    pub tid: *mut roctx_thread_id_t,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct MarkerProfilerPause {
    pub tid: roctx_thread_id_t,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct MarkerProfilerResume {
    pub tid: roctx_thread_id_t,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct MarkerNameOsThread {
    pub name: *const c_char,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct MarkerNameHsaAgent {
    pub name: *const c_char,
    pub agent: *const hsa_agent_s,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct MarkerNameHipDevice {
    pub name: *const c_char,
    pub device_id: c_int,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct MarkerNameHipStream {
    pub name: *const c_char,
    pub stream: *const ihipStream_t,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct MarkerThreadRangeA {
    pub message: *const c_char,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct MarkerProcessRangeA {
    pub message: *const c_char,
}
