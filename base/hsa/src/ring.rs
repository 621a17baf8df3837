//! A hardware queue's ring of packets.

use crate::{Signal, packet};
use rocscope_abi::hsa::{
    HSA_PACKET_TYPE_INVALID, HSA_QUEUE_FEATURE_KERNEL_DISPATCH, amd_queue_t, aql_packet_t,
    hsa_queue_t,
};
use std::mem::{offset_of, transmute};
use std::sync::atomic::{AtomicU64, Ordering::Acquire, Ordering::Relaxed, Ordering::Release};

const WORDS: usize = size_of::<aql_packet_t>() / size_of::<u64>();

#[derive(Clone, Copy)]
pub struct Ring {
    queue: usize,
    base: usize,
    size: u64,
}

impl Ring {
    /// `None` unless hardware takes kernel dispatches straight from this queue.
    ///
    /// # Safety
    /// `queue` is live, and the result isn't used after it is destroyed.
    pub unsafe fn of(queue: *const hsa_queue_t) -> Option<Self> {
        // SAFETY: the queue is live, and so is its doorbell.
        unsafe {
            let readable = (*queue).features & HSA_QUEUE_FEATURE_KERNEL_DISPATCH != 0
                && (*queue).size.is_power_of_two()
                && Signal::new((*queue).doorbell_signal)?.doorbell_of() == Some(queue);
            readable.then(|| Self::of_any(queue))
        }
    }

    /// # Safety
    /// As for [`Self::of`], and `queue` is a hardware queue or one of ROCr's intercept queues.
    #[inline]
    pub unsafe fn of_any(queue: *const hsa_queue_t) -> Self {
        // SAFETY: the queue is live.
        let public = unsafe { &*queue };
        Self {
            queue: queue as usize,
            base: public.base_address as usize,
            size: public.size.into(),
        }
    }

    #[inline]
    pub fn size(&self) -> u64 {
        self.size
    }

    #[inline]
    fn index(&self, offset: usize) -> u64 {
        // SAFETY: a hardware queue is an `amd_queue_t`, and the offset is that of an index.
        unsafe { AtomicU64::from_ptr((self.queue + offset) as *mut u64) }.load(Acquire)
    }

    #[inline]
    pub fn read_index(&self) -> u64 {
        self.index(offset_of!(amd_queue_t, read_dispatch_id))
    }

    #[inline]
    pub fn write_index(&self) -> u64 {
        self.index(offset_of!(amd_queue_t, write_dispatch_id))
    }

    #[inline]
    fn slot(&self, index: u64) -> &[AtomicU64; WORDS] {
        let position = (index & (self.size - 1)) as usize;
        // SAFETY: the ring holds `size` aligned packets.
        unsafe { &*(self.base as *const [AtomicU64; WORDS]).add(position) }
    }

    /// Whether packet `index` has been written and is waiting for the GPU.
    #[inline]
    pub fn holds(&self, index: u64) -> bool {
        // In a full ring the slot still shows the packet of the turn before.
        index.wrapping_sub(self.read_index()) < self.size
            && self.slot(index)[0].load(Acquire) as u8 != HSA_PACKET_TYPE_INVALID
    }

    #[inline]
    pub fn packet(&self, index: u64) -> aql_packet_t {
        packet::from_words(self.slot(index).each_ref().map(|word| word.load(Relaxed)))
    }

    /// Fills a slot, the header last: the GPU may take the packet from then on.
    #[inline]
    pub fn publish(&self, index: u64, packet: &aql_packet_t) {
        // SAFETY: a packet is plain integers, without padding.
        let words = unsafe { transmute::<aql_packet_t, [u64; WORDS]>(*packet) };
        let slot = self.slot(index);
        for (place, word) in slot[1..].iter().zip(&words[1..]) {
            place.store(*word, Relaxed);
        }
        order_stores();
        slot[0].store(words[0], Release);
    }

    /// Takes back a packet that the GPU cannot have reached.
    pub fn withdraw(&self, index: u64) {
        self.slot(index)[0].store(HSA_PACKET_TYPE_INVALID.into(), Release);
    }

    /// One store, so a GPU that reads the packet meanwhile finds the old signal or the new one.
    #[inline]
    pub fn set_signal(&self, index: u64, signal: Signal) {
        self.slot(index)[WORDS - 1].store(signal.handle().handle, Release);
    }
}

/// A ring in device memory is write-combined, where a release store orders nothing.
#[inline]
fn order_stores() {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction.
    unsafe {
        std::arch::x86_64::_mm_sfence()
    };
    #[cfg(not(target_arch = "x86_64"))]
    std::sync::atomic::fence(std::sync::atomic::Ordering::SeqCst);
}
