//! The part of a queue that one thread writes without a lock.

use super::chunk::Chunk;
use crate::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use crate::atomic::{AtomicBool, AtomicPtr, AtomicU32, compiler_fence};
use crate::{MAX_THREADS, memory, sys};
use std::cell::UnsafeCell;
use std::ptr::NonNull;

/// Each thread has a lane of each class, and a batch lists them in this order.
#[derive(Clone, Copy)]
pub enum Class {
    Ordinary,
    /// Written by a signal handler that found its lane in use.
    Interrupting,
    /// Delivered after every ordinary record that was written before it, by any thread.
    Trailing,
}

pub const CLASSES: usize = 3;

/// One writer appends to a chunk and publishes how far it has come. All zeroes is an empty lane.
pub struct Lane {
    records: AtomicPtr<u8>,
    written: AtomicU32,
    /// The writer needs the queue's lock to reach or pass this offset.
    limit: AtomicU32,
    in_use: AtomicBool,
    locked: UnsafeCell<LockedState>,
}

/// The part of a lane that the queue's lock guards.
pub struct LockedState {
    pub chunk: Option<Chunk>,
    /// Bytes before this offset have been counted against the queue's capacity.
    pub counted: u32,
    /// Bytes before this offset have been given to the consumer.
    pub taken: u32,
}

impl LockedState {
    pub fn unread_up_to(&self, written: u32) -> Option<*mut [u8]> {
        let start = self
            .chunk
            .as_ref()?
            .records()
            .wrapping_add(self.taken as usize);
        (written > self.taken)
            .then(|| std::ptr::slice_from_raw_parts_mut(start, (written - self.taken) as usize))
    }
}

/// A chunk that comes back from the consumer is in that core's cache.
const PREFETCH_BYTES: usize = 512;

/// The right to write to a lane.
pub struct LaneGuard<'a>(pub &'a Lane);

impl Lane {
    /// `None` in a signal handler that interrupted a write to this lane.
    #[inline(always)]
    pub fn acquire(&self) -> Option<LaneGuard<'_>> {
        if self.in_use.load(Relaxed) {
            return None;
        }
        self.in_use.store(true, Relaxed);
        compiler_fence(SeqCst);
        Some(LaneGuard(self))
    }

    /// Every byte before this offset is complete.
    pub fn written(&self) -> u32 {
        self.written.load(Acquire)
    }

    /// # Safety
    /// The caller holds the queue's lock, and no other reference to this state.
    #[expect(clippy::mut_from_ref, reason = "the queue's lock makes it unique")]
    pub unsafe fn locked(&self) -> &mut LockedState {
        // SAFETY: the caller's promise.
        unsafe { &mut *self.locked.get() }
    }
}

impl LaneGuard<'_> {
    #[inline(always)]
    pub fn has_room(&self, bytes: usize) -> bool {
        self.0.written.load(Relaxed) as usize + bytes < self.0.limit.load(Relaxed) as usize
    }

    /// # Safety
    /// The lane's chunk has room for `bytes` more, and `fill` writes no more than that.
    #[inline(always)]
    pub unsafe fn append(&self, bytes: usize, fill: impl FnOnce(*mut u8)) {
        let written = self.0.written.load(Relaxed);
        // SAFETY: the caller's promise.
        let place = unsafe { self.0.records.load(Relaxed).add(written as usize) };
        memory::prefetch_for_writing(place.wrapping_add(PREFETCH_BYTES).cast::<[u8; 128]>());
        fill(place);
        self.0.written.store(written + bytes as u32, Release);
    }

    /// Call with the queue's lock held.
    pub fn start_on(&self, chunk: &Chunk) {
        self.0.records.store(chunk.records(), Relaxed);
        self.0.written.store(0, Relaxed);
        self.set_limit(0);
    }

    pub fn set_limit(&self, limit: usize) {
        self.0.limit.store(limit as u32, Relaxed);
    }
}

impl Drop for LaneGuard<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        compiler_fence(SeqCst);
        self.0.in_use.store(false, Relaxed);
    }
}

/// Aligned so that no two threads write to one cache line.
#[repr(align(128))]
struct ThreadLanes([Lane; CLASSES]);

/// Lanes for every possible thread. Only the pages of threads that write become resident.
pub struct LaneTable(NonNull<ThreadLanes>);

// SAFETY: lanes are atomics, and state that the queue's lock guards.
unsafe impl Send for LaneTable {}
// SAFETY: as above.
unsafe impl Sync for LaneTable {}

impl LaneTable {
    const BYTES: usize = MAX_THREADS * size_of::<ThreadLanes>();

    pub fn new() -> Option<Self> {
        let table = sys::map(Self::BYTES, libc::MAP_NORESERVE)?;
        // SAFETY: advice on our own mapping. A huge page would make all of it resident at once.
        sys::keeping_errno(|| unsafe {
            libc::madvise(table.as_ptr().cast(), Self::BYTES, libc::MADV_NOHUGEPAGE)
        });
        Some(Self(table.cast()))
    }

    #[inline(always)]
    pub fn lane(&self, slot: usize, class: Class) -> &Lane {
        // SAFETY: the index is below `MAX_THREADS`, and zeroed lanes are valid.
        let ThreadLanes([ordinary, interrupting, trailing]) =
            unsafe { self.0.add(slot % MAX_THREADS).as_ref() };
        match class {
            Class::Ordinary => ordinary,
            Class::Interrupting => interrupting,
            Class::Trailing => trailing,
        }
    }

    /// The lanes of one class, for the first `slots` slots.
    pub fn lanes(&self, slots: usize, class: usize) -> impl Iterator<Item = &Lane> {
        // SAFETY: the mapping holds `MAX_THREADS` elements, and zeroed lanes are valid.
        let threads =
            unsafe { std::slice::from_raw_parts(self.0.as_ptr(), slots.min(MAX_THREADS)) };
        threads.iter().filter_map(move |thread| thread.0.get(class))
    }
}

impl Drop for LaneTable {
    fn drop(&mut self) {
        // SAFETY: the mapping is ours, and lanes are only lent for as long as the table lives.
        unsafe { sys::unmap(self.0.cast(), Self::BYTES) };
    }
}
