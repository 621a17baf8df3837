//! The packet processor of a compute queue.

use rocscope_vgpu_log::{Barrier, Record, VendorPacket};

use super::kernel::Running;
use super::packet::{self, Dependencies, Packet, Work};
use super::scratch::Scratch;
use super::signal::Signal;
use super::{Fault, Memory, Pass, Ring};
use crate::clock;

/// Lets other queues have their turn while this one is kept full.
const PACKETS_PER_TURN: usize = 64;

/// The runtime's `amd_queue_t`.
#[derive(Clone, Copy)]
pub struct Descriptor(u64);

impl Descriptor {
    const PROFILING: u32 = 1 << 3;
    const USE_SCRATCH_ONCE: u32 = 1 << 4;

    fn around(ring: Ring) -> Descriptor {
        Descriptor(ring.read_index.wrapping_sub(128))
    }

    fn id(self, memory: &Memory) -> Result<u64, Fault> {
        memory.load64(self.0 + 32)
    }

    pub fn scratch_bytes_per_lane(self, memory: &Memory) -> Result<u32, Fault> {
        memory.load32(self.0 + 176)
    }

    fn has_property(self, property: u32, memory: &Memory) -> Result<bool, Fault> {
        Ok(memory.load32(self.0 + 180)? & property != 0)
    }

    pub fn uses_scratch_once(self, memory: &Memory) -> Result<bool, Fault> {
        self.has_property(Descriptor::USE_SCRATCH_ONCE, memory)
    }

    /// The signal by which the queue asks the runtime for help.
    pub fn inactive_signal(self, memory: &Memory) -> Result<Signal, Fault> {
        Signal::from_handle(memory.load64(self.0 + 192)?).ok_or(Fault(0))
    }
}

/// A packet that has left the ring.
#[derive(Clone, Copy)]
pub struct Ticket {
    pub queue: u64,
    pub index: u64,
    pub start: u64,
    completion: Option<Signal>,
}

/// A barrier packet that holds its queue.
struct Waiting {
    ticket: Ticket,
    unmet: Dependencies,
    count: u32,
}

pub struct AqlQueue {
    ring: Ring,
    descriptor: Descriptor,
    save_area: u64,
    next: u64,
    /// Kernels without the barrier bit run side by side, and may end in any order.
    running: Vec<Running>,
    barrier: Option<Waiting>,
    scratch: Scratch,
    broken: bool,
}

impl AqlQueue {
    pub fn new(ring: Ring, save_area: u64) -> AqlQueue {
        AqlQueue {
            ring,
            descriptor: Descriptor::around(ring),
            save_area,
            next: 0,
            running: Vec::new(),
            barrier: None,
            scratch: Scratch::Settled,
            broken: false,
        }
    }

    pub fn advance(&mut self, announced: u64, pass: &mut Pass) -> Result<(), Fault> {
        for _ in 0..PACKETS_PER_TURN {
            self.finish_kernels(pass)?;
            let free = self.pass_barrier(pass)?
                && self
                    .scratch
                    .settle(self.descriptor, self.running.is_empty(), pass)?;
            if !free || self.broken || self.next >= announced || !self.launch(pass)? {
                break;
            }
            pass.outcome.progressed = true;
        }
        let outcome = &mut *pass.outcome;
        outcome.deadline = self
            .running
            .iter()
            .filter_map(Running::deadline)
            .chain(outcome.deadline)
            .min();
        Ok(())
    }

    /// Takes the next packet from the ring, if it is ready.
    fn launch(&mut self, pass: &mut Pass) -> Result<bool, Fault> {
        let memory = pass.memory;
        let slot = self.ring.base + self.next * packet::BYTES % self.ring.bytes;
        if memory.load32(slot)? as u8 == packet::INVALID {
            return Ok(false);
        }
        let packet = Packet::decode(memory.read_words(slot)?);
        if packet.in_order && !self.running.is_empty() {
            return Ok(false);
        }
        if let Work::Dispatch(dispatch) = &packet.work {
            let waits = dispatch
                .dependency
                .map_or(Ok(0), |signal| signal.value(memory))?
                != 0;
            let idle = self.running.is_empty();
            if waits
                || !self
                    .scratch
                    .admit(dispatch.private_bytes, self.descriptor, idle, pass)?
            {
                return Ok(false);
            }
        }

        let ticket = Ticket {
            queue: self.descriptor.id(memory)?,
            index: self.next,
            start: clock::now(),
            completion: packet.completion,
        };
        match packet.work {
            Work::Dispatch(dispatch) => self.running.push(Running::start(ticket, &dispatch, pass)?),
            Work::Barrier(unmet) => {
                self.barrier = Some(Waiting {
                    ticket,
                    count: unmet.count(),
                    unmet,
                })
            }
            Work::Vendor { format } => {
                self.release(slot, memory)?;
                return self.skip_vendor_packet(ticket, format, pass).map(|()| true);
            }
            Work::Unsupported { kind } => {
                return self.report_unsupported(ticket, kind, pass).map(|()| false);
            }
        }
        self.release(slot, memory).map(|()| true)
    }

    fn release(&mut self, slot: u64, memory: &Memory) -> Result<(), Fault> {
        self.next += 1;
        memory.store32(slot, packet::INVALID.into())?;
        memory.store64(self.ring.read_index, self.next)
    }

    fn finish_kernels(&mut self, pass: &mut Pass) -> Result<(), Fault> {
        let mut position = 0;
        while let Some(kernel) = self.running.get(position) {
            match kernel.end(pass.memory)? {
                Some(end) => {
                    let kernel = self.running.remove(position);
                    pass.journal.record(|| kernel.record(pass.gpu, end));
                    self.complete(kernel.ticket, end, pass)?;
                }
                None => position += 1,
            }
        }
        Ok(())
    }

    /// Returns whether no barrier holds the queue any more.
    fn pass_barrier(&mut self, pass: &mut Pass) -> Result<bool, Fault> {
        let Some(waiting) = &mut self.barrier else {
            return Ok(true);
        };
        if !waiting.unmet.are_met(pass.memory)? {
            return Ok(false);
        }
        let (ticket, end) = (waiting.ticket, clock::now());
        pass.journal.record(|| {
            Record::Barrier(Barrier {
                gpu: pass.gpu,
                queue: ticket.queue,
                index: ticket.index,
                kind: waiting.unmet.kind(),
                dependencies: waiting.count,
                signals: ticket.completion.is_some(),
                start: ticket.start,
                end,
            })
        });
        self.barrier = None;
        self.complete(ticket, end, pass).map(|()| true)
    }

    fn skip_vendor_packet(&self, ticket: Ticket, format: u8, pass: &mut Pass) -> Result<(), Fault> {
        if format == packet::PM4_FORMAT {
            // The runtime sends one to empty the instruction caches whenever it has loaded code.
            pass.catalogue.forget();
        }
        let Ticket { queue, index, .. } = ticket;
        pass.journal.record(|| {
            Record::Vendor(VendorPacket {
                gpu: pass.gpu,
                queue,
                index,
                format,
            })
        });
        self.complete(ticket, clock::now(), pass)
    }

    fn complete(&self, ticket: Ticket, end: u64, pass: &mut Pass) -> Result<(), Fault> {
        pass.outcome.progressed = true;
        let Some(signal) = ticket.completion else {
            return Ok(());
        };
        if self
            .descriptor
            .has_property(Descriptor::PROFILING, pass.memory)?
        {
            signal.set_times(ticket.start, end, pass)?;
        }
        signal.add(-1, pass)
    }

    /// Stops the queue and tells the runtime, through the header of the queue's save area.
    fn report_unsupported(&mut self, ticket: Ticket, kind: u8, pass: &Pass) -> Result<(), Fault> {
        const PACKET_UNSUPPORTED: u64 = 1 << 19;
        let Ticket { queue, index, .. } = ticket;
        crate::warn(format_args!(
            "packet {index} has type {kind}, which no GPU takes; queue {queue} stops"
        ));
        self.broken = true;
        let [reason, event] = pass.memory.read_words(self.save_area + 24)?;
        pass.memory.store64(reason, PACKET_UNSUPPORTED)?;
        let _ = pass.events.raise(event as u32);
        Ok(())
    }
}
