//! Queue services: adding packets around dispatches, hearing of completions, serialising.

use super::rewrite::Additions;
use super::{Mechanism, Queue, serial};
use crate::agents::{self, is_gpu};
use crate::completion::{self, Prompt};
use crate::session::HsaSession;
use crate::{across, dispatch, losses};
use rocscope_abi::bridge::rocscope_bridge_publish;
use rocscope_abi::hsa::*;
use rocscope_abi::sdk::rocprofiler_agent_id_t;
use rocscope_hsa::packet;
use rocscope_sdk_core::{Audience, Domain};
use rocscope_sync::Registry;
use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::{AtomicU32, Ordering::Acquire, Ordering::Release};

const MAX_SERVICES: usize = 8;
const ADDED: u32 = (1 << MAX_SERVICES) - 1;
const SERIALIZING: u32 = 1 << MAX_SERVICES;
const COUNTING: u32 = 2 << MAX_SERVICES;

static SERVICES: Registry<Service, MAX_SERVICES> = Registry::new();
/// A bit for each added service, and the two above.
static ON: AtomicU32 = AtomicU32::new(0);
/// The bits of the services whose dispatches take turns.
static EXCLUSIVE: AtomicU32 = AtomicU32::new(0);

struct Service {
    bit: u32,
    wants: rocscope_queue_service_t,
}

// SAFETY: a service's callbacks may be called with its data from any thread.
unsafe impl Sync for Service {}

/// The services that were on at some moment.
#[derive(Clone, Copy)]
pub struct Services(u32);

impl Services {
    pub const NONE: Self = Self(0);

    #[inline(always)]
    pub fn current() -> Self {
        Self(ON.load(Acquire))
    }

    /// Whether any tool or service wants to see packets.
    #[inline(always)]
    pub fn is_wanted() -> bool {
        !dispatch::audience().is_empty() || any_on()
    }

    #[inline]
    pub fn within(self, others: Self) -> Self {
        Self(self.0 & others.0)
    }

    #[inline]
    pub fn without(self, others: Self) -> Self {
        Self(self.0 & !others.0)
    }

    #[inline]
    pub fn has_callbacks(self) -> bool {
        self.0 & ADDED != 0
    }

    #[inline]
    pub fn touch_dispatches(self) -> bool {
        self.0 & (ADDED | SERIALIZING) != 0
    }

    #[inline]
    pub fn serialize(self) -> bool {
        self.0 & SERIALIZING != 0
    }

    #[inline]
    pub fn count_dispatches(self) -> bool {
        self.0 & COUNTING != 0
    }

    fn members(self) -> impl Iterator<Item = &'static rocscope_queue_service_t> {
        let on = SERVICES
            .iter()
            .filter(move |service| service.bit & self.0 != 0);
        on.map(|service| &service.wants)
    }

    #[inline]
    pub fn hear_of_dispatches(self) -> bool {
        self.has_callbacks()
            && self
                .members()
                .any(|wants| wants.dispatch_completed.is_some())
    }

    #[inline]
    pub fn hear_of_barriers(self) -> bool {
        self.has_callbacks()
            && self
                .members()
                .any(|wants| wants.barrier_completed.is_some())
    }

    /// The most packets that they add to one dispatch.
    #[inline]
    pub fn room(self) -> usize {
        if !self.touch_dispatches() {
            return 0;
        }
        let added: u64 = self.members().map(|wants| wants.max_packets).sum();
        let may_take_turns = self.0 & (SERIALIZING | EXCLUSIVE.load(Acquire)) != 0;
        added as usize + if may_take_turns { serial::PACKETS } else { 0 }
    }

    /// Each service's packets go outside those of the services added before it. Returns whether an
    /// exclusive one added any.
    pub fn add_packets(self, dispatch: &rocscope_queue_work_t, additions: &mut Additions) -> bool {
        let mut is_exclusive = false;
        for Service { bit, wants } in SERVICES.iter().filter(|it| it.bit & self.0 != 0) {
            let Some(add_packets) = wants.add_packets else {
                continue;
            };
            let mut added = rocscope_added_packets_t::default();
            // SAFETY: the service gave us this function and its data.
            unsafe { add_packets(dispatch, &mut added, wants.data) };
            let (before, after) = (added.before as usize, added.after as usize);
            let packets = added.packets.map(|packet| packet::from_words(packet.words));
            // An invalid packet would stop the queue for good.
            let is_valid = |packet: &aql_packet_t| packet.header as u8 != HSA_PACKET_TYPE_INVALID;
            let allowed = packets
                .get(..before + after)
                .filter(|all| all.len() as u64 <= wants.max_packets && all.iter().all(is_valid));
            match allowed.and_then(|all| all.split_at_checked(before)) {
                Some((before, after)) => {
                    additions.before.splice(..0, before.iter().copied());
                    additions.after.extend_from_slice(after);
                    is_exclusive |= EXCLUSIVE.load(Acquire) & bit != 0 && !before.is_empty();
                }
                None => rocscope_sync::warn_once!(
                    "a queue service added invalid packets, or too many: they are left out"
                ),
            }
        }
        is_exclusive
    }

    pub fn completed(self, work: &rocscope_queue_work_t) {
        for wants in self.members() {
            let callback = match work.dispatch_id {
                0 => wants.barrier_completed,
                _ => wants.dispatch_completed,
            };
            // SAFETY: the service gave us this function and its data.
            callback.inspect(|callback| unsafe { callback(work, wants.data) });
        }
    }
}

#[inline(always)]
pub fn any_on() -> bool {
    ON.load(Acquire) != 0
}

fn switch(bit: u32, on: bool) {
    match on {
        true => ON.fetch_or(bit, Release),
        false => ON.fetch_and(!bit, Release),
    };
}

fn engage() {
    HsaSession::current().inspect(|session| session.engage_if_wanted());
}

/// While this is on, [`crate::thread_dispatches`] counts.
pub fn count_dispatches(on: bool) {
    switch(COUNTING, on);
    engage();
}

/// Makes the table below known to the bridge. Call it when the SDK is loaded.
pub fn publish_queue_services() {
    static TABLE: rocscope_queue_services_t = rocscope_queue_services_t {
        size: size_of::<rocscope_queue_services_t>() as u64,
        add_service,
        switch_service,
        serialize,
        settle,
        lost: losses::total,
        watch_losses: losses::watch,
        complete_before_waits,
        kernel_arguments: dispatch::kernel_arguments,
        memory_owner,
        interception,
        dispatch_at,
    };
    // SAFETY: the name is a C string, and the table is static.
    unsafe {
        rocscope_bridge_publish(
            ROCSCOPE_QUEUE_SERVICES.as_ptr(),
            ptr::from_ref(&TABLE).cast(),
        )
    };
}

/// # Safety
/// `service` is null, or as `<rocscope/queue_services.h>` describes it.
pub unsafe extern "C" fn add_service(service: *const rocscope_queue_service_t) -> u32 {
    // SAFETY: the structure starts with its size, and is read only if that covers it.
    let wants = unsafe {
        if service.is_null() || (*service).size < size_of::<rocscope_queue_service_t>() as u64 {
            return 0;
        }
        *service
    };
    if wants.max_packets > ROCSCOPE_QUEUE_SERVICE_MAX_PACKETS as u64 {
        return 0;
    }
    let added = SERVICES.add(|index| Service {
        bit: 1 << index,
        wants,
    });
    added.map_or(0, |service| service.bit.ilog2() + 1)
}

/// A service whose dispatches, those that it puts packets in front of, run one at a time on each GPU.
///
/// # Safety
/// As for [`add_service`].
pub unsafe fn add_exclusive_service(service: &rocscope_queue_service_t) -> u32 {
    // SAFETY: the caller's promise.
    let id = unsafe { add_service(service) };
    EXCLUSIVE.fetch_or(1 << id >> 1, Release);
    // Gives each GPU its line to wait in.
    serial::switch(&every_gpu(), 0, false, drop);
    id
}

fn every_gpu() -> Vec<rocprofiler_agent_id_t> {
    let gpus = agents::outlines().iter().filter(|agent| is_gpu(agent));
    gpus.map(|gpu| gpu.id).collect()
}

pub extern "C" fn switch_service(id: u32, on: bool) -> bool {
    let service = SERVICES.get((id as usize).wrapping_sub(1));
    service.inspect(|service| switch(service.bit, on));
    engage();
    service.is_some()
}

extern "C" fn serialize(agent_id: u64, on: bool) -> bool {
    let gpus = agents::outlines().iter().filter(|agent| is_gpu(agent));
    let chosen = gpus
        .map(|gpu| gpu.id)
        .filter(|id| agent_id == 0 || id.handle == agent_id);
    let chosen: Vec<_> = chosen.collect();
    serial::switch(&chosen, serial::FOR_TOOLS, on, |any_on| {
        switch(SERIALIZING, any_on)
    });
    engage();
    agent_id == 0 || !chosen.is_empty()
}

/// For the SDK's own measurements, which a tool's wish must not overrule, nor they a tool's.
pub fn serialize_every_gpu(on: bool) {
    serial::switch(&every_gpu(), serial::FOR_SDK, on, |any_on| {
        switch(SERIALIZING, any_on)
    });
}

extern "C-unwind" fn settle() -> u64 {
    completion::settle();
    match completion::count_in_flight(|_| true) {
        // What finished between the two steps may still be on its way.
        0 => {
            completion::settle();
            0
        }
        count => count,
    }
}

extern "C" fn complete_before_waits(function: *const c_void, id: u32) -> bool {
    let in_library = |domain| {
        let everybody = across(domain, Audience::configured);
        everybody.without(everybody.without_library_of(function.addr()))
    };
    let service = SERVICES.get((id as usize).wrapping_sub(1));
    Prompt {
        dispatches: in_library(Domain::KernelDispatch),
        copies: in_library(Domain::MemoryCopy),
        services: Services(service.map_or(0, |service| service.bit)),
    }
    .set()
}

extern "C" fn memory_owner(address: u64) -> u64 {
    let owner = HsaSession::current().and_then(|it| it.agent(it.runtime.memory_owner(address)?));
    owner.map_or(0, |agent| agent.id.handle)
}

fn queue_with(id: u64) -> Option<&'static Queue> {
    super::live().find(|queue| queue.intake().identity.id.handle == id)
}

extern "C" fn interception(queue_id: u64) -> u32 {
    match queue_with(queue_id).map_or(Mechanism::None, Queue::mechanism) {
        Mechanism::Proxy => ROCSCOPE_INTERCEPTION_PROXY,
        Mechanism::InPlace => ROCSCOPE_INTERCEPTION_IN_PLACE,
        Mechanism::Bypassed | Mechanism::None => 0,
    }
}

extern "C" fn dispatch_at(queue_id: u64, packet_index: u64) -> u64 {
    let find = |queue: &Queue| queue.intake().forwarder.as_ref()?.dispatch_at(packet_index);
    queue_with(queue_id).and_then(find).unwrap_or(0)
}
