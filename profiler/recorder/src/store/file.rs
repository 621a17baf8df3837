//! Space in one recording file, which all threads of the process share without a lock.

use std::ffi::CStr;
use std::io::Write;
use std::ptr::NonNull;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Relaxed, Release};

use rocscope_format::layout::{self, CHUNK_HEADER, ChunkHeader, file_word};
use rocscope_format::{EXTENSION, Section, Summary};
use rocscope_session::Session;
use rocscope_sync::clock::boottime_ns;

use super::sys::{self, Descriptor, Errno};

/// Large enough that the system calls for a chunk cost less than its bytes.
const USUAL_CHUNK: usize = 64 << 10;
/// For the few writers that fill chunk after chunk. The kernel takes half as long for each byte.
const BUSY_CHUNK: usize = 1 << 20;
const BUSY_WRITERS: u64 = 8;
/// A ring or a size limit is cut into at least this many chunks, so that it is kept to closely.
const CHUNKS_IN_A_LIMIT: u64 = 32;
/// Writers beyond this many get small chunks, which bounds the memory of a program with many threads.
const LARGE_WRITERS: u64 = 128;
const CLOCK_PAIR_INTERVAL: u64 = 60_000_000_000;

/// A mapped header, and the payload after it.
#[derive(Clone, Copy)]
pub struct Mapped(NonNull<u8>);

// SAFETY: the header is reached through atomics, and a payload only by the one that mapped it.
unsafe impl Send for Mapped {}
// SAFETY: as above.
unsafe impl Sync for Mapped {}

impl Mapped {
    fn new(file: &Descriptor, offset: u64, len: usize, header: &[u8]) -> Result<Self, Errno> {
        let mapped = Self(file.allocate_and_map(offset, len)?);
        // Written by the kernel, so that no kill leaves half a header.
        file.write([header], offset)?;
        Ok(mapped)
    }

    #[inline(always)]
    pub fn word(&self, index: usize) -> &AtomicU64 {
        // SAFETY: the mapping starts with a header, is page-aligned, and is never unmapped.
        unsafe { &self.0.cast::<[AtomicU64; 8]>().as_ref()[index] }
    }

    #[inline(always)]
    pub fn payload(self) -> NonNull<u8> {
        // SAFETY: every mapping is longer than its header.
        unsafe { self.0.add(CHUNK_HEADER) }
    }
}

/// The place in the file of a sealed chunk.
#[derive(Clone, Copy)]
pub struct Place {
    offset: u64,
    capacity: usize,
    in_ring: bool,
}

pub struct RecordingFile {
    session: &'static Session,
    path: [u8; libc::PATH_MAX as usize],
    header: Mapped,
    chunk_size: usize,
    /// How many chunks the ring has, which follows the header; 0 if there is none.
    ring_chunks: u64,
    ring_position: AtomicU64,
    end: AtomicU64,
    sequence: AtomicU64,
    writers: AtomicU64,
    busy_writers: AtomicU64,
    event_bytes: AtomicU64,
    next_clock_pair: AtomicU64,
}

fn c_path(path: &[u8]) -> &CStr {
    CStr::from_bytes_until_nul(path).unwrap_or_default()
}

impl RecordingFile {
    /// Creates `<stem>N.rocscope`, with the first `N` that no earlier image of the process has used.
    pub fn create(stem: &[u8], session: &'static Session) -> Result<Self, Errno> {
        let (plan, page) = (&session.plan, sys::page_size());
        let limit = plan.ring_bytes.or(plan.window_bytes).unwrap_or(u64::MAX);
        let chunk_size =
            ((limit / CHUNKS_IN_A_LIMIT) as usize / page * page).clamp(page, USUAL_CHUNK.max(page));
        let ring_chunks = plan
            .ring_bytes
            .map_or(0, |bytes| (bytes / chunk_size as u64).max(1));
        let ring_bytes = ring_chunks * chunk_size as u64;

        let mut path = [0; libc::PATH_MAX as usize];
        let mut image = 0;
        let file = loop {
            image += 1;
            let mut out = path.as_mut_slice();
            (out.write_all(stem))
                .and_then(|()| write!(out, "{image}.{EXTENSION}\0"))
                .or(Err(Errno(libc::ENAMETOOLONG)))?;
            match Descriptor::open(c_path(&path), libc::O_RDWR | libc::O_CREAT | libc::O_EXCL) {
                Err(Errno(libc::EEXIST)) => {}
                result => break result?,
            }
        };
        // The lock tells `rocscope` that the process is still recording.
        let header = (file.lock())
            .and_then(|()| {
                Mapped::new(
                    &file,
                    0,
                    page,
                    &Summary {
                        ring_bytes,
                        ..Summary::default()
                    }
                    .to_bytes(),
                )
            })
            .inspect_err(|_| sys::remove(c_path(&path)))?;
        session.control.recordings.fetch_add(1, Release);
        Ok(Self {
            session,
            path,
            header,
            chunk_size,
            ring_chunks,
            ring_position: AtomicU64::new(0),
            end: AtomicU64::new(page as u64 + ring_bytes),
            sequence: AtomicU64::new(0),
            writers: AtomicU64::new(0),
            busy_writers: AtomicU64::new(0),
            event_bytes: AtomicU64::new(0),
            next_clock_pair: AtomicU64::new(boottime_ns() + CLOCK_PAIR_INTERVAL),
        })
    }

    pub fn next_sequence(&self) -> u64 {
        self.sequence.fetch_add(1, Relaxed)
    }

    /// The capacity for the chunk of one more writer.
    pub fn next_writer_capacity(&self) -> usize {
        if self.writers.fetch_add(1, Relaxed) < LARGE_WRITERS {
            self.chunk_size
        } else {
            sys::page_size()
        }
    }

    /// A larger capacity for a writer that has proved busy. Rings and size limits need small chunks.
    pub fn busy_writer_capacity(&self) -> Option<usize> {
        let plan = &self.session.plan;
        let is_limited = plan.ring_bytes.or(plan.window_bytes).is_some();
        (!is_limited && self.busy_writers.fetch_add(1, Relaxed) < BUSY_WRITERS)
            .then_some(BUSY_CHUNK)
    }

    /// Adds a chunk to the file and maps it.
    pub fn map_chunk(&self, header: ChunkHeader) -> Result<Mapped, Errno> {
        let file = self.open()?;
        let (offset, len) = self.reserve(header.capacity as usize);
        let mapped = Mapped::new(&file, offset, len, &layout::to_bytes(header.to_words()))
            .inspect_err(|_| {
                self.end
                    .compare_exchange(offset + len as u64, offset, Relaxed, Relaxed)
                    .ok();
            })?;
        self.header
            .word(file_word::LENGTH)
            .fetch_max(offset + len as u64, Relaxed);
        Ok(mapped)
    }

    /// Chooses where a sealed chunk with `payload` bytes goes.
    pub fn place(&self, section: Section, payload: usize) -> Result<Place, Errno> {
        if section != Section::Events || self.ring_chunks == 0 {
            let capacity = ChunkHeader::capacity_for(payload);
            return Ok(Place {
                offset: self.reserve(capacity).0,
                capacity,
                in_ring: false,
            });
        }
        if boottime_ns() < self.session.control.frozen_until.load(Relaxed) {
            return Err(Errno::FROZEN);
        }
        let position = self.ring_position.fetch_add(1, Relaxed) % self.ring_chunks;
        let offset = sys::page_size() as u64 + position * self.chunk_size as u64;
        Ok(Place {
            offset,
            capacity: self.chunk_size,
            in_ring: true,
        })
    }

    pub fn write_sealed(
        &self,
        place: Place,
        section: Section,
        sequence: u64,
        payload: &[u8],
    ) -> Result<(), Errno> {
        let header = ChunkHeader::new(section, place.capacity, sequence).sealed(payload);
        let (file, start) = (self.open()?, place.offset + CHUNK_HEADER as u64);
        if place.capacity == BUSY_CHUNK {
            file.expect_write(place.offset, place.capacity);
        }
        // The header goes first: it tells a reader that a torn payload is only a copy.
        file.write(
            [&layout::to_bytes(header.to_words()), payload],
            place.offset,
        )?;
        self.header
            .word(file_word::LENGTH)
            .fetch_max(start + payload.len() as u64, Relaxed);
        self.header
            .word(file_word::SEALED_CHUNKS)
            .fetch_add((!place.in_ring).into(), Relaxed);
        if section == Section::Events {
            self.event_bytes.fetch_add(payload.len() as u64, Relaxed);
        }
        Ok(())
    }

    /// The bytes of events in sealed chunks.
    pub fn event_bytes(&self) -> u64 {
        self.event_bytes.load(Relaxed)
    }

    /// True once in a while, for one caller. Hosts' clocks drift apart over a long job.
    pub fn clock_pair_is_due(&self, now: u64) -> bool {
        let postpone = |due| (now >= due).then_some(now + CLOCK_PAIR_INTERVAL);
        self.next_clock_pair
            .fetch_update(Relaxed, Relaxed, postpone)
            .is_ok()
    }

    pub fn loss_words(&self) -> (&AtomicU64, &AtomicU64) {
        (
            self.header.word(file_word::LOST_EVENTS),
            self.header.word(file_word::LOSS_ERRNO),
        )
    }

    pub fn finish(&self, now: u64) {
        self.header.word(file_word::END).store(now, Release);
        self.disown();
    }

    /// Puts private memory in the place of the header's mapping, which gives up this process's lock.
    pub fn disown(&self) {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED;
        let (header, access) = (
            self.header.0.as_ptr().cast(),
            libc::PROT_READ | libc::PROT_WRITE,
        );
        // SAFETY: the page is ours, and stays valid for whoever still counts in it.
        unsafe { libc::mmap(header, sys::page_size(), access, flags, -1, 0) };
    }

    /// Removes a file that could not be given its first records.
    pub fn discard(self) {
        self.disown();
        sys::remove(c_path(&self.path));
    }

    fn open(&self) -> Result<Descriptor, Errno> {
        Descriptor::open(c_path(&self.path), libc::O_RDWR)
    }

    fn reserve(&self, len: usize) -> (u64, usize) {
        let len = len.next_multiple_of(sys::page_size());
        (self.end.fetch_add(len as u64, Relaxed), len)
    }
}
