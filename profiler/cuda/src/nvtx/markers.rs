//! NVTX's ranges and marks, as the recorder's.

use std::cell::{RefCell, RefMut};
use std::collections::BTreeMap;
use std::ffi::c_int;

use rocscope_format::{LossCause, Thread};
use rocscope_recorder_core::event::{Moment, SourceEvent};
use rocscope_recorder_core::ranges;
use rocscope_recorder_core::recorder::{ThreadRecorder, count_lost};
use rocscope_recorder_core::store::CellSlot;
use rocscope_sync::{Lock, PerThread, ThreadSlot, per_thread};

use crate::{cupti, range_ids};

/// The cell of each range that has started. A program may end a range twice, or one that never began.
static STARTED: Lock<BTreeMap<u64, u64>> = Lock::new(BTreeMap::new());

/// Names that one thread gave to another, which would replace them with its own at its first event.
static GIVEN_NAMES: Lock<BTreeMap<u32, Vec<u8>>> = Lock::new(BTreeMap::new());

struct Pushed {
    domain: usize,
    id: u64,
    /// Its depth among its domain's ranges, from 0.
    level: c_int,
}

/// The ranges that a thread has pushed, in all domains.
#[derive(Default)]
struct Stack {
    pushed: Vec<Pushed>,
    /// How many of the outermost are CUPTI's external ids too. That is how calls learn their range.
    known_to_cupti: usize,
}

impl Stack {
    #[inline(always)]
    fn tell_cupti(&mut self) {
        if let Some(cupti) = cupti::running() {
            for range in self.pushed.iter().skip(self.known_to_cupti) {
                cupti.push_external_id(range.id);
            }
            self.known_to_cupti = self.pushed.len();
        }
    }

    #[inline(always)]
    fn remove_innermost(&mut self, domain: usize) -> Option<Pushed> {
        let index = self.pushed.iter().rposition(|it| it.domain == domain)?;
        if let Some(cupti) = cupti::running() {
            (index..self.known_to_cupti).for_each(|_| cupti.pop_external_id());
            self.known_to_cupti = self.known_to_cupti.min(index);
        }
        let removed = self.pushed.remove(index);
        self.tell_cupti();
        Some(removed)
    }
}

struct NvtxThread(RefCell<Stack>);

impl PerThread for NvtxThread {
    per_thread!(NvtxThread);

    fn new(_: ThreadSlot) -> Self {
        Self(RefCell::default())
    }

    fn adopt(&'static self) {
        self.0.take();
        let id = rocscope_sync::thread::id() as u32;
        let name = (GIVEN_NAMES.lock_unless_nested()).and_then(|mut names| names.remove(&id));
        name.and_then(|name| name_thread(None, &name));
    }
}

/// `None` in a signal handler that interrupted a push or a pop.
#[inline(always)]
fn stack() -> Option<RefMut<'static, Stack>> {
    NvtxThread::current()?.0.try_borrow_mut().ok()
}

#[inline(always)]
fn new_event() -> Option<SourceEvent> {
    NvtxThread::current()?;
    let recorder = ThreadRecorder::for_new_event()?;
    Some(cupti::event_here(
        recorder,
        Moment::Begin,
        range_ids::next(),
    ))
}

#[inline(always)]
pub fn push(domain: usize, text: &[u8]) -> Option<c_int> {
    let Some(mut stack) = stack() else {
        count_lost(1, LossCause::SignalHandler);
        return None;
    };
    let id = new_event()?.id;
    let outer = stack.pushed.iter().rfind(|it| it.domain == domain);
    let level = outer.map_or(0, |it| it.level.saturating_add(1));
    stack.pushed.push(Pushed { domain, id, level });
    stack.tell_cupti();
    ranges::push(id, id, text);
    Some(level)
}

#[inline(always)]
pub fn pop(domain: usize) -> Option<c_int> {
    let Pushed { id, level, .. } = stack()?.remove_innermost(domain)?;
    ranges::pop(id);
    Some(level)
}

/// For the thread that initialises CUDA, which often does so inside a range.
pub fn tell_cupti_of_open_ranges() {
    if let Some(mut stack) = NvtxThread::existing().and_then(|it| it.0.try_borrow_mut().ok()) {
        stack.tell_cupti();
    }
}

pub fn mark(text: &[u8]) -> Option<()> {
    ranges::mark(new_event()?, text)
}

pub fn start(text: &[u8]) -> Option<u64> {
    if !rocscope_sync::locking_is_safe() {
        count_lost(1, LossCause::SignalHandler);
        return None;
    }
    let (event, mut word) = (new_event()?, 0);
    // SAFETY: the word is 0.
    ranges::start(event, unsafe { CellSlot::new(&mut word) }, text)?;
    STARTED.lock().insert(event.id, word);
    Some(event.id)
}

pub fn end(id: u64) -> Option<()> {
    let mut word = STARTED.lock_unless_nested()?.remove(&id)?;
    // SAFETY: a slot left it, and this is the only copy.
    ranges::stop(unsafe { CellSlot::new(&mut word) })
}

/// `None` is the calling thread.
pub fn name_thread(thread: Option<u32>, name: &[u8]) -> Option<()> {
    let recorder = ThreadRecorder::current()?;
    match thread.filter(|&thread| thread != recorder.thread().id.get()) {
        None => recorder.writer.name_thread(name),
        Some(thread) => {
            recorder.output().describe(&Thread { thread, name });
            GIVEN_NAMES
                .lock_unless_nested()?
                .insert(thread, name.into());
        }
    }
    Some(())
}
