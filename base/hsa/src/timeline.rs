//! Turning many of a GPU's ticks into host time with two calls to the runtime.

use crate::Interval;

/// ROCr's conversion is a straight line, so two of its points give all those between.
pub struct Timeline {
    first_tick: u64,
    first_nanosecond: u64,
    nanoseconds_per_tick: f64,
}

impl Timeline {
    pub(crate) fn new(ticks: Interval, nanoseconds: Interval) -> Self {
        let length = |span: Interval| span.end.saturating_sub(span.start);
        Self {
            first_tick: ticks.start,
            first_nanosecond: nanoseconds.start,
            nanoseconds_per_tick: length(nanoseconds) as f64 / length(ticks).max(1) as f64,
        }
    }

    /// `None` unless the firmware has written both ticks.
    #[inline]
    pub fn place(&self, ticks: Interval) -> Option<Interval> {
        let place = |tick: u64| {
            let offset =
                tick.wrapping_sub(self.first_tick) as i64 as f64 * self.nanoseconds_per_tick;
            self.first_nanosecond
                .wrapping_add_signed((offset + 0.5) as i64)
        };
        Self::is_measured(ticks).then(|| Interval {
            start: place(ticks.start),
            end: place(ticks.end),
        })
    }

    #[inline]
    pub fn is_measured(ticks: Interval) -> bool {
        ticks.start != 0 && ticks.start <= ticks.end
    }
}
