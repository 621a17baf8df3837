//! The system's clock and the GPUs' counters.

pub const TICKS_PER_SECOND: u64 = 100_000_000;
pub const NS_PER_TICK: u64 = 1_000_000_000 / TICKS_PER_SECOND;

/// `CLOCK_BOOTTIME`, rounded down to a tick so that it converts to a GPU's counter without loss.
pub fn now() -> u64 {
    let ns = rocscope_sync::clock::boottime_ns();
    ns - ns % NS_PER_TICK
}

/// Each GPU counts from an origin of its own, so a tool that converts with the wrong one is caught.
pub fn ticks(gpu: u32, ns: u64) -> u64 {
    ns / NS_PER_TICK + u64::from(gpu + 1) * 1000 * TICKS_PER_SECOND
}
