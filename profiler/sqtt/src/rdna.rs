//! The tokens of gfx10 to gfx12, which are packed in nibbles. Their first bits are a prefix code.

use crate::{Flaw, Pairing, Wave, WaveSlot, bits, word_at};

/// GPUs write whole blocks of this size.
pub const BLOCK_BYTES: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Unknown,
    Padding,
    Header,
    /// Only its time and its length matter here.
    Other,
    ShortStep,
    Timestamp,
    WaveStart,
    /// A start with more facts, which on gfx12 further bytes may follow.
    LongWaveStart,
    WaveEnd,
    Register,
}

#[derive(Clone, Copy)]
struct Shape {
    kind: Kind,
    nibbles: u8,
    /// The first bit and the width of the cycles since the token before.
    step: (u8, u8),
}

/// A prefix with its width, and the shape of its tokens.
type Row = (u8, u8, Kind, u8, (u8, u8));

#[rustfmt::skip]
const GFX10: &[Row] = &[
    (0b0000, 4, Kind::Padding, 1, (0, 0)),
    (0b001_0001, 7, Kind::Header, 16, (0, 0)),
    (0b1000, 4, Kind::ShortStep, 2, (4, 4)),
    (0b000_0001, 7, Kind::Timestamp, 16, (16, 44)),
    (0b0_1100, 5, Kind::WaveStart, 8, (5, 2)),
    (0b1_1100, 5, Kind::LongWaveStart, 12, (5, 2)),
    (0b1_0101, 5, Kind::WaveEnd, 5, (5, 3)),
    (0b1001, 4, Kind::Register, 16, (4, 3)),
    (0b010, 3, Kind::Other, 5, (4, 3)),         // An instruction
    (0b011, 3, Kind::Other, 3, (3, 3)),         // A vector instruction
    (0b1101, 4, Kind::Other, 3, (4, 3)),        // One that takes no unit
    (0b0_0100, 5, Kind::Other, 6, (5, 3)),      // The same, of several waves
    (0b1110, 4, Kind::Other, 2, (4, 2)),        // An ALU executes
    (0b1111, 4, Kind::Other, 2, (4, 2)),        // A memory unit executes
    (0b1_0100, 5, Kind::Other, 6, (5, 3)),      // Waves are ready
    (0b010_0001, 7, Kind::Other, 16, (8, 3)),   // A jump's target
    (0b0_0101, 5, Kind::Other, 5, (5, 3)),      // A slot is allocated
    (0b0_0110, 5, Kind::Other, 13, (5, 3)),     // A shader's own data
    (0b1_0110, 5, Kind::Other, 7, (5, 3)),      // The same, short
    (0b011_0001, 7, Kind::Other, 16, (7, 2)),   // Utilisation
    (0b101_0001, 7, Kind::Other, 6, (7, 9)),    // Stalls and context saves
    (0b111_0001, 7, Kind::Other, 16, (7, 3)),   // A dispatch's registers
    (0b0110_0001, 8, Kind::Other, 6, (8, 3)),   // An event
    (0b1110_0001, 8, Kind::Other, 8, (8, 3)),   // A synchronising one
];

#[rustfmt::skip]
const CHANGED_IN_GFX11: &[Row] = &[
    (0b000_0001, 7, Kind::Timestamp, 12, (12, 36)),
    (0b011_0001, 7, Kind::Other, 12, (7, 2)),
];

#[rustfmt::skip]
const CHANGED_IN_GFX12: &[Row] = &[
    (0b000_0001, 7, Kind::Timestamp, 16, (12, 48)),
    (0b1_1100, 5, Kind::LongWaveStart, 10, (5, 2)),
    (0b010, 3, Kind::Other, 5, (3, 3)),
    (0b010_0001, 7, Kind::Other, 18, (8, 3)),
    (0b0_0101, 5, Kind::Other, 6, (5, 3)),
    (0b000_0110, 7, Kind::Other, 14, (7, 3)),
    (0b100_0110, 7, Kind::Other, 8, (7, 3)),
    (0b110_0110, 7, Kind::Other, 6, (7, 3)),    // Active lanes
    (0b01_0110, 6, Kind::Other, 12, (6, 3)),    // The same, of three instructions
];

/// By a token's first byte.
type Shapes = [Shape; 256];

const fn with(mut shapes: Shapes, mut rows: &[Row]) -> Shapes {
    while let &[(prefix, width, kind, nibbles, step), ref rest @ ..] = rows {
        let mut byte = prefix as usize;
        while byte < shapes.len() {
            shapes[byte] = Shape {
                kind,
                nibbles,
                step,
            };
            byte += 1 << width;
        }
        rows = rest;
    }
    shapes
}

const UNKNOWN: Shape = Shape {
    kind: Kind::Unknown,
    nibbles: 1,
    step: (0, 0),
};
static GFX10_SHAPES: Shapes = with([UNKNOWN; 256], GFX10);
static GFX11_SHAPES: Shapes = with(GFX10_SHAPES, CHANGED_IN_GFX11);
static GFX12_SHAPES: Shapes = with(GFX11_SHAPES, CHANGED_IN_GFX12);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Generation {
    Gfx10,
    Gfx11,
    Gfx12,
}

pub struct Token {
    pub kind: Kind,
    /// In nibbles.
    pub at: usize,
    /// At least its first 60 bits.
    pub word: u64,
    step: (u8, u8),
}

/// A stream's whole tokens, up to any that is unknown.
pub struct Tokens<'a> {
    stream: &'a [u8],
    generation: Generation,
    shapes: &'static Shapes,
    /// The nibble after the last token.
    pub at: usize,
}

impl<'a> Tokens<'a> {
    /// `None` unless the stream begins as RDNA's do.
    pub fn new(stream: &'a [u8]) -> Option<Self> {
        let header = u64::from_le_bytes(*stream.first_chunk()?);
        let (generation, shapes) = match (bits(header, 0, 7), bits(header, 7, 6)) {
            (0x11, 1 | 2) => (Generation::Gfx10, &GFX10_SHAPES),
            (0x11, 3) => (Generation::Gfx11, &GFX11_SHAPES),
            (0x11, 4) => (Generation::Gfx12, &GFX12_SHAPES),
            _ => return None,
        };
        Some(Self {
            stream,
            generation,
            shapes,
            at: 0,
        })
    }

    #[inline(always)]
    fn word(&self, nibble: usize) -> u64 {
        word_at(self.stream, nibble / 2) >> (nibble % 2 * 4)
    }

    pub fn read_waves(mut self, waves: &mut Pairing<impl FnMut(Wave)>) -> Result<(), Flaw> {
        let (generation, mut time, mut result) = (self.generation, 0_u64, Ok(()));
        let (unit_width, first_slot_bit) = match generation {
            Generation::Gfx10 | Generation::Gfx11 => (3, 13),
            Generation::Gfx12 => (4, 15),
        };
        for token in &mut self {
            let field = |first, count| bits(token.word, first, count) as u8;
            let slot = |first, first_slot_bit| WaveSlot {
                array: field(first, 1),
                simd: field(first + 1, 2),
                unit: field(first + 3, unit_width),
                slot: field(first_slot_bit, 5),
            };
            let mut step = bits(token.word, token.step.0, token.step.1);
            if token.kind == Kind::Timestamp {
                // Some give a reading of the constant clock instead of a step.
                let (is_step, has_dropped) = match generation {
                    Generation::Gfx10 => (field(14, 2) == 1, false),
                    Generation::Gfx11 => (field(9, 1) == 0, field(8, 1) == 1),
                    Generation::Gfx12 => (field(7, 1) == 0, field(8, 1) == 1),
                };
                step *= u64::from(is_step);
                if is_step && has_dropped {
                    result = Err(Flaw::TokensDropped);
                }
            }
            time = time.saturating_add(step + 4 * u64::from(token.kind == Kind::ShortStep));
            match token.kind {
                Kind::WaveStart | Kind::LongWaveStart => waves.start(slot(7, first_slot_bit), time),
                Kind::WaveEnd => waves.end(slot(8, 15), time),
                _ => {}
            }
        }
        match self.shapes[self.word(self.at) as u8 as usize].kind {
            _ if self.at == 2 * self.stream.len() => result,
            // The prefix of a token that has only its first nibble can't be told.
            Kind::Unknown if self.at + 1 < 2 * self.stream.len() => Err(Flaw::Damaged(self.at / 2)),
            // A GPU stops at the end of a block, even inside a token.
            _ if self.stream.len().is_multiple_of(BLOCK_BYTES) => result,
            _ => Err(Flaw::Cut),
        }
    }
}

impl Iterator for Tokens<'_> {
    type Item = Token;

    #[inline(always)]
    fn next(&mut self) -> Option<Token> {
        let (at, word, limit) = (self.at, self.word(self.at), 2 * self.stream.len());
        let shape = self.shapes[word as u8 as usize];
        let mut end = at + usize::from(shape.nibbles);
        match shape.kind {
            Kind::Unknown => return None,
            Kind::Padding if end < limit => {
                end = limit.min(at + (word.trailing_zeros() as usize / 4).min(15));
            }
            Kind::LongWaveStart if self.generation == Generation::Gfx12 => {
                while self.word(end) & 1 != 0 {
                    end += 2;
                }
            }
            _ => {}
        }
        (end <= limit).then(|| {
            self.at = end;
            Token {
                kind: shape.kind,
                at,
                word,
                step: shape.step,
            }
        })
    }
}
