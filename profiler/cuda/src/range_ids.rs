//! The ids of NVTX's ranges, which are also external ids of CUPTI's.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// Ranges and calls have one set of ids, and CUPTI gives calls all those of 32 bits.
const FIRST: u64 = 1 << 32;

static NEXT: AtomicU64 = AtomicU64::new(FIRST);

#[inline(always)]
pub fn next() -> u64 {
    NEXT.fetch_add(1, Relaxed)
}

pub fn is_given_out(id: u64) -> bool {
    (FIRST..NEXT.load(Relaxed)).contains(&id)
}
