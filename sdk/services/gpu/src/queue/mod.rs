//! The program's queues, and the two ways of getting at their packets.
//!
//! By default the real queue stays, and each reservation gets a closed slot in front of it (`gate`).
//! The other way is ROCr's intercept queues (`intercept`). Both hand each packet to `rewrite`.

mod admission;
mod gate;
mod hooks;
mod intercept;
mod reservation;
mod rewrite;
mod running;
mod serial;
pub mod services;

pub use hooks::watch;
pub use running::Depth;

use crate::agents::is_gpu;
use crate::completion::borrowed;
use crate::losses::Loss;
use crate::session::Session;
use reservation::Reservation;
use rocscope_abi::hsa::{hsa_agent_t, hsa_queue_t};
use rocscope_abi::sdk::{rocprofiler_agent_id_t, rocprofiler_queue_id_t};
use rocscope_hsa::Ring;
use rocscope_sync::{Lock, Registry};
use running::{Launched, Watched};
use serial::Turnstile;
use std::mem;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, AtomicUsize, Ordering::Acquire, Ordering::Release};

const BUCKETS: usize = 64;

/// By a hash of the address. A destroyed queue's entry goes to the next one in its bucket.
static QUEUES: [Registry<Queue, 64>; BUCKETS] = [const { Registry::new() }; _];
static ADOPTING: Lock<()> = Lock::new(());

/// How records name a queue.
#[derive(Clone, Copy, Default)]
pub struct Identity {
    pub id: rocprofiler_queue_id_t,
    pub agent_id: rocprofiler_agent_id_t,
    pub hsa_agent: hsa_agent_t,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Way {
    Unreadable,
    Gated,
    Intercepted,
}

#[derive(Default)]
pub struct Queue {
    /// 0 while the entry is free.
    address: AtomicUsize,
    way: AtomicU8,
    /// The length of `State::reservations`, for a doorbell that needn't take the lock.
    reservations: AtomicUsize,
    state: Lock<State>,
    /// The harvester's side, so that launches don't wait while it reads signals. Lock it first.
    watched: Lock<Watched>,
}

#[derive(Default)]
struct State {
    identity: Identity,
    ring: Option<Ring>,
    reservations: Vec<Reservation>,
    /// Whether the doorbell has ever come through our wrapper.
    has_rung: bool,
    /// The read index at which a reservation last gave up waiting for room.
    stalled_at: Option<u64>,
    prepared: Vec<intercept::Prepared>,
    launched: Launched,
    turnstile: Option<Arc<Turnstile>>,
}

pub fn all() -> impl Iterator<Item = &'static Queue> {
    QUEUES.iter().flat_map(Registry::iter)
}

#[inline]
fn bucket(queue: *const hsa_queue_t) -> &'static Registry<Queue, 64> {
    let hash = (queue as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    &QUEUES[(hash >> (u64::BITS - BUCKETS.ilog2())) as usize]
}

impl Queue {
    #[inline]
    fn find(queue: *const hsa_queue_t) -> Option<&'static Self> {
        bucket(queue)
            .iter()
            .find(|known| known.address.load(Acquire) == queue as usize)
    }

    /// Also for a queue that was made before anybody watched.
    ///
    /// # Safety
    /// `queue` is live.
    #[inline]
    unsafe fn find_or_adopt(session: &Session, queue: *const hsa_queue_t) -> Option<&'static Self> {
        // SAFETY: the queue is live.
        Self::find(queue).or_else(|| unsafe { Self::adopt(session, queue, None, Way::Gated) })
    }

    /// A queue that can't be read in the wanted way is counted, and remembered as unreadable.
    ///
    /// # Safety
    /// `queue` is live.
    #[cold]
    unsafe fn adopt(
        session: &Session,
        queue: *const hsa_queue_t,
        agent: Option<hsa_agent_t>,
        wanted: Way,
    ) -> Option<&'static Self> {
        let _adopting = ADOPTING.lock();
        if let Some(known) = Self::find(queue) {
            return Some(known);
        }
        let is_free = |entry: &Self| entry.address.load(Acquire) == 0;
        let (entry, _) = bucket(queue).find_or_add(is_free, |_| Self::default())?;
        // SAFETY: the queue is live, and `destroy` drops the ring when it no longer is. Only
        // hardware queues are asked for their agent, since ROCr asserts on others.
        let (ring, identity) = unsafe {
            let ring = match wanted {
                Way::Intercepted => Some(Ring::of_any(queue)),
                _ => Ring::of(queue),
            };
            let agent = ring.and_then(|_| agent.or_else(|| session.runtime.queue_agent(queue)));
            (
                ring,
                agent.and_then(|agent| Identity::of(session, &*queue, agent)),
            )
        };
        match identity {
            // SAFETY: the queue is live.
            Some(_) => unsafe { session.runtime.time_packets(queue) },
            None => Loss::UnreadableQueue.count(1),
        }
        let mut state = entry.state.lock();
        (state.identity, state.ring) = (identity.unwrap_or_default(), ring);
        (state.has_rung, state.stalled_at) = (false, None);
        state.prepared.clear();
        // SAFETY: the queue is live.
        state.launched.fit(unsafe { (*queue).size });
        entry.set_way(identity.map_or(Way::Unreadable, |_| wanted));
        entry.address.store(queue as usize, Release);
        Some(entry)
    }

    #[inline]
    fn way(&self) -> Way {
        match self.way.load(Acquire) {
            way if way == Way::Gated as u8 => Way::Gated,
            way if way == Way::Intercepted as u8 => Way::Intercepted,
            _ => Way::Unreadable,
        }
    }

    fn set_way(&self, way: Way) {
        self.way.store(way as u8, Release);
    }

    #[inline]
    fn has_no_reservations(&self) -> bool {
        self.reservations.load(Acquire) == 0
    }

    pub fn is_idle(&self) -> bool {
        let (watched, state) = (self.watched.lock(), self.state.lock());
        watched.is_empty() && state.launched.is_empty() && state.reservations.is_empty()
    }

    /// Runs `destroy`, delivers what the queue had finished, and counts the rest.
    fn destroy<T>(&self, session: &Session, destroy: impl FnOnce() -> T) -> T {
        let mut state = self.state.lock();
        let (reservations, turnstile) =
            (mem::take(&mut state.reservations), state.turnstile.take());
        let id = state.identity.id.handle;
        state.ring = None;
        self.reservations.store(0, Release);
        // The runtime may give the address to a new queue at once, but the entry isn't free yet.
        self.address.store(usize::MAX, Release);
        drop(state);
        drop(reservations);

        let result = destroy();
        turnstile.inspect(|turnstile| turnstile.close());
        borrowed::queue_destroyed(session, id, self.take_running(session));
        self.address.store(0, Release);
        result
    }
}

impl Identity {
    fn of(session: &Session, queue: &hsa_queue_t, hsa_agent: hsa_agent_t) -> Option<Self> {
        Some(Self {
            id: rocprofiler_queue_id_t { handle: queue.id },
            agent_id: session.agent(hsa_agent).filter(|agent| is_gpu(agent))?.id,
            hsa_agent,
        })
    }
}

/// Empties every entry without touching a ring or a signal, and gives `dispose` what it held.
fn clear_all(dispose: impl Fn(Watched, State)) {
    serial::clear();
    for queue in all() {
        let watched = mem::take(&mut *queue.watched.lock());
        let state = mem::take(&mut *queue.state.lock());
        queue.reservations.store(0, Release);
        queue.address.store(0, Release);
        dispose(watched, state);
    }
}

pub fn hsa_ended() {
    clear_all(|watched, state| {
        watched
            .iter()
            .chain(state.launched.iter())
            .for_each(|work| work.lose(Loss::Unfinished));
    });
}

pub fn forked() {
    clear_all(|watched, state| mem::forget((watched, state)));
}
