//! When each packet of a compute queue became ready to run.
//!
//! The thread that rings the doorbell usually notes the time itself. A packet's start is worked out
//! from that time, so it is the same however late the GPU's thread gets to the packet.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use super::packet;
use crate::driver::Doorbell;
use crate::{clock, lock};

/// The parts of a queue that the program writes.
pub struct MappedRing {
    pub slots: &'static [[AtomicU64; 8]],
    pub read_index: &'static AtomicU64,
    pub write_index: &'static AtomicU64,
}

/// Packets that became ready together.
pub struct Batch {
    pub indices: Range<u64>,
    pub time: u64,
    /// The first packet's second half was fetched before the program had written it.
    pub torn: bool,
}

#[derive(Default)]
struct State {
    batches: VecDeque<Batch>,
    /// One more than the highest index that was stored to the doorbell.
    advertised: u64,
    /// The second half of the next packet, as it was while its header was still invalid.
    early_half: Option<[u64; 4]>,
}

pub struct Submissions {
    ring: MappedRing,
    doorbell: Doorbell,
    fetches_halves: bool,
    /// The write index when the doorbell last rang. Packets beyond it wait, as on hardware.
    announced: AtomicU64,
    /// The first packet that is in no batch. Both indices change only under the lock.
    ready: AtomicU64,
    state: Mutex<State>,
}

impl Submissions {
    pub fn new(ring: MappedRing, doorbell: Doorbell, fetches_halves: bool) -> Submissions {
        Submissions {
            ring,
            doorbell,
            fetches_halves,
            announced: AtomicU64::new(0),
            ready: AtomicU64::new(0),
            state: Mutex::default(),
        }
    }

    /// The ring's addresses in the process.
    pub fn addresses(&self) -> Range<usize> {
        let slots = self.ring.slots.as_ptr_range();
        slots.start.addr()..slots.end.addr()
    }

    /// For a thread that may have rung the doorbell. If the GPU's thread has taken the ring but not
    /// yet read the clock, this waits for it.
    pub fn after_store(&self) {
        if self.ring.write_index.load(Ordering::Relaxed) > self.ready.load(Ordering::Relaxed) {
            self.update();
        }
    }

    /// For the GPU's thread, which has run every packet before `next`: adds the new batches.
    pub fn collect(&self, next: u64, batches: &mut VecDeque<Batch>) {
        if self.doorbell.has_rung()
            || self.ready.load(Ordering::Relaxed) < self.announced.load(Ordering::Relaxed)
        {
            self.update();
        }
        if batches.is_empty() && next < self.ready.load(Ordering::Relaxed) {
            std::mem::swap(batches, &mut lock(&self.state).batches);
        }
    }

    fn update(&self) {
        let state = &mut *lock(&self.state);
        if let Some(index) = self.doorbell.take() {
            state.advertised = state.advertised.max(index.wrapping_add(1));
            let write_index = self.ring.write_index.load(Ordering::Acquire);
            self.announced.store(write_index, Ordering::Relaxed);
        }
        // Further on, a slot still holds the packet of the lap before.
        let read_index = self.ring.read_index.load(Ordering::Acquire);
        let lap_end = read_index.saturating_add(self.ring.slots.len() as u64);
        let limit = self.announced.load(Ordering::Relaxed).min(lap_end);
        let first = self.ready.load(Ordering::Relaxed);
        let is_written =
            |&index: &u64| self.slot(index)[0].load(Ordering::Acquire) as u8 != packet::INVALID;
        let end = first + (first..limit).take_while(is_written).count() as u64;
        if end > first {
            let early_half = state.early_half.take();
            state.batches.push_back(Batch {
                indices: first..end,
                time: clock::now(),
                torn: early_half.is_some_and(|half| half != self.second_half(first)),
            });
            self.ready.store(end, Ordering::Relaxed);
        }
        if self.fetches_halves && end < limit.min(state.advertised) {
            state.early_half.get_or_insert(self.second_half(end));
        }
    }

    fn slot(&self, index: u64) -> &[AtomicU64; 8] {
        &self.ring.slots[index as usize % self.ring.slots.len()]
    }

    fn second_half(&self, index: u64) -> [u64; 4] {
        [4, 5, 6, 7].map(|word| self.slot(index)[word].load(Ordering::Relaxed))
    }
}
