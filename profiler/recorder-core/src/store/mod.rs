//! Keeps records where they outlive the process.
//!
//! Each thread writes to a small chunk of the recording that it has mapped, so whatever it has written
//! is in the page cache however the process ends. When the chunk is full, the thread copies it to the
//! end of the file, or into the flight recorder's ring, and fills the same pages again. So memory stays
//! flat, no fresh page faults, and a full disk is an error code and never a signal.
//!
//! A signal handler may reach all of this: it calls the kernel directly and allocates nothing.

mod backoff;
mod cells;
mod chunk;
mod file;
mod mapping;

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use rocscope_format::{Encode, LatestWindow, LossCause, Section};
use rocscope_session::Session;
use rocscope_sync::Lock;
use rocscope_sync::sys::BlockedSignals;

use crate::sys::Errno;
use backoff::Backoff;
pub use cells::{CellPool, CellSlot, Notes, OpenCell, Returned};
pub use chunk::ChunkWriter;
pub use file::RecordingFile;

/// The metadata section of a recording, for as long as its lock is held.
pub struct Metadata<'a> {
    file: &'a RecordingFile,
    writer: &'a mut ChunkWriter,
}

impl Metadata<'_> {
    pub fn write(&mut self, record: &(impl Encode + ?Sized)) -> Result<(), Errno> {
        self.writer.write(self.file, record)
    }
}

/// What is kept under the metadata's lock.
struct Locked {
    writer: ChunkWriter,
    /// Also while there is no file to note it in.
    window: LatestWindow,
}

pub struct Store {
    /// Tells the chunks and cells that threads kept of an earlier store from this one's.
    pub generation: u32,
    session: &'static Session,
    /// The recording's path up to the number that tells apart the images of one process.
    stem: Vec<u8>,
    file: OnceLock<RecordingFile>,
    metadata: Lock<Locked>,
    creation: Backoff,
}

impl Store {
    pub fn new(session: &'static Session) -> Self {
        static GENERATIONS: AtomicU32 = AtomicU32::new(0);
        let stem = session.folder.join(format!("{}-", std::process::id()));
        Self {
            generation: GENERATIONS.fetch_add(1, Relaxed) + 1,
            session,
            stem: stem.into_os_string().into_encoded_bytes(),
            file: OnceLock::new(),
            metadata: Lock::new(Locked {
                writer: ChunkWriter::new(Section::Metadata),
                window: LatestWindow::default(),
            }),
            creation: Backoff::default(),
        }
    }

    #[inline(always)]
    pub fn existing(&self) -> Option<&RecordingFile> {
        self.file.get()
    }

    /// Whether this process has had a recording before, as it has after an `exec`.
    pub fn has_predecessor(&self) -> bool {
        RecordingFile::has_been_created(&self.stem)
    }

    /// The recording. A new one begins with what `introduce` writes.
    #[inline(always)]
    pub fn get_or_create(
        &self,
        introduce: impl FnOnce(&mut Metadata) -> Result<(), Errno>,
    ) -> Result<&RecordingFile, Errno> {
        match self.existing() {
            Some(file) => Ok(file),
            None => self.creation.attempt(|| self.create(introduce)),
        }
    }

    #[cold]
    fn create(
        &self,
        introduce: impl FnOnce(&mut Metadata) -> Result<(), Errno>,
    ) -> Result<&RecordingFile, Errno> {
        let _no_handler_finds_the_lock_held = BlockedSignals::all();
        let mut locked = self.metadata.lock_unless_nested().ok_or(Errno::BUSY)?;
        if let Some(file) = self.existing() {
            return Ok(file);
        }
        let file = RecordingFile::create(&self.stem, self.session)?;
        if let Err(errno) = introduce(&mut Metadata {
            file: &file,
            writer: &mut locked.writer,
        }) {
            locked.writer = ChunkWriter::new(Section::Metadata);
            file.discard();
            return Err(errno);
        }
        file.note_window(locked.window);
        Ok(self.file.get_or_init(|| file))
    }

    /// Gives `write` the metadata section, if the recording exists. It cannot be created meanwhile.
    pub fn describe(
        &self,
        write: impl FnOnce(Option<&mut Metadata>) -> Result<(), Errno>,
    ) -> Result<(), Errno> {
        let mut locked = self.metadata.lock_unless_nested().ok_or(Errno::BUSY)?;
        write(
            self.existing()
                .map(|file| Metadata {
                    file,
                    writer: &mut locked.writer,
                })
                .as_mut(),
        )
    }

    /// Keeps the latest window where it survives a kill. Threads may bring their news out of order.
    pub fn note_window(&self, window: LatestWindow) {
        if let Some(mut locked) = self.metadata.lock_unless_nested()
            && window > locked.window
        {
            locked.window = window;
            self.existing().inspect(|file| file.note_window(window));
        }
    }

    /// Gives up this process's lock on the recording.
    pub fn disown(&self) {
        self.existing().inspect(|file| file.disown());
    }

    /// Counts one event that could not be stored.
    #[cold]
    pub fn count_failure(&self, errno: Errno) {
        match errno {
            Errno::FROZEN => drop(self.session.control.skipped_for_dumps.fetch_add(1, Relaxed)),
            Errno::BUSY => self.count_lost(1, LossCause::SignalHandler),
            Errno(errno) => self.count_lost(1, LossCause::Storage(errno)),
        }
    }

    pub fn count_lost(&self, events: u64, cause: LossCause) {
        match self.existing() {
            Some(file) => add_loss(file.loss_words(), events, cause),
            None => count_lost_without_file(self.session, events, cause),
        }
    }
}

pub fn count_lost_without_file(session: &Session, events: u64, cause: LossCause) {
    let control = session.control;
    add_loss(
        (
            &control.lost_events,
            &control.loss_errno,
            &control.lost_by_cause,
        ),
        events,
        cause,
    );
}

fn add_loss(
    (total, errno, by_cause): (&AtomicU64, &AtomicU64, &[AtomicU64]),
    events: u64,
    cause: LossCause,
) {
    // Before the total, or a kill in between would blame storage.
    if let Some(count) = cause.index().and_then(|index| by_cause.get(index)) {
        count.fetch_add(events, Relaxed);
    } else if let LossCause::Storage(number) = cause {
        errno.store(number as u64, Relaxed);
    }
    total.fetch_add(u64::from(cause.is_loss()) * events, Relaxed);
}
