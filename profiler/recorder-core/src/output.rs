//! A process's recording, which is created when it is first needed: one that records nothing has none.

use rocscope_format::Encode;
use rocscope_format::layout::BLOCK;
use rocscope_session::{Session, TraceKind};
use rocscope_sync::clock::boottime_ns;

use crate::description::{self, Description};
use crate::source::EventSource;
use crate::store::{RecordingFile, Store};
use crate::sys::{self, Errno};

/// A part of the smallest chunk.
pub const TEXT_THAT_ALWAYS_FITS: usize = BLOCK / 2;

pub struct Output {
    pub session: &'static Session,
    pub source: &'static dyn EventSource,
    pub store: Store,
    pub description: Description,
}

impl Output {
    pub fn new(
        source: &'static dyn EventSource,
        session: &'static Session,
        just_forked: bool,
    ) -> Self {
        let (store, now) = (Store::new(session), boottime_ns());
        // The program may have run for long before it had its first event.
        let forked = (!just_forked && !store.has_predecessor()).then(sys::process_start);
        let start = forked
            .flatten()
            .unwrap_or(now)
            .max(session.plan.start)
            .min(now);
        Self {
            session,
            source,
            store,
            description: Description::new(source, &session.plan, start),
        }
    }

    #[inline(always)]
    pub fn records(&self, kind: TraceKind) -> bool {
        self.session.plan.domains.has(kind)
    }

    /// Cuts `text` to what an event can hold. Only a ring sets a limit.
    #[inline(always)]
    pub fn fit<'a>(&self, text: &'a [u8]) -> &'a [u8] {
        match text.get(..TEXT_THAT_ALWAYS_FITS) {
            Some(start) if self.session.plan.ring_bytes.is_some() => start,
            _ => text,
        }
    }

    #[inline(always)]
    pub fn file(&self) -> Result<&RecordingFile, Errno> {
        (self.store).get_or_create(|out| self.description.write(out, &self.session.plan))
    }

    /// The bytes of events in sealed chunks.
    pub fn event_bytes(&self) -> u64 {
        self.store.existing().map_or(0, RecordingFile::event_bytes)
    }

    /// Adds metadata to the recording.
    pub fn describe(&self, record: &impl Encode) {
        let write = |_| {
            self.store
                .describe(|out| out.map_or(Ok(()), |out| out.write(record)))
        };
        if let Err(errno) = self.file().and_then(write) {
            self.store.count_failure(errno);
        }
    }

    pub fn add_clock_pair_if_due(&self, now: u64) {
        if self
            .store
            .existing()
            .is_some_and(|file| file.clock_pair_is_due(now))
        {
            self.describe(&description::clock_pair());
        }
    }

    pub fn finish(&self) {
        if let Some(file) = self.store.existing() {
            self.describe(&description::clock_pair());
            file.finish(boottime_ns());
        }
    }
}
