//! The count, sum and spread of durations.

use serde::ser::{Serialize, SerializeMap, Serializer};

/// The durations of a set of activities, in nanoseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Durations {
    pub count: u64,
    pub sum: u64,
    pub sum_of_squares: u128,
    pub min: u64,
    pub max: u64,
}

impl Durations {
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    #[inline]
    pub fn add(&mut self, duration: u64) {
        self.merge(&Self {
            count: 1,
            sum: duration,
            sum_of_squares: u128::from(duration).pow(2),
            min: duration,
            max: duration,
        });
    }

    #[inline]
    pub fn merge(&mut self, other: &Self) {
        if other.is_empty() {
            return;
        }
        self.min = if self.count == 0 {
            other.min
        } else {
            self.min.min(other.min)
        };
        self.max = self.max.max(other.max);
        self.count += other.count;
        self.sum = self.sum.saturating_add(other.sum);
        self.sum_of_squares = self.sum_of_squares.saturating_add(other.sum_of_squares);
    }

    /// For its variance: `max` stays as it was.
    pub(crate) fn without_longest(&self) -> Self {
        Self {
            count: self.count.saturating_sub(1),
            sum: self.sum.saturating_sub(self.max),
            sum_of_squares: self
                .sum_of_squares
                .saturating_sub(u128::from(self.max).pow(2)),
            ..*self
        }
    }

    pub fn mean(&self) -> f64 {
        self.sum as f64 / self.count.max(1) as f64
    }

    /// Of a sample. The subtraction is in integers, where long and nearly equal durations lose nothing.
    pub fn variance(&self) -> f64 {
        if self.count < 2 {
            return 0.0;
        }
        let (square, count) = (u128::from(self.sum).pow(2), u128::from(self.count));
        let whole = self.sum_of_squares.saturating_sub(square / count) as f64;
        let fraction = (square % count) as f64 / count as f64;
        (whole - fraction).max(0.0) / (count - 1) as f64
    }

    pub fn deviation(&self) -> f64 {
        self.variance().sqrt()
    }

    pub fn percent_of(&self, total: &Self) -> f64 {
        100.0 * self.sum as f64 / total.sum.max(1) as f64
    }
}

impl Serialize for Durations {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(6))?;
        map.serialize_entry("count", &self.count)?;
        map.serialize_entry("total_ns", &self.sum)?;
        map.serialize_entry("mean_ns", &(self.sum / self.count.max(1)))?;
        map.serialize_entry("min_ns", &self.min)?;
        map.serialize_entry("max_ns", &self.max)?;
        map.serialize_entry("deviation_ns", &(self.deviation().round() as u64))?;
        map.end()
    }
}
