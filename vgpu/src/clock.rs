//! The system's clock and the GPUs' counters.

pub const TICKS_PER_SECOND: u64 = 100_000_000;
pub const NS_PER_TICK: u64 = 1_000_000_000 / TICKS_PER_SECOND;

/// How far a skewed GPU's timestamps are from the truth.
const OFFSET_NS: i64 = 200_000;
/// A skewed counter gains or loses a nanosecond in this many.
const NS_PER_DRIFT: i64 = 10_000;

/// `CLOCK_BOOTTIME`, rounded down to a tick so that it converts to a GPU's counter without loss.
pub fn now() -> u64 {
    let ns = rocscope_sync::clock::boottime_ns();
    ns - ns % NS_PER_TICK
}

/// One GPU's counter.
#[derive(Clone, Copy)]
pub struct GpuClock {
    /// Each GPU has its own, so a tool that converts with the wrong GPU's clock is caught.
    origin: u64,
    /// -1 for a counter that is early and slow, 1 for one that is late and fast, else 0.
    skew: i64,
}

impl GpuClock {
    pub fn new(gpu: u32, skewed: bool) -> GpuClock {
        let direction = if gpu.is_multiple_of(2) { -1 } else { 1 };
        GpuClock {
            origin: u64::from(gpu + 1) * 1000 * TICKS_PER_SECOND,
            skew: if skewed { direction } else { 0 },
        }
    }

    /// What the driver reads at `ns`. The runtime calibrates by these, which removes the drift.
    pub fn reading(self, ns: u64) -> u64 {
        let drift = self.skew * (ns as i64 / NS_PER_DRIFT);
        self.origin + ns.saturating_add_signed(drift) / NS_PER_TICK
    }

    /// What the GPU writes for an event at `ns`. No calibration shows the offset.
    pub fn timestamp(self, ns: u64) -> u64 {
        self.reading(ns.saturating_add_signed(self.skew * OFFSET_NS))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_skewed_counter_drifts() {
        let ticks_in_a_second = |gpu, skewed| {
            let counter = GpuClock::new(gpu, skewed);
            counter.reading(6_000_000_000) - counter.reading(5_000_000_000)
        };
        assert_eq!(ticks_in_a_second(0, false), 100_000_000);
        assert_eq!(ticks_in_a_second(0, true), 99_990_000);
        assert_eq!(ticks_in_a_second(1, true), 100_010_000);
    }
}
