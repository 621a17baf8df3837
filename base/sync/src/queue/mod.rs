//! A queue of records, written by many threads and read in place by one consumer.
//!
//! Each thread appends to a chunk of its own and publishes with one store. It takes the queue's lock
//! only when the chunk is full, or when the queue may have reached its watermark. The consumer takes
//! the full chunks and the finished part of the others, so a flush needs no help from the writers.

mod chunk;
mod lane;
#[cfg(test)]
mod tests;

use crate::atomic::Ordering::{Acquire, Relaxed, Release};
use crate::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use crate::{Lock, Notifier, ThreadSlot, env};
use chunk::{Chunk, ChunkStack};
use lane::{CLASSES, Class, LaneGuard, LaneTable};
use std::marker::PhantomData;

/// Records are padded to this many bytes, and aligned to it.
pub const RECORD_ALIGN: usize = 8;
/// How far past its capacity a lossless queue grows when its writers can't wait.
pub const OVERFLOW_BYTES: usize = 64 << 20;

#[derive(Clone, Copy)]
pub struct Limits {
    /// Bytes that may wait for the consumer. Each further writing thread can add a chunk to that.
    pub capacity: usize,
    /// The consumer is called when this many bytes wait.
    pub watermark: usize,
    /// Whether a writer waits for room. If not, its record is dropped and counted.
    pub lossless: bool,
}

/// The reading side, as writers see it. Neither method is called under a lock.
pub trait Consumer {
    /// Asks for [`RecordQueue::take`] to be called soon, on another thread.
    fn request_drain(&self);
    /// False on a thread that the consumer depends on, or when no thread will answer a request.
    fn may_be_awaited(&self) -> bool;
}

/// A thread's right to its own lanes in each [`RecordQueue<Pool>`].
pub struct QueueWriter<Pool> {
    slot: ThreadSlot,
    pool: PhantomData<fn() -> Pool>,
}

impl<Pool> QueueWriter<Pool> {
    /// # Safety
    /// `slot` was given to `Pool`'s own `PerThread::new`. Other pools give the same numbers to other threads.
    pub unsafe fn new(slot: ThreadSlot) -> Self {
        Self {
            slot,
            pool: PhantomData,
        }
    }

    #[inline(always)]
    fn index(&self) -> usize {
        self.slot.index
    }
}

/// `Pool` is the per-thread state that its writers belong to.
pub struct RecordQueue<Pool> {
    pool: PhantomData<fn() -> Pool>,
    lanes: LaneTable,
    limits: Limits,
    state: Lock<State>,
    dropped: AtomicU64,
    takes: AtomicUsize,
    taken: Notifier,
    /// A writer gave up waiting, so no other waits until the consumer is back.
    consumer_stuck: AtomicBool,
}

#[derive(Default)]
struct State {
    full: [ChunkStack; CLASSES],
    spare: ChunkStack,
    waiting_bytes: usize,
    slots_used: usize,
}

enum Attempt {
    Written { drain: bool },
    Full { takes: usize },
    Overflowed,
    Refused,
}

impl<Pool> RecordQueue<Pool> {
    /// `None` when memory has run out.
    pub fn new(limits: Limits) -> Option<Self> {
        Some(Self {
            pool: PhantomData,
            lanes: LaneTable::new()?,
            limits,
            state: Lock::default(),
            dropped: AtomicU64::new(0),
            takes: AtomicUsize::new(0),
            taken: Notifier::new(),
            consumer_stuck: AtomicBool::new(false),
        })
    }

    /// Appends a record, or counts it as dropped.
    #[inline(always)]
    pub fn push<R: Copy>(&self, writer: &QueueWriter<Pool>, record: R, consumer: &impl Consumer) {
        self.push_as(Class::Ordinary, writer, record, &[0u8; 0], consumer);
    }

    /// Appends a record and, straight after it, `tail`.
    #[inline(always)]
    pub fn push_with_tail<R: Copy, T: Copy>(
        &self,
        writer: &QueueWriter<Pool>,
        record: R,
        tail: &[T],
        consumer: &impl Consumer,
    ) {
        self.push_as(Class::Ordinary, writer, record, tail, consumer);
    }

    /// Appends a record that the consumer must not see before any that happened earlier, on any thread.
    #[inline(always)]
    pub fn push_trailing<R: Copy>(
        &self,
        writer: &QueueWriter<Pool>,
        record: R,
        consumer: &impl Consumer,
    ) {
        self.push_as(Class::Trailing, writer, record, &[0u8; 0], consumer);
    }

    #[inline(always)]
    fn push_as<R: Copy, T: Copy>(
        &self,
        class: Class,
        writer: &QueueWriter<Pool>,
        record: R,
        tail: &[T],
        consumer: &impl Consumer,
    ) {
        const { assert!(align_of::<R>() <= RECORD_ALIGN) };
        let bytes = (size_of::<R>() + size_of_val(tail)).next_multiple_of(RECORD_ALIGN);
        // SAFETY: `append` and `push_slowly` pass an aligned place with room for `bytes`.
        let fill = move |place: *mut u8| unsafe {
            place.cast::<R>().write(record);
            place
                .add(size_of::<R>())
                .copy_from_nonoverlapping(tail.as_ptr().cast(), size_of_val(tail));
        };
        if let Some(guard) = self.lanes.lane(writer.index(), class).acquire()
            && guard.has_room(bytes)
        {
            // SAFETY: a lane's limit lies within its chunk.
            return unsafe { guard.append(bytes, fill) };
        }
        self.push_slowly(class, writer, bytes, &{ fill }, consumer);
    }

    #[cold]
    #[inline(never)]
    fn push_slowly(
        &self,
        class: Class,
        writer: &QueueWriter<Pool>,
        bytes: usize,
        fill: &dyn Fn(*mut u8),
        consumer: &dyn Consumer,
    ) {
        let Limits {
            capacity,
            watermark,
            lossless,
        } = self.limits;
        // A discarding queue whose watermark is out of reach is drained only on request.
        let drains_itself = lossless || watermark <= capacity;
        let may_wait =
            || lossless && !self.consumer_stuck.load(Relaxed) && consumer.may_be_awaited();
        let drain = loop {
            match self.attempt(class, writer, bytes, fill, may_wait()) {
                Attempt::Written { drain } => break drain,
                Attempt::Refused => return self.count_dropped(1),
                Attempt::Overflowed => {
                    self.count_dropped(1);
                    break true;
                }
                Attempt::Full { takes } => {
                    consumer.request_drain();
                    let drained = || self.takes.load(Acquire) != takes;
                    if may_wait() && !self.taken.wait_for(env::wait_limit(), drained) {
                        self.consumer_stuck.store(true, Relaxed);
                    }
                }
            }
        };
        if drain && drains_itself {
            consumer.request_drain();
        }
    }

    fn attempt(
        &self,
        class: Class,
        writer: &QueueWriter<Pool>,
        bytes: usize,
        fill: &dyn Fn(*mut u8),
        may_wait: bool,
    ) -> Attempt {
        let guard_of = |class| Some((self.lanes.lane(writer.index(), class).acquire()?, class));
        let Some((guard, class)) = guard_of(class).or_else(|| guard_of(Class::Interrupting)) else {
            return Attempt::Refused;
        };
        if guard.has_room(bytes) {
            // SAFETY: a lane's limit lies within its chunk.
            unsafe { guard.append(bytes, fill) };
            return Attempt::Written { drain: false };
        }
        let Some(mut state) = self.state.lock_unless_nested() else {
            return Attempt::Refused;
        };
        // SAFETY: the lock is held.
        let locked = unsafe { guard.0.locked() };
        state.slots_used = state.slots_used.max(writer.index() + 1);
        state.waiting_bytes += (guard.0.written() - locked.counted) as usize;
        locked.counted = guard.0.written();
        guard.set_limit(0);

        let Limits {
            capacity,
            watermark,
            lossless,
        } = self.limits;
        let excess = (state.waiting_bytes + bytes).saturating_sub(capacity.max(bytes));
        if excess > 0 && may_wait {
            return Attempt::Full {
                takes: self.takes.load(Relaxed),
            };
        }
        if excess > if lossless { OVERFLOW_BYTES } else { 0 } {
            return Attempt::Overflowed;
        }
        let Some(chunk_capacity) = state.make_room(&guard, locked, class, bytes) else {
            return Attempt::Refused;
        };
        // SAFETY: `make_room` left a chunk with room for the record.
        unsafe { guard.append(bytes, fill) };
        locked.counted = guard.0.written();
        state.waiting_bytes += bytes;

        // The writer comes back when it may have reached the watermark, or the capacity.
        let drain = state.waiting_bytes >= watermark.min(capacity);
        let to_watermark = if drain {
            watermark
        } else {
            watermark - state.waiting_bytes
        };
        let allowance = to_watermark.min(capacity.saturating_sub(state.waiting_bytes));
        guard.set_limit(
            (locked.counted as usize)
                .saturating_add(allowance)
                .min(chunk_capacity),
        );
        Attempt::Written { drain }
    }

    /// For records that were lost before they reached the queue.
    pub fn count_dropped(&self, records: u64) {
        self.dropped.fetch_add(records, Relaxed);
    }

    /// The running total of dropped records.
    pub fn dropped(&self) -> u64 {
        self.dropped.load(Relaxed)
    }

    /// Everything that has been written so far. A batch must be dropped before the next is taken.
    pub fn take(&self) -> Batch<'_> {
        let mut batch = Batch {
            state: &self.state,
            full: Default::default(),
            open: Default::default(),
        };
        let mut state = self.state.lock();
        let slots_used = state.slots_used;
        // Trailing records first: whatever came before one is then visible too.
        for (class, open) in batch.open.iter_mut().enumerate().rev() {
            for lane in self.lanes.lanes(slots_used, class) {
                // SAFETY: the lock is held.
                let (locked, written) = (unsafe { lane.locked() }, lane.written());
                let Some(run) = locked.unread_up_to(written) else {
                    continue;
                };
                // This may use the allocator's reserve. Without even that, the records stay for later.
                if open.try_reserve(1).is_ok() {
                    open.push(run);
                    (locked.taken, locked.counted) = (written, written);
                }
            }
        }
        batch.full = state.full.each_mut().map(ChunkStack::take_oldest_first);
        state.waiting_bytes = 0;
        self.consumer_stuck.store(false, Relaxed);
        self.takes.fetch_add(1, Release);
        drop(state);
        self.taken.notify_all();
        batch
    }

    /// Adds up `count` over the runs that a batch would hold, and leaves them where they are.
    pub fn count_waiting(&self, count: impl Fn(*mut [u8]) -> u64) -> u64 {
        let state = self.state.lock();
        let full = state
            .full
            .iter()
            .flat_map(ChunkStack::iter)
            .map(Chunk::unread);
        let lanes = (0..CLASSES).flat_map(|class| self.lanes.lanes(state.slots_used, class));
        // SAFETY: the lock is held.
        let open = lanes.filter_map(|lane| unsafe { lane.locked() }.unread_up_to(lane.written()));
        full.chain(open).map(count).sum()
    }

    /// Throws away the records and the count of drops, as a forked child must, and frees spare memory.
    pub fn clear(&self) {
        drop(self.take());
        self.state.lock().spare = ChunkStack::default();
        self.dropped.store(0, Relaxed);
    }
}

impl State {
    /// Sees to it that the lane's chunk holds `bytes` more, and returns the chunk's capacity.
    fn make_room(
        &mut self,
        guard: &LaneGuard,
        locked: &mut lane::LockedState,
        class: Class,
        bytes: usize,
    ) -> Option<usize> {
        let written = guard.0.written() as usize;
        if let Some(chunk) = locked
            .chunk
            .as_ref()
            .filter(|chunk| written + bytes <= chunk.capacity())
        {
            return Some(chunk.capacity());
        }
        u32::try_from(bytes).ok()?;
        let full = self.full.get_mut(class as usize)?;
        let spare = if Chunk::usually_holds(bytes) {
            self.spare.pop()
        } else {
            None
        };
        let fresh = spare.or_else(|| Chunk::new(bytes, locked.chunk.is_some()))?;
        let capacity = fresh.capacity();
        guard.start_on(&fresh);
        // Even a chunk that has been read goes this way, as the consumer may still be looking at it.
        if let Some(mut old) = locked.chunk.replace(fresh) {
            old.set_unread(locked.taken as usize, written);
            full.push(old);
        }
        (locked.taken, locked.counted) = (0, 0);
        Some(capacity)
    }
}

impl<Pool> Drop for RecordQueue<Pool> {
    fn drop(&mut self) {
        let slots_used = self.state.lock().slots_used;
        for lane in (0..CLASSES).flat_map(|class| self.lanes.lanes(slots_used, class)) {
            // SAFETY: nobody else has the queue.
            unsafe { lane.locked() }.chunk = None;
        }
    }
}

/// Records lent to the consumer. They stay where they were written until this is dropped.
pub struct Batch<'a> {
    state: &'a Lock<State>,
    full: [ChunkStack; CLASSES],
    open: [Vec<*mut [u8]>; CLASSES],
}

impl Batch<'_> {
    /// Runs of whole records, in the order in which each thread wrote them. None is empty.
    pub fn runs(&self) -> impl Iterator<Item = *mut [u8]> {
        let classes = self.full.iter().zip(&self.open);
        classes
            .flat_map(|(full, open)| full.iter().map(Chunk::unread).chain(open.iter().copied()))
            .filter(|run| !run.is_empty())
    }
}

impl Drop for Batch<'_> {
    fn drop(&mut self) {
        let mut state = self.state.lock();
        for full in &mut self.full {
            while let Some(chunk) = full.pop() {
                if Chunk::usually_holds(chunk.capacity()) {
                    state.spare.push(chunk);
                }
            }
        }
    }
}
