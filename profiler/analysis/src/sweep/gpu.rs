//! One GPU's work in order of start: its busy time, and the gaps.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::ops::Range;

use super::Label;
use super::habits::Habits;
use super::idle::{Account, IdleTime};
use crate::catalog::{Catalog, NO_NAME};
use crate::coverage::{Coverage, CoverageBuilder};
use crate::{Analysis, GpuTime, HabitKind, IdleCause, Span, Subject, grow};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WorkClass {
    Compute,
    Collective,
    /// A copy or a fill, and the habit that it shows.
    Transfer(Option<HabitKind>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Launch {
    pub span: Span,
    pub queued: u64,
    pub name: u32,
    pub thread: u32,
    pub range: u32,
    pub class: WorkClass,
    pub is_in_graph: bool,
    pub goes_to_host: bool,
    /// It was behind an event, while another stream had work.
    pub waits_for_stream: bool,
}

/// The next to start is the greatest.
impl Ord for Launch {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        (other.span.start_ns, other.queued).cmp(&(self.span.start_ns, self.queued))
    }
}

impl PartialOrd for Launch {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// The length of a union of intervals that come in order of start.
#[derive(Clone, Copy, Default)]
pub struct Union {
    end: u64,
    pub length: u64,
}

impl Union {
    #[inline]
    pub fn add(&mut self, part: &Range<u64>) {
        if part.end > part.start.max(self.end) {
            self.length += part.end - part.start.max(self.end);
            self.end = part.end;
        }
    }
}

pub struct Gpu {
    pub device: u64,
    pub coverage: Coverage,
    pub habits: Habits,
    extent: Range<u64>,
    selected: Range<u64>,
    /// What has been launched and has not started.
    backlog: BinaryHeap<Launch>,
    /// The end and the name of the started work that ends last.
    busy_to: u64,
    last_name: u32,
    /// The present gap's division, as far as `accounted_to`.
    gap: Account,
    accounted_to: u64,
    idle: IdleTime,
    work: u64,
    busy: Union,
    kernels: Union,
    compute: Union,
    communication: Union,
}

impl Gpu {
    pub fn new(
        device: u64,
        work: &CoverageBuilder,
        recorded: &[Range<u64>],
        selected: &Range<u64>,
    ) -> Self {
        Self {
            device,
            coverage: work.finish(recorded, selected),
            habits: Habits::default(),
            extent: work.extent(),
            selected: selected.clone(),
            backlog: BinaryHeap::new(),
            busy_to: 0,
            last_name: NO_NAME,
            gap: Account::default(),
            accounted_to: 0,
            idle: IdleTime::default(),
            work: 0,
            busy: Union::default(),
            kernels: Union::default(),
            compute: Union::default(),
            communication: Union::default(),
        }
    }

    #[inline]
    pub fn busy_to(&self) -> u64 {
        self.busy_to
    }

    /// Whether it has nothing to do just before `time`, and will have later.
    #[inline]
    pub fn is_starved(&self, time: u64) -> bool {
        self.busy_to < time && self.backlog.is_empty() && self.busy_to < self.extent.end
    }

    /// The thread whose `account` this is gives it work at `time`.
    #[inline]
    pub fn take_account(&mut self, time: u64, account: &mut Account) {
        std::mem::swap(&mut self.gap, account);
        account.clear();
        self.accounted_to = time;
    }

    #[inline]
    pub fn queue(&mut self, launch: Launch) {
        self.backlog.push(launch);
    }

    #[inline]
    pub fn advance(&mut self, time: u64) {
        while let Some(&next) = self.backlog.peek().filter(|it| it.span.start_ns <= time) {
            self.backlog.pop();
            self.start(&next);
        }
    }

    fn start(&mut self, work: &Launch) {
        let (start, end) = (work.span.start_ns, work.span.end_ns);
        let gap = Span::new(
            self.busy_to.max(self.selected.start),
            start.min(self.selected.end),
        );
        if start > self.busy_to {
            self.account_for_queue(work);
            self.idle.add(gap, &mut self.gap, self.last_name, work);
        }
        let part = start.max(self.selected.start)..end.min(self.selected.end);
        self.habits.add(gap, &self.gap, work, &part);
        self.gap.clear();
        grow(&mut self.work, part.end.saturating_sub(part.start));
        self.busy.add(&part);
        match work.class {
            WorkClass::Compute => self.compute.add(&part),
            WorkClass::Collective => self.communication.add(&part),
            WorkClass::Transfer(_) => {}
        }
        if !matches!(work.class, WorkClass::Transfer(_)) {
            self.kernels.add(&part);
        }
        if end >= self.busy_to {
            (self.busy_to, self.last_name) = (end, work.name);
        }
    }

    /// Divides the rest of the gap that `work` ends, in which something was queued.
    #[inline]
    fn account_for_queue(&mut self, work: &Launch) {
        let from = self.accounted_to.max(self.busy_to);
        let own_from = work.queued.max(from);
        let cause = match work.class {
            _ if work.waits_for_stream => IdleCause::StreamWait,
            WorkClass::Transfer(Some(_)) => IdleCause::Copy,
            WorkClass::Compute | WorkClass::Collective | WorkClass::Transfer(None) => {
                IdleCause::Launching
            }
        };
        // Work that was queued earlier and is overtaken was held up by something.
        let overtaken = self.coverage.between(from, own_from);
        self.gap
            .add(Label::new(IdleCause::StreamWait, work.range), overtaken);
        let own = self.coverage.between(own_from, work.span.start_ns);
        self.gap.add(Label::new(cause, work.range), own);
    }

    pub fn finish(self, subject: Subject, catalog: &mut Catalog, analysis: &mut Analysis) {
        let mut time = GpuTime {
            process: subject.index,
            device: self.device,
            label: subject.device_label(self.device),
            span: Span::new(
                self.extent.start.max(self.selected.start),
                self.extent.end.min(self.selected.end),
            ),
            work_ns: self.work,
            busy_ns: self.busy.length,
            compute_ns: self.compute.length,
            exposed_communication_ns: self.kernels.length - self.compute.length,
            exposed_copy_ns: self.busy.length - self.kernels.length,
            communication_ns: self.communication.length,
            ..GpuTime::default()
        };
        self.idle.finish(subject, catalog, &mut time);
        if time.total_ns() > 0 {
            let habits = self.habits.finish(subject, self.device, catalog);
            analysis.habits.extend(habits);
            analysis.gpus.push(time);
        }
    }
}
