//! A queue in host memory that a program uses in place of a hardware queue.

use crate::runtime::ask;
use crate::{HsaRuntime, Ring, Signal, packet};
use rocscope_abi::hsa::*;
use std::ptr;
use std::sync::atomic::{AtomicU64, Ordering::AcqRel, Ordering::Relaxed, Ordering::Release};

const PAGE: usize = 4096;
/// No program rings with this index.
const NOT_RUNG: u64 = u64::MAX - 1;

/// Its memory is a page for the descriptor, a page for the doorbell's word, and the ring. Every GPU
/// can reach it, since kernels read their queue's descriptor and may enqueue packets themselves.
pub struct ProxyQueue {
    ring: Ring,
}

impl ProxyQueue {
    /// `None` if the runtime has no memory or no signal for it.
    pub fn new(runtime: &HsaRuntime, gpu: hsa_agent_t, hardware: &Ring) -> Option<Self> {
        let call = &runtime.call;
        let is_shared = |&region: &hsa_region_t| {
            // SAFETY: the attribute is 32 bits wide.
            ask::<u32>(|out| unsafe {
                (call.hsa_region_get_info)(region, HSA_REGION_INFO_GLOBAL_FLAGS, out)
            })
            .is_some_and(|flags| flags & HSA_REGION_GLOBAL_FLAG_FINE_GRAINED != 0)
        };
        let region = runtime
            .regions(runtime.nearest_cpu(gpu)?)
            .into_iter()
            .find(is_shared)?;
        let bytes = 2 * PAGE + hardware.size() as usize * size_of::<aql_packet_t>();
        // SAFETY: the results are an address and a signal. The memory is new, page-aligned and
        // large enough for all that is written here, and the hardware queue's page is mapped.
        unsafe {
            let memory: u64 = ask(|out| (call.hsa_memory_allocate)(region, bytes, out.cast()))?;
            let word = memory + PAGE as u64;
            // A program that rings by itself either stores to the signal's value, or takes that
            // value for the doorbell's address. A signal for a GPU alone needs no kernel event.
            let doorbell = ask(|out| (call.hsa_signal_create)(word as i64, 1, &gpu, out.cast()));
            let Some(doorbell) = doorbell.and_then(|handle| Signal::new(handle)) else {
                (call.hsa_memory_free)(memory);
                return None;
            };
            // ROCr finds its own object through a pointer behind the descriptor. With that copied
            // too, even functions that are newer than we are act on the hardware queue.
            let (source, queue) = (hardware.queue(), memory as *mut hsa_queue_t);
            let rest_of_page = PAGE - source.addr() % PAGE;
            ptr::copy_nonoverlapping(source.cast::<u8>(), queue.cast(), rest_of_page);
            (*queue).base_address = (memory as usize + 2 * PAGE) as _;
            (*queue).doorbell_signal = doorbell.handle();
            doorbell.set_queue(queue);

            let proxy = Self {
                ring: Ring::new(queue, doorbell),
            };
            proxy.doorbell_word().store(NOT_RUNG, Relaxed);
            (0..hardware.size()).for_each(|index| proxy.ring.invalidate(index, &packet::EMPTY));
            Some(proxy)
        }
    }

    #[inline]
    pub fn queue(&self) -> *const hsa_queue_t {
        self.ring.queue()
    }

    /// Where a program may write to ring the doorbell.
    pub fn doorbell_address(queue: *const hsa_queue_t) -> u64 {
        (queue.addr() + PAGE) as u64
    }

    fn doorbell_word(&self) -> &AtomicU64 {
        // SAFETY: the word lies in the queue's memory.
        unsafe { AtomicU64::from_ptr(Self::doorbell_address(self.queue()) as _) }
    }

    /// Whether the doorbell has been rung without a call to HSA since this was last asked.
    pub fn was_rung_directly(&self) -> bool {
        let address = Self::doorbell_address(self.queue()) as i64;
        (self.doorbell_word().swap(NOT_RUNG, AcqRel) != NOT_RUNG)
            | (self.ring.doorbell().swap(address) != address)
    }

    #[inline]
    pub fn write_index(&self) -> u64 {
        self.ring.write_index()
    }

    #[inline]
    pub fn set_read_index(&self, index: u64) {
        // SAFETY: the queue is live.
        unsafe { Ring::read_index_of(self.queue()) }.store(index, Release);
    }

    /// Takes the packet out of a slot, if it has been written.
    ///
    /// The slot is marked as empty at once: a program may learn from a signal that its packet is
    /// done, and fill the slot again without a word to HSA.
    #[inline]
    pub fn take(&self, index: u64) -> Option<aql_packet_t> {
        self.ring
            .load(index)
            .inspect(|packet| self.ring.invalidate(index, packet))
    }

    /// # Safety
    /// HSA is running, and neither the program nor a GPU uses the queue any more.
    pub unsafe fn free(self, runtime: &HsaRuntime) {
        self.ring.doorbell().set_queue(ptr::null());
        // SAFETY: both are ours, and unused.
        unsafe {
            runtime.destroy_signal(self.ring.doorbell());
            (runtime.call.hsa_memory_free)(self.queue() as u64);
        }
    }
}
