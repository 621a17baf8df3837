//! When capture windows were open. CUPTI's records arrive late, so their times decide whether they count.

use std::ops::Range;

use rocscope_sync::Lock;
use rocscope_sync::clock::boottime_ns;

/// Beyond this many, the oldest two become one: a record that is so late is kept rather than lost.
const REMEMBERED: usize = 4096;

static ALL: Lock<Windows> = Lock::new(Windows(Vec::new()));

/// In order of time. One that is open has no end.
#[derive(Clone, Default)]
pub struct Windows(Vec<Range<u64>>);

impl Windows {
    pub fn so_far() -> Self {
        ALL.lock().clone()
    }

    #[inline]
    pub fn meet(&self, start: u64, end: u64) -> bool {
        let first = self.0.partition_point(|window| window.end < start);
        self.0.get(first).is_some_and(|window| window.start <= end)
    }

    fn turn(&mut self, open: bool, now: u64) {
        match self.0.last_mut().filter(|last| last.end == u64::MAX) {
            Some(last) if !open => last.end = now,
            None if open => self.0.push(now..u64::MAX),
            _ => {}
        }
        if self.0.len() > REMEMBERED
            && let [oldest, next, ..] = self.0.as_mut_slice()
        {
            next.start = oldest.start;
            self.0.remove(0);
        }
    }
}

pub fn turn(open: bool) {
    ALL.lock().turn(open, boottime_ns());
}
