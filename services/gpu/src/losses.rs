//! Counting work that went by without a record, and saying so once, when the process ends.

use rocscope_base::warn;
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
    "queues were not traced, because they aren't a GPU's own or their doorbell bypasses HSA",
    "packets of an unknown kind were passed on, and not traced",
    "copies of an unknown kind were passed on, and not traced",
    "packets reached the GPU untraced; ROCPROFILER_QUEUE_INTERPOSITION=0 avoids that",
    "packets could not be timed, because they shared a completion signal",
    "dispatches or copies were not traced, for lack of a signal or because a tool fell behind",
    "dispatches or copies ended without timestamps, and have no record",
    "dispatches or copies had not finished when their queue, HSA or the process ended",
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
            count => warn!("{count} {reason}"),
        }
    }
}

pub fn forked() {
    COUNTS.iter().for_each(|count| count.store(0, Relaxed));
}
