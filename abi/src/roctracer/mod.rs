//! `libroctracer64`. Its headers use anonymous unions and enum aliases, so they are written by hand.

use core::ffi::{c_char, c_int, c_void};

use static_assertions::const_assert_eq;

use crate::hsa::hsa_agent_t;

pub const ACTIVITY_DOMAIN_HSA_API: u32 = 0;
pub const ACTIVITY_DOMAIN_HSA_OPS: u32 = 1;
pub const ACTIVITY_DOMAIN_HIP_OPS: u32 = 2;
pub const ACTIVITY_DOMAIN_HIP_API: u32 = 3;
pub const ACTIVITY_DOMAIN_EXT_API: u32 = 5;
pub const ACTIVITY_DOMAIN_ROCTX: u32 = 6;
pub const ACTIVITY_DOMAIN_HSA_EVT: u32 = 7;

pub const ACTIVITY_API_PHASE_ENTER: u32 = 0;
pub const ACTIVITY_API_PHASE_EXIT: u32 = 1;
pub const ACTIVITY_EXT_OP_EXTERN_ID: u32 = 1;

pub const HIP_API_ID_LAST: u32 = 444;
pub const HIP_OP_ID_DISPATCH: u32 = 0;
pub const HIP_OP_ID_COPY: u32 = 1;
pub const HIP_OP_ID_NUMBER: u32 = 3;
pub const HSA_API_ID_NUMBER: u32 = 214;
pub const HSA_OP_ID_COPY: u32 = 1;
pub const HSA_OP_ID_NUMBER: u32 = 4;
pub const HSA_EVT_ID_ALLOCATE: u32 = 0;
pub const HSA_EVT_ID_DEVICE: u32 = 1;
pub const HSA_EVT_ID_MEMCOPY: u32 = 2;
pub const HSA_EVT_ID_CODEOBJ: u32 = 5;
pub const HSA_EVT_ID_NUMBER: u32 = 6;

#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum roctracer_status_t {
    ROCTRACER_STATUS_SUCCESS = 0,
    ROCTRACER_STATUS_ERROR = -1,
    ROCTRACER_STATUS_ERROR_INVALID_DOMAIN_ID = -2,
    ROCTRACER_STATUS_ERROR_INVALID_ARGUMENT = -3,
    ROCTRACER_STATUS_ERROR_DEFAULT_POOL_UNDEFINED = -4,
    ROCTRACER_STATUS_ERROR_DEFAULT_POOL_ALREADY_DEFINED = -5,
    ROCTRACER_STATUS_ERROR_MEMORY_ALLOCATION = -6,
    ROCTRACER_STATUS_ERROR_MISMATCHED_EXTERNAL_CORRELATION_ID = -7,
}
pub use roctracer_status_t::*;

pub type activity_rtapi_callback_t = Option<
    unsafe extern "C-unwind" fn(
        domain: u32,
        operation: u32,
        data: *const c_void,
        argument: *mut c_void,
    ),
>;

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct activity_record_t {
    pub domain: u32,
    pub kind: u32,
    pub op: u32,
    pub correlation_id: u64,
    pub begin_ns: u64,
    pub end_ns: u64,
    pub source: RecordSource,
    pub detail: RecordDetail,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub union RecordSource {
    /// `device_id`, in the low half, and `queue_id`.
    pub device_and_queue: [u64; 2],
    /// `process_id` and `thread_id`.
    pub process_and_thread: [u32; 2],
    pub external_id: u64,
}

impl Default for RecordSource {
    fn default() -> Self {
        Self {
            device_and_queue: [0; 2],
        }
    }
}

#[repr(C)]
#[derive(Clone, Copy)]
pub union RecordDetail {
    pub bytes: u64,
    pub kernel_name: *const c_char,
}

impl Default for RecordDetail {
    fn default() -> Self {
        Self { bytes: 0 }
    }
}

/// Allocates `size` bytes into `*memory`, or frees it if `size` is 0.
pub type roctracer_allocator_t =
    Option<unsafe extern "C-unwind" fn(memory: *mut *mut u8, size: usize, argument: *mut c_void)>;
pub type roctracer_buffer_callback_t =
    Option<unsafe extern "C-unwind" fn(begin: *const u8, end: *const u8, argument: *mut c_void)>;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct roctracer_properties_t {
    pub mode: u32,
    pub buffer_size: usize,
    pub alloc_fun: roctracer_allocator_t,
    pub alloc_arg: *mut c_void,
    pub buffer_callback_fun: roctracer_buffer_callback_t,
    pub buffer_callback_arg: *mut c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct roctracer_ext_properties_t {
    pub start_cb: Option<unsafe extern "C-unwind" fn()>,
    pub stop_cb: Option<unsafe extern "C-unwind" fn()>,
}

/// The C type has unions for the result and the arguments.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct hsa_api_data_t {
    pub correlation_id: u64,
    pub phase: u32,
    pub retval: u64,
    pub args: [u64; 11],
    pub phase_data: *mut u64,
}

/// The members that are ever reported.
#[repr(C)]
#[derive(Clone, Copy)]
pub union hsa_evt_data_t {
    pub allocate: HsaAllocation,
    pub device: HsaDeviceAccess,
    pub memcopy: HsaMemoryCopy,
    pub codeobj: HsaCodeObject,
}

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct HsaAllocation {
    pub ptr: u64,
    pub size: u64,
    pub segment: u32,
    pub global_flag: u32,
    pub is_code: c_int,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct HsaDeviceAccess {
    pub type_: u32,
    pub id: u32,
    pub agent: hsa_agent_t,
    pub ptr: u64,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct HsaMemoryCopy {
    pub dst: u64,
    pub src: u64,
    pub size: u64,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct HsaCodeObject {
    pub storage_type: u32,
    pub storage_file: c_int,
    pub memory_base: u64,
    pub memory_size: u64,
    pub load_base: u64,
    pub load_size: u64,
    pub load_delta: i64,
    pub uri_length: u32,
    pub uri: *const c_char,
    pub unload: c_int,
}

const_assert_eq!(size_of::<activity_record_t>(), 64);
const_assert_eq!(size_of::<hsa_api_data_t>(), 120);
const_assert_eq!(size_of::<hsa_evt_data_t>(), 72);
