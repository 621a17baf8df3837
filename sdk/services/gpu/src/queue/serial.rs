//! Running one dispatch at a time on a GPU.
//!
//! Each queue has a turnstile. A dispatch that could start says so by one signal, waits at a gate, and says
//! when it has ended. Turns go to queues in the order in which they become ready, not the order of
//! launching, so a dispatch that waits for a later one can't block it.
//!
//! A queue's gates stay open until another queue is ready, so one that runs alone costs the host nothing.

use super::Queue;
use crate::losses::{self, GpuLoss};
use crate::session::HsaSession;
use rocscope_abi::hsa::aql_packet_t;
use rocscope_abi::sdk::rocprofiler_agent_id_t;
use rocscope_hsa::{Signal, packet};
use rocscope_sync::{Lock, warn_once};
use std::collections::VecDeque;
use std::mem;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed, Ordering::SeqCst, fence};

/// How many packets each dispatch gets.
pub const PACKETS: usize = 3;

/// Who may want a GPU serialised.
pub const FOR_TOOLS: u8 = 1;
pub const FOR_SDK: u8 = 2;

const OPEN: i64 = 0;
const SHUT: i64 = 1;

static GPUS: Lock<Vec<Gpu>> = Lock::new(Vec::new());

struct Gpu {
    id: rocprofiler_agent_id_t,
    wanted_by: u8,
    /// The first has the turn.
    line: VecDeque<Arc<Turnstile>>,
    /// The first is alone, and its dispatches pass unwatched.
    is_open: bool,
}

#[derive(Clone, Copy)]
pub struct TurnSignals {
    /// Counts down from 0, by one before and one after each dispatch. So it is odd during a turn.
    progress: Signal,
    /// Dispatches use them alternately, so that one can be let through while the next is held.
    gates: [Signal; 2],
}

impl TurnSignals {
    fn gate(&self, dispatch: u64) -> Signal {
        let [even, odd] = self.gates;
        if dispatch.is_multiple_of(2) {
            even
        } else {
            odd
        }
    }

    /// For the dispatch that has so many others with these signals before it in its ring.
    pub fn before(&self, dispatch: u64) -> [aql_packet_t; 2] {
        [self.after(), packet::wait_for_zero(self.gate(dispatch))]
    }

    pub fn after(&self) -> aql_packet_t {
        packet::signal_after_earlier(self.progress)
    }
}

pub struct Turnstile {
    session: &'static HsaSession,
    gpu: rocprofiler_agent_id_t,
    signals: TurnSignals,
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
                is_open: false,
            }),
        }
    }
    note(gpus.iter().any(|gpu| gpu.wanted_by != 0));
}

pub fn is_on(gpu: rocprofiler_agent_id_t) -> bool {
    (GPUS.lock().iter()).any(|known| known.id == gpu && known.wanted_by != 0)
}

/// `None` if the dispatch that needs them was counted as lost instead.
pub fn signals_of(
    session: &'static HsaSession,
    queue: &Queue,
    gpu: rocprofiler_agent_id_t,
) -> Option<TurnSignals> {
    let mut intake = queue.intake();
    if intake.turnstile.is_none() {
        intake.turnstile = Turnstile::new(session, gpu);
        losses::count(GpuLoss::NoResources, intake.turnstile.is_none().into());
    }
    Some(intake.turnstile.as_ref()?.signals)
}

/// For when the signals are gone, with HSA or in a forked child.
pub fn clear() {
    GPUS.lock()
        .iter_mut()
        .for_each(|gpu| mem::forget(mem::take(&mut gpu.line)));
}

impl Gpu {
    fn serve_first(&mut self) {
        self.is_open = self.line.len() == 1;
        match self.line.front().cloned() {
            Some(first) if self.is_open => first.set_gates(OPEN),
            Some(first) => first.take_one_turn(self),
            None => {}
        }
    }
}

impl Turnstile {
    fn new(session: &'static HsaSession, gpu: rocprofiler_agent_id_t) -> Option<Arc<Self>> {
        let runtime = &session.runtime;
        let signals = TurnSignals {
            progress: runtime.waking_signal(0)?,
            gates: [runtime.waking_signal(SHUT)?, runtime.waking_signal(SHUT)?],
        };
        let turnstile = Arc::new(Self {
            session,
            gpu,
            signals,
            is_closed: AtomicBool::new(false),
        });
        turnstile.when_below(0, Self::arrive).then_some(turnstile)
    }

    /// The runtime's event thread does the switching, since ours may be busy with a tool.
    fn when_below(
        self: &Arc<Self>,
        limit: i64,
        action: impl FnOnce(&Arc<Self>, &mut Gpu) + Send + 'static,
    ) -> bool {
        let this = Arc::clone(self);
        let act = move || this.with_gpu(|gpu| action(&this, gpu));
        let accepted = self
            .session
            .runtime
            .when_below(self.signals.progress, limit, act);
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

    fn set_gates(&self, state: i64) {
        for gate in self.signals.gates {
            self.session.runtime.store(gate, state);
        }
    }

    fn arrive(self: &Arc<Self>, gpu: &mut Gpu) {
        gpu.line.push_back(Arc::clone(self));
        if gpu.line.len() == 1 || gpu.is_open {
            gpu.serve_first();
        }
    }

    /// Lets the dispatch that has arrived run, if there is one, and no later one.
    fn take_one_turn(self: &Arc<Self>, gpu: &mut Gpu) {
        self.set_gates(SHUT);
        // A dispatch that arrives after this look finds its gate shut.
        fence(SeqCst);
        let progress = self.signals.progress.value();
        if progress % 2 == 0 {
            return self.depart(gpu, progress);
        }
        let gate = self.signals.gate(progress.unsigned_abs() / 2);
        self.session.runtime.store(gate, OPEN);
        self.when_below(progress, move |this, gpu| this.depart(gpu, progress - 1));
    }

    fn depart(self: &Arc<Self>, gpu: &mut Gpu, progress: i64) {
        self.set_gates(SHUT);
        self.leave_line(gpu);
        self.when_below(progress, Self::arrive);
    }

    fn leave_line(self: &Arc<Self>, gpu: &mut Gpu) {
        let had_turn = gpu
            .line
            .front()
            .is_some_and(|first| Arc::ptr_eq(first, self));
        gpu.line.retain(|other| !Arc::ptr_eq(other, self));
        if had_turn {
            gpu.serve_first();
        }
    }

    /// Call it once the queue is destroyed.
    pub fn close(self: &Arc<Self>) {
        self.with_gpu(|gpu| {
            self.is_closed.store(true, Relaxed);
            self.leave_line(gpu);
        });
        // Ends the runtime's watch, which holds the last reference.
        self.session.runtime.store(self.signals.progress, i64::MIN);
    }
}

impl Drop for Turnstile {
    fn drop(&mut self) {
        if *self.is_closed.get_mut() {
            for signal in self
                .signals
                .gates
                .into_iter()
                .chain([self.signals.progress])
            {
                // SAFETY: the queue that used the signal is gone, and HSA ran when it went.
                unsafe { self.session.runtime.destroy_signal(signal) };
            }
        }
    }
}
