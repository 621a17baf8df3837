//! What a context has for one GPU: its settings, its buffer, and the function that gets its streams.

use crate::extension;
use crate::outcome::{self, lose};
use crate::parameters::{self, TraceParameter};
use rocscope_abi::bridge::TraceOutcome;
use rocscope_abi::sdk::*;
use rocscope_counters::sharing::Claim;
use rocscope_counters::{HsaGpu, catalogs};
use rocscope_metrics::aqlprofile;
use rocscope_metrics::aqlprofile::thread_trace::{Shortfall, Streams, TracePackets, TraceSettings};
use rocscope_sdk_core::context::Context;
use rocscope_sdk_core::{Result, tool};
use rocscope_sync::warn_once;
use std::sync::OnceLock;

/// The most that one context traces.
pub const MAX_GPUS: usize = 128;

/// What both services are told.
pub struct TraceRequest<'a> {
    pub context: &'static Context,
    pub agent: rocprofiler_agent_id_t,
    pub parameters: &'a [TraceParameter],
    pub receive: rocprofiler_thread_trace_shader_data_callback_t,
}

pub struct Tracer {
    pub context: &'static Context,
    pub agent: rocprofiler_agent_id_t,
    pub serializes_all: bool,
    settings: TraceSettings,
    receive: rocprofiler_thread_trace_shader_data_callback_t,
    /// Made for the first trace, since the buffer is large.
    packets: OnceLock<Option<TracePackets<HsaGpu>>>,
}

impl Tracer {
    /// # Safety
    /// The request's function may be called, as the ABI describes, until the tool is finalised.
    pub unsafe fn new(request: TraceRequest) -> Result<Self> {
        request
            .receive
            .ok_or(ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT)?;
        let (settings, serializes_all) = parameters::read(request.parameters)?;
        let hardware = catalogs::find_gpu(request.agent)?.1;
        if !hardware.has_thread_trace() {
            return Err(ROCPROFILER_STATUS_ERROR_AGENT_ARCH_NOT_SUPPORTED);
        }
        let settings =
            (settings.fitted_to(&hardware)).ok_or(ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT)?;
        aqlprofile::open().map_err(|cause| {
            warn_once!("{cause}");
            ROCPROFILER_STATUS_ERROR_NOT_AVAILABLE
        })?;
        Ok(Self {
            context: request.context,
            agent: request.agent,
            serializes_all,
            settings,
            receive: request.receive,
            packets: OnceLock::new(),
        })
    }

    pub fn claims(&self) -> impl Iterator<Item = Claim> {
        let wanted = [
            (Claim::ThreadTrace(self.agent.handle), true),
            (
                Claim::Device(self.agent.handle),
                self.settings.samples_counters(),
            ),
            (Claim::OneAtATime, self.serializes_all),
        ];
        wanted.into_iter().filter(|it| it.1).map(|it| it.0)
    }

    /// `None`, with a word to the user, if they can't be had.
    pub fn packets(&self) -> Option<&TracePackets<HsaGpu>> {
        // aqlprofile keeps the agents that it first saw, and crashes on those of a later run of HSA.
        static FIRST_RUN: OnceLock<HsaGpu> = OnceLock::new();
        let gpu = HsaGpu::find(self.agent)?;
        if !FIRST_RUN.get_or_init(|| gpu).is_current() {
            return lose("aqlprofile cannot trace once HSA has been restarted");
        }
        let made = self.packets.get_or_init(|| {
            let packets = extension::without_asking_rocr(gpu.session, || {
                TracePackets::new(&self.settings, gpu)
            });
            // aqlprofile has just constructed more statics.
            tool::finalize_before_later_destructors();
            packets
        });
        (made.as_ref()).or_else(|| {
            lose("the GPU has no room for its buffer, or aqlprofile does not know the GPU")
        })
    }

    /// Empties the buffer, which the stop packet has finished with.
    pub fn read(&self) -> Option<(Streams, TraceOutcome)> {
        let packets = self.packets.get()?.as_ref()?;
        let read = packets.memory().while_running(|| packets.read()).flatten();
        let (streams, shortfall) = read.or_else(|| lose("it could not be copied from the GPU"))?;
        let outcome = match shortfall {
            None => TraceOutcome::Whole,
            Some(Shortfall::BufferFull) => TraceOutcome::BufferFull,
            Some(Shortfall::MemoryError) => TraceOutcome::MemoryError,
        };
        Some((streams, outcome))
    }

    /// Call it inside the tool.
    pub fn deliver(
        &self,
        (streams, outcome): (Streams, TraceOutcome),
        user_data: rocprofiler_user_data_t,
    ) {
        outcome::tell(outcome);
        for (engine, mut stream) in streams {
            let (bytes, size) = (stream.as_mut_ptr().cast(), stream.len());
            // SAFETY: the promise made to `new`.
            self.receive.inspect(|receive| unsafe {
                receive(self.agent, engine.into(), bytes, size, user_data)
            });
        }
    }

    pub fn receiver_address(&self) -> usize {
        self.receive.map_or(0, |function| function as usize)
    }
}
