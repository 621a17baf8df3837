//! One writer's mapped chunk.

use std::slice;
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::sync::atomic::fence;

use rocscope_format::layout::{CHUNK_HEADER, ChunkHeader, chunk_word};
use rocscope_format::{Encode, LastStep, Range, RangeStep, Section};

use super::Backoff;
use super::file::{Mapped, Place, RecordingFile};
use super::sys::{Errno, Pages};

/// A writer that has sealed this many chunks counts as busy.
const BUSY_AFTER: u64 = 8;

pub struct ChunkWriter {
    section: Section,
    chunk: Option<Mapped>,
    /// The bytes that the payload holds and can hold. Both are 0 until the chunk is mapped.
    used: usize,
    room: usize,
    last_step: LastStep,
    sequence: u64,
    sealed: u64,
    /// Where a failed attempt began to copy the chunk. The next one must overwrite that torn copy.
    place: Option<Place>,
    backoff: Backoff,
}

impl ChunkWriter {
    pub fn new(section: Section) -> Self {
        Self {
            section,
            chunk: None,
            used: 0,
            room: 0,
            last_step: LastStep::default(),
            sequence: 0,
            sealed: 0,
            place: None,
            backoff: Backoff::default(),
        }
    }

    /// Appends `record` if the chunk has room for it.
    #[inline(always)]
    pub fn try_write(&mut self, record: &(impl Encode + ?Sized)) -> bool {
        let (free, Some(chunk)) = (self.room - self.used, self.chunk) else {
            return false;
        };
        if record.max_len() > free {
            return false;
        }
        // SAFETY: the free part of the payload is mapped, and only this writer touches it.
        self.used += record.encode(unsafe {
            slice::from_raw_parts_mut(chunk.payload().add(self.used).as_ptr(), free)
        });
        chunk
            .word(chunk_word::USED)
            .store(self.used as u64, Release);
        true
    }

    /// [`Self::try_write`], for a thread range in its shortest spelling.
    #[inline(always)]
    pub fn try_write_range(&mut self, range: Range) -> bool {
        let step = RangeStep::new(self.last_step, range);
        let written = self.try_write(&step);
        if written {
            self.last_step = step.reached();
        }
        written
    }

    /// Appends `record`, first making room for it if need be.
    pub fn write(
        &mut self,
        file: &RecordingFile,
        record: &(impl Encode + ?Sized),
    ) -> Result<(), Errno> {
        if self.try_write(record) {
            return Ok(());
        }
        let backoff = std::mem::take(&mut self.backoff);
        let result = backoff.attempt(|| {
            let chunk = self.empty_chunk(file)?;
            if !self.try_write(record) {
                self.write_alone(file, record)?;
                self.restart(file, chunk);
            }
            Ok(())
        });
        self.backoff = backoff;
        result
    }

    fn empty_chunk(&mut self, file: &RecordingFile) -> Result<Mapped, Errno> {
        let Some(chunk) = self.chunk else {
            return self.map(file, file.next_writer_capacity());
        };
        if self.used > 0 {
            let place = match self.place {
                Some(place) => place,
                None => *self.place.insert(file.place(self.section, self.room)?),
            };
            // SAFETY: the used part of the payload is mapped, and only this writer touches it.
            let payload = unsafe { slice::from_raw_parts(chunk.payload().as_ptr(), self.used) };
            file.write_sealed(place, self.section, self.sequence, payload)?;
            self.place = None;
            self.restart(file, chunk);
            self.sealed += 1;
            if self.sealed == BUSY_AFTER
                && let Some(capacity) = file.busy_writer_capacity()
            {
                return self.map(file, capacity).or(Ok(chunk));
            }
        }
        Ok(chunk)
    }

    /// Moves on to a new chunk. The one before, if any, must be empty.
    fn map(&mut self, file: &RecordingFile, capacity: usize) -> Result<Mapped, Errno> {
        let sequence = file.next_sequence();
        let chunk = file.map_chunk(ChunkHeader::new(self.section, capacity, sequence))?;
        (self.sequence, self.room) = (sequence, capacity - CHUNK_HEADER);
        Ok(*self.chunk.insert(chunk))
    }

    /// The chunk is empty before it gets a new number, and has that before its payload changes. So
    /// neither a kill nor a reader ever finds old records under the new number, or the reverse.
    fn restart(&mut self, file: &RecordingFile, chunk: Mapped) {
        (self.used, self.last_step) = (0, LastStep::default());
        self.sequence = file.next_sequence();
        chunk.word(chunk_word::USED).store(0, Relaxed);
        chunk
            .word(chunk_word::SEQUENCE)
            .store(self.sequence, Release);
        fence(Release);
    }

    /// Gives a record that is larger than the chunk a sealed chunk of its own.
    fn write_alone(
        &self,
        file: &RecordingFile,
        record: &(impl Encode + ?Sized),
    ) -> Result<(), Errno> {
        let mut buffer = Pages::new(record.max_len())?;
        let len = record.encode(&mut buffer);
        file.write_sealed(
            file.place(self.section, len)?,
            self.section,
            self.sequence,
            &buffer[..len],
        )
    }
}
