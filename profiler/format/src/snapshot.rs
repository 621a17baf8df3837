//! Copies a recording that its process is still writing.

use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::path::Path;

use crate::decoder::Decoder;
use crate::index::{self, Chunk};
use crate::layout::{CHUNK_HEADER, ChunkHeader, Section, Summary};
use crate::reader::{OpenError, identity};
use crate::records::Record;
use crate::wire::{self, Encode, Tagged};
use crate::writer::FileWriter;

/// How often a chunk that keeps changing is read before it is given up.
const ATTEMPTS: usize = 100;

/// Writes what `live` holds now to the new file `copy`, and gives that `end` if it has none yet.
///
/// Open events are read first, then ended ones, then metadata. So an event that ends meanwhile is not
/// missed, and everything that the events refer to is there.
pub fn snapshot(live: &Path, copy: &Path, end: u64) -> Result<(), OpenError> {
    let file = File::open(live)?;
    let (_, summary) =
        Summary::from_words(index::read_words(&file, 0)?).ok_or(OpenError::NotARecording)?;
    let mut writer = FileWriter::create(copy)?;
    let mut open = HashMap::new();
    let mut chunks = scan(&file)?;
    for chunk in of_section(&chunks, Section::Open) {
        let Some(first) = read_steady(&file, chunk)? else {
            continue;
        };
        let Some(second) = read_steady(&file, chunk)? else {
            continue;
        };
        // A cell that differs between two readings was changing hands, and may be torn.
        let size = (chunk.header.cell_size as usize).max(1);
        for (mut cell, _) in first
            .1
            .chunks(size)
            .zip(second.1.chunks(size))
            .filter(|(one, other)| one == other)
        {
            let record = wire::take_record(&mut cell)
                .and_then(|(tag, body)| Decoder::new().decode(tag, body));
            open.extend(record.and_then(|record| Some((identity(&record)?, record.to_vec()))));
        }
    }
    for section in [Section::Events, Section::Metadata] {
        chunks = copy_section(&file, &chunks, section, |record| {
            identity(&record).and_then(|identity| open.remove(&identity));
            writer.write(section, &record)
        })?;
    }
    for record in open.values().filter_map(|record| Tagged::of(record)) {
        writer.write(Section::Open, &record)?;
    }
    let end = if summary.end == 0 { end } else { summary.end };
    Ok(writer.finish(Summary { end, ..summary })?)
}

fn scan(file: &File) -> io::Result<Vec<Chunk>> {
    Ok(index::scan(file, file.metadata()?.len())?.0)
}

fn of_section(chunks: &[Chunk], section: Section) -> impl Iterator<Item = &Chunk> {
    chunks
        .iter()
        .filter(move |chunk| chunk.header.section == section as u64)
}

/// Reads the unsealed chunks among `known`, and then the sealed ones of a new scan, which it returns.
/// A chunk that was sealed in between is found by the scan, so no writer's events have a gap.
fn copy_section(
    file: &File,
    known: &[Chunk],
    section: Section,
    mut write: impl FnMut(Record<'_>) -> io::Result<()>,
) -> io::Result<Vec<Chunk>> {
    let mut unsealed = HashMap::new();
    for chunk in of_section(known, section).filter(|chunk| !chunk.header.is_sealed()) {
        unsealed.extend(read_steady(file, chunk)?);
    }
    let chunks = scan(file)?;
    let sealed = of_section(&chunks, section).filter(|chunk| chunk.header.is_sealed());
    let sealed: HashMap<_, _> = sealed.map(|chunk| (chunk.header.sequence, chunk)).collect();
    let mut sequences: Vec<_> = sealed.keys().chain(unsealed.keys()).copied().collect();
    sequences.sort_unstable();
    sequences.dedup();
    for sequence in sequences {
        let whole = sealed
            .get(&sequence)
            .map(|chunk| read_steady(file, chunk))
            .transpose()?
            .flatten();
        let whole = whole
            .filter(|(found, _)| *found == sequence)
            .map(|(_, payload)| payload);
        let payload = whole
            .or_else(|| unsealed.remove(&sequence))
            .unwrap_or_default();
        let (mut rest, mut decoder) = (payload.as_slice(), Decoder::new());
        while let Some((tag, body)) = wire::take_record(&mut rest) {
            decoder.decode(tag, body).map_or(Ok(()), &mut write)?;
        }
    }
    Ok(chunks)
}

/// The sequence number and the payload that the chunk's place holds now, unless they are torn.
fn read_steady(file: &File, chunk: &Chunk) -> io::Result<Option<(u64, Vec<u8>)>> {
    let read_header = || index::read_words(file, chunk.offset).map(ChunkHeader::from_words);
    for _ in 0..ATTEMPTS {
        // The kernel's copy of a header is not atomic, so two readings must agree on the number.
        let (Some(earlier), Some(header)) = (read_header()?, read_header()?) else {
            continue;
        };
        let used = earlier.used.min(header.used);
        let mut payload = vec![0; used as usize];
        index::read_at_most(file, &mut payload, chunk.offset + CHUNK_HEADER as u64)?;
        if header.is_sealed() {
            return Ok((header.sealed(&payload) == header).then_some((header.sequence, payload)));
        }
        if read_header()?
            .is_some_and(|later| later.sequence == earlier.sequence && later.used >= used)
        {
            return Ok(Some((header.sequence, payload)));
        }
    }
    Ok(None)
}
