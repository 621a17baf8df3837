//! Tracing of kernel driver events and scratch memory.

#![cfg_attr(
    not(test),
    deny(
        clippy::unwrap_used,
        clippy::expect_used,
        clippy::panic,
        clippy::unreachable,
        clippy::todo,
        clippy::unimplemented,
        clippy::indexing_slicing,
        clippy::string_slice
    )
)]

mod events;
mod scratch;

use events::{listener, record};
use rocscope_sdk_core::{Domain, Finalizing, Operation, RegisteredTable, Result, Runtime, Service};
use std::ffi::CStr;

pub static SERVICE: Driver = Driver;

pub struct Driver;

impl Service for Driver {
    fn domains(&self) -> &'static [Domain] {
        &[
            Domain::ScratchMemory,
            Domain::KfdEventPageMigrate,
            Domain::KfdEventPageFault,
            Domain::KfdEventQueue,
            Domain::KfdEventUnmapFromGpu,
            Domain::KfdEventDroppedEvents,
            Domain::KfdPageMigrate,
            Domain::KfdPageFault,
            Domain::KfdQueue,
        ]
    }

    fn operation_name(&self, domain: Domain, operation: Operation) -> Option<&'static CStr> {
        match domain {
            Domain::ScratchMemory => scratch::operation_name(operation),
            _ => record::operation_name(domain, operation),
        }
    }

    fn prepare(&self, domain: Domain) -> Result {
        match domain {
            // Like a dispatch, it can be seen only through ROCr's tables.
            Domain::ScratchMemory => rocscope_gpu::SERVICE.prepare(Domain::KernelDispatch),
            _ => listener::start(),
        }
    }

    fn table_arrived(&self, table: &'static RegisteredTable) {
        if let (Runtime::Hsa, Some(root)) = (table.runtime, table.pointers.first()) {
            // SAFETY: this is ROCr's table.
            unsafe { scratch::install(root.0.cast()) };
        }
    }

    fn audiences_changed(&self) {
        listener::follow_audiences();
    }

    fn settle(&self) {
        listener::settle();
    }

    fn finish(&self, _: Finalizing) {
        listener::settle();
    }

    fn forked(&self) {
        listener::forked();
        scratch::forked();
    }
}
