//! How fast streams are read: `cargo bench -p rocscope-sqtt [-- FILE.att...]`.
//!
//! Without files, it makes a stream of each family that is mostly instructions, which are the shortest
//! tokens. The ratio is to a pass that only adds up the bytes one by one.

use std::hint::black_box;
use std::time::Instant;
use std::{env, fs, io};

const TOKENS: usize = 20_000_000;
const BYTES_PER_MEASUREMENT: usize = 200 << 20;
const TARGET_BYTES_PER_SECOND: f64 = 100e6;

/// `choices` are tokens with their lengths in nibbles, taken in an order that can't be predicted.
fn generate(header: u64, choices: &[(u64, u32)]) -> Vec<u8> {
    let mut stream = header.to_le_bytes().to_vec();
    let (mut pending, mut width, mut random) = (0_u64, 0, 1_u64);
    for _ in 0..TOKENS {
        random = random
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        let (token, nibbles) = choices[(random >> 33) as usize % choices.len()];
        (pending, width) = (pending | token << width, width + 4 * nibbles);
        while width >= 8 {
            stream.push(pending as u8);
            (pending, width) = (pending >> 8, width - 8);
        }
    }
    stream
}

fn bytes_per_second(stream: &[u8], pass: impl Fn(&[u8]) -> u64) -> f64 {
    let (passes, began) = (
        BYTES_PER_MEASUREMENT.div_ceil(stream.len().max(1 << 10)),
        Instant::now(),
    );
    (0..passes).for_each(|_| _ = black_box(pass(black_box(stream))));
    (passes * stream.len()) as f64 / began.elapsed().as_secs_f64()
}

fn main() -> io::Result<()> {
    let files = env::args().skip(1).filter(|it| !it.starts_with("--"));
    let read = |path: String| Ok((fs::read(&path)?, path));
    let mut streams = files.map(read).collect::<io::Result<Vec<_>>>()?;
    if streams.is_empty() {
        let mix = |instructions: &[_], waves: &[_]| [&instructions.repeat(8), waves].concat();
        let gfx9 = mix(&[(0x1a, 4), (0x0d, 8), (0x20, 4)], &[(3, 8), (6, 4)]);
        let gfx11 = mix(
            &[(0x0b, 3), (0x12, 5), (0x1e, 2), (0x18, 2)],
            &[(0x0c, 8), (0x15, 5)],
        );
        streams.push((generate(0x8011, &gfx9), "gfx9".into()));
        streams.push((generate(0x191, &gfx11), "gfx11".into()));
    }
    for (stream, name) in streams {
        let summing = bytes_per_second(&stream, |stream| {
            stream.iter().map(|&it| u64::from(black_box(it))).sum()
        });
        let reading = bytes_per_second(&stream, |stream| {
            let mut waves = 0;
            let _ = rocscope_sqtt::read_waves(stream, |_| waves += 1);
            waves
        });
        println!(
            "{name}: {:.0} MB/s, {:.1} times the target, {:.1} times as long as adding up its bytes",
            reading / 1e6,
            reading / TARGET_BYTES_PER_SECOND,
            summing / reading
        );
    }
    Ok(())
}
