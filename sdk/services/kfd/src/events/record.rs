//! The buffer records of the driver's events.

use rocscope_abi::sdk::*;
use rocscope_sdk_core::service::short_name;
use rocscope_sdk_core::{Audience, Domain, Operation, TracedEvent};
use std::ffi::CStr;

macro_rules! records {
    ($($domain:ident: $alias:ident = $record:ident, $operation:ident;)+) => {
        $(pub type $alias = $record;)+

        /// The size and the kind are filled in at delivery.
        #[derive(Clone, Copy)]
        pub enum Record {
            $($alias($alias),)+
        }

        impl Record {
            pub fn domain(&self) -> Domain {
                match self {
                    $(Self::$alias(_) => Domain::$domain,)+
                }
            }

            pub fn deliver(self, audience: Audience) {
                let event = TracedEvent::notice(audience);
                match self {
                    $(Self::$alias(record) => event.record(record.operation as Operation, |stamp| $alias {
                        size: size_of::<$alias>() as u64,
                        kind: stamp.kind,
                        ..record
                    }),)+
                }
            }
        }

        pub fn operation_name(domain: Domain, operation: Operation) -> Option<&'static CStr> {
            let name = match domain {
                $(Domain::$domain => $operation::from_raw(operation)?.name(),)+
                _ => return None,
            };
            short_name(name, "").filter(|_| operation >= 0)
        }

        /// Needs no names, since it runs whenever a context starts or stops.
        pub fn operation_count(domain: Domain) -> Operation {
            let has = |operation: &Operation| match domain {
                $(Domain::$domain => $operation::from_raw(*operation).is_some(),)+
                _ => false,
            };
            // The last enumerator is the count itself.
            (0..).take_while(has).last().unwrap_or(0)
        }
    };
}

records! {
    KfdEventPageMigrate: MigrateEvent = rocprofiler_buffer_tracing_kfd_event_page_migrate_record_t,
        rocprofiler_kfd_event_page_migrate_operation_t;
    KfdEventPageFault: FaultEvent = rocprofiler_buffer_tracing_kfd_event_page_fault_record_t,
        rocprofiler_kfd_event_page_fault_operation_t;
    KfdEventQueue: QueueEvent = rocprofiler_buffer_tracing_kfd_event_queue_record_t,
        rocprofiler_kfd_event_queue_operation_t;
    KfdEventUnmapFromGpu: Unmap = rocprofiler_buffer_tracing_kfd_event_unmap_from_gpu_record_t,
        rocprofiler_kfd_event_unmap_from_gpu_operation_t;
    KfdEventDroppedEvents: Dropped = rocprofiler_buffer_tracing_kfd_event_dropped_events_record_t,
        rocprofiler_kfd_event_dropped_events_operation_t;
    KfdPageMigrate: Migration = rocprofiler_buffer_tracing_kfd_page_migrate_record_t,
        rocprofiler_kfd_page_migrate_operation_t;
    KfdPageFault: Fault = rocprofiler_buffer_tracing_kfd_page_fault_record_t,
        rocprofiler_kfd_page_fault_operation_t;
    KfdQueue: Eviction = rocprofiler_buffer_tracing_kfd_queue_record_t,
        rocprofiler_kfd_queue_operation_t;
}
