//! The wrappers of HSA's queue and signal functions. While nothing is traced they only look and call on.

use super::reservation::Reservation;
use super::services::Services;
use super::{Queue, Way, intercept};
use crate::completion::borrowed;
use crate::session::{LAYER, Session};
use rocscope_abi::hsa::*;
use rocscope_hsa::{Hook, Ring, Signal, Tables};
use std::ffi::c_void;
use std::ops::Range;

/// Declares the hooks of a function's variants, which differ only in their memory order.
macro_rules! variants {
    ($hooks:ident, $install:ident, $wrapper:ident: $first:ident $($rest:ident)*; $($position:literal)+) => {
        static $hooks: [Hook<slots::$first>; [$($position),+].len()] =
            [Hook::new(slots::$first), $(Hook::new(slots::$rest)),*];

        fn $install(tables: &Tables) {
            $($hooks[$position].install(tables, LAYER, $wrapper::<$position>);)+
        }
    };
}

variants!(STORE_SIGNAL, wrap_store_signal, store_signal:
    hsa_signal_store_relaxed hsa_signal_store_screlease
    hsa_signal_silent_store_relaxed hsa_signal_silent_store_screlease; 0 1 2 3);
variants!(ADD_INDEX, wrap_add_index, add_index:
    hsa_queue_add_write_index_scacq_screl hsa_queue_add_write_index_scacquire
    hsa_queue_add_write_index_relaxed hsa_queue_add_write_index_screlease; 0 1 2 3);
variants!(CAS_INDEX, wrap_cas_index, cas_index:
    hsa_queue_cas_write_index_scacq_screl hsa_queue_cas_write_index_scacquire
    hsa_queue_cas_write_index_relaxed hsa_queue_cas_write_index_screlease; 0 1 2 3);
variants!(STORE_INDEX, wrap_store_index, store_index:
    hsa_queue_store_write_index_relaxed hsa_queue_store_write_index_screlease; 0 1);

static DESTROY_SIGNAL: Hook<slots::hsa_signal_destroy> = Hook::new(slots::hsa_signal_destroy);
static CREATE: Hook<slots::hsa_queue_create> = Hook::new(slots::hsa_queue_create);
static CREATE_MANY: Hook<slots::hsa_amd_queue_create> = Hook::new(slots::hsa_amd_queue_create);
static DESTROY: Hook<slots::hsa_queue_destroy> = Hook::new(slots::hsa_queue_destroy);
static SWITCH_TIMING: Hook<slots::hsa_amd_profiling_set_profiler_enabled> =
    Hook::new(slots::hsa_amd_profiling_set_profiler_enabled);

pub fn watch(tables: &Tables) {
    // Other threads may be launching, so what ends a thing is wrapped before what begins it.
    DESTROY_SIGNAL.install(tables, LAYER, destroy_signal);
    DESTROY.install(tables, LAYER, destroy);
    SWITCH_TIMING.install(tables, LAYER, switch_timing);
    wrap_store_signal(tables);
    wrap_add_index(tables);
    wrap_cas_index(tables);
    wrap_store_index(tables);
    CREATE.install(tables, LAYER, create);
    CREATE_MANY.install(tables, LAYER, create_many);
}

/// The queue's entry, if anybody wants its packets.
///
/// # Safety
/// `queue` is live.
#[inline(always)]
unsafe fn traced(queue: *const hsa_queue_t) -> Option<(&'static Queue, Services)> {
    let services = Some(Services::current()).filter(|services| services.is_wanted())?;
    // SAFETY: the queue is live.
    let entry = unsafe { Queue::find_or_adopt(Session::current()?, queue) }?;
    (entry.way() != Way::Unreadable).then_some((entry, services))
}

unsafe extern "C-unwind" fn add_index<const VARIANT: usize>(
    queue: *const hsa_queue_t,
    count: u64,
) -> u64 {
    // SAFETY: the arguments are the program's.
    unsafe {
        let add = ADD_INDEX[VARIANT].next();
        if !Services::current().is_wanted() {
            return add(queue, count);
        }
        reserve(queue, count, add)
    }
}

/// # Safety
/// `queue` is live, and `add` adds to its write index.
#[inline(never)]
unsafe fn reserve(
    queue: *const hsa_queue_t,
    count: u64,
    add: slots::hsa_queue_add_write_index_relaxed,
) -> u64 {
    // SAFETY: the queue is live.
    unsafe {
        // Adding 0 reads the index, and adding a negative number takes a reservation back.
        let Some((entry, services)) = traced(queue).filter(|_| count as i64 > 0) else {
            return add(queue, count);
        };
        let extra = if entry.way() == Way::Gated {
            entry.extra_slots(&Ring::of_any(queue), count, services)
        } else {
            intercept::expect_doorbell((*queue).doorbell_signal, entry);
            0
        };
        let ours = add(queue, count + extra);
        let first = ours + extra;
        entry.reserve(Reservation::new(ours, first..first + count, services));
        first
    }
}

/// For a program that has chosen its slots itself, which leaves no place for a gate.
///
/// # Safety
/// `queue` is live.
unsafe fn note_slots(queue: *const hsa_queue_t, slots: Range<u64>) -> Option<&'static Queue> {
    // SAFETY: the queue is live.
    let (entry, services) = unsafe { traced(queue) }.filter(|_| !slots.is_empty())?;
    entry.reserve(Reservation::new(slots.start, slots, services));
    Some(entry)
}

unsafe extern "C-unwind" fn cas_index<const VARIANT: usize>(
    queue: *const hsa_queue_t,
    expected: u64,
    new: u64,
) -> u64 {
    // SAFETY: the arguments are the program's.
    unsafe {
        let found = CAS_INDEX[VARIANT].next()(queue, expected, new);
        if found == expected {
            note_slots(queue, expected..new);
        }
        found
    }
}

unsafe extern "C-unwind" fn store_index<const VARIANT: usize>(queue: *const hsa_queue_t, new: u64) {
    // SAFETY: the arguments are the program's.
    unsafe {
        // Packets that were written first are still out of the GPU's sight.
        if let Some(session) = Session::current()
            && let Some(ring) = Ring::of(queue)
            && let Some(entry) = note_slots(queue, ring.write_index()..new)
        {
            entry.admit(session);
        }
        STORE_INDEX[VARIANT].next()(queue, new);
    }
}

unsafe extern "C-unwind" fn store_signal<const VARIANT: usize>(handle: hsa_signal_t, value: i64) {
    // SAFETY: the arguments are the program's.
    unsafe {
        if let Some(signal) = Signal::new(handle) {
            match signal.doorbell_of() {
                Some(queue) => ring_doorbell(queue),
                None => before_store(signal),
            }
        }
        STORE_SIGNAL[VARIANT].next()(handle, value);
    }
}

#[inline(always)]
fn ring_doorbell(queue: *const hsa_queue_t) {
    if let Some(entry) = Queue::find(queue).filter(|entry| !entry.has_no_reservations())
        && let Some(session) = Session::current()
    {
        entry.admit(session);
    }
}

#[inline(never)]
fn before_store(signal: Signal) {
    let Some(session) = Session::current() else {
        return;
    };
    intercept::before_store(session, signal);
    if borrowed::any() {
        borrowed::before_store(session, signal);
    }
}

unsafe extern "C-unwind" fn destroy_signal(handle: hsa_signal_t) -> hsa_status_t {
    // SAFETY: the argument is the program's. The signal is read only if we know it.
    unsafe {
        if let (true, Some(session), Some(signal)) =
            (borrowed::any(), Session::current(), Signal::new(handle))
        {
            borrowed::before_destruction(session, signal);
        }
        DESTROY_SIGNAL.next()(handle)
    }
}

/// The firmware may read whether to time packets only when it first maps a queue, so new queues
/// are adopted at once, even while nothing is traced.
unsafe extern "C-unwind" fn create(
    agent: hsa_agent_t,
    size: u32,
    queue_type: u32,
    on_error: hsa_queue_error_callback_t,
    data: *mut c_void,
    private_size: u32,
    group_size: u32,
    queue: *mut *const hsa_queue_t,
) -> hsa_status_t {
    // SAFETY: the arguments are the program's, and on success `queue` points to a live queue.
    unsafe {
        let create = |function: slots::hsa_queue_create| {
            function(
                agent,
                size,
                queue_type,
                on_error,
                data,
                private_size,
                group_size,
                queue,
            )
        };
        let Some(session) = Session::current() else {
            return create(CREATE.next());
        };
        if intercept::creator(session, queue_type).map(create) == Some(HSA_STATUS_SUCCESS) {
            intercept::adopt(session, *queue, agent);
            return HSA_STATUS_SUCCESS;
        }
        let status = create(CREATE.next());
        if status == HSA_STATUS_SUCCESS {
            Queue::adopt(session, *queue, Some(agent), Way::Gated);
        }
        status
    }
}

/// These are never made intercept queues, which would lose their priority and their CU mask.
unsafe extern "C-unwind" fn create_many(
    agent: hsa_agent_t,
    requests: *mut hsa_amd_queue_create_desc_t,
    count: u32,
) -> hsa_status_t {
    // SAFETY: the arguments are the program's. Another version may have another size, so the walk
    // ends at one. After an error the queues are left to be adopted at their first packet, since
    // the runtime may not have written every request's result.
    unsafe {
        let status = CREATE_MANY.next()(agent, requests, count);
        if let (HSA_STATUS_SUCCESS, Some(session)) = (status, Session::current()) {
            let known = (0..count as usize)
                .map(|position| requests.add(position))
                .take_while(|&request| (*request).version == HSA_AMD_QUEUE_CREATE_DESC_VERSION);
            for request in known.filter(|&r| (*r).engine_type == HSA_AMD_QUEUE_ENGINE_COMPUTE) {
                Queue::adopt(session, (*request).queue, Some(agent), Way::Gated);
            }
        }
        status
    }
}

unsafe extern "C-unwind" fn destroy(queue: *const hsa_queue_t) -> hsa_status_t {
    // SAFETY: the argument is the program's, and it is read only if it is a queue that we know.
    unsafe {
        let destroy = || DESTROY.next()(queue);
        match Session::current().zip(Queue::find(queue).filter(|_| !queue.is_null())) {
            // A GPU's cooperative queue is shared, and lasts as long as HSA.
            Some((session, entry)) if (*queue).type_ != HSA_QUEUE_TYPE_COOPERATIVE => {
                entry.destroy(session, destroy)
            }
            _ => destroy(),
        }
    }
}

/// Timing stays on for the queues that we trace.
unsafe extern "C-unwind" fn switch_timing(queue: *const hsa_queue_t, on: i32) -> hsa_status_t {
    let is_ours = Queue::find(queue).is_some_and(|entry| entry.way() != Way::Unreadable);
    // SAFETY: the arguments are the program's.
    unsafe { SWITCH_TIMING.next()(queue, if is_ours { 1 } else { on }) }
}
