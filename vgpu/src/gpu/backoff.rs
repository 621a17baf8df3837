//! How long the GPUs' thread sleeps between polls.
//!
//! A launch wakes the thread, but ROCr's own doorbells and the host's flags are plain stores, which
//! only polling finds. So the thread polls often only while polling has lately found something.

/// The least time from one poll to the next. A thread that launches shares a lock with the poll, and
/// would otherwise wait for it at every packet, which no doorbell of a real GPU makes it do.
pub const POLL_NS: u64 = 5_000;
/// A sleep shorter than this costs more than polling through it.
pub const SPIN_NS: u64 = 20_000;
/// Waking the thread costs the program more than waiting for a sleep this short to end.
pub const SHORT_SLEEP_NS: u64 = 100_000;
const FIRST_LONG_SLEEP_NS: u64 = 500_000;
const LONGEST_SLEEP_NS: u64 = 10_000_000;
const IDLE_TIME_PER_SLEEP: u64 = 4;

#[derive(Default)]
pub struct Backoff {
    last_progress: u64,
    /// When a poll last found work that nothing had announced.
    last_unannounced: u64,
}

impl Backoff {
    pub fn note_progress(&mut self, now: u64, unannounced: bool) {
        self.last_progress = now;
        if unannounced {
            self.last_unannounced = now;
        }
    }

    /// 0 means that the thread should poll again without a sleep.
    pub fn sleep_time(&self, now: u64, deadline: Option<u64>) -> u64 {
        let until_deadline = deadline.map_or(u64::MAX, |deadline| deadline.saturating_sub(now));
        let idle = now - self.last_progress;
        if idle < SPIN_NS || until_deadline < SPIN_NS {
            return 0;
        }
        // The first sleep is short, so that a stream of launches needn't wake the thread.
        let for_launches = match idle {
            ..SHORT_SLEEP_NS => SHORT_SLEEP_NS,
            _ => FIRST_LONG_SLEEP_NS + idle / IDLE_TIME_PER_SLEEP,
        };
        let for_stores = (now - self.last_unannounced) / IDLE_TIME_PER_SLEEP;
        let sleep = for_launches.min(for_stores);
        sleep.clamp(SPIN_NS, LONGEST_SLEEP_NS).min(until_deadline)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: u64 = 1 << 40;

    fn after_progress(unannounced: bool) -> Backoff {
        let mut backoff = Backoff::default();
        backoff.note_progress(START, unannounced);
        backoff
    }

    #[test]
    fn sleep_grows_with_idleness_and_ends_at_the_deadline() {
        let backoff = after_progress(true);
        let sleep = |idle, deadline| backoff.sleep_time(START + idle, deadline);
        assert_eq!(sleep(1000, None), 0);
        assert_eq!(sleep(800_000, None), 200_000);
        assert_eq!(sleep(START, None), LONGEST_SLEEP_NS);
        assert_eq!(sleep(START, Some(2 * START + 300_000)), 300_000);
        assert_eq!(sleep(START, Some(START)), 0);
    }

    #[test]
    fn a_millisecond_between_launches_takes_three_polls() {
        let backoff = after_progress(false);
        let next = |&now: &u64| Some(now + backoff.sleep_time(now, None));
        let polls = std::iter::successors(Some(START + SPIN_NS), next);
        assert_eq!(polls.take_while(|&now| now < START + 1_000_000).count(), 3);
    }
}
