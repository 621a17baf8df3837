//! Counting on whole GPUs, whatever runs there, from a queue of our own.

use crate::catalogs;
use crate::config::Config;
use crate::dispatch::{DispatchCounting, write_values};
use crate::driver::DriverLock;
use crate::probe::{Command, HsaGpu, Probe};
use crate::sharing::{self, Claim};
use rocscope_abi::hsa::rocscope_queue_work_t;
use rocscope_abi::sdk::*;
use rocscope_gpu::HsaSession;
use rocscope_hsa::commands::CommandQueue;
use rocscope_sdk_core::buffer::Buffer;
use rocscope_sdk_core::context::{Context, Measurement};
use rocscope_sdk_core::{Data, Result, tool};
use rocscope_sync::{Lock, Registry, env, thread, warn_once};
use std::cell::Cell;
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, TryLockError};
use std::time::{Duration, Instant};

/// SET_SH_REG of COMPUTE_PERFCOUNT_ENABLE, without which a queue's kernels are not counted.
const ENABLE_COUNTING: [u32; 3] = [0xc001_7600, 0x20b, 1];
/// Past this many queues we forget them, and enable the live ones again.
const MAX_REMEMBERED_QUEUES: usize = 4096;
const WRAP: f64 = (1_u64 << 32) as f64;

static ALL: Registry<&'static DeviceCounting, 256> = Registry::new();
static CHANNELS: Lock<Vec<Channel>> = Lock::new(Vec::new());

thread_local! {
    /// The context and the agent that a tool is being asked about on this thread, and its answer.
    static QUESTION: Cell<Option<(u64, u64, rocprofiler_counter_config_id_t)>> = const { Cell::new(None) };
}

/// What all contexts share of one GPU.
struct Channel {
    agent: u64,
    gpu: HsaGpu,
    queue: CommandQueue,
    enable: [u64; 8],
    enabled_queues: BTreeSet<u64>,
}

pub struct CountedAgent {
    pub agent: rocprofiler_agent_id_t,
    pub buffer: Option<&'static Buffer>,
    pub choose: (rocprofiler_device_counting_service_cb_t, Data),
}

struct Running {
    config: Arc<Config>,
    buffer: Option<&'static Buffer>,
    probe: Option<Probe>,
    previous: Vec<f64>,
    _lock: Option<DriverLock>,
}

pub(crate) struct DeviceCounting {
    context: &'static Context,
    targets: Registry<CountedAgent, 128>,
    /// `None` while it is stopped, or waits for HSA. Not a `Lock`, since it is held while waiting.
    running: Mutex<Option<Vec<Running>>>,
}

/// # Safety
/// The target's function may be called with its data until the tool is finalised.
pub unsafe fn configure(context: &'static Context, target: CountedAgent) -> Result {
    if context.measurement::<DispatchCounting>().is_some() {
        return Err(ROCPROFILER_STATUS_ERROR_AGENT_DISPATCH_CONFLICT);
    }
    catalogs::find_gpu(target.agent)?;
    sharing::prepare()?;
    let counting = context.measure(|| DeviceCounting {
        context,
        targets: Registry::new(),
        running: Mutex::new(None),
    });
    let counting = counting.ok_or(ROCPROFILER_STATUS_ERROR_CONTEXT_CONFLICT)?;
    if counting
        .targets
        .iter()
        .any(|it| it.agent.handle == target.agent.handle)
    {
        return Err(ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT);
    }
    ALL.find_or_add(|&known| std::ptr::eq(known, counting), |_| counting);
    let added = counting.targets.add(|_| target);
    added
        .map(drop)
        .ok_or(ROCPROFILER_STATUS_ERROR_OUT_OF_RESOURCES)
}

/// Begins what tools have started before there was a GPU to count on.
pub(crate) fn hsa_started() {
    for counting in ALL.iter().filter(|it| it.context.is_started()) {
        if let Err(status) = counting.start() {
            warn_once!("device counting could not begin when HSA started: {status:?}");
        }
    }
}

/// The packet that a queue needs before its first dispatch on a GPU that has counted.
pub(crate) fn enable_queue(work: &rocscope_queue_work_t) -> Option<[u64; 8]> {
    let mut channels = CHANNELS.lock();
    let channel =
        (channels.iter_mut()).find(|it| it.agent == work.agent_id && it.gpu.is_current())?;
    if channel.enabled_queues.len() > MAX_REMEMBERED_QUEUES {
        channel.enabled_queues.clear();
    }
    (channel.enabled_queues.insert(work.queue_id)).then_some(channel.enable)
}

/// Has the GPU run one of the probe's packets, and waits for that.
fn run(agent: rocprofiler_agent_id_t, probe: &Probe, command: Command) -> Result {
    let gpu = probe.gpu();
    let submit = || {
        let (mut channels, runtime) = (CHANNELS.lock(), &gpu.session.runtime);
        channels.retain(|it| it.gpu.is_current());
        if channels.iter().all(|it| it.agent != agent.handle) {
            channels.push(Channel {
                agent: agent.handle,
                gpu,
                enable: runtime.command_packet(gpu.agent, &ENABLE_COUNTING)?,
                queue: CommandQueue::new(runtime, gpu.agent)?,
                enabled_queues: BTreeSet::new(),
            });
        }
        let channel = channels.iter_mut().find(|it| it.agent == agent.handle)?;
        channel
            .queue
            .submit(runtime, probe.last_packet(command))
            .then_some(())
    };
    (gpu.while_running(submit)
        .ok_or(ROCPROFILER_STATUS_ERROR_HSA_NOT_LOADED)?)
    .ok_or(ROCPROFILER_STATUS_ERROR_NO_PROFILE_QUEUE)?;
    probe.wait().then_some(()).ok_or(ROCPROFILER_STATUS_ERROR)
}

extern "C-unwind" fn set_config(
    context: rocprofiler_context_id_t,
    id: rocprofiler_counter_config_id_t,
) -> rocprofiler_status_t {
    let Some((asked, agent, _)) = QUESTION.get() else {
        return ROCPROFILER_STATUS_ERROR_CONFIGURATION_LOCKED;
    };
    match Config::find(id) {
        _ if asked != context.handle => ROCPROFILER_STATUS_ERROR_CONTEXT_INVALID,
        None => ROCPROFILER_STATUS_ERROR_PROFILE_NOT_FOUND,
        Some(config) if config.agent.handle != agent => ROCPROFILER_STATUS_ERROR_AGENT_MISMATCH,
        Some(_) => {
            QUESTION.set(Some((asked, agent, id)));
            ROCPROFILER_STATUS_SUCCESS
        }
    }
}

impl Running {
    fn start(config: Arc<Config>, buffer: Option<&'static Buffer>) -> Result<Self> {
        let mut running = Self {
            _lock: config
                .uses_hardware()
                .then(|| DriverLock::take(config.agent))
                .flatten(),
            previous: config.program.new_memory(),
            probe: None,
            buffer,
            config,
        };
        if running.config.uses_hardware() {
            let probe = Probe::take(&running.config);
            running.probe = Some(probe.ok_or(ROCPROFILER_STATUS_ERROR_OUT_OF_RESOURCES)?);
        }
        running.run(Command::Start).map(|()| running)
    }

    fn run(&mut self, command: Command) -> Result {
        match &self.probe {
            Some(probe) => run(self.config.agent, probe, command)
                .inspect_err(|_| std::mem::forget(self.probe.take())),
            None if self.config.uses_hardware() => Err(ROCPROFILER_STATUS_ERROR),
            None => Ok(()),
        }
    }

    fn sample(
        &mut self,
        user_data: rocprofiler_user_data_t,
    ) -> Result<Vec<rocprofiler_counter_record_t>> {
        self.run(Command::Read)?;
        let mut memory = (self.config.read(self.probe.as_ref())).ok_or(ROCPROFILER_STATUS_ERROR)?;
        for place in self.config.narrow_events().flatten() {
            if let (Some(value), Some(previous)) =
                (memory.get_mut(place), self.previous.get_mut(place))
            {
                *previous += (*value - *previous).rem_euclid(WRAP);
                *value = *previous;
            }
        }
        Ok(self.config.records(&mut memory, 0, user_data))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if self.run(Command::Stop).is_ok() {
            self.config.spare_probes.lock().extend(self.probe.take());
        }
    }
}

impl DeviceCounting {
    /// `CONTEXT_ERROR` if another call has it for longer than `limit`.
    fn running(&self, limit: Duration) -> Result<MutexGuard<'_, Option<Vec<Running>>>> {
        let began = Instant::now();
        loop {
            match self.running.try_lock() {
                Ok(guard) => return Ok(guard),
                Err(TryLockError::Poisoned(error)) => return Ok(error.into_inner()),
                Err(TryLockError::WouldBlock) if began.elapsed() < limit => thread::nap(),
                Err(TryLockError::WouldBlock) => {
                    return Err(ROCPROFILER_STATUS_ERROR_CONTEXT_ERROR);
                }
            }
        }
    }

    fn ask(&self, target: &CountedAgent) -> Option<Arc<Config>> {
        let ((choose, data), context) = (target.choose, self.context.id());
        let none = rocprofiler_counter_config_id_t { handle: 0 };
        let outer = QUESTION.replace(Some((context.handle, target.agent.handle, none)));
        self.context.in_tool(|| {
            if let Some(choose) = choose {
                // SAFETY: the promise made to `configure`.
                unsafe { choose(context, target.agent, Some(set_config), data.0) };
            }
        });
        Config::find(QUESTION.replace(outer)?.2)
    }

    fn begin(&self) -> Result {
        HsaSession::current().ok_or(ROCPROFILER_STATUS_ERROR_HSA_NOT_LOADED)?;
        let is_live = |it: &Running| it.probe.as_ref().is_none_or(|it| it.gpu().is_current());
        if (self.running(env::wait_limit())?.as_ref()).is_some_and(|all| all.iter().all(is_live)) {
            return Ok(());
        }
        // A GPU that HSA hides runs nothing of this process's, and can't be given packets.
        let visible = self
            .targets
            .iter()
            .filter(|it| HsaGpu::find(it.agent).is_some());
        let chosen: Vec<_> = visible
            .filter_map(|it| Some((self.ask(it)?, it.buffer)))
            .collect();
        let mut running = self.running(env::wait_limit())?;
        *running = None;
        let started = chosen
            .into_iter()
            .map(|(config, buffer)| Running::start(config, buffer));
        *running = Some(started.collect::<Result<_>>()?);
        Ok(())
    }
}

impl Measurement for DeviceCounting {
    fn start(&'static self) -> Result {
        let claims: Vec<_> = self
            .targets
            .iter()
            .map(|it| Claim::Device(it.agent.handle))
            .collect();
        sharing::claim(self.context.id(), &claims)?;
        self.begin().inspect_err(|&status| {
            if status != ROCPROFILER_STATUS_ERROR_HSA_NOT_LOADED {
                sharing::release(self.context.id());
            }
        })
    }

    fn stop(&'static self) {
        if let Ok(mut running) = self.running(env::wait_limit()) {
            *running = None;
        }
        sharing::release(self.context.id());
    }
}

pub enum Sampled {
    Records(Vec<rocprofiler_counter_record_t>),
    /// Nothing was read, since it gives this many records.
    TooMany(usize),
}

/// The totals since the start, which also go to the buffers.
pub fn sample(
    context: &Context,
    user_data: rocprofiler_user_data_t,
    room: usize,
) -> Result<Sampled> {
    let counting = context.measurement::<DeviceCounting>();
    let counting = counting.ok_or(ROCPROFILER_STATUS_ERROR_CONTEXT_INVALID)?;
    if !context.is_started() {
        return Err(match tool::finalization_status() {
            0 => ROCPROFILER_STATUS_ERROR_CONTEXT_NOT_STARTED,
            _ => ROCPROFILER_STATUS_ERROR_FINALIZED,
        });
    }
    HsaSession::current().ok_or(ROCPROFILER_STATUS_ERROR_HSA_NOT_LOADED)?;
    let mut guard = counting.running(Duration::ZERO)?;
    let all = guard
        .as_mut()
        .ok_or(ROCPROFILER_STATUS_ERROR_CONTEXT_NOT_STARTED)?;
    let needed = all.iter().map(|it| it.config.record_count()).sum();
    if needed > room {
        return Ok(Sampled::TooMany(needed));
    }
    let read = |it: &mut Running| Ok((it.buffer, it.sample(user_data)?));
    let samples = all.iter_mut().map(read).collect::<Result<Vec<_>>>()?;
    // A full buffer waits for its callback, which may stop this context.
    drop(guard);
    for (buffer, records) in &samples {
        buffer.inspect(|buffer| write_values(buffer, records));
    }
    Ok(Sampled::Records(
        samples.into_iter().flat_map(|it| it.1).collect(),
    ))
}
