//! Reads a recording one chunk at a time, and keeps a list of what it could not read.

use std::collections::BTreeSet;
use std::fs::File;
use std::hint::cold_path;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::{fmt, io};

use crate::decoder::Decoder;
use crate::index::{self, Chunk, Damage};
use crate::layout::{CHUNK_HEADER, Section, VERSION};
use crate::records::{EventKey, Record};
use crate::summary::{FileHeader, Summary};
use crate::wire;

#[derive(Debug)]
pub enum OpenError {
    Io(io::Error),
    NotARecording,
    NewerVersion(u64),
}

impl fmt::Display for OpenError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Io(error) => error.fmt(out),
            Self::NotARecording => write!(out, "not a rocscope recording"),
            Self::NewerVersion(version) => write!(
                out,
                "recorded in format {version}, and this rocscope reads up to {VERSION}: use a newer one"
            ),
        }
    }
}

impl std::error::Error for OpenError {}

impl From<io::Error> for OpenError {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

/// The index of one process's recording. It keeps no file open, and can be read any number of times
/// and from several threads.
#[derive(Debug)]
pub struct Recording {
    path: PathBuf,
    summary: Summary,
    /// The file is sealed and has its full length, so no chunk of it is cut.
    is_whole: bool,
    pub(crate) chunks: Vec<Chunk>,
    /// The last event of each unsealed chunk. A process killed just after writing one had not yet
    /// taken it out of the open section.
    just_ended: Vec<EventKey>,
    damage: Mutex<BTreeSet<Damage>>,
}

impl Recording {
    pub fn open(path: impl AsRef<Path>) -> Result<Self, OpenError> {
        let path = path.as_ref().to_owned();
        // Checked first, because opening a pipe would wait for its writer.
        if !path.metadata()?.is_file() {
            return Err(OpenError::NotARecording);
        }
        let file = File::open(&path)?;
        let header = FileHeader::read(&file)?;
        if let Some(FileHeader { version, .. }) = header.filter(|it| it.version > VERSION) {
            return Err(OpenError::NewerVersion(version));
        }
        let length = file.metadata()?.len();
        let (mut chunks, mut damage) = index::scan(&file, length)?;
        let (summary, padding) = match header {
            Some(header) => (header.summary, header.padding_checksum),
            None if chunks.is_empty() => return Err(OpenError::NotARecording),
            None => {
                damage.push(Damage::Header);
                (Summary::default(), None)
            }
        };
        let sealed = chunks
            .iter()
            .filter(|chunk| chunk.header.is_sealed())
            .count() as u64;
        if length < summary.length {
            damage.push(Damage::Cut {
                missing_bytes: summary.length - length,
            });
        } else if sealed < summary.sealed_chunks && damage.is_empty() {
            damage.push(Damage::MissingChunks {
                count: summary.sealed_chunks - sealed,
            });
        } else if let Some(expected) = padding.filter(|_| damage.is_empty())
            && index::padding_checksum(&file, &chunks, length)? != expected
        {
            damage.push(Damage::Padding);
        }
        index::sort(&mut chunks);
        // In a sealed file, a number that comes twice is damaged, and its checksum will say where.
        if padding.is_none() {
            index::drop_duplicates(&mut chunks);
        }
        let mut recording = Self {
            path,
            summary,
            is_whole: padding.is_some() && length >= summary.length,
            chunks,
            just_ended: Vec::new(),
            damage: Mutex::new(damage.into_iter().collect()),
        };
        recording.just_ended = recording.last_unsealed_events(&file)?;
        Ok(recording)
    }

    fn last_unsealed_events(&self, file: &File) -> io::Result<Vec<EventKey>> {
        let (mut buffer, mut found) = (Vec::new(), Vec::new());
        for chunk in self
            .chunks(Section::Events)
            .iter()
            .filter(|chunk| !chunk.header.is_sealed())
        {
            let records = self.load_from(file, chunk, &mut buffer)?;
            found.extend(records.filter_map(|record| record.key()).last());
        }
        found.sort_unstable();
        Ok(found)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn summary(&self) -> Summary {
        self.summary
    }

    /// What was found unreadable so far. Damage inside a chunk shows once that chunk has been read.
    pub fn damage(&self) -> Vec<Damage> {
        self.damage
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .iter()
            .copied()
            .collect()
    }

    /// The chunks of `section`, in the order in which they were begun.
    pub fn chunks(&self, section: Section) -> &[Chunk] {
        let before = |section| {
            self.chunks
                .partition_point(|chunk| chunk.header.section < section)
        };
        (self
            .chunks
            .get(before(section as u64)..before(section as u64 + 1)))
        .unwrap_or_default()
    }

    /// Gives `visit` every readable record of `section`.
    pub fn for_each(&self, section: Section, mut visit: impl FnMut(Record<'_>)) -> io::Result<()> {
        let (file, mut buffer) = (File::open(&self.path)?, Vec::new());
        for chunk in self.chunks(section) {
            self.load_from(&file, chunk, &mut buffer)?
                .for_each(&mut visit);
        }
        Ok(())
    }

    /// Reads one chunk into `buffer` and returns its records.
    pub fn load<'a>(&'a self, chunk: &Chunk, buffer: &'a mut Vec<u8>) -> io::Result<Records<'a>> {
        self.load_from(&File::open(&self.path)?, chunk, buffer)
    }

    fn load_from<'a>(
        &'a self,
        file: &File,
        &Chunk { offset, header }: &Chunk,
        buffer: &'a mut Vec<u8>,
    ) -> io::Result<Records<'a>> {
        let start = offset + CHUNK_HEADER as u64;
        buffer.resize(header.used as usize, 0);
        let read = index::read_at_most(file, buffer, start)?;
        if !self.is_whole {
            buffer.truncate(read);
        }
        let mut records = Records {
            recording: self,
            rest: buffer,
            end: start + header.used,
            cut: header.used as usize - buffer.len(),
            cell_size: header.cell_size as usize,
            open: header.section == Section::Open as u64,
            decoder: Decoder::new(buffer),
        };
        // The start of a cut chunk cannot be checked, but there is no reason to doubt it.
        if records.cut == 0 && header.is_sealed() && header.sealed(buffer) != header {
            records.give_up();
        } else if records.cut > 0 && self.summary.length < records.end {
            self.note(Damage::Cut {
                missing_bytes: records.cut as u64,
            });
        }
        Ok(records)
    }

    /// Whether an open event is among the ended ones too.
    #[cold]
    pub(crate) fn has_ended(&self, open: &Record<'_>) -> bool {
        (open.key()).is_some_and(|key| self.just_ended.binary_search(&key).is_ok())
    }

    fn note(&self, damage: Damage) {
        self.damage
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(damage);
    }
}

/// The records of one chunk. Those of unknown types are passed over.
pub struct Records<'a> {
    recording: &'a Recording,
    rest: &'a [u8],
    /// The file offset at which the payload ends, and how much of it is beyond the end of the file.
    end: u64,
    cut: usize,
    cell_size: usize,
    open: bool,
    decoder: Decoder<'a>,
}

impl<'a> Records<'a> {
    /// Like `next`, without the copy.
    #[inline(always)]
    pub fn next_in_place(&mut self) -> Option<&Record<'a>> {
        while !self.rest.is_empty() {
            let mut rest = self.rest;
            let next_cell = (self.cell_size > 0).then(|| {
                cold_path();
                let next_cell;
                (rest, next_cell) = rest.split_at(self.cell_size.min(rest.len()));
                self.decoder = Decoder::new(rest);
                next_cell
            });
            if let (Some(next_cell), [0, ..]) = (next_cell, rest) {
                self.rest = next_cell;
                continue;
            }
            let record = wire::take_record(&mut rest);
            let Some(is_known) = record.and_then(
                #[inline(always)]
                |(tag, body)| self.decoder.read(tag, body),
            ) else {
                self.give_up();
                break;
            };
            self.rest = next_cell.unwrap_or(rest);
            if is_known && !(self.open && self.recording.has_ended(&self.decoder.latest)) {
                return Some(&self.decoder.latest);
            }
        }
        None
    }

    #[cold]
    fn give_up(&mut self) {
        let bytes = std::mem::take(&mut self.rest).len() as u64;
        if self.cut == 0 {
            self.recording.note(Damage::Unreadable {
                offset: self.end - bytes,
                bytes,
            });
        }
    }
}

impl<'a> Iterator for Records<'a> {
    type Item = Record<'a>;

    fn next(&mut self) -> Option<Record<'a>> {
        self.next_in_place().copied()
    }
}
