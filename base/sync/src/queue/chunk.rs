//! Pages that records are written to, and lists of them that need no allocator.

use crate::sys;
use std::ptr::NonNull;

const USUAL_BYTES: usize = 64 * 1024;

/// Fills one cache line, so that 64-byte records don't straddle two.
#[repr(C, align(64))]
struct Header {
    next: Option<Chunk>,
    mapped_bytes: usize,
    /// The part that the consumer has yet to read, once the chunk has left its lane.
    unread: (usize, usize),
}

/// Owns a mapping: a header, then room for records.
pub struct Chunk(NonNull<Header>);

// SAFETY: a chunk is plain memory with one owner.
unsafe impl Send for Chunk {}

impl Chunk {
    /// `prefault` is for a writer that has shown it will fill the chunk.
    pub fn new(record_bytes: usize, prefault: bool) -> Option<Self> {
        let mapped_bytes = record_bytes
            .checked_add(size_of::<Header>())?
            .max(USUAL_BYTES);
        let header = sys::map(mapped_bytes, if prefault { libc::MAP_POPULATE } else { 0 })?.cast();
        // SAFETY: the mapping is new, and larger than a header.
        unsafe {
            header.write(Header {
                next: None,
                mapped_bytes,
                unread: (0, 0),
            })
        };
        Some(Self(header))
    }

    pub fn usually_holds(record_bytes: usize) -> bool {
        record_bytes <= USUAL_BYTES - size_of::<Header>()
    }

    fn header(&self) -> &Header {
        // SAFETY: `new` wrote the header, and only the owner reaches it.
        unsafe { self.0.as_ref() }
    }

    fn header_mut(&mut self) -> &mut Header {
        // SAFETY: as in `header`.
        unsafe { self.0.as_mut() }
    }

    pub fn records(&self) -> *mut u8 {
        self.0.as_ptr().wrapping_add(1).cast()
    }

    pub fn capacity(&self) -> usize {
        self.header().mapped_bytes - size_of::<Header>()
    }

    pub fn set_unread(&mut self, start: usize, end: usize) {
        self.header_mut().unread = (start, end);
    }

    pub fn unread(&self) -> *mut [u8] {
        let (start, end) = self.header().unread;
        std::ptr::slice_from_raw_parts_mut(self.records().wrapping_add(start), end - start)
    }
}

impl Drop for Chunk {
    fn drop(&mut self) {
        // SAFETY: the mapping is ours. A linked chunk belongs to a list, which unlinks it first.
        unsafe { sys::unmap(self.0.cast(), self.header().mapped_bytes) };
    }
}

/// Last in, first out.
#[derive(Default)]
pub struct ChunkStack(Option<Chunk>);

impl ChunkStack {
    pub fn push(&mut self, mut chunk: Chunk) {
        chunk.header_mut().next = self.0.take();
        self.0 = Some(chunk);
    }

    pub fn pop(&mut self) -> Option<Chunk> {
        let mut chunk = self.0.take()?;
        self.0 = chunk.header_mut().next.take();
        Some(chunk)
    }

    /// Empties the stack into one that has the oldest chunk on top.
    pub fn take_oldest_first(&mut self) -> Self {
        let mut reversed = Self::default();
        while let Some(chunk) = self.pop() {
            reversed.push(chunk);
        }
        reversed
    }

    pub fn iter(&self) -> impl Iterator<Item = &Chunk> {
        std::iter::successors(self.0.as_ref(), |chunk| chunk.header().next.as_ref())
    }
}

impl Drop for ChunkStack {
    fn drop(&mut self) {
        while self.pop().is_some() {}
    }
}
