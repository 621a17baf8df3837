//! Tracing of calls into HIP, HSA, RCCL, rocDecode and rocJPEG.
//!
//! [`tables`] puts wrappers in the slots that somebody subscribes to, and each wrapper reports
//! through an [`api::ApiCall`]. HIP adds streams and graphs to that, and a second route for builds
//! that offer no table.
//!
//! Only the modules that meet a runtime, the program's pointers or a tool's use `unsafe`.

#![deny(unsafe_code)]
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

mod api;
#[expect(unsafe_code)]
mod arguments;
mod hip;
mod strings;
#[expect(unsafe_code)]
mod tables;

use std::ffi::{CStr, c_void};
use std::ops::ControlFlow;

use rocscope_abi::bridge::rocscope_bridge_hsa_started_unseen;
use rocscope_abi::sdk::*;
use rocscope_sdk_core::{Domain, FormattedArgument, Operation, RegisteredTable, Result, Service};
use rocscope_sync::warn_once;

pub static SERVICE: Calls = Calls;

pub struct Calls;

impl Service for Calls {
    fn domains(&self) -> &'static [Domain] {
        &[
            Domain::HipCompilerApi,
            Domain::HipRuntimeApi,
            Domain::HipStream,
            Domain::HipGraph,
            Domain::HsaCoreApi,
            Domain::HsaAmdExtApi,
            Domain::HsaImageExtApi,
            Domain::HsaFinalizeExtApi,
            Domain::RcclApi,
            Domain::RocdecodeApi,
            Domain::RocjpegApi,
        ]
    }

    fn operation_name(&self, domain: Domain, operation: Operation) -> Option<&'static CStr> {
        match domain {
            Domain::HipStream => hip::streams::operation_name(operation),
            Domain::HipGraph => hip::graphs::operation_name(operation),
            _ => Some(api::function(domain, operation)?.name()),
        }
    }

    #[expect(unsafe_code)]
    unsafe fn arguments(
        &self,
        domain: Domain,
        operation: Operation,
        payload: *const c_void,
        max_dereferences: i32,
        visit: &mut dyn FnMut(FormattedArgument) -> ControlFlow<()>,
    ) -> Result {
        api::table_of(domain).ok_or(ROCPROFILER_STATUS_ERROR_NOT_IMPLEMENTED)?;
        let function =
            api::function(domain, operation).ok_or(ROCPROFILER_STATUS_ERROR_OPERATION_NOT_FOUND)?;
        // SAFETY: the caller's promise; the arguments follow the payload's size.
        unsafe {
            let values = payload.cast::<u64>().add(1).cast();
            arguments::walk(function, values, max_dereferences, visit);
        }
        Ok(())
    }

    fn prepare(&self, domain: Domain) -> Result {
        let needs_hsa = api::table_of(domain).is_some_and(|table| table.is_hsa());
        if needs_hsa && rocscope_bridge_hsa_started_unseen() {
            warn_once!(
                "HSA started before the profiler was loaded, so its calls can't be traced: \
                 preload librocprofiler-sdk.so.1"
            );
            return Err(ROCPROFILER_STATUS_ERROR_HSA_NOT_LOADED);
        }
        Ok(())
    }

    fn table_arrived(&self, table: &'static RegisteredTable) {
        tables::arrived(table);
    }

    fn subscriptions_changed(&self) {
        hip::submissions::update();
        // In this order, so that no call is seen on both routes.
        hip::tracer::update();
        tables::wrap_subscribed();
    }

    fn audiences_changed(&self) {
        hip::tracer::announce_again();
        hip::graphs::update();
    }

    fn forked(&self) {
        hip::tracer::forked();
        hip::submissions::forked();
    }
}
