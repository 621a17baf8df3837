//! A short spelling for the events that programs repeat: ranges, calls and dispatches.
//!
//! An event's *shape* is its record without its thread, ids and times. A chunk holds each shape once. A
//! *step* has the place of the shape and those numbers, each as its XOR with that of the step before.

#![expect(
    clippy::indexing_slicing,
    reason = "encoders are given `max_len` bytes, and write no more"
)]

use std::hint::cold_path;

use rocscope_sync::short;

use crate::records::{Call, Dispatch, Range, Record};
use crate::wire::{self, Body, Encode, Field, MAX_INTEGER, SHORT_FRAME, Tagged};

pub(crate) const TAG: u8 = 127;
/// Added to a record's tag, makes it a shape.
pub(crate) const SHAPE: u8 = 128;

/// The bytes that each number usually fits in: the shape's place, the thread, the id, the range, the
/// start and the duration, and then those of calls and dispatches alone.
const USUAL: [usize; 11] = [3, 1, 1, 1, 2, 2, 1, 1, 3, 1, 1];
const START: usize = 4;
const DURATION: usize = 5;
const MAX_STEP: usize = SHORT_FRAME + USUAL.len() * MAX_INTEGER;

/// An event that has a shape and `N` numbers, of which the first is left for the shape's place.
pub trait Repeating<const N: usize>: Encode + Copy {
    fn split(self) -> (Self, [u64; N]);
}

/// One line for each type, with its numbers after the thread.
macro_rules! repeating {
    ($($type:ident, $count:literal: $($field:ident)*;)*) => {
        $(impl Repeating<$count> for $type<'_> {
            #[inline(always)]
            fn split(self) -> (Self, [u64; $count]) {
                (Self { thread: 0, $($field: 0,)* ..self }, [0, self.thread.into(), $(self.$field),*])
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
    Range, 6: id parent start duration;
    Call, 7: id range start duration ancestor;
    Dispatch, 11: call range start duration launch id enqueued collective graph_node;
}

/// Where the steps of a chunk have led. Each chunk starts from zeros.
#[derive(Clone, Copy, Default)]
pub(crate) struct Numbers([u64; USUAL.len()]);

impl Numbers {
    /// Takes the step in `body`, and returns the offset of its shape.
    #[inline(always)]
    pub fn follow(&mut self, body: &mut Body) -> Option<u64> {
        for number in &mut self.0 {
            if body.is_empty() {
                break;
            }
            *number ^= body.field::<u64>()?;
        }
        body.finish()?;
        Some(self.0[0])
    }
}

/// Adds steps to one chunk.
#[derive(Default)]
pub struct StepWriter(Numbers);

impl StepWriter {
    /// Adds `event` after the `used` bytes of `payload` if there is room, and returns how many are then used.
    ///
    /// `index` remembers where shapes are, and has a power of two of entries. Each is checked before
    /// it is believed, so they may hold anything.
    #[inline(always)]
    pub fn write<const N: usize>(
        &mut self,
        (payload, used, index): (&mut [u8], usize, &mut [[u8; 4]]),
        event: impl Repeating<N>,
    ) -> Option<usize> {
        let (shape, numbers) = event.split();
        let (earlier, free) = payload.split_at_mut_checked(used)?;
        let free = free.get_mut(..shape.max_len() + MAX_STEP)?;
        let len = put_shape(free, &shape);
        let (place, added) = match find(earlier, index, &free[..len])? {
            Some(place) => (place, 0),
            None => (used, len),
        };
        Some(used + added + self.put(free[added..].first_chunk_mut()?, place, numbers))
    }

    /// The same for an event that has been open.
    #[inline(always)]
    pub fn write_parts<const N: usize>(
        &mut self,
        (payload, used, index): (&mut [u8], usize, &mut [[u8; 4]]),
        StepParts { shape, numbers }: StepParts<N>,
    ) -> Option<usize> {
        let (earlier, free) = payload.split_at_mut_checked(used)?;
        let (place, added) = match find(earlier, index, shape)? {
            Some(place) => (place, 0),
            None => {
                short::copy(free, shape);
                (used, shape.len())
            }
        };
        Some(used + added + self.put(free.get_mut(added..)?.first_chunk_mut()?, place, numbers))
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
        // With known widths there is nothing to work out, and no branch to mispredict.
        let end = if excess == 0 {
            let put = |at, (&number, bytes)| wire::put_in(bytes, out, at, number);
            numbers.iter().zip(USUAL).fold(SHORT_FRAME, put)
        } else {
            put_shortest(out, numbers)
        };
        out[0] = TAG;
        wire::put_body_len(out, SHORT_FRAME, end);
        end
    }
}

#[inline(never)]
fn put_shortest<const N: usize>(out: &mut [u8; MAX_STEP], numbers: [u64; N]) -> usize {
    numbers
        .iter()
        .fold(SHORT_FRAME, |at, number| number.put(out, at))
}

#[inline(always)]
fn put_shape(out: &mut [u8], shape: &impl Encode) -> usize {
    let (tag, len) = shape.encode_untagged(out);
    out[0] = tag + SHAPE;
    len
}

/// Where `earlier` has the bytes of `shape`. If it has none, they are noted as coming next.
#[inline(always)]
fn find(earlier: &[u8], index: &mut [[u8; 4]], shape: &[u8]) -> Option<Option<usize>> {
    let entry = index.get_mut(short::hash(shape) as usize & index.len().wrapping_sub(1))?;
    let place = u32::from_ne_bytes(*entry) as usize;
    if (earlier.get(place..place + shape.len())).is_some_and(|found| short::equal(found, shape)) {
        return Some(Some(place));
    }
    cold_path();
    *entry = (earlier.len() as u32).to_ne_bytes();
    Some(None)
}

/// An event that has begun, as a cell holds it: a step whose numbers have their full width, and then
/// its shape. So beginning it is little more than copying, and ending it needs no decoding.
#[derive(Clone, Copy)]
pub struct OpenStep<E, const N: usize>(pub E);

const fn open_step_len(numbers: usize) -> usize {
    SHORT_FRAME + numbers * MAX_INTEGER
}

impl<E: Repeating<N>, const N: usize> Encode for OpenStep<E, N> {
    #[inline(always)]
    fn max_len(&self) -> usize {
        open_step_len(N) + self.0.max_len()
    }

    #[inline(always)]
    fn encode_untagged(&self, out: &mut [u8]) -> (u8, usize) {
        let (shape, mut numbers) = self.0.split();
        let (step, rest) = out[..self.max_len()].split_at_mut(open_step_len(N));
        numbers[0] = step.len() as u64;
        wire::put_body_len(step, SHORT_FRAME, step.len());
        let fields = step[SHORT_FRAME..].as_chunks_mut::<MAX_INTEGER>().0;
        for ([width, value @ ..], number) in fields.iter_mut().zip(numbers) {
            (*width, *value) = (0, number.to_le_bytes());
        }
        (TAG, step.len() + put_shape(rest, &shape))
    }
}

/// An [`OpenStep`], taken apart again.
#[derive(Clone, Copy)]
pub struct StepParts<'a, const N: usize> {
    shape: &'a [u8],
    numbers: [u64; N],
}

impl<'a, const N: usize> StepParts<'a, N> {
    /// `None` unless `open` is an [`OpenStep`] with `N` numbers.
    #[inline(always)]
    pub fn of(open: Tagged<'a>) -> Option<Self> {
        let (step, shape) = open.rest.split_at_checked(open_step_len(N) - 1)?;
        let (len, fields) = (step[0] >> 1, step[1..].as_chunks::<MAX_INTEGER>().0);
        let number = |at: usize| {
            let [_, value @ ..] = fields[at];
            u64::from_le_bytes(value)
        };
        (open.tag == TAG && usize::from(len) == N * MAX_INTEGER).then(|| Self {
            shape,
            numbers: std::array::from_fn(number),
        })
    }

    #[inline(always)]
    pub fn with_times(mut self, start: u64, duration: u64) -> Self {
        (self.numbers[START], self.numbers[DURATION]) = (start, duration);
        self
    }
}
