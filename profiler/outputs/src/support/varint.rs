//! Integers of variable length, as Protocol Buffers and the report have them.

/// Seven bits to a byte, the lowest first.
#[inline(always)]
pub fn put_varint(out: &mut Vec<u8>, value: u64) {
    match value {
        ..0x80 => out.push(value as u8),
        _ => put_long_varint(out, value),
    }
}

#[inline]
fn put_long_varint(out: &mut Vec<u8>, value: u64) {
    const MORE: u64 = 0x8080_8080_8080_8080;
    let spread = (value & 0x0fff_ffff) | ((value & 0x00ff_ffff_f000_0000) << 4);
    let spread = (spread & 0x0000_3fff_0000_3fff) | ((spread & 0x0fff_c000_0fff_c000) << 2);
    let spread = (spread & 0x007f_007f_007f_007f) | ((spread & 0x3f80_3f80_3f80_3f80) << 1);
    match value.ilog2() / 7 + 1 {
        length @ ..=8 => put_bytes(out, spread | (MORE >> (8 * (9 - length))), length),
        _ => {
            put_bytes(out, spread | MORE, 8);
            put_varint(out, value >> 56);
        }
    }
}

/// Appends the lowest `length` bytes of `word`. A copy of fixed size is one instruction, not a call.
#[inline(always)]
fn put_bytes(out: &mut Vec<u8>, word: u64, length: u32) {
    let end = out.len() + length as usize;
    out.extend_from_slice(&word.to_le_bytes());
    out.truncate(end);
}

#[cfg(test)]
mod tests {
    use super::put_varint;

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
        }
    }
}
