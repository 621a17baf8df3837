//! Tells which of the GPU work that never ended was running, and since when.
//!
//! A recording knows only when such work was queued. The oldest of each queue was running, from the moment
//! at which the work before it ended. The rest was waiting behind it.

use std::io;

use rocscope_format::{Record, Recording, Section};
use rustc_hash::FxHashMap;

/// What runs one piece of work after another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Sequence {
    /// A device and one of its queues.
    Queue(u64, u64),
    /// A graph's kernels share a stream and still overlap, so a stream orders only copies with other work.
    CopiesOf(u64),
    KernelsOf(u64),
}

/// Orders work by its launch: when it was queued, and a dispatch's id.
type Age = (u64, u64);

struct Entry {
    age: Age,
    /// The sequences that it is a part of, and those whose older work it waits for.
    joins: [Option<Sequence>; 2],
    follows: [Option<Sequence>; 2],
}

fn entry(record: &Record) -> Option<Entry> {
    // Work that does not come from HIP has stream 0 too, and waits for no other.
    let stream = |stream, launch| (stream != 0 || launch != 0).then_some(stream);
    if let Record::Dispatch(it) = record {
        let (queue, stream) = (
            Some(Sequence::Queue(it.agent, it.queue)),
            stream(it.stream, it.launch),
        );
        Some(Entry {
            age: (it.enqueued, it.id),
            joins: [queue, stream.map(Sequence::KernelsOf)],
            follows: [queue, stream.map(Sequence::CopiesOf)],
        })
    } else if let Record::MemoryCopy(it) = record {
        let stream = stream(it.stream, it.launch);
        Some(Entry {
            age: (it.enqueued, 0),
            joins: [stream.map(Sequence::CopiesOf), None],
            follows: [
                stream.map(Sequence::CopiesOf),
                stream.map(Sequence::KernelsOf),
            ],
        })
    } else {
        None
    }
}

#[derive(Clone, Default)]
pub struct Backlog {
    /// The oldest unfinished work of each sequence.
    oldest: FxHashMap<Sequence, Age>,
    /// The latest end of finished work in each sequence that unfinished work follows.
    free_from: FxHashMap<Sequence, u64>,
}

impl Backlog {
    pub fn read(recording: &Recording) -> io::Result<Self> {
        let mut backlog = Self::default();
        recording.for_each(Section::Open, |record| {
            let Some(Entry {
                age,
                joins,
                follows,
            }) = entry(&record)
            else {
                return;
            };
            for sequence in joins.into_iter().flatten() {
                let oldest = backlog.oldest.entry(sequence).or_insert(age);
                *oldest = age.min(*oldest);
            }
            backlog
                .free_from
                .extend(follows.into_iter().flatten().map(|sequence| (sequence, 0)));
        })?;
        Ok(backlog)
    }

    /// Notes that finished work ran until `end`.
    #[inline]
    pub fn add_finished(&mut self, record: &Record, end: u64) {
        if !self.free_from.is_empty()
            && let Some(Entry { age, joins, .. }) = entry(record)
        {
            for sequence in joins.iter().flatten() {
                let is_older = self.oldest.get(sequence).is_none_or(|&oldest| age < oldest);
                if let Some(free_from) = self.free_from.get_mut(sequence).filter(|_| is_older) {
                    *free_from = end.max(*free_from);
                }
            }
        }
    }

    /// The earliest moment at which unfinished work could have started. `None` if it was still waiting.
    pub fn start(&self, record: &Record) -> Option<u64> {
        let Entry { age, follows, .. } = entry(record)?;
        follows.iter().flatten().try_fold(age.0, |start, sequence| {
            let is_first = self
                .oldest
                .get(sequence)
                .is_none_or(|&oldest| age <= oldest);
            is_first.then(|| start.max(self.free_from.get(sequence).copied().unwrap_or(0)))
        })
    }
}
