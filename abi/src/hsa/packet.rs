//! The 64-byte packets of a GPU's queue. All those here end with their completion signal.

use super::hsa_signal_t;
use static_assertions::assert_eq_size;

pub const HSA_PACKET_TYPE_VENDOR_SPECIFIC: u8 = 0;
pub const HSA_PACKET_TYPE_INVALID: u8 = 1;
pub const HSA_PACKET_TYPE_KERNEL_DISPATCH: u8 = 2;
pub const HSA_PACKET_TYPE_BARRIER_AND: u8 = 3;
pub const HSA_PACKET_TYPE_BARRIER_OR: u8 = 5;

/// Positions in the header, whose low byte is the type.
pub const HSA_PACKET_HEADER_BARRIER: u16 = 8;
pub const HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE: u16 = 11;

/// The byte after the header of a vendor-specific packet.
pub const HSA_AMD_PACKET_TYPE_PM4_IB: u8 = 1;
pub const HSA_AMD_PACKET_TYPE_BARRIER_VALUE: u8 = 2;
pub const HSA_AMD_PACKET_TYPE_EXT_KERNEL_DISPATCH: u8 = 3;
pub const AMD_AQL_FORMAT_INTERCEPT_MARKER: u8 = 0xFE;

/// A packet of any type. In a barrier-AND or barrier-OR packet, `body[..5]` are the dependencies.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct aql_packet_t {
    pub header: u16,
    pub amd_format: u8,
    pub rest: [u8; 5],
    pub body: [u64; 6],
    pub completion_signal: hsa_signal_t,
}

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct hsa_kernel_dispatch_packet_t {
    pub header: u16,
    pub setup: u16,
    pub workgroup_size: [u16; 3],
    pub reserved0: u16,
    /// In work-items.
    pub grid_size: [u32; 3],
    pub private_segment_size: u32,
    pub group_segment_size: u32,
    pub kernel_object: u64,
    pub kernarg_address: u64,
    pub reserved2: u64,
    pub completion_signal: hsa_signal_t,
}

/// A dispatch whose grid is made of clusters of workgroups.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct hsa_amd_ext_kernel_dispatch_packet_t {
    pub header: u16,
    pub amd_format: u8,
    pub setup: u8,
    pub workgroup_size: [u16; 3],
    pub reserved0: u16,
    pub cluster_count_x: u32,
    pub cluster_count_y: u16,
    pub cluster_count_z: u16,
    /// In workgroups.
    pub cluster_size: [u8; 3],
    pub perf_hint: u8,
    pub private_segment_size: u32,
    pub group_segment_size: u32,
    pub kernel_object: u64,
    pub kernarg_address: u64,
    pub dep_signal: hsa_signal_t,
    pub completion_signal: hsa_signal_t,
}

assert_eq_size!(
    [u8; 64],
    aql_packet_t,
    hsa_kernel_dispatch_packet_t,
    hsa_amd_ext_kernel_dispatch_packet_t
);
