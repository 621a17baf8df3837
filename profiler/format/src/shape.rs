//! The shapes of [steps](crate::step), spelled in integers of fixed widths.
//!
//! So all but one text is a few words, which are put together, hashed and compared in registers. An
//! event with a field that is too large for its width has no shape, and is written as a plain record.

use rocscope_sync::short;

use crate::records::{Call, Dispatch, Range};
use crate::wire;

/// Added to a record's tag, makes it a shape.
pub(crate) const SHAPE: u8 = 128;
/// A shape is stored and compared in whole words, and so needs this much room after it.
pub(crate) const SLACK: usize = 8;

pub trait Shape: Copy {
    fn size(&self) -> usize;
    fn hash(&self) -> u32;
    /// `None` if `bytes` are fewer than its size and [`SLACK`], or start with something else.
    fn match_start(&self, bytes: &[u8]) -> Option<()>;
    /// `None` if `out` is shorter than its size and [`SLACK`].
    fn put(&self, out: &mut [u8]) -> Option<()>;
}

#[inline(always)]
pub fn of_range<'a>(it: &Range<'a>) -> Option<impl Shape + use<'a>> {
    let head = Words::<2>::frame(Range::TAG)
        .put(it.kind as u64, 1)
        .zeros(3);
    Packed::new(head, it.text, Words::<0>::EMPTY)
}

#[inline(always)]
pub fn of_call<'a>(it: &Call<'a>) -> Option<impl Shape + use<'a>> {
    let head = (Words::<4>::frame(Call::TAG)
        .put(it.kind, 1)
        .put(it.operation, 2)
        .zeros(4))
    .put(it.role as u64, 1)
    .put(it.stream, 3)
    .put(it.event, 7)
    .put(it.bytes, 6)
    .zeros(2);
    // What a shorter result leaves over reads as further fields of 0.
    let result = match *it.result {
        [a, b, c, d] => [a, b, c, d],
        [a] => [a, ZERO, ZERO, ZERO],
        [] => [ZERO; 4],
        _ => return None,
    };
    let tail = (Words::<1>::EMPTY.zeros(1).put(it.result.len() as u64, 1))
        .put_bytes(u32::from_le_bytes(result).into(), 4);
    Packed::new(head, it.arguments, tail).filter(|_| it.strings.is_empty() && it.external == 0)
}

#[inline(always)]
pub fn of_dispatch<'a>(it: &Dispatch<'a>) -> Option<impl Shape + use<'a>> {
    let ([grid_x, grid_y, grid_z], [x, y, z]) = (it.grid, it.workgroup);
    let head = (Words::<6>::frame(Dispatch::TAG)
        .zeros(1)
        .put(it.kernel, 3)
        .zeros(3))
    .put(it.agent, 2)
    .put(it.queue, 3)
    .put(it.stream, 3)
    .put(grid_x, 5)
    .put(grid_y, 3)
    .put(grid_z, 3)
    .put(x, 2)
    .put(y, 2)
    .put(z, 2)
    .put(it.private_segment_size, 3)
    .put(it.group_segment_size, 3);
    let tail = (Words::<3>::EMPTY.zeros(4).put(it.graph, 3).zeros(1))
        .put(it.bytes, 6)
        .put(it.direction, 1)
        .put(it.source_agent, 2)
        .put(it.destination_agent, 2);
    Packed::new(head, it.label, tail).filter(|_| it.counters.is_empty())
}

/// How one byte spells 0.
const ZERO: u8 = 1;
/// The width of the body's length, and of the text's.
const LENGTH: usize = 2;

/// Bytes in at most `N` words. Once this is inlined, every place in them is a constant.
#[derive(Clone, Copy)]
struct Words<const N: usize> {
    words: [u64; N],
    len: usize,
    /// Not 0 if a value was too large.
    excess: u64,
}

impl<const N: usize> Words<N> {
    const EMPTY: Self = Self {
        words: [0; N],
        len: 0,
        excess: 0,
    };

    /// The tag, and room for the body's length.
    #[inline(always)]
    fn frame(tag: u8) -> Self {
        Self::EMPTY.put_bytes((tag + SHAPE).into(), 1 + LENGTH)
    }

    #[inline(always)]
    fn put_bytes(mut self, bytes: u64, count: usize) -> Self {
        debug_assert!(self.len + count <= 8 * N);
        let (first, shift) = (self.len / 8, self.len % 8 * 8);
        let bytes = u128::from(bytes) << shift;
        // Indexing by `first` would keep all this in memory, and so `first` from being a constant.
        for (index, word) in self.words.iter_mut().enumerate() {
            *word |= match index.wrapping_sub(first) {
                0 => bytes as u64,
                1 if shift + 8 * count > 64 => (bytes >> 64) as u64,
                _ => 0,
            };
        }
        self.len += count;
        self
    }

    #[inline(always)]
    fn put(mut self, value: impl Into<u64>, width: usize) -> Self {
        let value = value.into();
        self.excess |= value >> (7 * width);
        self.put_bytes(wire::spelled_in(width, value), width)
    }

    #[inline(always)]
    fn zeros(self, count: usize) -> Self {
        self.put_bytes(u64::from_le_bytes([ZERO; 8]) >> (64 - 8 * count), count)
    }

    #[inline(always)]
    fn digest(&self, mut digest: u64) -> u64 {
        for word in self.words {
            digest = digest.rotate_left(19) ^ word;
        }
        digest
    }

    #[inline(always)]
    fn match_start(&self, bytes: &[u8]) -> Option<()> {
        let (found, mut difference) = (bytes.as_chunks().0.first_chunk::<N>()?, 0);
        for (index, (&found, own)) in found.iter().zip(self.words).enumerate() {
            let beyond = (8 * index + 8).saturating_sub(self.len);
            difference |= (u64::from_le_bytes(found) ^ own) << (8 * beyond);
        }
        (difference == 0).then_some(())
    }

    #[inline(always)]
    fn store(&self, out: &mut [u8]) -> Option<()> {
        for (place, word) in out
            .as_chunks_mut()
            .0
            .first_chunk_mut::<N>()?
            .iter_mut()
            .zip(self.words)
        {
            *place = word.to_le_bytes();
        }
        Some(())
    }
}

#[derive(Clone, Copy)]
struct Packed<'a, const HEAD: usize, const TAIL: usize> {
    head: Words<HEAD>,
    text: &'a [u8],
    tail: Words<TAIL>,
    /// That of the words, without the lengths. For a range it is a constant.
    digest: u64,
}

impl<'a, const HEAD: usize, const TAIL: usize> Packed<'a, HEAD, TAIL> {
    #[inline(always)]
    fn new(head: Words<HEAD>, text: &'a [u8], tail: Words<TAIL>) -> Option<Self> {
        let digest = tail.digest(head.digest(0));
        // The frame has the length of the body, which is longer than the text.
        let body = (head.len - 1 + text.len() + tail.len) as u64;
        let mut head = head.put_bytes(wire::spelled_in(LENGTH, text.len() as u64), LENGTH);
        *head.words.first_mut()? |= wire::spelled_in(LENGTH, body) << 8;
        (head.excess | tail.excess == 0 && body < 1 << (7 * LENGTH)).then_some(Self {
            head,
            text,
            tail,
            digest,
        })
    }
}

impl<const HEAD: usize, const TAIL: usize> Shape for Packed<'_, HEAD, TAIL> {
    #[inline(always)]
    fn size(&self) -> usize {
        self.head.len + self.text.len() + self.tail.len
    }

    #[inline(always)]
    fn hash(&self) -> u32 {
        short::hash(self.digest.wrapping_add(short::digest(self.text)))
    }

    #[inline(always)]
    fn match_start(&self, bytes: &[u8]) -> Option<()> {
        let bytes = bytes.get(..self.size() + SLACK)?;
        self.head.match_start(bytes)?;
        let (text, tail) = bytes
            .get(self.head.len..)?
            .split_at_checked(self.text.len())?;
        self.tail.match_start(tail)?;
        short::equal(self.text, text).then_some(())
    }

    #[inline(always)]
    fn put(&self, out: &mut [u8]) -> Option<()> {
        let out = out.get_mut(..self.size() + SLACK)?;
        self.head.store(out)?;
        let (text, tail) = (out.get_mut(self.head.len..)?).split_at_mut_checked(self.text.len())?;
        short::copy(text, self.text);
        self.tail.store(tail)
    }
}

/// A shape that has been put somewhere.
#[derive(Clone, Copy)]
pub struct Stored<'a> {
    pub bytes: &'a [u8],
    pub hash: u32,
}

impl Shape for Stored<'_> {
    #[inline(always)]
    fn size(&self) -> usize {
        self.bytes.len()
    }

    #[inline(always)]
    fn hash(&self) -> u32 {
        self.hash
    }

    #[inline(always)]
    fn match_start(&self, bytes: &[u8]) -> Option<()> {
        short::equal(self.bytes, bytes.get(..self.size())?).then_some(())
    }

    #[inline(always)]
    fn put(&self, out: &mut [u8]) -> Option<()> {
        out.get_mut(..self.size())?.copy_from_slice(self.bytes);
        Some(())
    }
}
