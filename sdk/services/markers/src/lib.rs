//! Tracing of roctx's calls, and of the ranges that pairs of them make.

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

mod arguments;
mod calls;
mod hooks;
mod libraries;
mod message;
mod process_ranges;
mod range;
mod ranges;
mod thread_ranges;

use rocscope_abi::sdk::*;
use rocscope_sdk_core::service::short_name;
use rocscope_sdk_core::{
    Domain, FormattedArgument, Operation, RegisteredTable, Result, Runtime, Service,
};
use std::ffi::{CStr, c_void};
use std::ops::ControlFlow;

type Payload = rocprofiler_callback_tracing_marker_api_data_t;

/// A payload whose arguments and result are all zero.
#[inline(always)]
fn new_payload() -> Payload {
    Payload {
        size: size_of::<Payload>() as u64,
        args: rocprofiler_marker_api_args_t {
            roctxNameHipStream: MarkerNameHipStream {
                name: std::ptr::null(),
                stream: std::ptr::null(),
            },
        },
        retval: rocprofiler_marker_api_retval_t { int64_t_retval: 0 },
    }
}

pub struct Markers;

pub static SERVICE: Markers = Markers;

impl Service for Markers {
    fn domains(&self) -> &'static [Domain] {
        &[
            Domain::MarkerCoreApi,
            Domain::MarkerControlApi,
            Domain::MarkerNameApi,
            Domain::MarkerCoreRangeApi,
        ]
    }

    fn operation_name(&self, domain: Domain, operation: Operation) -> Option<&'static CStr> {
        let (name, prefix) = match domain {
            _ if operation < 0 => return None,
            Domain::MarkerCoreApi => (
                rocprofiler_marker_core_api_id_t::from_raw(operation)?.name(),
                "ROCPROFILER_MARKER_CORE_API_ID_",
            ),
            Domain::MarkerControlApi => (
                rocprofiler_marker_control_api_id_t::from_raw(operation)?.name(),
                "ROCPROFILER_MARKER_CONTROL_API_ID_",
            ),
            Domain::MarkerNameApi => (
                rocprofiler_marker_name_api_id_t::from_raw(operation)?.name(),
                "ROCPROFILER_MARKER_NAME_API_ID_",
            ),
            _ => (
                rocprofiler_marker_core_range_api_id_t::from_raw(operation)?.name(),
                "ROCPROFILER_MARKER_CORE_RANGE_API_ID_",
            ),
        };
        short_name(name, prefix)
    }

    unsafe fn arguments(
        &self,
        domain: Domain,
        operation: Operation,
        payload: *const c_void,
        max_dereferences: i32,
        visit: &mut dyn FnMut(FormattedArgument) -> ControlFlow<()>,
    ) -> Result {
        let name = self
            .operation_name(domain, operation)
            .ok_or(ROCPROFILER_STATUS_ERROR_OPERATION_NOT_FOUND)?;
        // SAFETY: the caller's promise.
        unsafe { arguments::walk(name, payload.cast(), max_dereferences > 0, visit) };
        Ok(())
    }

    fn table_arrived(&self, table: &'static RegisteredTable) {
        if table.runtime == Runtime::Roctx {
            libraries::add(table);
        }
    }

    fn audiences_changed(&self) {
        // Ranges come last, and so enclose the calls that begin and end them.
        hooks::install_wanted(calls::HOOKS.iter().chain(ranges::HOOKS));
    }

    fn forked(&self) {
        thread_ranges::forked();
        process_ranges::forked();
        // Another thread may have been half way through this, for a context that it was starting.
        self.audiences_changed();
    }
}
