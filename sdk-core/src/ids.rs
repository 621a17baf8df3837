//! The numbers that internal correlation ids take.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed, Ordering::SeqCst, compiler_fence};

/// Ids are dense, so every thread writes this. Nothing else shares its cache line.
#[repr(align(128))]
struct Counter(AtomicU64);

static NEXT_ID: Counter = Counter(AtomicU64::new(1));

/// A thread takes the ids of its bare ranges in blocks of this many, once it has had so many. Outputs
/// of small programs thus have dense ids, and busy threads seldom meet at the counter.
const BLOCK: u64 = 256;
const DENSE_RANGES: u32 = 10_000;

#[inline(always)]
pub fn next() -> u64 {
    NEXT_ID.0.fetch_add(1, Relaxed)
}

/// Ids that one thread has set aside.
#[derive(Default)]
pub struct IdBlock {
    next: Cell<u64>,
    end: Cell<u64>,
    /// A signal handler that finds this set keeps off.
    is_in_use: Cell<bool>,
    refills: Cell<u32>,
}

impl IdBlock {
    /// With `must_be_latest`, it is greater than every id that this thread has had.
    #[inline(always)]
    pub fn take(&self, must_be_latest: bool) -> u64 {
        if self.is_in_use.replace(true) {
            std::hint::cold_path();
            return next();
        }
        compiler_fence(SeqCst);
        if must_be_latest || self.next.get() == self.end.get() {
            self.refill();
        }
        let id = self.next.replace(self.next.get() + 1);
        compiler_fence(SeqCst);
        self.is_in_use.set(false);
        id
    }

    #[cold]
    #[inline(never)]
    fn refill(&self) {
        self.refills.update(|count| count.saturating_add(1));
        let count = if self.refills.get() > DENSE_RANGES {
            BLOCK
        } else {
            1
        };
        self.next.set(NEXT_ID.0.fetch_add(count, Relaxed));
        self.end.set(self.next.get() + count);
    }

    pub fn forget(&self) {
        self.end.set(self.next.get());
        self.refills.set(0);
    }
}
