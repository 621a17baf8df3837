//! Joins the records that share a correlation id.
//!
//! CUPTI gives a call's thread, its range, and its stream in three records, and GPU work has only the
//! stream. They may come in any order and in different buffers, so an event waits a while for the others.

use std::collections::VecDeque;

use rocscope_format::{Call, Dispatch, StreamTransfer};
use rocscope_recorder_core::recorder::ThreadRecorder;

use super::windows::Windows;

/// How many of the latest calls are remembered.
const CALLS: usize = 1 << 17;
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
    pub bytes: u64,
    /// These two are 0 if they are not known.
    pub stream: u32,
    pub event: u32,
    /// How many kernels, copies and fills it has had.
    pub nodes: u32,
    /// A record of its work or its wait has come.
    pub has_effect: bool,
}

#[derive(Clone, Copy)]
pub enum Partial {
    Call {
        call: Call<'static>,
        result: u32,
        awaits_effect: bool,
    },
    Dispatch(Dispatch<'static>),
    Transfer(StreamTransfer),
}

/// Where events go.
pub struct Destination {
    pub recorder: ThreadRecorder,
    pub windows: Windows,
    pub now: u64,
}

pub struct Joiner {
    /// Correlation ids count up, so the latest have different places.
    facts: Vec<Facts>,
    /// Each with the time at which it gives up.
    waiting: VecDeque<(u64, Partial)>,
}

impl Default for Joiner {
    fn default() -> Self {
        Self {
            facts: vec![Facts::default(); CALLS],
            waiting: VecDeque::new(),
        }
    }
}

impl Joiner {
    /// `None` if a later call has taken its place.
    #[inline]
    pub fn facts(&mut self, correlation: u32) -> Option<&mut Facts> {
        let facts = self.facts.get_mut(correlation as usize % CALLS)?;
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

    #[inline]
    pub fn add(&mut self, partial: Partial, to: &Destination) {
        if self.write(&partial, to, false) {
            return;
        }
        self.waiting.push_back((to.now + PATIENCE, partial));
        if self.waiting.len() > MAX_WAITING
            && let Some((_, oldest)) = self.waiting.pop_front()
        {
            self.write(&oldest, to, true);
        }
    }

    /// Writes what is whole by now, and what gives up by `time`.
    pub fn release(&mut self, time: u64, to: &Destination) {
        let mut waiting = std::mem::take(&mut self.waiting);
        waiting.retain(|(limit, partial)| !self.write(partial, to, *limit <= time));
        self.waiting = waiting;
    }

    /// Returns false if it is to wait.
    #[inline]
    fn write(&mut self, partial: &Partial, to: &Destination, gives_up: bool) -> bool {
        let correlation = match partial {
            Partial::Call { call, .. } => call.id,
            Partial::Dispatch(it) => it.call,
            Partial::Transfer(it) => it.call,
        };
        let facts = self.facts(correlation as u32).copied();
        let (may_wait, facts) = (!gives_up && facts.is_some(), facts.unwrap_or_default());
        let Facts {
            range,
            start: enqueued,
            ..
        } = facts;
        // Work belongs to the window in which it was launched.
        let is_in_window = |start| {
            let launch = if enqueued == 0 { start } else { enqueued };
            to.windows.meet(launch, launch)
        };
        let thread = || match facts.thread {
            0 => std::process::id(),
            thread => thread,
        };
        match *partial {
            Partial::Call { awaits_effect, .. }
                if may_wait && awaits_effect && !facts.has_effect =>
            {
                return false;
            }
            Partial::Dispatch(_) | Partial::Transfer(_) if may_wait && facts.thread == 0 => {
                return false;
            }
            Partial::Call { call, result, .. }
                if to.windows.meet(call.start, call.start + call.duration) =>
            {
                to.recorder.write(&Call {
                    range,
                    stream: facts.stream.into(),
                    event: facts.event.into(),
                    bytes: facts.bytes,
                    result: &result.to_le_bytes(),
                    ..call
                });
            }
            Partial::Dispatch(it) if is_in_window(it.start) => {
                to.recorder.write(&Dispatch {
                    thread: thread(),
                    range,
                    enqueued,
                    ..it
                });
            }
            Partial::Transfer(it) if is_in_window(it.start) => {
                to.recorder.write(&StreamTransfer {
                    thread: thread(),
                    range,
                    enqueued,
                    ..it
                });
            }
            _ => {}
        }
        true
    }
}
