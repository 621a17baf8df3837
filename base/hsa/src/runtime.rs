//! The runtime's functions that we call ourselves.

use crate::{HsaTables, Ring, Signal, Timeline, relay};
use rocscope_abi::hsa::*;
use rocscope_sync::memory;
use std::ffi::c_void;
use std::ptr;

/// A start and an end.
pub type Interval = hsa_amd_profiling_time_t;

macro_rules! functions {
    ($($name:ident)*) => {
        pub(crate) struct Functions {
            $(pub $name: slots::$name,)*
        }

        impl Functions {
            fn read(tables: &HsaTables) -> Option<Self> {
                Some(Self { $($name: tables.original(slots::$name)?,)* })
            }
        }
    };
}

functions! {
    hsa_system_get_info hsa_system_get_major_extension_table hsa_iterate_agents hsa_agent_get_info
    hsa_agent_iterate_regions hsa_amd_agent_iterate_memory_pools
    hsa_region_get_info hsa_memory_allocate hsa_memory_free hsa_amd_pointer_info hsa_signal_create
    hsa_amd_signal_create hsa_signal_store_screlease hsa_signal_subtract_screlease
    hsa_amd_signal_async_handler hsa_signal_destroy
    hsa_queue_create hsa_amd_memory_pool_get_info hsa_amd_memory_pool_allocate
    hsa_amd_memory_pool_free hsa_amd_agents_allow_access hsa_memory_copy
    hsa_executable_get_info hsa_executable_iterate_agent_symbols hsa_executable_symbol_get_info
    hsa_amd_profiling_set_profiler_enabled hsa_amd_profiling_async_copy_enable
    hsa_amd_profiling_get_async_copy_time hsa_amd_profiling_convert_tick_to_system_domain
}

/// One run of HSA, from `hsa_init` to the last `hsa_shut_down`. Handles mean nothing beyond it.
pub struct HsaRuntime {
    pub(crate) call: Functions,
    queue_get_info: Option<slots::hsa_amd_queue_get_info>,
    pub nanoseconds_per_tick: u64,
    pub(crate) relays: relay::Shared,
}

/// The answer of one of HSA's `get_info` functions. `T` must be the attribute's type.
pub(crate) fn ask<T: Default>(query: impl FnOnce(*mut c_void) -> hsa_status_t) -> Option<T> {
    let mut value = T::default();
    (query(ptr::from_mut(&mut value).cast()) == HSA_STATUS_SUCCESS).then_some(value)
}

/// All that one of HSA's iteration functions visits, given `collect` and its data.
pub(crate) fn list<T>(iterate: impl FnOnce(*mut c_void) -> hsa_status_t) -> Vec<T> {
    let mut items = Vec::new();
    iterate(ptr::from_mut(&mut items).cast());
    items
}

pub(crate) unsafe extern "C-unwind" fn collect<T>(item: T, items: *mut c_void) -> hsa_status_t {
    // SAFETY: `list` passes its vector.
    unsafe { &mut *items.cast::<Vec<T>>() }.push(item);
    HSA_STATUS_SUCCESS
}

fn frequency(call: &Functions) -> Option<u64> {
    // SAFETY: the attribute is 64 bits wide.
    ask(|value| unsafe { (call.hsa_system_get_info)(HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, value) })
}

impl HsaRuntime {
    /// `None` if a function is missing, or HSA isn't running.
    pub fn new(tables: &HsaTables) -> Option<Self> {
        let call = Functions::read(tables)?;
        Some(Self {
            nanoseconds_per_tick: 1_000_000_000_u64.checked_div(frequency(&call)?)?,
            call,
            queue_get_info: tables.original(slots::hsa_amd_queue_get_info),
            relays: relay::Shared::default(),
        })
    }

    pub fn agents(&self) -> Vec<hsa_agent_t> {
        // SAFETY: `collect` gets the list's data.
        list(|data| unsafe { (self.call.hsa_iterate_agents)(collect, data) })
    }

    pub fn regions(&self, agent: hsa_agent_t) -> Vec<hsa_region_t> {
        // SAFETY: `collect` gets the list's data.
        list(|data| unsafe { (self.call.hsa_agent_iterate_regions)(agent, collect, data) })
    }

    pub fn memory_pools(&self, agent: hsa_agent_t) -> Vec<hsa_amd_memory_pool_t> {
        // SAFETY: `collect` gets the list's data.
        list(|data| unsafe { (self.call.hsa_amd_agent_iterate_memory_pools)(agent, collect, data) })
    }

    fn agent_info<T: Default>(&self, agent: hsa_agent_t, attribute: u32) -> Option<T> {
        // SAFETY: the callers below name each attribute's type.
        ask(|value| unsafe { (self.call.hsa_agent_get_info)(agent, attribute, value) })
    }

    /// The agent's place among the topology's nodes that this process may use.
    pub fn node(&self, agent: hsa_agent_t) -> Option<u32> {
        self.agent_info(agent, HSA_AMD_AGENT_INFO_DRIVER_NODE_ID)
    }

    /// The kernel driver's id of a GPU.
    pub fn gpu_id(&self, agent: hsa_agent_t) -> Option<u32> {
        self.agent_info(agent, HSA_AMD_AGENT_INFO_DRIVER_UID)
            .filter(|&id| id != 0)
    }

    pub fn nearest_cpu(&self, agent: hsa_agent_t) -> Option<hsa_agent_t> {
        self.agent_info(agent, HSA_AMD_AGENT_INFO_NEAREST_CPU)
    }

    /// The agent whose memory holds `address`. Ordinary host memory belongs to the first CPU.
    pub fn memory_owner(&self, address: u64) -> Option<hsa_agent_t> {
        let mut info = hsa_amd_pointer_info_t {
            size: size_of::<hsa_amd_pointer_info_t>() as u32,
            ..Default::default()
        };
        let null = ptr::null_mut();
        // SAFETY: the structure states its size, and the list of agents is optional.
        let status =
            unsafe { (self.call.hsa_amd_pointer_info)(address, &mut info, null, null, null) };
        match (status, info.type_) {
            (HSA_STATUS_SUCCESS, HSA_EXT_POINTER_TYPE_UNKNOWN | HSA_EXT_POINTER_TYPE_LOCKED) => {
                self.agents().first().copied()
            }
            (HSA_STATUS_SUCCESS, _) => Some(info.agent_owner),
            _ => None,
        }
    }

    /// # Safety
    /// `queue` is a live hardware queue, or one of ROCr's intercept queues.
    pub unsafe fn queue_agent(&self, queue: *const hsa_queue_t) -> Option<hsa_agent_t> {
        let get_info = self.queue_get_info?;
        // SAFETY: the attribute is an agent.
        ask(|value| unsafe { get_info(queue, HSA_AMD_QUEUE_INFO_AGENT, value) })
    }

    /// The number by which a GPU's waves know the queue's doorbell.
    pub fn doorbell_number(&self, ring: &Ring) -> Option<u64> {
        let get_info = self.queue_get_info?;
        // SAFETY: a ring's queue is live, and the attribute is an address.
        let address: u64 =
            ask(|value| unsafe { get_info(ring.queue(), HSA_AMD_QUEUE_INFO_DOORBELL_ID, value) })?;
        Some(address >> 3 & 0x3ff)
    }

    /// Has the firmware write each packet's times into its completion signal.
    ///
    /// # Safety
    /// `queue` is live.
    pub unsafe fn time_packets(&self, queue: *const hsa_queue_t) {
        // SAFETY: the queue is live.
        unsafe { (self.call.hsa_amd_profiling_set_profiler_enabled)(queue, 1) };
    }

    fn create_signal(&self, value: i64, attributes: u64) -> Option<Signal> {
        let create = self.call.hsa_amd_signal_create;
        // SAFETY: the result is a signal, and those that we make live until HSA shuts down.
        unsafe {
            Signal::new(ask(|out| {
                create(value, 0, ptr::null(), attributes, out.cast())
            })?)
        }
    }

    /// A signal that raises no interrupt, and so can only be polled.
    pub fn quiet_signal(&self, value: i64) -> Option<Signal> {
        self.create_signal(value, HSA_AMD_SIGNAL_AMD_GPU_ONLY)
    }

    /// A signal for [`Self::when_below`].
    pub fn waking_signal(&self, value: i64) -> Option<Signal> {
        self.create_signal(value, 0)
    }

    /// # Safety
    /// The signal is ours, and nothing uses it afterwards.
    pub unsafe fn destroy_signal(&self, signal: Signal) {
        // SAFETY: the signal is live.
        unsafe { (self.call.hsa_signal_destroy)(signal.handle()) };
    }

    /// Sets a signal and wakes its waiters, or rings a doorbell.
    #[inline]
    pub fn store(&self, signal: Signal, value: i64) {
        // SAFETY: the signal is live.
        unsafe { (self.call.hsa_signal_store_screlease)(signal.handle(), value) };
    }

    /// Takes `count` from a signal and wakes its waiters.
    pub fn subtract(&self, signal: Signal, count: i64) {
        // SAFETY: the signal is live.
        unsafe { (self.call.hsa_signal_subtract_screlease)(signal.handle(), count) };
    }

    /// Runs `action` once, on the runtime's event thread. False if it never will.
    pub fn when_below<F: FnOnce() + Send + 'static>(
        &self,
        signal: Signal,
        limit: i64,
        action: F,
    ) -> bool {
        unsafe extern "C-unwind" fn run<F: FnOnce()>(_: i64, action: *mut c_void) -> bool {
            // SAFETY: this is the box from below, and returning false ends the calls.
            let action = unsafe { Box::from_raw(action.cast::<F>()) };
            rocscope_sync::contain(action);
            false
        }

        let Some(action) = memory::try_box(action).map(Box::into_raw) else {
            return false;
        };
        let watch = self.call.hsa_amd_signal_async_handler;
        // SAFETY: the signal is live. The runtime owns the box if it accepts, and we do if not.
        unsafe {
            let (condition, data) = (HSA_SIGNAL_CONDITION_LT, action.cast());
            let status = watch(signal.handle(), condition, limit, Some(run::<F>), data);
            if status != HSA_STATUS_SUCCESS {
                drop(Box::from_raw(action));
            }
            status == HSA_STATUS_SUCCESS
        }
    }

    /// How a GPU's ticks within `span` lie on `CLOCK_BOOTTIME`.
    pub fn timeline(&self, agent: hsa_agent_t, span: Interval) -> Option<Timeline> {
        let convert = self.call.hsa_amd_profiling_convert_tick_to_system_domain;
        // SAFETY: the result is 64 bits wide.
        let convert = |tick| ask(|out| unsafe { convert(agent, tick, out.cast()) });
        // The end goes first: if it makes ROCr compare the clocks anew, both get the new rate.
        let (end, start) = (convert(span.end)?, convert(span.start)?);
        Some(Timeline::new(
            span,
            self.in_nanoseconds(Interval { start, end }),
        ))
    }

    /// In the system clock's ticks.
    pub(crate) fn copy_ticks(&self, signal: Signal) -> Option<Interval> {
        let get_time = self.call.hsa_amd_profiling_get_async_copy_time;
        // SAFETY: the signal is live, and the result is an interval.
        ask(|out| unsafe { get_time(signal.handle(), out.cast()) })
    }

    pub(crate) fn in_nanoseconds(&self, ticks: Interval) -> Interval {
        Interval {
            start: ticks.start.wrapping_mul(self.nanoseconds_per_tick),
            end: ticks.end.wrapping_mul(self.nanoseconds_per_tick),
        }
    }

    /// When the finished copy that last used `signal` ran, in nanoseconds of `CLOCK_BOOTTIME`.
    pub fn copy_time(&self, signal: Signal) -> Option<Interval> {
        Some(self.in_nanoseconds(self.copy_ticks(signal)?))
    }
}
