//! Writes a finished recording with ordinary file output, for whatever is not the traced program.

use std::fs::File;
use std::io;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::Path;

use crate::index::Chunk;
use crate::layout::{BLOCK, CHUNK_HEADER, ChunkHeader, Section};
use crate::summary::Summary;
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
}

impl FileWriter {
    /// Creates `path`, which must not exist, for its owner's eyes only.
    pub fn create(path: impl AsRef<Path>) -> io::Result<Self> {
        Ok(Self {
            file: create_private(path.as_ref())?,
            metadata: Vec::new(),
            events: Vec::new(),
            open: Vec::new(),
            length: BLOCK as u64,
            chunks: 0,
        })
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
        Section::ALL
            .into_iter()
            .try_for_each(|section| self.seal(section))?;
        let summary = Summary {
            length: self.length,
            sealed_chunks: self.chunks,
            ..summary
        };
        self.file.set_len(self.length)?;
        // The padding is zeros, which add nothing to its checksum.
        self.file.write_all_at(&summary.to_sealed_bytes(0), 0)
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
        let header = ChunkHeader::new(section, capacity, self.chunks).sealed(&payload);
        let offset = self.length;
        Chunk { offset, header }.write(&self.file, &payload)?;
        self.length += capacity as u64;
        self.chunks += 1;
        Ok(())
    }
}
