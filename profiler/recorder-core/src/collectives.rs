//! Which of a thread's RCCL calls a kernel belongs to.
//!
//! RCCL holds a group's collectives back until the group ends, and then launches their kernels on
//! their streams. So the stream leads from a kernel to its collective.

#![forbid(unsafe_code)]

use std::cell::Cell;

use rocscope_abi::functions::rccl;

/// A group's kernels on further streams are linked only to the group's end.
const MAX_STREAMS: usize = 32;

#[derive(Clone, Copy)]
struct Waiting {
    /// The `hipStream_t`.
    stream: u64,
    call: u64,
}

#[derive(Default)]
pub struct Collectives {
    /// How many RCCL calls the thread is in, and how many groups.
    calls: Cell<u32>,
    groups: Cell<u32>,
    /// The `hipStream_t` of the thread's latest HIP call that had one.
    pub latest_stream: Cell<u64>,
    waiting: [Cell<Option<Waiting>>; MAX_STREAMS],
}

impl Collectives {
    pub fn call_begins(&self, operation: u32, call: u64, stream: Option<u64>) {
        self.calls.update(|calls| calls.saturating_add(1));
        self.groups.update(|groups| match operation {
            rccl::ncclGroupStart => groups.saturating_add(1),
            rccl::ncclGroupEnd => groups.saturating_sub(1),
            _ => groups,
        });
        if let Some(stream) = stream.filter(|&stream| self.on(stream).is_none())
            && let Some(free) = self.waiting.iter().find(|place| place.get().is_none())
        {
            free.set(Some(Waiting { stream, call }));
        }
    }

    pub fn call_ends(&self, call: u64, has_failed: bool) {
        self.calls.update(|calls| calls.saturating_sub(1));
        let is_all_launched = (self.calls.get(), self.groups.get()) == (0, 0);
        for place in &self.waiting {
            place.update(|waiting| {
                waiting.filter(|it| !(is_all_launched || has_failed && it.call == call))
            });
        }
    }

    /// The collective of a kernel that the thread is launching now, or 0.
    #[inline(always)]
    pub fn of_kernel(&self) -> u64 {
        match self.calls.get() {
            0 => 0,
            _ => self.on(self.latest_stream.get()).unwrap_or(0),
        }
    }

    pub fn forget(&self) {
        self.calls.set(0);
        self.groups.set(0);
        self.call_ends(0, false);
    }

    fn on(&self, stream: u64) -> Option<u64> {
        let mut waiting = self.waiting.iter().filter_map(Cell::get);
        waiting.find(|it| it.stream == stream).map(|it| it.call)
    }
}
