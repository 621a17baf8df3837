//! Sealing a recording with any records, and the reader's checks of a sealed one that is then damaged.
#![no_main]

mod recording_file;

use std::fs;
use std::path::Path;

use rocscope_format::{Encode, Ending, Recording, Section, seal};

/// All its records, if it opens and shows no damage.
fn read(path: &Path) -> Option<Vec<Vec<u8>>> {
    let (recording, mut records) = (Recording::open(path).ok()?, Vec::new());
    for section in Section::ALL {
        (recording.for_each(section, |record| records.push(record.to_vec()))).unwrap();
    }
    recording.damage().is_empty().then_some(records)
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&[place, spot, value], data)) = data.split_first_chunk() else {
        return;
    };
    let path = recording_file::save(&recording_file::build(data));
    let before = read(&path);
    seal(&path, Ending::LastSeen, 1).unwrap();
    let sealed = read(&path);
    assert!(before.is_none() || sealed == before);

    let mut file = fs::read(&path).unwrap();
    let damaged = usize::from(u16::from_be_bytes([place, spot])) % file.len();
    file[damaged] ^= value;
    let after = read(&recording_file::save(&file));
    assert!(
        after.is_none() || after == sealed,
        "damage at {damaged} went unnoticed"
    );
});
