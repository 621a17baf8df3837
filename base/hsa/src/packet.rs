//! Reading the program's packets, and making our own.

use crate::Signal;
use rocscope_abi::hsa::*;
use std::mem::transmute;

/// What a dispatch packet asks for. Sizes are in work-items.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Launch {
    pub kernel_object: u64,
    pub workgroup: [u32; 3],
    pub grid: [u32; 3],
    pub private_segment_size: u32,
    pub group_segment_size: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Kind {
    Dispatch(Launch),
    Barrier,
    /// Known to run no kernel.
    Command,
    Unknown,
}

#[inline]
pub fn from_words(words: [u64; 8]) -> aql_packet_t {
    // SAFETY: a packet is plain integers.
    unsafe { transmute(words) }
}

pub fn to_words(packet: aql_packet_t) -> [u64; 8] {
    // SAFETY: a packet is plain integers, without padding.
    unsafe { transmute(packet) }
}

#[inline]
pub fn kind(packet: &aql_packet_t) -> Kind {
    match (packet.header as u8, packet.amd_format) {
        (HSA_PACKET_TYPE_KERNEL_DISPATCH, _) => Kind::Dispatch(launch(packet)),
        (HSA_PACKET_TYPE_BARRIER_AND | HSA_PACKET_TYPE_BARRIER_OR, _) => Kind::Barrier,
        (HSA_PACKET_TYPE_VENDOR_SPECIFIC, format) => match format {
            HSA_AMD_PACKET_TYPE_EXT_KERNEL_DISPATCH => Kind::Dispatch(clustered_launch(packet)),
            HSA_AMD_PACKET_TYPE_BARRIER_VALUE => Kind::Barrier,
            HSA_AMD_PACKET_TYPE_PM4_IB | AMD_AQL_FORMAT_INTERCEPT_MARKER => Kind::Command,
            _ => Kind::Unknown,
        },
        _ => Kind::Unknown,
    }
}

#[inline]
fn launch(packet: &aql_packet_t) -> Launch {
    // SAFETY: both types are 64 bytes of plain integers.
    let packet = unsafe { transmute::<aql_packet_t, hsa_kernel_dispatch_packet_t>(*packet) };
    Launch {
        kernel_object: packet.kernel_object,
        workgroup: packet.workgroup_size.map(u32::from),
        grid: packet.grid_size,
        private_segment_size: packet.private_segment_size,
        group_segment_size: packet.group_segment_size,
    }
}

fn clustered_launch(packet: &aql_packet_t) -> Launch {
    // SAFETY: both types are 64 bytes of plain integers.
    let packet =
        unsafe { transmute::<aql_packet_t, hsa_amd_ext_kernel_dispatch_packet_t>(*packet) };
    let workgroup = packet.workgroup_size.map(u32::from);
    let clusters = [
        packet.cluster_count_x,
        packet.cluster_count_y.into(),
        packet.cluster_count_z.into(),
    ];
    let mut grid = clusters;
    for ((items, groups), group) in grid.iter_mut().zip(packet.cluster_size).zip(workgroup) {
        *items = items.saturating_mul(u32::from(groups) * group);
    }
    Launch {
        kernel_object: packet.kernel_object,
        workgroup,
        grid,
        private_segment_size: packet.private_segment_size,
        group_segment_size: packet.group_segment_size,
    }
}

/// The address of a dispatch's arguments. Both kinds of dispatch have it in the same place.
#[inline]
pub fn kernel_arguments(dispatch: &aql_packet_t) -> u64 {
    dispatch.body[4]
}

/// The word that an ordinary dispatch leaves to its producer. 0 for any other packet.
#[inline]
pub fn label(packet: &aql_packet_t) -> u64 {
    match packet.header as u8 {
        HSA_PACKET_TYPE_KERNEL_DISPATCH => packet.body[5],
        _ => 0,
    }
}

/// Waits for nothing, flushes nothing and signals nothing.
pub const EMPTY: aql_packet_t = aql_packet_t {
    header: HSA_PACKET_TYPE_BARRIER_AND as u16,
    amd_format: 0,
    rest: [0; 5],
    body: [0; 6],
    completion_signal: hsa_signal_t { handle: 0 },
};

/// Takes one from `signal` when all earlier packets have finished.
pub fn signal_after_earlier(signal: Signal) -> aql_packet_t {
    aql_packet_t {
        header: EMPTY.header | 1 << HSA_PACKET_HEADER_BARRIER,
        completion_signal: signal.handle(),
        ..EMPTY
    }
}

/// Holds the queue until `signal` is 0.
pub fn wait_for_zero(signal: Signal) -> aql_packet_t {
    let mut packet = EMPTY;
    packet.header |= 1 << HSA_PACKET_HEADER_BARRIER;
    packet.body[0] = signal.handle().handle;
    packet
}
