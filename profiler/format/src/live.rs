//! Reads chunks that their process may be changing.

use std::fs::File;
use std::io;

use crate::index::{self, Chunk};
use crate::layout::ChunkHeader;

/// How often a chunk that keeps changing is read before it is given up.
const ATTEMPTS: usize = 100;

/// The header and the payload that the chunk's place holds now, unless they are torn.
pub(crate) fn read_steady(
    file: &File,
    chunk: &Chunk,
) -> io::Result<Option<(ChunkHeader, Vec<u8>)>> {
    let read_header = || index::read_words(file, chunk.offset).map(ChunkHeader::from_words);
    for _ in 0..ATTEMPTS {
        // The kernel's copy of a header is not atomic, so two readings must agree on the number.
        let (Some(earlier), Some(header)) = (read_header()?, read_header()?) else {
            continue;
        };
        let used = earlier.used.min(header.used);
        let mut payload = vec![0; used as usize];
        index::read_at_most(file, &mut payload, chunk.payload_offset())?;
        if header.is_sealed() {
            return Ok((header.sealed(&payload) == header).then_some((header, payload)));
        }
        if read_header()?
            .is_some_and(|later| later.sequence == earlier.sequence && later.used >= used)
        {
            return Ok(Some((ChunkHeader { used, ..header }, payload)));
        }
    }
    Ok(None)
}

/// Frees each cell that an `earlier` reading saw otherwise: it was changing hands, and may be torn.
pub(crate) fn free_changed_cells(cells: &mut [u8], earlier: &[u8], cell_size: usize) {
    let mut earlier = earlier.chunks(cell_size.max(1));
    for cell in cells.chunks_mut(cell_size.max(1)) {
        if earlier.next() != Some(cell) {
            cell.fill(0);
        }
    }
}
