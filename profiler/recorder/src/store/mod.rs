//! Keeps records where they outlive the process.
//!
//! Each thread writes to a small chunk of the recording that it has mapped, so whatever it has written
//! is in the page cache however the process ends. When the chunk is full, the thread copies it to the
//! end of the file, or into the flight recorder's ring, and fills the same pages again. So memory stays
//! flat, no fresh page faults, and a full disk is an error code and never a signal.
//!
//! A signal handler may reach all of this: it calls the kernel directly and allocates nothing.

mod cells;
mod chunk;
mod file;
mod sys;

use std::sync::OnceLock;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use rocscope_format::{Encode, Section};
use rocscope_session::Session;
use rocscope_sync::Lock;
use rocscope_sync::sys::BlockedSignals;

pub use cells::{CellPool, Notes, OpenCell, Returned};
pub use chunk::ChunkWriter;
pub use file::RecordingFile;
pub use sys::{Errno, OwnMemory, Pages};

/// Spaces out new attempts after a failure, so that a full disk does not cost system calls for each event.
#[derive(Default)]
struct Backoff {
    skips_left: AtomicU32,
    errno: AtomicU32,
}

impl Backoff {
    const SKIPS: u32 = 1000;

    fn attempt<T>(&self, work: impl FnOnce() -> Result<T, Errno>) -> Result<T, Errno> {
        if self
            .skips_left
            .fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1))
            .is_ok()
        {
            return Err(Errno(self.errno.load(Relaxed).cast_signed()));
        }
        work().inspect_err(|&errno| {
            if errno != Errno::FROZEN {
                self.errno.store(errno.0.cast_unsigned(), Relaxed);
                self.skips_left.store(Self::SKIPS, Relaxed);
            }
        })
    }
}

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

pub struct Store {
    session: &'static Session,
    /// The recording's path up to the number that tells apart the images of one process.
    stem: Vec<u8>,
    file: OnceLock<RecordingFile>,
    metadata: Lock<ChunkWriter>,
    creation: Backoff,
}

impl Store {
    pub fn new(session: &'static Session) -> Self {
        let stem = session.folder.join(format!("{}-", std::process::id()));
        Self {
            session,
            stem: stem.into_os_string().into_encoded_bytes(),
            file: OnceLock::new(),
            metadata: Lock::new(ChunkWriter::new(Section::Metadata)),
            creation: Backoff::default(),
        }
    }

    #[inline(always)]
    pub fn existing(&self) -> Option<&RecordingFile> {
        self.file.get()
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
        let mut writer = self.metadata.lock_unless_nested().ok_or(Errno::BUSY)?;
        if let Some(file) = self.existing() {
            return Ok(file);
        }
        let file = RecordingFile::create(&self.stem, self.session)?;
        if let Err(errno) = introduce(&mut Metadata {
            file: &file,
            writer: &mut writer,
        }) {
            *writer = ChunkWriter::new(Section::Metadata);
            file.discard();
            return Err(errno);
        }
        Ok(self.file.get_or_init(|| file))
    }

    /// Gives `write` the metadata section, if the recording exists. It cannot be created meanwhile.
    pub fn describe(
        &self,
        write: impl FnOnce(Option<&mut Metadata>) -> Result<(), Errno>,
    ) -> Result<(), Errno> {
        let mut writer = self.metadata.lock_unless_nested().ok_or(Errno::BUSY)?;
        write(
            self.existing()
                .map(|file| Metadata {
                    file,
                    writer: &mut writer,
                })
                .as_mut(),
        )
    }

    #[cold]
    pub fn count_lost(&self, events: u64, errno: Errno) {
        let control = self.session.control;
        let (count, reason) = match self.existing() {
            _ if errno == Errno::FROZEN => {
                control.skipped_for_dumps.fetch_add(events, Relaxed);
                return;
            }
            Some(file) => file.loss_words(),
            None => (&control.lost_events, &control.loss_errno),
        };
        count.fetch_add(events, Relaxed);
        reason.store(errno.0 as u64, Relaxed);
    }
}
