//! Timing work by the program's own completion signal.
//!
//! The packet or the copy stays exactly as the program made it, and so do the times that the program
//! reads from its signal. In return we must read them too before the signal is reset, reused or
//! destroyed, which is why each of those passes through here.

use super::{
    BACKLOG, Depth, Finished, OVERTAKEN, Subject, Work, collector, correct_times, delivery,
};
use crate::losses::GpuLoss;
use crate::session::HsaSession;
use rocscope_abi::sdk::rocprofiler_queue_id_t;
use rocscope_hsa::{Interval, Signal};
use rocscope_sync::Lock;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Acquire, Ordering::Release};
use std::{mem, slice};

/// Copies run on several engines, and wait for anything, so they finish in little order.
const COPIES_OVERTAKEN: usize = 256;
/// No clock is off by this much.
const LARGEST_CLOCK_ERROR_NS: u64 = 100_000_000;

static LOANS: Lock<Loans> = Lock::new(Loans::new());
static ANY: AtomicBool = AtomicBool::new(false);

/// A queue's id, or `None` for copies.
type Lane = Option<u64>;

struct Loan {
    work: Work,
    place: (Lane, u64),
    /// Left in the signal by its last use.
    stale_ticks: Interval,
}

struct Loans {
    running: BTreeMap<Signal, Box<Loan>>,
    /// The same, by their lane and then by their age.
    order: BTreeMap<(Lane, u64), Signal>,
    next_number: u64,
    finished: Vec<Finished>,
}

impl Loans {
    const fn new() -> Self {
        Self {
            running: BTreeMap::new(),
            order: BTreeMap::new(),
            next_number: 0,
            finished: Vec::new(),
        }
    }

    fn lane(&self, lane: Lane) -> impl Iterator<Item = Signal> {
        self.order
            .range((lane, 0)..=(lane, u64::MAX))
            .map(|(_, &signal)| signal)
    }

    fn remove(&mut self, signal: Signal) -> Option<Box<Loan>> {
        let loan = self.running.remove(&signal)?;
        self.order.remove(&loan.place);
        ANY.store(!self.running.is_empty(), Release);
        Some(loan)
    }

    /// Ends the loan of `signal`, if there is one. `ended` says whether its times can be read.
    fn end(
        &mut self,
        session: &HsaSession,
        signal: Signal,
        ended: impl FnOnce() -> Result<(), GpuLoss>,
    ) {
        if let Some(loan) = self.remove(signal) {
            let times = ended().and_then(|()| loan.times(session, signal).ok_or(GpuLoss::NoTimes));
            let offset = loan.work.gpu().and_then(|gpu| session.clock_offset(gpu));
            let mut finished = (loan.work, times);
            correct_times(offset, slice::from_mut(&mut finished));
            self.finished.push(finished);
        }
    }

    fn end_finished(&mut self, session: &HsaSession, depth: Depth) {
        let (mut ended, mut from) = (Vec::new(), None);
        while let Some((&(lane, _), _)) = self.order.range((from, 0)..).next() {
            let mut patience = match (depth, lane) {
                (Depth::Everything, _) => usize::MAX,
                (Depth::Oldest, Some(_)) => OVERTAKEN,
                (Depth::Oldest, None) => COPIES_OVERTAKEN,
            };
            for signal in self.lane(lane) {
                match has_ended(signal) {
                    Ok(()) => ended.push(signal),
                    Err(_) if patience == 0 => break,
                    Err(_) => patience -= 1,
                }
            }
            let Some(next) = lane.map_or(Some(0), |id| id.checked_add(1)) else {
                break;
            };
            from = Some(next);
        }
        ended
            .into_iter()
            .for_each(|signal| self.end(session, signal, || Ok(())));
    }
}

impl Loan {
    fn times(&self, session: &HsaSession, signal: Signal) -> Option<Interval> {
        let Subject::Packet(packet) = &self.work.subject else {
            // For a copy that wasn't timed, the runtime converts two ticks of 0 without complaint.
            let is_measured = |times: &Interval| {
                times.start < times.end
                    || times.start == times.end
                        && times.start.saturating_add(LARGEST_CLOCK_ERROR_NS) > self.work.launched
                        && times.end < rocscope_sdk_core::now() + LARGEST_CLOCK_ERROR_NS
            };
            return session.runtime.copy_time(signal).filter(is_measured);
        };
        let ticks = Some(signal.ticks()).filter(|&ticks| ticks != self.stale_ticks)?;
        session
            .runtime
            .timeline(packet.queue.hsa_agent, ticks)?
            .place(ticks)
    }
}

fn has_ended(signal: Signal) -> Result<(), GpuLoss> {
    (signal.value() < 1)
        .then_some(())
        .ok_or(GpuLoss::Unfinished)
}

#[inline]
pub fn any() -> bool {
    ANY.load(Acquire)
}

/// Call it before the GPU can see the work. False if the work was counted as lost instead.
pub fn watch(signal: Signal, work: Work) -> bool {
    if !delivery::make_room(|| LOANS.lock().finished.len() < BACKLOG) {
        work.lose(GpuLoss::NoResources);
        return false;
    }
    let lane = match &work.subject {
        Subject::Packet(packet) => Some(packet.queue.id.handle),
        Subject::Direct(_) | Subject::Copies(_) => None,
    };
    let mut loans = LOANS.lock();
    let displaced = loans.remove(signal);
    loans.next_number += 1;
    let place = (lane, loans.next_number);
    let loan = Loan {
        work,
        place,
        stale_ticks: signal.ticks(),
    };
    loans.order.insert(place, signal);
    loans.running.insert(signal, Box::new(loan));
    ANY.store(true, Release);
    drop(loans);
    displaced.inspect(|loan| loan.work.lose(GpuLoss::SharedSignal));
    collector::work_added();
    true
}

/// The runtime has refused the copies that `signal` was watched for.
pub fn cancel(signal: Signal) {
    let loan = LOANS.lock().remove(signal);
    if let Some(Subject::Copies(mut copies)) = loan.map(|loan| loan.work.subject) {
        copies.iter_mut().for_each(|copy| copy.cancel());
    }
}

/// The signal is read only if it is borrowed.
#[inline]
pub fn end_if_finished(session: &HsaSession, signal: Signal) {
    if any() {
        let mut loans = LOANS.lock();
        if loans.running.contains_key(&signal) && has_ended(signal).is_ok() {
            loans.end(session, signal, || Ok(()));
        }
    }
}

pub fn before_destruction(session: &HsaSession, signal: Signal) {
    LOANS.lock().end(session, signal, || has_ended(signal));
}

/// New work will take `count` from `signal` and overwrite its times. Whatever is left above that
/// belongs to work that is still running.
#[inline]
pub fn before_reuse(session: &HsaSession, signal: Signal, count: i64) {
    if any() {
        let ended = || {
            (signal.value() <= count)
                .then_some(())
                .ok_or(GpuLoss::SharedSignal)
        };
        LOANS.lock().end(session, signal, ended);
    }
}

/// What a destroyed queue hasn't finished never will. `rest` is its work that had signals of ours,
/// and waits here to be collected too.
pub fn queue_destroyed(
    session: &HsaSession,
    queue: rocprofiler_queue_id_t,
    mut rest: Vec<Finished>,
) {
    let mut loans = LOANS.lock();
    for signal in loans.lane(Some(queue.handle)).collect::<Vec<_>>() {
        loans.end(session, signal, || has_ended(signal));
    }
    if !rest.is_empty() {
        loans.finished.append(&mut rest);
        drop(loans);
        collector::work_added();
    }
}

/// Adds the finished work to `batch`, in the order in which it ended, and returns whether any is
/// left. Without a session, no signal is read.
pub fn collect(session: Option<&HsaSession>, depth: Depth, batch: &mut Vec<Finished>) -> bool {
    let mut loans = LOANS.lock();
    session.inspect(|session| loans.end_finished(session, depth));
    loans
        .finished
        .sort_unstable_by_key(|(_, times)| times.map_or(0, |times| times.end));
    batch.append(&mut loans.finished);
    !loans.running.is_empty()
}

pub fn for_each(mut visit: impl FnMut(&Work)) {
    let loans = LOANS.lock();
    loans.running.values().for_each(|loan| visit(&loan.work));
    loans.finished.iter().for_each(|(work, _)| visit(work));
}

/// The work whose signals have gone with HSA.
pub fn take_all() -> impl Iterator<Item = Work> {
    let mut loans = LOANS.lock();
    loans.order.clear();
    ANY.store(false, Release);
    mem::take(&mut loans.running)
        .into_values()
        .map(|loan| loan.work)
}

pub fn forked() {
    mem::forget(mem::replace(&mut *LOANS.lock(), Loans::new()));
    ANY.store(false, Release);
}
