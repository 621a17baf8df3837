//! Where the instructions of a gfx9 kernel begin, and roughly what each does.

/// Ends the walk through code that has no end.
const MAX_BYTES: u64 = 1 << 20;

const END_PROGRAM: u32 = 1;
const BARRIER: u32 = 10;
const WAIT_FOR_COUNTS: u32 = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Vector,
    Matrix,
    Scalar,
    Buffer,
    SharedMemory,
    Flat,
    /// With the distance from the next instruction to its target, in words.
    Branch(i16),
    Barrier,
    Wait,
    End,
    Other,
}

/// The class and the bytes of the instruction that begins with `word`.
fn decode(word: u32) -> (Class, u64) {
    // Such an operand is in a word of its own.
    let is_literal = |shift: u32| word >> shift & 0xff == 0xff;
    let (class, is_long) = match word >> 23 {
        0x000..=0x0ff => {
            let has_constant = matches!(word >> 25, 23 | 24 | 36 | 37);
            let has_second_word = matches!(word & 0x1ff, 249 | 250 | 255);
            (Class::Vector, has_constant || has_second_word)
        }
        0x17f => {
            let class = match word >> 16 & 0x7f {
                END_PROGRAM => Class::End,
                2 | 4..=9 => Class::Branch(word as i16),
                BARRIER => Class::Barrier,
                WAIT_FOR_COUNTS => Class::Wait,
                _ => Class::Other,
            };
            (class, false)
        }
        0x17d => (Class::Scalar, is_literal(0)),
        0x100..=0x15f | 0x17e => (Class::Scalar, is_literal(0) || is_literal(8)),
        // Of those with a short constant, only `s_setreg_imm32_b32` has a long one too.
        code @ 0x160..=0x17c => (Class::Scalar, code == 0x174),
        0x180..=0x187 => (Class::Scalar, true),
        0x1a7 if word >> 16 & 0x7f >= 0x3e && !matches!(word >> 16 & 0x7f, 0x58 | 0x59) => {
            (Class::Matrix, true)
        }
        0x1a0..=0x1a7 => (Class::Vector, true),
        0x1b0..=0x1b7 => (Class::SharedMemory, true),
        0x1b8..=0x1bf => (Class::Flat, true),
        _ => (Class::Buffer, true),
    };
    (class, if is_long { 8 } else { 4 })
}

/// Each instruction's offset from the kernel's entry, up to an end that no branch leads past.
pub fn walk(word_at: impl Fn(u64) -> Option<u32>) -> Vec<(u64, Class)> {
    let (mut instructions, mut offset, mut furthest) = (Vec::new(), 0, 0);
    while let Some(word) = word_at(offset).filter(|_| offset < MAX_BYTES) {
        let (class, bytes) = decode(word);
        instructions.push((offset, class));
        offset += bytes;
        match class {
            Class::Branch(words) => {
                furthest = offset
                    .saturating_add_signed(4 * i64::from(words))
                    .max(furthest)
            }
            Class::End if offset > furthest => break,
            _ => {}
        }
    }
    instructions
}
