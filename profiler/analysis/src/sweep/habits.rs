//! What a program does again and again between its kernels, and what that costs one GPU.

use std::ops::Range;

use super::gpu::{Launch, Union, WorkClass};
use super::idle::Account;
use crate::catalog::Catalog;
use crate::rows::CallClass;
use crate::{Habit, HabitKind, IdleCause, Span, Subject};

/// It is a habit once it has come between kernels this often.
const MIN_ROUNDS: u64 = 3;
const MAX_TINY_KERNEL: u64 = 50_000;
const MIN_TRAIN: u64 = 10;
/// A host that does more than this between two launches has work that no graph would replace.
const MAX_HOST_TIME_IN_TRAIN: u64 = 250_000;

const COPIES: [HabitKind; 2] = [HabitKind::BlockingCopies, HabitKind::PageableCopies];

#[derive(Clone, Copy, Default)]
struct Instance {
    cost: u64,
    span: Span,
    thread: u32,
    range: u32,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    count: u64,
    rounds: u64,
    cost: u64,
    /// The instance with the largest cost, or for copies with the longest time.
    worst: Instance,
}

impl Tally {
    #[inline]
    fn consider(&mut self, instance: Instance) {
        if instance.cost > self.worst.cost {
            self.worst = instance;
        }
    }

    #[inline]
    fn add(&mut self, instance: Instance) {
        self.cost += instance.cost;
        self.consider(instance);
    }
}

#[derive(Default)]
pub struct Habits {
    tallies: [Tally; HabitKind::ALL.len()],
    /// What comes before the first kernel is set-up.
    has_seen_kernel: bool,
    /// For each of [`COPIES`]: how many came since the latest kernel, and the union of all with the kernels.
    copies: [(u64, Union); 2],
    kernels: Union,
    previous_copy: Option<HabitKind>,
    train: Instance,
    train_length: u64,
}

impl Habits {
    #[inline]
    pub fn count_round(&mut self, kind: HabitKind, count: u64) {
        let tally = &mut self.tallies[kind as usize];
        tally.count += count;
        tally.rounds += u64::from(count > 0);
    }

    /// `work` starts, after a `gap` that may be empty. `selected` is its part that is in the view.
    #[inline]
    pub fn add(&mut self, span: Span, gap: &Account, work: &Launch, selected: &Range<u64>) {
        let copy = match work.class {
            WorkClass::Transfer(habit) => habit,
            WorkClass::Compute | WorkClass::Collective => None,
        };
        let instance = Instance {
            cost: 0,
            span,
            thread: work.thread,
            range: work.range,
        };
        if self.has_seen_kernel && gap.total() > 0 {
            self.add_gap(instance, gap, work, copy.or(self.previous_copy));
        }
        self.previous_copy = copy;
        self.extend_train(instance, gap, work);
        let is_kernel = !matches!(work.class, WorkClass::Transfer(_));
        for (index, kind) in COPIES.into_iter().enumerate() {
            if is_kernel {
                self.copies[index].1.add(selected);
                let count = std::mem::take(&mut self.copies[index].0);
                self.count_round(kind, count);
            } else if copy == Some(kind) && self.has_seen_kernel && !selected.is_empty() {
                self.copies[index].0 += 1;
                self.copies[index].1.add(selected);
                self.tallies[kind as usize].consider(Instance {
                    cost: work.span.duration(),
                    span: work.span,
                    ..instance
                });
            }
        }
        if is_kernel {
            self.has_seen_kernel = true;
            self.kernels.add(selected);
        }
    }

    #[inline]
    fn add_gap(
        &mut self,
        instance: Instance,
        gap: &Account,
        work: &Launch,
        copy: Option<HabitKind>,
    ) {
        if let Some(kind) = copy {
            let cost = gap.by_cause[IdleCause::Copy as usize];
            self.tallies[kind as usize].add(Instance { cost, ..instance });
        }
        if gap.by_cause[IdleCause::BlockingCall as usize] == 0 {
            return;
        }
        // Had the thread not waited, it could have done that much of the rest while the GPU worked.
        let with_drain = |class: CallClass| {
            let (inside, (drained_in, waited)) = (gap.in_calls(class), gap.drained_in);
            let hidden = if drained_in == class { waited } else { 0 };
            Instance {
                cost: inside + hidden.min(gap.total() - inside),
                range: gap.range_of(class).unwrap_or(instance.range),
                ..instance
            }
        };
        self.tallies[HabitKind::AllocationInLoop as usize].add(with_drain(CallClass::Allocation));
        // A host that fetches results next had a reason to wait.
        if !work.goes_to_host {
            let tally = &mut self.tallies[HabitKind::DeviceSynchronization as usize];
            tally.add(with_drain(CallClass::DeviceWait));
        }
    }

    #[inline]
    fn extend_train(&mut self, instance: Instance, gap: &Account, work: &Launch) {
        let [host, launching] =
            [IdleCause::HostWork, IdleCause::Launching].map(|it| gap.by_cause[it as usize]);
        let is_member = work.span.duration() <= MAX_TINY_KERNEL
            && !work.is_in_graph
            && matches!(work.class, WorkClass::Compute | WorkClass::Transfer(None));
        let is_interrupted =
            host > MAX_HOST_TIME_IN_TRAIN || gap.by_cause[IdleCause::BlockingCall as usize] > 0;
        if !is_member || is_interrupted {
            self.end_train();
        }
        if is_member {
            match self.train_length {
                0 => {
                    self.train = Instance {
                        span: work.span,
                        ..instance
                    }
                }
                _ => self.train.cost += host + launching,
            }
            self.train.span.end_ns = work.span.end_ns;
            self.train_length += 1;
        }
    }

    #[inline]
    fn end_train(&mut self) {
        let length = std::mem::take(&mut self.train_length);
        if length >= MIN_TRAIN && self.train.cost > 0 {
            let tally = &mut self.tallies[HabitKind::TinyKernels as usize];
            tally.count += length;
            tally.rounds += length;
            tally.add(self.train);
        }
    }

    pub fn finish(mut self, subject: Subject, device: u64, catalog: &Catalog) -> Vec<Habit> {
        self.end_train();
        for (kind, (count, with_kernels)) in COPIES.into_iter().zip(self.copies) {
            self.count_round(kind, count);
            self.tallies[kind as usize].cost += with_kernels.length - self.kernels.length;
        }
        let tallies = HabitKind::ALL.into_iter().zip(self.tallies);
        let habits = tallies.filter(|(_, it)| it.rounds >= MIN_ROUNDS && it.cost > 0);
        let habit = |(
            kind,
            Tally {
                count, cost, worst, ..
            },
        )| Habit {
            kind,
            count,
            cost_ns: cost,
            location: subject.location(Some(device), worst.thread, worst.span),
            range: catalog.range_name(worst.range),
        };
        habits.map(habit).collect()
    }
}
