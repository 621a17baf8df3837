//! OpenMP events as callbacks and records.

use crate::Payload;
use rocscope_abi::sdk::*;
use rocscope_sdk_core::{Audience, Domain, Operation, Origin, Stamp, TracedEvent, now};

type Record = rocprofiler_buffer_tracing_ompt_record_t;

const NO_DETAILS: OmptRecordDetails = OmptRecordDetails { reserved: [0; 5] };

/// An event without a duration.
#[inline]
pub fn instant(operation: Operation, payload: &mut Payload) {
    instant_to(Audience::of(Domain::Ompt, operation), operation, payload);
}

pub fn instant_to(audience: Audience, operation: Operation, payload: &mut Payload) {
    if audience.is_empty() {
        return;
    }
    let mut event = TracedEvent::begin(audience, operation, Origin::nested());
    event.callback(operation, ROCPROFILER_CALLBACK_PHASE_NONE, payload);
    if event.wants_record(operation) {
        let time = now();
        event.record(operation, |stamp| {
            record(stamp, operation, (time, time), NO_DETAILS)
        });
    }
}

pub fn record(
    stamp: Stamp,
    operation: Operation,
    times: (u64, u64),
    details: OmptRecordDetails,
) -> Record {
    Record {
        size: size_of::<Record>() as u64,
        kind: stamp.kind,
        operation,
        correlation_id: stamp.correlation_id,
        start_timestamp: times.0,
        end_timestamp: times.1,
        thread_id: stamp.thread_id,
        anonymous: details,
    }
}

/// What the record of an offloading operation holds. The ids are what tools stored in the data words.
///
/// # Safety
/// `arguments` are those of a callback for `operation` that is under way.
pub unsafe fn details(
    operation: Operation,
    arguments: &rocprofiler_ompt_args_t,
) -> OmptRecordDetails {
    const TARGET: Operation = ROCPROFILER_OMPT_ID_target_emi as Operation;
    const DATA: Operation = ROCPROFILER_OMPT_ID_target_data_op_emi as Operation;
    const SUBMIT: Operation = ROCPROFILER_OMPT_ID_target_submit_emi as Operation;

    let mut details = NO_DETAILS;
    // SAFETY: the caller's promise.
    unsafe {
        let id = |word: *mut ompt_data_t| word.as_ref().map_or(0, |word| word.value);
        match operation {
            TARGET => {
                let target = arguments.target_emi;
                details.target = rocprofiler_buffer_tracing_ompt_target_t {
                    kind: target.kind as i32,
                    device_num: target.device_num,
                    task_id: id(target.task_data),
                    target_id: id(target.target_data),
                    codeptr_ra: target.codeptr_ra,
                };
            }
            DATA => {
                let transfer = arguments.target_data_op_emi;
                details.target_data_op = rocprofiler_buffer_tracing_ompt_target_data_op_t {
                    host_op_id: id(transfer.host_op_id),
                    optype: transfer.optype as i32,
                    src_device_num: transfer.src_device_num,
                    dst_device_num: transfer.dst_device_num,
                    reserved: 0,
                    bytes: transfer.bytes as u64,
                    codeptr_ra: transfer.codeptr_ra,
                };
            }
            SUBMIT => {
                let submit = arguments.target_submit_emi;
                details.target_kernel = rocprofiler_buffer_tracing_ompt_target_kernel_t {
                    host_op_id: id(submit.host_op_id),
                    // The callback doesn't name the device.
                    device_num: 0,
                    requested_num_teams: submit.requested_num_teams,
                };
            }
            _ => {}
        }
    }
    details
}
