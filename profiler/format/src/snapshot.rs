//! Copies a recording that its process is still writing.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io;
use std::path::Path;

use crate::decoder::Decoder;
use crate::index::{self, Chunk};
use crate::layout::Section;
use crate::live::{free_changed_cells, read_steady};
use crate::reader::OpenError;
use crate::records::Record;
use crate::summary::{Ending, FileHeader};
use crate::wire::{self, Encode, Tagged};
use crate::writer::FileWriter;

/// Writes what `live` holds now to the new file `copy`, and gives that `end` if it has none yet.
///
/// Open events are read first, then ended ones, then metadata. So an event that ends meanwhile is not
/// missed, and everything that the events refer to is there.
pub fn snapshot(live: &Path, copy: &Path, end: u64) -> Result<(), OpenError> {
    let file = File::open(live)?;
    let header = FileHeader::read(&file)?.ok_or(OpenError::NotARecording)?;
    let mut writer = FileWriter::create(copy)?;
    let mut open = BTreeMap::new();
    let mut chunks = scan(&file)?;
    for chunk in of_section(&chunks, Section::Open) {
        let (Some((_, first)), Some((_, mut payload))) =
            (read_steady(&file, chunk)?, read_steady(&file, chunk)?)
        else {
            continue;
        };
        let size = chunk.header.cell_size as usize;
        let mut keep =
            |record: Record<'_>| open.extend(record.key().map(|key| (key, record.to_vec())));
        if size == 0 {
            records(&payload).for_each(keep);
        } else {
            free_changed_cells(&mut payload, &first, size);
            (payload.chunks(size).filter_map(|cell| records(cell).next())).for_each(&mut keep);
        }
    }
    for section in [Section::Events, Section::Metadata] {
        chunks = copy_section(&file, &chunks, section, |record| {
            record.key().and_then(|key| open.remove(&key));
            writer.write(section, &record)
        })?;
    }
    for record in open.values().filter_map(|record| Tagged::of(record)) {
        writer.write(Section::Open, &record)?;
    }
    Ok(writer.finish(header.summary.or_ended(Ending::Ongoing, end))?)
}

/// The records of known types, up to the first that is malformed.
fn records(mut payload: &[u8]) -> impl Iterator<Item = Record<'_>> {
    let mut decoder = Decoder::new(payload);
    let next = move || {
        let (tag, body) = wire::take_record(&mut payload)?;
        Some(decoder.read(tag, body)?.then_some(decoder.latest))
    };
    std::iter::from_fn(next).flatten()
}

fn scan(file: &File) -> io::Result<Vec<Chunk>> {
    Ok(index::scan(file, file.metadata()?.len())?.0)
}

fn of_section(chunks: &[Chunk], section: Section) -> impl Iterator<Item = &Chunk> {
    chunks.iter().filter(move |chunk| chunk.is_in(section))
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
        let found = read_steady(file, chunk)?;
        unsealed.extend(found.map(|(header, payload)| (header.sequence, payload)));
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
            .filter(|(found, _)| found.sequence == sequence)
            .map(|(_, payload)| payload);
        let payload = whole
            .or_else(|| unsealed.remove(&sequence))
            .unwrap_or_default();
        records(&payload).try_for_each(&mut write)?;
    }
    Ok(chunks)
}
