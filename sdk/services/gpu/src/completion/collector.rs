//! Taking finished work from the queues and from borrowed signals.
//!
//! Any thread may do that: ours, one that flushes, or one whose wait has just ended. The one tool
//! that has asked for it is told there and then. For the others the work goes on a list, which only
//! the delivery thread empties.

use super::work::Prompt;
use super::{BACKLOG, Depth, Finished, Work, borrowed, delivery};
use crate::bounded_lock::bounded_lock;
use crate::queue;
use crate::session::HsaSession;
use atomic::Atomic;
use rocscope_sync::{Lock, contain, locking_is_safe};
use std::cell::Cell;
use std::mem;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

#[derive(Clone, Copy, PartialEq, Eq, bytemuck::NoUninit)]
#[repr(u8)]
enum Uncollected {
    Nothing,
    /// A thread is collecting, and no work has been added since it began.
    Unknown,
    Some,
}

static UNCOLLECTED: Atomic<Uncollected> = Atomic::new(Uncollected::Nothing);
/// Held from reading the signals until the prompt tool has been told, so that a wait which finds a
/// signal already taken doesn't return too early.
static BATCH: Mutex<Vec<Finished>> = Mutex::new(Vec::new());
static LIST: Lock<Vec<Finished>> = Lock::new(Vec::new());
/// The work on the list, and that which is being delivered.
static UNDELIVERED: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static IS_COLLECTING: Cell<bool> = const { Cell::new(false) };
}

/// Call it after adding work to a list, with no lock held.
#[inline]
pub fn work_added() {
    if UNCOLLECTED.load(SeqCst) != Uncollected::Some {
        UNCOLLECTED.store(Uncollected::Some, SeqCst);
    }
    delivery::wake();
}

#[inline]
pub fn has_uncollected() -> bool {
    UNCOLLECTED.load(SeqCst) != Uncollected::Nothing
}

#[inline]
pub fn has_undelivered() -> bool {
    UNDELIVERED.load(SeqCst) != 0
}

pub fn has_room() -> bool {
    UNDELIVERED.load(SeqCst) < BACKLOG
}

pub fn is_collecting_on_this_thread() -> bool {
    IS_COLLECTING.get()
}

/// Returns whether anything had finished, or `None` if it couldn't look within `limit`.
pub fn collect(depth: Depth, limit: impl FnOnce() -> Duration) -> Option<bool> {
    /// Also ends a collection that a tool's exception has cut short.
    struct Collecting {
        has_more: bool,
    }
    impl Drop for Collecting {
        fn drop(&mut self) {
            let left = if self.has_more {
                Uncollected::Some
            } else {
                Uncollected::Nothing
            };
            let _ = UNCOLLECTED.compare_exchange(Uncollected::Unknown, left, SeqCst, SeqCst);
            IS_COLLECTING.set(false);
        }
    }

    if !has_uncollected() {
        return Some(false);
    }
    if IS_COLLECTING.get() || !locking_is_safe() {
        return None;
    }
    let mut batch = BATCH
        .try_lock()
        .ok()
        .or_else(|| bounded_lock(&BATCH, limit()))?;
    IS_COLLECTING.set(true);
    let mut collecting = Collecting { has_more: true };
    UNCOLLECTED.store(Uncollected::Unknown, SeqCst);
    let has_more = contain(|| take_finished(depth, &mut batch)).unwrap_or(true);
    let had_news = !batch.is_empty();

    let prompt = Prompt::get();
    if prompt.is_some() {
        prefetch(&batch);
    }
    batch.retain_mut(|(work, outcome)| match (*outcome, prompt) {
        (Err(cause), _) => {
            work.lose(cause);
            false
        }
        (Ok(times), Some(prompt)) => contain(|| work.deliver_promptly(prompt, times)) == Some(true),
        (Ok(_), None) => true,
    });
    let is_listed = !batch.is_empty();
    if is_listed {
        UNDELIVERED.fetch_add(batch.len(), SeqCst);
        let mut list = LIST.lock();
        match list.is_empty() {
            true => mem::swap(&mut *list, &mut *batch),
            false => list.append(&mut batch),
        }
    }
    collecting.has_more = has_more;
    drop(collecting);
    drop(batch);
    if is_listed {
        delivery::wake();
    }
    Some(had_news)
}

/// Returns whether any work is left.
fn take_finished(depth: Depth, batch: &mut Vec<Finished>) -> bool {
    // While a tool is behind, work stays where it is, and so holds back new launches.
    if !has_room() {
        return true;
    }
    let held = HsaSession::current().and_then(|session| Some((session, session.hold()?)));
    let session = held.as_ref().map(|&(session, _)| session);
    let mut has_more = false;
    for queue in queue::all().filter(|queue| queue.has_running()) {
        session.inspect(|session| queue.collect(session, depth, batch));
        has_more |= queue.has_running();
    }
    has_more | borrowed::collect(session, depth, batch)
}

/// Gives the listed work to the tools that haven't heard of it. `batch` is empty, and stays so.
pub fn deliver_listed(batch: &mut Vec<Finished>) -> bool {
    struct Delivering<'a>(&'a mut Vec<Finished>);
    impl Drop for Delivering<'_> {
        fn drop(&mut self) {
            let count = self.0.len();
            self.0.clear();
            UNDELIVERED.fetch_sub(count, SeqCst);
        }
    }

    if !has_undelivered() {
        return false;
    }
    mem::swap(&mut *LIST.lock(), batch);
    let delivering = Delivering(batch);
    prefetch(delivering.0);
    for (work, outcome) in delivering.0.iter_mut() {
        if let Ok(times) = outcome {
            contain(|| work.deliver(*times));
        }
    }
    true
}

/// The launching thread's core has had this work, and fetching its lines together hides their latency.
fn prefetch(batch: &[Finished]) {
    batch.iter().for_each(|(work, _)| work.prefetch());
}

/// Runs under a lock.
pub fn for_each_listed(visit: impl FnMut(&Work)) {
    LIST.lock().iter().map(|(work, _)| work).for_each(visit);
}

pub fn forked() {
    mem::forget(mem::take(&mut *LIST.lock()));
    UNDELIVERED.store(0, SeqCst);
    UNCOLLECTED.store(Uncollected::Nothing, SeqCst);
}
