//! Agents, code objects, kernel dispatches, copies and allocations. `docs/queues.md` explains how.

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

pub mod attribution;
pub mod observer;

mod agents;
mod allocations;
mod bounded_lock;
mod code_objects;
mod completion;
mod copies;
mod dispatch;
mod losses;
mod packet_pool;
mod queue;
mod session;
mod variants;

pub use agents::{Agent, agent_by_gpu_id, agent_by_node, agents};
pub use code_objects::loaded::{LoadedCode, loaded_code};
pub use dispatch::{ThreadDispatches, thread_dispatches};
pub use queue::services::{
    add_exclusive_service, add_service, count_dispatches, publish_queue_services,
    serialize_every_gpu, switch_service,
};
pub use session::HsaSession;

use rocscope_abi::bridge::rocscope_bridge_hsa_started_unseen;
use rocscope_abi::hsa::{hsa_agent_t, hsa_queue_t};
use rocscope_abi::sdk::*;
use rocscope_sdk_core::service::short_name;
use rocscope_sdk_core::{
    Audience, Domain, Finalizing, Operation, RegisteredTable, Result, Runtime, Service,
};
use rocscope_sync::warn_once;
use std::ffi::CStr;

pub static SERVICE: Gpu = Gpu;

pub struct Gpu;

const DOMAINS: &[Domain] = &[
    Domain::CodeObject,
    Domain::KernelDispatch,
    Domain::MemoryCopy,
    Domain::MemoryAllocation,
];

/// No domain of ours has more.
const OPERATIONS: std::ops::Range<Operation> = 1..5;

/// Everybody whom `listeners` gives for any operation of the domain.
fn across(domain: Domain, listeners: fn(Domain, Operation) -> Audience) -> Audience {
    OPERATIONS.fold(Audience::nobody(domain), |all, operation| {
        all.with(listeners(domain, operation))
    })
}

impl Service for Gpu {
    fn domains(&self) -> &'static [Domain] {
        DOMAINS
    }

    fn operation_name(&self, domain: Domain, operation: Operation) -> Option<&'static CStr> {
        let name = match domain {
            Domain::CodeObject => rocprofiler_code_object_operation_t::from_raw(operation)?.name(),
            Domain::KernelDispatch => {
                rocprofiler_kernel_dispatch_operation_t::from_raw(operation)?.name()
            }
            Domain::MemoryCopy => rocprofiler_memory_copy_operation_t::from_raw(operation)?.name(),
            _ => rocprofiler_memory_allocation_operation_t::from_raw(operation)?.name(),
        };
        short_name(name, "ROCPROFILER_")
    }

    fn prepare(&self, _: Domain) -> Result {
        if HsaSession::current().is_none() && rocscope_bridge_hsa_started_unseen() {
            warn_once!(
                "HSA started before the SDK was loaded, so GPU work can't be traced: \
                 link or preload librocprofiler-sdk.so.1"
            );
            return Err(ROCPROFILER_STATUS_ERROR_HSA_NOT_LOADED);
        }
        Ok(())
    }

    fn table_arrived(&self, table: &'static RegisteredTable) {
        match (table.runtime, table.pointers.first()) {
            // SAFETY: this is ROCr's table.
            (Runtime::Hsa, Some(root)) => unsafe { HsaSession::start(root.0) },
            (Runtime::HipCompiler, Some(root)) => {
                // SAFETY: this is HIP's compiler table.
                unsafe { code_objects::host_symbols::watch(root.0) }
            }
            _ => {}
        }
    }

    fn audiences_changed(&self) {
        let Some(session) = HsaSession::current() else {
            return;
        };
        session.engage_if_wanted();
        code_objects::audiences_changed();
        completion::settle_if_somebody_stopped();
    }

    fn settle(&self) {
        completion::settle();
    }

    fn wait_for_work(&self, leaving: Finalizing) {
        completion::drain(leaving);
    }

    fn finish(&self, leaving: Finalizing) {
        completion::drain(leaving);
        code_objects::unload_for(leaving);
        if leaving.is_exit() {
            losses::report();
        }
    }

    fn forked(&self) {
        HsaSession::forked();
        dispatch::forked();
        packet_pool::forked();
    }
}

/// `None` while HSA isn't running.
pub fn agent_of_hsa(agent: hsa_agent_t) -> Option<&'static Agent> {
    agent_by_node(HsaSession::current()?.agent(agent)?.node_id)
}

/// # Safety
/// `queue` is a live queue of a GPU.
pub unsafe fn agent_of_queue(queue: *const hsa_queue_t) -> Option<&'static Agent> {
    // SAFETY: the queue is live.
    agent_of_hsa(unsafe { HsaSession::current()?.runtime.queue_agent(queue) }?)
}
