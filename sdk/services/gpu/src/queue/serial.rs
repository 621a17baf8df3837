//! Running one dispatch at a time on a GPU.
//!
//! Each queue has a turnstile, which is one signal. Packets around a dispatch take it from `IDLE` to
//! `WAITING` once the dispatch could start, hold the queue until we set it to `RUNNING`, and take it
//! back to `IDLE`. Turns go to queues in the order in which they become ready, not the order of
//! launching, so a dispatch that waits for a later one can't block it.

use super::Queue;
use super::rewrite::Rewrite;
use crate::losses::{self, GpuLoss};
use crate::session::HsaSession;
use rocscope_abi::sdk::rocprofiler_agent_id_t;
use rocscope_hsa::{Signal, packet};
use rocscope_sync::{Lock, warn_once};
use std::collections::VecDeque;
use std::mem;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// How many packets each dispatch gets.
pub const PACKETS: usize = 3;

/// Who may want a GPU serialised.
pub const FOR_TOOLS: u8 = 1;
pub const FOR_SDK: u8 = 2;

const RUNNING: i64 = 0;
const IDLE: i64 = -1;
const WAITING: i64 = -2;

static GPUS: Lock<Vec<Gpu>> = Lock::new(Vec::new());

struct Gpu {
    id: rocprofiler_agent_id_t,
    wanted_by: u8,
    /// The first has the turn.
    line: VecDeque<Arc<Turnstile>>,
}

pub struct Turnstile {
    session: &'static HsaSession,
    gpu: rocprofiler_agent_id_t,
    signal: Signal,
    /// Its queue is gone. Changed under the lock of `GPUS`.
    is_closed: AtomicBool,
}

/// Dispatches already launched keep waiting for their turn. `note` learns whether any GPU is on.
pub fn switch(chosen: &[rocprofiler_agent_id_t], who: u8, on: bool, note: impl FnOnce(bool)) {
    let wish = if on { who } else { 0 };
    let mut gpus = GPUS.lock();
    for &id in chosen {
        match gpus.iter_mut().find(|gpu| gpu.id == id) {
            Some(gpu) => gpu.wanted_by = gpu.wanted_by & !who | wish,
            None => gpus.push(Gpu {
                id,
                wanted_by: wish,
                line: VecDeque::new(),
            }),
        }
    }
    note(gpus.iter().any(|gpu| gpu.wanted_by != 0));
}

pub fn is_on(gpu: rocprofiler_agent_id_t) -> bool {
    (GPUS.lock().iter()).any(|known| known.id == gpu && known.wanted_by != 0)
}

/// Adds the turnstile's packets outside all others.
pub fn surround(
    session: &'static HsaSession,
    queue: &Queue,
    gpu: rocprofiler_agent_id_t,
    rewrite: &mut Rewrite,
) {
    let mut intake = queue.intake();
    if intake.turnstile.is_none() {
        intake.turnstile = Turnstile::new(session, gpu);
    }
    let Some(&Turnstile { signal, .. }) = intake.turnstile.as_deref() else {
        return losses::count(GpuLoss::NoResources, 1);
    };
    let step = packet::signal_after_earlier(signal);
    rewrite
        .before
        .splice(..0, [step, packet::wait_for_zero(signal)]);
    rewrite.after.push(step);
}

/// For when the signals are gone, with HSA or in a forked child.
pub fn clear() {
    GPUS.lock()
        .iter_mut()
        .for_each(|gpu| mem::forget(mem::take(&mut gpu.line)));
}

impl Turnstile {
    fn new(session: &'static HsaSession, gpu: rocprofiler_agent_id_t) -> Option<Arc<Self>> {
        let signal = session.runtime.waking_signal(IDLE)?;
        let turnstile = Arc::new(Self {
            session,
            gpu,
            signal,
            is_closed: AtomicBool::new(false),
        });
        turnstile
            .when_below(IDLE, Self::arrive)
            .then_some(turnstile)
    }

    /// The runtime's event thread does the switching, since ours may be busy with a tool.
    fn when_below(self: &Arc<Self>, limit: i64, action: fn(&Arc<Self>, &mut Gpu)) -> bool {
        let this = Arc::clone(self);
        let act = move || this.with_gpu(|gpu| action(&this, gpu));
        let accepted = self.session.runtime.when_below(self.signal, limit, act);
        if !accepted {
            warn_once!("HSA refused to watch a signal, which serialising dispatches needs");
        }
        accepted
    }

    fn with_gpu(&self, action: impl FnOnce(&mut Gpu)) {
        let mut gpus = GPUS.lock();
        let gpu = gpus.iter_mut().find(|gpu| gpu.id == self.gpu);
        gpu.filter(|_| !self.is_closed.load(Relaxed)).map(action);
    }

    fn arrive(self: &Arc<Self>, gpu: &mut Gpu) {
        gpu.line.push_back(Arc::clone(self));
        if gpu.line.len() == 1 {
            self.take_turn();
        }
    }

    fn take_turn(self: &Arc<Self>) {
        self.session.runtime.store(self.signal, RUNNING);
        self.when_below(RUNNING, Self::depart);
    }

    fn depart(self: &Arc<Self>, gpu: &mut Gpu) {
        self.leave_line(gpu);
        self.when_below(IDLE, Self::arrive);
    }

    fn leave_line(self: &Arc<Self>, gpu: &mut Gpu) {
        let had_turn = gpu
            .line
            .front()
            .is_some_and(|first| Arc::ptr_eq(first, self));
        gpu.line.retain(|other| !Arc::ptr_eq(other, self));
        gpu.line.front().filter(|_| had_turn).map(Self::take_turn);
    }

    /// Call it once the queue is destroyed.
    pub fn close(self: &Arc<Self>) {
        self.with_gpu(|gpu| {
            self.is_closed.store(true, Relaxed);
            self.leave_line(gpu);
        });
        // Ends the runtime's watch, which holds the last reference.
        self.session.runtime.store(self.signal, WAITING);
    }
}

impl Drop for Turnstile {
    fn drop(&mut self) {
        if *self.is_closed.get_mut() {
            // SAFETY: the queue that used the signal is gone, and HSA ran when it went.
            unsafe { self.session.runtime.destroy_signal(self.signal) };
        }
    }
}
