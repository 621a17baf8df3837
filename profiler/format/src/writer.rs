//! Writes a finished recording with ordinary file output, for whatever is not the traced program.

use std::fs::File;
use std::io;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::Path;

use crate::layout::{self, BLOCK, CHUNK_HEADER, ChunkHeader, Section, Summary};
use crate::wire::Encode;

const PAYLOAD: usize = (64 << 10) - CHUNK_HEADER;

pub struct FileWriter {
    file: File,
    pending: [Vec<u8>; Section::ALL.len()],
    length: u64,
    chunks: u64,
}

impl FileWriter {
    /// Creates `path`, which must not exist, for its owner's eyes only.
    pub fn create(path: impl AsRef<Path>) -> io::Result<Self> {
        let file = File::options()
            .write(true)
            .create_new(true)
            .mode(0o600)
            .open(path)?;
        Ok(Self {
            file,
            pending: Default::default(),
            length: BLOCK as u64,
            chunks: 0,
        })
    }

    pub fn write(&mut self, section: Section, record: &impl Encode) -> io::Result<()> {
        if self.pending[section as usize].len() + record.max_len() > PAYLOAD {
            self.seal(section)?;
        }
        let pending = &mut self.pending[section as usize];
        let start = pending.len();
        pending.resize(start + record.max_len(), 0);
        let len = record.encode(&mut pending[start..]);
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
        self.file
            .write_all_at(&layout::to_bytes(summary.to_words()), 0)
    }

    fn seal(&mut self, section: Section) -> io::Result<()> {
        let payload = &mut self.pending[section as usize];
        if payload.is_empty() {
            return Ok(());
        }
        let capacity = ChunkHeader::capacity_for(payload.len());
        let header = ChunkHeader::new(section, capacity, self.chunks).sealed(payload);
        self.file
            .write_all_at(&layout::to_bytes(header.to_words()), self.length)?;
        self.file
            .write_all_at(payload, self.length + CHUNK_HEADER as u64)?;
        payload.clear();
        self.length += capacity as u64;
        self.chunks += 1;
        Ok(())
    }
}
