//! The wrappers of HSA's functions that create, destroy or configure a queue. The runtime is given
//! its own queue, and the program its proxy.

use super::{Mechanism, Queue};
use crate::session::{HsaSession, LAYER};
use rocscope_abi::hsa::*;
use rocscope_hsa::{HsaTables, ProxyQueue, SlotHook};
use rocscope_sync::{contain, memory};
use std::ffi::c_void;
use std::sync::atomic::{AtomicPtr, Ordering::Acquire, Ordering::Relaxed, Ordering::Release};
use std::{mem, ptr};

static CREATE: SlotHook<slots::hsa_queue_create> = SlotHook::new(slots::hsa_queue_create);
static CREATE_MANY: SlotHook<slots::hsa_amd_queue_create> =
    SlotHook::new(slots::hsa_amd_queue_create);
static DESTROY: SlotHook<slots::hsa_queue_destroy> = SlotHook::new(slots::hsa_queue_destroy);
static GET_INFO: SlotHook<slots::hsa_amd_queue_get_info> =
    SlotHook::new(slots::hsa_amd_queue_get_info);
static SWITCH_TIMING: SlotHook<slots::hsa_amd_profiling_set_profiler_enabled> =
    SlotHook::new(slots::hsa_amd_profiling_set_profiler_enabled);

/// Wraps a function that needs nothing but the hardware queue in place of its first argument.
macro_rules! on_hardware_queue {
    ($tables:ident, $name:ident($($argument:ident: $type:ty),*)) => {{
        static HOOK: SlotHook<slots::$name> = SlotHook::new(slots::$name);

        unsafe extern "C-unwind" fn wrapper(
            queue: *const hsa_queue_t,
            $($argument: $type),*
        ) -> hsa_status_t {
            // SAFETY: the arguments are the program's.
            unsafe { HOOK.next()(hardware(queue), $($argument),*) }
        }

        HOOK.install($tables, LAYER, wrapper);
    }};
}

pub fn watch(tables: &HsaTables) {
    on_hardware_queue!(tables, hsa_queue_inactivate());
    on_hardware_queue!(tables, hsa_amd_queue_set_priority(priority: u32));
    on_hardware_queue!(tables, hsa_amd_queue_cu_set_mask(bits: u32, mask: *mut c_void));
    on_hardware_queue!(tables, hsa_amd_queue_cu_get_mask(bits: u32, mask: *mut c_void));
    GET_INFO.install(tables, LAYER, get_info);
    SWITCH_TIMING.install(tables, LAYER, switch_timing);
    DESTROY.install(tables, LAYER, destroy);
    // Last, since other threads may be creating queues.
    CREATE.install(tables, LAYER, create);
    CREATE_MANY.install(tables, LAYER, create_many);
}

fn proxied(queue: *const hsa_queue_t) -> Option<&'static Queue> {
    Queue::find(queue).filter(|entry| entry.mechanism() == Mechanism::Proxy)
}

fn hardware(queue: *const hsa_queue_t) -> *const hsa_queue_t {
    proxied(queue).map_or(queue, |entry| entry.hardware.load(Relaxed))
}

/// Has the program's error callback get the queue that the program knows.
pub struct ErrorRoute {
    callback: hsa_queue_error_callback_t,
    data: usize,
    queue: AtomicPtr<hsa_queue_t>,
}

impl ErrorRoute {
    /// Puts a route in place of a callback and its data, if there is a callback.
    fn insert(
        callback: &mut hsa_queue_error_callback_t,
        data: &mut *mut c_void,
    ) -> Option<Box<Self>> {
        let route = memory::try_box(Self {
            callback: Some((*callback)?),
            data: *data as usize,
            queue: AtomicPtr::default(),
        })?;
        *callback = Some(Self::call);
        *data = ptr::from_ref(&*route).cast_mut().cast();
        Some(route)
    }

    unsafe extern "C-unwind" fn call(
        status: hsa_status_t,
        source: *mut hsa_queue_t,
        route: *mut c_void,
    ) {
        // SAFETY: the route lives as long as the queue, and holds the program's own callback.
        unsafe {
            let route = &*route.cast::<Self>();
            let known = Some(route.queue.load(Acquire)).filter(|queue| !queue.is_null());
            if let Some(callback) = route.callback {
                callback(status, known.unwrap_or(source), route.data as *mut c_void);
            }
        }
    }
}

/// Returns what to give the program.
///
/// # Safety
/// The runtime has just created `queue`.
unsafe fn adopt(
    session: &HsaSession,
    queue: *const hsa_queue_t,
    agent: hsa_agent_t,
    route: Option<Box<ErrorRoute>>,
) -> *const hsa_queue_t {
    // SAFETY: the queue is live.
    let adopted = contain(|| unsafe {
        match (*queue).type_ {
            // A GPU has one of these, which others may be using already.
            HSA_QUEUE_TYPE_COOPERATIVE => {
                Queue::adopt_in_place(queue, Some(agent)).zip(Some(queue))
            }
            _ => Queue::adopt_new(session, queue, agent),
        }
    });
    let Some((entry, given)) = adopted.flatten() else {
        mem::forget(route);
        return queue;
    };
    route
        .as_ref()
        .inspect(|route| route.queue.store(given.cast_mut(), Release));
    let mut intake = entry.intake();
    intake.users += 1;
    intake.error_route = intake.error_route.take().or(route);
    given
}

unsafe extern "C-unwind" fn create(
    agent: hsa_agent_t,
    size: u32,
    queue_type: u32,
    mut on_error: hsa_queue_error_callback_t,
    mut data: *mut c_void,
    private_size: u32,
    group_size: u32,
    queue: *mut *const hsa_queue_t,
) -> hsa_status_t {
    let session = HsaSession::current();
    let route = session.and_then(|_| ErrorRoute::insert(&mut on_error, &mut data));
    // SAFETY: the arguments are the program's, and on success `queue` points to a live queue.
    unsafe {
        let create = CREATE.next();
        let status = create(
            agent,
            size,
            queue_type,
            on_error,
            data,
            private_size,
            group_size,
            queue,
        );
        if let (HSA_STATUS_SUCCESS, Some(session)) = (status, session) {
            *queue = adopt(session, *queue, agent, route);
        }
        status
    }
}

unsafe extern "C-unwind" fn create_many(
    agent: hsa_agent_t,
    requests: *mut hsa_amd_queue_create_desc_t,
    count: u32,
) -> hsa_status_t {
    // SAFETY: the arguments are the program's. Another version may have another size, so the walk
    // ends at one.
    unsafe {
        let Some(session) = HsaSession::current().filter(|_| !requests.is_null()) else {
            return CREATE_MANY.next()(agent, requests, count);
        };
        let routes: Vec<_> = (0..count as usize)
            .map(|position| requests.add(position))
            .take_while(|&request| (*request).version == HSA_AMD_QUEUE_CREATE_DESC_VERSION)
            .filter(|&request| (*request).engine_type == HSA_AMD_QUEUE_ENGINE_COMPUTE)
            .map(|it| {
                (
                    it,
                    ErrorRoute::insert(&mut (*it).callback, &mut (*it).callback_data),
                )
            })
            .collect();
        let status = CREATE_MANY.next()(agent, requests, count);
        for (request, route) in routes {
            let request = &mut *request;
            if let Some(route) = &route {
                (request.callback, request.callback_data) = (route.callback, route.data as _);
            }
            match status {
                HSA_STATUS_SUCCESS => {
                    request.queue = adopt(session, request.queue, agent, route).cast_mut()
                }
                // The runtime may not have written every result, so the queues that it did make
                // are left to be adopted at their first packet.
                _ => mem::forget(route),
            }
        }
        status
    }
}

unsafe extern "C-unwind" fn destroy(queue: *const hsa_queue_t) -> hsa_status_t {
    let hardware = hardware(queue);
    // SAFETY: the argument is the program's.
    let destroy = || unsafe { DESTROY.next()(hardware) };
    let Some((session, entry)) = HsaSession::current().zip(Queue::find(queue)) else {
        return destroy();
    };
    let mut intake = entry.intake();
    intake.users = intake.users.saturating_sub(1);
    let is_still_used = intake.users > 0;
    drop(intake);
    match is_still_used {
        true => destroy(),
        // SAFETY: this was the last use that we know of.
        false => unsafe { entry.destroy(session, destroy) },
    }
}

unsafe extern "C-unwind" fn get_info(
    queue: *const hsa_queue_t,
    attribute: u32,
    value: *mut c_void,
) -> hsa_status_t {
    // SAFETY: the arguments are the program's, and the runtime has just written this attribute.
    unsafe {
        let status = GET_INFO.next()(hardware(queue), attribute, value);
        if (status, attribute) == (HSA_STATUS_SUCCESS, HSA_AMD_QUEUE_INFO_DOORBELL_ID)
            && proxied(queue).is_some()
        {
            value
                .cast::<u64>()
                .write_unaligned(ProxyQueue::doorbell_address(queue));
        }
        status
    }
}

/// Timing stays on for the queues that we may trace.
unsafe extern "C-unwind" fn switch_timing(queue: *const hsa_queue_t, on: i32) -> hsa_status_t {
    let is_ours = Queue::find(queue).is_some_and(|entry| entry.mechanism() != Mechanism::None);
    // SAFETY: the arguments are the program's.
    unsafe { SWITCH_TIMING.next()(hardware(queue), if is_ours { 1 } else { on }) }
}
