//! Markers, which are writes to two registers that exist to be seen in a stream.

use crate::bits;
use crate::rdna::{BLOCK_BYTES, Kind, Tokens};

const USER_DATA: [u64; 2] = [0xc342, 0xc343];
/// A write of `GRBM_GFX_INDEX` that selects every engine, as queues make all the time.
const IDLE_WRITE: u64 = 0xe000_0000_c200;
const TOKEN_NIBBLES: usize = 16;
/// The first 16 bits of a write by a compute queue, and the part of them that is its time.
const COMPUTE_WRITE: u64 = 0x0209;
const STEP: u64 = 0x70;

fn set_nibbles(stream: &mut [u8], first: usize, count: usize, value: u64) {
    for (nibble, index) in (first..first + count).zip(0..) {
        let (byte, shift) = (&mut stream[nibble / 2], nibble % 2 * 4);
        *byte = *byte & !(0xf << shift) | (bits(value, 4 * index, 4) as u8) << shift;
    }
}

/// An RDNA stream whose only markers are these, which stand before its first wave. No time changes, and
/// it ends with a whole token, so that another stream may follow. `None` if it isn't RDNA's.
pub fn replace_user_data(stream: &[u8], markers: &[Vec<u32>]) -> Option<Vec<u8>> {
    let (mut tokens, mut edited) = (Tokens::new(stream)?, stream.to_vec());
    // Ours follow the last of the old ones before any wave, as if the same queue had written them.
    let (mut place, mut head, mut has_waves) = (TOKEN_NIBBLES, COMPUTE_WRITE, false);
    for token in &mut tokens {
        has_waves |= matches!(token.kind, Kind::WaveStart | Kind::LongWaveStart);
        if token.kind == Kind::Register && USER_DATA.contains(&bits(token.word, 16, 16)) {
            set_nibbles(&mut edited, token.at + 4, TOKEN_NIBBLES - 4, IDLE_WRITE);
            if !has_waves {
                (place, head) = (token.at + TOKEN_NIBBLES, token.word & 0xffff & !STEP);
            }
        }
    }
    edited.truncate(tokens.at.div_ceil(2));
    set_nibbles(&mut edited, tokens.at, tokens.at % 2, 0);

    let writes: Vec<_> = (markers.iter())
        .flat_map(|marker| marker.iter().zip(USER_DATA.into_iter().cycle()))
        .map(|(&value, register)| head | register << 16 | u64::from(value) << 32)
        .collect();
    // If the place is inside a byte, each side of the gap keeps its half of that byte.
    let shared = edited.get(place / 2).copied().unwrap_or(0);
    let gap = std::iter::repeat_n(shared, writes.len() * TOKEN_NIBBLES / 2);
    edited.splice(place / 2..place / 2, gap);
    for (write, at) in writes.into_iter().zip((place..).step_by(TOKEN_NIBBLES)) {
        set_nibbles(&mut edited, at, TOKEN_NIBBLES, write);
    }
    edited.resize(edited.len().next_multiple_of(BLOCK_BYTES), 0);
    Some(edited)
}
