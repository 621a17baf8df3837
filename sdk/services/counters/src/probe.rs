//! The packets for one use of a config, with the memory that they fill and a signal that says when.

use crate::config::Config;
use crate::driver;
use rocscope_abi::hsa::hsa_agent_t;
use rocscope_abi::sdk::rocprofiler_agent_id_t;
use rocscope_gpu::HsaSession;
use rocscope_hsa::Signal;
use rocscope_hsa::commands::in_order;
use rocscope_metrics::HardwareEvent;
use rocscope_metrics::aqlprofile::thread_trace::TraceMemory;
use rocscope_metrics::aqlprofile::{PacketMemory, Packets, Select};
use rocscope_sdk_core::tool;
use rocscope_sync::{env, thread};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// Our packets take microseconds, so this is only reached if their queue has gone.
const WAIT_FOR_PACKETS: Duration = Duration::from_secs(10);
const SPIN: Duration = Duration::from_micros(200);

/// A GPU in one run of HSA.
#[derive(Clone, Copy)]
pub struct HsaGpu {
    pub session: &'static HsaSession,
    pub agent: hsa_agent_t,
}

impl HsaGpu {
    /// `None` if HSA isn't running, or hides this GPU.
    pub fn find(id: rocprofiler_agent_id_t) -> Option<Self> {
        let session = HsaSession::current()?;
        let &(agent, _) = session
            .agents()
            .iter()
            .find(|it| it.1.id.handle == id.handle)?;
        Some(Self { session, agent })
    }

    /// False once HSA has shut down, and in a forked child.
    pub fn is_current(self) -> bool {
        HsaSession::current().is_some_and(|current| std::ptr::eq(current, self.session))
    }

    /// Runs `action` unless HSA has shut down, and keeps it from doing so meanwhile.
    pub fn while_running<T>(self, action: impl FnOnce() -> T) -> Option<T> {
        let _held = self.session.hold().filter(|_| self.is_current())?;
        Some(action())
    }

    /// Waits for a packet of ours that is due. False if it has not run.
    pub fn wait_until_below(self, signal: Signal, limit: i64) -> bool {
        let began = Instant::now();
        while let Some(value) = self.while_running(|| signal.value()) {
            match began.elapsed() {
                _ if value < limit => return true,
                waited if waited < SPIN => std::thread::yield_now(),
                waited if waited < env::wait_limit().min(WAIT_FOR_PACKETS) => thread::nap(),
                _ => break,
            }
        }
        false
    }
}

// SAFETY: the runtime's memory is as the trait wants it.
unsafe impl PacketMemory for HsaGpu {
    fn allocate(&self, bytes: usize) -> Option<u64> {
        self.session.runtime.allocate_commands(self.agent, bytes)
    }

    unsafe fn free(&self, address: u64) {
        if self.is_current() {
            // SAFETY: the caller's promise.
            unsafe { self.session.runtime.free_commands(address) };
        }
    }
}

// SAFETY: the runtime gives whole pages of a GPU's memory.
unsafe impl TraceMemory for HsaGpu {
    fn agent(&self) -> u64 {
        self.agent.handle
    }

    fn allocate_on_gpu(&self, bytes: usize) -> Option<u64> {
        self.session.runtime.allocate_on_gpu(self.agent, bytes)
    }

    unsafe fn copy(&self, to: *mut u8, from: *const u8, bytes: usize) -> bool {
        // SAFETY: the caller's promise.
        unsafe { self.session.runtime.copy_now(to, from, bytes) }
    }
}

#[derive(Clone, Copy)]
pub enum Command {
    Start,
    Read,
    Stop,
}

pub struct Probe {
    packets: Packets<HsaGpu>,
    done: Signal,
}

impl Probe {
    /// A spare one of the config's, or a new one.
    pub fn take(config: &Config) -> Option<Self> {
        static IS_FIRST: AtomicBool = AtomicBool::new(true);
        let spare = config.spare_probes.lock().pop();
        if let Some(spare) = spare.filter(|it| it.gpu().is_current()) {
            return Some(spare);
        }
        if !config.has_counted.swap(true, Relaxed) {
            driver::warn_of_known_faults(config.agent);
        }
        let gpu = HsaGpu::find(config.agent)?;
        let with_block = |&it: &HardwareEvent| Some((it, config.kind.catalog.block(it.block)?));
        let packets = config
            .gpu
            .packets(config.program.events.keys().filter_map(with_block), gpu)?;
        if IS_FIRST.swap(false, Relaxed) {
            // aqlprofile has just constructed more statics.
            tool::finalize_before_later_destructors();
        }
        let done = gpu.session.runtime.quiet_signal(1)?;
        Some(Self { packets, done })
    }

    pub fn gpu(&self) -> HsaGpu {
        *self.packets.memory()
    }

    pub fn packet(&self, command: Command) -> [u64; 8] {
        in_order(self.words(command), None)
    }

    /// A packet for which [`Self::wait`] waits.
    pub fn last_packet(&self, command: Command) -> [u64; 8] {
        self.done.reset(1);
        in_order(self.words(command), Some(self.done))
    }

    fn words(&self, command: Command) -> [u64; 8] {
        match command {
            Command::Start => self.packets.start,
            Command::Read => self.packets.read,
            Command::Stop => self.packets.stop,
        }
    }

    /// After a failure the GPU may still use the probe, which must then be leaked.
    pub fn wait(&self) -> bool {
        self.gpu().wait_until_below(self.done, 1)
    }

    pub fn visit(&self, visit: impl FnMut(Select, u64, u64)) -> Option<()> {
        self.gpu()
            .while_running(|| self.packets.visit(visit))?
            .then_some(())
    }
}

impl Drop for Probe {
    fn drop(&mut self) {
        let (gpu, done) = (self.gpu(), self.done);
        // SAFETY: a probe that the GPU may still use is never dropped.
        gpu.while_running(|| unsafe { gpu.session.runtime.destroy_signal(done) });
    }
}
