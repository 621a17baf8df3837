//! Thread traces of chosen dispatches, or of a whole GPU. `docs/thread-trace.md` explains how.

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

pub mod decoders;
pub mod device;
pub mod dispatch;

mod extension;
mod markers;
mod outcome;
mod parameters;
mod pending;
mod tracer;

pub use outcome::publish_watch;
pub use parameters::TraceParameter;
pub use tracer::TraceRequest;

use rocscope_sdk_core::{Domain, Finalizing, Operation, RegisteredTable, Runtime, Service};
use std::ffi::CStr;

pub static SERVICE: ThreadTraceService = ThreadTraceService;

pub struct ThreadTraceService;

impl Service for ThreadTraceService {
    fn domains(&self) -> &'static [Domain] {
        &[]
    }

    fn operation_name(&self, _: Domain, _: Operation) -> Option<&'static CStr> {
        None
    }

    fn table_arrived(&self, table: &'static RegisteredTable) {
        if table.runtime == Runtime::Hsa {
            device::hsa_started();
        }
    }

    fn finish(&self, leaving: Finalizing) {
        device::finish(leaving);
    }
}
