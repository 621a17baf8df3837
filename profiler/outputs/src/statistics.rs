//! Counts and durations, by domain and name.

use std::cmp::Reverse;

use rocscope_analysis::Durations;
use rocscope_model::{Activity, Kind, NameMap, Process, State, Trace, TraceDomain, clip};

pub struct Row<'a> {
    pub name: &'a str,
    pub domain: TraceDomain,
    pub durations: Durations,
}

/// Orders `rows` by falling total, and returns their sum.
pub fn rank(rows: &mut [Row]) -> Durations {
    rows.sort_by_key(|row| (Reverse(row.durations.sum), row.name));
    let mut total = Durations::default();
    rows.iter().for_each(|row| total.merge(&row.durations));
    total
}

/// Something that had begun and not ended.
pub struct Unfinished {
    pub name: String,
    pub kind: Kind,
    pub state: State,
    /// Such as `train.py (rank 3), GPU 0 (gfx942), Stream 1`.
    pub location: String,
    /// How long it had been running, or queued.
    pub duration: u64,
}

/// Some of the unfinished activities, and how many there are.
#[derive(Default)]
pub struct UnfinishedList {
    /// GPU work that was running, what was going on elsewhere, and queued work: none crowds out another.
    groups: [Vec<Unfinished>; 3],
    pub count: u64,
}

impl UnfinishedList {
    const MAX: [usize; 3] = [100, 100, 20];

    pub fn add(&mut self, process: &Process, activity: &Activity) {
        self.count += 1;
        let group = match activity.state {
            State::Queued => 2,
            State::Running | State::Finished => usize::from(activity.work().is_none()),
        };
        if self.groups[group].len() == Self::MAX[group] {
            return;
        }
        let line = match process.place(activity) {
            Some(place) => format!("{}, {}", process.device_title(place.device), place.label()),
            None => process.thread_label(activity.thread),
        };
        self.groups[group].push(Unfinished {
            name: clip(activity.name, 1000).into_owned(),
            kind: activity.kind(),
            state: activity.state,
            location: format!("{}, {line}", process.identity.label()),
            duration: activity.end - activity.since(),
        });
    }

    pub fn listed(&self) -> impl Iterator<Item = &Unfinished> {
        self.groups.iter().flatten()
    }
}

/// Unfinished activities have no duration yet, so they are listed and not counted.
#[derive(Default)]
pub struct Statistics {
    domains: [NameMap<Durations>; TraceDomain::ALL.len()],
    pub unfinished: UnfinishedList,
}

impl Statistics {
    pub fn of(trace: &Trace) -> Self {
        let mut statistics = Self::default();
        for process in trace.processes() {
            let counted = process.activities(|activity| {
                statistics.add(&process, activity);
                Ok(())
            });
            counted.expect("counting has no errors to return");
        }
        statistics
    }

    #[inline]
    pub fn add(&mut self, process: &Process, activity: &Activity) {
        let Some(domain) = activity.domain() else {
            return;
        };
        if !activity.is_finished() {
            return self.unfinished.add(process, activity);
        }
        let add = |durations: &mut Durations| durations.add(activity.duration());
        self.domains[domain as usize].update(activity.name, |_| Durations::default(), add);
    }

    /// In no order.
    pub fn rows(&self, domain: TraceDomain) -> impl Iterator<Item = Row<'_>> {
        let names = self.domains[domain as usize].iter();
        names.map(move |(name, &durations)| Row {
            name,
            domain,
            durations,
        })
    }

    /// Those that have rows.
    pub fn domains(&self) -> impl Iterator<Item = TraceDomain> {
        TraceDomain::ALL
            .into_iter()
            .filter(|&domain| self.rows(domain).next().is_some())
    }
}

/// As C's `%.*e`, whose exponent has a sign and two digits.
pub fn scientific(value: f64, decimals: usize) -> String {
    let text = format!("{value:.decimals$e}");
    let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    format!("{mantissa}e{:+03}", exponent.parse::<i32>().unwrap_or(0))
}
