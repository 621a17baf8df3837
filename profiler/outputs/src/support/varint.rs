//! Integers of variable length, as Protocol Buffers and the report have them.

/// Seven bits to a byte, the lowest first.
#[inline(always)]
pub fn put_varint(out: &mut Vec<u8>, value: u64) {
    match value {
        ..0x80 => out.push(value as u8),
        _ => put_varint_after(out, |_| [], value),
    }
}

/// Appends the bytes that `head` makes from the varint's length, and the varint. One copy of a fixed
/// size costs no call, and checks the buffer's room once.
#[inline(always)]
pub fn put_varint_after<const N: usize>(
    out: &mut Vec<u8>,
    head: impl FnOnce(u8) -> [u8; N],
    value: u64,
) {
    const { assert!(N <= 8) };
    let (word, length) = match value {
        ..0x80 => (value, 1),
        _ => first_eight_bytes(value),
    };
    let mut first = [0; 8];
    first[..N].copy_from_slice(&head(length));
    // As a number it is put together in registers. Reading bytes that were just stored apart would stall.
    let bytes = (u128::from(u64::from_le_bytes(first)) | u128::from(word) << (8 * N)).to_le_bytes();
    let end = out.len() + N + usize::from(length.min(8));
    out.extend_from_slice(&bytes);
    out.truncate(end);
    if length > 8 {
        put_rest(out, value);
    }
}

/// With the length of the whole varint.
#[inline(always)]
fn first_eight_bytes(value: u64) -> (u64, u8) {
    const MORE: u64 = 0x8080_8080_8080_8080;
    let spread = (value & 0x0fff_ffff) | ((value & 0x00ff_ffff_f000_0000) << 4);
    let spread = (spread & 0x0000_3fff_0000_3fff) | ((spread & 0x0fff_c000_0fff_c000) << 2);
    let spread = (spread & 0x007f_007f_007f_007f) | ((spread & 0x3f80_3f80_3f80_3f80) << 1);
    let length = value.ilog2() / 7 + 1;
    (
        spread | (MORE >> (8 * 9u32.saturating_sub(length))),
        length as u8,
    )
}

#[inline(never)]
fn put_rest(out: &mut Vec<u8>, value: u64) {
    put_varint(out, value >> 56);
}

#[cfg(test)]
mod tests {
    use super::{put_varint, put_varint_after};

    fn samples() -> impl Iterator<Item = u64> {
        let edges = (0..64)
            .map(|bits| 1 << bits)
            .chain((0..20).map(|digits| 10u64.pow(digits)));
        let scattered = (1..5000u64).map(|it| it.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (it % 64));
        edges
            .flat_map(|it| [it - 1, it])
            .chain(scattered)
            .chain(0..10_000)
            .chain([u64::MAX])
    }

    #[test]
    fn varints_have_seven_bits_in_each_byte() {
        for number in samples() {
            let (mut found, mut expected, mut rest) = (Vec::new(), Vec::new(), number);
            put_varint(&mut found, number);
            while rest >= 0x80 {
                expected.push(rest as u8 | 0x80);
                rest >>= 7;
            }
            expected.push(rest as u8);
            assert_eq!(found, expected);
            found.clear();
            put_varint_after(&mut found, |length| [7, length], number);
            assert_eq!(found, [&[7, expected.len() as u8], &expected[..]].concat());
        }
    }
}
