//! The driver's system-management (SMI) events: a stream of text lines from each GPU.

pub mod listener;
pub mod record;

mod pairs;
mod parse;
mod stream;

use parse::*;
use rocscope_sdk_core::Domain;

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
