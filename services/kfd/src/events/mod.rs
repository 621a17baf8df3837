//! The driver's system-management (SMI) events: a stream of text lines from each GPU.

pub mod listener;
pub mod record;

mod pairs;
mod parse;
mod stream;

use rocscope_sdk_core::Domain;

// The driver's numbers for its events.
const MIGRATE_START: u32 = 5;
const MIGRATE_END: u32 = 6;
const FAULT_START: u32 = 7;
const FAULT_END: u32 = 8;
const QUEUE_EVICTION: u32 = 9;
const QUEUE_RESTORE: u32 = 10;
const UNMAP: u32 = 11;
const DROPPED: u32 = 14;

/// Each domain, with the events that its records are made from.
const SOURCES: [(Domain, &[u32]); 8] = [
    (Domain::KfdEventPageMigrate, &[MIGRATE_START, MIGRATE_END]),
    (Domain::KfdEventPageFault, &[FAULT_START, FAULT_END]),
    (Domain::KfdEventQueue, &[QUEUE_EVICTION, QUEUE_RESTORE]),
    (Domain::KfdEventUnmapFromGpu, &[UNMAP]),
    (Domain::KfdEventDroppedEvents, &[DROPPED]),
    (
        Domain::KfdPageMigrate,
        &[MIGRATE_START, MIGRATE_END, DROPPED],
    ),
    (Domain::KfdPageFault, &[FAULT_START, FAULT_END, DROPPED]),
    (Domain::KfdQueue, &[QUEUE_EVICTION, QUEUE_RESTORE, DROPPED]),
];
