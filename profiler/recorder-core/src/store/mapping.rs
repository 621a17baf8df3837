//! The parts of a recording that are mapped into the program.

#![expect(unsafe_code)]

use std::ptr::{self, NonNull};
use std::slice;
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize, fence};

use rocscope_format::layout::{self, CHUNK_HEADER, ChunkHeader, FILE_WORDS, chunk_word};

use crate::sys::{self, AtomicWords, Descriptor, Errno};

/// Further chunks are mapped for good.
const MAX_LISTED: usize = 16 << 10;
/// How much of a chunk each entry of its index of shapes stands for.
const BYTES_FOR_AN_ENTRY: usize = 256;

/// The file header and a list of the chunks. Dropping it unmaps them, after which no [`MappedChunk`]
/// may be used: whoever keeps one checks the store's generation first.
pub struct Mappings {
    header: NonNull<[AtomicU64; FILE_WORDS]>,
    /// The address and the length of each chunk.
    chunks: AtomicWords,
    count: AtomicUsize,
}

// SAFETY: the header is reached through atomics only.
unsafe impl Send for Mappings {}
// SAFETY: as above.
unsafe impl Sync for Mappings {}

fn map(file: &Descriptor, offset: u64, len: usize, header: &[u8]) -> Result<NonNull<u8>, Errno> {
    let start = file.allocate_and_map(offset, len)?;
    // Written by the kernel, so that no kill leaves half a header.
    let written = file.write([header], offset);
    // SAFETY: nobody has seen the mapping.
    written.inspect_err(|_| unsafe { rocscope_sync::sys::unmap(start, len) })?;
    Ok(start)
}

impl Mappings {
    pub fn new(file: &Descriptor, header: &[u8]) -> Result<Self, Errno> {
        Ok(Self {
            chunks: AtomicWords::new(2 * MAX_LISTED)?,
            header: map(file, 0, sys::page_size(), header)?.cast(),
            count: AtomicUsize::new(0),
        })
    }

    pub fn header(&self) -> &[AtomicU64; FILE_WORDS] {
        // SAFETY: the page is mapped until we are dropped.
        unsafe { self.header.as_ref() }
    }

    /// Puts private memory in the header's place, which lets go of the descriptor that it came from.
    pub fn detach_header(&self) {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED;
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: the page is ours, and stays valid for whoever still counts in it.
        unsafe {
            libc::mmap(
                self.header.as_ptr().cast(),
                sys::page_size(),
                access,
                flags,
                -1,
                0,
            )
        };
    }

    pub fn add(
        &self,
        file: &Descriptor,
        offset: u64,
        len: usize,
        header: ChunkHeader,
    ) -> Result<MappedChunk, Errno> {
        let start = map(file, offset, len, &layout::to_bytes(header.to_words()))?;
        if let Some([address, length]) = self
            .chunks
            .as_chunks()
            .0
            .get(self.count.fetch_add(1, Relaxed))
        {
            address.store(start.as_ptr().expose_provenance() as u64, Relaxed);
            length.store(len as u64, Relaxed);
        }
        let room = (header.capacity as usize)
            .min(len)
            .saturating_sub(CHUNK_HEADER);
        let index_len = (room / BYTES_FOR_AN_ENTRY).next_power_of_two();
        let index_at = room.saturating_sub(index_len * 4);
        Ok(MappedChunk {
            // SAFETY: every mapping is longer than its header.
            payload: unsafe { start.add(CHUNK_HEADER) },
            room,
            index_at,
            last_entry: index_len as u32 - 1,
        })
    }
}

impl Drop for Mappings {
    fn drop(&mut self) {
        let listed = self.chunks.as_chunks().0.iter().take(*self.count.get_mut());
        let chunks = listed.filter_map(|[address, length]| {
            let start = NonNull::new(ptr::with_exposed_provenance_mut(
                address.load(Relaxed) as usize
            ))?;
            Some((start, length.load(Relaxed) as usize))
        });
        for (start, len) in chunks.chain([(self.header.cast(), sys::page_size())]) {
            // SAFETY: these are our mappings, and see the type's comment.
            unsafe { rocscope_sync::sys::unmap(start, len) };
        }
    }
}

/// A chunk that one writer has to itself.
pub struct MappedChunk {
    payload: NonNull<u8>,
    room: usize,
    index_at: usize,
    /// Kept in place of the index's length, so that the compiler knows that it isn't empty.
    last_entry: u32,
}

// SAFETY: it is the only way to its payload.
unsafe impl Send for MappedChunk {}

impl MappedChunk {
    #[inline(always)]
    fn header(&self) -> &[AtomicU64; CHUNK_HEADER / 8] {
        // SAFETY: the mapping is aligned, and starts with a header.
        unsafe { self.payload.sub(CHUNK_HEADER).cast().as_ref() }
    }

    /// The end of the room is left for the index, which so grows with the chunk and takes no allocation.
    #[inline(always)]
    pub fn payload_and_index(&mut self) -> (&mut [u8], &mut [[u8; 4]]) {
        let start = self.payload_start().as_ptr();
        // SAFETY: these bytes are mapped, and ours alone. No chunk is smaller than a block.
        unsafe {
            let index = slice::from_raw_parts_mut(
                start.add(self.index_at).cast(),
                self.last_entry as usize + 1,
            );
            (slice::from_raw_parts_mut(start, self.index_at), index)
        }
    }

    /// For a writer that hands out parts of the payload, and never borrows it whole.
    #[inline(always)]
    pub fn payload_start(&self) -> NonNull<u8> {
        self.payload
    }

    pub fn room(&self) -> usize {
        self.room
    }

    /// Shows readers the first `used` bytes of the payload.
    #[inline(always)]
    pub fn publish(&self, used: usize) {
        self.header()[chunk_word::USED].store(used as u64, Release);
    }

    /// The chunk is empty before it gets a new number, and has that before its payload changes. So
    /// neither a kill nor a reader ever finds old records under the new number, or the reverse.
    pub fn restart(&self, sequence: u64) {
        self.publish(0);
        self.header()[chunk_word::SEQUENCE].store(sequence, Release);
        fence(Release);
    }
}
