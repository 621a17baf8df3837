//! The activity model: what happened in which process, as every output sees it.
//!
//! A [`Trace`] holds no events. An output asks it for one [`Process`] after another, and streams that
//! process's [`Activity`]s as often as it needs, so memory does not depend on the length of the run.

mod activity;
mod agent;
pub mod arguments;
mod clock;
mod kernel;
mod process;
mod projection;
mod stream;
mod wait;

use std::cell::{Cell, RefCell};
use std::io;
use std::path::{Path, PathBuf};

use rocscope_format::Recording;

pub use activity::*;
pub use agent::Agent;
pub use kernel::{Kernel, KernelRole, demangle};
pub use process::{Identity, Process};

use crate::{Options, Outcome, Problem, Progress};

/// One recording, and what the passes over it have found.
struct Source {
    recording: Recording,
    identity: Identity,
    /// Added to its times, to put them on the trace's clock.
    shift: u64,
    activities: Cell<u64>,
    unfinished: Cell<u64>,
    read_error: RefCell<Option<io::Error>>,
}

pub struct Trace<'a> {
    pub options: &'a Options,
    /// The earliest start of a process, and the first and last moment that the selection covers.
    pub origin: u64,
    pub start: u64,
    pub end: u64,
    sources: Vec<Source>,
    progress: Cell<Progress>,
    report_progress: &'a dyn Fn(Progress),
}

impl<'a> Trace<'a> {
    /// Opens the recordings, in order of rank. Those that cannot be opened become `problems`.
    pub fn open(
        paths: &[PathBuf],
        options: &'a Options,
        report_progress: &'a dyn Fn(Progress),
        problems: &mut Vec<Problem>,
    ) -> Self {
        let mut sources = Vec::new();
        for path in paths {
            match Source::open(path) {
                Ok(source) => sources.push(source),
                Err(error) => problems.push(unreadable(path, error)),
            }
        }
        sources.sort_by_key(|source| (source.identity.rank, source.identity.start));
        let shifts = clock::shifts(sources.iter().map(|source| &source.identity));
        for (source, shift) in sources.iter_mut().zip(shifts) {
            source.shift = shift;
            source.identity.start = source.identity.start.saturating_add(shift);
            source.identity.end = source.identity.end.saturating_add(shift);
        }

        let identities = || sources.iter().map(|source| &source.identity);
        let origin = identities().map(|it| it.start).min().unwrap_or(0);
        let selection = &options.selection;
        let start = selection.from.map_or(0, |it| origin.saturating_add(it));
        let end = selection
            .to
            .map_or(u64::MAX, |it| origin.saturating_add(it));
        sources.retain(|source| {
            let rank = source.identity.rank.unwrap_or(0);
            selection.ranks.is_empty() || selection.ranks.iter().any(|it| it.contains(&rank))
        });
        Self {
            options,
            origin,
            start,
            end,
            sources,
            progress: Cell::new(Progress { done: 0, total: 0 }),
            report_progress,
        }
    }

    pub fn identities(&self) -> impl ExactSizeIterator<Item = &Identity> {
        self.sources.iter().map(|source| &source.identity)
    }

    /// Loads each process's tables in turn.
    pub fn processes(&self) -> impl Iterator<Item = Process<'_>> {
        (0..self.sources.len()).map(|index| Process::load(self, index))
    }

    /// Says how many passes over the trace all steps together count for.
    pub fn expect_passes(&self, passes: u64) {
        let total = passes * self.event_bytes();
        self.progress.set(Progress { done: 0, total });
    }

    /// Runs a step that counts for `passes`, however many it makes.
    pub fn step<T>(&self, passes: u64, work: impl FnOnce() -> T) -> T {
        let goal = self.progress.get().done + passes * self.event_bytes();
        let result = work();
        self.advance(goal.saturating_sub(self.progress.get().done));
        result
    }

    fn event_bytes(&self) -> u64 {
        self.sources.iter().map(Source::event_bytes).sum()
    }

    fn advance(&self, bytes: u64) {
        let mut progress = self.progress.get();
        progress.done += bytes;
        self.progress.set(progress);
        (self.report_progress)(progress);
    }

    /// What was lost or found unreadable so far.
    pub fn problems(&self) -> Vec<Problem> {
        let mut problems = Vec::new();
        for source in &self.sources {
            let path = source.recording.path();
            let damage = source.recording.damage();
            problems.extend(damage.iter().map(|damage| unreadable(path, damage)));
            problems.extend(
                source
                    .read_error
                    .borrow()
                    .iter()
                    .map(|it| unreadable(path, it)),
            );
            let records = source.recording.summary().lost_events;
            if records > 0 {
                let recording = path.to_owned();
                problems.push(Problem::Lost { recording, records });
            }
        }
        problems
    }

    pub fn conclude(self, outcome: &mut Outcome) {
        outcome.problems.extend(self.problems());
        for source in &self.sources {
            outcome.activities += source.activities.get();
            outcome.unfinished += source.unfinished.get();
        }
    }
}

fn unreadable(path: &Path, reason: impl ToString) -> Problem {
    Problem::Unreadable {
        recording: path.to_owned(),
        reason: reason.to_string(),
    }
}

impl Source {
    fn open(path: &Path) -> Result<Self, rocscope_format::OpenError> {
        let recording = Recording::open(path)?;
        Ok(Self {
            identity: Identity::read(&recording)?,
            recording,
            shift: 0,
            activities: Cell::new(0),
            unfinished: Cell::new(0),
            read_error: RefCell::new(None),
        })
    }

    fn event_bytes(&self) -> u64 {
        let chunks = stream::EVENT_SECTIONS.iter();
        let chunks = chunks.flat_map(|&section| self.recording.chunks(section));
        chunks.map(|chunk| chunk.bytes()).sum()
    }

    /// A recording that stops being readable is reported, and the outputs go on without its rest.
    fn note<T>(&self, result: io::Result<T>) -> Option<T> {
        result
            .map_err(|error| self.read_error.replace(Some(error)))
            .ok()
    }
}
