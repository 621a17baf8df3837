//! Reads one shader engine's thread trace (SQTT), as aqlprofile delivers it, for where and when its waves
//! ran. Instructions are left to AMD's decoder.
//!
//! Times are cycles of the shader clock since the stream began.

#![forbid(unsafe_code)]

mod gfx9;
mod occupancy;
mod rdna;
mod user_data;

#[cfg(test)]
mod tests;

use std::fmt;

pub use occupancy::Occupancy;
pub use user_data::replace_user_data;

/// Where in its shader engine a wave ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WaveSlot {
    pub array: u8,
    /// The compute unit in that array, or on RDNA the workgroup processor.
    pub unit: u8,
    pub simd: u8,
    pub slot: u8,
}

impl WaveSlot {
    const COUNT: usize = 1 << 12;

    fn index(self) -> usize {
        let [array, unit, simd, slot] =
            [self.array, self.unit, self.simd, self.slot].map(usize::from);
        array << 11 | unit << 7 | simd << 5 | slot
    }
}

/// A time is `None` if the stream lacks it. It has at least one of the two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wave {
    pub slot: WaveSlot,
    pub start: Option<u64>,
    pub end: Option<u64>,
}

/// Why a stream's waves may not be all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    UnknownFormat,
    /// It ends inside a token.
    Cut,
    /// No GPU writes the token at this byte, so nothing after it was read.
    Damaged(usize),
    /// The GPU could not write them as fast as they came.
    TokensDropped,
}

impl fmt::Display for Flaw {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnknownFormat => write!(out, "it is of no known format"),
            Self::Cut => write!(out, "it is cut short"),
            Self::Damaged(byte) => write!(out, "it is damaged from byte {byte} on"),
            Self::TokensDropped => write!(out, "the GPU dropped parts of it"),
        }
    }
}

/// Visits each wave as it ends, and then those that don't. An error comes after all that is readable.
pub fn read_waves(stream: &[u8], visit: impl FnMut(Wave)) -> Result<(), Flaw> {
    let mut pairing = Pairing {
        running: vec![None; WaveSlot::COUNT],
        visit,
    };
    let result = match rdna::Tokens::new(stream) {
        Some(tokens) => tokens.read_waves(&mut pairing),
        None => gfx9::read_waves(stream, &mut pairing),
    };
    (pairing.running.into_iter().flatten()).for_each(pairing.visit);
    result
}

/// Joins each wave's start with its end.
struct Pairing<F> {
    running: Vec<Option<Wave>>,
    visit: F,
}

impl<F: FnMut(Wave)> Pairing<F> {
    #[inline]
    fn start(&mut self, slot: WaveSlot, time: u64) {
        let (start, end) = (Some(time), None);
        if let Some(unended) = self.running[slot.index()].replace(Wave { slot, start, end }) {
            (self.visit)(unended);
        }
    }

    #[inline]
    fn end(&mut self, slot: WaveSlot, time: u64) {
        let start = self.running[slot.index()].take().and_then(|it| it.start);
        // An absolute time can set gfx9's clock back a little.
        let end = Some(time.max(start.unwrap_or(0)));
        (self.visit)(Wave { slot, start, end });
    }
}

/// The eight bytes from `at`, with zeros past the end.
#[inline(always)]
fn word_at(stream: &[u8], at: usize) -> u64 {
    let rest = stream.get(at..).unwrap_or_default();
    match rest.first_chunk() {
        Some(&bytes) => u64::from_le_bytes(bytes),
        None => (rest.iter().rev()).fold(0, |word, &byte| word << 8 | u64::from(byte)),
    }
}

#[inline(always)]
fn bits(word: u64, first: u8, count: u8) -> u64 {
    word >> first & ((1 << count) - 1)
}
