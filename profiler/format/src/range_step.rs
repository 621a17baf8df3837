//! How version 2 spells the usual range: as its differences from the one before it in the chunk.

use crate::records::{Range, RangeKind};
use crate::wire::Body;

pub(crate) const TAG: u8 = 25;

/// Where the steps of a chunk have led. Each chunk starts from the default.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LastRange {
    thread: u32,
    id: u64,
    end: u64,
}

impl LastRange {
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
fn unzigzag(value: u64) -> u64 {
    value >> 1 ^ (value & 1).wrapping_neg()
}
