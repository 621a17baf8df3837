//! Makes a recording whose chunks pass the reader's checks, so that mutations reach the records.

use rocscope_format::layout::{self, BLOCK, CHUNK_HEADER, ChunkHeader};
use rocscope_format::{Section, Summary};
use std::path::PathBuf;

/// The payloads of the three sections are separated by `||`.
pub fn build(data: &[u8]) -> Vec<u8> {
    let mut file = Summary::default().to_bytes().to_vec();
    let mut rest = data;
    for section in Section::ALL {
        let length = rest
            .windows(2)
            .position(|pair| pair == b"||")
            .unwrap_or(rest.len());
        let header = ChunkHeader::new(section, ChunkHeader::capacity_for(length), section as u64);
        file.resize(file.len().next_multiple_of(BLOCK), 0);
        let end = file.len() + header.capacity as usize;
        file.extend::<[u8; CHUNK_HEADER]>(layout::to_bytes(
            ChunkHeader {
                used: length as u64,
                ..header
            }
            .to_words(),
        ));
        file.extend(&rest[..length]);
        file.resize(end, 0);
        rest = rest.get(length + 2..).unwrap_or_default();
    }
    file
}

/// Writes it into this process's folder for temporary files.
pub fn save(file: &[u8]) -> PathBuf {
    let folder = std::env::temp_dir().join(format!("rocscope-fuzz-{}", std::process::id()));
    std::fs::create_dir_all(&folder).unwrap();
    let path = folder.join("recording");
    std::fs::write(&path, file).unwrap();
    path
}
