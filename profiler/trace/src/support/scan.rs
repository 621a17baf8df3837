//! Looks for bytes in text, eight at a time. Names are short, so a call would cost more than the search.

/// Eight bytes of a text, in any order. Each test gives a nonzero mask if one of them passes.
#[derive(Clone, Copy)]
pub struct Bytes(u64);

const ONES: u64 = u64::MAX / 0xff;
const HIGH_BITS: u64 = ONES << 7;

impl Bytes {
    /// `limit` is at most 128.
    #[inline(always)]
    pub fn below(self, limit: u8) -> u64 {
        self.0.wrapping_sub(ONES * u64::from(limit)) & !self.0 & HIGH_BITS
    }

    #[inline(always)]
    pub fn equal_to(self, byte: u8) -> u64 {
        Self(self.0 ^ (ONES * u64::from(byte))).below(1)
    }

    #[inline(always)]
    pub fn not_ascii(self) -> u64 {
        self.0 & HIGH_BITS
    }
}

/// Whether any byte of `text` passes `test`. Some are tested twice, so that there is no remainder.
#[inline(always)]
pub fn any(text: &[u8], test: impl Fn(Bytes) -> u64) -> bool {
    let passes = |bytes: &[u8; 8]| test(Bytes(u64::from_le_bytes(*bytes))) != 0;
    if let Some(last) = text.last_chunk() {
        return text.as_chunks().0.iter().any(passes) || passes(last);
    }
    let word = match (text.first_chunk(), text.last_chunk()) {
        (Some(&first), Some(&last)) => {
            u64::from(u32::from_le_bytes(first)) << 32 | u64::from(u32::from_le_bytes(last))
        }
        _ if text.is_empty() => return false,
        _ => (text.iter()).fold(ONES * u64::from(text[0]), |word, &byte| {
            word << 8 | u64::from(byte)
        }),
    };
    test(Bytes(word)) != 0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_byte_is_found_wherever_it_is() {
        for length in 0..50 {
            for place in 0..=length {
                let text: Vec<u8> = (0..length).map(|at| u8::from(at != place)).collect();
                assert_eq!(any(&text, |bytes| bytes.equal_to(0)), place < length);
            }
        }
    }

    #[test]
    fn no_byte_is_mistaken_for_another_because_of_its_neighbour() {
        for text in (0..=u16::MAX).map(u16::to_le_bytes) {
            let found = [
                any(&text, |bytes| bytes.below(b' ')),
                any(&text, |bytes| bytes.equal_to(b'"')),
                any(&text, Bytes::not_ascii),
            ];
            let expected = [
                text.iter().any(|&byte| byte < b' '),
                text.contains(&b'"'),
                !text.is_ascii(),
            ];
            assert_eq!(found, expected, "{text:?}");
        }
    }
}
