//! The hardware's side: rings of packets, and what each packet does.

mod aql;
mod blit;
mod journal;
mod kernel;
mod memory;
mod packet;
mod processor;
mod scratch;
mod sdma;
mod signal;
mod symbols;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use memory::Allocation;
pub use processor::Processor;

use crate::driver::{Doorbell, Events};
use crate::topology::FIRST_GPU_ID;
use aql::AqlQueue;
use journal::Journal;
use kernel::Catalogue;
use memory::{Fault, Memory};
use sdma::SdmaQueue;

/// A queue's memory, as GPU addresses.
#[derive(Clone, Copy)]
pub struct Ring {
    pub base: u64,
    /// A power of two.
    pub bytes: u64,
    pub read_index: u64,
    pub write_index: u64,
}

pub enum QueueKind {
    Aql { save_area: u64 },
    Sdma,
}

enum Consumer {
    Aql(AqlQueue),
    Sdma(SdmaQueue),
    Faulted,
}

pub struct Queue {
    gpu: u32,
    ring: Ring,
    doorbell: Doorbell,
    /// The write index when the doorbell last rang. Packets beyond it wait, as on hardware.
    announced: u64,
    consumer: Consumer,
    pub suspended: bool,
}

impl Queue {
    pub fn new(gpu: u32, kind: QueueKind, ring: Ring, doorbell: Doorbell) -> Queue {
        let consumer = match kind {
            QueueKind::Aql { save_area } => Consumer::Aql(AqlQueue::new(ring, save_area)),
            QueueKind::Sdma => Consumer::Sdma(SdmaQueue::new(ring)),
        };
        Queue {
            gpu,
            ring,
            doorbell,
            announced: 0,
            consumer,
            suspended: false,
        }
    }

    fn advance(&mut self, pass: &mut Pass) -> Result<(), Fault> {
        if self.doorbell.answer() {
            self.announced = pass.memory.load64(self.ring.write_index)?;
            pass.outcome.progressed = true;
        }
        match &mut self.consumer {
            Consumer::Aql(queue) => queue.advance(self.announced, pass),
            Consumer::Sdma(queue) => queue.advance(self.announced, pass),
            Consumer::Faulted => Ok(()),
        }
    }
}

/// All the GPUs of the process.
pub struct Hardware {
    pub queues: BTreeMap<u32, Queue>,
    pub memory: Memory,
    events: Arc<Events>,
    catalogue: Catalogue,
    journal: Journal,
}

/// What a visit to every queue found.
#[derive(Default)]
struct Outcome {
    progressed: bool,
    /// When the next kernel of known duration ends.
    deadline: Option<u64>,
}

/// What a queue works with during its turn.
struct Pass<'a> {
    gpu: u32,
    memory: &'a Memory,
    events: &'a Events,
    catalogue: &'a mut Catalogue,
    journal: &'a mut Journal,
    outcome: &'a mut Outcome,
}

impl Hardware {
    fn visit_queues(&mut self) -> Outcome {
        let mut outcome = Outcome::default();
        for queue in self.queues.values_mut().filter(|queue| !queue.suspended) {
            let mut pass = Pass {
                gpu: queue.gpu,
                memory: &self.memory,
                events: &self.events,
                catalogue: &mut self.catalogue,
                journal: &mut self.journal,
                outcome: &mut outcome,
            };
            if let Err(Fault(address)) = queue.advance(&mut pass) {
                let gpu = queue.gpu;
                crate::warn(format_args!(
                    "GPU {gpu} has no access to {address:#x}; its queue stops"
                ));
                queue.consumer = Consumer::Faulted;
                self.events.raise_memory_fault(FIRST_GPU_ID + gpu, address);
            }
        }
        outcome
    }
}
