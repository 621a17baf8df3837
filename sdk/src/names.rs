//! The names of kinds and operations, and walks over them.

use crate::edge::*;
use rocscope_sdk_core::Domain;
use rocscope_sdk_core::service::{self, short_name};
use std::ffi::CStr;

/// Why a kind has no domain: `NONE` is a kind, but not one that can be traced.
pub fn domain_of(kind: u32, find: fn(u32) -> Option<Domain>) -> Result<Domain> {
    find(kind).ok_or(if kind == 0 {
        ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT
    } else {
        ROCPROFILER_STATUS_ERROR_KIND_NOT_FOUND
    })
}

fn kind_name(enumerator: Option<&'static CStr>, prefix: &str) -> Result<&'static CStr> {
    enumerator
        .and_then(|name| short_name(name, prefix))
        .ok_or(ROCPROFILER_STATUS_ERROR_KIND_NOT_FOUND)
}

fn operation_name(domain: Result<Domain>, operation: Operation) -> Result<&'static CStr> {
    let domain = domain?;
    service::of(domain)
        .and_then(|service| service.operation_name(domain, operation))
        .ok_or(ROCPROFILER_STATUS_ERROR_OPERATION_NOT_FOUND)
}

/// The last kind of each enumeration only marks its end. A callback stops the walk by returning non-zero.
fn walk_kinds<Kind: Copy>(
    kinds: &[Kind],
    callback: Option<unsafe extern "C-unwind" fn(Kind, *mut c_void) -> c_int>,
    data: *mut c_void,
) -> Status {
    status(|| {
        let callback = required(callback)?;
        // SAFETY: the tool vouches for its function.
        kinds
            .iter()
            .take(kinds.len() - 1)
            .any(|&kind| unsafe { callback(kind, data) } != 0);
        Ok(())
    })
}

fn walk_operations<Kind: Copy>(
    kind: Option<Kind>,
    domain: Result<Domain>,
    callback: Option<unsafe extern "C-unwind" fn(Kind, Operation, *mut c_void) -> c_int>,
    data: *mut c_void,
) -> Status {
    status(|| {
        let callback = required(callback)?;
        // A kind from newer headers has no operations here.
        let Some(kind) = kind else { return Ok(()) };
        let domain = domain?;
        // SAFETY: the tool vouches for its function.
        service::operations(domain)
            .any(|operation| unsafe { callback(kind, operation, data) } != 0);
        Ok(())
    })
}

fn table_name(kind: u32) -> Option<&'static CStr> {
    Some(match rocprofiler_intercept_table_t::from_raw(kind)? {
        ROCPROFILER_HSA_TABLE => c"HSA",
        ROCPROFILER_HIP_RUNTIME_TABLE => c"HIP (runtime)",
        ROCPROFILER_HIP_COMPILER_TABLE => c"HIP (compiler)",
        ROCPROFILER_MARKER_CORE_TABLE => c"MARKER (ROCTx)",
        ROCPROFILER_MARKER_CONTROL_TABLE => c"MARKER (ROCTx Control)",
        ROCPROFILER_MARKER_NAME_TABLE => c"MARKER (ROCTx Name)",
        ROCPROFILER_RCCL_TABLE => c"RCCL",
        ROCPROFILER_ROCDECODE_TABLE => c"rocDecode",
        ROCPROFILER_ROCJPEG_TABLE => c"rocJPEG",
        ROCPROFILER_ROCSHMEM_TABLE => c"rocSHMEM",
        ROCPROFILER_HIPFILE_TABLE => c"hipFile",
    })
}

/// An enumerator's full name, or NULL for an unknown value and for the one that ends the enumeration.
pub fn full_name(enumerator: Option<&'static CStr>) -> *const c_char {
    enumerator
        .and_then(|name| short_name(name, ""))
        .map_or(std::ptr::null(), CStr::as_ptr)
}

exports! {
    fn rocprofiler_query_callback_tracing_kind_name(kind: u32, name: Out<'_, *const c_char>, length: Out<'_, u64>) -> Status {
        let enumerator = rocprofiler_callback_tracing_kind_t::from_raw(kind).map(|kind| kind.name());
        offer_name(kind_name(enumerator, "ROCPROFILER_CALLBACK_TRACING_"), name, length)
    }

    fn rocprofiler_query_buffer_tracing_kind_name(kind: u32, name: Out<'_, *const c_char>, length: Out<'_, u64>) -> Status {
        let enumerator = rocprofiler_buffer_tracing_kind_t::from_raw(kind).map(|kind| kind.name());
        offer_name(kind_name(enumerator, "ROCPROFILER_BUFFER_TRACING_"), name, length)
    }

    fn rocprofiler_query_external_correlation_id_request_kind_name(kind: u32, name: Out<'_, *const c_char>, length: Out<'_, u64>) -> Status {
        let enumerator = rocprofiler_external_correlation_id_request_kind_t::from_raw(kind).map(|kind| kind.name());
        offer_name(kind_name(enumerator, "ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_"), name, length)
    }

    fn rocprofiler_query_intercept_table_name(kind: u32, name: Out<'_, *const c_char>, length: Out<'_, u64>) -> Status {
        offer_name(table_name(kind).ok_or(ROCPROFILER_STATUS_ERROR_KIND_NOT_FOUND), name, length)
    }

    fn rocprofiler_query_callback_tracing_kind_operation_name(kind: u32, operation: Operation, name: Out<'_, *const c_char>, length: Out<'_, u64>) -> Status {
        offer_name(operation_name(domain_of(kind, Domain::of_callback_kind), operation), name, length)
    }

    fn rocprofiler_query_buffer_tracing_kind_operation_name(kind: u32, operation: Operation, name: Out<'_, *const c_char>, length: Out<'_, u64>) -> Status {
        offer_name(operation_name(domain_of(kind, Domain::of_buffer_kind), operation), name, length)
    }

    fn rocprofiler_iterate_callback_tracing_kinds(callback: rocprofiler_callback_tracing_kind_cb_t, data: *mut c_void) -> Status {
        walk_kinds(rocprofiler_callback_tracing_kind_t::ALL, callback, data)
    }

    fn rocprofiler_iterate_buffer_tracing_kinds(callback: rocprofiler_buffer_tracing_kind_cb_t, data: *mut c_void) -> Status {
        walk_kinds(rocprofiler_buffer_tracing_kind_t::ALL, callback, data)
    }

    fn rocprofiler_iterate_callback_tracing_kind_operations(kind: u32, callback: rocprofiler_callback_tracing_kind_operation_cb_t, data: *mut c_void) -> Status {
        walk_operations(rocprofiler_callback_tracing_kind_t::from_raw(kind), domain_of(kind, Domain::of_callback_kind), callback, data)
    }

    fn rocprofiler_iterate_buffer_tracing_kind_operations(kind: u32, callback: rocprofiler_buffer_tracing_kind_operation_cb_t, data: *mut c_void) -> Status {
        walk_operations(rocprofiler_buffer_tracing_kind_t::from_raw(kind), domain_of(kind, Domain::of_buffer_kind), callback, data)
    }

    fn rocprofiler_get_pc_sampling_instruction_type_name(kind: u32) -> *const c_char {
        full_name(rocprofiler_pc_sampling_instruction_type_t::from_raw(kind).map(|kind| kind.name()))
    }

    fn rocprofiler_get_pc_sampling_instruction_not_issued_reason_name(reason: u32) -> *const c_char {
        full_name(rocprofiler_pc_sampling_instruction_not_issued_reason_t::from_raw(reason).map(|reason| reason.name()))
    }
}
