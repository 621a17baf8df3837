//! The usual range once it has ended, as its differences from the one before it in the chunk.
//!
//! Most differences take one byte. That is quicker to write, and leaves the kernel a third less to store.

use crate::records::{Range, RangeKind};
use crate::wire::{self, Body, Encode, Field};

pub(crate) const TAG: u8 = 25;

/// Where the steps of a chunk have led. Each chunk starts from the default.
#[derive(Clone, Copy, Debug, Default)]
pub struct LastStep {
    thread: u32,
    id: u64,
    end: u64,
}

/// The record that leads from one range to the next. Readers see a plain [`Range`].
#[derive(Clone, Copy, Debug)]
pub struct RangeStep<'a> {
    from: LastStep,
    to: Range<'a>,
}

impl<'a> RangeStep<'a> {
    /// `to` is a thread range, and not its own parent.
    #[inline(always)]
    pub fn new(from: LastStep, to: Range<'a>) -> Self {
        Self { from, to }
    }

    /// What the next step starts from, once this one is in the chunk.
    #[inline(always)]
    pub fn reached(&self) -> LastStep {
        LastStep {
            thread: self.to.thread,
            id: self.to.id,
            end: self.to.start.wrapping_add(self.to.duration),
        }
    }

    #[inline(always)]
    fn max_body(&self) -> usize {
        5 * Field::max_len(0u64) + Field::max_len(self.to.text)
    }
}

impl Encode for RangeStep<'_> {
    #[inline(always)]
    fn max_len(&self) -> usize {
        wire::max_record_len(self.max_body())
    }

    #[inline(always)]
    fn encode_untagged(&self, out: &mut [u8]) -> (u8, usize) {
        let Self { from, to } = self;
        let parent = match to.parent {
            0 => 0,
            parent => to.id.wrapping_sub(parent),
        };
        let len = wire::put_record(
            out,
            self.max_body(),
            #[inline(always)]
            |out, at| {
                let at = (to.thread ^ from.thread).put(out, at);
                let at = zigzag(to.id.wrapping_sub(from.id)).put(out, at);
                let at = parent.put(out, at);
                let at = self.reached().end.wrapping_sub(from.end).put(out, at);
                let at = to.duration.put(out, at);
                to.text.put(out, at)
            },
        );
        (TAG, len)
    }
}

impl LastStep {
    /// Takes the step in `body`. `None` if it is malformed.
    #[inline(always)]
    pub(crate) fn follow<'a>(&mut self, mut body: Body<'a>) -> Option<Range<'a>> {
        self.thread ^= body.field::<u32>()?;
        self.id = self.id.wrapping_add(unzigzag(body.field()?));
        let parent = match body.field()? {
            0 => 0,
            distance => self.id.wrapping_sub(distance),
        };
        self.end = self.end.wrapping_add(body.field()?);
        let (duration, text) = (body.field()?, body.field()?);
        body.finish()?;
        Some(Range {
            kind: RangeKind::Thread,
            thread: self.thread,
            id: self.id,
            parent,
            text,
            start: self.end.wrapping_sub(duration),
            duration,
        })
    }
}

/// An outer range ends after those inside it, so ids go down as well as up.
#[inline(always)]
fn zigzag(difference: u64) -> u64 {
    difference << 1 ^ (difference.cast_signed() >> 63).cast_unsigned()
}

#[inline(always)]
fn unzigzag(value: u64) -> u64 {
    value >> 1 ^ (value & 1).wrapping_neg()
}
