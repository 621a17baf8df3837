//! The ioctls' numbers, and their structures as far as we use them: those grow between versions.

/// The types of the requests to `/dev/kfd` and to a render node.
pub const KFD: u8 = b'K';
pub const DRM: u8 = b'd';

/// The one request to a render node. Its argument is a buffer's handle, and then its offset.
pub const GEM_MMAP: u8 = 0x41;

pub const GET_VERSION: u8 = 0x01;
pub const CREATE_QUEUE: u8 = 0x02;
pub const DESTROY_QUEUE: u8 = 0x03;
pub const SET_MEMORY_POLICY: u8 = 0x04;
pub const GET_CLOCK_COUNTERS: u8 = 0x05;
pub const UPDATE_QUEUE: u8 = 0x07;
pub const CREATE_EVENT: u8 = 0x08;
pub const DESTROY_EVENT: u8 = 0x09;
pub const SET_EVENT: u8 = 0x0a;
pub const RESET_EVENT: u8 = 0x0b;
pub const WAIT_EVENTS: u8 = 0x0c;
pub const SET_SCRATCH_BACKING_VA: u8 = 0x11;
pub const GET_TILE_CONFIG: u8 = 0x12;
pub const SET_TRAP_HANDLER: u8 = 0x13;
pub const GET_PROCESS_APERTURES_NEW: u8 = 0x14;
pub const ACQUIRE_VM: u8 = 0x15;
pub const ALLOC_MEMORY_OF_GPU: u8 = 0x16;
pub const FREE_MEMORY_OF_GPU: u8 = 0x17;
pub const MAP_MEMORY_TO_GPU: u8 = 0x18;
pub const UNMAP_MEMORY_FROM_GPU: u8 = 0x19;
pub const SET_CU_MASK: u8 = 0x1a;
pub const GET_DMABUF_INFO: u8 = 0x1c;
pub const IMPORT_DMABUF: u8 = 0x1d;
pub const ALLOC_QUEUE_GWS: u8 = 0x1e;
pub const SMI_EVENTS: u8 = 0x1f;
pub const SET_XNACK_MODE: u8 = 0x21;
pub const AVAILABLE_MEMORY: u8 = 0x23;
pub const EXPORT_DMABUF: u8 = 0x24;
pub const RUNTIME_ENABLE: u8 = 0x25;
/// One request, as Linux and as AMD's own driver number it.
pub const LINUX_PROFILER: u8 = 0x28;
pub const AMD_PROFILER: u8 = 0x86;
// Only AMD's own builds of the driver have these.
pub const IPC_IMPORT_HANDLE: u8 = 0x80;
pub const IPC_EXPORT_HANDLE: u8 = 0x81;
pub const PC_SAMPLE: u8 = 0x85;

#[repr(C)]
pub struct Version {
    pub major: u32,
    pub minor: u32,
}

#[repr(C)]
pub struct CreateQueue {
    pub ring: u64,
    pub write_index: u64,
    pub read_index: u64,
    pub doorbell_offset: u64,
    pub ring_bytes: u32,
    pub gpu_id: u32,
    pub kind: u32,
    pub percentage: u32,
    _priority: u32,
    pub queue_id: u32,
    _end_of_pipe_buffer: [u64; 2],
    pub save_area: u64,
}

#[repr(C)]
pub struct UpdateQueue {
    _ring: u64,
    pub queue_id: u32,
    _ring_bytes: u32,
    pub percentage: u32,
}

#[repr(C)]
pub struct ClockCounters {
    pub gpu: u64,
    pub cpu: u64,
    pub system: u64,
    pub system_frequency: u64,
    pub gpu_id: u32,
}

#[repr(C)]
pub struct CreateEvent {
    pub page_offset: u64,
    pub trigger: u32,
    pub kind: u32,
    pub auto_reset: u32,
    _node: u32,
    pub id: u32,
    pub slot: u32,
}

#[repr(C)]
pub struct WaitEvents {
    pub entries: *mut WaitEntry,
    pub count: u32,
    pub for_all: u32,
    pub timeout_ms: u32,
    pub timed_out: u32,
}

#[repr(C)]
pub struct WaitEntry {
    /// For a signal event, the last age seen comes first. For a memory event, this is the fault.
    pub data: [u64; 4],
    _extension: u64,
    pub id: u32,
}

#[repr(C)]
pub struct TileConfig {
    _tables: [u64; 2],
    pub table_lengths: [u32; 2],
    pub gpu_id: u32,
    pub address_config: u32,
    pub banks_and_ranks: [u32; 2],
}

#[repr(C)]
pub struct AperturesList {
    pub entries: *mut Apertures,
    pub count: u32,
}

/// Each aperture is its first and last address.
#[repr(C)]
pub struct Apertures {
    pub group: [u64; 2],
    pub scratch: [u64; 2],
    pub memory: [u64; 2],
    pub gpu_id: u32,
}

#[repr(C)]
pub struct Allocate {
    pub address: u64,
    pub bytes: u64,
    pub handle: u64,
    /// On the way in, the host's address of memory that the program supplies.
    pub mmap_offset: u64,
    pub gpu_id: u32,
    pub flags: u32,
}

#[repr(C)]
pub struct MapToGpus {
    _handle: u64,
    _gpu_ids: u64,
    pub count: u32,
    pub done: u32,
}

#[repr(C)]
pub struct AvailableMemory {
    pub bytes: u64,
    pub gpu_id: u32,
}

#[repr(C)]
pub struct OpenSmi {
    pub gpu_id: u32,
    pub fd: i32,
}

#[repr(C)]
pub struct DmaBufInfo {
    pub bytes: u64,
    _metadata: u64,
    pub metadata_bytes: u32,
    pub gpu_id: u32,
    pub flags: u32,
    pub fd: i32,
}

#[repr(C)]
pub struct ImportDmaBuf {
    pub address: u64,
    pub handle: u64,
    _gpu_id: u32,
    pub fd: i32,
}

#[repr(C)]
pub struct ExportDmaBuf {
    pub handle: u64,
    _flags: u32,
    pub fd: i32,
}

#[repr(C)]
pub struct ImportIpc {
    pub handle: u64,
    pub address: u64,
    pub mmap_offset: u64,
    pub ipc_handle: [u32; 4],
    _gpu_id: u32,
    pub flags: u32,
}

#[repr(C)]
pub struct ExportIpc {
    pub handle: u64,
    pub ipc_handle: [u32; 4],
}

#[repr(C)]
pub struct SetTrapHandler {
    _code: u64,
    pub memory: u64,
    pub gpu_id: u32,
}

#[repr(C)]
pub struct PcSampling {
    pub infos: *mut SamplingInfo,
    pub count: u32,
    pub operation: u32,
    pub gpu_id: u32,
    pub id: u32,
    pub flags: u32,
    pub version: u32,
}

#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct SamplingInfo {
    pub interval: u64,
    pub least: u64,
    pub most: u64,
    pub powers_of_two: u64,
    pub method: u32,
    pub unit: u32,
}
