//! Hearing of the dispatches and the code objects that samples will name.

use crate::code::LOADED_CODE;
use crate::dispatches::{DISPATCHES, DispatchIds};
use crate::{collector, control};
use rocscope_abi::hsa::rocscope_queue_service_t;
use rocscope_abi::sdk::*;
use rocscope_gpu::observer::{DispatchObserver, OBSERVER};
use rocscope_hsa::Interval;
use rocscope_sdk_core::context::Context;
use rocscope_sdk_core::{Domain, Foreign, Origin, Result};
use rocscope_sync::{contain, memory};
use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// It adds nothing, but while one is on the queues note where each dispatch goes.
static QUEUE_SERVICE: AtomicU32 = AtomicU32::new(0);

pub fn subscribe(context: &'static Context) -> Result {
    let service = rocscope_queue_service_t {
        size: size_of::<rocscope_queue_service_t>() as u64,
        data: ptr::null_mut(),
        max_packets: 0,
        add_packets: None,
        dispatch_completed: None,
        barrier_completed: None,
    };
    // SAFETY: the structure is whole, and each function takes the callbacks of its domain.
    let (id, of_dispatches, of_code) = unsafe {
        (
            rocscope_gpu::add_service(&service),
            Foreign::new(Some(on_dispatch as _), ptr::null_mut()),
            Foreign::new(Some(on_code_object as _), ptr::null_mut()),
        )
    };
    QUEUE_SERVICE.store(id, Relaxed);
    OBSERVER.get_or_init(|| &RingObserver);
    if !rocscope_gpu::switch_service(id, true) {
        return Err(ROCPROFILER_STATUS_ERROR_OUT_OF_RESOURCES);
    }
    context.trace_for_service(Domain::CodeObject, of_code, 0)?;
    context.trace_for_service(Domain::KernelDispatch, of_dispatches, 0)
}

pub fn leave() {
    rocscope_gpu::switch_service(QUEUE_SERVICE.load(Relaxed), false);
}

unsafe extern "C-unwind" fn on_dispatch(
    record: rocprofiler_callback_tracing_record_t,
    _: *mut rocprofiler_user_data_t,
    _: *mut c_void,
) {
    type Payload = rocprofiler_callback_tracing_kernel_dispatch_data_t;
    // At ENTER, a tool may still push its external id.
    if record.phase != ROCPROFILER_CALLBACK_PHASE_EXIT || memory::is_short() {
        return;
    }
    // SAFETY: this is a dispatch's callback.
    let info = unsafe { &(*record.payload.cast::<Payload>()).dispatch_info };
    let ids = DispatchIds {
        dispatch: info.dispatch_id,
        correlation: rocprofiler_async_correlation_id_t {
            internal: record.correlation_id.internal,
            external: record.correlation_id.external,
        },
    };
    // Without the collector, nothing would ever forget it.
    if collector::is_running() {
        contain(|| DISPATCHES.lock().add(ids, info.agent_id.handle));
    }
}

unsafe extern "C-unwind" fn on_code_object(
    record: rocprofiler_callback_tracing_record_t,
    _: *mut rocprofiler_user_data_t,
    _: *mut c_void,
) {
    type Payload = rocprofiler_callback_tracing_code_object_load_data_t;
    if record.operation != ROCPROFILER_CODE_OBJECT_LOAD as _ {
        return;
    }
    // SAFETY: that operation has this payload.
    let object = unsafe { &*record.payload.cast::<Payload>() };
    let (id, base) = (object.code_object_id, object.load_base);
    contain(|| {
        if record.phase == ROCPROFILER_CALLBACK_PHASE_LOAD {
            return LOADED_CODE.lock().load(id, base, object.load_size);
        }
        // Its addresses are about to be free for another.
        LOADED_CODE.lock().unload(id, base, collector::next_pass());
        collector::settle();
    });
}

struct RingObserver;

impl DispatchObserver for RingObserver {
    fn launched(&self, dispatch_id: u64, origin: Origin) {
        let unwanted = DISPATCHES.lock().hold(dispatch_id, origin);
        drop(unwanted);
    }

    fn placed(&self, dispatch_id: u64, doorbell: u32, slot: u32) {
        contain(|| DISPATCHES.lock().place(dispatch_id, doorbell, slot));
    }

    fn ended(&self, dispatch_id: u64, times: Interval) {
        contain(|| DISPATCHES.lock().end(dispatch_id, times));
    }

    fn hsa_may_end(&self) {
        contain(control::hsa_may_end);
    }

    fn hsa_goes_on(&self) {
        contain(control::hsa_goes_on);
    }
}
