//! Events that have begun and not ended, each in a mapped cell of the recording.
//!
//! A cell holds the event's record, so a kill or a dump finds what was under way however long ago it
//! began. The recorder's own [`Notes`] follow the record, at the end of the cell. Any thread may end
//! an event; its cell then goes back to the pool that it came from.

#![expect(unsafe_code)]

use std::hint::cold_path;
use std::ptr::{self, NonNull};
use std::slice;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU8, AtomicU32};

use rocscope_format::layout::{CHUNK_HEADER, ChunkHeader};
use rocscope_format::{Encode, MAX_TEXT, Record, Section, Step, Tagged};
use rocscope_sync::memory;

use super::backoff::Backoff;
use super::file::RecordingFile;
use super::mapping::MappedChunk;
use crate::sys::{self, Errno};

const SMALLEST_CELL: usize = 256;
/// Cell sizes double from the smallest until one holds the longest text.
const SIZES: usize = (2 * MAX_TEXT / SMALLEST_CELL).ilog2() as usize + 1;
const LARGEST_BATCH: usize = 1 << 20;
/// The kernel maps nothing higher unless it is asked to.
const ADDRESS_BITS: u32 = 48;

/// What the recorder needs again when the event ends.
#[derive(Clone, Copy, Default)]
pub struct Notes {
    pub start: u64,
    /// The writer fills this in.
    pub shape_hash: u32,
    /// The rest is for ranges.
    pub id: u64,
    /// What its source will end it by.
    pub key: u64,
    /// A trigger wants to hear of its end.
    pub watched: bool,
    /// It is a mark, which is kept to name kernels after. `id` and `key` are those of the range around it.
    pub is_mark: bool,
}

impl Notes {
    #[inline(always)]
    pub(crate) fn for_step<const N: usize>(self, step: impl Step<N>) -> Self {
        Self {
            shape_hash: step.shape_hash(),
            ..self
        }
    }
}

#[repr(C)]
struct Trailer {
    notes: Notes,
    start: NonNull<u8>,
    next: Option<OpenCell>,
    /// The list by which other threads give the cell back.
    home: &'static Returned,
    generation: u32,
    len: u32,
    size_index: u8,
    tag: u8,
}

/// The one handle to a cell. A cell whose handle is dropped stays open.
pub struct OpenCell(NonNull<Trailer>);

impl OpenCell {
    #[inline(always)]
    fn trailer(&self) -> &Trailer {
        // SAFETY: the trailer is mapped, and there is no other handle.
        unsafe { self.0.as_ref() }
    }

    #[inline(always)]
    fn trailer_mut(&mut self) -> &mut Trailer {
        // SAFETY: as above.
        unsafe { self.0.as_mut() }
    }

    #[inline(always)]
    fn set_tag(&mut self, tag: u8) {
        // SAFETY: the cell's first byte is mapped.
        unsafe { AtomicU8::from_ptr(self.trailer().start.as_ptr()) }.store(tag, Release);
    }

    #[inline(always)]
    pub fn notes(&self) -> Notes {
        self.trailer().notes
    }

    /// The rest of the list that its holder has put it on.
    #[inline(always)]
    pub fn link(&mut self) -> &mut Option<Self> {
        &mut self.trailer_mut().next
    }

    /// The same list, for a holder that takes the cell off it and so has no more use for the link.
    #[inline(always)]
    pub(crate) fn rest(&self) -> Option<Self> {
        self.trailer().next.as_ref().map(Self::alias)
    }

    /// For moving a handle without a store to clear its place.
    #[inline(always)]
    fn alias(&self) -> Self {
        Self(self.0)
    }

    /// The record as it was encoded when the event began.
    #[inline(always)]
    pub fn encoded(&self) -> Tagged<'_> {
        let Trailer {
            tag, len, start, ..
        } = *self.trailer();
        // SAFETY: `len` bytes follow the tag, and stay as they are until the cell is freed.
        let rest = unsafe { slice::from_raw_parts(start.add(1).as_ptr(), len as usize) };
        Tagged { tag, rest }
    }

    pub fn record(&self) -> Option<Record<'_>> {
        self.encoded().decode()
    }
}

/// A word in which the SDK keeps a cell for us, from the beginning of an operation to its end.
pub struct CellSlot<'a>(&'a mut u64);

impl<'a> CellSlot<'a> {
    /// # Safety
    /// `word` is 0 or what a slot has left there, and no copy of it is ever made into a slot.
    #[inline(always)]
    pub unsafe fn new(word: &'a mut u64) -> Self {
        Self(word)
    }

    #[inline(always)]
    pub fn put(&mut self, cell: Option<OpenCell>) {
        *self.0 = cell.map_or(0, |cell| {
            u64::from(cell.trailer().generation) << ADDRESS_BITS
                | cell.0.as_ptr().expose_provenance() as u64
        });
    }

    /// `None` for a cell of another generation than the current store's, which may be unmapped.
    #[inline(always)]
    pub fn take(&mut self, generation: u32) -> Option<OpenCell> {
        let address = std::mem::take(self.0) ^ u64::from(generation) << ADDRESS_BITS;
        let trailer = NonNull::new(ptr::with_exposed_provenance_mut(address as usize));
        trailer
            .filter(|_| address >> ADDRESS_BITS == 0)
            .map(OpenCell)
    }
}

#[inline(always)]
fn size_index_for(record: &(impl Encode + ?Sized)) -> Option<usize> {
    let needed = record.max_len() + size_of::<Trailer>();
    (0..SIZES).find(|index| needed <= SMALLEST_CELL << index)
}

/// Cells of one size.
#[derive(Default)]
struct SizeClass {
    /// The newest chunk, and how much of its payload has been made into cells.
    batch: Option<MappedChunk>,
    used: usize,
}

/// One thread's cells.
pub struct CellPool {
    generation: u32,
    /// The free cells of each size. With a power of two of them, an index needs no check.
    free: [Option<OpenCell>; SIZES.next_power_of_two()],
    classes: [SizeClass; SIZES],
    backoff: Backoff,
}

/// The cells of each size that other threads have given back to a [`CellPool`].
#[derive(Default)]
#[repr(align(64))]
pub struct Returned {
    generation: AtomicU32,
    lists: [AtomicPtr<Trailer>; SIZES],
}

impl Returned {
    /// Forgets an earlier generation's cells without touching them.
    pub fn renew(&self, generation: u32) {
        self.generation.store(generation, Relaxed);
        (self.lists.iter()).for_each(|list| list.store(ptr::null_mut(), Relaxed));
    }
}

impl CellPool {
    pub fn new(generation: u32) -> Self {
        Self {
            generation,
            free: Default::default(),
            classes: Default::default(),
            backoff: Backoff::default(),
        }
    }

    /// Like [`Self::try_open`], first finding a cell if need be.
    pub fn open(
        &mut self,
        file: &RecordingFile,
        returned: &'static Returned,
        record: &dyn Encode,
        notes: Notes,
        visible: bool,
    ) -> Result<OpenCell, Errno> {
        let size_index = size_index_for(record).ok_or(Errno::NO_MEMORY)?;
        // The list is taken whole: walking it would wait for each line that the other thread has had.
        if let Some((free @ None, list)) =
            (self.free.get_mut(size_index)).zip(returned.lists.get(size_index))
        {
            *free = NonNull::new(list.swap(ptr::null_mut(), Acquire)).map(OpenCell);
            if free.is_none() {
                self.add_cell(file, returned, size_index)?;
            }
        }
        self.try_open(record, notes, visible)
            .ok_or(Errno::NO_MEMORY)
    }

    /// Puts `record` in a cell, if one is free. Readers see it only if it is `visible`.
    #[inline(always)]
    pub fn try_open(
        &mut self,
        record: &(impl Encode + ?Sized),
        notes: Notes,
        visible: bool,
    ) -> Option<OpenCell> {
        let free = self.free.get_mut(size_index_for(record)?)?;
        let mut cell = free.as_ref()?.alias();
        *free = cell.rest();
        let trailer = cell.trailer_mut();
        // SAFETY: its size was chosen so that these bytes lie before its trailer.
        let room = unsafe { slice::from_raw_parts_mut(trailer.start.as_ptr(), record.max_len()) };
        let (tag, len) = record.encode_untagged(room);
        (trailer.notes, trailer.tag, trailer.len) = (notes, tag, len as u32 - 1);
        // The tag comes last, so that a kill never leaves half a record in view.
        cell.set_tag(if visible { tag } else { 0 });
        Some(cell)
    }

    /// Frees a cell of this pool, whose list is `returned`, or of any other.
    #[inline(always)]
    pub fn free(&mut self, returned: &Returned, mut cell: OpenCell) {
        if ptr::eq(cell.trailer().home, returned) {
            cell.set_tag(0);
            self.push_free(cell);
        } else {
            cold_path();
            Self::give_back(cell);
        }
    }

    /// Frees a cell without access to its pool.
    pub fn give_back(mut cell: OpenCell) {
        cell.set_tag(0);
        let Trailer {
            home,
            generation,
            size_index,
            ..
        } = *cell.trailer();
        // A child that was forked in a signal handler may be ending one of its parent's.
        let list = (home.lists.get(usize::from(size_index)))
            .filter(|_| generation == home.generation.load(Relaxed));
        let push = |newest| {
            *cell.link() = NonNull::new(newest).map(OpenCell);
            Some(cell.0.as_ptr())
        };
        list.map(|list| list.fetch_update(Release, Relaxed, push));
    }

    #[inline(always)]
    fn push_free(&mut self, mut cell: OpenCell) {
        let size_index = usize::from(cell.trailer().size_index) % self.free.len();
        if let Some(free) = self.free.get_mut(size_index) {
            *cell.link() = free.take();
            *free = Some(cell);
        }
    }

    /// For an event that another thread may end, whose cache then holds the cells that come back.
    #[inline(always)]
    pub fn prefetch_next_like(&self, cell: &OpenCell) {
        let trailer = cell.trailer();
        if let Some(Some(next)) = self.free.get(usize::from(trailer.size_index)) {
            let distance = cell.0.addr().get() - trailer.start.addr().get();
            let start = next.0.as_ptr().wrapping_byte_sub(distance);
            memory::prefetch_for_writing(start.cast::<[u8; 192]>());
            memory::prefetch_for_writing(next.0.as_ptr());
        }
    }

    fn add_cell(
        &mut self,
        file: &RecordingFile,
        home: &'static Returned,
        size_index: usize,
    ) -> Result<(), Errno> {
        let class = self.classes.get_mut(size_index).ok_or(Errno::NO_MEMORY)?;
        let (size, room) = (
            SMALLEST_CELL << size_index,
            class.batch.as_ref().map_or(0, MappedChunk::room),
        );
        let batch = match &class.batch {
            Some(batch) if class.used + size <= room => batch,
            _ => {
                let capacity = (2 * room)
                    .min(LARGEST_BATCH)
                    .max(CHUNK_HEADER + size)
                    .next_multiple_of(sys::page_size());
                let header = ChunkHeader {
                    cell_size: size as u64,
                    ..ChunkHeader::new(Section::Open, capacity, file.next_sequence())
                };
                let batch = self.backoff.attempt(|| file.map_chunk(header))?;
                class.used = 0;
                class.batch.insert(batch)
            }
        };
        // SAFETY: the cell lies inside the batch and is new. Its size keeps the trailer aligned.
        let trailer = unsafe {
            let start = batch.payload_start().add(class.used);
            let trailer = start.add(size).cast::<Trailer>().sub(1);
            trailer.write(Trailer {
                notes: Notes::default(),
                start,
                next: None,
                home,
                generation: self.generation,
                len: 0,
                size_index: size_index as u8,
                tag: 0,
            });
            trailer
        };
        class.used += size;
        batch.publish(class.used);
        self.push_free(OpenCell(trailer));
        Ok(())
    }
}
