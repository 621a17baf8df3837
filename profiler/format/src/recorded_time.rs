//! When a process was being recorded.

use std::io;

use crate::layout::Section;
use crate::reader::Recording;
use crate::records::Record;

impl Recording {
    /// The starts and ends of the spans in which everything was recorded, in order and apart. They
    /// leave out pauses, the time between windows, and what a flight recorder has overwritten.
    ///
    /// Where the file does not say, a span starts at 0 or ends at `u64::MAX`.
    pub fn recorded_spans(&self) -> io::Result<Vec<(u64, u64)>> {
        let summary = self.summary();
        let or_else = |time, other| if time == 0 { other } else { time };
        let (latest, end) = (summary.latest_window, or_else(summary.end, u64::MAX));
        let (mut spans, mut oldest_event) = (Vec::new(), u64::MAX);
        if latest.number != 1 {
            self.for_each(Section::Events, |record| {
                if !matches!(record, Record::CallSite(_)) {
                    oldest_event = oldest_event.min(record.latest_time());
                }
                if let Record::Window(window) = record {
                    spans.push((window.start, record.latest_time()));
                }
            })?;
        }
        let mut earliest = summary.overwritten_until;
        if latest.number > 0 {
            spans.push((latest.start, or_else(latest.end, end)));
        } else if spans.is_empty() {
            spans.push((0, end));
        }
        // Files that do not name their latest window do not say what they have overwritten either.
        if latest.number == 0 && summary.ring_bytes > 0 && oldest_event < u64::MAX {
            earliest = earliest.max(oldest_event);
        }
        spans
            .iter_mut()
            .for_each(|(start, _)| *start = earliest.max(*start));
        spans.retain(|(start, end)| start < end);
        spans.sort_unstable();
        spans.dedup_by(|later, earlier| {
            let overlaps = later.0 <= earlier.1;
            if overlaps {
                earlier.1 = earlier.1.max(later.1);
            }
            overlaps
        });
        Ok(spans)
    }
}
