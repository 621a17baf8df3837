//! A short spelling for the events that programs repeat: ranges, calls and dispatches.
//!
//! An event's *shape* is its record without its thread, ids and times. A chunk holds each shape once. A
//! *step* has the place of the shape and those numbers, each as its XOR with that of the step before.

#![expect(
    clippy::indexing_slicing,
    reason = "encoders are given `max_len` bytes, and write no more"
)]

use std::hint::cold_path;

use crate::records::{Call, Dispatch, Range, Record};
use crate::shape::{self, SLACK, Shape, Stored};
use crate::wire::{self, Body, Encode, Field, MAX_INTEGER, SHORT_FRAME, Tagged};

pub(crate) const TAG: u8 = 127;

/// The bytes that each number usually fits in: the shape's place, the thread, the id, the range, the
/// start and the duration, and then those of calls and dispatches alone.
const USUAL: [usize; 11] = [3, 1, 1, 1, 2, 2, 1, 1, 3, 1, 1];
const START: usize = 4;
const DURATION: usize = 5;
const MAX_STEP: usize = SHORT_FRAME + USUAL.len() * MAX_INTEGER;

/// An event that is written as a step with `N` numbers, of which the first is left for the shape's place.
pub trait Repeating<const N: usize>: Encode + Copy {
    /// `None` if it has no shape.
    fn step(self) -> Option<impl Step<N>>;
}

pub trait Step<const N: usize>: Copy {
    fn shape(&self) -> impl Shape;
    fn numbers(&self) -> [u64; N];

    #[inline(always)]
    fn shape_hash(&self) -> u32 {
        self.shape().hash()
    }
}

impl<S: Shape, const N: usize> Step<N> for (S, [u64; N]) {
    #[inline(always)]
    fn shape(&self) -> impl Shape {
        self.0
    }

    #[inline(always)]
    fn numbers(&self) -> [u64; N] {
        self.1
    }
}

/// One line for each type, with its numbers after the thread.
macro_rules! repeating {
    ($($type:ident, $shape:ident, $count:literal: $($field:ident)*;)*) => {
        $(impl Repeating<$count> for $type<'_> {
            #[inline(always)]
            fn step(self) -> Option<impl Step<$count>> {
                Some((shape::$shape(&self)?, [0, self.thread.into(), $(self.$field),*]))
            }
        })*

        impl Numbers {
            /// Makes a shape into its event. False for a type that has no steps in this version.
            #[inline(always)]
            pub fn fill(&self, shape: &mut Record) -> Option<bool> {
                let thread = u32::try_from(self.0[1]).ok()?;
                $(if let Record::$type(event) = shape {
                    event.thread = thread;
                    [_, _, $(event.$field,)* ..] = self.0;
                    return Some(true);
                })*
                Some(false)
            }
        }
    };
}

repeating! {
    Range, of_range, 6: id parent start duration;
    Call, of_call, 7: id range start duration ancestor;
    Dispatch, of_dispatch, 11: call range start duration launch id enqueued collective graph_node;
}

/// Where the steps of a chunk have led. Each chunk starts from zeros.
#[derive(Clone, Copy, Default)]
pub(crate) struct Numbers([u64; USUAL.len()]);

impl Numbers {
    /// Takes the step in `body`, and returns the offset of its shape.
    #[inline(always)]
    pub fn follow(&mut self, body: &mut Body) -> Option<u64> {
        // The compiler would not unroll a loop, and so the widths would not be constants.
        macro_rules! follow {
            ($($at:literal)*) => {'numbers: {$(
                if body.is_empty() {
                    break 'numbers;
                }
                self.0[$at] ^= body.integer_likely_in(USUAL[$at])?;
            )*}};
        }
        const { assert!(USUAL.len() == 11) };
        match body.integers_in(const { *USUAL.first_chunk::<6>().unwrap() }) {
            Some(changes) => {
                self.0
                    .iter_mut()
                    .zip(changes)
                    .for_each(|(number, change)| *number ^= change);
                follow!(6 7 8 9 10);
            }
            None => {
                cold_path();
                follow!(0 1 2 3 4 5 6 7 8 9 10);
            }
        }
        body.finish()?;
        Some(self.0[0])
    }
}

/// Adds steps to one chunk.
#[derive(Default)]
pub struct StepWriter(Numbers);

impl StepWriter {
    /// Adds a step after the `used` bytes of `payload` if there is room, and returns how many are then used.
    ///
    /// `index` remembers where shapes are, and has a power of two of entries. Each is checked before
    /// it is believed, so they may hold anything.
    #[inline(always)]
    pub fn write<const N: usize>(
        &mut self,
        (payload, used, index): (&mut [u8], usize, &mut [[u8; 4]]),
        step: impl Step<N>,
    ) -> Option<usize> {
        let (shape, (earlier, free)) = (step.shape(), payload.split_at_mut_checked(used)?);
        let entry = index.get_mut(shape.hash() as usize & index.len().wrapping_sub(1))?;
        let place = u32::from_ne_bytes(*entry) as usize;
        // The step that follows each shape gives it the slack that it needs.
        let (place, end, out) = if let Some(found) = earlier.get(place..)
            && shape.match_start(found).is_some()
        {
            (place, used, free.first_chunk_mut()?)
        } else {
            cold_path();
            shape.put(free)?;
            *entry = (used as u32).to_ne_bytes();
            (
                used,
                used + shape.size(),
                free.get_mut(shape.size()..)?.first_chunk_mut()?,
            )
        };
        Some(end + self.put(out, place, step.numbers()))
    }

    #[inline(always)]
    fn put<const N: usize>(
        &mut self,
        out: &mut [u8; MAX_STEP],
        place: usize,
        mut numbers: [u64; N],
    ) -> usize {
        numbers[0] = place as u64;
        let mut excess = 0;
        for ((number, last), bytes) in numbers.iter_mut().zip(&mut self.0.0).zip(USUAL) {
            *number ^= std::mem::replace(last, *number);
            excess |= *number >> (7 * bytes);
        }
        out[0] = TAG;
        let mut end = SHORT_FRAME;
        if excess != 0 {
            cold_path();
            #[expect(clippy::needless_range_loop, reason = "stays in registers")]
            for at in 0..N {
                end = numbers[at].put(out, end);
            }
            wire::put_body_len(out, SHORT_FRAME, end);
            return end;
        }
        // With known widths there is nothing to work out, and no branch to mispredict.
        wire::put_body_len(out, SHORT_FRAME, end + USUAL[..N].iter().sum::<usize>());
        for at in 0..N {
            end = wire::put_in(USUAL[at], out, end, numbers[at]);
        }
        end
    }
}

/// A [`Step`] that has begun, as a cell holds it: one whose numbers have their full width, and then
/// its shape. So beginning it is little more than copying, and ending it needs no decoding.
#[derive(Clone, Copy)]
pub struct OpenStep<S, const N: usize>(pub S);

const fn open_step_len(numbers: usize) -> usize {
    SHORT_FRAME + numbers * MAX_INTEGER
}

impl<S: Step<N>, const N: usize> Encode for OpenStep<S, N> {
    #[inline(always)]
    fn max_len(&self) -> usize {
        open_step_len(N) + self.0.shape().size() + SLACK
    }

    #[inline(always)]
    fn encode_untagged(&self, out: &mut [u8]) -> (u8, usize) {
        let mut numbers = self.0.numbers();
        let (step, rest) = out[..self.max_len()].split_at_mut(open_step_len(N));
        numbers[0] = step.len() as u64;
        wire::put_body_len(step, SHORT_FRAME, step.len());
        let fields = step[SHORT_FRAME..].as_chunks_mut::<MAX_INTEGER>().0;
        for ([width, value @ ..], number) in fields.iter_mut().zip(numbers) {
            (*width, *value) = (0, number.to_le_bytes());
        }
        self.0.shape().put(rest);
        (TAG, step.len() + self.0.shape().size())
    }
}

/// An encoded [`OpenStep`] that has ended.
#[derive(Clone, Copy)]
pub struct EndedStep<'a, const N: usize> {
    numbers: &'a [[u8; MAX_INTEGER]; N],
    shape: Stored<'a>,
    start: u64,
    duration: u64,
}

impl<'a, const N: usize> EndedStep<'a, N> {
    /// `None` unless `open` is an [`OpenStep`]. It must have `N` numbers.
    #[inline(always)]
    pub fn new(open: Tagged<'a>, hash: u32, start: u64, duration: u64) -> Option<Self> {
        let (step, bytes) = open.rest.split_at_checked(open_step_len(N) - 1)?;
        (open.tag == TAG).then_some(Self {
            numbers: step[1..].as_chunks().0.first_chunk()?,
            shape: Stored { bytes, hash },
            start,
            duration,
        })
    }
}

impl<const N: usize> Step<N> for EndedStep<'_, N> {
    #[inline(always)]
    fn shape(&self) -> impl Shape {
        self.shape
    }

    #[inline(always)]
    fn numbers(&self) -> [u64; N] {
        let mut numbers = [0; N];
        for (number, &[_, value @ ..]) in numbers.iter_mut().zip(self.numbers) {
            *number = u64::from_le_bytes(value);
        }
        (numbers[START], numbers[DURATION]) = (self.start, self.duration);
        numbers
    }
}
