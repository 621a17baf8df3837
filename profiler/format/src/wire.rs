//! How a record is spelled: a tag byte, the length of the body, and the body's fields in order.

#![expect(
    clippy::indexing_slicing,
    reason = "encoders are given `max_len` bytes, and write no more"
)]

use std::hint::cold_path;

use rocscope_sync::short::copy;

use crate::decoder::Decoder;
use crate::records::Record;

/// The longest text that a record holds; the encoder cuts longer ones.
pub const MAX_TEXT: usize = 16 << 20;

pub(crate) const MAX_INTEGER: usize = 9;
/// A body's length is spelled in one byte if it is sure to fit, and otherwise in four.
const SHORT_BODY: usize = 0x7f;
pub(crate) const SHORT_FRAME: usize = 2;
const LONG_FRAME: usize = 5;

/// Something that can be written as one record.
pub trait Encode {
    /// The room that [`Encode::encode`] needs. The record is usually much shorter.
    fn max_len(&self) -> usize;

    /// Like [`Encode::encode`], but leaves the first byte alone and returns the tag that belongs
    /// there, for a writer that publishes the record by storing its tag.
    fn encode_untagged(&self, out: &mut [u8]) -> (u8, usize);

    /// Writes the record at the start of `out`, which must hold [`Encode::max_len`] bytes, and
    /// returns its length.
    #[inline(always)]
    fn encode(&self, out: &mut [u8]) -> usize {
        let (tag, len) = self.encode_untagged(out);
        out[0] = tag;
        len
    }

    fn to_vec(&self) -> Vec<u8> {
        let mut out = vec![0; self.max_len()];
        let len = self.encode(&mut out);
        out[..len].to_vec()
    }
}

/// A record that is encoded already: its tag, and what follows the tag.
#[derive(Clone, Copy, Debug)]
pub struct Tagged<'a> {
    pub tag: u8,
    pub rest: &'a [u8],
}

impl<'a> Tagged<'a> {
    /// Takes apart what [`Encode::to_vec`] gave.
    pub fn of(record: &'a [u8]) -> Option<Self> {
        record.split_first().map(|(&tag, rest)| Self { tag, rest })
    }

    pub fn decode(mut self) -> Option<Record<'a>> {
        Decoder::after_tag(self.rest).decode(self.tag, Body::take(&mut self.rest)?)
    }
}

impl Encode for Tagged<'_> {
    #[inline(always)]
    fn max_len(&self) -> usize {
        1 + self.rest.len()
    }

    #[inline(always)]
    fn encode_untagged(&self, out: &mut [u8]) -> (u8, usize) {
        copy(&mut out[1..self.max_len()], self.rest);
        (self.tag, self.max_len())
    }
}

pub(crate) const fn max_record_len(max_body: usize) -> usize {
    LONG_FRAME + max_body
}

/// Frames the body that `put_body` writes from the offset that it is given.
#[inline(always)]
pub(crate) fn put_record(
    out: &mut [u8],
    max_body: usize,
    put_body: impl FnOnce(&mut [u8], usize) -> usize,
) -> usize {
    let frame = if max_body <= SHORT_BODY {
        SHORT_FRAME
    } else {
        LONG_FRAME
    };
    let end = put_body(out, frame);
    put_body_len(out, frame, end);
    end
}

#[inline(always)]
pub(crate) fn put_body_len(out: &mut [u8], frame: usize, end: usize) {
    let len = (end - frame) as u32;
    if frame == LONG_FRAME {
        out[1..LONG_FRAME].copy_from_slice(&(len << 4 | 0b1000).to_le_bytes());
    } else {
        out[1] = (len << 1 | 1) as u8;
    }
}

/// Splits the first record off `bytes`, giving its tag and body.
#[inline(always)]
pub(crate) fn take_record<'a>(bytes: &mut &'a [u8]) -> Option<(u8, Body<'a>)> {
    let (&tag, mut rest) = bytes.split_first()?;
    let body = Body::take(&mut rest)?;
    *bytes = rest;
    Some((tag, body))
}

/// The fields of a record that are still to be read.
pub(crate) struct Body<'a> {
    /// Goes on past the body, so that its last integer too is read with one load.
    bytes: &'a [u8],
    bytes_beyond: usize,
}

impl<'a> Body<'a> {
    #[inline(always)]
    pub fn take(bytes: &mut &'a [u8]) -> Option<Self> {
        let len = usize::try_from(take_integer(bytes)?).ok()?;
        let from_its_start = *bytes;
        bytes.split_off(..len)?;
        Some(Self {
            bytes: from_its_start,
            bytes_beyond: bytes.len(),
        })
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.bytes.len() <= self.bytes_beyond
    }

    /// A record written before a field was added simply ends without it.
    #[inline(always)]
    pub fn field<T: Field<'a>>(&mut self) -> Option<T> {
        if !self.is_empty() {
            T::take(&mut self.bytes)
        } else {
            cold_path();
            Some(T::default())
        }
    }

    /// The next field, which is there. If it has `len` bytes, the one after need not wait to learn that.
    #[inline(always)]
    pub fn integer_likely_in(&mut self, len: usize) -> Option<u64> {
        match self
            .bytes
            .first_chunk()
            .map(|word| u64::from_le_bytes(*word))
        {
            Some(word) if word & ((1 << len) - 1) == 1 << (len - 1) => {
                self.bytes = &self.bytes[len..];
                Some(word << (64 - 8 * len) >> (64 - 7 * len))
            }
            _ => take_integer(&mut self.bytes),
        }
    }

    /// The next fields, if they are there and have these widths, of at most 16 bytes in all.
    #[inline(always)]
    pub fn integers_in<const N: usize>(&mut self, widths: [usize; N]) -> Option<[u64; N]> {
        let block = u128::from_le_bytes(*self.bytes.first_chunk()?);
        let (mut values, mut mask, mut marks, mut at) = ([0; N], 0, 0, 0);
        for (value, len) in values.iter_mut().zip(widths) {
            *value = (block >> (8 * at + len)) as u64 & ((1 << (7 * len)) - 1);
            mask |= ((1 << len) - 1) << (8 * at);
            marks |= 1 << (8 * at + len - 1);
            at += len;
        }
        (block & mask == marks && self.bytes.len() >= self.bytes_beyond + at).then(|| {
            self.bytes = &self.bytes[at..];
            values
        })
    }

    /// `None` if a field ran over the end of the body.
    #[inline(always)]
    pub fn finish(&self) -> Option<()> {
        (self.bytes.len() >= self.bytes_beyond).then_some(())
    }
}

/// The trailing zeros of an integer's first byte count the bytes that follow, so that it is written
/// with one store and read with one load.
#[inline(always)]
fn put_integer(out: &mut [u8], at: usize, value: u64) -> usize {
    let out = &mut out[at..at + MAX_INTEGER];
    // Most fields are this small, and finding the highest bit is slow on some processors.
    if value < 1 << 7 {
        out[0] = (value << 1 | 1) as u8;
        return at + 1;
    } else if value < 1 << 14 {
        return at + put_in(2, out, 0, value);
    }
    let extra = value.ilog2() as usize / 7;
    if extra < 8 {
        at + put_in(extra + 1, out, 0, value)
    } else {
        out[0] = 0;
        out[1..].copy_from_slice(&value.to_le_bytes());
        at + MAX_INTEGER
    }
}

/// Spells `value` in `len` bytes if it fits.
#[inline(always)]
pub(crate) fn put_likely_in(len: usize, out: &mut [u8], at: usize, value: u64) -> usize {
    if value >> (7 * len) == 0 {
        put_in(len, out, at, value)
    } else {
        cold_path();
        put_integer(out, at, value)
    }
}

/// Spells `value` in `len` bytes, at most 8. Stores a whole word, whose rest the next field overwrites.
#[inline(always)]
pub(crate) fn put_in(len: usize, out: &mut [u8], at: usize, value: u64) -> usize {
    out[at..at + 8].copy_from_slice(&spelled_in(len, value).to_le_bytes());
    at + len
}

#[inline(always)]
pub(crate) const fn spelled_in(len: usize, value: u64) -> u64 {
    (value << 1 | 1) << (len - 1)
}

#[inline(always)]
fn take_integer(bytes: &mut &[u8]) -> Option<u64> {
    let (value, len) = match bytes.first_chunk().map(|word| u64::from_le_bytes(*word)) {
        Some(word) if word & 1 == 1 => (word >> 1 & 0x7f, 1),
        Some(word) if word & 0xff != 0 => integer_in(word),
        _ => unusual_integer(bytes)?,
    };
    bytes.split_off(..len)?;
    Some(value)
}

/// The value and the length of the integer that `word` starts with, whose first byte is not 0.
#[inline(always)]
fn integer_in(word: u64) -> (u64, usize) {
    let len = word.trailing_zeros() as usize % 8 + 1;
    (word << (64 - 8 * len) >> (64 - 7 * len), len)
}

/// One of full width, or one within a word of the end.
#[cold]
fn unusual_integer(bytes: &[u8]) -> Option<(u64, usize)> {
    match bytes.split_first()? {
        (0, rest) => Some((u64::from_le_bytes(*rest.first_chunk()?), MAX_INTEGER)),
        _ => Some(integer_in(
            (bytes.iter()).rfold(0, |word, &byte| word << 8 | u64::from(byte)),
        )),
    }
}

pub(crate) trait Field<'a>: Copy + Default {
    fn max_len(self) -> usize {
        MAX_INTEGER
    }

    fn put(self, out: &mut [u8], at: usize) -> usize;

    fn take(bytes: &mut &'a [u8]) -> Option<Self>;
}

impl Field<'_> for u64 {
    #[inline(always)]
    fn put(self, out: &mut [u8], at: usize) -> usize {
        put_integer(out, at, self)
    }

    #[inline(always)]
    fn take(bytes: &mut &[u8]) -> Option<Self> {
        take_integer(bytes)
    }
}

/// Implements [`Field`] for a type that is stored as an unsigned integer.
macro_rules! integer_field {
    ($type:ty, $widen:expr, $narrow:expr) => {
        impl Field<'_> for $type {
            #[inline(always)]
            fn put(self, out: &mut [u8], at: usize) -> usize {
                u64::put($widen(self), out, at)
            }

            #[inline(always)]
            fn take(bytes: &mut &[u8]) -> Option<Self> {
                u64::take(bytes).and_then($narrow)
            }
        }
    };
}
pub(crate) use integer_field;

integer_field!(u32, u64::from, |value| u32::try_from(value).ok());
integer_field!(i64, i64::cast_unsigned, |value| Some(value.cast_signed()));
integer_field!(bool, u64::from, |value| Some(value != 0));

impl Field<'_> for [u32; 3] {
    fn max_len(self) -> usize {
        3 * MAX_INTEGER
    }

    #[inline(always)]
    fn put(self, out: &mut [u8], at: usize) -> usize {
        let [x, y, z] = self;
        let at = x.put(out, at);
        let at = y.put(out, at);
        z.put(out, at)
    }

    #[inline(always)]
    fn take(bytes: &mut &[u8]) -> Option<Self> {
        Some([u32::take(bytes)?, u32::take(bytes)?, u32::take(bytes)?])
    }
}

impl<'a> Field<'a> for &'a [u8] {
    #[inline(always)]
    fn max_len(self) -> usize {
        MAX_INTEGER + self.len().min(MAX_TEXT)
    }

    #[inline(always)]
    fn put(self, out: &mut [u8], at: usize) -> usize {
        let text = &self[..self.len().min(MAX_TEXT)];
        let at = put_integer(out, at, text.len() as u64);
        copy(&mut out[at..at + text.len()], text);
        at + text.len()
    }

    #[inline(always)]
    fn take(bytes: &mut &'a [u8]) -> Option<Self> {
        let len = usize::try_from(take_integer(bytes)?).ok()?;
        bytes.split_off(..len)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texts_of_every_short_length_come_back() {
        let bytes: Vec<u8> = (1..=70).collect();
        for text in (0..=bytes.len()).map(|len| &bytes[..len]) {
            let mut out = [0; 80];
            let len = text.put(&mut out, 0);
            assert_eq!(Field::take(&mut &out[..len]), Some(text));
        }
    }

    #[test]
    fn integers_of_every_width_come_back() {
        for value in (0..64).flat_map(|bit| [(1 << bit) - 1, 1 << bit, u64::MAX >> bit]) {
            let mut out = [0xff; 16];
            let len = put_integer(&mut out, 0, value);
            for mut bytes in [&out[..len], &out[..]] {
                let left = bytes.len() - len;
                assert_eq!(take_integer(&mut bytes), Some(value));
                assert_eq!(bytes.len(), left);
            }
            assert_eq!(take_integer(&mut &out[..len - 1]), None);
        }
    }
}
