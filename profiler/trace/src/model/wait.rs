//! Says what each synchronising call waited for.
//!
//! A wait for an event is a wait for the event's latest record, which another thread may have made.
//! Threads' chunks overlap in time, so these calls are put in order before they are matched.

use std::collections::BTreeMap;
use std::io;

use rocscope_format::{Call, Role};
use rustc_hash::FxHashMap;

use super::{Activity, Detail, EventRecord, Wait};

/// How many calls wait to be put in order, and how many events are remembered.
const MAX_HELD: usize = 1 << 18;

struct Held {
    call: Call<'static>,
    end: u64,
    unfinished: bool,
}

#[derive(Default)]
pub struct Waits {
    /// By start and correlation id.
    held: BTreeMap<(u64, u64), Held>,
    records: FxHashMap<u64, EventRecord>,
    /// `records` as it was when it last filled up.
    older_records: FxHashMap<u64, EventRecord>,
}

impl Waits {
    #[inline]
    pub fn add(
        &mut self,
        activity: &Activity,
        visit: &mut impl FnMut(&Activity) -> io::Result<()>,
    ) -> io::Result<()> {
        let Detail::Call(&call) = activity.detail else {
            return Ok(());
        };
        if call.role == Role::Other || activity.launches() {
            return Ok(());
        }
        let (end, unfinished) = (activity.end, activity.unfinished);
        let call = Call {
            arguments: &[],
            strings: &[],
            result: &[],
            ..call
        };
        self.held.insert(
            (activity.start, call.id),
            Held {
                call,
                end,
                unfinished,
            },
        );
        self.release(MAX_HELD, visit)
    }

    pub fn finish(mut self, visit: &mut impl FnMut(&Activity) -> io::Result<()>) -> io::Result<()> {
        self.release(0, visit)
    }

    fn release(
        &mut self,
        keep: usize,
        visit: &mut impl FnMut(&Activity) -> io::Result<()>,
    ) -> io::Result<()> {
        while self.held.len() > keep
            && let Some((
                (start, _),
                Held {
                    call,
                    end,
                    unfinished,
                },
            )) = self.held.pop_first()
        {
            let record = self.records.get(&call.event);
            let record = record.or(self.older_records.get(&call.event)).copied();
            // The names are Kineto's, which trace analysers look for.
            let (name, wait) = match call.role {
                Role::WaitDevice => ("Context Sync", Wait::Device),
                Role::WaitStream => ("Stream Sync", Wait::Stream(call.stream)),
                Role::WaitEvent => (
                    "Event Sync",
                    Wait::Event {
                        waiter: None,
                        record,
                    },
                ),
                Role::StreamWaitsForEvent => {
                    let waiter = Some(call.stream);
                    ("Stream Wait Event", Wait::Event { waiter, record })
                }
                _ => {
                    self.remember(&call);
                    continue;
                }
            };
            visit(&Activity {
                name,
                start,
                end,
                thread: call.thread,
                correlation: call.id,
                unfinished,
                place: None,
                detail: Detail::Wait(wait),
            })?;
        }
        Ok(())
    }

    fn remember(&mut self, call: &Call) {
        if self.records.len() >= MAX_HELD {
            self.older_records = std::mem::take(&mut self.records);
        }
        let record = EventRecord {
            stream: call.stream,
            call: call.id,
        };
        self.records.insert(call.event, record);
    }
}

impl Wait {
    /// Such as `stream 2`.
    pub fn describe(self) -> String {
        match self {
            Self::Device => "the device".into(),
            Self::Stream(stream) => format!("stream {stream}"),
            Self::Event { record: None, .. } => "an event".into(),
            Self::Event {
                record: Some(record),
                ..
            } => format!("an event on stream {}", record.stream),
        }
    }
}
