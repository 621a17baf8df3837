//! The ioctls' structures, each as far as we use it: they grow between driver versions.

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
    _gpu_id: u32,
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
pub struct OpenMonitor {
    pub gpu_id: u32,
    pub fd: i32,
}
