//! Puts every byte of a recording under a checksum, once its process can write no more.

use std::collections::HashSet;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;

use crate::index::{self, Chunk};
use crate::layout::Section;
use crate::reader::{OpenError, Recording};
use crate::summary::{Ending, FileHeader, Summary};
use crate::wire::Tagged;

/// Seals the recording at `path`, unless it is sealed. If it has no end, it gets `end` or the time
/// of its last event, whichever is later.
///
/// Each step leaves a file that reads the same, so a kill in the middle does no harm.
pub fn seal(path: &Path, ending: Ending, mut end: u64) -> Result<(), OpenError> {
    let file = File::options().read(true).write(true).open(path)?;
    let header = FileHeader::read(&file)?.ok_or(OpenError::NotARecording)?;
    if header.padding_checksum.is_some() {
        return Ok(());
    }
    let (recording, length) = (Recording::open(path)?, file.metadata()?.len());
    let (mut chunks, _) = index::scan(&file, length)?;
    let count_sealed =
        |chunks: &[Chunk]| chunks.iter().filter(|it| it.header.is_sealed()).count() as u64;
    let missing = (header.summary.sealed_chunks).saturating_sub(count_sealed(&chunks));

    // Duplicates and open events can be told from the rest only while the events are unsealed.
    let chosen: HashSet<_> = recording.chunks.iter().map(|chunk| chunk.offset).collect();
    for chunk in &mut chunks {
        if chunk.header.used > 0 && !chosen.contains(&chunk.offset) {
            chunk.header = chunk.header.sealed(&[]);
            chunk.write(&file, &[])?;
        }
    }
    let mut unsealed: Vec<_> = (chunks.iter_mut())
        .filter(|chunk| chunk.header.used > 0 && !chunk.header.is_sealed())
        .collect();
    unsealed.sort_by_key(|chunk| !chunk.is_in(Section::Open));
    let mut payload = Vec::new();
    for chunk in unsealed {
        let records = recording.load(chunk, &mut payload)?;
        end = records.fold(end, |end, record| end.max(record.latest_time()));
        if payload.len() as u64 != chunk.header.used {
            continue;
        }
        if chunk.is_in(Section::Open) && chunk.header.cell_size > 0 {
            for cell in payload.chunks_mut(chunk.header.cell_size as usize) {
                let record = Tagged::of(cell).and_then(Tagged::decode);
                if record.is_some_and(|record| recording.has_ended(&record)) {
                    cell.fill(0);
                }
            }
            file.write_all_at(&payload, chunk.payload_offset())?;
        }
        chunk.header = chunk.header.sealed(&payload);
        chunk.write(&file, &[])?;
    }

    let summary = Summary {
        length: length.max(header.summary.length),
        sealed_chunks: count_sealed(&chunks) + missing,
        ..header.summary.or_ended(ending, end)
    };
    let padding = index::padding_checksum(&file, &chunks, length)?;
    Ok(file.write_all_at(&summary.to_sealed_bytes(padding), 0)?)
}
