//! Makes users' bytes into text, and appends text and numbers to buffers faster than `write!` does.

use std::borrow::Cow;

use super::scan::{Bytes, any};

/// Invalid UTF-8 and zero bytes, which some formats cannot hold, become U+FFFD.
#[inline(always)]
pub fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    #[cold]
    fn checked(bytes: &[u8]) -> Cow<'_, str> {
        match String::from_utf8_lossy(bytes) {
            text if text.contains('\0') => text.replace('\0', "\u{fffd}").into(),
            text => text,
        }
    }
    if any(bytes, |bytes| bytes.equal_to(0) | bytes.not_ascii()) {
        return checked(bytes);
    }
    // SAFETY: ASCII is UTF-8.
    unsafe { str::from_utf8_unchecked(bytes) }.into()
}

pub fn owned(bytes: &[u8]) -> String {
    lossy(bytes).into_owned()
}

/// At most `limit` bytes of `text`, and an ellipsis if there was more.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    match text.len() > limit {
        true => format!("{}…", &text[..text.floor_char_boundary(limit)]).into(),
        false => text.into(),
    }
}

pub trait Put {
    fn put(self, out: &mut Vec<u8>);
}

/// Appends each item to a `&mut Vec<u8>`.
macro_rules! put {
    ($out:expr, $($item:expr),+ $(,)?) => {{
        let out: &mut Vec<u8> = $out;
        $($crate::support::text::Put::put($item, out);)+
    }};
}
pub(crate) use put;

impl Put for &str {
    #[inline(always)]
    fn put(self, out: &mut Vec<u8>) {
        out.extend_from_slice(self.as_bytes());
    }
}

impl Put for std::fmt::Arguments<'_> {
    fn put(self, out: &mut Vec<u8>) {
        std::io::Write::write_fmt(out, self).expect("a Vec takes everything");
    }
}

/// The eight digits of `number`, the first in the lowest byte. Each step splits all lanes at once.
#[inline(always)]
fn eight_digits(number: u64) -> u64 {
    let fours = (number / 10_000) | ((number % 10_000) << 32);
    let hundreds = ((fours * 10_486) >> 20) & 0x0000_007f_0000_007f;
    let twos = hundreds | ((fours - 100 * hundreds) << 16);
    let tens = ((twos * 103) >> 10) & 0x000f_000f_000f_000f;
    tens | ((twos - 10 * tens) << 8)
}

/// Appends the lowest `length` bytes of `word`. A copy of fixed size is one instruction, not a call.
#[inline(always)]
fn put_bytes(out: &mut Vec<u8>, word: u64, length: u32) {
    let end = out.len() + length as usize;
    out.extend_from_slice(&word.to_le_bytes());
    out.truncate(end);
}

/// Most of a text output is numbers, so this sets its speed.
impl Put for u64 {
    #[inline(always)]
    fn put(self, out: &mut Vec<u8>) {
        match self {
            ..10 => out.push(b'0' + self as u8),
            10..100 => out.extend([self / 10, self % 10].map(|digit| b'0' + digit as u8)),
            _ => put_digits(out, self),
        }
    }
}

const ZEROS: u64 = u64::from_le_bytes(*b"00000000");

/// With leading zeros.
#[inline(always)]
pub fn put_eight_digits(out: &mut Vec<u8>, number: u64) {
    put_bytes(out, eight_digits(number) | ZEROS, 8);
}

fn put_digits(out: &mut Vec<u8>, number: u64) {
    const EIGHT_DIGITS: u64 = 100_000_000;
    let put_leading = |out: &mut Vec<u8>, part: u64| {
        let digits = eight_digits(part);
        let leading_zeros = digits.trailing_zeros() / 8;
        put_bytes(
            out,
            (digits | ZEROS) >> (8 * leading_zeros),
            8 - leading_zeros,
        );
    };
    match number / EIGHT_DIGITS {
        0 => return put_leading(out, number),
        high @ ..EIGHT_DIGITS => put_leading(out, high),
        high => put_digits(out, high),
    }
    put_eight_digits(out, number % EIGHT_DIGITS);
}

macro_rules! put_as_u64 {
    ($($type:ty)*) => {$(
        impl Put for $type {
            #[inline]
            fn put(self, out: &mut Vec<u8>) {
                (self as u64).put(out);
            }
        }
    )*};
}
put_as_u64!(u8 u32 usize);

impl Put for i64 {
    fn put(self, out: &mut Vec<u8>) {
        put!(out, if self < 0 { "-" } else { "" }, self.unsigned_abs());
    }
}

/// The items, with commas between them.
pub struct Commas<I>(pub I);

impl<I: IntoIterator<Item: Put>> Put for Commas<I> {
    fn put(self, out: &mut Vec<u8>) {
        for (index, item) in self.0.into_iter().enumerate() {
            put!(out, if index == 0 { "" } else { "," }, item);
        }
    }
}

/// Whatever the function appends.
pub struct With<F>(pub F);

impl<F: FnOnce(&mut Vec<u8>)> Put for With<F> {
    #[inline(always)]
    fn put(self, out: &mut Vec<u8>) {
        self.0(out);
    }
}

/// Nothing the first time, and a comma ever after.
#[derive(Default)]
pub struct Separator(bool);

impl Put for &mut Separator {
    #[inline(always)]
    fn put(self, out: &mut Vec<u8>) {
        if std::mem::replace(&mut self.0, true) {
            out.push(b',');
        }
    }
}

/// A JSON string. `<` is escaped too, so that it can stand in an HTML page.
pub struct Json<'a>(pub &'a str);

impl Put for Json<'_> {
    #[inline(always)]
    fn put(self, out: &mut Vec<u8>) {
        let special = |bytes: Bytes| {
            bytes.below(b' ') | bytes.equal_to(b'"') | bytes.equal_to(b'\\') | bytes.equal_to(b'<')
        };
        out.push(b'"');
        match any(self.0.as_bytes(), special) {
            true => put_escaped(out, self.0),
            false => self.0.put(out),
        }
        out.push(b'"');
    }
}

fn put_escaped(out: &mut Vec<u8>, text: &str) {
    for byte in text.bytes() {
        match byte {
            b'"' | b'\\' => out.extend([b'\\', byte]),
            b'<' => put!(out, "\\u003c"),
            ..b' ' => put!(out, format_args!("\\u{byte:04x}")),
            _ => out.push(byte),
        }
    }
}

/// Collects what `item` appends.
pub fn to_string(item: impl Put) -> String {
    let mut out = Vec::new();
    item.put(&mut out);
    String::from_utf8(out).expect("only text was appended")
}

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

#[cfg(test)]
mod tests {
    use super::{put_varint, to_string};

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
    fn numbers_are_written_as_std_writes_them() {
        for number in samples() {
            assert_eq!(to_string(number), number.to_string());
            assert_eq!(to_string(number as i64), (number as i64).to_string());
        }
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
