//! The program's queues, and the two ways of getting at their packets.
//!
//! A queue whose creation we see gets a proxy: the program writes to a ring of ours. In any other,
//! the program writes to the hardware's ring, and only the write index is ours. Either way
//! `producer` has `rewrite` decide on each packet, and `forwarder` passes it on.

mod forwarder;
mod hooks;
mod lifetime;
mod poller;
mod producer;
mod quiescence;
mod rewrite;
mod running;
mod serial;
pub mod services;

pub use poller::wait_until_out;

use crate::completion::borrowed;
use crate::losses::{self, GpuLoss};
use crate::session::HsaSession;
use atomic::Atomic;
use forwarder::Forwarder;
use rocscope_abi::hsa::{hsa_agent_t, hsa_queue_t};
use rocscope_abi::sdk::{rocprofiler_agent_id_t, rocprofiler_queue_id_t};
use rocscope_hsa::{ProxyQueue, Ring};
use rocscope_sync::{Lock, Registry, SpinGuard, SpinLock};
use running::{Launched, Watched};
use serial::Turnstile;
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize};
use std::{mem, ptr};

const BUCKETS: usize = 64;
const FREE: usize = 0;
/// The address of an entry that belongs to no queue, and can't be given to one.
const RETIRED: usize = usize::MAX;

/// By a hash of the address. A destroyed queue's entry goes to the next one in its bucket.
static QUEUES: [Registry<Queue, 64>; BUCKETS] = [const { Registry::new() }; _];
/// A bit for each bucket that has an entry.
static USED_BUCKETS: AtomicU64 = AtomicU64::new(0);
static ADOPTING: Lock<()> = Lock::new(());

/// How records name a queue.
#[derive(Clone, Copy, Default)]
pub struct Identity {
    pub id: rocprofiler_queue_id_t,
    pub agent_id: rocprofiler_agent_id_t,
    pub hsa_agent: hsa_agent_t,
}

#[derive(Clone, Copy, PartialEq, Eq, Default, bytemuck::NoUninit)]
#[repr(u8)]
enum Mechanism {
    /// The queue is left to the runtime.
    #[default]
    None,
    Proxy,
    InPlace,
    /// In place, while the program's doorbells don't reach us. Slots are shown to the GPU at once.
    Bypassed,
}

#[derive(Default)]
pub struct Queue {
    /// The pointer by which the program knows the queue.
    address: AtomicUsize,
    mechanism: Atomic<Mechanism>,
    /// The runtime's own queue.
    hardware: AtomicPtr<hsa_queue_t>,
    /// The program's write index, in place. A proxy has it in its descriptor.
    write_index: AtomicU64,
    /// The end of the last reservation that was made while nobody wanted packets.
    untraced_below: AtomicU64,
    /// Whether the hardware's indices have run ahead of the program's.
    has_added: AtomicBool,
    asks_for_read_index: AtomicBool,
    /// A proxy has had more reservations since its last doorbell than can ever be filled.
    is_overbooked: AtomicBool,
    /// Doorbells are rung under it, so that they stay in order. A forked child never looks at it.
    intake: SpinLock<Intake>,
    launched: Lock<Launched>,
    /// The collector's side, so that launches don't wait while it reads signals. Lock it first.
    watched: Lock<Watched>,
    /// False only if neither side holds any work.
    has_running: AtomicBool,
    /// How much of that work has yet to be passed on to a signal of the program's.
    relays: AtomicUsize,
}

#[derive(Default)]
struct Intake {
    identity: Identity,
    /// `None` for a queue that is left to the runtime, or is gone.
    forwarder: Option<Forwarder>,
    /// Why the queue isn't traced, until that has been counted.
    uncounted: Option<GpuLoss>,
    /// One thread's doorbell has had to stand for another's.
    rings_for_others: bool,
    moves_since_doorbell: u64,
    /// The read index at which a reservation last gave up waiting for spare slots.
    stalled_at: Option<u64>,
    observations: poller::Observations,
    turnstile: Option<Arc<Turnstile>>,
    error_route: Option<Box<lifetime::ErrorRoute>>,
    /// How many creations of a shared queue we have seen, less its destructions.
    users: u32,
}

type IntakeGuard<'a> = SpinGuard<'a, Intake>;

pub fn watch(session: &HsaSession) {
    // Nothing is adopted until every wrapper is in place.
    let _adopting = ADOPTING.lock();
    hooks::watch(&session.tables);
    lifetime::watch(&session.tables);
}

pub fn all() -> impl Iterator<Item = &'static Queue> {
    let mut left = USED_BUCKETS.load(Acquire);
    let buckets = std::iter::from_fn(move || {
        let bucket = QUEUES.get(left.trailing_zeros() as usize)?;
        left &= left - 1;
        Some(bucket)
    });
    buckets.flat_map(Registry::iter)
}

/// Those that we forward.
fn live() -> impl Iterator<Item = &'static Queue> {
    all().filter(|queue| queue.mechanism() != Mechanism::None)
}

#[inline]
fn bucket_of(queue: *const hsa_queue_t) -> usize {
    ((queue as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - BUCKETS.ilog2())) as usize
}

impl Queue {
    #[inline]
    fn find(queue: *const hsa_queue_t) -> Option<&'static Self> {
        let mut bucket = QUEUES.get(bucket_of(queue))?.iter();
        bucket.find(|known| known.address.load(Acquire) == queue.addr() && !queue.is_null())
    }

    /// The entry of a queue that we may not have seen created, unless it is left to the runtime.
    ///
    /// # Safety
    /// `queue` is live.
    #[inline(always)]
    unsafe fn forwarded(queue: *const hsa_queue_t) -> Option<&'static Self> {
        // SAFETY: the queue is live.
        let entry = Self::find(queue).or_else(|| unsafe { Self::adopt_in_place(queue, None) })?;
        if entry.mechanism() != Mechanism::None {
            return Some(entry);
        }
        entry.count_if_missed();
        None
    }

    #[cold]
    fn count_if_missed(&self) {
        if services::Services::is_wanted() {
            let cause = self.intake().uncounted.take();
            cause.inspect(|&cause| losses::count(cause, 1));
        }
    }

    /// # Safety
    /// `queue` is live.
    #[cold]
    unsafe fn adopt_in_place(
        queue: *const hsa_queue_t,
        agent: Option<hsa_agent_t>,
    ) -> Option<&'static Self> {
        let session = HsaSession::current().filter(|_| !queue.is_null())?;
        // SAFETY: the queue is live, and `destroy` drops the ring when it no longer is.
        let Some(ring) = (unsafe { Ring::of(queue) }) else {
            return Self::add_entry(queue, Err(GpuLoss::UnreadableQueue));
        };
        if let Some(known) = Self::find(ring.queue()) {
            return Some(known);
        }
        if !session.is_quiescent.load(Acquire) {
            drop(ADOPTING.lock());
            quiescence::wait_for_other_threads();
            session.is_quiescent.store(true, Release);
        }
        // SAFETY: this is a hardware queue.
        let agent = agent.or_else(|| unsafe { session.runtime.queue_agent(ring.queue()) });
        let identity = agent.ok_or(GpuLoss::UnreadableQueue);
        let identity = identity.and_then(|agent| Identity::of(session, &ring, agent));
        let entry = Self::add_entry(ring.queue(), identity.map(|it| (it, ring, None)));
        poller::start();
        entry
    }

    /// For a queue that nobody has used yet. Returns its entry and what to give the program.
    ///
    /// # Safety
    /// `queue` is live.
    unsafe fn adopt_new(
        session: &HsaSession,
        queue: *const hsa_queue_t,
        agent: hsa_agent_t,
    ) -> Option<(&'static Self, *const hsa_queue_t)> {
        // SAFETY: the queue is live, and `destroy` drops the ring when it no longer is.
        let proxied = unsafe { Ring::of(queue) }.and_then(|ring| {
            let identity = Identity::of(session, &ring, agent).ok()?;
            // Without the poller, a doorbell that bypasses HSA would never reach the GPU.
            let is_possible = ring.queue() == queue && ring.write_index() == 0 && poller::start();
            let proxy = is_possible.then(|| ProxyQueue::new(&session.runtime, agent, &ring))??;
            let address = proxy.queue();
            let entry = Self::add_entry(address, Ok((identity, ring, Some(proxy))))?;
            poller::wake();
            Some((entry, address))
        });
        // SAFETY: the queue is live.
        proxied.or_else(|| Some((unsafe { Self::adopt_in_place(queue, Some(agent)) }?, queue)))
    }

    fn add_entry(
        address: *const hsa_queue_t,
        parts: Result<(Identity, Ring, Option<ProxyQueue>), GpuLoss>,
    ) -> Option<&'static Self> {
        let _adopting = ADOPTING.lock();
        if let Some(known) = Self::find(address) {
            return Some(known);
        }
        let is_free = |entry: &Self| entry.address.load(Acquire) == FREE;
        let bucket = bucket_of(address);
        let (entry, _) = QUEUES
            .get(bucket)?
            .find_or_add(is_free, |_| Self::default())?;
        USED_BUCKETS.fetch_or(1 << bucket, Release);

        let mut intake = entry.intake();
        let mut mechanism = Mechanism::None;
        match parts {
            Ok((identity, ring, proxy)) => {
                mechanism = if proxy.is_some() {
                    Mechanism::Proxy
                } else {
                    Mechanism::InPlace
                };
                let forwarder = Forwarder::new(ring, proxy);
                entry.hardware.store(ring.queue().cast_mut(), Relaxed);
                entry.write_index.store(forwarder.next(), Relaxed);
                entry.untraced_below.store(0, Relaxed);
                entry.has_added.store(false, Relaxed);
                entry.is_overbooked.store(false, Relaxed);
                entry.asks_for_read_index.store(false, Relaxed);
                entry.launched.lock().fit(identity.hsa_agent, ring.size());
                (intake.identity, intake.forwarder) = (identity, Some(forwarder));
            }
            Err(cause) => intake.uncounted = Some(cause),
        }
        entry.mechanism.store(mechanism, Release);
        entry.address.store(address.addr(), Release);
        Some(entry)
    }

    #[inline]
    fn mechanism(&self) -> Mechanism {
        self.mechanism.load(Acquire)
    }

    #[inline]
    fn intake(&self) -> IntakeGuard<'_> {
        self.intake.lock()
    }

    /// Kernels must have their ids before a dispatch is traced.
    #[inline]
    fn is_traceable(&self) -> bool {
        HsaSession::current().is_some_and(HsaSession::is_engaged)
    }

    #[inline]
    fn write_index_of(&self, forwarder: &Forwarder) -> u64 {
        match &forwarder.proxy {
            Some(proxy) => proxy.write_index(),
            None => self.write_index.load(Acquire),
        }
    }

    /// Runs `destroy`, delivers what the queue had finished, and counts the rest.
    ///
    /// # Safety
    /// `destroy` destroys the hardware queue, or gives up the last use of it that we know of.
    unsafe fn destroy<T>(&self, session: &HsaSession, destroy: impl FnOnce() -> T) -> T {
        let mut intake = mem::take(&mut *self.intake());
        // The runtime may give the address to a new queue at once, but the entry isn't free yet.
        self.address.store(RETIRED, Release);
        self.mechanism.store(Mechanism::None, Release);

        let result = destroy();
        if let Some(proxy) = intake.forwarder.as_mut().and_then(|it| it.proxy.take()) {
            // SAFETY: the queue is gone, and its kernels with it.
            unsafe { proxy.free(&session.runtime) };
        }
        intake
            .turnstile
            .as_ref()
            .inspect(|turnstile| turnstile.close());
        if intake.forwarder.is_some() {
            borrowed::queue_destroyed(session, intake.identity.id, self.take_running(session));
        }
        self.hardware.store(ptr::null_mut(), Relaxed);
        self.address.store(FREE, Release);
        result
    }
}

impl Identity {
    /// Also has the queue timed: the firmware may decide that once, at the first dispatch.
    fn of(session: &HsaSession, ring: &Ring, hsa_agent: hsa_agent_t) -> Result<Self, GpuLoss> {
        let agent_id = session.agent(hsa_agent).ok_or(GpuLoss::UnknownGpu)?.id;
        // SAFETY: a ring's queue is live.
        unsafe { session.runtime.time_packets(ring.queue()) };
        Ok(Self {
            id: rocprofiler_queue_id_t { handle: ring.id() },
            agent_id,
            hsa_agent,
        })
    }
}

/// Touches no ring and no signal, since they are gone.
pub fn hsa_ended() {
    serial::clear();
    for queue in all().filter(|queue| queue.address.load(Acquire) != RETIRED) {
        queue.mechanism.store(Mechanism::None, Release);
        let intake = mem::take(&mut *queue.intake());
        let (watched, launched) = queue.take_lists();
        queue.address.store(FREE, Release);
        drop(intake);
        watched
            .iter()
            .chain(launched.iter())
            .for_each(|work| work.lose(GpuLoss::Unfinished));
    }
}

pub fn forked() {
    serial::clear();
    poller::forked();
    for queue in all() {
        queue.mechanism.store(Mechanism::None, Release);
        queue.address.store(RETIRED, Release);
        mem::forget(queue.take_lists());
    }
}

/// `VecDeque::remove` moves elements about even for the first, which it nearly always is.
#[inline(always)]
fn take_at<T>(list: &mut VecDeque<T>, position: usize) -> Option<T> {
    match position {
        0 => list.pop_front(),
        _ => list.remove(position),
    }
}
