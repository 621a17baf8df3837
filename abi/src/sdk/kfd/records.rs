//! Buffered records of the kernel driver's events.

use crate::sdk::*;

/// The start or the end of a migration of pages.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_buffer_tracing_kfd_event_page_migrate_record_t {
    /// Size of this struct in bytes; later releases may append fields.
    pub size: u64,
    pub kind: rocprofiler_buffer_tracing_kind_t,
    pub operation: rocprofiler_kfd_event_page_migrate_operation_t,
    /// When it happened, in nanoseconds.
    pub timestamp: rocprofiler_timestamp_t,
    /// The process that the driver names.
    pub pid: u32,
    pub start_address: rocprofiler_address_t,
    pub end_address: rocprofiler_address_t,
    pub src_agent: rocprofiler_agent_id_t,
    pub dst_agent: rocprofiler_agent_id_t,
    pub prefetch_agent: rocprofiler_agent_id_t,
    pub preferred_agent: rocprofiler_agent_id_t,
    /// At the end, zero for success.
    pub error_code: i32,
}

/// The start or the end of a GPU page fault.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_buffer_tracing_kfd_event_page_fault_record_t {
    /// Size of this struct in bytes; later releases may append fields.
    pub size: u64,
    pub kind: rocprofiler_buffer_tracing_kind_t,
    pub operation: rocprofiler_kfd_event_page_fault_operation_t,
    /// When it happened, in nanoseconds.
    pub timestamp: rocprofiler_timestamp_t,
    /// The process that the driver names.
    pub pid: u32,
    pub agent_id: rocprofiler_agent_id_t,
    pub address: rocprofiler_address_t,
}

/// The eviction or the return of a process's queues.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_buffer_tracing_kfd_event_queue_record_t {
    /// Size of this struct in bytes; later releases may append fields.
    pub size: u64,
    pub kind: rocprofiler_buffer_tracing_kind_t,
    pub operation: rocprofiler_kfd_event_queue_operation_t,
    /// When it happened, in nanoseconds.
    pub timestamp: rocprofiler_timestamp_t,
    /// The process that the driver names.
    pub pid: u32,
    pub agent_id: rocprofiler_agent_id_t,
}

/// A range of memory was unmapped from a GPU.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_buffer_tracing_kfd_event_unmap_from_gpu_record_t {
    /// Size of this struct in bytes; later releases may append fields.
    pub size: u64,
    pub kind: rocprofiler_buffer_tracing_kind_t,
    pub operation: rocprofiler_kfd_event_unmap_from_gpu_operation_t,
    /// When it happened, in nanoseconds.
    pub timestamp: rocprofiler_timestamp_t,
    /// The process that the driver names.
    pub pid: u32,
    pub agent_id: rocprofiler_agent_id_t,
    pub start_address: rocprofiler_address_t,
    pub end_address: rocprofiler_address_t,
}

/// The driver has lost `count` events.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_buffer_tracing_kfd_event_dropped_events_record_t {
    /// Size of this struct in bytes; later releases may append fields.
    pub size: u64,
    pub kind: rocprofiler_buffer_tracing_kind_t,
    pub operation: rocprofiler_kfd_event_dropped_events_operation_t,
    /// When it happened, in nanoseconds.
    pub timestamp: rocprofiler_timestamp_t,
    /// The process that the driver names.
    pub pid: u32,
    pub count: u32,
}

/// A migration of pages, from start to end.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_buffer_tracing_kfd_page_migrate_record_t {
    /// Size of this struct in bytes; later releases may append fields.
    pub size: u64,
    pub kind: rocprofiler_buffer_tracing_kind_t,
    pub operation: rocprofiler_kfd_page_migrate_operation_t,
    /// When it began, in nanoseconds.
    pub start_timestamp: rocprofiler_timestamp_t,
    /// When it ended, in nanoseconds.
    pub end_timestamp: rocprofiler_timestamp_t,
    /// The process that the driver names.
    pub pid: u32,
    pub start_address: rocprofiler_address_t,
    pub end_address: rocprofiler_address_t,
    pub src_agent: rocprofiler_agent_id_t,
    pub dst_agent: rocprofiler_agent_id_t,
    pub prefetch_agent: rocprofiler_agent_id_t,
    pub preferred_agent: rocprofiler_agent_id_t,
    /// Zero for success.
    pub error_code: i32,
}

/// A GPU page fault, from start to end.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_buffer_tracing_kfd_page_fault_record_t {
    /// Size of this struct in bytes; later releases may append fields.
    pub size: u64,
    pub kind: rocprofiler_buffer_tracing_kind_t,
    pub operation: rocprofiler_kfd_page_fault_operation_t,
    /// When it began, in nanoseconds.
    pub start_timestamp: rocprofiler_timestamp_t,
    /// When it ended, in nanoseconds.
    pub end_timestamp: rocprofiler_timestamp_t,
    /// The process that the driver names.
    pub pid: u32,
    pub agent_id: rocprofiler_agent_id_t,
    pub address: rocprofiler_address_t,
}

/// The time for which a process's queues were evicted.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct rocprofiler_buffer_tracing_kfd_queue_record_t {
    /// Size of this struct in bytes; later releases may append fields.
    pub size: u64,
    pub kind: rocprofiler_buffer_tracing_kind_t,
    pub operation: rocprofiler_kfd_queue_operation_t,
    /// When it began, in nanoseconds.
    pub start_timestamp: rocprofiler_timestamp_t,
    /// When it ended, in nanoseconds.
    pub end_timestamp: rocprofiler_timestamp_t,
    /// The process that the driver names.
    pub pid: u32,
    pub agent_id: rocprofiler_agent_id_t,
}
