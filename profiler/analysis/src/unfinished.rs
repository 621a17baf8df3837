//! What had not ended: the work that was running, what was queued behind it, and who waited for it.

use std::collections::BTreeMap;

use rocscope_model::{Activity, Detail, Place, Role, State, clip};

use crate::catalog::Catalog;
use crate::rows::CallClass;
use crate::{
    MAX_ROWS, NameCount, OpenActivity, RunningWork, Span, Subject, Unfinished, keep_largest,
};

const MAX_NAME: usize = 4096;

#[derive(Default)]
struct Waiters {
    count: u64,
    listed: Vec<OpenActivity>,
}

/// Gathers one process's unfinished activities, which come in any order after the finished ones.
#[derive(Default)]
pub struct UnfinishedSurvey {
    count: u64,
    running: Vec<(Place, RunningWork)>,
    /// How many of each name.
    queued: BTreeMap<Place, BTreeMap<String, u64>>,
    /// By the stream that they wait for. `None` is the device, or an event.
    waiters: BTreeMap<Option<u64>, Waiters>,
    on_host: Vec<OpenActivity>,
}

impl UnfinishedSurvey {
    pub fn add(&mut self, subject: Subject, activity: &Activity, catalog: &mut Catalog) {
        self.count += 1;
        let (process, name) = (subject.process, clip(activity.name, MAX_NAME).into_owned());
        let device = activity.place().map(|place| place.device);
        let location = subject.location(
            device,
            activity.thread,
            Span::new(activity.start, activity.end),
        );
        let within_process = |place: String| format!("{}, {place}", process.identity.label());
        if let Some(&rocscope_model::Work { place, .. }) = activity.work() {
            if activity.state == State::Queued {
                *self
                    .queued
                    .entry(place)
                    .or_default()
                    .entry(name)
                    .or_default() += 1;
                return;
            }
            let line = place.grouped(process.view.group_by_queue).label();
            let work = RunningWork {
                name,
                place: within_process(format!("{}, {line}", process.device_title(place.device))),
                location,
                longest_finished_ns: catalog.kernels.entry(activity.name).1.own_longest,
                queued_count: 0,
                queued: Vec::new(),
                waiter_count: 0,
                waiters: Vec::new(),
            };
            self.running.push((place, work));
            if self.running.len() > 2 * MAX_ROWS {
                keep_largest(&mut self.running, MAX_ROWS, |it| {
                    it.1.location.span.duration()
                });
            }
        } else if device.is_none() {
            let open = OpenActivity {
                name,
                kind: activity.kind().info().label,
                place: within_process(process.thread_label(activity.thread)),
                location,
            };
            let list = match awaited_stream(activity, catalog) {
                Some(stream) => {
                    let waiters = self.waiters.entry(stream).or_default();
                    waiters.count += 1;
                    &mut waiters.listed
                }
                None => &mut self.on_host,
            };
            list.extend((list.len() < MAX_ROWS).then_some(open));
        }
    }

    pub fn finish(mut self, all: &mut Unfinished) {
        keep_largest(&mut self.running, MAX_ROWS, |it| {
            it.1.location.span.duration()
        });
        for (place, names) in self.queued {
            let same = |a: Option<u64>, b: Option<u64>| a.is_some() && a == b;
            let distance = |ahead: Place| {
                let is_elsewhere = ahead.device != place.device;
                (
                    is_elsewhere,
                    !same(ahead.stream, place.stream),
                    !same(ahead.queue, place.queue),
                )
            };
            let Some((_, ahead)) = self.running.iter_mut().min_by_key(|it| distance(it.0)) else {
                continue;
            };
            for (name, count) in names {
                ahead.queued_count += count;
                match ahead
                    .queued
                    .iter_mut()
                    .take(MAX_ROWS)
                    .find(|it| it.name == name)
                {
                    Some(known) => known.count += count,
                    None => ahead.queued.push(NameCount { name, count }),
                }
            }
        }
        for (stream, waiters) in self.waiters {
            // A stream with no running work of its own is held up by another's.
            let has_own = stream.is_some() && self.running.iter().any(|it| it.0.stream == stream);
            for (_, work) in self
                .running
                .iter_mut()
                .filter(|it| !has_own || it.0.stream == stream)
            {
                work.waiter_count += waiters.count;
                let room = MAX_ROWS - work.waiters.len();
                work.waiters
                    .extend(waiters.listed.iter().take(room).cloned());
            }
            if self.running.is_empty() {
                self.on_host.extend(waiters.listed);
            }
        }
        all.count += self.count;
        all.on_host.append(&mut self.on_host);
        for (_, mut work) in self.running {
            keep_largest(&mut work.queued, MAX_ROWS, |it| it.count);
            all.running.push(work);
        }
        all.put_in_order();
    }
}

/// For a call that waits for a GPU: the stream, if it is known.
fn awaited_stream(activity: &Activity, catalog: &mut Catalog) -> Option<Option<u64>> {
    let Detail::Call(call) = activity.detail else {
        return None;
    };
    match call.role {
        Role::WaitDevice | Role::WaitEvent => Some(None),
        Role::WaitStream | Role::Copy | Role::Fill | Role::Launch => Some(call.stream),
        Role::StreamWaitsForEvent | Role::RecordEvent => None,
        Role::Other => {
            let class = catalog.calls.entry(activity.name).1.class_by_name;
            (call.parent == 0 && matches!(class, CallClass::Allocation | CallClass::Wait))
                .then_some(None)
        }
    }
}

impl Unfinished {
    fn put_in_order(&mut self) {
        keep_largest(&mut self.running, MAX_ROWS, |it| {
            it.location.span.duration()
        });
        keep_largest(&mut self.on_host, MAX_ROWS, |it| {
            it.location.span.duration()
        });
    }
}
