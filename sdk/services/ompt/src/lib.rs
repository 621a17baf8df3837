//! Tracing of OpenMP, as the runtime's OMPT tool.
//!
//! Tools get the runtime's own `ompt_data_t` words, which we never use: a region's end is matched
//! with its beginning on a stack for each thread.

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
mod callbacks;
mod regions;
mod report;
mod runtime;

pub use runtime::{finalization_status, initialization_status, start_tool, start_tool_if_traced};

use rocscope_abi::sdk::*;
use rocscope_sdk_core::{Domain, Finalizing, FormattedArgument, Operation, Result, Service};
use std::ffi::{CStr, c_void};
use std::ops::ControlFlow;

type Payload = rocprofiler_callback_tracing_ompt_data_t;

/// The one operation that isn't a callback of the runtime's: it gives tools the runtime's functions.
const FUNCTIONS: Operation = ROCPROFILER_OMPT_ID_callback_functions as Operation;

pub static SERVICE: OpenMp = OpenMp;

pub struct OpenMp;

impl Service for OpenMp {
    fn domains(&self) -> &'static [Domain] {
        &[Domain::Ompt]
    }

    fn operation_name(&self, _: Domain, operation: Operation) -> Option<&'static CStr> {
        match operation {
            FUNCTIONS => Some(c"omp_callback_functions"),
            _ => Some(callbacks::of(operation)?.name),
        }
    }

    unsafe fn arguments(
        &self,
        _: Domain,
        operation: Operation,
        payload: *const c_void,
        max_dereferences: i32,
        visit: &mut dyn FnMut(FormattedArgument) -> ControlFlow<()>,
    ) -> Result {
        let parameters = callbacks::of(operation).map_or(&[][..], |callback| callback.parameters);
        // SAFETY: the caller's promise.
        let show = |parameter: &arguments::Parameter| unsafe {
            parameter.show(payload, max_dereferences > 0, visit)
        };
        let _ = parameters.iter().try_for_each(show);
        Ok(())
    }

    fn prepare(&self, _: Domain) -> Result {
        runtime::check_not_too_late()
    }

    fn audiences_changed(&self) {
        runtime::follow_audiences();
    }

    fn finish(&self, tools: Finalizing) {
        if tools.is_exit() {
            runtime::shut_down();
        }
    }

    fn forked(&self) {
        regions::forked();
    }
}

fn new_payload() -> Payload {
    Payload {
        size: size_of::<Payload>() as u64,
        // SAFETY: the arguments are integers and pointers that may be null.
        args: unsafe { std::mem::zeroed() },
    }
}
