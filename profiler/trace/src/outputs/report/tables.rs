//! The report's figures: the costliest names, busy and idle time, launch delays and the slowest ranks.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;

use super::MAX_NAME;
use crate::model::{Activity, Category, Detail, Process, Trace};
use crate::outputs::describe::{array, object};
use crate::outputs::statistics::{Durations, UnfinishedList};
use crate::support::names::Names;
use crate::support::sorter::Sorter;
use crate::support::text::{Json, Put, With, clip, put};

const TOP_ROWS: usize = 200;

#[derive(Clone, Copy, Default)]
struct Figures {
    durations: Durations,
    /// For GPU work the sum of its launch delays, and for ranges that of their GPU work.
    gpu: u64,
    /// For ranges: how many processes have them, and the largest of their totals with whose it is.
    processes: u64,
    slowest: (u64, usize),
}

fn figures(names: &mut Names<Figures>, name: &str, change: impl FnOnce(&mut Figures)) {
    names.update(&clip(name, MAX_NAME), |_| Figures::default(), change);
}

/// What is gathered for one process before it joins the tables.
pub struct ProcessTotals {
    ranges: Names<Figures>,
    /// Each piece of GPU work's agent, start and end.
    work: Sorter<3>,
}

impl ProcessTotals {
    pub fn new(scratch_folder: PathBuf) -> Self {
        Self {
            ranges: Names::default(),
            work: Sorter::new(scratch_folder),
        }
    }
}

/// From a GPU's first work to its last.
struct Use {
    start: u64,
    end: u64,
    busy: u64,
}

#[derive(Default)]
pub struct Tables {
    events: u64,
    overhead: u64,
    work: Names<Figures>,
    calls: Names<Figures>,
    ranges: Names<Figures>,
    /// What to call each process in the table of ranges.
    processes: Vec<String>,
    gpus: Vec<(String, Use)>,
    /// Launch delays that share their five leading bits: the longest, and how many.
    delays: BTreeMap<u64, [u64; 2]>,
    unfinished: UnfinishedList,
}

impl Tables {
    #[inline]
    pub fn add(
        &mut self,
        totals: &mut ProcessTotals,
        process: &Process,
        activity: &Activity,
    ) -> io::Result<()> {
        let (name, duration) = (activity.name, activity.duration());
        self.events += u64::from(activity.domain().is_some());
        if activity.unfinished {
            if activity.domain().is_some() {
                self.unfinished.add(process, activity);
            }
            return Ok(());
        }
        match (activity.detail, activity.place) {
            (Detail::Range(_), _) if activity.category() != Category::Mark => {
                figures(&mut totals.ranges, name, |it| it.durations.add(duration));
            }
            (Detail::Projection { busy }, _) => {
                figures(&mut totals.ranges, name, |it| {
                    it.gpu = it.gpu.saturating_add(busy)
                });
            }
            (Detail::Call(_), _) => figures(&mut self.calls, name, |it| it.durations.add(duration)),
            (Detail::Overhead, _) => self.overhead = self.overhead.saturating_add(duration),
            (Detail::Kernel(..) | Detail::Copy(_), Some(place)) => {
                let delay = activity.launch_delay();
                figures(&mut self.work, name, |it| {
                    it.durations.add(duration);
                    it.gpu = it.gpu.saturating_add(delay.unwrap_or(0));
                });
                if let Some(delay) = delay {
                    let coarseness = delay.max(1).ilog2().saturating_sub(4);
                    let [longest, count] = self
                        .delays
                        .entry(delay >> coarseness << coarseness)
                        .or_default();
                    (*longest, *count) = (delay.max(*longest), *count + 1);
                }
                totals
                    .work
                    .push([place.agent, activity.start, activity.end])?;
            }
            _ => {}
        }
        Ok(())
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
            figures(&mut self.ranges, name, |all| {
                all.durations.merge(&own.durations);
                all.gpu = all.gpu.saturating_add(own.gpu);
                if all.processes == 0 || own.durations.sum > all.slowest.0 {
                    all.slowest = (own.durations.sum, self.processes.len());
                }
                all.processes += 1;
            });
        }
        // Work that overlaps counts once.
        let mut uses = BTreeMap::new();
        totals.work.drain(|[agent, start, end]| {
            let used = uses.entry(agent).or_insert(Use {
                start,
                end: start,
                busy: 0,
            });
            used.busy += end.saturating_sub(start.max(used.end));
            used.end = used.end.max(end);
            Ok(())
        })?;
        let label = |agent| format!("{}, {who}", process.device_label(agent));
        self.gpus
            .extend(uses.into_iter().map(|(agent, used)| (label(agent), used)));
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
                idle: used.end - used.start - used.busy,
            }
        });
        let unfinished = self.unfinished.first.iter().map(|it| {
            object! {
                name: Json(&it.name),
                category: Json(it.category.name()),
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

    fn top(&self, names: &Names<Figures>) -> impl Put {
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
