//! The report's figures: the costliest names, busy and idle time, launch delays and the slowest ranks.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;

use rocscope_model::{
    Activity, Detail, NameMap, Process, RangeKind, Trace, Utilization, UtilizationMeter, clip,
};

use super::MAX_NAME;
use crate::statistics::{Durations, UnfinishedList};
use crate::support::text::{Json, Put, With, array, object, put};

const TOP_ROWS: usize = 200;

#[derive(Clone, Copy, Default)]
struct Totals {
    durations: Durations,
    /// For GPU work the sum of its launch delays, and for ranges that of their GPU work.
    gpu: u64,
    /// For GPU work: how many of its delays are known.
    delays: u64,
    /// For ranges: how many processes have them, and the largest of their totals with whose it is.
    processes: u64,
    slowest: (u64, usize),
}

fn update(names: &mut NameMap<Totals>, name: &str, change: impl FnOnce(&mut Totals)) {
    names.update(&clip(name, MAX_NAME), |_| Totals::default(), change);
}

/// What is gathered for one process before it joins the tables.
pub struct ProcessTotals {
    ranges: NameMap<Totals>,
    pub meter: UtilizationMeter,
}

impl ProcessTotals {
    pub fn new(process: &Process, scratch_folder: PathBuf) -> Self {
        Self {
            ranges: NameMap::default(),
            meter: UtilizationMeter::new(process, scratch_folder),
        }
    }
}

#[derive(Default)]
pub struct Figures {
    events: u64,
    overhead: u64,
    work: NameMap<Totals>,
    calls: NameMap<Totals>,
    ranges: NameMap<Totals>,
    /// What to call each process in the table of ranges.
    processes: Vec<String>,
    gpus: Vec<(String, Utilization)>,
    /// Launch delays that share their five leading bits: the longest, and how many.
    delays: BTreeMap<u64, [u64; 2]>,
    unfinished: UnfinishedList,
}

impl Figures {
    #[inline]
    pub fn add(&mut self, totals: &mut ProcessTotals, process: &Process, activity: &Activity) {
        let (name, duration, is_recorded) = (
            activity.name,
            activity.duration(),
            activity.domain().is_some(),
        );
        self.events += u64::from(is_recorded);
        if !activity.is_finished() {
            if is_recorded {
                self.unfinished.add(process, activity);
            }
            return;
        }
        match activity.detail {
            Detail::Range(RangeKind::Thread | RangeKind::Process) => {
                update(&mut totals.ranges, name, |it| it.durations.add(duration))
            }
            Detail::Projection(projection) => update(&mut totals.ranges, name, |it| {
                it.gpu = it.gpu.saturating_add(projection.busy)
            }),
            Detail::Call(_) => update(&mut self.calls, name, |it| it.durations.add(duration)),
            Detail::Overhead => self.overhead = self.overhead.saturating_add(duration),
            Detail::Kernel(..) | Detail::Copy(..) | Detail::Fill(..) => self.add_work(activity),
            Detail::Range(RangeKind::Mark)
            | Detail::GraphLaunch(_)
            | Detail::Allocation(_)
            | Detail::Barrier(_)
            | Detail::DriverEvent(_)
            | Detail::Window
            | Detail::Wait(_) => {}
        }
    }

    fn add_work(&mut self, activity: &Activity) {
        let delay = activity.launch_delay();
        update(&mut self.work, activity.name, |it| {
            it.durations.add(activity.duration());
            it.gpu = it.gpu.saturating_add(delay.unwrap_or(0));
            it.delays += u64::from(delay.is_some());
        });
        if let Some(delay) = delay {
            let coarseness = delay.max(1).ilog2().saturating_sub(4);
            let [longest, count] = self
                .delays
                .entry(delay >> coarseness << coarseness)
                .or_default();
            (*longest, *count) = (delay.max(*longest), *count + 1);
        }
    }

    pub fn end_process(&mut self, totals: ProcessTotals, process: &Process) -> io::Result<()> {
        let identity = process.identity;
        let who = identity
            .rank
            .map_or(format!("pid {}", identity.pid), |rank| {
                format!("rank {rank}")
            });
        for (name, own) in totals
            .ranges
            .iter()
            .filter(|(_, own)| own.durations.count > 0)
        {
            update(&mut self.ranges, name, |all| {
                all.durations.merge(&own.durations);
                all.gpu = all.gpu.saturating_add(own.gpu);
                if all.processes == 0 || own.durations.sum > all.slowest.0 {
                    all.slowest = (own.durations.sum, self.processes.len());
                }
                all.processes += 1;
            });
        }
        let label = |device| format!("{}, {who}", process.device_title(device));
        self.gpus.extend(
            totals
                .meter
                .finish()?
                .into_iter()
                .map(|(device, used)| (label(device), used)),
        );
        self.processes.push(who);
        Ok(())
    }

    pub fn put(&self, out: &mut Vec<u8>, trace: &Trace, notices: &[String]) {
        let command = trace
            .identities()
            .next()
            .map(|it| it.command.join(" "))
            .unwrap_or_default();
        let gpus = self.gpus.iter().map(|(name, used)| {
            object! {
                name: Json(name),
                busy: used.busy,
                idle: used.idle,
            }
        });
        let unfinished = self.unfinished.listed().map(|it| {
            object! {
                name: Json(&it.name),
                kind: Json(it.kind.info().label),
                state: Json(it.state.name()),
                location: Json(&it.location),
                duration: it.duration,
            }
        });
        let tables = object! {
            command: Json(&clip(&command, MAX_NAME)),
            events: self.events,
            overhead: self.overhead,
            notices: array(notices.iter().map(|notice| Json(notice))),
            gpus: array(gpus),
            delays: array(self.delays.values().copied().map(array)),
            work: self.top(&self.work),
            calls: self.top(&self.calls),
            ranges: self.top(&self.ranges),
            unfinished: array(unfinished),
            unfinishedCount: self.unfinished.count,
        };
        put!(out, ",\n[\"tables\",", tables, "]");
    }

    fn top(&self, names: &NameMap<Totals>) -> impl Put {
        With(move |out: &mut Vec<u8>| {
            let mut rows: Vec<_> = names.iter().collect();
            rows.sort_unstable_by_key(|(name, it)| (Reverse(it.durations.sum), *name));
            let total = rows.iter().fold(0u64, |total, (_, it)| {
                total.saturating_add(it.durations.sum)
            });
            let top = rows.iter().take(TOP_ROWS).map(|(name, it)| {
                object! {
                    name: Json(name),
                    count: it.durations.count,
                    total: it.durations.sum,
                    max: it.durations.max,
                    gpu: it.gpu,
                    delays: it.delays,
                    processes: it.processes,
                    slowest: Json(&self.processes[it.slowest.1]),
                    slowestTotal: it.slowest.0,
                }
            });
            put!(
                out,
                object! { total: total, names: rows.len(), rows: array(top) }
            );
        })
    }
}
