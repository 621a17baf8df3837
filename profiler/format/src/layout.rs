//! Where things are in a file, the chunks' headers, and the checksum. All integers are little-endian.

/// The file header's size. Chunks start at multiples of it, where a reader can find them after damage.
pub const BLOCK: usize = 4096;
pub const CHUNK_HEADER: usize = 64;
/// No chunk is larger, which bounds a reader's memory.
pub const MAX_CHUNK: usize = 128 << 20;
/// Raised only for a change that would mislead an older reader.
pub const VERSION: u64 = 3;

pub(crate) const FILE_MAGIC: u64 = u64::from_le_bytes(*b"ROCSCOPE");
const CHUNK_MAGIC: u64 = u64::from_le_bytes(*b"\x89RSCHUNK");

/// A chunk's header.
pub type Words = [u64; 8];

/// How many words the file header has. The rest of its block is padding.
pub const FILE_WORDS: usize = file_word::LOST_BY_CAUSE + crate::loss::CAUSES;

/// Where the words are in the file header. The recorder updates them in place.
pub mod file_word {
    pub(crate) const MAGIC: usize = 0;
    pub(crate) const VERSION: usize = 1;
    pub(crate) const RING_BYTES: usize = 2;
    pub const END: usize = 3;
    pub const LOST_EVENTS: usize = 4;
    pub const LOSS_ERRNO: usize = 5;
    pub const LENGTH: usize = 6;
    pub const SEALED_CHUNKS: usize = 7;
    pub(crate) const ENDING: usize = 8;
    pub const WINDOW_NUMBER: usize = 9;
    pub const WINDOW_START: usize = 10;
    pub const WINDOW_END: usize = 11;
    pub const OVERWRITTEN_UNTIL: usize = 12;
    pub(crate) const PADDING_CHECKSUM: usize = 14;
    pub(crate) const HEADER_CHECKSUM: usize = 15;
    pub const LOST_BY_CAUSE: usize = 16;
}

/// Where the words that change are in the header of a chunk that is still being written.
pub mod chunk_word {
    pub const SEQUENCE: usize = 5;
    pub const USED: usize = 6;
}

pub fn to_bytes(words: Words) -> [u8; CHUNK_HEADER] {
    spell(words)
}

pub(crate) fn spell<const WORDS: usize, const BYTES: usize>(words: [u64; WORDS]) -> [u8; BYTES] {
    let mut bytes = [0; BYTES];
    for (place, word) in bytes.as_chunks_mut().0.iter_mut().zip(words) {
        *place = word.to_le_bytes();
    }
    bytes
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    /// What events refer to. The flight recorder never overwrites it.
    Metadata = 0,
    /// What has ended, in the order in which each thread saw it end.
    Events = 1,
    /// Events that had begun and not ended, in no order. Their duration is 0.
    Open = 2,
}

impl Section {
    pub const ALL: [Self; 3] = [Self::Metadata, Self::Events, Self::Open];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ChunkHeader {
    /// A [`Section`], or one of a later version.
    pub section: u64,
    /// The bytes that the chunk takes in the file, with this header.
    pub capacity: u64,
    /// 0 if records follow each other. Otherwise each cell of this size starts with a record or a zero.
    pub cell_size: u64,
    /// Orders the chunks of a file. A sealed copy keeps the number of the chunk that it was made from.
    pub sequence: u64,
    /// The bytes of payload.
    pub used: u64,
    /// 0 while the chunk is being written.
    pub checksum: u64,
}

impl ChunkHeader {
    /// The header of an empty chunk.
    pub fn new(section: Section, capacity: usize, sequence: u64) -> Self {
        let (section, capacity) = (section as u64, capacity as u64);
        Self {
            section,
            capacity,
            cell_size: 0,
            sequence,
            used: 0,
            checksum: 0,
        }
    }

    /// The smallest capacity that holds `payload` bytes.
    pub const fn capacity_for(payload: usize) -> usize {
        (CHUNK_HEADER + payload).next_multiple_of(BLOCK)
    }

    /// This header for a finished chunk that holds `payload`.
    pub fn sealed(self, payload: &[u8]) -> Self {
        Self {
            used: payload.len() as u64,
            checksum: checksum(self.sequence, payload),
            ..self
        }
    }

    pub fn is_sealed(self) -> bool {
        self.checksum != 0
    }

    pub fn to_words(self) -> Words {
        let Self {
            section,
            capacity,
            cell_size,
            sequence,
            used,
            checksum,
        } = self;
        let check = [section, capacity, cell_size]
            .into_iter()
            .fold(CHUNK_MAGIC, mix);
        [
            CHUNK_MAGIC,
            section,
            capacity,
            cell_size,
            check,
            sequence,
            used,
            checksum,
        ]
    }

    pub fn from_words(words: Words) -> Option<Self> {
        let [_, section, capacity, cell_size, _, sequence, used, checksum] = words;
        let header = Self {
            section,
            capacity,
            cell_size,
            sequence,
            used,
            checksum,
        };
        let sound = header.to_words() == words
            && (BLOCK as u64..=MAX_CHUNK as u64).contains(&capacity)
            && capacity % BLOCK as u64 == 0
            && used <= capacity - CHUNK_HEADER as u64;
        sound.then_some(header)
    }
}

fn mix(hash: u64, word: u64) -> u64 {
    (hash ^ word)
        .wrapping_mul(0x9e37_79b9_7f4a_7c15)
        .rotate_left(29)
}

/// Fletcher's sums in four lanes, which cost the traced program little more than reading the bytes.
pub(crate) fn checksum(sequence: u64, payload: &[u8]) -> u64 {
    let (mut sums, mut weighted) = ([0u64; 4], [0u64; 4]);
    let mut add = |row: &[u8; 32]| {
        for ((sum, weighted), word) in sums.iter_mut().zip(&mut weighted).zip(row.as_chunks().0) {
            *sum = sum.wrapping_add(u64::from_le_bytes(*word));
            *weighted = weighted.wrapping_add(*sum);
        }
    };
    let (rows, tail) = payload.as_chunks();
    rows.iter().for_each(&mut add);
    add(&std::array::from_fn(|at| {
        tail.get(at).copied().unwrap_or(0)
    }));
    sums.into_iter()
        .chain(weighted)
        .fold(mix(sequence, payload.len() as u64), mix)
        .max(1)
}
