//! Work that the GPU has been given, and that somebody is waiting to hear of.

use crate::copies::MemoryCopy;
use crate::dispatch::Packet;
use crate::losses::Loss;
use rocscope_hsa::Interval;
use rocscope_sdk_core::Audience;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

static ERA: AtomicU32 = AtomicU32::new(0);

/// Separates the work so far, whose era is at most the result, from all later work.
pub fn end_era() -> u32 {
    ERA.fetch_add(1, Relaxed)
}

/// Dropping it may write a retirement record, so it must not be dropped under a lock.
pub struct Work {
    pub subject: Subject,
    pub era: u32,
}

#[expect(clippy::large_enum_variant, reason = "a dispatch must not allocate")]
pub enum Subject {
    Packet(Packet),
    /// The copies that one signal stands for.
    Copies(Vec<MemoryCopy>),
}

/// Work that has ended, with its times in nanoseconds or the reason why it has none.
pub type Finished = (Work, Result<Interval, Loss>);

impl Work {
    #[inline]
    pub fn new(subject: Subject) -> Self {
        Self {
            subject,
            era: ERA.load(Relaxed),
        }
    }

    /// One for each record that this will give.
    pub fn audiences(&self) -> impl Iterator<Item = Audience> {
        let (packet, copies) = match &self.subject {
            Subject::Packet(packet) => (packet.event.as_ref(), &[][..]),
            Subject::Copies(copies) => (None, &copies[..]),
        };
        let events = packet
            .into_iter()
            .chain(copies.iter().map(|copy| &copy.event));
        events.map(|event| event.audience())
    }

    #[inline]
    pub fn deliver(&mut self, outcome: Result<Interval, Loss>) {
        match (outcome, &mut self.subject) {
            (Err(loss), _) => self.lose(loss),
            (Ok(times), Subject::Packet(packet)) => packet.complete(times),
            (Ok(times), Subject::Copies(copies)) => {
                copies.iter_mut().for_each(|copy| copy.complete(times));
            }
        }
    }

    #[cold]
    pub fn lose(&self, loss: Loss) {
        self.audiences().for_each(|audience| audience.count_lost(1));
        loss.count(self.audiences().count().max(1) as u64);
    }
}
