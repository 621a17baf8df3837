//! Finds the chunks of a file without reading their payload.

use std::cmp::Reverse;
use std::fmt;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use crate::layout::{self, BLOCK, CHUNK_HEADER, ChunkHeader, Words};

/// Where a chunk is in its file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Chunk {
    pub(crate) offset: u64,
    pub(crate) header: ChunkHeader,
}

impl Chunk {
    /// The size of its payload, by which progress can be measured.
    pub fn bytes(&self) -> u64 {
        self.header.used
    }
}

/// A part of a recording that cannot be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Damage {
    Header,
    Cut { missing_bytes: u64 },
    MissingChunks { count: u64 },
    Unreadable { offset: u64, bytes: u64 },
}

impl fmt::Display for Damage {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Header => write!(
                out,
                "its header is damaged, so lost events cannot be counted"
            ),
            Self::Cut { missing_bytes } => {
                write!(out, "its last {missing_bytes} bytes are cut off")
            }
            Self::MissingChunks { count } => write!(out, "{count} of its chunks are missing"),
            Self::Unreadable { offset, bytes } => {
                write!(out, "{bytes} bytes at offset {offset} are damaged")
            }
        }
    }
}

/// Reads as much of `buffer` as the file holds.
pub(crate) fn read_at_most(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    let mut filled = 0;
    while filled < buffer.len() {
        match file.read_at(&mut buffer[filled..], offset + filled as u64) {
            Ok(0) => break,
            Ok(count) => filled += count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(filled)
}

pub(crate) fn read_words(file: &File, offset: u64) -> io::Result<Words> {
    let mut bytes = [0; CHUNK_HEADER];
    read_at_most(file, &mut bytes, offset)?;
    Ok(layout::to_words(&bytes))
}

/// Every chunk in the first `length` bytes of `file`, in the file's order, and what lies between them.
pub(crate) fn scan(file: &File, length: u64) -> io::Result<(Vec<Chunk>, Vec<Damage>)> {
    let (mut chunks, mut damage) = (Vec::new(), Vec::new());
    let mut offset = BLOCK as u64;
    while offset < length {
        let words = read_words(file, offset)?;
        if let Some(header) = ChunkHeader::from_words(words) {
            chunks.push(Chunk { offset, header });
            offset += header.capacity;
            continue;
        }
        // Zeros are space that was reserved and never written.
        if words != Words::default() {
            match damage.last_mut() {
                Some(Damage::Unreadable {
                    offset: from,
                    bytes,
                }) if *from + *bytes == offset => {
                    *bytes += BLOCK as u64;
                }
                _ => damage.push(Damage::Unreadable {
                    offset,
                    bytes: BLOCK as u64,
                }),
            }
        }
        offset += BLOCK as u64;
    }
    Ok((chunks, damage))
}

/// Sorts chunks by section and sequence, and keeps one of each.
///
/// A process killed while sealing a chunk leaves it twice. The copy may be torn, so the original
/// wins unless it is shorter.
pub(crate) fn arrange(chunks: &mut Vec<Chunk>) {
    chunks.retain(|chunk| chunk.header.used > 0);
    chunks.sort_unstable_by_key(|Chunk { header, .. }| {
        (
            header.section,
            header.sequence,
            Reverse(header.used),
            header.is_sealed(),
        )
    });
    chunks.dedup_by_key(|chunk| (chunk.header.section, chunk.header.sequence));
}
