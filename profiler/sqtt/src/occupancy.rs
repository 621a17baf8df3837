//! How many waves were resident, over time.

use std::ops::Range;

use crate::{Flaw, read_waves};

/// Of several engines together. Their streams have no common clock, so each counts from its first wave.
#[derive(Clone, Debug, PartialEq)]
pub struct Occupancy {
    pub waves: u64,
    /// From the first wave to the last, on the engine where that is longest.
    pub cycles: u64,
    /// The mean number of resident waves in each of some equal parts of that time.
    pub levels: Vec<f64>,
    /// The first that a stream has.
    pub flaw: Option<Flaw>,
}

impl Occupancy {
    /// A wave whose start or end is missing is resident from or until the edge of its engine's time.
    pub fn of(streams: &[&[u8]], parts: usize) -> Self {
        let (mut waves, mut flaw) = (0, None);
        let span = |stream| {
            let (mut first, mut last) = (u64::MAX, 0);
            let result = read_waves(stream, |wave| {
                waves += 1;
                for time in [wave.start, wave.end].into_iter().flatten() {
                    (first, last) = (first.min(time), last.max(time));
                }
            });
            flaw = flaw.or(result.err());
            first.min(last)..last
        };
        let spans: Vec<Range<u64>> = streams.iter().copied().map(span).collect();
        let cycles = spans.iter().map(|it| it.end - it.start).max().unwrap_or(0);

        // What each part has more than the one before. A change inside a part is shared with the next.
        let (mut rises, scale) = (vec![0.0; parts + 2], parts as f64 / cycles.max(1) as f64);
        for (stream, span) in streams.iter().zip(spans) {
            let _ = read_waves(stream, |wave| {
                let (start, end) = (
                    wave.start.unwrap_or(span.start),
                    wave.end.unwrap_or(span.end),
                );
                for (time, change) in [(start, 1.0), (end, -1.0)] {
                    let position = ((time - span.start) as f64 * scale).min(parts as f64);
                    rises[position as usize] += change * (1.0 - position.fract());
                    rises[position as usize + 1] += change * position.fract();
                }
            });
        }
        let levels = rises.iter().take(parts).scan(0.0_f64, |level, rise| {
            *level += rise;
            Some(level.max(0.0))
        });
        Self {
            waves,
            cycles,
            levels: levels.collect(),
            flaw,
        }
    }

    pub fn mean(&self) -> f64 {
        self.levels.iter().sum::<f64>() / self.levels.len().max(1) as f64
    }
}
