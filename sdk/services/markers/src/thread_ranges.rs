//! The traced ranges that a thread has pushed.
//!
//! Those pushed while nobody listened are missing, so a pop is matched by its depth. Entries never
//! move: a callback or a signal handler may push while one is in use.

use crate::libraries::{self, Series};
use crate::range::{Range, count_lost};
use rocscope_abi::sdk::*;
use rocscope_sdk_core::{Audience, Domain, Nesting, Operation};
use rocscope_sync::{PerThread, StableArray, ThreadSlot};
use std::cell::{Cell, RefCell};
use std::ffi::{c_char, c_int};
use std::hint::cold_path;
use std::sync::atomic::{Ordering::SeqCst, compiler_fence};

pub const THREAD_RANGE: Operation =
    ROCPROFILER_MARKER_CORE_RANGE_API_ID_roctxThreadRangeA as Operation;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum State {
    /// Unused, or in the middle of its push or pop.
    #[default]
    Changing,
    /// With the depth that the library's push returned.
    Open { series: Series, depth: c_int },
    /// Waits for the entries above it to end.
    Ended,
}

type Link = Cell<Option<&'static Entry>>;

#[derive(Default)]
struct Entry {
    state: Cell<State>,
    index: Cell<usize>,
    below: Link,
    /// Set once the stack has been that deep.
    above: Link,
    range: RefCell<Range>,
}

#[derive(Default)]
struct Stack {
    top: Link,
    bottom: Link,
    storage: StableArray<Entry>,
}

impl PerThread for Stack {
    rocscope_sync::per_thread!(Stack);

    fn new(_: ThreadSlot) -> Self {
        Self::default()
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
    // This way the compiler knows the domain.
    let audience = Audience::nobody(Domain::MarkerCoreRangeApi)
        .with(libraries::without_tracer(audience, library));
    if audience.is_empty() {
        return next();
    }
    let Some((stack, entry)) = Stack::current().and_then(|stack| Some((stack, stack.reserve()?)))
    else {
        count_lost(audience);
        return next();
    };
    let on_unwind = Closing { stack, entry };
    if let Ok(mut range) = entry.range.try_borrow_mut() {
        // SAFETY: the caller's promise.
        unsafe { range.begin(Nesting::Range, audience, THREAD_RANGE, message) };
    }
    let depth = next();
    std::mem::forget(on_unwind);
    entry.state.set(State::Open {
        series: libraries::series(library),
        depth,
    });
    depth
}

/// Ends the range that a pop has just closed, if it was traced.
#[inline(never)]
pub fn popped(series: Series, depth: c_int) {
    let Some((stack, top)) = Stack::existing().and_then(|stack| Some((stack, stack.top.get()?)))
    else {
        return;
    };
    let entry = if top.state.get() == (State::Open { series, depth }) {
        Some(top)
    } else {
        stack.detach(series, depth)
    };
    let Some(entry) = entry else { return };

    entry.state.set(State::Changing);
    let on_unwind = Closing { stack, entry };
    if let Ok(mut range) = entry.range.try_borrow_mut() {
        range.report_end(depth);
    } else {
        cold_path();
    }
    std::mem::forget(on_unwind);
    stack.give_back(entry);
}

/// The parent reports the ranges that were open at the fork.
pub fn forked() {
    Stack::pool().forget_other_threads();
    Stack::existing().inspect(|stack| stack.abandon());
}

/// Closes a range when a tool's exception passes through.
struct Closing {
    stack: &'static Stack,
    entry: &'static Entry,
}

impl Drop for Closing {
    fn drop(&mut self) {
        if let Ok(mut range) = self.entry.range.try_borrow_mut() {
            range.call.close();
        }
        self.stack.give_back(self.entry);
    }
}

impl Stack {
    fn entries_from_top(&self) -> impl Iterator<Item = &'static Entry> {
        std::iter::successors(self.top.get(), |entry| entry.below.get())
    }

    #[inline(always)]
    fn reserve(&'static self) -> Option<&'static Entry> {
        let top = self.top.get();
        let link = top.map_or(&self.bottom, |top| &top.above);
        let entry = link.get().or_else(|| self.grow(top, link))?;
        self.top.set(Some(entry));
        compiler_fence(SeqCst);
        Some(entry)
    }

    #[cold]
    fn grow(&'static self, top: Option<&'static Entry>, link: &Link) -> Option<&'static Entry> {
        let index = top.map_or(0, |top| top.index.get() + 1);
        let entry = self.storage.get(index)?;
        entry.index.set(index);
        entry.below.set(top);
        compiler_fence(SeqCst);
        link.set(Some(entry));
        Some(entry)
    }

    #[inline(always)]
    fn give_back(&self, entry: &Entry) {
        compiler_fence(SeqCst);
        if !self.top.get().is_some_and(|top| std::ptr::eq(top, entry)) {
            cold_path();
            return entry.state.set(State::Ended);
        }
        let mut top = entry.below.get();
        while let Some(ended) = top.filter(|top| top.state.get() == State::Ended) {
            cold_path();
            ended.state.set(State::Changing);
            top = ended.below.get();
        }
        self.top.set(top);
    }

    /// Each series has a stack of its own, so another's ranges may have begun later and go on.
    /// Finds the range that ends beneath them, and takes it out of their ancestry.
    #[cold]
    fn detach(&self, popped_series: Series, popped_depth: c_int) -> Option<&'static Entry> {
        let mut inner: Option<&Entry> = None;
        for entry in self.entries_from_top() {
            match entry.state.get() {
                State::Open { series, .. } if series != popped_series => inner = Some(entry),
                State::Open { depth, .. } if depth != popped_depth => return None,
                State::Open { .. } => {
                    let inner = inner.map(|inner| inner.range.try_borrow_mut());
                    if let (Ok(mut range), Some(Ok(mut inner))) =
                        (entry.range.try_borrow_mut(), inner)
                    {
                        range.call.detach_from(&mut inner.call);
                    }
                    return Some(entry);
                }
                State::Changing | State::Ended => {}
            }
        }
        None
    }

    /// Forgets the ranges, which will never end on this thread or in this process.
    fn abandon(&self) {
        for entry in self.entries_from_top() {
            entry.state.set(State::Changing);
            if let Ok(mut range) = entry.range.try_borrow_mut() {
                range.call.abandon();
            }
        }
        self.top.set(None);
    }
}
