//! What each of the program's threads keeps, and the [`ThreadWriter`] through which it records.

use std::cell::{Cell, RefCell};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::compiler_fence;

use rocscope_format::{
    self as format, Encode, EndedStep, LossCause, OpenStep, Overhead, OverheadKind, PcSample,
    Repeating, Section,
};
use rocscope_sync::clock::ThreadClock;
use rocscope_sync::{PerThread, ThreadSlot, contain, per_thread};

use crate::collectives::Collectives;
use crate::output::Output;
use crate::range_stack::RangeStack;
use crate::store::{CellPool, ChunkWriter, Notes, OpenCell, Returned};
use crate::sys::{self, Errno};

/// A thread has a second lane for a signal handler that interrupts it in the first.
struct Lane {
    returned: Returned,
    writers: RefCell<Writers>,
}

impl Lane {
    /// `None` if the lane is busy.
    #[inline(always)]
    fn occupy<T>(&self, work: impl FnOnce(&mut Writers) -> T) -> Option<T> {
        let mut writers = self.writers.try_borrow_mut().ok()?;
        // A signal handler must find the lane busy for as long as it is.
        compiler_fence(SeqCst);
        let result = work(&mut writers);
        compiler_fence(SeqCst);
        Some(result)
    }

    /// The same, and first drops what the lane has of another generation.
    fn occupy_in<T>(&self, generation: u32, work: impl FnOnce(&mut Writers) -> T) -> Option<T> {
        self.occupy(|writers| {
            if writers.generation != generation {
                self.returned.renew(generation);
                writers.renew(generation);
            }
            work(writers)
        })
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

    /// Inlined, its kilobyte of stack would lie under every system call, and cost most threads another page.
    #[cold]
    #[inline(never)]
    fn renew(&mut self, generation: u32) {
        *self = Self::new(generation);
    }
}

/// The launch of a graph that a thread is in.
#[derive(Clone, Copy, Default)]
pub struct GraphProgress {
    /// 0 outside a launch.
    pub graph: u64,
    /// How many kernels and copies it has had, and how many kernels, the last of them on `agent`.
    pub nodes: u64,
    pub dispatches: u64,
    pub agent: u64,
}

pub struct ThreadState {
    /// That of the store that the other fields belong to.
    generation: Cell<u32>,
    pub id: Cell<u32>,
    named: Cell<bool>,
    clock: ThreadClock,
    pub ranges: RangeStack,
    /// The stream of the HIP call that the thread is in.
    pub stream: Cell<u64>,
    /// The id of that call, if it launches, copies, fills or waits.
    pub hip_call: Cell<u64>,
    /// When its latest traced call began, or 0 once a call has ended.
    pub call_start: Cell<u64>,
    pub graph: Cell<GraphProgress>,
    pub collectives: Collectives,
    lanes: [Lane; 2],
}

impl PerThread for ThreadState {
    per_thread!(ThreadState);

    fn new(_: ThreadSlot) -> Self {
        let lane = || Lane {
            returned: Returned::default(),
            writers: RefCell::new(Writers::new(0)),
        };
        Self {
            generation: Cell::new(0),
            id: Cell::new(0),
            named: Cell::new(false),
            clock: ThreadClock::default(),
            ranges: RangeStack::default(),
            stream: Cell::new(0),
            hip_call: Cell::new(0),
            call_start: Cell::new(0),
            graph: Cell::default(),
            collectives: Collectives::default(),
            lanes: [lane(), lane()],
        }
    }

    /// The chunks and cells of the thread that had this state before stay in use.
    fn adopt(&'static self) {
        self.generation.set(0);
    }
}

/// The calling thread's access to a recording.
#[derive(Clone, Copy)]
pub struct ThreadWriter {
    pub output: &'static Output,
    pub thread: &'static ThreadState,
}

impl ThreadWriter {
    #[inline(always)]
    pub fn new(output: &'static Output) -> Option<Self> {
        let Some(thread) = ThreadState::current() else {
            output.store.count_failure(Errno::NO_MEMORY);
            return None;
        };
        let writer = Self { output, thread };
        if thread.generation.get() != output.store.generation {
            writer.reset_thread();
        }
        Some(writer)
    }

    /// [`Self::new`], where that takes no call.
    #[inline(always)]
    pub fn near(output: &'static Output) -> Option<Self> {
        let thread = ThreadState::near()?;
        (thread.generation.get() == output.store.generation).then_some(Self { output, thread })
    }

    #[cold]
    fn reset_thread(self) {
        let thread = self.thread;
        thread.id.set(rocscope_sync::thread::id() as u32);
        // A flight recorder's metadata must not grow with every thread that a long job starts.
        thread
            .named
            .set(self.output.session.plan.ring_bytes.is_some());
        thread.ranges.forget();
        thread.stream.set(0);
        thread.hip_call.set(0);
        thread.graph.take();
        thread.collectives.forget();
        // The first lane is used without a look at its generation. It is busy only if this is a signal
        // handler, and then the next event comes here again.
        let ([lane, _], generation) = (&thread.lanes, self.output.store.generation);
        if lane.occupy_in(generation, |_| ()).is_some() {
            thread.generation.set(generation);
        }
    }

    #[inline(always)]
    pub fn now(self) -> u64 {
        self.thread.clock.now()
    }

    pub fn name_thread(self, name: &[u8]) {
        self.thread.named.set(true);
        let thread = self.thread.id.get();
        self.output.describe(&format::Thread { thread, name });
    }

    fn in_any_lane<T>(
        self,
        mut work: impl FnMut(&mut Writers, &'static Returned) -> Result<T, Errno>,
    ) -> Result<T, Errno> {
        let generation = self.output.store.generation;
        let result = (self.thread.lanes.iter())
            .find_map(|lane| lane.occupy_in(generation, |writers| work(writers, &lane.returned)));
        result.unwrap_or(Err(Errno::BUSY))
    }

    /// What nearly every event takes. It leaves anything unusual to [`Self::in_any_lane`].
    #[inline(always)]
    fn in_first_lane<T>(
        self,
        work: impl FnOnce(&mut Writers, &'static Returned) -> Option<T>,
    ) -> Option<T> {
        let [lane, _] = &self.thread.lanes;
        lane.occupy(
            #[inline(always)]
            |writers| work(writers, &lane.returned),
        )?
    }

    /// Records an event that has ended. Returns whether a full chunk was written out for it.
    #[inline(always)]
    pub fn write(self, record: &(impl Encode + Copy)) -> bool {
        let written = self.try_write(
            #[inline(always)]
            |events| events.try_write(record),
        );
        // With a copy made here, the fast path keeps the record in registers.
        !written && self.write_slowly(&{ *record })
    }

    /// [`Self::write`], in the spelling for events that come again and again.
    #[inline(always)]
    pub fn write_step<const N: usize>(self, event: &impl Repeating<N>) -> bool {
        let written = match event.step() {
            Some(step) => self.try_write(
                #[inline(always)]
                |events| events.try_write_step(step),
            ),
            None => false,
        };
        !written && self.write_slowly(&{ *event })
    }

    /// [`Self::write`], for each sample that `read` finds in `items`.
    #[inline(always)]
    pub fn write_samples<T>(
        self,
        mut items: &[T],
        mut read: impl FnMut(&T) -> Option<PcSample>,
    ) -> bool {
        let mut has_sealed = false;
        loop {
            self.try_write(
                #[inline(always)]
                |events| {
                    events.try_write_samples(
                        &mut items,
                        #[inline(always)]
                        |item| read(item),
                    );
                    true
                },
            );
            let Some(item) = items.split_off_first() else {
                return has_sealed;
            };
            has_sealed |= read(item).is_some_and(|sample| self.write_slowly(&sample));
        }
    }

    /// Returns whether the event has been written.
    #[inline(always)]
    fn try_write(self, write: impl FnOnce(&mut ChunkWriter) -> bool) -> bool {
        self.in_first_lane(
            #[inline(always)]
            |writers, _| Some(self.thread.named.get() && write(&mut writers.events)),
        ) == Some(true)
    }

    /// Records and frees the `OpenStep` of an `E`, unless that takes anything unusual.
    #[inline(always)]
    pub fn try_end<E: Repeating<N>, const N: usize>(
        self,
        cell: OpenCell,
        start: u64,
        duration: u64,
    ) -> Result<(), OpenCell> {
        let mut left = Some(cell);
        self.in_first_lane(
            #[inline(always)]
            |writers, returned| {
                let cell = left.as_ref().filter(|_| self.thread.named.get())?;
                let hash = cell.notes().shape_hash;
                let step = EndedStep::<N>::new(cell.encoded(), hash, start, duration)?;
                let written = writers.events.try_write_step(step);
                left.take_if(|_| written)
                    .map(|cell| writers.cells.free(returned, cell))
            },
        );
        left.map_or(Ok(()), Err)
    }

    #[cold]
    #[inline(never)]
    fn write_slowly(self, record: &dyn Encode) -> bool {
        self.guard(|| self.write_in_any_lane(record)) == Some(true)
    }

    /// The slow paths stop their own panics, so that the fast ones need no guard.
    fn guard<T>(self, record: impl FnOnce() -> T) -> Option<T> {
        contain(record).or_else(|| {
            self.output.store.count_lost(1, LossCause::Internal);
            None
        })
    }

    fn write_in_any_lane(self, record: &dyn Encode) -> bool {
        let (output, start) = (self.output, self.now());
        let has_sealed = output.file().and_then(|file| {
            if !self.thread.named.get() {
                self.name_thread(sys::until_zero(&sys::thread_name()).to_bytes());
            }
            let sealed_before = file.event_bytes();
            self.in_any_lane(|writers, _| writers.events.write(file, record))?;
            Ok(file.event_bytes() != sealed_before)
        });
        match has_sealed {
            Ok(true) => {
                output.add_clock_pair_if_due(self.note_overhead(OverheadKind::Flush, start))
            }
            Ok(false) => {}
            Err(errno) => output.store.count_failure(errno),
        }
        has_sealed == Ok(true)
    }

    /// Lets a caller keep the time that this takes out of its event.
    #[cold]
    pub fn create_recording(self) {
        let start = self.now();
        if self.output.file().is_ok() {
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
            duration: end.saturating_sub(start),
        };
        // It is not the program's event, so leaving it out is no loss.
        (self.output.file())
            .and_then(|file| self.in_any_lane(|writers, _| writers.events.write(file, &record)))
            .ok();
        end
    }

    /// Keeps an event that has begun. Readers see it only if it is `visible`.
    #[inline(always)]
    pub fn open_step<const N: usize>(
        self,
        event: &impl Repeating<N>,
        notes: Notes,
        visible: bool,
    ) -> Option<OpenCell> {
        #[cold]
        #[inline(never)]
        fn slowly<const N: usize>(
            writer: ThreadWriter,
            event: &impl Repeating<N>,
            notes: Notes,
            visible: bool,
        ) -> Option<OpenCell> {
            match event.step() {
                Some(step) => writer.open(&OpenStep(step), notes.for_step(step), visible),
                None => writer.open(event, notes, visible),
            }
        }
        match self.try_open_step(event, notes, visible) {
            None => slowly(self, &{ *event }, Notes { ..notes }, visible),
            opened => opened,
        }
    }

    /// The fast path of [`Self::open_step`].
    #[inline(always)]
    pub fn try_open_step<const N: usize>(
        self,
        event: &impl Repeating<N>,
        notes: Notes,
        visible: bool,
    ) -> Option<OpenCell> {
        let step = event.step()?;
        self.in_first_lane(
            #[inline(always)]
            |writers, _| (writers.cells).try_open(&OpenStep(step), notes.for_step(step), visible),
        )
    }

    /// Call it with the cell of an event that another thread may end.
    #[inline(always)]
    pub fn prepare_next_like(self, cell: &OpenCell) {
        let [lane, _] = &self.thread.lanes;
        lane.occupy(|writers| writers.cells.prefetch_next_like(cell));
    }

    /// [`Self::open_step`], for an event of any type.
    #[inline(never)]
    pub fn open(self, record: &dyn Encode, notes: Notes, visible: bool) -> Option<OpenCell> {
        let opened = self.guard(|| {
            let file = self.output.file()?;
            self.in_any_lane(|writers, returned| {
                writers.cells.open(file, returned, record, notes, visible)
            })
        })?;
        opened
            .inspect_err(|&errno| self.output.store.count_failure(errno))
            .ok()
    }

    /// Ends an open event. If it is to be recorded, that comes first, so that no kill loses it.
    #[inline(always)]
    pub fn free(self, cell: OpenCell) {
        let mut cell = Some(cell);
        self.in_first_lane(
            #[inline(always)]
            |writers, returned| cell.take().map(|cell| writers.cells.free(returned, cell)),
        );
        if let Some(cell) = cell {
            CellPool::give_back(cell);
        }
    }
}
