//! Counting work that went by without a record, and saying so once, when the process ends.

use rocscope_sync::warn;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

#[derive(Clone, Copy)]
pub enum Loss {
    UnreadableQueue,
    UnreadablePacket,
    UnreadableCopy,
    OutOfReach,
    SharedSignal,
    NoResources,
    NoTimes,
    Unfinished,
}

const REASONS: [&str; 8] = [
    "queues not traced, since they aren't a GPU's own or their doorbell bypasses HSA",
    "packets of an unknown kind, passed on untraced",
    "copies of an unknown kind, passed on untraced",
    "packets that reached the GPU before us (ROCPROFILER_QUEUE_INTERPOSITION=0 avoids that)",
    "packets not timed, since they shared a completion signal",
    "dispatches or copies not traced, for lack of memory or a signal, or since a tool fell behind",
    "dispatches or copies that ended without timestamps",
    "dispatches or copies still unfinished when their queue, HSA or the process ended",
];

static COUNTS: [AtomicU64; REASONS.len()] = [const { AtomicU64::new(0) }; _];

impl Loss {
    #[cold]
    pub fn count(self, amount: u64) {
        COUNTS[self as usize].fetch_add(amount, Relaxed);
    }
}

pub fn total() -> u64 {
    COUNTS.iter().map(|count| count.load(Relaxed)).sum()
}

pub fn report() {
    for (count, reason) in COUNTS.iter().zip(REASONS) {
        match count.load(Relaxed) {
            0 => {}
            count => warn!("{reason}: {count}"),
        }
    }
}

pub fn forked() {
    COUNTS.iter().for_each(|count| count.store(0, Relaxed));
}
