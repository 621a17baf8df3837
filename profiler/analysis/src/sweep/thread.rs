//! The ranges and calls that a thread is in, and its account of each GPU's idle time.

use super::Label;
use super::gpu::Gpu;
use super::habits::Habits;
use super::idle::Account;
use super::ranges::{OpenRange, Ranges};
use crate::catalog::{Catalog, NO_NAME};
use crate::rows::CallClass;
use crate::{HabitKind, IdleCause, Span, grow};

/// A range or a call, with what it inherits from those around it.
#[derive(Clone, Copy)]
pub struct Frame {
    /// Never after the end of the frame around it.
    pub end: u64,
    /// The call that names this time, and when that began.
    pub class: CallClass,
    call: u32,
    call_start: u64,
    range: u32,
    /// It is in a call of a library of collectives, or in a range that is named like one.
    pub in_collective_call: bool,
    pub in_collective_range: bool,
    is_range: bool,
}

const OUTSIDE: Frame = Frame {
    end: u64::MAX,
    class: CallClass::None,
    call: NO_NAME,
    call_start: 0,
    range: NO_NAME,
    in_collective_call: false,
    in_collective_range: false,
    is_range: false,
};

pub struct Thread {
    pub id: u32,
    launches: bool,
    frames: Vec<Frame>,
    ranges: Vec<OpenRange>,
    /// How far it has been followed.
    now: u64,
    /// One for each GPU.
    accounts: Vec<Account>,
    /// The allocations and the waits for a device since its latest kernel, if it has launched one.
    since_kernel: Option<[u64; 2]>,
}

impl Thread {
    pub fn new(id: u32, launches: bool) -> Self {
        Self {
            id,
            launches,
            frames: Vec::new(),
            ranges: Vec::new(),
            now: 0,
            accounts: Vec::new(),
            since_kernel: None,
        }
    }

    #[inline]
    pub fn innermost(&self) -> Frame {
        self.frames.last().copied().unwrap_or(OUTSIDE)
    }

    #[inline]
    pub fn innermost_range(&mut self) -> Option<&mut OpenRange> {
        self.ranges.last_mut()
    }

    #[inline]
    pub fn label(&self, ranges: &Ranges) -> Label {
        let frame = self.innermost();
        Label {
            cause: frame.class.cause(),
            class: frame.class,
            call: frame.call,
            range: match frame.range {
                NO_NAME => ranges.latest_process_range(),
                own => own,
            },
        }
    }

    /// Leaves the frames that end before `ended_before`, and accounts for the time up to `time`.
    #[inline]
    pub fn advance(
        &mut self,
        time: u64,
        ended_before: u64,
        gpus: &[Gpu],
        ranges: &mut Ranges,
        catalog: &mut Catalog,
    ) {
        while let Some(&frame) = self.frames.last().filter(|it| it.end < ended_before) {
            self.spend(frame.end, gpus, ranges);
            self.frames.pop();
            if frame.is_range
                && let Some(range) = self.ranges.pop()
            {
                ranges.leave(range, self.ranges.last_mut(), self.id, catalog);
            }
        }
        self.spend(time, gpus, ranges);
    }

    #[inline]
    fn spend(&mut self, until: u64, gpus: &[Gpu], ranges: &Ranges) {
        let (from, frame) = (self.now, self.innermost());
        if until <= from {
            return;
        }
        self.now = until;
        let cause = frame.class.cause();
        let is_collective = frame.in_collective_call || frame.in_collective_range;
        if (is_collective || !matches!(cause, IdleCause::HostWork | IdleCause::CodeLoading))
            && let Some(range) = self.ranges.last_mut()
        {
            grow(&mut range.waited, until - from);
        }
        if !self.launches {
            return;
        }
        for (index, gpu) in gpus.iter().enumerate().filter(|it| it.1.is_starved(until)) {
            let (label, since) = (self.label(ranges), gpu.busy_to());
            let account = self.account(index, since);
            if from <= since && frame.class != CallClass::None {
                account.drained_in = (frame.class, since.saturating_sub(frame.call_start));
            }
            account.add(label, gpu.coverage.between(from.max(since), until));
        }
    }

    /// Its account of the time for which a GPU has been without work `since` then.
    #[inline]
    pub fn account(&mut self, gpu: usize, since: u64) -> &mut Account {
        if self.accounts.len() <= gpu {
            self.accounts.resize_with(gpu + 1, Account::default);
        }
        self.accounts[gpu].open(since)
    }

    #[inline]
    pub fn enter_range(
        &mut self,
        span: Span,
        name: u32,
        counts: bool,
        ranges: &mut Ranges,
        catalog: &Catalog,
    ) {
        let outer = self.innermost();
        self.ranges
            .push(ranges.enter(self.ranges.last(), span, name, counts));
        self.frames.push(Frame {
            end: span.end_ns.min(outer.end),
            range: name,
            in_collective_call: outer.in_collective_call,
            in_collective_range: outer.in_collective_range
                || catalog.ranges.entries[name as usize].is_collective,
            is_range: true,
            ..OUTSIDE
        });
    }

    #[inline]
    pub fn enter_call(&mut self, span: Span, name: u32, class: CallClass) {
        let mut frame = self.innermost();
        frame.end = frame.end.min(span.end_ns);
        frame.is_range = false;
        frame.in_collective_call |= class == CallClass::Collective;
        // The call that the program made names the time, and not those by which a library serves it.
        let takes_over = match frame.class {
            CallClass::None => true,
            CallClass::Operator => !matches!(class, CallClass::Operator | CallClass::Other),
            CallClass::Other
            | CallClass::Launch
            | CallClass::Collective
            | CallClass::Copy
            | CallClass::AsynchronousCopy
            | CallClass::Allocation
            | CallClass::DeviceWait
            | CallClass::Wait
            | CallClass::StreamWaitsForEvent
            | CallClass::Load
            | CallClass::Profiler => matches!(class, CallClass::Load | CallClass::Profiler),
        };
        if takes_over {
            if class != CallClass::Load || frame.class == CallClass::None {
                frame.call = name;
            }
            (frame.class, frame.call_start) = (class, span.start_ns);
            if let Some([allocations, waits]) = &mut self.since_kernel {
                *allocations += u64::from(class == CallClass::Allocation);
                *waits += u64::from(class == CallClass::DeviceWait);
            }
        }
        self.frames.push(frame);
    }

    /// It launches a kernel, so what it did since the previous one was between kernels.
    #[inline]
    pub fn count_habits(&mut self, habits: &mut Habits) {
        if let Some([allocations, waits]) = self.since_kernel.replace([0; 2]) {
            habits.count_round(HabitKind::AllocationInLoop, allocations);
            habits.count_round(HabitKind::DeviceSynchronization, waits);
        }
    }
}
