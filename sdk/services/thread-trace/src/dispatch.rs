//! Tracing each dispatch that a tool chooses.
//!
//! As for counters, the context hears of dispatches as if it traced them. Between ENQUEUE and the GPU the
//! queue asks for the packets, and at COMPLETE the streams are delivered.

use crate::device::DeviceTracing;
use crate::markers::Markers;
use crate::outcome::lose;
use crate::pending::{self, PendingTrace};
use crate::tracer::{MAX_GPUS, TraceRequest, Tracer};
use rocscope_abi::hsa::*;
use rocscope_abi::sdk::*;
use rocscope_counters::{HsaGpu, sharing};
use rocscope_gpu::LoadedCode;
use rocscope_metrics::aqlprofile::thread_trace::CodeChange;
use rocscope_sdk_core::context::{Context, Measurement};
use rocscope_sdk_core::{Data, Domain, Foreign, Result};
use rocscope_sync::{Lock, Registry, contain};
use std::cell::Cell;
use std::collections::BTreeSet;
use std::ffi::c_void;
use std::ptr;
use std::sync::{Arc, OnceLock};

static QUEUE_SERVICE: OnceLock<u32> = OnceLock::new();
/// The handles of the contexts that need the queue service.
static STARTED: Lock<BTreeSet<u64>> = Lock::new(BTreeSet::new());

thread_local! {
    /// The dispatch that was last chosen on this thread.
    static CHOSEN: Cell<u64> = const { Cell::new(0) };
}

struct TracedGpu {
    tracer: Tracer,
    choose: (rocprofiler_thread_trace_dispatch_callback_t, Data),
    /// The latest, with the code objects that they name.
    markers: Lock<Option<(Vec<LoadedCode>, Arc<Markers>)>>,
}

pub(crate) struct DispatchTracing {
    context: &'static Context,
    gpus: Registry<TracedGpu, MAX_GPUS>,
}

/// # Safety
/// The functions may be called with their data, as the ABI describes, until the tool is finalised.
pub unsafe fn configure(
    request: TraceRequest,
    choose: (rocprofiler_thread_trace_dispatch_callback_t, Data),
) -> Result {
    let context = request.context;
    if context.measurement::<DeviceTracing>().is_some() {
        return Err(ROCPROFILER_STATUS_ERROR_CONTEXT_INVALID);
    }
    choose.0.ok_or(ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT)?;
    // SAFETY: the caller's promise.
    let tracer = unsafe { Tracer::new(request) }?;
    add_queue_service()?;
    let gpus = Registry::new();
    let tracing = context.measure(|| DispatchTracing { context, gpus });
    let tracing = tracing.ok_or(ROCPROFILER_STATUS_ERROR_CONTEXT_CONFLICT)?;
    if tracing.gpu(tracer.agent).is_some() {
        return Err(ROCPROFILER_STATUS_ERROR_SERVICE_ALREADY_CONFIGURED);
    }
    if tracing.gpus.iter().next().is_none() {
        // SAFETY: the function takes a dispatch's callbacks, with this data.
        let callback = unsafe {
            Foreign::new(
                Some(on_dispatch as _),
                ptr::from_ref(tracing).cast_mut().cast(),
            )
        };
        context.trace_for_service(Domain::KernelDispatch, callback, tracer.receiver_address())?;
    }
    let markers = Lock::new(None);
    (tracing.gpus.add(|_| TracedGpu {
        tracer,
        choose,
        markers,
    }))
    .ok_or(ROCPROFILER_STATUS_ERROR_OUT_OF_RESOURCES)?;
    match context.is_started() {
        true => tracing.start(),
        false => Ok(()),
    }
}

fn add_queue_service() -> Result {
    let service = rocscope_queue_service_t {
        size: size_of::<rocscope_queue_service_t>() as u64,
        data: ptr::null_mut(),
        max_packets: ROCSCOPE_QUEUE_SERVICE_MAX_PACKETS as u64,
        add_packets: Some(add_packets),
        dispatch_completed: None,
        barrier_completed: None,
    };
    // SAFETY: the function takes no data.
    match QUEUE_SERVICE.get_or_init(|| unsafe { rocscope_gpu::add_exclusive_service(&service) }) {
        0 => Err(ROCPROFILER_STATUS_ERROR_OUT_OF_RESOURCES),
        _ => Ok(()),
    }
}

fn switch_queue_service() {
    if let Some(&id) = QUEUE_SERVICE.get() {
        sharing::switch_to_last_wish(id, || !STARTED.lock().is_empty());
    }
}

impl Measurement for DispatchTracing {
    fn start(&'static self) -> Result {
        let claims: Vec<_> = self.gpus.iter().flat_map(|it| it.tracer.claims()).collect();
        sharing::claim(self.context.id(), &claims)?;
        STARTED.lock().insert(self.context.id().handle);
        switch_queue_service();
        Ok(())
    }

    fn stop(&'static self) {
        STARTED.lock().remove(&self.context.id().handle);
        switch_queue_service();
        sharing::release(self.context.id());
    }
}

impl DispatchTracing {
    fn gpu(&self, agent: rocprofiler_agent_id_t) -> Option<&TracedGpu> {
        self.gpus.iter().find(|it| it.tracer.agent == agent)
    }
}

unsafe extern "C-unwind" fn on_dispatch(
    record: rocprofiler_callback_tracing_record_t,
    is_traced: *mut rocprofiler_user_data_t,
    tracing: *mut c_void,
) {
    type Payload = rocprofiler_callback_tracing_kernel_dispatch_data_t;
    // SAFETY: this is a dispatch's callback, with the data from `configure`, which is never freed.
    let (dispatch, is_traced, tracing) = unsafe {
        (
            &(*record.payload.cast::<Payload>()).dispatch_info,
            &mut *is_traced,
            &*tracing.cast::<DispatchTracing>(),
        )
    };
    // The choice comes after every tool has had its ENTER callback, on which it may depend.
    if record.phase == ROCPROFILER_CALLBACK_PHASE_EXIT {
        let correlation = rocprofiler_async_correlation_id_t {
            internal: record.correlation_id.internal,
            external: record.correlation_id.external,
        };
        let chosen =
            (tracing.gpu(dispatch.agent_id)).and_then(|it| it.begin(dispatch, correlation));
        *is_traced = rocprofiler_user_data_t::new(chosen.is_some().into());
    } else if record.phase == ROCPROFILER_CALLBACK_PHASE_NONE && is_traced.get() != 0 {
        pending::complete(dispatch.dispatch_id);
    }
}

impl TracedGpu {
    fn begin(
        &'static self,
        it: &rocprofiler_kernel_dispatch_info_t,
        correlation: rocprofiler_async_correlation_id_t,
    ) -> Option<()> {
        let ((choose, data), mut user_data) = (self.choose, rocprofiler_user_data_t::new(0));
        // SAFETY: the promise made to `configure`. C may return any number.
        let answer = unsafe {
            type Choose = unsafe extern "C-unwind" fn(
                rocprofiler_agent_id_t,
                rocprofiler_queue_id_t,
                rocprofiler_async_correlation_id_t,
                u64,
                u64,
                *mut c_void,
                *mut rocprofiler_user_data_t,
            ) -> u32;
            let choose = std::mem::transmute::<*const (), Choose>(choose? as _);
            choose(
                it.agent_id,
                it.queue_id,
                correlation,
                it.kernel_id,
                it.dispatch_id,
                data.0,
                &mut user_data,
            )
        };
        (answer != ROCPROFILER_THREAD_TRACE_CONTROL_NONE as u32).then_some(())?;
        let prepare = || {
            let packets = self.tracer.packets()?;
            let markers = (self.markers(*packets.memory()))
                .or_else(|| lose("its markers could not be made"))?;
            let trace = PendingTrace::new(&self.tracer, packets, markers, user_data);
            pending::announce(
                it.dispatch_id,
                trace.or_else(|| lose("there is no signal for it"))?,
            )
        };
        contain(prepare)
            .flatten()
            .inspect(|()| CHOSEN.set(it.dispatch_id))
    }

    /// What is loaded later can't be what this dispatch runs.
    fn markers(&self, gpu: HsaGpu) -> Option<Arc<Markers>> {
        let loaded = rocscope_gpu::loaded_code(self.tracer.agent);
        if let Some((_, markers)) = self.markers.lock().as_ref().filter(|it| it.0 == loaded) {
            return Some(Arc::clone(markers));
        }
        let markers = Arc::new(Markers::new(gpu, CodeChange::LoadedEarlier, &loaded)?);
        // Freed outside the lock.
        let _outdated = self.markers.lock().replace((loaded, Arc::clone(&markers)));
        Some(markers)
    }
}

unsafe extern "C-unwind" fn add_packets(
    dispatch: *const rocscope_queue_work_t,
    added: *mut rocscope_added_packets_t,
    _: *mut c_void,
) {
    // SAFETY: the queue passes both.
    let (id, added) = unsafe { ((*dispatch).dispatch_id, &mut *added) };
    if CHOSEN.get() == id
        && let Some(packets) = contain(|| pending::submit(id)).flatten()
    {
        (added.before, added.after) = (2, 2);
        added.packets = packets.map(|words| rocscope_packet_t { words });
    }
}
