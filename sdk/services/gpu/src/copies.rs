//! Asynchronous memory copies.

use crate::across;
use crate::agents::is_gpu;
use crate::attribution::{self, Submitted};
use crate::completion::{Prompt, Subject, Work, borrowed};
use crate::losses::{self, GpuLoss};
use crate::session::{HsaSession, LAYER};
use rocscope_abi::hsa::hsa_agent_t;
use rocscope_abi::sdk::*;
use rocscope_hsa::copy::{self, CopyRequest, Observer};
use rocscope_hsa::{HsaRuntime, HsaTables, Interval, Relay, Signal};
use rocscope_sdk_core::{Audience, Domain, Operation, Origin, TracedEvent};
use rocscope_sync::contain;

type Payload = rocprofiler_callback_tracing_memory_copy_data_t;
type Record = rocprofiler_buffer_tracing_memory_copy_record_t;

pub fn watch(tables: &HsaTables) {
    copy::observe::<Submission>(tables, LAYER);
}

pub struct MemoryCopy {
    pub event: TracedEvent,
    direction: rocprofiler_memory_copy_operation_t,
    agents: [rocprofiler_agent_id_t; 2],
    transfer: CopyRequest,
}

impl MemoryCopy {
    /// Runs the ENTER callbacks. `None` if nobody traces this direction.
    fn begin(session: &HsaSession, transfer: &CopyRequest) -> Option<Self> {
        let from = session.agent(transfer.source_agent)?;
        let to = session.agent(transfer.destination_agent)?;
        let direction = match (is_gpu(from), is_gpu(to)) {
            (false, false) => ROCPROFILER_MEMORY_COPY_HOST_TO_HOST,
            (false, true) => ROCPROFILER_MEMORY_COPY_HOST_TO_DEVICE,
            (true, false) => ROCPROFILER_MEMORY_COPY_DEVICE_TO_HOST,
            (true, true) => ROCPROFILER_MEMORY_COPY_DEVICE_TO_DEVICE,
        };
        let audience = Audience::of(Domain::MemoryCopy, direction as Operation);
        if audience.is_empty() {
            return None;
        }
        let submitted = Submitted::Copy {
            source: transfer.source,
            destination: transfer.destination,
            bytes: transfer.bytes,
        };
        Some(attribution::with_origin(
            submitted,
            Origin::current(),
            |origin| {
                let mut copy = Self {
                    event: TracedEvent::begin(audience, direction as Operation, origin),
                    direction,
                    agents: [from.id, to.id],
                    transfer: *transfer,
                };
                copy.call_back(
                    audience,
                    ROCPROFILER_CALLBACK_PHASE_ENTER,
                    Interval::default(),
                );
                copy
            },
        ))
    }

    fn payload(&self, times: Interval) -> Payload {
        let [src_agent_id, dst_agent_id] = self.agents;
        Payload {
            size: size_of::<Payload>() as u64,
            start_timestamp: times.start,
            end_timestamp: times.end,
            dst_agent_id,
            src_agent_id,
            bytes: self.transfer.bytes,
            dst_address: rocprofiler_address_t::new(self.transfer.destination),
            src_address: rocprofiler_address_t::new(self.transfer.source),
        }
    }

    fn call_back(
        &mut self,
        audience: Audience,
        phase: rocprofiler_callback_phase_t,
        times: Interval,
    ) {
        let mut payload = self.payload(times);
        self.event
            .callback_to(audience, self.direction as Operation, phase, &mut payload);
    }

    /// `None` unless the copy is between the host and a GPU.
    pub fn only_gpu(&self) -> Option<hsa_agent_t> {
        match self.direction {
            ROCPROFILER_MEMORY_COPY_HOST_TO_DEVICE => Some(self.transfer.destination_agent),
            ROCPROFILER_MEMORY_COPY_DEVICE_TO_HOST => Some(self.transfer.source_agent),
            _ => None,
        }
    }

    /// Tells the prompt listeners, and returns whether there are others.
    pub fn complete_for(&mut self, prompt: &Prompt, times: Interval) -> bool {
        self.call_back(prompt.copies, ROCPROFILER_CALLBACK_PHASE_EXIT, times);
        self.event.wants_record(self.direction as Operation)
            || !self.event.audience().without(prompt.copies).is_empty()
    }

    /// Tells every listener but those in `told`.
    pub fn complete(&mut self, told: Option<&Prompt>, times: Interval) {
        let everybody = self.event.audience();
        let audience = told.map_or(everybody, |told| everybody.without(told.copies));
        self.call_back(audience, ROCPROFILER_CALLBACK_PHASE_EXIT, times);
        let copy = self.payload(times);
        self.event
            .record(self.direction as Operation, |stamp| Record {
                size: size_of::<Record>() as u64,
                kind: stamp.kind,
                operation: self.direction,
                correlation_id: stamp.async_correlation_id(),
                thread_id: stamp.thread_id,
                start_timestamp: times.start,
                end_timestamp: times.end,
                dst_agent_id: copy.dst_agent_id,
                src_agent_id: copy.src_agent_id,
                bytes: copy.bytes,
                dst_address: copy.dst_address,
                src_address: copy.src_address,
            });
    }

    /// The runtime refused the copy: ENTER gets its EXIT, with no times, and there is no record.
    pub fn cancel(&mut self) {
        self.call_back(
            self.event.audience(),
            ROCPROFILER_CALLBACK_PHASE_EXIT,
            Interval::default(),
        );
    }
}

enum Submission {
    /// The program's signal serves this submission alone, so its times can be read from there.
    Borrowed(Signal),
    Relayed(Relay, Signal),
}

impl Observer for Submission {
    fn runtime() -> Option<&'static HsaRuntime> {
        Some(&HsaSession::current()?.runtime)
    }

    fn is_watching() -> bool {
        borrowed::any() || !across(Domain::MemoryCopy, Audience::of).is_empty()
    }

    fn begin(transfers: &[CopyRequest], signal: Signal, count: i64) -> Option<(Self, Signal)> {
        let session = HsaSession::current()?;
        let is_alone = signal.value() == count;
        if is_alone {
            borrowed::before_reuse(session, signal, count);
        }
        let begin = |transfer| contain(|| MemoryCopy::begin(session, transfer))?;
        let copies: Vec<_> = transfers.iter().filter_map(begin).collect();
        if copies.is_empty() {
            return None;
        }
        let work = Work::new(Subject::Copies(copies));
        if is_alone {
            return borrowed::watch(signal, work).then_some((Self::Borrowed(signal), signal));
        }
        let finished = |ours, _| {
            _ = HsaSession::current().inspect(|session| borrowed::end_if_finished(session, ours))
        };
        let Some(relay) = Relay::new(&session.runtime, signal, count, finished) else {
            work.lose(GpuLoss::NoResources);
            return None;
        };
        // The relay's signal is watched like the program's would be.
        let ours = relay.signal();
        borrowed::watch(ours, work).then_some((Self::Relayed(relay, ours), ours))
    }

    fn submitted(self, accepted: bool) {
        match self {
            Self::Borrowed(signal) | Self::Relayed(_, signal) if !accepted => {
                borrowed::cancel(signal);
            }
            Self::Borrowed(_) => {}
            Self::Relayed(relay, _) => relay.accepted(),
        }
    }

    fn unreadable(operations: usize) {
        losses::count(GpuLoss::UnreadableCopy, operations as u64);
    }
}
