//! The runtime's callbacks. One entry each gives the function, its name and its arguments.

use crate::arguments::{Parameter, Type, c_type};
use crate::{Payload, new_payload, regions, report};
use rocscope_abi::sdk::*;
use rocscope_sdk_core::Operation;
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::mem::{offset_of, transmute};

pub struct Callback {
    pub operation: Operation,
    pub name: &'static CStr,
    pub event: ompt_callbacks_t,
    pub function: ompt_callback_t,
    pub parameters: &'static [Parameter],
}

pub fn of(operation: Operation) -> Option<&'static Callback> {
    ALL.iter().find(|callback| callback.operation == operation)
}

/// Joins literals into a C string.
macro_rules! c_text {
    ($($piece:expr),+) => {
        const {
            match std::ffi::CStr::from_bytes_with_nul(concat!($($piece,)+ "\0").as_bytes()) {
                Ok(text) => text,
                Err(_) => unreachable!(),
            }
        }
    };
}
pub(crate) use c_text;

/// `region(endpoint, kind)` marks a callback that comes at a beginning and at an end.
macro_rules! callbacks {
    ($($name:ident = $operation:ident, $event:ident ($($parameter:ident: $type:ident),+)
        $(region($endpoint:expr, $kind:expr))?;)+
    ) => {
        pub static ALL: &[Callback] = &[$({
            unsafe extern "C-unwind" fn $name($($parameter: c_type!($type)),+) {
                let mut payload = new_payload();
                $(payload.args.$name.$parameter = $parameter;)+
                rocscope_sync::contain(|| callbacks!(@report $operation as Operation, payload $(, $endpoint, $kind)?));
            }
            Callback {
                operation: $operation as Operation,
                name: c_text!("omp_", stringify!($name)),
                event: $event,
                // SAFETY: the runtime casts it back to the signature of its event.
                function: unsafe { transmute::<*const (), ompt_callback_t>($name as *const ()) },
                parameters: &[$(Parameter {
                    name: c_text!(stringify!($parameter)),
                    offset: offset_of!(Payload, args.$name.$parameter),
                    kind: Type::$type,
                }),+],
            }
        }),+];
    };
    (@report $operation:expr, $payload:ident) => {
        report::instant($operation, &mut $payload)
    };
    (@report $operation:expr, $payload:ident, $endpoint:expr, $kind:expr) => {
        // SAFETY: the payload holds this callback's arguments.
        unsafe { regions::report(($operation, $kind), $endpoint, &mut $payload) }
    };
}

callbacks! {
    thread_begin = ROCPROFILER_OMPT_ID_thread_begin, ompt_callback_thread_begin
        (thread_type: Thread, thread_data: Data);
    thread_end = ROCPROFILER_OMPT_ID_thread_end, ompt_callback_thread_end
        (thread_data: Data);
    parallel_begin = ROCPROFILER_OMPT_ID_parallel_begin, ompt_callback_parallel_begin
        (encountering_task_data: Data, encountering_task_frame: Frame, parallel_data: Data,
         requested_parallelism: Unsigned, flags: Int, codeptr_ra: Code);
    parallel_end = ROCPROFILER_OMPT_ID_parallel_end, ompt_callback_parallel_end
        (parallel_data: Data, encountering_task_data: Data, flags: Int, codeptr_ra: Code);
    task_create = ROCPROFILER_OMPT_ID_task_create, ompt_callback_task_create
        (encountering_task_data: Data, encountering_task_frame: Frame, new_task_data: Data,
         flags: Int, has_dependences: Int, codeptr_ra: Code);
    task_schedule = ROCPROFILER_OMPT_ID_task_schedule, ompt_callback_task_schedule
        (prior_task_data: Data, prior_task_status: TaskStatus, next_task_data: Data);
    implicit_task = ROCPROFILER_OMPT_ID_implicit_task, ompt_callback_implicit_task
        (endpoint: Endpoint, parallel_data: Data, task_data: Data, actual_parallelism: Unsigned,
         index: Unsigned, flags: Int)
        region(endpoint, flags as u32 & ompt_task_initial);
    device_initialize = ROCPROFILER_OMPT_ID_device_initialize, ompt_callback_device_initialize
        (device_num: Int, r#type: Text, device: Address, lookup: Lookup, documentation: Text);
    device_finalize = ROCPROFILER_OMPT_ID_device_finalize, ompt_callback_device_finalize
        (device_num: Int);
    device_load = ROCPROFILER_OMPT_ID_device_load, ompt_callback_device_load
        (device_num: Int, filename: Text, offset_in_file: Long, vma_in_file: Address, bytes: Size,
         host_addr: Address, device_addr: Address, module_id: Id);
    sync_region_wait = ROCPROFILER_OMPT_ID_sync_region_wait, ompt_callback_sync_region_wait
        (kind: SyncRegion, endpoint: Endpoint, parallel_data: Data, task_data: Data, codeptr_ra: Code)
        region(endpoint, 0);
    mutex_released = ROCPROFILER_OMPT_ID_mutex_released, ompt_callback_mutex_released
        (kind: Mutex, wait_id: Id, codeptr_ra: Code);
    dependences = ROCPROFILER_OMPT_ID_dependences, ompt_callback_dependences
        (task_data: Data, deps: Dependences, ndeps: Int);
    task_dependence = ROCPROFILER_OMPT_ID_task_dependence, ompt_callback_task_dependence
        (src_task_data: Data, sink_task_data: Data);
    work = ROCPROFILER_OMPT_ID_work, ompt_callback_work
        (work_type: Work, endpoint: Endpoint, parallel_data: Data, task_data: Data, count: Id,
         codeptr_ra: Code)
        region(endpoint, regions::work_family(work_type));
    masked = ROCPROFILER_OMPT_ID_masked, ompt_callback_master
        (endpoint: Endpoint, parallel_data: Data, task_data: Data, codeptr_ra: Code)
        region(endpoint, 0);
    sync_region = ROCPROFILER_OMPT_ID_sync_region, ompt_callback_sync_region
        (kind: SyncRegion, endpoint: Endpoint, parallel_data: Data, task_data: Data, codeptr_ra: Code)
        region(endpoint, regions::sync_family(kind));
    lock_init = ROCPROFILER_OMPT_ID_lock_init, ompt_callback_lock_init
        (kind: Mutex, hint: Unsigned, r#impl: Unsigned, wait_id: Id, codeptr_ra: Code);
    lock_destroy = ROCPROFILER_OMPT_ID_lock_destroy, ompt_callback_lock_destroy
        (kind: Mutex, wait_id: Id, codeptr_ra: Code);
    mutex_acquire = ROCPROFILER_OMPT_ID_mutex_acquire, ompt_callback_mutex_acquire
        (kind: Mutex, hint: Unsigned, r#impl: Unsigned, wait_id: Id, codeptr_ra: Code);
    mutex_acquired = ROCPROFILER_OMPT_ID_mutex_acquired, ompt_callback_mutex_acquired
        (kind: Mutex, wait_id: Id, codeptr_ra: Code);
    nest_lock = ROCPROFILER_OMPT_ID_nest_lock, ompt_callback_nest_lock
        (endpoint: Endpoint, wait_id: Id, codeptr_ra: Code);
    flush = ROCPROFILER_OMPT_ID_flush, ompt_callback_flush
        (thread_data: Data, codeptr_ra: Code);
    cancel = ROCPROFILER_OMPT_ID_cancel, ompt_callback_cancel
        (task_data: Data, flags: Int, codeptr_ra: Code);
    reduction = ROCPROFILER_OMPT_ID_reduction, ompt_callback_reduction
        (kind: SyncRegion, endpoint: Endpoint, parallel_data: Data, task_data: Data, codeptr_ra: Code)
        region(endpoint, 0);
    dispatch = ROCPROFILER_OMPT_ID_dispatch, ompt_callback_dispatch
        (parallel_data: Data, task_data: Data, kind: Dispatch, instance: Value);
    target_emi = ROCPROFILER_OMPT_ID_target_emi, ompt_callback_target_emi
        (kind: Target, endpoint: Endpoint, device_num: Int, task_data: Data, target_task_data: Data,
         target_data: Data, codeptr_ra: Code)
        region(endpoint, 0);
    target_data_op_emi = ROCPROFILER_OMPT_ID_target_data_op_emi, ompt_callback_target_data_op_emi
        (endpoint: Endpoint, target_task_data: Data, target_data: Data, host_op_id: Data,
         optype: DataOperation, src_address: Address, src_device_num: Int, dst_address: Address,
         dst_device_num: Int, bytes: Size, codeptr_ra: Code)
        region(endpoint, 0);
    target_submit_emi = ROCPROFILER_OMPT_ID_target_submit_emi, ompt_callback_target_submit_emi
        (endpoint: Endpoint, target_data: Data, host_op_id: Data, requested_num_teams: Unsigned)
        region(endpoint, 0);
    error = ROCPROFILER_OMPT_ID_error, ompt_callback_error
        (severity: Severity, message: Text, length: Size, codeptr_ra: Code);
}
