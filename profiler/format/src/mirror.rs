//! Keeps a copy of a live recording up to date, at the cost of what has changed.

use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use crate::index::{self, Chunk};
use crate::layout::{BLOCK, ChunkHeader, Section};
use crate::live::{free_changed_cells, read_steady};
use crate::reader::OpenError;
use crate::seal::seal;
use crate::summary::{Ending, FileHeader, Summary};
use crate::writer::create_private;

/// A copy with each chunk where the original has it. After every update it is an ordinary recording,
/// which ends at that update.
pub struct Mirror {
    live: File,
    copy: File,
    copy_path: PathBuf,
    /// The headers in the copy, by offset.
    copied: HashMap<u64, ChunkHeader>,
    /// Sealed chunks before this offset may be overwritten.
    ring_end: u64,
    length: u64,
    updated: u64,
}

impl Mirror {
    /// Creates `copy`, which must not exist, unless `live` has no header yet.
    pub fn create(live: &Path, copy: &Path) -> Result<Self, OpenError> {
        let live = File::open(live)?;
        let header = FileHeader::read(&live)?.ok_or(OpenError::NotARecording)?;
        // The ring follows the header's page, and no system's pages are larger than this.
        let largest_page = 64 << 10;
        let mirror = Self {
            live,
            copy: create_private(copy)?,
            copy_path: copy.into(),
            copied: HashMap::new(),
            ring_end: header.summary.ring_bytes.saturating_add(largest_page),
            length: BLOCK as u64,
            updated: 0,
        };
        mirror
            .copy
            .write_all_at(&Summary::default().to_bytes(), 0)?;
        mirror.copy.set_len(mirror.length)?;
        Ok(mirror)
    }

    /// Copies what is new, and waits until the file system has it. `now` is on `CLOCK_BOOTTIME`.
    pub fn update(&mut self, now: u64) -> Result<(), OpenError> {
        let header = FileHeader::read(&self.live)?.ok_or(OpenError::NotARecording)?;
        let chunks = self.scan()?;
        let open_before = self.read_changed(&chunks, |chunk| chunk.is_in(Section::Open))?;
        let chunks = self.copy_section(&chunks, Section::Events)?;
        // Only what was open before and after the events were read is sure not to be among them.
        for (chunk, before) in open_before {
            if let Some((header, mut cells)) = read_steady(&self.live, &chunk)? {
                if !header.is_sealed() {
                    free_changed_cells(&mut cells, &before, header.cell_size as usize);
                }
                self.write(Chunk { header, ..chunk }, &cells)?;
            }
        }
        // Last, so that everything that the events refer to is there.
        self.copy_section(&chunks, Section::Metadata)?;
        let sealed = self.copied.values().filter(|header| header.is_sealed());
        let summary = Summary {
            length: self.length,
            sealed_chunks: sealed.count() as u64,
            ..header.summary.or_ended(Ending::LastSeen, now)
        };
        self.copy.write_all_at(&summary.to_bytes(), 0)?;
        self.updated = now;
        Ok(self.copy.sync_data()?)
    }

    /// Completes and seals the copy of a recording that has ended.
    pub fn finish(mut self) -> Result<(), OpenError> {
        self.update(self.updated)?;
        seal(&self.copy_path, Ending::LastSeen, self.updated)?;
        Ok(self.copy.sync_data()?)
    }

    fn scan(&self) -> io::Result<Vec<Chunk>> {
        let header_at = |offset| match self.copied.get(&offset) {
            Some(header) if header.is_sealed() && offset >= self.ring_end => Ok(header.to_words()),
            _ => index::read_words(&self.live, offset),
        };
        Ok(index::scan_with(self.live.metadata()?.len(), header_at)?.0)
    }

    /// Cells change without a trace in their chunk's header.
    fn has_changed(&self, chunk: &Chunk) -> bool {
        self.copied.get(&chunk.offset) != Some(&chunk.header)
            || chunk.is_in(Section::Open) && !chunk.header.is_sealed()
    }

    fn read_changed(
        &self,
        chunks: &[Chunk],
        is_wanted: impl Fn(&Chunk) -> bool,
    ) -> io::Result<Vec<(Chunk, Vec<u8>)>> {
        let mut found = Vec::new();
        for chunk in chunks
            .iter()
            .filter(|it| is_wanted(it) && self.has_changed(it))
        {
            let read = read_steady(&self.live, chunk)?;
            found.extend(read.map(|(header, payload)| (Chunk { header, ..*chunk }, payload)));
        }
        Ok(found)
    }

    /// Unsealed chunks are read before the sealed ones and written after them, so that no writer's
    /// records ever have a gap. Returns the new scan that this takes.
    fn copy_section(&mut self, known: &[Chunk], section: Section) -> io::Result<Vec<Chunk>> {
        let unsealed =
            self.read_changed(known, |it| it.is_in(section) && !it.header.is_sealed())?;
        let chunks = self.scan()?;
        for chunk in chunks.iter().filter(|it| it.is_in(section)) {
            if chunk.header.is_sealed()
                && self.has_changed(chunk)
                && let Some((header, payload)) = read_steady(&self.live, chunk)?
            {
                self.write(Chunk { header, ..*chunk }, &payload)?;
            }
        }
        for (chunk, payload) in unsealed {
            self.write(chunk, &payload)?;
        }
        Ok(chunks)
    }

    fn write(&mut self, chunk: Chunk, payload: &[u8]) -> io::Result<()> {
        chunk.write(&self.copy, payload)?;
        self.copied.insert(chunk.offset, chunk.header);
        self.length = self.length.max(chunk.payload_offset() + chunk.header.used);
        Ok(())
    }
}
