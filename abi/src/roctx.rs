//! The marker API: the three tables that a roctx library offers to tools, and libroctx64's tracer hook.

mod tables;
mod types;

use core::ffi::c_char;

pub use tables::*;
pub use types::*;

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
