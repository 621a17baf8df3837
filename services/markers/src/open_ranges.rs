//! The traced ranges that have begun and not yet ended.

use crate::calls::Returned;
use crate::message::Message;
use crate::{Payload, new_payload};
use rocscope_abi::sdk::*;
use rocscope_base::{Lock, PerThread, StableArray, ThreadSlot, locking_is_safe, memory, warn_once};
use rocscope_sdk_core::{Audience, Call, Nesting, Operation};
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_int};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicUsize, compiler_fence};

const THREAD_RANGE: Operation = ROCPROFILER_MARKER_CORE_RANGE_API_ID_roctxThreadRangeA as Operation;
const PROCESS_RANGE: Operation =
    ROCPROFILER_MARKER_CORE_RANGE_API_ID_roctxProcessRangeA as Operation;

/// By library and range id.
static PROCESS_RANGES: Lock<BTreeMap<(usize, u64), Box<Range>>> = Lock::new(BTreeMap::new());
static PROCESS_RANGE_COUNT: AtomicUsize = AtomicUsize::new(0);

#[derive(Default)]
struct Range {
    call: Call,
    message: Message,
}

impl Range {
    /// # Safety
    /// `message` is NULL or a C string.
    #[inline(always)]
    unsafe fn begin(
        &mut self,
        nesting: Nesting,
        audience: Audience,
        operation: Operation,
        message: *const c_char,
    ) {
        self.call
            .enter_as(nesting, audience, operation, &mut payload(message));
        // SAFETY: the caller's promise.
        let text = (self.call.wants_callback() && !message.is_null())
            .then(|| unsafe { CStr::from_ptr(message) });
        self.message.set(text);
    }

    #[inline(always)]
    fn report_end(&mut self, result: impl Returned) {
        let mut payload = payload(self.message.as_ptr());
        result.store(&mut payload);
        self.call.exit(&mut payload);
    }
}

#[inline(always)]
fn payload(message: *const c_char) -> Payload {
    let mut payload = new_payload();
    payload.args.roctxThreadRangeA.message = message;
    payload
}

#[cold]
fn count_lost(audience: Audience) {
    warn_once!("a range is not traced: memory has run out, or ranges are nested too deeply");
    audience.count_lost(1);
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum State {
    /// Unused, or in the middle of its push or pop.
    #[default]
    Changing,
    /// With the depth that the library's push returned.
    Open { library: usize, depth: c_int },
    /// Waits for the entries above it to end.
    Ended,
}

#[derive(Default)]
struct Pushed {
    state: Cell<State>,
    range: RefCell<Range>,
}

/// A thread's pushed ranges. Those pushed while nobody listened are missing, so a pop is matched by
/// its depth. Entries never move: a callback or a signal handler may push while one is in use.
#[derive(Default)]
pub struct ThreadRanges {
    stack: StableArray<Pushed>,
    length: Cell<usize>,
}

impl PerThread for ThreadRanges {
    type Shared = ();
    rocscope_base::per_thread!(ThreadRanges);

    fn new(_: ThreadSlot) -> Self {
        Self::default()
    }

    fn shared(&self) -> &() {
        &()
    }

    fn release(&'static self) {
        self.abandon();
    }
}

/// # Safety
/// `message` is NULL or a C string.
#[inline(never)]
pub unsafe fn push(
    audience: Audience,
    library: usize,
    message: *const c_char,
    next: impl FnOnce() -> c_int,
) -> c_int {
    let Some((ranges, pushed)) =
        ThreadRanges::current().and_then(|ranges| Some((ranges, ranges.reserve()?)))
    else {
        count_lost(audience);
        return next();
    };
    let unless_it_begins = Ending { ranges, pushed };
    if let Ok(mut range) = pushed.range.try_borrow_mut() {
        // SAFETY: the caller's promise.
        unsafe { range.begin(Nesting::Range, audience, THREAD_RANGE, message) };
    }
    let depth = next();
    std::mem::forget(unless_it_begins);
    pushed.state.set(State::Open { library, depth });
    depth
}

/// Closes a range and gives its entry back, also when a tool's exception passes through.
struct Ending<'a> {
    ranges: &'a ThreadRanges,
    pushed: &'a Pushed,
}

impl Drop for Ending<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        if let Ok(mut range) = self.pushed.range.try_borrow_mut() {
            range.call.close();
        }
        compiler_fence(SeqCst);
        self.pushed.state.set(State::Changing);
        let length = &self.ranges.length;
        let entry_below = |length: usize| self.ranges.stack.get(length.checked_sub(1)?);
        if entry_below(length.get()).is_some_and(|top| std::ptr::eq(top, self.pushed)) {
            length.set(length.get() - 1);
            while let Some(ended) =
                entry_below(length.get()).filter(|entry| entry.state.get() == State::Ended)
            {
                ended.state.set(State::Changing);
                length.set(length.get() - 1);
            }
        } else {
            self.pushed.state.set(State::Ended);
        }
    }
}

impl ThreadRanges {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.length.get() == 0
    }

    #[inline(always)]
    fn reserve(&self) -> Option<&Pushed> {
        let index = self.length.get();
        let pushed = self.stack.get(index)?;
        self.length.set(index + 1);
        compiler_fence(SeqCst);
        Some(pushed)
    }

    #[inline(never)]
    pub fn pop(&self, popped_library: usize, next: impl FnOnce() -> c_int) -> c_int {
        let popped_depth = next();
        // Each library has a stack of its own, so the other's ranges may have begun later and go on.
        let mut inner = None;
        for pushed in (0..self.length.get())
            .rev()
            .map_while(|index| self.stack.get(index))
        {
            match pushed.state.get() {
                State::Open { library, depth } if library == popped_library => {
                    if depth == popped_depth {
                        self.end(pushed, inner, depth);
                    }
                    break;
                }
                State::Open { .. } => inner = Some(pushed),
                State::Changing | State::Ended => {}
            }
        }
        popped_depth
    }

    #[inline(always)]
    fn end(&self, pushed: &Pushed, inner: Option<&Pushed>, depth: c_int) {
        pushed.state.set(State::Changing);
        let _ending = Ending {
            ranges: self,
            pushed,
        };
        let Ok(mut range) = pushed.range.try_borrow_mut() else {
            return;
        };
        if let Some(Ok(mut inner)) = inner.map(|inner| inner.range.try_borrow_mut()) {
            range.call.detach_from(&mut inner.call);
        }
        range.report_end(depth);
    }

    /// Forgets the ranges, which will never end on this thread or in this process.
    fn abandon(&self) {
        for pushed in (0..self.length.take()).map_while(|index| self.stack.get(index)) {
            pushed.state.set(State::Changing);
            if let Ok(mut range) = pushed.range.try_borrow_mut() {
                range.call.abandon();
            }
        }
    }
}

/// # Safety
/// `message` is NULL or a C string.
#[inline(never)]
pub unsafe fn start(
    audience: Audience,
    library: usize,
    message: *const c_char,
    next: impl FnOnce() -> u64,
) -> u64 {
    let Some(mut range) = locking_is_safe()
        .then(|| memory::try_box(Range::default()))
        .flatten()
    else {
        count_lost(audience);
        return next();
    };
    // SAFETY: the caller's promise.
    unsafe { range.begin(Nesting::Detached, audience, PROCESS_RANGE, message) };
    let id = next();
    PROCESS_RANGE_COUNT.fetch_add(1, Relaxed);
    let _same_id = PROCESS_RANGES.lock().insert((library, id), range);
    id
}

pub fn stop(library: usize, id: u64) {
    if PROCESS_RANGE_COUNT.load(Relaxed) == 0 {
        return;
    }
    let range = PROCESS_RANGES
        .lock_unless_nested()
        .and_then(|mut ranges| ranges.remove(&(library, id)));
    if let Some(mut range) = range {
        PROCESS_RANGE_COUNT.fetch_sub(1, Relaxed);
        range.report_end(id);
    }
}

/// The parent reports the ranges that were open at the fork.
pub fn forked() {
    ThreadRanges::pool().forget_other_threads();
    ThreadRanges::existing().inspect(|ranges| ranges.abandon());
    std::mem::forget(std::mem::take(&mut *PROCESS_RANGES.lock()));
    PROCESS_RANGE_COUNT.store(0, Relaxed);
}
