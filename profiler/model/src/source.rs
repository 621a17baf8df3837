//! The interface between the model and whatever it is read from.

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::{Activity, Identity, Problem, Sample, StreamVisitor, Tables, recording};

/// One process of a recording, a database or another tool's trace. Times are on its own clock.
///
/// A trace may have thousands, so until it is loaded a source holds no tables and no open file.
pub trait Source {
    /// The file to name in messages.
    fn path(&self) -> &Path;

    fn identity(&self) -> &Identity;

    /// What one pass reports to [`Sink::advance`] in all.
    fn size(&self) -> u64;

    /// Reads the tables, and prepares for passes over the events. Each reader of the trace calls it.
    fn load(&self) -> io::Result<(Tables, Box<dyn EventStream + '_>)>;

    /// The ELF file of one of [`Tables::code_objects`], if the source has all of it.
    fn code_image(&self, _id: u64) -> io::Result<Option<Vec<u8>>> {
        Ok(None)
    }

    /// Gives the streams of each of [`Tables::thread_traces`] in turn, as far as it has them.
    fn thread_streams(&self, _visit: StreamVisitor) -> io::Result<()> {
        Ok(())
    }

    /// The losses and damage that were found so far.
    fn problems(&self) -> Vec<Problem> {
        Vec::new()
    }
}

/// The events of a loaded source.
pub trait EventStream {
    /// Gives `sink` every event, the same each time, and stops at its first error. `tables` are those
    /// that were loaded with it.
    ///
    /// Each thread's ranges and calls come in the order in which they ended, so inner ones before
    /// outer ones. Unfinished activities come last. Nothing else need be in order. The sink names a
    /// dispatch after its kernel, whatever name it has.
    fn read(&self, tables: &Tables, sink: &mut dyn Sink) -> io::Result<()>;

    /// The spans of time in which everything was recorded, in order and apart.
    fn recorded(&self) -> io::Result<Vec<Range<u64>>> {
        Ok(std::iter::once(0..u64::MAX).collect())
    }
}

/// What a source gives its events to.
pub trait Sink {
    fn activity(&mut self, activity: Activity) -> io::Result<()>;

    fn sample(&mut self, sample: Sample) -> io::Result<()>;

    /// Says that this much more of [`Source::size`] has been read.
    fn advance(&mut self, amount: u64);
}

/// The sources of a trace, and why any others could not be opened.
#[derive(Default)]
pub struct Input {
    pub sources: Vec<Box<dyn Source>>,
    pub problems: Vec<Problem>,
}

impl Input {
    pub fn recordings(paths: &[PathBuf]) -> Self {
        let mut input = Self::default();
        for path in paths {
            input.add(path, recording::open(path).map(|source| [source]));
        }
        input
    }

    /// Adds the processes of the file at `path`, or else why it could not be opened.
    pub fn add(
        &mut self,
        path: &Path,
        opened: io::Result<impl IntoIterator<Item = Box<dyn Source>>>,
    ) {
        match opened {
            Ok(sources) => self.sources.extend(sources),
            Err(error) => self.problems.push(Problem::unreadable(path, error)),
        }
    }

    /// When the earliest process started, in real time: a [`Selection::origin`](crate::Selection::origin).
    pub fn origin(&self) -> Option<u64> {
        let identities = self.sources.iter().map(|source| source.identity());
        identities
            .map(|it| it.epoch.unwrap_or(0).saturating_add(it.start))
            .min()
    }
}

impl<S: Source + 'static> FromIterator<S> for Input {
    fn from_iter<I: IntoIterator<Item = S>>(sources: I) -> Self {
        let boxed = |source| Box::new(source) as Box<dyn Source>;
        Self {
            sources: sources.into_iter().map(boxed).collect(),
            problems: Vec::new(),
        }
    }
}

type Generate = dyn Fn(&Tables, &mut dyn Sink) -> io::Result<()>;

/// A source whose events a function makes.
#[derive(Clone)]
pub struct InMemory {
    identity: Identity,
    tables: Tables,
    events: Rc<Generate>,
    /// As [`EventStream::recorded`].
    pub recorded: Vec<Range<u64>>,
    /// As [`Source::size`].
    pub size: u64,
}

impl InMemory {
    pub fn new(
        identity: Identity,
        tables: Tables,
        events: impl Fn(&Tables, &mut dyn Sink) -> io::Result<()> + 'static,
    ) -> Self {
        let recorded = std::iter::once(0..u64::MAX).collect();
        Self {
            identity,
            tables,
            events: Rc::new(events),
            recorded,
            size: 0,
        }
    }
}

impl Source for InMemory {
    fn path(&self) -> &Path {
        Path::new("memory")
    }

    fn identity(&self) -> &Identity {
        &self.identity
    }

    fn size(&self) -> u64 {
        self.size
    }

    fn load(&self) -> io::Result<(Tables, Box<dyn EventStream + '_>)> {
        Ok((self.tables.clone(), Box::new(self)))
    }
}

impl EventStream for &InMemory {
    fn read(&self, tables: &Tables, sink: &mut dyn Sink) -> io::Result<()> {
        (self.events)(tables, sink)
    }

    fn recorded(&self) -> io::Result<Vec<Range<u64>>> {
        Ok(self.recorded.clone())
    }
}
