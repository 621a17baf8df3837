//! The usual range while it is open. Programs make no event more often.
//!
//! An integer may be longer than it needs to be. Cells are used again and again, so here the fields have
//! fixed widths: that costs no space, and spares working out how many bytes each needs.

#![expect(
    clippy::indexing_slicing,
    reason = "encoders are given `max_len` bytes, and write no more"
)]

use rocscope_sync::short;

use crate::records::{Range, RangeKind};
use crate::wire::{Encode, LONG_FRAME, Tagged, put_body_len, put_in};

const THREAD_LEN: usize = 4;
const ID_LEN: usize = 5;
const TEXT_LEN_LEN: usize = 2;
const START_LEN: usize = 8;
/// The kind and the duration take a byte each.
const BEFORE_TEXT: usize = LONG_FRAME + 1 + THREAD_LEN + 2 * ID_LEN + TEXT_LEN_LEN;
const AFTER_TEXT: usize = START_LEN + 1;

/// A thread range that has just begun. Readers see a plain [`Range`].
#[derive(Clone, Copy, Debug)]
pub struct OpenRange<'a>(Range<'a>);

impl<'a> OpenRange<'a> {
    /// `None` if a field is too large, or the range is of another kind or has a duration.
    #[inline(always)]
    pub fn new(range: Range<'a>) -> Option<Self> {
        let excess = u64::from(range.thread) >> (7 * THREAD_LEN)
            | (range.id | range.parent) >> (7 * ID_LEN)
            | range.text.len() as u64 >> (7 * TEXT_LEN_LEN)
            | range.start >> (7 * START_LEN)
            | range.duration;
        (excess == 0 && range.kind == RangeKind::Thread).then_some(Self(range))
    }

    /// The text of one that has been encoded.
    #[inline(always)]
    pub fn text_in(record: Tagged<'a>) -> Option<&'a [u8]> {
        let end = record.rest.len().checked_sub(AFTER_TEXT)?;
        let text = record.rest.get(BEFORE_TEXT - 1..end)?;
        (text.len() >> (7 * TEXT_LEN_LEN) == 0).then_some(text)
    }
}

impl Encode for OpenRange<'_> {
    #[inline(always)]
    fn max_len(&self) -> usize {
        BEFORE_TEXT + self.0.text.len() + START_LEN + 8
    }

    #[inline(always)]
    fn encode_untagged(&self, out: &mut [u8]) -> (u8, usize) {
        let (Self(range), out) = (self, &mut out[..self.max_len()]);
        let at = put_in(1, out, LONG_FRAME, range.kind as u64);
        let at = put_in(THREAD_LEN, out, at, range.thread.into());
        let at = put_in(ID_LEN, out, at, range.id);
        let at = put_in(ID_LEN, out, at, range.parent);
        let at = put_in(TEXT_LEN_LEN, out, at, range.text.len() as u64);
        short::copy(&mut out[at..], range.text);
        let at = put_in(START_LEN, out, at + range.text.len(), range.start);
        let end = put_in(1, out, at, range.duration);
        put_body_len(out, LONG_FRAME, end);
        (Range::TAG, end)
    }
}
