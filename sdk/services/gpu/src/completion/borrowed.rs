//! Timing work by the program's own completion signal.
//!
//! The packet or the copy stays exactly as the program made it, and so do the times that the program
//! reads from its signal. In return we must read them too before the signal is reset, reused or
//! destroyed, which is why each of those passes through here.

use super::{Finished, Subject, Work, harvester};
use crate::losses::Loss;
use crate::session::Session;
use rocscope_hsa::{Interval, Signal};
use rocscope_sync::Lock;
use std::collections::BTreeMap;
use std::mem;
use std::sync::atomic::{AtomicBool, Ordering::Acquire, Ordering::Release};

/// How much finished work may wait for a slow tool.
const BACKLOG: usize = 16384;

static LOANS: Lock<Loans> = Lock::new(Loans::new());
static ANY: AtomicBool = AtomicBool::new(false);

struct Loan {
    work: Work,
    /// Left in the signal by its last use.
    stale_ticks: Interval,
}

struct Loans {
    running: BTreeMap<Signal, Box<Loan>>,
    finished: Vec<Finished>,
}

impl Loans {
    const fn new() -> Self {
        Self {
            running: BTreeMap::new(),
            finished: Vec::new(),
        }
    }

    fn signals(&self, wanted: impl Fn(Signal, &Loan) -> bool) -> Vec<Signal> {
        let chosen = self
            .running
            .iter()
            .filter(|(signal, loan)| wanted(**signal, loan));
        chosen.map(|(&signal, _)| signal).collect()
    }

    fn remove(&mut self, signal: Signal) -> Option<Box<Loan>> {
        let loan = self.running.remove(&signal);
        ANY.store(!self.running.is_empty(), Release);
        loan
    }

    /// Ends the loan of `signal`, if there is one. `ended` says whether its times can be read.
    fn end(&mut self, session: &Session, signal: Signal, ended: impl FnOnce() -> Result<(), Loss>) {
        if let Some(loan) = self.remove(signal) {
            let times = ended().and_then(|()| loan.times(session, signal).ok_or(Loss::NoTimes));
            self.finished.push((loan.work, times));
        }
    }
}

impl Loan {
    fn times(&self, session: &Session, signal: Signal) -> Option<Interval> {
        let Subject::Packet(packet) = &self.work.subject else {
            return session.runtime.copy_time(signal);
        };
        let ticks = Some(signal.ticks()).filter(|&ticks| ticks != self.stale_ticks)?;
        session
            .runtime
            .timeline(packet.queue.hsa_agent, ticks)?
            .place(ticks)
    }
}

fn has_ended(signal: Signal) -> Result<(), Loss> {
    (signal.value() < 1).then_some(()).ok_or(Loss::Unfinished)
}

#[inline]
pub fn any() -> bool {
    ANY.load(Acquire)
}

/// Call it before the GPU can see the work. False if the work was counted as lost instead.
pub fn watch(signal: Signal, work: Work) -> bool {
    if !harvester::make_room(|| LOANS.lock().finished.len() < BACKLOG) {
        work.lose(Loss::NoResources);
        return false;
    }
    let loan = Box::new(Loan {
        work,
        stale_ticks: signal.ticks(),
    });
    let displaced = {
        let mut loans = LOANS.lock();
        ANY.store(true, Release);
        loans.running.insert(signal, loan)
    };
    displaced.inspect(|loan| loan.work.lose(Loss::SharedSignal));
    harvester::wake();
    true
}

/// The runtime has refused the copies that `signal` was watched for.
pub fn cancel(signal: Signal) {
    let loan = LOANS.lock().remove(signal);
    if let Some(Subject::Copies(mut copies)) = loan.map(|loan| loan.work.subject) {
        copies.iter_mut().for_each(|copy| copy.cancel());
    }
}

pub fn before_store(session: &Session, signal: Signal) {
    if has_ended(signal).is_ok() {
        LOANS.lock().end(session, signal, || Ok(()));
    }
}

pub fn before_destruction(session: &Session, signal: Signal) {
    LOANS.lock().end(session, signal, || has_ended(signal));
}

/// New work will take `count` from `signal` and overwrite its times. Whatever is left above that
/// belongs to work that is still running.
#[inline]
pub fn before_reuse(session: &Session, signal: Signal, count: i64) {
    if any() {
        let ended = || {
            (signal.value() <= count)
                .then_some(())
                .ok_or(Loss::SharedSignal)
        };
        LOANS.lock().end(session, signal, ended);
    }
}

/// What a destroyed queue hasn't finished never will. `rest` is its work that had signals of ours,
/// and waits here for the harvester too.
pub fn queue_destroyed(session: &Session, queue_id: u64, mut rest: Vec<Finished>) {
    let is_on_queue = |loan: &Loan| matches!(&loan.work.subject, Subject::Packet(packet) if packet.queue.id.handle == queue_id);
    let mut loans = LOANS.lock();
    for signal in loans.signals(|_, loan| is_on_queue(loan)) {
        loans.end(session, signal, || has_ended(signal));
    }
    if !rest.is_empty() {
        loans.finished.append(&mut rest);
        drop(loans);
        harvester::wake();
    }
}

/// Adds the finished work to `batch`, in the order in which it ended.
pub fn harvest(session: &Session, batch: &mut Vec<Finished>) {
    let mut loans = LOANS.lock();
    for signal in loans.signals(|signal, _| has_ended(signal).is_ok()) {
        loans.end(session, signal, || Ok(()));
    }
    batch.append(&mut loans.finished);
    drop(loans);
    batch.sort_unstable_by_key(|(_, times)| times.map_or(0, |times| times.end));
}

/// The finished work alone, for when signals can't be read.
pub fn take_finished(batch: &mut Vec<Finished>) {
    batch.append(&mut LOANS.lock().finished);
}

pub fn for_each(mut visit: impl FnMut(&Work)) {
    let loans = LOANS.lock();
    loans.running.values().for_each(|loan| visit(&loan.work));
    loans.finished.iter().for_each(|(work, _)| visit(work));
}

pub fn is_idle() -> bool {
    let loans = LOANS.lock();
    loans.running.is_empty() && loans.finished.is_empty()
}

/// The work whose signals have gone with HSA.
pub fn take_all() -> impl Iterator<Item = Work> {
    let running = mem::take(&mut LOANS.lock().running);
    ANY.store(false, Release);
    running.into_values().map(|loan| loan.work)
}

pub fn forked() {
    mem::forget(mem::replace(&mut *LOANS.lock(), Loans::new()));
    ANY.store(false, Release);
}
