//! Any bytes as a shader engine's thread trace, of the family that the first byte chooses.
#![no_main]

use rocscope_sqtt::{Occupancy, Wave, read_waves, replace_user_data};

const HEADERS: [u64; 5] = [0, 0x8011, 0x111, 0x191, 0x211];

fn waves(stream: &[u8]) -> Vec<Wave> {
    let mut waves = Vec::new();
    let _ = read_waves(stream, |wave| waves.push(wave));
    waves
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&choice, tokens)) = data.split_first() else {
        return;
    };
    let stream = match HEADERS[usize::from(choice) % HEADERS.len()] {
        0 => tokens.to_vec(),
        header => [&header.to_le_bytes(), tokens].concat(),
    };
    let found = waves(&stream);
    assert!(
        found
            .iter()
            .all(|it| it.end.is_none() || it.start <= it.end)
    );
    let occupancy = Occupancy::of(&[&stream], 16);
    assert!(occupancy.mean() <= found.len() as f64 + 1e-6);
    if let Some(edited) = replace_user_data(&stream, &[vec![2, 4, 6]]) {
        assert_eq!(waves(&edited), found);
    }
});
