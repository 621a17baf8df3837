//! Tracing whole GPUs while a context is started, whatever runs there, from a queue of our own.

use crate::dispatch::DispatchTracing;
use crate::markers::Markers;
use crate::outcome::lose;
use crate::tracer::{MAX_GPUS, TraceRequest, Tracer};
use rocscope_abi::sdk::*;
use rocscope_counters::{HsaGpu, sharing};
use rocscope_gpu::{HsaSession, LoadedCode};
use rocscope_hsa::Signal;
use rocscope_hsa::commands::{CommandQueue, in_order};
use rocscope_metrics::aqlprofile::thread_trace::{CodeChange, TracePackets};
use rocscope_sdk_core::context::{Context, MAX_CONTEXTS, Measurement};
use rocscope_sdk_core::{Domain, Finalizing, Foreign, Result};
use rocscope_sync::{Registry, contain, warn_once};
use std::collections::BTreeSet;
use std::ffi::c_void;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{mem, ptr};

static ALL: Registry<&'static DeviceTracing, MAX_CONTEXTS> = Registry::new();

struct TracedGpu {
    tracer: Tracer,
    user_data: u64,
    /// Not a `Lock`, since it is held while waiting for the GPU.
    channel: Mutex<Option<Channel>>,
}

struct Channel {
    packets: &'static TracePackets<HsaGpu>,
    queue: CommandQueue,
    done: Signal,
    /// While it traces: the ids of the code objects that the trace knows to be loaded.
    known: Option<BTreeSet<u64>>,
}

pub(crate) struct DeviceTracing {
    context: &'static Context,
    gpus: Registry<TracedGpu, MAX_GPUS>,
}

/// # Safety
/// The request's function may be called, as the ABI describes, until the tool is finalised.
pub unsafe fn configure(request: TraceRequest, user_data: rocprofiler_user_data_t) -> Result {
    let context = request.context;
    if context.measurement::<DispatchTracing>().is_some() {
        return Err(ROCPROFILER_STATUS_ERROR_CONTEXT_INVALID);
    }
    // SAFETY: the caller's promise.
    let tracer = unsafe { Tracer::new(request) }?;
    if tracer.serializes_all {
        return Err(ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT);
    }
    let gpus = Registry::new();
    let tracing = context.measure(|| DeviceTracing { context, gpus });
    let tracing = tracing.ok_or(ROCPROFILER_STATUS_ERROR_CONTEXT_CONFLICT)?;
    if tracing
        .gpus
        .iter()
        .any(|it| it.tracer.agent == tracer.agent)
    {
        return Err(ROCPROFILER_STATUS_ERROR_SERVICE_ALREADY_CONFIGURED);
    }
    if tracing.gpus.iter().next().is_none() {
        // SAFETY: the function takes a code object's callbacks, with this data.
        let callback = unsafe {
            Foreign::new(
                Some(on_code_object as _),
                ptr::from_ref(tracing).cast_mut().cast(),
            )
        };
        context.trace_for_service(Domain::CodeObject, callback, 0)?;
        ALL.add(|_| tracing);
    }
    let gpu = TracedGpu {
        tracer,
        user_data: user_data.get(),
        channel: Mutex::new(None),
    };
    (tracing.gpus.add(|_| gpu).map(drop)).ok_or(ROCPROFILER_STATUS_ERROR_OUT_OF_RESOURCES)
}

/// Begins what tools have started before there was a GPU to trace.
pub(crate) fn hsa_started() {
    for tracing in ALL.iter().filter(|it| it.context.is_started()) {
        if let Err(status) = tracing.start() {
            warn_once!("a thread trace could not begin when HSA started: {status:?}");
        }
    }
}

/// Delivers what is still running while its tool can take it.
pub(crate) fn finish(leaving: Finalizing) {
    let theirs = ALL.iter().filter(|it| leaving.owns(it.context));
    theirs
        .flat_map(|it| it.gpus.iter())
        .for_each(TracedGpu::stop);
}

impl Channel {
    fn new(packets: &'static TracePackets<HsaGpu>) -> Option<Self> {
        let gpu = packets.memory();
        Some(Self {
            packets,
            queue: CommandQueue::new(&gpu.session.runtime, gpu.agent)?,
            done: gpu.session.runtime.quiet_signal(0)?,
            known: None,
        })
    }

    /// Has the GPU run a packet, and waits for that.
    fn run(&mut self, words: [u64; 8]) -> Option<()> {
        let gpu = *self.packets.memory();
        let submit = || {
            // After a packet that never ran, nothing more can.
            (self.done.value() == 0).then(|| self.done.reset(1))?;
            let packet = in_order(words, Some(self.done));
            self.queue
                .submit(&gpu.session.runtime, packet)
                .then_some(())
        };
        gpu.while_running(submit)??;
        gpu.wait_until_below(self.done, 1).then_some(())
    }

    fn mark(&mut self, change: CodeChange, objects: &[LoadedCode]) -> Option<()> {
        let markers = Markers::new(*self.packets.memory(), change, objects)?;
        let result = markers.packet.map_or(Some(()), |packet| self.run(packet));
        if result.is_none() {
            mem::forget(markers);
        }
        result
    }
}

impl TracedGpu {
    /// `None` if HSA isn't running, as in a forked child, where the lock may be held for good.
    fn channel(&self) -> Option<MutexGuard<'_, Option<Channel>>> {
        HsaGpu::find(self.tracer.agent)?;
        Some(self.channel.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn start(&'static self) -> Result {
        // A GPU that HSA hides runs nothing of this process's, and can't be given packets.
        let Some(mut guard) = self.channel() else {
            return Ok(());
        };
        let packets = (self.tracer.packets()).ok_or(ROCPROFILER_STATUS_ERROR_OUT_OF_RESOURCES)?;
        *guard = guard.take().or_else(|| Channel::new(packets));
        let channel = guard
            .as_mut()
            .ok_or(ROCPROFILER_STATUS_ERROR_NO_PROFILE_QUEUE)?;
        if channel.known.is_none() {
            let loaded = rocscope_gpu::loaded_code(self.tracer.agent);
            channel.run(packets.start).ok_or(ROCPROFILER_STATUS_ERROR)?;
            channel.known = Some(loaded.iter().map(|it| it.id).collect());
            (channel.mark(CodeChange::LoadedEarlier, &loaded)).ok_or(ROCPROFILER_STATUS_ERROR)?;
        }
        Ok(())
    }

    fn stop(&self) {
        let end = || {
            let Some(mut guard) = self.channel() else {
                let was_on = self.channel.try_lock().ok()?.as_mut()?.known.take();
                return was_on.and_then(|_| lose("HSA shut down before its context was stopped"));
            };
            let channel = guard.as_mut()?;
            channel.known.take()?;
            (channel.run(channel.packets.stop)).or_else(|| lose("its last packet did not run"))?;
            self.tracer.read()
        };
        if let Some(read) = contain(end).flatten() {
            let user_data = rocprofiler_user_data_t::new(self.user_data);
            (self.tracer.context).in_tool(|| self.tracer.deliver(read, user_data));
        }
    }

    fn follow(&self, change: CodeChange, code: LoadedCode) -> Option<()> {
        let mut guard = self.channel()?;
        let channel = guard.as_mut()?;
        let is_news = match change {
            CodeChange::Unloaded => channel.known.as_mut()?.remove(&code.id),
            CodeChange::Loaded | CodeChange::LoadedEarlier => {
                channel.known.as_mut()?.insert(code.id)
            }
        };
        if is_news && channel.mark(change, &[code]).is_none() {
            warn_once!("a thread trace lacks the marker of a code object");
        }
        Some(())
    }
}

unsafe extern "C-unwind" fn on_code_object(
    record: rocprofiler_callback_tracing_record_t,
    _: *mut rocprofiler_user_data_t,
    tracing: *mut c_void,
) {
    if record.operation != ROCPROFILER_CODE_OBJECT_LOAD as i32 {
        return;
    }
    // SAFETY: this operation has that payload, and the data is from `configure`.
    let (object, tracing) = unsafe { (&*record.payload.cast(), &*tracing.cast::<DeviceTracing>()) };
    let code = LoadedCode::of(object);
    let change = match record.phase == ROCPROFILER_CALLBACK_PHASE_LOAD {
        true => CodeChange::Loaded,
        false => CodeChange::Unloaded,
    };
    for gpu in tracing
        .gpus
        .iter()
        .filter(|it| it.tracer.agent == code.agent)
    {
        contain(|| gpu.follow(change, code));
    }
}

impl Measurement for DeviceTracing {
    fn start(&'static self) -> Result {
        let claims: Vec<_> = self.gpus.iter().flat_map(|it| it.tracer.claims()).collect();
        sharing::claim(self.context.id(), &claims)?;
        HsaSession::current().ok_or(ROCPROFILER_STATUS_ERROR_HSA_NOT_LOADED)?;
        (self.gpus.iter().try_for_each(TracedGpu::start)).inspect_err(|_| self.stop())
    }

    fn stop(&'static self) {
        self.gpus.iter().for_each(TracedGpu::stop);
        sharing::release(self.context.id());
    }
}
