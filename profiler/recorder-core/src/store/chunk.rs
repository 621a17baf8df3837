//! One writer's mapped chunk.

use rocscope_format::layout::ChunkHeader;
use rocscope_format::{Encode, PcSample, Section, Step, StepWriter, write_samples};

use super::backoff::Backoff;
use super::file::{Place, RecordingFile};
use super::mapping::MappedChunk;
use crate::sys::{self, Errno, Pages};

pub struct ChunkWriter {
    section: Section,
    chunk: Option<MappedChunk>,
    /// The bytes that the payload holds.
    used: usize,
    steps: StepWriter,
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
            steps: StepWriter::default(),
            sequence: 0,
            sealed: 0,
            place: None,
            backoff: Backoff::default(),
        }
    }

    /// Appends `record` if the chunk has room for it.
    #[inline(always)]
    pub fn try_write(&mut self, record: &(impl Encode + ?Sized)) -> bool {
        let Some(chunk) = &mut self.chunk else {
            return false;
        };
        match chunk.payload_and_index().0.get_mut(self.used..) {
            Some(free) if record.max_len() <= free.len() => self.used += record.encode(free),
            _ => return false,
        }
        chunk.publish(self.used);
        true
    }

    /// Appends `step` if the chunk has room for it.
    #[inline(always)]
    pub fn try_write_step<const N: usize>(&mut self, step: impl Step<N>) -> bool {
        let Some(chunk) = &mut self.chunk else {
            return false;
        };
        let (payload, index) = chunk.payload_and_index();
        let written = self.steps.write((payload, self.used, index), step);
        if let Some(used) = written {
            self.used = used;
            chunk.publish(used);
        }
        written.is_some()
    }

    /// Appends the samples of as many `items` as the chunk has room for.
    #[inline(always)]
    pub fn try_write_samples<T>(
        &mut self,
        items: &mut &[T],
        read: impl FnMut(&T) -> Option<PcSample>,
    ) {
        if let Some(chunk) = &mut self.chunk {
            self.used = write_samples(chunk.payload_and_index().0, self.used, items, read);
            chunk.publish(self.used);
        }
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
            self.empty_chunk(file)?;
            if !self.try_write(record) {
                self.write_alone(file, record)?;
                self.after_sealing(file);
            }
            Ok(())
        });
        self.backoff = backoff;
        result
    }

    fn empty_chunk(&mut self, file: &RecordingFile) -> Result<(), Errno> {
        let Some(chunk) = &mut self.chunk else {
            return self.map(file, sys::page_size());
        };
        let room = chunk.room();
        if let Some(payload @ [_, ..]) = chunk.payload_and_index().0.get(..self.used) {
            let place = match self.place {
                Some(place) => place,
                None => *self.place.insert(file.place(self.section, room)?),
            };
            file.write_sealed(place, self.section, self.sequence, payload)?;
            self.place = None;
            self.after_sealing(file);
        }
        Ok(())
    }

    fn after_sealing(&mut self, file: &RecordingFile) {
        self.restart(file);
        self.sealed += 1;
        if let Some(capacity) = file.capacity_after(self.sealed) {
            // Without a larger chunk, the small one does.
            self.map(file, capacity).ok();
        }
    }

    /// Moves on to a new chunk. The one before, if any, must be empty.
    fn map(&mut self, file: &RecordingFile, capacity: usize) -> Result<(), Errno> {
        let sequence = file.next_sequence();
        self.chunk = Some(file.map_chunk(ChunkHeader::new(self.section, capacity, sequence))?);
        self.sequence = sequence;
        Ok(())
    }

    fn restart(&mut self, file: &RecordingFile) {
        (self.used, self.steps) = (0, StepWriter::default());
        self.sequence = file.next_sequence();
        self.chunk
            .as_ref()
            .inspect(|chunk| chunk.restart(self.sequence));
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
            buffer.split_at(len).0,
        )
    }
}
