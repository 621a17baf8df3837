//! Asks for a dump of the flight recorder when a named range runs too long, whether or not it ever ends.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use rocscope_session::Session;

/// How many such ranges can be open at once. Further ones are not watched.
const WATCHED: usize = 256;
const NO_DEADLINE: u64 = u64::MAX;

struct Watch {
    /// The range's id; 0 while the place is free.
    range: AtomicU64,
    deadline: AtomicU64,
}

pub struct SlowRanges {
    session: &'static Session,
    watches: Box<[Watch]>,
}

impl SlowRanges {
    pub fn new(session: &'static Session) -> Self {
        let count = if session.plan.slow_range.is_some() {
            WATCHED
        } else {
            0
        };
        let free = |_| Watch {
            range: AtomicU64::new(0),
            deadline: AtomicU64::new(NO_DEADLINE),
        };
        Self {
            session,
            watches: (0..count).map(free).collect(),
        }
    }

    fn limit_for(&self, text: &[u8]) -> Option<u64> {
        let slow = self.session.plan.slow_range.as_ref()?;
        (slow.text == text).then_some(slow.limit)
    }

    pub fn concern(&self, text: &[u8]) -> bool {
        self.limit_for(text).is_some()
    }

    pub fn watch(&self, text: &[u8], id: u64, start: u64) {
        let take = |watch: &&Watch| {
            watch
                .range
                .compare_exchange(0, id, Acquire, Relaxed)
                .is_ok()
        };
        if let Some(limit) = self.limit_for(text)
            && let Some(watch) = self.watches.iter().find(take)
        {
            watch.deadline.store(start.saturating_add(limit), Release);
        }
    }

    pub fn ended(&self, id: u64, now: u64) {
        if let Some(watch) = self
            .watches
            .iter()
            .find(|watch| watch.range.load(Relaxed) == id)
        {
            if watch.deadline.swap(NO_DEADLINE, AcqRel) < now {
                self.session.control.ask_for_dump(now);
            }
            watch.range.store(0, Release);
        }
    }

    /// Acts on the ranges that are overdue, once for each, and returns when to look again.
    pub fn check(&self, now: u64) -> Option<u64> {
        /// Spares the CPU when the limit is tiny. Such ranges are checked when they end.
        const SHORTEST_WAIT: u64 = 10_000_000;
        // A range that begins after this look is not due before then.
        let mut next = now.saturating_add(self.session.plan.slow_range.as_ref()?.limit);
        for watch in &self.watches {
            match watch.deadline.fetch_update(AcqRel, Acquire, |deadline| {
                (deadline < now).then_some(NO_DEADLINE)
            }) {
                Ok(_) => self.session.control.ask_for_dump(now),
                Err(deadline) => next = next.min(deadline),
            }
        }
        Some(next.max(now + SHORTEST_WAIT))
    }
}
