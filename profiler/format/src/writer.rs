//! Writes a finished recording with ordinary file output, for whatever is not the traced program.

use std::fs::File;
use std::io;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::Path;

use crate::index::{self, Chunk};
use crate::layout::{BLOCK, CHUNK_HEADER, ChunkHeader, Section};
use crate::summary::{FileHeader, Summary};
use crate::wire::Encode;

const PAYLOAD: usize = (64 << 10) - CHUNK_HEADER;

/// Creates `path`, which must not exist, for its owner's eyes only.
pub(crate) fn create_private(path: &Path) -> io::Result<File> {
    (File::options().write(true).create_new(true).mode(0o600)).open(path)
}

pub struct FileWriter {
    file: File,
    /// The payload of each section's next chunk.
    metadata: Vec<u8>,
    events: Vec<u8>,
    open: Vec<u8>,
    length: u64,
    chunks: u64,
    /// That of the next chunk.
    sequence: u64,
}

impl FileWriter {
    /// Creates `path`, which must not exist, for its owner's eyes only.
    pub fn create(path: impl AsRef<Path>) -> io::Result<Self> {
        Ok(Self::new(create_private(path.as_ref())?))
    }

    fn new(file: File) -> Self {
        Self {
            file,
            metadata: Vec::new(),
            events: Vec::new(),
            open: Vec::new(),
            length: BLOCK as u64,
            chunks: 0,
            sequence: 0,
        }
    }

    /// Adds metadata to the sealed recording at `path`. If that fails, the file stays as it was.
    pub fn append_metadata(path: &Path, records: &[impl Encode]) -> io::Result<()> {
        let file = File::options().read(true).write(true).open(path)?;
        let Some(FileHeader {
            summary,
            padding_checksum: Some(padding),
            ..
        }) = FileHeader::read(&file)?
        else {
            return Err(io::Error::other("it is not a sealed recording"));
        };
        let length = file.metadata()?.len();
        let (chunks, _) = index::scan(&file, length)?;
        let last = chunks.iter().map(|chunk| chunk.header.sequence).max();
        // The room of the last chunk may reach beyond the end of the file.
        let reserved = chunks.last().map_or(0, |it| it.offset + it.header.capacity);
        let mut writer = Self {
            length: length
                .max(summary.length)
                .max(reserved)
                .next_multiple_of(BLOCK as u64),
            chunks: summary.sealed_chunks,
            sequence: last.unwrap_or(0).wrapping_add(1),
            ..Self::new(file)
        };
        let mut records = records.iter();
        let written = records.try_for_each(|record| writer.write(Section::Metadata, record));
        written
            .and_then(|()| writer.write_rest(summary, padding))
            .inspect_err(|_| drop(writer.file.set_len(length)))
    }

    pub fn write(&mut self, section: Section, record: &impl Encode) -> io::Result<()> {
        if self.pending(section).len() + record.max_len() > PAYLOAD {
            self.seal(section)?;
        }
        let pending = self.pending(section);
        let start = pending.len();
        pending.resize(start + record.max_len(), 0);
        let len = record.encode(pending.split_at_mut(start).1);
        pending.truncate(start + len);
        Ok(())
    }

    /// Writes what is pending and the header. The writer fills in `length` and `sealed_chunks`.
    pub fn finish(mut self, summary: Summary) -> io::Result<()> {
        // The padding is zeros, which add nothing to its checksum.
        self.write_rest(summary, 0)
    }

    fn write_rest(&mut self, summary: Summary, padding_checksum: u64) -> io::Result<()> {
        Section::ALL
            .into_iter()
            .try_for_each(|section| self.seal(section))?;
        let summary = Summary {
            length: self.length,
            sealed_chunks: self.chunks,
            ..summary
        };
        self.file.set_len(self.length)?;
        self.file
            .write_all_at(&summary.to_sealed_bytes(padding_checksum), 0)
    }

    fn pending(&mut self, section: Section) -> &mut Vec<u8> {
        match section {
            Section::Metadata => &mut self.metadata,
            Section::Events => &mut self.events,
            Section::Open => &mut self.open,
        }
    }

    fn seal(&mut self, section: Section) -> io::Result<()> {
        let payload = std::mem::take(self.pending(section));
        if payload.is_empty() {
            return Ok(());
        }
        let capacity = ChunkHeader::capacity_for(payload.len());
        let header = ChunkHeader::new(section, capacity, self.sequence).sealed(&payload);
        let offset = self.length;
        Chunk { offset, header }.write(&self.file, &payload)?;
        self.length += capacity as u64;
        self.chunks += 1;
        self.sequence = self.sequence.wrapping_add(1);
        Ok(())
    }
}
