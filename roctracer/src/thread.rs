//! What each thread keeps: its clock, its calls in progress, its external ids and its last error.

use std::cell::Cell;

use rocscope_sync::clock::ThreadClock;
use rocscope_sync::queue::QueueWriter;
use rocscope_sync::{PerThread, StableArray, ThreadSlot, per_thread, thread};

pub const MESSAGE_BYTES: usize = 256;

pub struct Thread {
    pub writer: QueueWriter<Self>,
    pub clock: ThreadClock,
    pub process_and_thread: Cell<[u32; 2]>,
    /// The correlation ids of the traced calls that the thread is in.
    pub calls: Stack,
    pub external_ids: Stack,
    pub last_error: Cell<[u8; MESSAGE_BYTES]>,
}

impl Thread {
    pub fn learn_ids(&self) {
        self.process_and_thread
            .set([std::process::id(), thread::id() as u32]);
    }
}

impl PerThread for Thread {
    per_thread!(Thread);

    fn new(slot: ThreadSlot) -> Self {
        Self {
            // SAFETY: the slot is this pool's.
            writer: unsafe { QueueWriter::new(slot) },
            clock: ThreadClock::default(),
            process_and_thread: Cell::default(),
            calls: Stack::default(),
            external_ids: Stack::default(),
            last_error: Cell::new([0; _]),
        }
    }

    fn adopt(&'static self) {
        self.learn_ids();
        self.calls.depth.set(0);
        self.external_ids.depth.set(0);
        self.last_error.set([0; _]);
    }
}

#[derive(Default)]
pub struct Stack {
    ids: StableArray<Cell<u64>>,
    depth: Cell<usize>,
}

impl Stack {
    /// `None` if there is no room.
    #[inline]
    pub fn push(&self, id: u64) -> Option<()> {
        self.ids.get(self.depth.get())?.set(id);
        self.depth.update(|depth| depth + 1);
        Some(())
    }

    #[inline]
    pub fn top(&self) -> Option<u64> {
        self.ids
            .get(self.depth.get().checked_sub(1)?)
            .map(Cell::get)
    }

    #[inline]
    pub fn pop(&self) -> Option<u64> {
        let top = self.top()?;
        self.depth.update(|depth| depth - 1);
        Some(top)
    }
}
