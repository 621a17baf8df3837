//! Arguments of the asynchronous copy functions.

use super::{hsa_agent_t, hsa_dim3_t, hsa_signal_t};
use static_assertions::const_assert_eq;

pub const hsaHostToHost: u32 = 0;
pub const hsaHostToDevice: u32 = 1;
pub const hsaDeviceToHost: u32 = 2;

pub const HSA_AMD_MEMORY_COPY_OP_VERSION: u16 = 1;
pub const HSA_AMD_MEMORY_COPY_OP_LINEAR: u16 = 0;
pub const HSA_AMD_MEMORY_COPY_OP_LINEAR_BROADCAST: u16 = 1;
pub const HSA_AMD_MEMORY_COPY_OP_LINEAR_SWAP: u16 = 2;
pub const HSA_AMD_MEMORY_COPY_OP_LINEAR_INDIRECT_SRCDST: u16 = 5;
pub const HSA_AMD_MEMORY_COPY_OP_RECT: u16 = 6;

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct hsa_pitched_ptr_t {
    pub base: u64,
    pub pitch: usize,
    pub slice: usize,
}

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct hsa_amd_memory_copy_rect_ptr_t {
    pub pitched_ptr: hsa_pitched_ptr_t,
    pub offset: hsa_dim3_t,
}

/// One operation of a batch. With `num_entries` above 0, `dst` and `dst_agent` are addresses of
/// arrays, and so are `src` and `size` unless the operation is a broadcast.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct hsa_amd_memory_copy_op_t {
    pub version: u16,
    pub type_: u16,
    pub num_entries: u16,
    pub traffic_class: u16,
    pub completion_signal: hsa_signal_t,
    pub src: u64,
    pub src_agent: hsa_agent_t,
    pub dst_agent: u64,
    pub dst: u64,
    pub size: u64,
    pub dst_size: u64,
    pub wait: [u64; 4],
    pub signal: [u64; 3],
    pub reserved1: u64,
}

const_assert_eq!(size_of::<hsa_amd_memory_copy_op_t>(), 128);
