//! Handles, queues, signals and the attributes that we ask the runtime for.

use core::ffi::c_void;
use core::mem::offset_of;
use static_assertions::const_assert_eq;

macro_rules! handles {
    ($($name:ident)*) => {$(
        #[repr(C)]
        #[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
        pub struct $name {
            pub handle: u64,
        }
    )*};
}

handles! {
    hsa_agent_t hsa_signal_t hsa_region_t hsa_amd_memory_pool_t hsa_amd_vmem_alloc_handle_t
    hsa_signal_group_t
    hsa_executable_t hsa_executable_symbol_t hsa_loaded_code_object_t
}

pub type hsa_status_t = u32;
pub const HSA_STATUS_SUCCESS: hsa_status_t = 0;

pub const HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY: u32 = 3;
pub const HSA_AMD_AGENT_INFO_DRIVER_NODE_ID: u32 = 0xA004;
pub const HSA_AMD_AGENT_INFO_DRIVER_UID: u32 = 0xA112;
pub const HSA_AMD_AGENT_INFO_NEAREST_CPU: u32 = 0xA113;
pub const HSA_AMD_QUEUE_INFO_AGENT: u32 = 0;
/// The address that rings the queue's doorbell.
pub const HSA_AMD_QUEUE_INFO_DOORBELL_ID: u32 = 1;

pub const HSA_REGION_INFO_GLOBAL_FLAGS: u32 = 1;
pub const HSA_REGION_GLOBAL_FLAG_FINE_GRAINED: u32 = 2;
pub const HSA_EXT_POINTER_TYPE_UNKNOWN: u32 = 0;
pub const HSA_EXT_POINTER_TYPE_LOCKED: u32 = 2;

pub const HSA_EXECUTABLE_INFO_STATE: u32 = 2;
pub const HSA_EXECUTABLE_STATE_FROZEN: u32 = 1;
pub const HSA_EXECUTABLE_SYMBOL_INFO_TYPE: u32 = 0;
pub const HSA_EXECUTABLE_SYMBOL_INFO_NAME_LENGTH: u32 = 1;
pub const HSA_EXECUTABLE_SYMBOL_INFO_NAME: u32 = 2;
pub const HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_SIZE: u32 = 11;
pub const HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_ALIGNMENT: u32 = 12;
pub const HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_GROUP_SEGMENT_SIZE: u32 = 13;
pub const HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_PRIVATE_SEGMENT_SIZE: u32 = 14;
pub const HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT: u32 = 22;
pub const HSA_SYMBOL_KIND_KERNEL: u32 = 1;

pub const HSA_EXTENSION_AMD_LOADER: u16 = 0x201;
pub const HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_AGENT: u32 = 3;
pub const HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_CODE_OBJECT_STORAGE_TYPE: u32 = 4;
pub const HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_CODE_OBJECT_STORAGE_MEMORY_BASE: u32 = 5;
pub const HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_CODE_OBJECT_STORAGE_MEMORY_SIZE: u32 = 6;
pub const HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_CODE_OBJECT_STORAGE_FILE: u32 = 7;
pub const HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_LOAD_DELTA: u32 = 8;
pub const HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_LOAD_BASE: u32 = 9;
pub const HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_LOAD_SIZE: u32 = 10;
pub const HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_URI_LENGTH: u32 = 11;
pub const HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_URI: u32 = 12;
pub const HSA_VEN_AMD_LOADER_CODE_OBJECT_STORAGE_TYPE_FILE: u32 = 1;
pub const HSA_VEN_AMD_LOADER_CODE_OBJECT_STORAGE_TYPE_MEMORY: u32 = 2;

pub const HSA_SIGNAL_CONDITION_LT: u32 = 2;
/// A signal that raises no interrupt when the GPU changes it.
pub const HSA_AMD_SIGNAL_AMD_GPU_ONLY: u64 = 1;
pub const AMD_SIGNAL_KIND_DOORBELL: i64 = -1;

pub const HSA_QUEUE_TYPE_COOPERATIVE: u32 = 2;
pub const HSA_QUEUE_FEATURE_KERNEL_DISPATCH: u32 = 1;
pub const HSA_AMD_QUEUE_CREATE_DESC_VERSION: u16 = 1;
pub const HSA_AMD_QUEUE_ENGINE_COMPUTE: u8 = 0;

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct hsa_dim3_t {
    pub x: u32,
    pub y: u32,
    pub z: u32,
}

/// `size` tells the runtime how much of it to fill.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct hsa_amd_pointer_info_t {
    pub size: u32,
    pub type_: u32,
    pub agent_base_address: u64,
    pub host_base_address: u64,
    pub size_in_bytes: usize,
    pub user_data: u64,
    pub agent_owner: hsa_agent_t,
}

/// Starts every table. `minor_id` is the table's size in bytes.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ApiTableVersion {
    pub major_id: u32,
    pub minor_id: u32,
    pub step_id: u32,
    pub reserved: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct HsaApiTable {
    pub version: ApiTableVersion,
    pub core_: *mut ApiTableVersion,
    pub amd_ext_: *mut ApiTableVersion,
    pub finalizer_ext_: *mut ApiTableVersion,
    pub image_ext_: *mut ApiTableVersion,
    pub tools_: *mut ApiTableVersion,
    pub pc_sampling_ext_: *mut ApiTableVersion,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct hsa_queue_t {
    pub type_: u32,
    pub features: u32,
    pub base_address: *mut c_void,
    pub doorbell_signal: hsa_signal_t,
    /// In packets, a power of two.
    pub size: u32,
    pub reserved1: u32,
    pub id: u64,
}

/// The start of what a GPU's `hsa_queue_t` points at. The firmware shares this layout.
#[repr(C, align(64))]
#[derive(Clone, Copy)]
pub struct amd_queue_t {
    pub hsa_queue: hsa_queue_t,
    pub unused1: [u32; 4],
    pub write_dispatch_id: u64,
    pub unused2: [u32; 16],
    pub read_dispatch_id: u64,
}

const_assert_eq!(offset_of!(amd_queue_t, write_dispatch_id), 56);
const_assert_eq!(offset_of!(amd_queue_t, read_dispatch_id), 128);

/// What an `hsa_signal_t` points at. The firmware shares this layout.
#[repr(C, align(64))]
#[derive(Clone, Copy)]
pub struct amd_signal_t {
    pub kind: i64,
    pub value: i64,
    pub event_mailbox_ptr: u64,
    pub event_id: u32,
    pub reserved1: u32,
    pub start_ts: u64,
    pub end_ts: u64,
    /// Set for doorbells only.
    pub queue_ptr: *const hsa_queue_t,
    pub reserved3: [u32; 2],
}

const_assert_eq!(size_of::<amd_signal_t>(), 64);

/// Both `hsa_amd_profiling_dispatch_time_t` and `hsa_amd_profiling_async_copy_time_t`.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct hsa_amd_profiling_time_t {
    pub start: u64,
    pub end: u64,
}

pub type hsa_queue_error_callback_t =
    Option<unsafe extern "C-unwind" fn(hsa_status_t, *mut hsa_queue_t, *mut c_void)>;

/// One request to `hsa_amd_queue_create`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct hsa_amd_queue_create_desc_t {
    pub version: u16,
    pub flags: u16,
    pub engine_type: u8,
    pub reserved_header: [u8; 3],
    pub queue_size_bytes: u32,
    pub priority: u32,
    pub callback: hsa_queue_error_callback_t,
    pub callback_data: *mut c_void,
    /// Written by the runtime; null where this request failed.
    pub queue: *mut hsa_queue_t,
    pub engine: [u64; 4],
    pub traffic_class: u32,
    pub reserved: [u8; 20],
}

const_assert_eq!(size_of::<hsa_amd_queue_create_desc_t>(), 96);

/// What a kernel object points at, as LLVM's AMDGPU back end lays it out.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct amd_kernel_descriptor_t {
    pub unused1: [u32; 4],
    pub kernel_code_entry_byte_offset: i64,
    pub unused2: [u32; 5],
    pub compute_pgm_rsrc3: u32,
    pub compute_pgm_rsrc1: u32,
    pub compute_pgm_rsrc2: u32,
    pub kernel_code_properties: u16,
    pub unused3: [u16; 3],
}

const_assert_eq!(size_of::<amd_kernel_descriptor_t>(), 64);

/// The callback of HSA's iteration functions.
pub type hsa_visitor_t<T> = unsafe extern "C-unwind" fn(T, *mut c_void) -> hsa_status_t;

pub type hsa_loaded_code_object_visitor_t = unsafe extern "C-unwind" fn(
    hsa_executable_t,
    hsa_loaded_code_object_t,
    *mut c_void,
) -> hsa_status_t;

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct hsa_ven_amd_loader_1_03_pfn_t {
    pub query_host_address: Option<unsafe extern "C-unwind" fn(u64, *mut u64) -> hsa_status_t>,
    pub query_segment_descriptors: usize,
    pub query_executable: usize,
    pub executable_iterate_loaded_code_objects: Option<
        unsafe extern "C-unwind" fn(
            hsa_executable_t,
            hsa_loaded_code_object_visitor_t,
            *mut c_void,
        ) -> hsa_status_t,
    >,
    pub loaded_code_object_get_info: Option<
        unsafe extern "C-unwind" fn(hsa_loaded_code_object_t, u32, *mut c_void) -> hsa_status_t,
    >,
    pub code_object_reader_create_from_file_with_offset_size: usize,
    pub iterate_executables: Option<
        unsafe extern "C-unwind" fn(hsa_visitor_t<hsa_executable_t>, *mut c_void) -> hsa_status_t,
    >,
}
