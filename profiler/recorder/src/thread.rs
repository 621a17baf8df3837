//! What each of the program's threads keeps, and the [`Scribe`] through which it records.

use std::cell::{Cell, UnsafeCell};
use std::hint::cold_path;
use std::iter::successors;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::compiler_fence;

use rocscope_format::{self as format, Encode, Overhead, OverheadKind, Section};
use rocscope_sync::clock::ThreadClock;
use rocscope_sync::{PerThread, ThreadSlot, per_thread};

use crate::recorder::Recorder;
use crate::store::{CellPool, ChunkWriter, Errno, Notes, OpenCell, Returned};

/// A thread has a second lane for a signal handler that interrupts it in the first.
struct Lane {
    busy: Cell<bool>,
    returned: Returned,
    writers: UnsafeCell<Writers>,
}

impl Lane {
    /// `None` if the lane is busy.
    #[inline(always)]
    fn occupy<T>(&self, work: impl FnOnce(&mut Writers) -> T) -> Option<T> {
        if self.busy.get() {
            return None;
        }
        self.busy.set(true);
        compiler_fence(SeqCst);
        // SAFETY: only this thread uses its lanes, and a handler that interrupts it finds this one busy.
        let result = work(unsafe { &mut *self.writers.get() });
        compiler_fence(SeqCst);
        self.busy.set(false);
        Some(result)
    }
}

struct Writers {
    generation: u32,
    events: ChunkWriter,
    cells: CellPool,
}

impl Writers {
    fn new(generation: u32) -> Self {
        Self {
            generation,
            events: ChunkWriter::new(Section::Events),
            cells: CellPool::new(generation),
        }
    }
}

pub struct ThreadState {
    /// The recorder that the other fields belong to.
    generation: Cell<u32>,
    id: Cell<u32>,
    named: Cell<bool>,
    clock: ThreadClock,
    /// The innermost thread range.
    pub range: Cell<Option<OpenCell>>,
    /// The stream of the HIP call that the thread is in.
    pub stream: Cell<u64>,
    /// The id of that call, if it launches, copies, fills or waits.
    pub hip_call: Cell<u64>,
    lanes: [Lane; 2],
}

impl PerThread for ThreadState {
    per_thread!(ThreadState);

    fn new(_: ThreadSlot) -> Self {
        let lane = || Lane {
            busy: Cell::new(false),
            returned: Returned::default(),
            writers: UnsafeCell::new(Writers::new(0)),
        };
        Self {
            generation: Cell::new(0),
            id: Cell::new(0),
            named: Cell::new(false),
            clock: ThreadClock::default(),
            range: Cell::new(None),
            stream: Cell::new(0),
            hip_call: Cell::new(0),
            lanes: [lane(), lane()],
        }
    }

    /// The chunks and cells of the thread that had this state before stay in use.
    fn adopt(&'static self) {
        self.generation.set(0);
        self.lanes.iter().for_each(|lane| lane.busy.set(false));
    }
}

/// The calling thread's access to the current recorder.
#[derive(Clone, Copy)]
pub struct Scribe {
    pub recorder: &'static Recorder,
    pub thread: &'static ThreadState,
}

impl Scribe {
    #[inline(always)]
    pub fn current() -> Option<Self> {
        let recorder = Recorder::current()?;
        let Some(thread) = ThreadState::current() else {
            recorder.store.count_lost(1, Errno::NO_MEMORY);
            return None;
        };
        let scribe = Self { recorder, thread };
        if thread.generation.get() != recorder.generation {
            scribe.meet_recorder();
        }
        Some(scribe)
    }

    /// [`Self::current`], unless the thread is new to the recorder.
    #[inline(always)]
    pub fn settled() -> Option<Self> {
        let (thread, recorder) = (ThreadState::existing()?, Recorder::current()?);
        (thread.generation.get() == recorder.generation).then_some(Self { recorder, thread })
    }

    #[cold]
    fn meet_recorder(self) {
        let thread = self.thread;
        thread.id.set(rocscope_sync::thread::id() as u32);
        // A flight recorder's metadata must not grow with every thread that a long job starts.
        thread
            .named
            .set(self.recorder.session.plan.ring_bytes.is_some());
        thread.range.set(None);
        thread.stream.set(0);
        thread.hip_call.set(0);
        thread.generation.set(self.recorder.generation);
    }

    #[inline(always)]
    pub fn now(self) -> u64 {
        self.thread.clock.now()
    }

    #[inline(always)]
    pub fn range_id(self) -> u64 {
        self.thread.range.get().map_or(0, |range| range.notes().id)
    }

    /// Takes a thread range out of those that are open. Each roctx library has a stack of its own, so
    /// it need not be the innermost.
    #[inline(always)]
    pub fn leave_range(self, cell: OpenCell) {
        let (innermost, outer) = (self.thread.range.get(), cell.notes().outer);
        if innermost == Some(cell) {
            return self.thread.range.set(outer);
        }
        cold_path();
        // Ids fall outwards, unless a signal handler has ended a range that it did not begin.
        let mut open = successors(innermost, |range| {
            (range.notes().outer).filter(|outer| outer.notes().id < range.notes().id)
        });
        if let Some(inner) = open.find(|range| range.notes().outer == Some(cell)) {
            inner.set_outer(outer);
        }
    }

    pub fn name_thread(self, name: &[u8]) {
        self.thread.named.set(true);
        self.recorder.describe(&format::Thread {
            thread: self.thread.id.get(),
            name,
        });
    }

    #[cold]
    fn name_thread_as_the_kernel_does(self) {
        let mut name = [0; 16];
        // SAFETY: the kernel writes a C string of at most 16 bytes.
        self.name_thread(unsafe {
            libc::prctl(libc::PR_GET_NAME, name.as_mut_ptr());
            crate::c_text(name.as_ptr())
        });
    }

    fn in_lane<T>(
        self,
        work: impl FnOnce(&mut Writers, &'static Returned) -> Result<T, Errno>,
    ) -> Result<T, Errno> {
        let generation = self.recorder.generation;
        let lane = self.thread.lanes.iter().find(|lane| !lane.busy.get());
        let result = lane.and_then(|lane| {
            lane.occupy(|writers| {
                if writers.generation != generation {
                    *writers = Writers::new(generation);
                }
                work(writers, &lane.returned)
            })
        });
        result.unwrap_or(Err(Errno::BUSY))
    }

    /// The way of nearly every event. It leaves all that needs a call to [`Self::in_lane`].
    #[inline(always)]
    fn in_usual_lane<T>(
        self,
        work: impl FnOnce(&mut Writers, &'static Returned) -> Option<T>,
    ) -> Option<T> {
        let [lane, _] = &self.thread.lanes;
        lane.occupy(
            #[inline(always)]
            |writers| match writers.generation == self.recorder.generation {
                true => work(writers, &lane.returned),
                false => None,
            },
        )?
    }

    /// Records an event that has ended, and frees the cell in which it was open.
    #[inline(always)]
    pub fn write(self, record: &(impl Encode + Copy), cell: Option<OpenCell>) {
        let written = self.try_write(
            #[inline(always)]
            |events| events.try_write(record),
            cell,
        );
        if written.is_none() {
            // With a copy made here, the usual way keeps the record in registers.
            self.write_slowly(&{ *record }, cell);
        }
    }

    /// [`Self::write`], unless that needs a call.
    #[inline(always)]
    pub fn try_write(
        self,
        write: impl FnOnce(&mut ChunkWriter) -> bool,
        cell: Option<OpenCell>,
    ) -> Option<()> {
        self.in_usual_lane(
            #[inline(always)]
            |writers, returned| {
                (self.thread.named.get() && write(&mut writers.events)).then_some(())?;
                if let Some(cell) = cell {
                    writers.cells.free(returned, cell);
                }
                Some(())
            },
        )
    }

    #[cold]
    #[inline(never)]
    fn write_slowly(self, record: &dyn Encode, cell: Option<OpenCell>) {
        let (recorder, start) = (self.recorder, self.now());
        let result = recorder.file().and_then(|file| {
            if !self.thread.named.get() {
                self.name_thread_as_the_kernel_does();
            }
            let sealed_before = file.event_bytes();
            self.in_lane(|writers, _| writers.events.write(file, record))?;
            Ok((file.event_bytes() != sealed_before).then_some(file))
        });
        cell.inspect(|&cell| self.free(cell));
        match result {
            Ok(Some(file)) => {
                let end = self.note_overhead(OverheadKind::Flush, start);
                recorder.chunk_sealed(file, end);
            }
            Ok(None) => {}
            Err(errno) => recorder.store.count_lost(1, errno),
        }
    }

    /// Lets a caller keep the time that this takes out of its event.
    #[cold]
    pub fn create_recording(self) {
        let start = self.now();
        if self.recorder.file().is_ok() {
            self.note_overhead(OverheadKind::Start, start);
        }
    }

    /// Records the time since `start` as the recorder's own, and returns the time now.
    pub fn note_overhead(self, kind: OverheadKind, start: u64) -> u64 {
        let end = self.now();
        let record = Overhead {
            kind,
            thread: self.thread.id.get(),
            start,
            duration: end - start,
        };
        // It is not the program's event, so leaving it out is no loss.
        self.recorder
            .file()
            .and_then(|file| self.in_lane(|writers, _| writers.events.write(file, &record)))
            .ok();
        end
    }

    /// Keeps an event that has begun. Readers see it only if it is `visible`.
    #[inline(always)]
    pub fn open(
        self,
        record: &(impl Encode + Copy),
        notes: Notes,
        visible: bool,
    ) -> Option<OpenCell> {
        match self.try_open(record, notes, visible) {
            None => self.open_slowly(&{ *record }, &{ notes }, visible),
            opened => opened,
        }
    }

    /// [`Self::open`], unless that needs a call.
    #[inline(always)]
    pub fn try_open(self, record: &impl Encode, notes: Notes, visible: bool) -> Option<OpenCell> {
        self.in_usual_lane(
            #[inline(always)]
            |writers, _| writers.cells.try_open(record, notes, visible),
        )
    }

    #[cold]
    #[inline(never)]
    fn open_slowly(self, record: &dyn Encode, notes: &Notes, visible: bool) -> Option<OpenCell> {
        let opened = self.recorder.file().and_then(|file| {
            self.in_lane(|writers, returned| {
                writers.cells.open(file, returned, record, *notes, visible)
            })
        });
        opened
            .inspect_err(|&errno| self.recorder.store.count_lost(1, errno))
            .ok()
    }

    /// Forgets an open event without recording it.
    #[inline(never)]
    pub fn free(self, cell: OpenCell) {
        let freed = self.in_lane(|writers, returned| {
            writers.cells.free(returned, cell);
            Ok(())
        });
        if freed.is_err() {
            CellPool::give_back(cell);
        }
    }
}
