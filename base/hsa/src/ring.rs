//! A queue's ring of packets and its two indices.

use crate::{Signal, packet};
use rocscope_abi::hsa::{
    HSA_PACKET_TYPE_INVALID, HSA_QUEUE_FEATURE_KERNEL_DISPATCH, amd_queue_t, aql_packet_t,
    hsa_queue_t,
};
use rocscope_sync::memory;
use std::mem::{offset_of, transmute};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicU64, fence};

const WORDS: usize = size_of::<aql_packet_t>() / size_of::<u64>();

#[derive(Clone, Copy)]
pub struct Ring {
    queue: usize,
    base: usize,
    size: u64,
    doorbell: Signal,
}

impl Ring {
    /// `None` unless hardware takes kernel dispatches straight from this queue. A runtime may give
    /// out several handles for one queue, and all have the same ring.
    ///
    /// # Safety
    /// `queue` is live, and the result isn't used after it is destroyed.
    pub unsafe fn of(queue: *const hsa_queue_t) -> Option<Self> {
        // SAFETY: the queue is live, and so are its doorbell and the queue which that names.
        unsafe {
            let public = &*queue;
            if public.features & HSA_QUEUE_FEATURE_KERNEL_DISPATCH == 0 {
                return None;
            }
            let doorbell = Signal::new(public.doorbell_signal)?;
            let hardware = doorbell.queue();
            let is_readable = doorbell.is_hardware_doorbell()
                && public.size.is_power_of_two()
                && hardware.as_ref()?.base_address == public.base_address;
            is_readable.then(|| Self::new(hardware, doorbell))
        }
    }

    /// # Safety
    /// `queue` is an `amd_queue_t` that outlives the result, and its size is a power of two.
    pub(crate) unsafe fn new(queue: *const hsa_queue_t, doorbell: Signal) -> Self {
        // SAFETY: the queue is live.
        let public = unsafe { &*queue };
        Self {
            queue: queue as usize,
            base: public.base_address as usize,
            size: public.size.into(),
            doorbell,
        }
    }

    #[inline]
    pub fn queue(&self) -> *const hsa_queue_t {
        self.queue as _
    }

    pub fn id(&self) -> u64 {
        // SAFETY: the queue is live.
        unsafe { (*self.queue()).id }
    }

    #[inline]
    pub fn doorbell(&self) -> Signal {
        self.doorbell
    }

    #[inline]
    pub fn size(&self) -> u64 {
        self.size
    }

    /// # Safety
    /// `queue` is an `amd_queue_t` that lives for `'a`.
    #[inline]
    pub unsafe fn read_index_of<'a>(queue: *const hsa_queue_t) -> &'a AtomicU64 {
        // SAFETY: the caller's promise.
        unsafe {
            AtomicU64::from_ptr(queue.byte_add(offset_of!(amd_queue_t, read_dispatch_id)) as _)
        }
    }

    /// # Safety
    /// `queue` is an `amd_queue_t` that lives for `'a`.
    #[inline]
    pub unsafe fn write_index_of<'a>(queue: *const hsa_queue_t) -> &'a AtomicU64 {
        // SAFETY: the caller's promise.
        unsafe {
            AtomicU64::from_ptr(queue.byte_add(offset_of!(amd_queue_t, write_dispatch_id)) as _)
        }
    }

    #[inline]
    pub fn read_index(&self) -> u64 {
        // SAFETY: the queue is live.
        unsafe { Self::read_index_of(self.queue()) }.load(Acquire)
    }

    #[inline]
    pub fn write_index(&self) -> u64 {
        // SAFETY: the queue is live.
        unsafe { Self::write_index_of(self.queue()) }.load(Acquire)
    }

    /// Shows the GPU every slot below `index`, after all that was written to them.
    #[inline]
    pub fn set_write_index(&self, index: u64) {
        order_stores();
        // SAFETY: the queue is live.
        unsafe { Self::write_index_of(self.queue()) }.store(index, Release);
    }

    #[inline]
    fn slot(&self, index: u64) -> &[AtomicU64; WORDS] {
        let position = (index & (self.size - 1)) as usize;
        // SAFETY: the ring holds `size` aligned packets.
        unsafe { &*(self.base as *const [AtomicU64; WORDS]).add(position) }
    }

    /// The packet in a slot of a ring in host memory, if it has been written.
    #[inline]
    pub(crate) fn load(&self, index: u64) -> Option<aql_packet_t> {
        let slot = self.slot(index);
        let header = slot[0].load(Acquire);
        (header as u8 != HSA_PACKET_TYPE_INVALID).then(|| {
            let [_, a, b, c, d, e, f, g] = slot;
            let [a, b, c, d, e, f, g] = [a, b, c, d, e, f, g].map(|word| word.load(Relaxed));
            packet::from_words([header, a, b, c, d, e, f, g])
        })
    }

    /// The same for a ring that may be in device memory. Reads there are slow, and may pass the
    /// program's writes, so this is one copy after a fence.
    ///
    /// The slot's writer must have finished or not begun.
    #[inline]
    pub fn fetch(&self, index: u64) -> Option<aql_packet_t> {
        // In a full ring the slot still shows the packet of the turn before.
        if index.wrapping_sub(self.read_index()) >= self.size {
            return None;
        }
        order_loads();
        let packet = read_slot(self.slot(index));
        (packet.header as u8 != HSA_PACKET_TYPE_INVALID).then_some(packet)
    }

    /// Fills a slot that the GPU hasn't been shown yet.
    #[inline]
    pub fn store(&self, index: u64, packet: &aql_packet_t) {
        // SAFETY: a packet is plain integers, without padding.
        let words = unsafe { transmute::<&aql_packet_t, &[u64; WORDS]>(packet) };
        for (place, &word) in self.slot(index).iter().zip(words).rev() {
            place.store(word, Release);
        }
        self.prefetch_after(index);
    }

    /// The next fence or lock would wait for the line of a slot that has just been written.
    #[inline]
    fn prefetch_after(&self, index: u64) {
        memory::prefetch_for_writing(self.slot(index.wrapping_add(2)));
    }

    /// Marks a slot as empty, as a GPU does. The rest of the packet stays.
    #[inline]
    pub(crate) fn invalidate(&self, index: u64, packet: &aql_packet_t) {
        // SAFETY: a packet is plain integers, without padding.
        let [first, ..] = unsafe { transmute::<aql_packet_t, [u64; WORDS]>(*packet) };
        self.slot(index)[0].store(
            first & !0xffff | u64::from(HSA_PACKET_TYPE_INVALID),
            Release,
        );
        self.prefetch_after(index);
    }

    #[inline]
    pub fn set_signal(&self, index: u64, signal: Signal) {
        self.slot(index)[WORDS - 1].store(signal.handle().handle, Release);
    }
}

/// Takes the slot with the fewest loads that the processor allows, the header's first.
#[inline]
fn read_slot(slot: &[AtomicU64; WORDS]) -> aql_packet_t {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a slot is 64 aligned bytes, of which any content makes a packet.
    unsafe {
        let quarters = slot.as_ptr().cast::<std::arch::x86_64::__m128i>();
        transmute([0, 1, 2, 3].map(|quarter| quarters.add(quarter).read_volatile()))
    }
    #[cfg(not(target_arch = "x86_64"))]
    packet::from_words(slot.each_ref().map(|word| word.load(Acquire)))
}

/// Device memory is write-combined, which the fences of ordinary memory don't order.
#[inline]
fn order_loads() {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction.
    unsafe {
        std::arch::x86_64::_mm_mfence()
    };
    fence(if cfg!(target_arch = "x86_64") {
        Acquire
    } else {
        SeqCst
    });
}

#[inline]
fn order_stores() {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction.
    unsafe {
        std::arch::x86_64::_mm_sfence()
    };
    fence(if cfg!(target_arch = "x86_64") {
        Release
    } else {
        SeqCst
    });
}
