//! The hardware's side: rings of packets, and what each packet does.

mod aql;
mod backoff;
mod blit;
mod counters;
mod descriptor;
mod kernel;
mod log;
#[allow(unsafe_code)]
mod memory;
mod packet;
mod pm4;
mod processor;
mod sampling;
mod scratch;
mod sdma;
mod signal;
mod submissions;
mod symbols;
mod thread_trace;
mod transfers;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use memory::{Allocation, Fault, Memory};
pub use processor::Processor;
pub use sampling::SampleTimer;
pub use submissions::{MappedRing, Submissions};

use crate::clock::GpuClock;
use crate::driver::{Doorbell, Events};
use crate::settings::Strictness;
use crate::sysfs::FIRST_GPU_ID;
use aql::AqlQueue;
use counters::Counters;
use kernel::KernelCache;
use log::LogWriter;
use sampling::Sampler;
use sdma::SdmaQueue;
use signal::Completions;
use thread_trace::ThreadTracer;

/// A queue's memory, as GPU addresses.
#[derive(Clone, Copy)]
pub struct Ring {
    pub base: u64,
    /// A power of two.
    pub bytes: u64,
    pub read_index: u64,
    pub write_index: u64,
}

enum Consumer {
    Aql(Box<AqlQueue>),
    Sdma(SdmaQueue),
    Faulted,
}

pub struct Queue {
    gpu: u32,
    consumer: Consumer,
    suspended: bool,
}

impl Queue {
    pub fn aql(
        gpu: u32,
        ring: Ring,
        submissions: Arc<Submissions>,
        save_area: u64,
        doorbell: u32,
    ) -> Queue {
        let queue = AqlQueue::new(ring, submissions, save_area, doorbell);
        Queue::new(gpu, Consumer::Aql(Box::new(queue)))
    }

    pub fn sdma(gpu: u32, ring: Ring, doorbell: Doorbell) -> Queue {
        Queue::new(gpu, Consumer::Sdma(SdmaQueue::new(ring, doorbell)))
    }

    fn new(gpu: u32, consumer: Consumer) -> Queue {
        Queue {
            gpu,
            consumer,
            suspended: false,
        }
    }

    /// To change a queue, the driver takes it off the hardware and puts it back unless `suspended`.
    pub fn remap(&mut self, suspended: bool) {
        if let Consumer::Aql(queue) = &mut self.consumer {
            queue.remap(self.suspended);
        }
        self.suspended = suspended;
    }

    fn advance(&mut self, context: &mut Context) -> Result<(), Fault> {
        match &mut self.consumer {
            Consumer::Aql(queue) => queue.advance(context),
            Consumer::Sdma(queue) => queue.advance(context),
            Consumer::Faulted => Ok(()),
        }
    }
}

/// All the GPUs of the process.
pub struct Hardware {
    pub queues: BTreeMap<u32, Queue>,
    pub memory: Memory,
    /// For each GPU.
    pub samplers: Vec<Sampler>,
    strict: Strictness,
    events: Arc<Events>,
    kernels: KernelCache,
    completions: Completions,
    /// For each GPU.
    counters: Vec<Counters>,
    tracers: Vec<ThreadTracer>,
    log: LogWriter,
}

/// What one poll of every queue found.
#[derive(Default)]
struct Activity {
    progressed: bool,
    /// When the next kernel of known duration ends.
    deadline: Option<u64>,
}

/// The parts of the hardware that a queue uses while it is polled.
struct Context<'a> {
    gpu: u32,
    strict: Strictness,
    memory: &'a Memory,
    events: &'a Events,
    sampler: &'a Sampler,
    kernels: &'a mut KernelCache,
    completions: &'a mut Completions,
    counters: &'a mut Counters,
    tracer: &'a mut ThreadTracer,
    log: &'a mut LogWriter,
    activity: &'a mut Activity,
}

impl Context<'_> {
    fn timestamp(&self, ns: u64) -> u64 {
        GpuClock::new(self.gpu, self.strict.clock).timestamp(ns)
    }
}

impl Hardware {
    fn poll_queues(&mut self) -> Activity {
        let mut activity = Activity::default();
        for queue in self.queues.values_mut().filter(|queue| !queue.suspended) {
            let mut context = Context {
                gpu: queue.gpu,
                strict: self.strict,
                memory: &self.memory,
                events: &self.events,
                sampler: &self.samplers[queue.gpu as usize],
                kernels: &mut self.kernels,
                completions: &mut self.completions,
                counters: &mut self.counters[queue.gpu as usize],
                tracer: &mut self.tracers[queue.gpu as usize],
                log: &mut self.log,
                activity: &mut activity,
            };
            if let Err(Fault(address)) = queue.advance(&mut context) {
                let gpu = queue.gpu;
                crate::warn(format_args!(
                    "GPU {gpu} has no access to {address:#x}; its queue stops"
                ));
                queue.consumer = Consumer::Faulted;
                self.events.raise_memory_fault(FIRST_GPU_ID + gpu, address);
            }
        }
        activity
    }
}
