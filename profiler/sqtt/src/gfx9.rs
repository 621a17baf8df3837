//! The tokens of gfx9, whose low four bits are their type.

use crate::{Flaw, Pairing, Wave, WaveSlot, bits, word_at};

const HEADER_BYTES: usize = 8;
const BYTES_BY_TYPE: [u8; 16] = [2, 8, 8, 4, 2, 6, 2, 2, 2, 2, 2, 8, 6, 4, 8, 6];
const CYCLES_PER_STEP: u64 = 4;
const SLOTS_PER_SIMD: u8 = 10;

const MISC: u64 = 0;
const ABSOLUTE_TIME: u64 = 1;
const WAVE_START: u64 = 3;
const WAVE_END: u64 = 6;

/// What a token of type `MISC` says beside its time.
const COUNTER_OVERFLOWED: u64 = 1;
const TOKENS_DROPPED: u64 = 2;

/// Whole tokens, each with its offset.
#[derive(Clone)]
struct Tokens<'a> {
    stream: &'a [u8],
    at: usize,
}

impl Iterator for Tokens<'_> {
    type Item = (usize, u64);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let (at, token) = (self.at, word_at(self.stream, self.at));
        let end = at + usize::from(BYTES_BY_TYPE[token as usize & 0xf]);
        (end <= self.stream.len()).then(|| {
            self.at = end;
            (at, token)
        })
    }
}

fn misc_kind(token: u64) -> Option<u64> {
    (token & 0xf == MISC).then_some(bits(token, 13, 3))
}

/// The time that follows an overflow of the counter of steps. It already holds for the tokens before it.
fn next_absolute_time(tokens: Tokens) -> Option<u64> {
    let mut before_next_overflow =
        (tokens.map(|it| it.1)).take_while(|&it| misc_kind(it) != Some(COUNTER_OVERFLOWED));
    let found = before_next_overflow.find(|it| it & 0xf == ABSOLUTE_TIME);
    found.map(|token| token >> 16)
}

pub fn read_waves(stream: &[u8], waves: &mut Pairing<impl FnMut(Wave)>) -> Result<(), Flaw> {
    let header = word_at(stream, 0);
    if stream.len() < HEADER_BYTES || bits(header, 0, 13) != 0x11 {
        return Err(Flaw::UnknownFormat);
    }
    let mut tokens = Tokens {
        stream,
        at: HEADER_BYTES,
    };
    let (mut time, mut origin, mut result) = (0, None, Ok(()));
    while let Some((at, token)) = tokens.next() {
        time += CYCLES_PER_STEP * bits(token, 4, if token & 0xf == MISC { 8 } else { 1 });
        match (token & 0xf, misc_kind(token)) {
            (_, Some(COUNTER_OVERFLOWED)) => {
                if let Some(absolute) = next_absolute_time(tokens.clone()) {
                    let first = (absolute + CYCLES_PER_STEP).wrapping_sub(time);
                    let since = absolute.wrapping_sub(*origin.get_or_insert(first));
                    time = u64::try_from(since as i64).map_or(time, |it| it - it % CYCLES_PER_STEP);
                }
            }
            (_, Some(TOKENS_DROPPED)) => result = Err(Flaw::TokensDropped),
            (kind @ (WAVE_START | WAVE_END), _) => {
                let field = |first, count| bits(token, first, count) as u8;
                let slot = WaveSlot {
                    array: field(5, 1),
                    unit: field(6, 4),
                    simd: field(14, 2),
                    slot: field(10, 4),
                };
                match kind {
                    _ if slot.slot >= SLOTS_PER_SIMD => return Err(Flaw::Damaged(at)),
                    WAVE_START => waves.start(slot, time),
                    _ => waves.end(slot, time),
                }
            }
            _ => {}
        }
    }
    match tokens.at == stream.len() {
        true => result,
        false => Err(Flaw::Cut),
    }
}
