//! One process's part in one session.

use std::ptr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU32, AtomicU64};

use rocscope_format::Encode;
use rocscope_format::layout::BLOCK;
use rocscope_session::{Session, TraceKind};
use rocscope_sync::clock::boottime_ns;

use crate::capture::Capture;
use crate::process::{self, Description};
use crate::services;
use crate::store::{Errno, RecordingFile, Store};

/// A part of the smallest chunk.
pub const TEXT_THAT_ALWAYS_FITS: usize = BLOCK / 2;

/// Recorders are never freed, so that a callback may keep using one that has just been replaced.
static CURRENT: AtomicPtr<Recorder> = AtomicPtr::new(ptr::null_mut());

/// A forked child and a new attachment each get a new recorder, with a file of its own.
pub struct Recorder {
    /// Tells the state that threads and open events kept for an earlier recorder from this one's.
    pub generation: u32,
    pub session: &'static Session,
    pub capture: Capture,
    pub store: Store,
    /// Ranges are recorded, and no trigger watches them.
    pub has_plain_ranges: bool,
    description: Description,
    /// What the SDK had lost before this recorder began.
    lost_by_sdk: AtomicU64,
}

impl Recorder {
    #[inline(always)]
    pub fn current() -> Option<&'static Self> {
        // SAFETY: NULL, or a leaked box.
        unsafe { CURRENT.load(Acquire).as_ref() }
    }

    /// `parents` is the recorder of the process that this one was forked from.
    pub fn start(session: &'static Session, parents: Option<&Self>) -> &'static Self {
        static GENERATIONS: AtomicU32 = AtomicU32::new(0);
        let capture = Capture::new(session);
        let recorder = Box::leak(Box::new(Self {
            generation: GENERATIONS.fetch_add(1, Relaxed) + 1,
            session,
            has_plain_ranges: session.plan.domains.has(TraceKind::Markers)
                && !capture.watches_ranges,
            capture,
            store: Store::new(session),
            description: Description::new(&session.plan),
            lost_by_sdk: AtomicU64::new(services::lost_events()),
        }));
        CURRENT.store(recorder, Release);
        recorder
            .capture
            .arm(recorder, parents.map(|parents| &parents.capture));
        recorder
    }

    /// Ends the current recording with what it has.
    pub fn finish() {
        let Some(recorder) = Self::current() else {
            return;
        };
        services::settle();
        recorder.capture.shut_down(recorder);
        CURRENT.store(ptr::null_mut(), Release);
        recorder.count_sdk_losses();
        if let Some(file) = recorder.store.existing() {
            recorder.describe(&process::clock_pair());
            file.finish(boottime_ns());
        }
    }

    /// Lets go of the parent's recorder in a forked child.
    pub fn disown() -> Option<&'static Self> {
        // SAFETY: NULL, or a leaked box.
        let parents = unsafe { CURRENT.swap(ptr::null_mut(), AcqRel).as_ref() }?;
        parents.store.existing().inspect(|file| file.disown());
        Some(parents)
    }

    #[inline(always)]
    pub fn records(&self, domain: TraceKind) -> bool {
        self.session.plan.domains.has(domain)
    }

    /// Cuts `text` to what an event can hold. Only a ring sets a limit.
    #[inline(always)]
    pub fn fit<'a>(&self, text: &'a [u8]) -> &'a [u8] {
        match text.get(..TEXT_THAT_ALWAYS_FITS) {
            Some(start) if self.session.plan.ring_bytes.is_some() => start,
            _ => text,
        }
    }

    /// The recording, created when first needed: a process that records nothing leaves no file.
    #[inline(always)]
    pub fn file(&self) -> Result<&RecordingFile, Errno> {
        self.store
            .get_or_create(|out| self.description.write(out, &self.session.plan))
    }

    /// Adds metadata to the recording.
    pub fn describe(&self, record: &impl Encode) {
        if let Err(errno) = self.file().and_then(|_| {
            self.store
                .describe(|out| out.map_or(Ok(()), |out| out.write(record)))
        }) {
            self.store.count_lost(1, errno);
        }
    }

    /// Runs whenever a thread has written a full chunk out.
    pub fn chunk_sealed(&self, file: &RecordingFile, now: u64) {
        if file.clock_pair_is_due(now) {
            self.describe(&process::clock_pair());
            self.count_sdk_losses();
        }
        self.capture
            .enforce_size_limit(self, file.event_bytes(), now);
    }

    fn count_sdk_losses(&self) {
        let total = services::lost_events();
        let new = total.saturating_sub(self.lost_by_sdk.fetch_max(total, Relaxed));
        if new > 0 {
            self.store.count_lost(new, Errno(libc::ENOBUFS));
        }
    }
}
