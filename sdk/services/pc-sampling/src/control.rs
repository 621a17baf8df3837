//! Each sampled GPU's session in the driver and buffer in ROCr, and whether it should be sampling.

use crate::collector;
use rocscope_abi::hsa::hsa_agent_t;
use rocscope_gpu::{Agent, HsaSession};
use rocscope_hsa::loader::Loader;
use rocscope_hsa::sampling::{Fetched, SampleBuffer};
use rocscope_sampling::{
    Choice, DriverSession, Method, RuntimeSupport, SampleLayout, SamplingGpu, SamplingRefusal,
};
use rocscope_sdk_core::buffer::Buffer;
use rocscope_sync::{Lock, Notifier, env, warn_once};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::{mem, ptr};

static CONTROL: Lock<Control> = Lock::new(Control {
    gpus: Vec::new(),
    is_started: false,
    shutdowns: 0,
});
/// The collector is inside ROCr.
static IS_FETCHING: AtomicBool = AtomicBool::new(false);
static FETCHED: Notifier = Notifier::new();

struct Control {
    gpus: Vec<ControlledGpu>,
    is_started: bool,
    /// The calls of `hsa_shut_down` under way. The last one counts until HSA starts again.
    shutdowns: u32,
}

/// What a tool has asked of one GPU.
#[derive(Clone, Copy)]
pub struct Target {
    pub agent: u64,
    pub layout: SampleLayout,
    pub is_stochastic: bool,
    pub buffer: &'static Buffer,
}

struct ControlledGpu {
    target: Target,
    gpu: SamplingGpu,
    choice: Choice,
    /// A forked child has none until its HSA starts.
    session: Option<DriverSession>,
    attachment: Option<Attachment>,
    /// It has sampled since its last fetch began.
    has_samples: bool,
}

/// A GPU in one run of HSA.
#[derive(Clone, Copy)]
pub struct Attachment {
    pub hsa: &'static HsaSession,
    pub agent: hsa_agent_t,
    pub capacity: usize,
    buffer: SampleBuffer,
}

/// What matters of this process's ROCr.
#[derive(Clone, Copy)]
pub struct SamplingRuntime {
    support: RuntimeSupport,
    /// It has loaded code, so the program may have memory on a GPU.
    is_in_use: bool,
}

impl SamplingRuntime {
    pub fn examine() -> Self {
        let loader = HsaSession::current().and_then(|hsa| Loader::new(&hsa.runtime));
        Self {
            support: RuntimeSupport::loaded(),
            is_in_use: loader.is_some_and(|it| !it.frozen_executables().is_empty()),
        }
    }

    /// Returns how many samples a buffer may hold.
    pub fn check(self, method: Method) -> Result<usize, SamplingRefusal> {
        self.support.check(method)?;
        match self.is_in_use && self.support == RuntimeSupport::Rocm6 {
            true => Err(SamplingRefusal::RuntimeOverruns),
            false => Ok(self.support.capacity()),
        }
    }
}

impl ControlledGpu {
    fn attach(&mut self, hsa: &'static HsaSession, runtime: SamplingRuntime) -> Result<(), String> {
        if self.attachment.take().is_some() {
            // HSA's end has undone what the driver set up for the session.
            self.session = None;
        }
        // A GPU that HSA hides runs nothing of this process's.
        let is_it = |it: &&(_, &Agent)| it.1.id.handle == self.target.agent;
        let Some(&(agent, _)) = hsa.agents().iter().find(is_it) else {
            return Ok(());
        };
        let Choice {
            method, interval, ..
        } = self.choice;
        let capacity = runtime.check(method).map_err(|it| it.to_string())?;
        let session = self.session.take();
        let session = session.map_or_else(|| self.gpu.open(self.choice), Ok);
        let id = (self.session.insert(session.map_err(|it| it.to_string())?)).id();
        let buffer = SampleBuffer::new(
            &hsa.tables,
            agent,
            id,
            self.target.is_stochastic,
            interval,
            capacity,
        );
        let buffer = buffer.ok_or("ROCr could not make a buffer for the samples")?;
        self.attachment = Some(Attachment {
            hsa,
            agent,
            capacity,
            buffer,
        });
        Ok(())
    }
}

impl Control {
    /// Has the driver do what is wanted now.
    fn apply(&mut self) -> Result<(), SamplingRefusal> {
        let (on, mut result) = (self.is_started && self.shutdowns == 0, Ok(()));
        for gpu in self.gpus.iter_mut().filter(|it| it.attachment.is_some()) {
            if let Some(session) = &mut gpu.session {
                result = result.and(session.switch(on));
                gpu.has_samples |= session.is_running();
            }
        }
        result
    }
}

pub fn agents() -> Vec<u64> {
    let control = CONTROL.lock();
    control.gpus.iter().map(|it| it.target.agent).collect()
}

pub fn add(agent: &Agent, choice: Choice, buffer: &'static Buffer, session: DriverSession) {
    let gpu = SamplingGpu::of(agent);
    let target = Target {
        agent: agent.id.handle,
        layout: SampleLayout::of(gpu),
        is_stochastic: choice.method == Method::Stochastic,
        buffer,
    };
    CONTROL.lock().gpus.push(ControlledGpu {
        target,
        gpu,
        choice,
        session: Some(session),
        attachment: None,
        has_samples: false,
    });
}

/// Gives each GPU its buffer, if HSA is running.
pub fn attach() {
    let Some(hsa) = HsaSession::current().filter(|_| !agents().is_empty()) else {
        return;
    };
    let mut result = collector::start().map_err(|it| format!("no thread could be started: {it}"));
    if result.is_ok() {
        let runtime = SamplingRuntime::examine();
        let mut control = CONTROL.lock();
        control.shutdowns = 0;
        for gpu in &mut control.gpus {
            if gpu.attachment.is_none_or(|it| !ptr::eq(it.hsa, hsa)) {
                result = result.and(gpu.attach(hsa, runtime));
            }
        }
        result = result.and(control.apply().map_err(|it| it.to_string()));
    }
    if let Err(cause) = result {
        warn_once!("a GPU's program counters are not sampled: {cause}");
    }
}

pub fn switch(on: bool) -> Result<(), SamplingRefusal> {
    let mut control = CONTROL.lock();
    control.is_started = on;
    control.apply()
}

/// `None` past the last GPU.
pub fn target(index: usize) -> Option<Target> {
    CONTROL.lock().gpus.get(index).map(|it| it.target)
}

/// Adds what a GPU has stored to `fetched`, unless it can have stored nothing. For the collector.
pub fn fetch(index: usize, fetched: &mut Fetched) -> Option<Attachment> {
    let attachment = {
        let mut control = CONTROL.lock();
        let gpu = control.gpus.get_mut(index)?;
        let is_running = gpu.session.as_ref().is_some_and(DriverSession::is_running);
        let has_samples = mem::replace(&mut gpu.has_samples, is_running);
        let attachment = gpu.attachment.filter(|_| has_samples)?;
        IS_FETCHING.store(true, SeqCst);
        attachment
    };
    // SAFETY: `hsa_may_end` waits for the flag, and leaves no GPU with samples.
    if !unsafe { attachment.buffer.fetch(fetched) } {
        warn_once!("ROCr could not fetch a GPU's samples, so some may be missing");
    }
    IS_FETCHING.store(false, SeqCst);
    FETCHED.notify_all();
    Some(attachment)
}

/// The trap handler must be done with its buffer, and the collector with ROCr.
pub fn hsa_may_end() {
    {
        let mut control = CONTROL.lock();
        control.shutdowns += 1;
        let _ = control.apply();
    }
    collector::settle();
    for gpu in &mut CONTROL.lock().gpus {
        gpu.has_samples = false;
    }
    FETCHED.wait_for(env::wait_limit(), || !IS_FETCHING.load(SeqCst));
}

pub fn hsa_goes_on() {
    let mut control = CONTROL.lock();
    control.shutdowns = control.shutdowns.saturating_sub(1);
    if let Err(refusal) = control.apply() {
        warn_once!("sampling could not go on after hsa_shut_down: {refusal}");
    }
}

/// Leaves the GPUs to other processes, which may want other intervals.
pub fn close() {
    CONTROL.lock().gpus.clear();
}

pub fn forked() {
    IS_FETCHING.store(false, SeqCst);
    for gpu in &mut CONTROL.lock().gpus {
        mem::forget(gpu.session.take());
        (gpu.attachment, gpu.has_samples) = (None, false);
    }
}
