//! Processes on one clock.

use std::cell::{Cell, RefCell};
use std::io;
use std::ops::RangeInclusive;

use crate::{Identity, Input, Problem, Process, Source, View, clock, mask_arguments};

/// How far the readers of a trace are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    pub done: u64,
    pub total: u64,
}

/// What the latest pass over each process found in the view.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub activities: u64,
    /// Those of them that had not ended.
    pub unfinished: u64,
    pub samples: u64,
}

/// A source as a part of a trace.
pub(crate) struct Member {
    pub source: Box<dyn Source>,
    /// The source's, on the trace's clock and without secrets.
    pub identity: Identity,
    /// Added to the source's times.
    pub shift: u64,
    pub counts: Cell<Counts>,
    read_error: RefCell<Option<io::Error>>,
}

impl Member {
    /// A source that stops being readable is reported, and readers go on without its rest.
    pub fn note<T>(&self, result: io::Result<T>) -> Option<T> {
        result
            .map_err(|error| self.read_error.replace(Some(error)))
            .ok()
    }
}

pub struct Trace<'a> {
    pub view: &'a View,
    /// The moment from which the selection counts.
    pub origin: u64,
    /// The times that the selection covers.
    pub span: RangeInclusive<u64>,
    pub(crate) members: Vec<Member>,
    unopened: Vec<Problem>,
    progress: Cell<Progress>,
    step_end: Cell<u64>,
    report_progress: &'a dyn Fn(Progress),
}

impl<'a> Trace<'a> {
    pub fn new(
        Input {
            mut sources,
            problems,
        }: Input,
        view: &'a View,
    ) -> Self {
        sources.sort_by_key(|source| (source.identity().rank, source.identity().start));
        let (epoch, shifts) = clock::align(sources.iter().map(|source| source.identity()));
        let member = |(source, shift): (Box<dyn Source>, u64)| {
            let own = source.identity();
            let identity = Identity {
                command: mask_arguments(&own.command),
                start: own.start.saturating_add(shift),
                end: own.end.saturating_add(shift),
                epoch: own.epoch.map(|_| epoch),
                ..own.clone()
            };
            Member {
                source,
                identity,
                shift,
                counts: Cell::default(),
                read_error: RefCell::default(),
            }
        };
        let mut members: Vec<_> = sources.into_iter().zip(shifts).map(member).collect();

        let selection = &view.selection;
        let earliest = members
            .iter()
            .map(|it| it.identity.start)
            .min()
            .unwrap_or(0);
        let after_origin = |offset: u64| match selection.origin {
            Some(origin) => origin.saturating_add(offset).saturating_sub(epoch),
            None => earliest.saturating_add(offset),
        };
        members.retain(|member| {
            let rank = member.identity.rank.unwrap_or(0);
            selection.ranks.is_empty() || selection.ranks.iter().any(|it| it.contains(&rank))
        });
        Self {
            view,
            origin: after_origin(0).min(earliest),
            span: selection.from.map_or(0, after_origin)
                ..=selection.to.map_or(u64::MAX, after_origin),
            members,
            unopened: problems,
            progress: Cell::default(),
            step_end: Cell::new(0),
            report_progress: &|_| (),
        }
    }

    /// In order of rank, and then of start.
    pub fn identities(&self) -> impl ExactSizeIterator<Item = &Identity> {
        self.members.iter().map(|member| &member.identity)
    }

    /// Loads each process's tables in turn, in the order of [`Self::identities`].
    pub fn processes(&self) -> impl Iterator<Item = Process<'_>> {
        (0..self.members.len()).map(|index| Process::load(self, index))
    }

    pub fn counts(&self) -> Counts {
        let counts = self.members.iter().map(|member| member.counts.get());
        counts.fold(Counts::default(), |all, it| Counts {
            activities: all.activities + it.activities,
            unfinished: all.unfinished + it.unfinished,
            samples: all.samples + it.samples,
        })
    }

    /// What was lost or found unreadable so far. Damage shows once it has been read.
    pub fn problems(&self) -> Vec<Problem> {
        let mut problems = self.unopened.clone();
        for Member {
            source, read_error, ..
        } in &self.members
        {
            problems.extend(source.problems());
            problems.extend(
                read_error
                    .borrow()
                    .iter()
                    .map(|it| Problem::unreadable(source.path(), it)),
            );
        }
        problems
    }

    /// Has `report` told of the progress of [`Self::step`]s that count for `passes` in all.
    pub fn with_progress(mut self, passes: u64, report: &'a dyn Fn(Progress)) -> Self {
        self.progress.set(Progress {
            done: 0,
            total: passes * self.size(),
        });
        self.report_progress = report;
        self
    }

    /// Runs a step that counts for `passes` over the trace, however many it makes.
    pub fn step<T>(&self, passes: u64, work: impl FnOnce() -> T) -> T {
        self.step_end
            .set(self.progress.get().done + passes * self.size());
        let result = work();
        self.advance(u64::MAX);
        result
    }

    /// Each process's [`Source::size`], in the order of [`Self::identities`].
    pub fn sizes(&self) -> impl Iterator<Item = u64> {
        self.members.iter().map(|member| member.source.size())
    }

    fn size(&self) -> u64 {
        self.sizes().sum()
    }

    pub(crate) fn advance(&self, amount: u64) {
        let mut progress = self.progress.get();
        progress.done = progress
            .done
            .saturating_add(amount)
            .min(self.step_end.get());
        self.progress.set(progress);
        (self.report_progress)(progress);
    }
}
