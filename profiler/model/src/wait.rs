//! Says what each synchronising call waited for.
//!
//! A wait for an event is a wait for the event's latest record, which another thread may have made.
//! Threads' events overlap in time, so these calls are put in order before they are matched.

use std::collections::BTreeMap;
use std::io;

use rustc_hash::FxHashMap;

use crate::{Activity, Detail, EventRecord, Role, State, Wait};

/// How many calls wait to be put in order, and how many events are remembered.
const MAX_HELD: usize = 1 << 18;

struct HeldCall {
    end: u64,
    thread: u32,
    range: u64,
    state: State,
    stack: u64,
    role: Role,
    stream: Option<u64>,
    event: u64,
}

#[derive(Default)]
pub struct Waits {
    /// By start and correlation id.
    held: BTreeMap<(u64, u64), HeldCall>,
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
        let Detail::Call(call) = activity.detail else {
            return Ok(());
        };
        if call.role == Role::Other || call.role.launches() {
            return Ok(());
        }
        let held = HeldCall {
            end: activity.end,
            thread: activity.thread,
            range: activity.range,
            state: activity.state,
            stack: activity.stack,
            role: call.role,
            stream: call.stream,
            event: call.event,
        };
        self.held
            .insert((activity.start, activity.correlation), held);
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
            && let Some(((start, correlation), call)) = self.held.pop_first()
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
                Role::StreamWaitsForEvent => (
                    "Stream Wait Event",
                    Wait::Event {
                        waiter: call.stream,
                        record,
                    },
                ),
                Role::RecordEvent => {
                    self.remember(
                        call.event,
                        EventRecord {
                            stream: call.stream,
                            call: correlation,
                        },
                    );
                    continue;
                }
                Role::Other | Role::Launch | Role::Copy | Role::Fill => continue,
            };
            visit(&Activity {
                thread: call.thread,
                correlation,
                range: call.range,
                state: call.state,
                stack: call.stack,
                ..Activity::new(name, start, call.end, Detail::Wait(&wait))
            })?;
        }
        Ok(())
    }

    fn remember(&mut self, event: u64, record: EventRecord) {
        if self.records.len() >= MAX_HELD {
            self.older_records = std::mem::take(&mut self.records);
        }
        if event != 0 {
            self.records.insert(event, record);
        }
    }
}
