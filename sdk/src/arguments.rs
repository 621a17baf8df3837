//! Walks over the arguments of a traced call.

use crate::edge::*;
use crate::names::domain_of;
use rocscope_sdk_core::{Domain, FormattedArgument, service};
use std::mem::{MaybeUninit, offset_of};
use std::ops::ControlFlow;

type CallbackRecord = rocprofiler_callback_tracing_record_t;
type ApiRecord = rocprofiler_buffer_tracing_hip_api_record_t;

/// `visit` gets each argument's position, and stops the walk by returning non-zero.
///
/// # Safety
/// As for [`service::Service::arguments`].
unsafe fn walk(
    domain: Domain,
    operation: Operation,
    payload: *const c_void,
    max_dereferences: i32,
    mut visit: impl FnMut(u32, FormattedArgument) -> c_int,
) -> Result {
    let service = service::of(domain).ok_or(ROCPROFILER_STATUS_ERROR_NOT_IMPLEMENTED)?;
    let mut positions = 0..;
    let mut step =
        |argument: FormattedArgument| match visit(positions.next().unwrap_or(0), argument) {
            0 => ControlFlow::Continue(()),
            _ => ControlFlow::Break(()),
        };
    // SAFETY: the caller's promise.
    unsafe { service.arguments(domain, operation, payload, max_dereferences, &mut step) }
}

exports! {
    fn rocprofiler_iterate_callback_tracing_kind_operation_args(
        record: MaybeUninit<CallbackRecord>,
        callback: rocprofiler_callback_tracing_operation_args_cb_t,
        max_dereferences: i32,
        data: *mut c_void,
    ) -> Status {
        // SAFETY: the kind is read as a number, and the tool vouches for the payload and its function.
        status(|| unsafe {
            let record = record.as_ptr();
            let number = record.byte_add(offset_of!(CallbackRecord, kind)).cast::<u32>().read();
            let (domain, callback) = (domain_of(number, Domain::of_callback_kind)?, required(callback)?);
            let (kind, operation, payload) = ((*record).kind, (*record).operation, (*record).payload);
            required(payload.as_ref())?;
            walk(domain, operation, payload, max_dereferences, |position, argument| {
                let (type_name, name, text) = (argument.type_name.as_ptr(), argument.name.as_ptr(), argument.text.as_ptr());
                callback(kind, operation, position, argument.address, argument.indirections, type_name, name, text, argument.dereferences, data)
            })
        })
    }

    fn rocprofiler_iterate_buffer_tracing_record_args(
        header: rocprofiler_record_header_t,
        callback: rocprofiler_buffer_tracing_operation_args_cb_t,
        data: *mut c_void,
    ) -> Status {
        // SAFETY: the tool vouches for the record and its function.
        status(|| unsafe {
            // A tool that kept only the record makes a header with no category.
            if ![ROCPROFILER_BUFFER_CATEGORY_TRACING as u32, ROCPROFILER_BUFFER_CATEGORY_NONE as u32].contains(&header.category) {
                return Err(ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT);
            }
            let (domain, callback) = (domain_of(header.kind, Domain::of_buffer_kind)?, required(callback)?);
            if !domain.is_extended_kind(header.kind) {
                return Err(ROCPROFILER_STATUS_ERROR_NOT_IMPLEMENTED);
            }
            let &ApiRecord { kind, operation, .. } = required(header.payload.cast::<ApiRecord>().as_ref())?;
            let word_before_arguments = header.payload.byte_add(size_of::<ApiRecord>() - size_of::<u64>());
            walk(domain, operation, word_before_arguments, 0, |position, argument| {
                let (type_name, name, text) = (argument.type_name.as_ptr(), argument.name.as_ptr(), argument.text.as_ptr());
                callback(kind, operation, position, argument.address, argument.indirections, type_name, name, text, data)
            })
        })
    }
}
