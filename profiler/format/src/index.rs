//! Finds the chunks of a file without reading their payload.

use std::cmp::Reverse;
use std::fmt;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use crate::layout::{self, BLOCK, CHUNK_HEADER, ChunkHeader, FILE_WORDS, Section, Words};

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

    pub(crate) fn payload_offset(&self) -> u64 {
        self.offset + CHUNK_HEADER as u64
    }

    pub(crate) fn is_in(&self, section: Section) -> bool {
        self.header.section == section as u64
    }

    /// Writes the header and `payload` at once.
    pub(crate) fn write(&self, file: &File, payload: &[u8]) -> io::Result<()> {
        let header = layout::to_bytes(self.header.to_words());
        file.write_all_at(&[&header, payload].concat(), self.offset)
    }
}

/// A part of a recording that cannot be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Damage {
    Header,
    Cut {
        missing_bytes: u64,
    },
    MissingChunks {
        count: u64,
    },
    Unreadable {
        offset: u64,
        bytes: u64,
    },
    /// Bytes outside the chunks' records have changed.
    Padding,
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
            Self::Padding => write!(out, "bytes between its records are damaged"),
        }
    }
}

/// Reads as much of `buffer` as the file holds.
pub(crate) fn read_at_most(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    let mut filled = 0;
    while let Some(rest @ [_, ..]) = buffer.get_mut(filled..) {
        match file.read_at(rest, offset + filled as u64) {
            Ok(0) => break,
            Ok(count) => filled += count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(filled)
}

/// Zeros beyond the end of the file.
pub(crate) fn read_words<const N: usize>(file: &File, offset: u64) -> io::Result<[u64; N]> {
    let mut words = [[0; 8]; N];
    read_at_most(file, words.as_flattened_mut(), offset)?;
    Ok(words.map(u64::from_le_bytes))
}

/// Every chunk in the first `length` bytes of `file`, in the file's order, and what lies between them.
pub(crate) fn scan(file: &File, length: u64) -> io::Result<(Vec<Chunk>, Vec<Damage>)> {
    scan_with(length, |offset| read_words(file, offset))
}

/// [`scan`], for a caller that knows some headers already.
pub(crate) fn scan_with(
    length: u64,
    header_at: impl Fn(u64) -> io::Result<Words>,
) -> io::Result<(Vec<Chunk>, Vec<Damage>)> {
    let (mut chunks, mut damage) = (Vec::new(), Vec::new());
    let mut offset = BLOCK as u64;
    while offset < length {
        let words = header_at(offset)?;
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

/// The checksum of all that no other checksum covers. `chunks` are in the file's order.
pub(crate) fn padding_checksum(file: &File, chunks: &[Chunk], length: u64) -> io::Result<u64> {
    static ZEROS: [u8; BLOCK] = [0; BLOCK];
    let covered = (chunks.iter())
        .filter(|chunk| chunk.header.is_sealed() && chunk.header.used > 0)
        .map(|chunk| (chunk.offset, chunk.payload_offset() + chunk.header.used));
    let (mut sum, mut offset, mut block) = (0u64, size_of::<[u64; FILE_WORDS]>() as u64, ZEROS);
    for (start, end) in covered.chain([(length, length)]) {
        while offset < start {
            let next = (offset + 1).next_multiple_of(BLOCK as u64).min(start);
            let piece = block
                .get_mut(..(next - offset) as usize)
                .unwrap_or_default();
            read_at_most(file, piece, offset)?;
            if !ZEROS.starts_with(piece) {
                sum = sum.wrapping_add(layout::checksum(offset, piece));
            }
            offset = next;
        }
        offset = end;
    }
    Ok(sum)
}

/// Sorts the chunks that hold something by section and sequence.
pub(crate) fn sort(chunks: &mut Vec<Chunk>) {
    chunks.retain(|chunk| chunk.header.used > 0);
    chunks.sort_unstable_by_key(|Chunk { header, .. }| {
        (
            header.section,
            header.sequence,
            Reverse(header.used),
            header.is_sealed(),
        )
    });
}

/// A process killed while sealing a chunk leaves it twice. The copy may be torn, so the original
/// wins unless it is shorter. `chunks` come from [`sort`].
pub(crate) fn drop_duplicates(chunks: &mut Vec<Chunk>) {
    chunks.dedup_by_key(|chunk| (chunk.header.section, chunk.header.sequence));
}
