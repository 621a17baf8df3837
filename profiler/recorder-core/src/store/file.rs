//! Space in one recording file, which all threads of the process share without a lock.

use std::io::Write;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Relaxed, Release};

use rocscope_format::layout::{self, CHUNK_HEADER, ChunkHeader, file_word};
use rocscope_format::{EXTENSION, LatestWindow, Section, Summary};
use rocscope_session::Session;
use rocscope_sync::clock::boottime_ns;

use super::mapping::{MappedChunk, Mappings};
use crate::sys::{self, AtomicWords, Descriptor, Errno, until_zero};

type PathBytes = [u8; libc::PATH_MAX as usize];

/// Large enough that the system calls for a chunk cost less than its bytes.
const USUAL_CHUNK: usize = 64 << 10;
/// For the few writers that fill chunk after chunk. The kernel takes half as long for each byte.
const BUSY_CHUNK: usize = 1 << 20;
const BUSY_WRITERS: u64 = 4;
const BUSY_AFTER: u64 = 8;
/// A ring or a size limit is cut into at least this many chunks, so that it is kept to closely.
const CHUNKS_IN_A_LIMIT: u64 = 32;
/// The writers after these get a quarter of the usual size, and those after the next keep their one page.
/// That bounds the memory of a program with many threads.
const LARGE_WRITERS: u64 = 20;
const MEDIUM_WRITERS: u64 = 96;
const CLOCK_PAIR_INTERVAL: u64 = 60_000_000_000;

/// The place in the file of a sealed chunk.
#[derive(Clone, Copy)]
pub struct Place {
    offset: u64,
    capacity: usize,
    in_ring: bool,
}

pub struct RecordingFile {
    session: &'static Session,
    path: PathBytes,
    mappings: Mappings,
    chunk_size: usize,
    /// How many chunks the ring has, which follows the header; 0 if there is none.
    ring_chunks: u64,
    ring_position: AtomicU64,
    /// When each of the ring's chunks was written.
    ring_times: AtomicWords,
    end: AtomicU64,
    sequence: AtomicU64,
    writers: AtomicU64,
    busy_writers: AtomicU64,
    event_bytes: AtomicU64,
    next_clock_pair: AtomicU64,
}

fn path_of(stem: &[u8], image: u64) -> Result<PathBytes, Errno> {
    let mut path = [0; _];
    let mut out = path.as_mut_slice();
    (out.write_all(stem))
        .and_then(|()| write!(out, "{image}.{EXTENSION}\0"))
        .or(Err(Errno(libc::ENAMETOOLONG)))?;
    Ok(path)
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

        let ring_times = AtomicWords::new(ring_chunks as usize)?;

        let mut image = 0;
        let (path, file) = loop {
            image += 1;
            let path = path_of(stem, image)?;
            match Descriptor::open(
                until_zero(&path),
                libc::O_RDWR | libc::O_CREAT | libc::O_EXCL,
            ) {
                Err(Errno(libc::EEXIST)) => {}
                result => break (path, result?),
            }
        };
        let summary = Summary {
            ring_bytes,
            ..Summary::default()
        };
        // The lock tells `rocscope` that the process can still write.
        let mappings = (file.lock())
            .and_then(|()| Mappings::new(&file, &summary.to_bytes()))
            .inspect_err(|_| sys::remove(until_zero(&path)))?;
        session.control.recordings.fetch_add(1, Release);
        Ok(Self {
            session,
            path,
            mappings,
            ring_times,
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

    pub fn has_been_created(stem: &[u8]) -> bool {
        path_of(stem, 1)
            .and_then(|path| Descriptor::open(until_zero(&path), libc::O_PATH))
            .is_ok()
    }

    pub fn next_sequence(&self) -> u64 {
        self.sequence.fetch_add(1, Relaxed)
    }

    /// A larger capacity for a writer that has just sealed so many chunks. Each starts with a page,
    /// which most never fill. Rings and size limits need small chunks.
    pub fn capacity_after(&self, sealed: u64) -> Option<usize> {
        let plan = &self.session.plan;
        let is_limited = plan.ring_bytes.or(plan.window_bytes).is_some();
        match sealed {
            1 => match self.writers.fetch_add(1, Relaxed) {
                ..LARGE_WRITERS => Some(self.chunk_size),
                LARGE_WRITERS..MEDIUM_WRITERS => Some(self.chunk_size.min(USUAL_CHUNK / 4)),
                _ => None,
            },
            BUSY_AFTER if !is_limited => {
                (self.busy_writers.fetch_add(1, Relaxed) < BUSY_WRITERS).then_some(BUSY_CHUNK)
            }
            _ => None,
        }
    }

    /// Adds a chunk to the file and maps it.
    pub fn map_chunk(&self, header: ChunkHeader) -> Result<MappedChunk, Errno> {
        let file = self.open()?;
        let (offset, len) = self.reserve(header.capacity as usize);
        let mapped = self
            .mappings
            .add(&file, offset, len, header)
            .inspect_err(|_| {
                self.end
                    .compare_exchange(offset + len as u64, offset, Relaxed, Relaxed)
                    .ok();
            })?;
        self.mappings.header()[file_word::LENGTH].fetch_max(offset + len as u64, Relaxed);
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
        let now = boottime_ns();
        if now < self.session.control.frozen_until.load(Relaxed) {
            return Err(Errno::FROZEN);
        }
        let position = self.ring_position.fetch_add(1, Relaxed) % self.ring_chunks;
        if let Some(written) = self.ring_times.get(position as usize) {
            self.mappings.header()[file_word::OVERWRITTEN_UNTIL]
                .fetch_max(written.swap(now, Relaxed), Relaxed);
        }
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
        self.mappings.header()[file_word::LENGTH].fetch_max(start + payload.len() as u64, Relaxed);
        self.mappings.header()[file_word::SEALED_CHUNKS]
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

    /// The total, the `errno`, and the count for each cause.
    pub fn loss_words(&self) -> (&AtomicU64, &AtomicU64, &[AtomicU64]) {
        let header = self.mappings.header();
        let by_cause = header.split_at(file_word::LOST_BY_CAUSE).1;
        (
            &header[file_word::LOST_EVENTS],
            &header[file_word::LOSS_ERRNO],
            by_cause,
        )
    }

    /// In an order that leaves a window empty, and not too long, if a kill comes in between.
    pub fn note_window(&self, window: LatestWindow) {
        let header = self.mappings.header();
        header[file_word::WINDOW_NUMBER].store(window.number, Release);
        header[file_word::WINDOW_START].store(window.start, Release);
        header[file_word::WINDOW_END].store(window.end, Release);
    }

    pub fn finish(&self, now: u64) {
        self.mappings.header()[file_word::END].store(now, Release);
    }

    pub fn disown(&self) {
        self.mappings.detach_header();
    }

    /// Removes a file that could not be given its first records.
    pub fn discard(self) {
        sys::remove(until_zero(&self.path));
    }

    fn open(&self) -> Result<Descriptor, Errno> {
        Descriptor::open(until_zero(&self.path), libc::O_RDWR)
    }

    fn reserve(&self, len: usize) -> (u64, usize) {
        let len = len.next_multiple_of(sys::page_size());
        (self.end.fetch_add(len as u64, Relaxed), len)
    }
}
