//! A kernel, from its start to its end. Its code never runs.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use rocscope_vgpu_log::{Engine, KernelRun, Record};

use super::aql::Started;
use super::blit::{self, RuntimeBlit, Transfer, Wait};
use super::packet::Dispatch;
use super::sampling::SampledKernel;
use super::{Context, Fault, Memory, symbols};
use crate::clock::{self, NS_PER_TICK};
use crate::durations::{KernelDuration, Rules};

/// A kernel that may run for longer is logged at its start too.
const BRIEF_NS: u64 = 100_000;

#[derive(Clone)]
enum Code {
    Named(Arc<str>, &'static KernelDuration),
    Runtime(RuntimeBlit),
}

/// What is known of each kernel object that has been dispatched.
pub struct KernelCache {
    rules: &'static Rules,
    known: HashMap<u64, Code>,
}

impl KernelCache {
    pub fn new(rules: &'static Rules) -> KernelCache {
        KernelCache {
            rules,
            known: HashMap::new(),
        }
    }

    pub fn clear(&mut self) {
        self.known.clear();
    }

    fn identify(&mut self, object: u64, memory: &Memory) -> Result<Code, Fault> {
        // These come and go with the runtime, unannounced, so they aren't remembered.
        if let Some(blit) = RuntimeBlit::recognise(object, memory)? {
            return Ok(Code::Runtime(blit));
        }
        let code = self.known.entry(object).or_insert_with(|| {
            let name =
                symbols::kernel_name(object, memory).unwrap_or_else(|| format!("{object:#x}"));
            let duration = self.rules.duration_of(&name);
            Code::Named(name.into(), duration)
        });
        Ok(code.clone())
    }
}

enum End {
    At(u64),
    When(Wait),
    WhenFileExists(&'static Path),
    Never,
}

enum Job {
    Kernel {
        name: Arc<str>,
        grid: [u32; 3],
        workgroup: [u32; 3],
    },
    Copy(Transfer),
}

pub struct Running {
    pub started: Started,
    job: Job,
    end: End,
    sampled: SampledKernel,
}

impl Running {
    pub fn start(
        started: Started,
        dispatch: &Dispatch,
        sampled: SampledKernel,
        context: &mut Context,
    ) -> Result<Running, Fault> {
        let Dispatch {
            grid,
            workgroup,
            arguments,
            ..
        } = *dispatch;
        let memory = context.memory;
        let (name, duration) = match context.kernels.identify(dispatch.kernel_object, memory)? {
            Code::Named(name, duration) => (name, duration),
            Code::Runtime(blit) => {
                // A copy takes as long as it really does, so it starts now.
                let mut started = started;
                started.start = clock::now();
                let job = Job::Copy(blit.run(arguments, memory)?);
                let end = End::At(clock::now().max(started.start + NS_PER_TICK));
                return Ok(Running {
                    started,
                    job,
                    end,
                    sampled,
                });
            }
        };
        let after = |ns: u64| {
            End::At(
                started
                    .start
                    .saturating_add(ns.div_ceil(NS_PER_TICK).saturating_mul(NS_PER_TICK)),
            )
        };
        let end = match (blit::run_hip_builtin(&name, arguments, memory)?, duration) {
            (Some(wait), _) => End::When(wait),
            (_, KernelDuration::Nanoseconds(ns)) => after(*ns),
            (_, KernelDuration::Argument) => after(memory.load64(arguments)?),
            (_, KernelDuration::Flag) => End::When(Wait::for_flag(memory.load64(arguments)?)),
            (_, KernelDuration::UntilFileExists(path)) => End::WhenFileExists(path),
            (_, KernelDuration::Forever) => End::Never,
        };
        let running = Running {
            started,
            job: Job::Kernel {
                name,
                grid,
                workgroup,
            },
            end,
            sampled,
        };
        if running
            .deadline()
            .is_none_or(|end| end - started.start > BRIEF_NS)
        {
            context.log.record(|| running.record(context.gpu, 0));
        }
        Ok(running)
    }

    pub fn deadline(&self) -> Option<u64> {
        let end = match self.end {
            End::At(time) => Some(time),
            _ => None,
        };
        end.into_iter().chain(self.sampled.next_batch).min()
    }

    /// Takes the samples that are due, and returns when it ended, if it has.
    pub fn advance(&mut self, context: &mut Context) -> Result<Option<u64>, Fault> {
        let now = context.sampler.timer.map(|_| clock::now());
        let end = self.end(context.memory)?;
        self.sampled.next_batch = None;
        if let Some(now) = now {
            let until = match self.job {
                Job::Kernel { .. } => end.unwrap_or(now),
                // On a busy machine a copy takes any time, and would fill the buffer.
                Job::Copy(_) => end.unwrap_or(now).min(self.started.start + BRIEF_NS),
            };
            self.sampled.sample_until(until, self.started, context)?;
        }
        Ok(end)
    }

    /// A set duration is exact, however late this is asked.
    fn end(&self, memory: &Memory) -> Result<Option<u64>, Fault> {
        Ok(match &self.end {
            End::At(time) => (clock::now() >= *time).then_some(*time),
            End::When(wait) => wait.is_over(memory)?.then(clock::now),
            End::WhenFileExists(path) => path.exists().then(clock::now),
            End::Never => None,
        })
    }

    /// An `end` of 0 gives the record of its start.
    pub fn record(&self, gpu: u32, end: u64) -> Record {
        let Started {
            queue,
            index,
            start,
            ..
        } = self.started;
        match self.job {
            Job::Kernel {
                ref name,
                grid,
                workgroup,
            } => {
                let kernel = KernelRun {
                    name: name.to_string(),
                    gpu,
                    queue,
                    index,
                    grid,
                    workgroup,
                    start,
                    end,
                };
                if end == 0 {
                    Record::Running(kernel)
                } else {
                    Record::Kernel(kernel)
                }
            }
            Job::Copy(transfer) => transfer.record(gpu, Engine::Blit, start, end),
        }
    }
}
