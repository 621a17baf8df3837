//! Joins the records that share a correlation id.
//!
//! CUPTI gives a call's thread, its range, and its stream in three records, and GPU work has only the
//! stream. They may come in any order and in different buffers, so an event waits a while for the others.

use std::collections::VecDeque;

use rocscope_format::{Call, Dispatch, Role, StreamTransfer};
use rocscope_recorder_core::recorder::ThreadRecorder;

use super::windows::Windows;

/// How many of the latest calls are remembered.
const CALLS: usize = 1 << 17;
/// Of each type.
const MAX_WAITING: usize = 1 << 14;
/// How long an event waits, in nanoseconds.
const PATIENCE: u64 = 1_000_000_000;

/// What is known of one call.
#[derive(Clone, Copy, Default)]
pub struct Facts {
    correlation: u32,
    /// 0 until the call's own record has come.
    pub thread: u32,
    pub start: u64,
    pub range: u64,
    /// The program's own external id.
    pub external: u64,
    pub bytes: u64,
    /// These two are 0 if they are not known.
    pub stream: u32,
    pub event: u32,
    /// How many kernels, copies and fills it has had.
    pub nodes: u32,
    /// A record of its work or its wait has come.
    pub has_effect: bool,
}

impl Facts {
    /// Work belongs to the window in which it was launched.
    #[inline(always)]
    fn is_in_window(&self, work_start: u64, to: &Destination) -> bool {
        let launch = if self.start == 0 {
            work_start
        } else {
            self.start
        };
        to.windows.meet(launch, launch)
    }

    #[inline(always)]
    fn thread_or_process(&self) -> u32 {
        match self.thread {
            0 => std::process::id(),
            thread => thread,
        }
    }
}

/// Where events go.
pub struct Destination {
    pub recorder: ThreadRecorder,
    pub windows: Windows,
    pub now: u64,
}

/// An event as far as its own record tells it.
trait Partial: Copy {
    fn correlation(&self) -> u32;
    fn is_completed_by(&self, facts: &Facts) -> bool;
    fn write(&self, facts: &Facts, to: &Destination);
}

/// Nearly every launch waits for its kernel, so this is kept smaller than a [`Call`].
#[derive(Clone, Copy)]
pub struct PartialCall {
    pub kind: u32,
    pub operation: u32,
    pub thread: u32,
    pub id: u32,
    pub role: Role,
    pub start: u64,
    pub duration: u64,
    pub result: u32,
    pub awaits_effect: bool,
}

impl Partial for PartialCall {
    #[inline(always)]
    fn correlation(&self) -> u32 {
        self.id
    }

    #[inline(always)]
    fn is_completed_by(&self, facts: &Facts) -> bool {
        facts.has_effect || !self.awaits_effect
    }

    #[inline(always)]
    fn write(&self, facts: &Facts, to: &Destination) {
        if to.windows.meet(self.start, self.start + self.duration) {
            to.recorder.write(&Call {
                kind: self.kind,
                operation: self.operation,
                thread: self.thread,
                id: self.id.into(),
                range: facts.range,
                role: self.role,
                stream: facts.stream.into(),
                event: facts.event.into(),
                bytes: facts.bytes,
                start: self.start,
                duration: self.duration,
                result: &self.result.to_le_bytes(),
                external: facts.external,
                ..Call::default()
            });
        }
    }
}

macro_rules! partial_work {
    ($($type:ty),*) => {$(
        impl Partial for $type {
            #[inline(always)]
            fn correlation(&self) -> u32 {
                self.call as u32
            }

            #[inline(always)]
            fn is_completed_by(&self, facts: &Facts) -> bool {
                facts.thread != 0
            }

            #[inline(always)]
            fn write(&self, facts: &Facts, to: &Destination) {
                if facts.is_in_window(self.start, to) {
                    to.recorder.write(&Self {
                        thread: facts.thread_or_process(),
                        range: facts.range,
                        enqueued: facts.start,
                        ..*self
                    });
                }
            }
        }
    )*};
}

partial_work!(Dispatch<'static>, StreamTransfer);

/// Correlation ids count up, so the latest have different places.
struct LatestCalls(Vec<Facts>);

impl LatestCalls {
    #[inline(always)]
    fn get(&mut self, correlation: u32) -> Option<&mut Facts> {
        let facts = self.0.get_mut(correlation as usize % CALLS)?;
        if facts.correlation != correlation {
            let is_later = correlation.wrapping_sub(facts.correlation).cast_signed() > 0;
            (is_later || facts.correlation == 0).then_some(())?;
            *facts = Facts {
                correlation,
                ..Facts::default()
            };
        }
        Some(facts)
    }

    /// Returns false if it is to wait.
    #[inline(always)]
    fn write(&mut self, partial: &impl Partial, to: &Destination, gives_up: bool) -> bool {
        let forgotten = Facts::default();
        let facts = match self.get(partial.correlation()) {
            Some(facts) if !gives_up && !partial.is_completed_by(facts) => return false,
            Some(facts) => facts,
            None => &forgotten,
        };
        partial.write(facts, to);
        true
    }
}

/// Each with the time at which it gives up.
struct Waiting<T>(VecDeque<(u64, T)>);

impl<T: Partial> Waiting<T> {
    #[inline(always)]
    fn add(&mut self, partial: T, calls: &mut LatestCalls, to: &Destination) {
        if !calls.write(&partial, to, false) {
            if self.0.len() == MAX_WAITING {
                self.give_up_oldest(calls, to);
            }
            self.0.push_back((to.now + PATIENCE, partial));
        }
    }

    #[cold]
    fn give_up_oldest(&mut self, calls: &mut LatestCalls, to: &Destination) {
        if let Some((_, oldest)) = self.0.pop_front() {
            calls.write(&oldest, to, true);
        }
    }

    fn release(&mut self, time: u64, calls: &mut LatestCalls, to: &Destination) {
        (self.0).retain(|(limit, partial)| !calls.write(partial, to, *limit <= time));
    }
}

pub struct Joiner {
    latest: LatestCalls,
    calls: Waiting<PartialCall>,
    dispatches: Waiting<Dispatch<'static>>,
    transfers: Waiting<StreamTransfer>,
}

impl Default for Joiner {
    fn default() -> Self {
        Self {
            latest: LatestCalls(vec![Facts::default(); CALLS]),
            calls: Waiting(VecDeque::new()),
            dispatches: Waiting(VecDeque::new()),
            transfers: Waiting(VecDeque::new()),
        }
    }
}

impl Joiner {
    /// `None` if a later call has taken its place.
    #[inline(always)]
    pub fn facts(&mut self, correlation: u32) -> Option<&mut Facts> {
        self.latest.get(correlation)
    }

    #[inline(always)]
    pub fn add_call(&mut self, call: PartialCall, to: &Destination) {
        self.calls.add(call, &mut self.latest, to);
    }

    #[inline(always)]
    pub fn add_dispatch(&mut self, dispatch: Dispatch<'static>, to: &Destination) {
        self.dispatches.add(dispatch, &mut self.latest, to);
    }

    #[inline(always)]
    pub fn add_transfer(&mut self, transfer: StreamTransfer, to: &Destination) {
        self.transfers.add(transfer, &mut self.latest, to);
    }

    /// Writes what is whole by now, and what gives up by `time`.
    pub fn release(&mut self, time: u64, to: &Destination) {
        self.calls.release(time, &mut self.latest, to);
        self.dispatches.release(time, &mut self.latest, to);
        self.transfers.release(time, &mut self.latest, to);
    }
}
