//! Turns the bodies of one chunk into records.

use crate::range_step::{self, LastStep};
use crate::records::{ClockPair, Record};
use crate::wire::Body;

pub(crate) struct Decoder<'a> {
    /// A record is large, and returning one would cost as much as decoding it.
    pub latest: Record<'a>,
    last_step: LastStep,
}

impl<'a> Decoder<'a> {
    pub fn new() -> Self {
        Self {
            latest: Record::ClockPair(ClockPair::default()),
            last_step: LastStep::default(),
        }
    }

    /// Makes the record with `tag` and `body` the latest. False for a type that this version does not
    /// know, and `None` for a malformed record.
    #[inline(always)]
    pub fn read(&mut self, tag: u8, body: Body<'a>) -> Option<bool> {
        if tag != range_step::TAG {
            return self.latest.read(tag, body);
        }
        self.latest = Record::Range(self.last_step.follow(body)?);
        Some(true)
    }

    /// `None` for a record that is malformed, or of an unknown type.
    pub fn decode(&mut self, tag: u8, body: Body<'a>) -> Option<Record<'a>> {
        self.read(tag, body)?.then_some(self.latest)
    }
}
