//! The packet processor of a compute queue.
//!
//! A packet starts as soon as it is ready and what it waits for has ended. Where those times are
//! known, the start is computed from them and not read from the clock.

use std::collections::VecDeque;
use std::sync::Arc;

use rocscope_vgpu_log::{Barrier, Count, Record, TornPacket, VendorPacket};

use super::descriptor::Descriptor;
use super::kernel::Running;
use super::packet::{self, Dependencies, Dispatch, Packet, Work};
use super::pm4::{CommandList, ListError};
use super::sampling::SampledKernel;
use super::scratch::Scratch;
use super::signal::Signal;
use super::submissions::{Batch, Submissions};
use super::thread_trace::TracedKernel;
use super::{Context, Fault, Ring};
use crate::clock;

/// Lets other queues run while this one is kept full.
const PACKETS_PER_POLL: usize = 64;
/// Samples are stored at most this late. Otherwise whoever fetches them would wait while all are made.
const SAMPLING_DELAY_NS: u64 = 200_000;
/// In strict mode, how long before one kernel's end the next may start.
const OVERLAP_NS: u64 = 30;

/// A packet that has left the ring.
#[derive(Clone, Copy)]
pub struct Started {
    pub queue: u64,
    pub index: u64,
    pub start: u64,
    completion: Option<Signal>,
}

/// A barrier packet that holds its queue.
struct Waiting {
    started: Started,
    /// When the packet became ready.
    submitted: u64,
    unmet: Dependencies,
    count: u32,
    /// When the latest of the dependencies so far was met.
    end: u64,
}

pub struct AqlQueue {
    ring: Ring,
    submissions: Arc<Submissions>,
    descriptor: Descriptor,
    save_area: u64,
    /// Its number on its GPU.
    doorbell: u32,
    next: u64,
    /// The first of these holds packet `next`.
    batches: VecDeque<Batch>,
    /// Kernels without the barrier bit run side by side, and may end in any order.
    running: Vec<Running>,
    barrier: Option<Waiting>,
    scratch: Scratch,
    /// No further packet starts before this.
    earliest_start: u64,
    /// The latest end of any kernel.
    last_end: u64,
    /// The next packet has waited for the host, so it starts when it is found free.
    waited_for_host: bool,
    /// In strict mode, the profiling bit as the first dispatch found it.
    latched_profiling: Option<bool>,
    /// Whether its dispatches add to the GPU's performance counters.
    counted: bool,
    broken: bool,
}

impl AqlQueue {
    pub fn new(
        ring: Ring,
        submissions: Arc<Submissions>,
        save_area: u64,
        doorbell: u32,
    ) -> AqlQueue {
        AqlQueue {
            ring,
            submissions,
            descriptor: Descriptor::of(ring),
            save_area,
            doorbell,
            next: 0,
            batches: VecDeque::new(),
            running: Vec::new(),
            barrier: None,
            scratch: Scratch::Settled,
            earliest_start: 0,
            last_end: 0,
            waited_for_host: false,
            latched_profiling: None,
            counted: false,
            broken: false,
        }
    }

    /// Firmware reads the queue's descriptor anew when the queue is put back on the hardware.
    pub fn remap(&mut self, was_suspended: bool) {
        self.latched_profiling = None;
        if was_suspended {
            self.earliest_start = clock::now();
        }
    }

    pub fn advance(&mut self, context: &mut Context) -> Result<(), Fault> {
        self.submissions.collect(self.next, &mut self.batches);
        for _ in 0..PACKETS_PER_POLL {
            self.finish_kernels(context)?;
            let free = self.finish_barrier(context)? && self.settle_scratch(context)?;
            if !free || self.broken || !self.launch(context)? {
                break;
            }
            context.activity.progressed = true;
        }
        let deadlines = self.running.iter().filter_map(Running::deadline);
        let is_sampled = context.sampler.timer.is_some() && !self.running.is_empty();
        let next_samples = is_sampled.then(|| clock::now() + SAMPLING_DELAY_NS);
        let deadlines = deadlines
            .chain(next_samples)
            .chain(context.activity.deadline);
        context.activity.deadline = deadlines.min();
        Ok(())
    }

    /// Returns whether no exchange of scratch memory holds the queue any more.
    fn settle_scratch(&mut self, context: &Context) -> Result<bool, Fault> {
        if matches!(self.scratch, Scratch::Settled) {
            return Ok(true);
        }
        let idle = self.running.is_empty();
        let settled = self.scratch.settle(self.descriptor, idle, context)?;
        if settled {
            self.earliest_start = clock::now();
        }
        Ok(settled)
    }

    /// Takes the next packet from the ring, if it can start.
    fn launch(&mut self, context: &mut Context) -> Result<bool, Fault> {
        let Some(batch) = self.batches.front() else {
            return Ok(false);
        };
        let (submitted, torn) = (batch.time, batch.torn && batch.indices.start == self.next);
        let memory = context.memory;
        let slot = self.ring.base + self.next * packet::BYTES % self.ring.bytes;
        if memory.load32(slot)? as u8 == packet::INVALID {
            // The program has taken the packet back.
            self.waited_for_host = true;
            return Ok(false);
        }
        let packet = Packet::decode(memory.read_words(slot)?);
        if packet.in_order && !self.running.is_empty() {
            return Ok(false);
        }
        if let Work::Dispatch(dispatch) = &packet.work
            && !self.admit(dispatch, submitted, context)?
        {
            return Ok(false);
        }

        let (gpu, queue, index) = (context.gpu, self.descriptor.id(memory)?, self.next);
        if torn {
            let packet = TornPacket { gpu, queue, index };
            context.log.record(|| Record::Torn(packet));
        }
        let started = Started {
            queue,
            index,
            start: self.start_time(&packet, submitted, context),
            completion: packet.completion,
        };
        match packet.work {
            Work::Dispatch(dispatch) => {
                if context.strict.latch && self.latched_profiling.is_none() {
                    self.latched_profiling = Some(self.descriptor.is_profiled(memory)?);
                }
                let position = (slot - self.ring.base) / packet::BYTES;
                let sampled = SampledKernel::new(dispatch, self.doorbell.into(), position);
                let kernel = Running::start(started, &dispatch, sampled, context)?;
                self.running.push(kernel);
                if self.counted {
                    count(started, &dispatch, context)?;
                }
                if context.tracer.is_on() {
                    trace(started, &dispatch, context)?;
                }
            }
            Work::Barrier(unmet) => {
                self.barrier = Some(Waiting {
                    started,
                    submitted,
                    count: unmet.count(),
                    unmet,
                    end: started.start,
                })
            }
            Work::Vendor { format, commands } => {
                if let Some(commands) = commands
                    && !self.run_commands(started, commands, context)?
                {
                    return Ok(false);
                }
                self.release(slot, context)?;
                self.finish_vendor_packet(started, format, context)?;
                return Ok(true);
            }
            Work::Unsupported { kind } => {
                self.report_unsupported(
                    started,
                    &format!("type {kind}, which no GPU takes"),
                    context,
                )?;
                return Ok(false);
            }
        }
        self.release(slot, context).map(|()| true)
    }

    /// Whether the dispatch has its scratch memory, and the signal that it depends on is at 0.
    fn admit(
        &mut self,
        dispatch: &Dispatch,
        submitted: u64,
        context: &Context,
    ) -> Result<bool, Fault> {
        if let Some(signal) = dispatch.dependency {
            if signal.value(context.memory)? != 0 {
                return Ok(false);
            }
            let met = context.completions.time_of(signal, 0, submitted);
            self.earliest_start = self.earliest_start.max(met);
        }
        let idle = self.running.is_empty();
        self.scratch.admit(dispatch, self.descriptor, idle, context)
    }

    fn start_time(&mut self, packet: &Packet, submitted: u64, context: &Context) -> u64 {
        let predecessors_end = match packet.work {
            _ if std::mem::take(&mut self.waited_for_host) => clock::now(),
            _ if !packet.in_order => 0,
            Work::Dispatch(_) if context.strict.overlap => self.last_end.saturating_sub(OVERLAP_NS),
            _ => self.last_end,
        };
        self.earliest_start = self.earliest_start.max(submitted).max(predecessors_end);
        self.earliest_start
    }

    fn release(&mut self, slot: u64, context: &Context) -> Result<(), Fault> {
        self.next += 1;
        self.batches
            .pop_front_if(|batch| batch.indices.end == self.next);
        context.memory.store32(slot, packet::INVALID.into())?;
        context.memory.store64(self.ring.read_index, self.next)
    }

    fn finish_kernels(&mut self, context: &mut Context) -> Result<(), Fault> {
        let mut position = 0;
        while let Some(kernel) = self.running.get_mut(position) {
            match kernel.advance(context)? {
                Some(end) => {
                    let kernel = self.running.remove(position);
                    self.last_end = self.last_end.max(end);
                    context.log.record(|| kernel.record(context.gpu, end));
                    (context.tracer).kernel_ends((kernel.started.queue, kernel.started.index), end);
                    self.complete(kernel.started, end, context)?;
                }
                None => position += 1,
            }
        }
        Ok(())
    }

    /// Returns whether no barrier holds the queue any more.
    fn finish_barrier(&mut self, context: &mut Context) -> Result<bool, Fault> {
        let Some(waiting) = &mut self.barrier else {
            return Ok(true);
        };
        let on_met = |signal, value| {
            let met = context
                .completions
                .time_of(signal, value, waiting.submitted);
            waiting.end = waiting.end.max(met);
        };
        if !waiting.unmet.are_met(context.memory, on_met)? {
            return Ok(false);
        }
        let (started, end) = (waiting.started, waiting.end);
        context.log.record(|| {
            Record::Barrier(Barrier {
                gpu: context.gpu,
                queue: started.queue,
                index: started.index,
                kind: waiting.unmet.kind(),
                dependencies: waiting.count,
                signals: started.completion.is_some(),
                start: started.start,
                end,
            })
        });
        self.barrier = None;
        self.earliest_start = self.earliest_start.max(end);
        self.complete(started, end, context).map(|()| true)
    }

    /// Returns false if the queue has stopped.
    fn run_commands(
        &mut self,
        started: Started,
        commands: CommandList,
        context: &mut Context,
    ) -> Result<bool, Fault> {
        context.tracer.now = started.start;
        match commands.run(
            &mut self.counted,
            context.counters,
            context.tracer,
            context.memory,
        ) {
            Ok(true) => {}
            // The runtime sends such a list to empty the instruction caches when it has loaded code.
            Ok(false) => context.kernels.clear(),
            Err(ListError::Fault(fault)) => return Err(fault),
            Err(ListError::Unsupported(position, [header, first])) => {
                let problem = format!(
                    "an unsupported PM4 command, {header:#010x} {first:#010x} at word {position}"
                );
                self.report_unsupported(started, &problem, context)?;
            }
        }
        Ok(!self.broken)
    }

    fn finish_vendor_packet(
        &self,
        started: Started,
        format: u8,
        context: &mut Context,
    ) -> Result<(), Fault> {
        let Started { queue, index, .. } = started;
        context.log.record(|| {
            Record::Vendor(VendorPacket {
                gpu: context.gpu,
                queue,
                index,
                format,
            })
        });
        self.complete(started, started.start, context)
    }

    fn complete(&self, started: Started, end: u64, context: &mut Context) -> Result<(), Fault> {
        context.activity.progressed = true;
        let Some(signal) = started.completion else {
            return Ok(());
        };
        let is_profiled = match self.latched_profiling {
            Some(latched) => latched,
            None => self.descriptor.is_profiled(context.memory)?,
        };
        if is_profiled {
            signal.set_times(started.start, end, context)?;
        }
        signal.complete(end, context)
    }

    /// Stops the queue and tells the runtime, through the header of the queue's save area.
    fn report_unsupported(
        &mut self,
        started: Started,
        problem: &str,
        context: &Context,
    ) -> Result<(), Fault> {
        const PACKET_UNSUPPORTED: u64 = 1 << 19;
        let Started { queue, index, .. } = started;
        crate::warn(format_args!(
            "packet {index} has {problem}; queue {queue} stops"
        ));
        self.broken = true;
        let [reason, event] = context.memory.read_words(self.save_area + 24)?;
        context.memory.store64(reason, PACKET_UNSUPPORTED)?;
        let _ = context.events.raise(event as u32);
        Ok(())
    }
}

/// Adds a dispatch to the GPU's running counters, and logs what each gained.
fn count(started: Started, dispatch: &Dispatch, context: &mut Context) -> Result<(), Fault> {
    let waves = dispatch.waves(dispatch.lanes_per_wave(context.memory)?);
    context
        .counters
        .count(waves, |block, event, place, amount| {
            context.log.record(|| {
                Record::Count(Count {
                    gpu: context.gpu,
                    queue: started.queue,
                    index: started.index,
                    block: block.to_owned(),
                    event,
                    place,
                    amount,
                })
            })
        });
    Ok(())
}

fn trace(started: Started, dispatch: &Dispatch, context: &mut Context) -> Result<(), Fault> {
    let kernel = TracedKernel {
        entry: dispatch.entry(context.memory)?,
        waves: dispatch.waves(dispatch.lanes_per_wave(context.memory)?),
        start: started.start,
    };
    (context.tracer).kernel_starts((started.queue, started.index), kernel);
    Ok(())
}
