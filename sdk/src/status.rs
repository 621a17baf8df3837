//! What each status means.

use crate::edge::*;
use crate::names::full_name;
use std::ffi::CStr;

#[rustfmt::skip]
fn meaning(status: Status) -> Option<&'static CStr> {
    Some(match status {
        ROCPROFILER_STATUS_SUCCESS => c"Success",
        ROCPROFILER_STATUS_ERROR => c"An error with no status of its own",
        ROCPROFILER_STATUS_ERROR_CONTEXT_NOT_FOUND => c"There is no such context, or it is not started",
        ROCPROFILER_STATUS_ERROR_BUFFER_NOT_FOUND => c"There is no such buffer",
        ROCPROFILER_STATUS_ERROR_KIND_NOT_FOUND => c"There is no such kind",
        ROCPROFILER_STATUS_ERROR_OPERATION_NOT_FOUND => c"The kind has no such operation",
        ROCPROFILER_STATUS_ERROR_THREAD_NOT_FOUND => c"There is no such callback thread",
        ROCPROFILER_STATUS_ERROR_AGENT_NOT_FOUND => c"There is no such agent",
        ROCPROFILER_STATUS_ERROR_COUNTER_NOT_FOUND => c"There is no such counter",
        ROCPROFILER_STATUS_ERROR_CONTEXT_ERROR => c"The context could not do that",
        ROCPROFILER_STATUS_ERROR_CONTEXT_INVALID => c"The context's services do not fit together",
        ROCPROFILER_STATUS_ERROR_CONTEXT_NOT_STARTED => c"The context is not started",
        ROCPROFILER_STATUS_ERROR_CONTEXT_CONFLICT => c"Another context is using what this one needs",
        ROCPROFILER_STATUS_ERROR_CONTEXT_ID_NOT_ZERO => c"The id for a new context must be zero beforehand",
        ROCPROFILER_STATUS_ERROR_BUFFER_BUSY => c"The buffer's callback is still running; the delivery will follow",
        ROCPROFILER_STATUS_ERROR_SERVICE_ALREADY_CONFIGURED => c"The context has that service already",
        ROCPROFILER_STATUS_ERROR_CONFIGURATION_LOCKED => c"That is only possible while the tool initialises, or before it is finalised",
        ROCPROFILER_STATUS_ERROR_NOT_IMPLEMENTED => c"That service is not implemented",
        ROCPROFILER_STATUS_ERROR_INCOMPATIBLE_ABI => c"The caller's structure is larger than this library's",
        ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT => c"An argument is NULL or out of range",
        ROCPROFILER_STATUS_ERROR_METRIC_NOT_VALID_FOR_AGENT => c"The agent does not have that metric",
        ROCPROFILER_STATUS_ERROR_FINALIZED => c"The process is exiting, and its tools have been finalised",
        ROCPROFILER_STATUS_ERROR_HSA_NOT_LOADED => c"HSA is not loaded, or it started before this library: preload librocprofiler-sdk.so",
        ROCPROFILER_STATUS_ERROR_DIM_NOT_FOUND => c"The counter has no such dimension",
        ROCPROFILER_STATUS_ERROR_PROFILE_COUNTER_NOT_FOUND => c"The counter configuration lacks that counter",
        ROCPROFILER_STATUS_ERROR_AST_GENERATION_FAILED => c"The counter's expression could not be parsed",
        ROCPROFILER_STATUS_ERROR_AST_NOT_FOUND => c"The counter has no expression",
        ROCPROFILER_STATUS_ERROR_AQL_NO_EVENT_COORD => c"The counter's event has no place in the hardware",
        ROCPROFILER_STATUS_ERROR_INCOMPATIBLE_KERNEL => c"The kernel driver does not support that",
        ROCPROFILER_STATUS_ERROR_OUT_OF_RESOURCES => c"Memory has run out, or a limit has been reached",
        ROCPROFILER_STATUS_ERROR_PROFILE_NOT_FOUND => c"There is no such counter configuration",
        ROCPROFILER_STATUS_ERROR_AGENT_DISPATCH_CONFLICT => c"One context cannot count both by device and by dispatch",
        ROCPROFILER_STATUS_INTERNAL_NO_AGENT_CONTEXT => c"No context counts on that agent",
        ROCPROFILER_STATUS_ERROR_SAMPLE_RATE_EXCEEDED => c"The previous sample is not finished",
        ROCPROFILER_STATUS_ERROR_NO_PROFILE_QUEUE => c"The agent has no queue for counting",
        ROCPROFILER_STATUS_ERROR_NO_HARDWARE_COUNTERS => c"None of those counters is a hardware counter",
        ROCPROFILER_STATUS_ERROR_AGENT_MISMATCH => c"The counter configuration is for another agent",
        ROCPROFILER_STATUS_ERROR_NOT_AVAILABLE => c"That service is not available here",
        ROCPROFILER_STATUS_ERROR_EXCEEDS_HW_LIMIT => c"The hardware cannot count all of that at once",
        ROCPROFILER_STATUS_ERROR_AGENT_ARCH_NOT_SUPPORTED => c"No counters are known for the agent's architecture",
        ROCPROFILER_STATUS_ERROR_PERMISSION_DENIED => c"That needs a permission which the process lacks",
        ROCPROFILER_STATUS_ERROR_INCOMPATIBLE_REGISTER_VERSION => c"The loaded rocprofiler-register is too old for that",
        ROCPROFILER_STATUS_LAST => return None,
    })
}

exports! {
    fn rocprofiler_get_status_name(status: u32) -> *const c_char {
        full_name(Status::from_raw(status).map(Status::name))
    }

    fn rocprofiler_get_status_string(status: u32) -> *const c_char {
        Status::from_raw(status).and_then(meaning).map_or(std::ptr::null(), CStr::as_ptr)
    }
}
