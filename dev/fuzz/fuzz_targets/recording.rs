//! The reader of recordings, on any records and with damage anywhere in the file.
#![no_main]

mod recording_file;

use rocscope_format::{Encode, Recording, Section, Tagged};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&[place, spot, value, cut], data)) = data.split_first_chunk() else {
        return;
    };
    let mut file = recording_file::build(data);
    let damaged =
        (usize::from(place) * rocscope_format::layout::BLOCK + usize::from(spot)) % file.len();
    file[damaged] ^= value;
    file.truncate(file.len() - file.len() * usize::from(cut) / 256);
    let Ok(recording) = Recording::open(recording_file::save(&file)) else {
        return;
    };
    for section in Section::ALL {
        let survives_rewriting = |record: rocscope_format::Record| {
            let mut bytes = vec![0; record.max_len()];
            let length = record.encode(&mut bytes);
            assert_eq!(
                Tagged::of(&bytes[..length]).and_then(Tagged::decode),
                Some(record)
            );
        };
        recording.for_each(section, survives_rewriting).unwrap();
    }
});
