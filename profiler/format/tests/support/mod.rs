//! Small recordings.

use std::fs;
use std::path::{Path, PathBuf};

use rocscope_format::layout::{self, BLOCK, ChunkHeader};
use rocscope_format::*;

pub fn scratch(name: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}.{EXTENSION}"));
    fs::remove_file(&path).ok();
    path
}

pub fn range(id: u64) -> Range<'static> {
    Range {
        thread: 7,
        id,
        text: b"step",
        start: 1000 * id,
        ..Range::default()
    }
}

pub fn range_ids(recording: &Recording, section: Section) -> Vec<u64> {
    let mut ids = Vec::new();
    let visit = |record: Record<'_>| {
        if let Record::Range(range) = record {
            ids.push(range.id);
        }
    };
    recording.for_each(section, visit).unwrap();
    ids
}

pub fn assemble(name: &str, chunks: &[(ChunkHeader, &[u8])]) -> Recording {
    let mut bytes = Summary::default().to_bytes().to_vec();
    for (header, payload) in chunks {
        bytes.resize(bytes.len().next_multiple_of(BLOCK), 0);
        bytes.extend(layout::to_bytes(
            ChunkHeader {
                used: payload.len() as u64,
                ..*header
            }
            .to_words(),
        ));
        bytes.extend(*payload);
    }
    let path = scratch(name);
    fs::write(&path, bytes).unwrap();
    Recording::open(path).unwrap()
}
