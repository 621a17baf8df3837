//! Keeping measured times between a launch and the moment at which its end was seen.
//!
//! The runtime relates a GPU's clock to the host's only so well. Each GPU has an offset, which
//! changes by the least that makes its latest work fit. So durations stay as measured, and work
//! that was queued behind other work moves along with it.

use super::Finished;
use crate::losses::{self, GpuLoss};
use rocscope_hsa::Interval;
use rocscope_sdk_core::now;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

/// The offsets that would put some work within its bounds.
#[derive(Clone, Copy)]
struct Allowed {
    least: i64,
    most: i64,
}

impl Allowed {
    #[inline]
    fn new(times: Interval, launched: u64, seen: u64) -> Self {
        Self {
            least: launched.wrapping_sub(times.start) as i64,
            most: seen.wrapping_sub(times.end) as i64,
        }
    }

    #[inline]
    fn and(self, other: Self) -> Self {
        Self {
            least: self.least.max(other.least),
            most: self.most.min(other.most),
        }
    }

    /// Work that is longer than its bounds starts at its launch.
    #[inline]
    fn nearest_to(self, offset: i64) -> i64 {
        offset.min(self.most).max(self.least)
    }
}

/// For work of one GPU that has just been seen finished. Without `offset`, nothing is remembered.
pub fn correct_times(offset: Option<&AtomicI64>, batch: &mut [Finished]) {
    let seen = now();
    crate::observer::measured(batch);
    let allowed = |(work, times): &Finished| Some(Allowed::new(times.ok()?, work.launched, seen));
    let Some(by_all) = batch.iter().filter_map(allowed).reduce(Allowed::and) else {
        return;
    };
    let common = by_all.nearest_to(offset.map_or(0, |offset| offset.load(Relaxed)));
    offset.inspect(|offset| offset.store(common, Relaxed));
    if common == 0 && by_all.most >= 0 {
        return;
    }
    let mut moved = 0;
    for finished in batch {
        let shift = allowed(finished).map_or(0, |allowed| allowed.nearest_to(common));
        if let (work, Ok(times)) = finished
            && shift != 0
        {
            times.start = times.start.wrapping_add_signed(shift);
            times.end = times.end.wrapping_add_signed(shift);
            moved += work.audiences().count() as u64;
        }
    }
    losses::count(GpuLoss::ClockCorrected, moved);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_offset_changes_by_the_least_that_fits() {
        let allowed = |start, end| Allowed::new(Interval { start, end }, 1000, 2000);
        assert_eq!(allowed(1100, 1500).nearest_to(0), 0);
        assert_eq!(allowed(800, 1200).nearest_to(0), 200);
        assert_eq!(allowed(1900, 2300).nearest_to(0), -300);
        assert_eq!(allowed(1100, 1500).nearest_to(200), 200);
        assert_eq!(
            allowed(800, 1200).and(allowed(1200, 1500)).nearest_to(700),
            500
        );
        assert_eq!(allowed(500, 1600).nearest_to(0), 500);
    }
}
