//! Events that have begun and not ended, each in a mapped cell of the recording.
//!
//! A cell holds the event's record, so a kill or a dump finds what was under way however long ago it
//! began. The recorder's own [`Notes`] follow the record, at the end of the cell. Any thread may end
//! an event; its cell then goes back to the pool that it came from.

use std::hint::cold_path;
use std::ptr::{self, NonNull};
use std::slice;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU8};

use rocscope_format::layout::{CHUNK_HEADER, ChunkHeader, chunk_word};
use rocscope_format::{Encode, MAX_TEXT, Record, Section, Tagged};

use super::Backoff;
use super::file::{Mapped, RecordingFile};
use super::sys::{self, Errno};

const SMALLEST_CELL: usize = 256;
/// Cell sizes double from the smallest until one holds the longest text.
const SIZES: usize = (2 * MAX_TEXT / SMALLEST_CELL).ilog2() as usize + 1;
const LARGEST_BATCH: usize = 1 << 20;

/// What the recorder needs again when the event ends.
#[derive(Clone, Copy, Default)]
pub struct Notes {
    pub start: u64,
    /// The rest is for ranges.
    pub id: u64,
    pub parent: u64,
    /// The next open thread range around it.
    pub outer: Option<OpenCell>,
    /// Whether a trigger watches it, and whether its record is an `OpenRange`.
    pub watched: bool,
    pub is_fixed: bool,
}

#[repr(C)]
struct Trailer {
    notes: Notes,
    start: NonNull<u8>,
    next_free: Option<OpenCell>,
    /// The list by which other threads give the cell back.
    home: *const AtomicPtr<Trailer>,
    generation: u32,
    len: u32,
    size_index: u8,
    tag: u8,
}

/// A cell, known by its trailer. Cells are never unmapped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct OpenCell(NonNull<Trailer>);

impl OpenCell {
    pub fn to_word(cell: Option<Self>) -> u64 {
        cell.map_or(0, |cell| cell.0.as_ptr().expose_provenance() as u64)
    }

    /// `None` for an event that began under another recorder, as in the parent of a forked child.
    ///
    /// # Safety
    /// `word` comes from [`Self::to_word`], and the cell has not been freed since.
    #[inline(always)]
    pub unsafe fn from_word(word: u64, generation: u32) -> Option<Self> {
        let cell = Self(NonNull::new(ptr::with_exposed_provenance_mut(
            word as usize,
        ))?);
        (cell.trailer().generation == generation).then_some(cell)
    }

    #[inline(always)]
    fn trailer(&self) -> &Trailer {
        // SAFETY: the trailer is mapped, and is written only while no other handle is in use.
        unsafe { self.0.as_ref() }
    }

    #[inline(always)]
    fn start(self) -> NonNull<u8> {
        self.trailer().start
    }

    #[inline(always)]
    fn set_tag(self, tag: u8) {
        // SAFETY: the cell's first byte is mapped.
        unsafe { AtomicU8::from_ptr(self.start().as_ptr()) }.store(tag, Release);
    }

    #[inline(always)]
    fn link(self, next: Option<Self>) {
        // SAFETY: a free cell belongs to whoever is putting it on a list.
        unsafe { (*self.0.as_ptr()).next_free = next };
    }

    #[inline(always)]
    pub fn notes(&self) -> Notes {
        self.trailer().notes
    }

    /// For the thread that has the range open.
    pub fn set_outer(self, outer: Option<Self>) {
        // SAFETY: no other thread looks at an open thread range, and no reference to its trailer is kept.
        unsafe { (*self.0.as_ptr()).notes.outer = outer };
    }

    /// The record as it was encoded when the event began.
    #[inline(always)]
    pub fn encoded(&self) -> Tagged<'_> {
        let Trailer { tag, len, .. } = *self.trailer();
        // SAFETY: `len` bytes follow the tag, and stay as they are until the cell is freed.
        let rest = unsafe { slice::from_raw_parts(self.start().add(1).as_ptr(), len as usize) };
        Tagged { tag, rest }
    }

    pub fn record(&self) -> Option<Record<'_>> {
        self.encoded().decode()
    }
}

#[inline(always)]
fn size_index_for(record: &(impl Encode + ?Sized)) -> Option<usize> {
    let needed = record.max_len() + size_of::<Trailer>();
    (0..SIZES).find(|index| needed <= SMALLEST_CELL << index)
}

/// Cells of one size.
#[derive(Clone, Copy, Default)]
struct Stock {
    free: Option<OpenCell>,
    /// The newest chunk, its capacity, and how much of its payload has been handed out.
    batch: Option<Mapped>,
    capacity: usize,
    used: usize,
}

/// One thread's cells.
pub struct CellPool {
    generation: u32,
    stocks: [Stock; SIZES],
    backoff: Backoff,
}

/// The cells that other threads have given back to a [`CellPool`].
#[derive(Default)]
pub struct Returned(AtomicPtr<Trailer>);

impl CellPool {
    pub fn new(generation: u32) -> Self {
        Self {
            generation,
            stocks: [Stock::default(); SIZES],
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
        if self.stocks[size_index].free.is_none() {
            self.restock(file, returned, size_index)?;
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
        let size_index = size_index_for(record)?;
        let cell = self.stocks[size_index].free?;
        self.stocks[size_index].free = cell.trailer().next_free;
        let room = (SMALLEST_CELL << size_index) - size_of::<Trailer>();
        // SAFETY: the cell is free, so this thread alone writes its record and its trailer.
        let tag = unsafe {
            let (tag, len) =
                record.encode_untagged(slice::from_raw_parts_mut(cell.start().as_ptr(), room));
            let trailer = cell.0.as_ptr();
            ((*trailer).notes, (*trailer).tag, (*trailer).len) = (notes, tag, len as u32 - 1);
            tag
        };
        // The tag comes last, so that a kill never leaves half a record in view.
        cell.set_tag(if visible { tag } else { 0 });
        Some(cell)
    }

    /// Frees a cell of this pool, whose list is `returned`, or of any other.
    #[inline(always)]
    pub fn free(&mut self, returned: &Returned, cell: OpenCell) {
        if ptr::eq(cell.trailer().home, &returned.0) {
            cell.set_tag(0);
            self.shelve(cell);
        } else {
            cold_path();
            Self::give_back(cell);
        }
    }

    pub fn give_back(cell: OpenCell) {
        cell.set_tag(0);
        // SAFETY: lists are static.
        let Some(home) = (unsafe { cell.trailer().home.as_ref() }) else {
            return;
        };
        let push = |newest| {
            cell.link(NonNull::new(newest).map(OpenCell));
            Some(cell.0.as_ptr())
        };
        home.fetch_update(Release, Relaxed, push).ok();
    }

    #[inline(always)]
    fn shelve(&mut self, cell: OpenCell) {
        let stock = &mut self.stocks[usize::from(cell.trailer().size_index)];
        cell.link(stock.free.replace(cell));
    }

    /// Makes sure that the stock has a free cell.
    fn restock(
        &mut self,
        file: &RecordingFile,
        returned: &'static Returned,
        size_index: usize,
    ) -> Result<(), Errno> {
        let mut next = NonNull::new(returned.0.swap(ptr::null_mut(), Acquire)).map(OpenCell);
        // The links of an earlier recorder's cells are not ours to follow.
        let generation = self.generation;
        while let Some(cell) = next.filter(|cell| cell.trailer().generation == generation) {
            next = cell.trailer().next_free;
            self.shelve(cell);
        }
        let (stock, size) = (&mut self.stocks[size_index], SMALLEST_CELL << size_index);
        if stock.free.is_some() {
            return Ok(());
        }
        let batch = match stock.batch {
            Some(batch) if CHUNK_HEADER + stock.used + size <= stock.capacity => batch,
            _ => {
                let capacity = (2 * stock.capacity)
                    .min(LARGEST_BATCH)
                    .max(CHUNK_HEADER + size)
                    .next_multiple_of(sys::page_size());
                let header = ChunkHeader::new(Section::Open, capacity, file.next_sequence());
                let batch = self.backoff.attempt(|| {
                    file.map_chunk(ChunkHeader {
                        cell_size: size as u64,
                        ..header
                    })
                })?;
                *stock = Stock {
                    free: None,
                    batch: Some(batch),
                    capacity,
                    used: 0,
                };
                batch
            }
        };
        stock.used += size;
        batch
            .word(chunk_word::USED)
            .store(stock.used as u64, Release);
        let (notes, size_index) = (Notes::default(), size_index as u8);
        // SAFETY: the cell that ends at `used` lies inside the batch and is new. Sizes keep it aligned.
        let cell = unsafe {
            let trailer = batch.payload().add(stock.used).cast::<Trailer>().sub(1);
            trailer.write(Trailer {
                notes,
                start: batch.payload().add(stock.used - size),
                next_free: None,
                home: &returned.0,
                generation,
                len: 0,
                size_index,
                tag: 0,
            });
            OpenCell(trailer)
        };
        stock.free = Some(cell);
        Ok(())
    }
}
