//! The kernel driver's events, which the SDK delivers through a buffer.

use std::ffi::c_void;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use rocscope_abi::sdk::*;
use rocscope_format::{DriverEvent, LossCause};
use rocscope_session::{TraceKind, TraceKinds};

use crate::handlers::calls;
use crate::kinds;
use crate::recorder::{count_lost, guarded};
use crate::sdk::contexts::{Buffer, Context, Result};

pub fn subscribe(wanted: TraceKinds) -> Result<(Context, Buffer)> {
    let context = Context::new()?;
    // SAFETY: it looks at each record's kind.
    let buffer = unsafe { context.add_buffer(Some(deliver)) }?;
    // What the driver drops is a loss, whether or not the user asked to see it.
    let wanted = wanted.with(TraceKind::KfdDropped);
    let kinds =
        (kinds::ALL.into_iter()).filter(|&kind| wanted.has(kind) && kinds::DRIVER.has(kind));
    for &kind in kinds.flat_map(kinds::named_as) {
        // A queue's other events are the two ends of an eviction.
        let operations: &[_] = match kind {
            ROCPROFILER_BUFFER_TRACING_KFD_EVENT_QUEUE => {
                &[ROCPROFILER_KFD_EVENT_QUEUE_RESTORE_RESCHEDULED as i32]
            }
            _ => &[],
        };
        context.fill(buffer, kind, operations)?;
    }
    Ok((context, buffer))
}

unsafe extern "C-unwind" fn deliver(
    _: rocprofiler_context_id_t,
    _: rocprofiler_buffer_id_t,
    headers: *mut *mut rocprofiler_record_header_t,
    count: usize,
    _: *mut c_void,
    dropped_so_far: u64,
) {
    static COUNTED: AtomicU64 = AtomicU64::new(0);
    guarded(|| {
        for index in 0..count {
            // SAFETY: the SDK gives `count` headers, each with a record of its kind.
            if let Some((kind, event)) = unsafe { describe(&*headers.add(index).read()) } {
                calls::driver_event(kind, event);
            }
        }
        if let new @ 1.. = dropped_so_far.saturating_sub(COUNTED.swap(dropped_so_far, Relaxed)) {
            count_lost(new, LossCause::Driver);
        }
    });
}

/// # Safety
/// The header's payload is a record of its kind.
unsafe fn describe(header: &rocprofiler_record_header_t) -> Option<(TraceKind, DriverEvent)> {
    let between = |operation, start: u64, end: u64| DriverEvent {
        kind: header.kind,
        operation,
        start,
        duration: end.saturating_sub(start),
        ..DriverEvent::default()
    };
    let bytes = |start: rocprofiler_address_t, end: rocprofiler_address_t| {
        end.get().saturating_sub(start.get())
    };
    // SAFETY: the caller's promise.
    Some(unsafe {
        match rocprofiler_buffer_tracing_kind_t::from_raw(header.kind)? {
            ROCPROFILER_BUFFER_TRACING_KFD_PAGE_MIGRATE => {
                let it: &rocprofiler_buffer_tracing_kfd_page_migrate_record_t =
                    &*header.payload.cast();
                let event = DriverEvent {
                    agent: it.dst_agent.handle,
                    source_agent: it.src_agent.handle,
                    prefetch_agent: it.prefetch_agent.handle,
                    preferred_agent: it.preferred_agent.handle,
                    address: it.start_address.get(),
                    bytes: bytes(it.start_address, it.end_address),
                    error: it.error_code.into(),
                    ..between(it.operation as u32, it.start_timestamp, it.end_timestamp)
                };
                (TraceKind::KfdPageMigrations, event)
            }
            ROCPROFILER_BUFFER_TRACING_KFD_PAGE_FAULT => {
                let it: &rocprofiler_buffer_tracing_kfd_page_fault_record_t =
                    &*header.payload.cast();
                let event = DriverEvent {
                    agent: it.agent_id.handle,
                    address: it.address.get(),
                    ..between(it.operation as u32, it.start_timestamp, it.end_timestamp)
                };
                (TraceKind::KfdPageFaults, event)
            }
            ROCPROFILER_BUFFER_TRACING_KFD_QUEUE => {
                let it: &rocprofiler_buffer_tracing_kfd_queue_record_t = &*header.payload.cast();
                let event = between(it.operation as u32, it.start_timestamp, it.end_timestamp);
                (
                    TraceKind::KfdQueues,
                    DriverEvent {
                        agent: it.agent_id.handle,
                        ..event
                    },
                )
            }
            ROCPROFILER_BUFFER_TRACING_KFD_EVENT_QUEUE => {
                let it: &rocprofiler_buffer_tracing_kfd_event_queue_record_t =
                    &*header.payload.cast();
                let event = between(it.operation as u32, it.timestamp, it.timestamp);
                (
                    TraceKind::KfdQueues,
                    DriverEvent {
                        agent: it.agent_id.handle,
                        ..event
                    },
                )
            }
            ROCPROFILER_BUFFER_TRACING_KFD_EVENT_UNMAP_FROM_GPU => {
                let it: &rocprofiler_buffer_tracing_kfd_event_unmap_from_gpu_record_t =
                    &*header.payload.cast();
                let event = DriverEvent {
                    agent: it.agent_id.handle,
                    address: it.start_address.get(),
                    bytes: bytes(it.start_address, it.end_address),
                    ..between(it.operation as u32, it.timestamp, it.timestamp)
                };
                (TraceKind::KfdUnmaps, event)
            }
            ROCPROFILER_BUFFER_TRACING_KFD_EVENT_DROPPED_EVENTS => {
                let it: &rocprofiler_buffer_tracing_kfd_event_dropped_events_record_t =
                    &*header.payload.cast();
                let event = between(it.operation as u32, it.timestamp, it.timestamp);
                (
                    TraceKind::KfdDropped,
                    DriverEvent {
                        count: it.count.into(),
                        ..event
                    },
                )
            }
            _ => return None,
        }
    })
}
