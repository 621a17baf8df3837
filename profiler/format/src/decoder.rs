//! Turns the bodies of one chunk, or of one cell, into records.

use crate::range_step::{self, LastRange};
use crate::records::{ClockPair, Record};
use crate::sample_step;
use crate::shape::SHAPE;
use crate::step::{self, Numbers};
use crate::wire::{self, Body};

pub(crate) struct Decoder<'a> {
    /// A record is large, and returning one would cost as much as decoding it.
    pub latest: Record<'a>,
    /// Where steps find their shapes, and the offset at which it begins.
    payload: &'a [u8],
    first: usize,
    numbers: Numbers,
    /// The offset of the shape that `latest` has, if it came from a step.
    shape: Option<u64>,
    last_range: LastRange,
}

impl<'a> Decoder<'a> {
    pub fn new(payload: &'a [u8]) -> Self {
        Self {
            latest: Record::ClockPair(ClockPair::default()),
            payload,
            first: 0,
            numbers: Numbers::default(),
            shape: None,
            last_range: LastRange::default(),
        }
    }

    /// For a cell of which only the bytes after the first are at hand.
    pub fn after_tag(rest: &'a [u8]) -> Self {
        Self {
            first: 1,
            ..Self::new(rest)
        }
    }

    /// Makes the record with `tag` and `body` the latest. False for a shape and for a type that this
    /// version does not know, and `None` for a malformed record.
    #[inline(always)]
    pub fn read(&mut self, mut tag: u8, mut body: Body<'a>) -> Option<bool> {
        let last_shape = self.shape.take();
        if tag == range_step::TAG {
            self.latest = Record::Range(self.last_range.follow(body)?);
            return Some(true);
        }
        if tag == sample_step::TAG {
            let Record::PcSample(sample) = &mut self.latest else {
                return None;
            };
            return sample_step::follow(sample, body).map(|()| true);
        }
        let shape = match tag {
            step::TAG => Some(self.numbers.follow(&mut body)?),
            _ => None,
        };
        if shape.is_none() || shape != last_shape {
            if let Some(offset) = shape {
                let offset = usize::try_from(offset).ok()?.checked_sub(self.first)?;
                (tag, body) = wire::take_record(&mut self.payload.get(offset..)?)?;
                tag = tag.checked_sub(SHAPE)?;
            }
            if !self.latest.read(tag, body)? {
                return Some(false);
            }
        }
        self.shape = shape;
        shape.map_or(Some(true), |_| self.numbers.fill(&mut self.latest))
    }

    /// `None` for a record that is malformed, or of an unknown type.
    pub fn decode(&mut self, tag: u8, body: Body<'a>) -> Option<Record<'a>> {
        self.read(tag, body)?.then_some(self.latest)
    }
}
