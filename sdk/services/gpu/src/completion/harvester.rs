//! The thread that collects finished work in batches.

use super::{Finished, borrowed};
use crate::queue::{self, Depth};
use crate::session::Session;
use rocscope_sdk_core::internal_thread;
use rocscope_sync::{Notifier, env, locking_is_safe, memory, warn_once};
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64, Ordering::Relaxed, Ordering::SeqCst};
use std::time::Duration;

pub const TICK: Duration = Duration::from_millis(1);
/// While long kernels run.
const SLOW_TICK: Duration = Duration::from_millis(10);
/// Passes without news before the thread slows down or sleeps. Waking it costs a system call, which
/// a program that waits for each kernel would otherwise pay for every one.
const QUIET_PASSES: u32 = 20;

const UNSTARTED: u8 = 0;
const AWAKE: u8 = 1;
const ASLEEP: u8 = 2;
/// The thread could not be started or has ended, and whoever wants a pass makes it.
const MISSING: u8 = 3;

static STATE: AtomicU8 = AtomicU8::new(UNSTARTED);
/// Numbers of full passes.
static REQUESTED: AtomicU64 = AtomicU64::new(0);
static SERVED: AtomicU64 = AtomicU64::new(0);
/// Somebody waited for a pass in vain, so nobody waits for room until one has been made.
static STALLED: AtomicBool = AtomicBool::new(false);
static CALLED: Notifier = Notifier::new();
static PASSED: Notifier = Notifier::new();

thread_local! {
    static IN_PASS: Cell<bool> = const { Cell::new(false) };
}

/// Call it after adding work to a list, with no lock held.
#[inline]
pub fn wake() {
    // The thread says that it sleeps before it looks at the lists a last time, under their locks.
    if STATE.load(Relaxed) != AWAKE {
        rouse();
    }
}

#[cold]
fn rouse() {
    let awaken = |from| STATE.compare_exchange(from, AWAKE, SeqCst, SeqCst).is_ok();
    if awaken(ASLEEP) {
        CALLED.notify_all();
    } else if awaken(UNSTARTED)
        && let Err(error) = internal_thread::spawn(c"rocscope-gpu", run)
    {
        warn_once!("no thread could be started ({error}): GPU work is reported late, at a flush");
        do_without_thread();
    }
}

fn do_without_thread() {
    STATE.store(MISSING, SeqCst);
    PASSED.notify_all();
}

/// Has everything that is finished now delivered. False if that wasn't possible within `limit`.
pub fn full_pass(limit: impl FnOnce() -> Duration) -> bool {
    if STATE.load(SeqCst) == UNSTARTED {
        return true;
    }
    if IN_PASS.get() || !locking_is_safe() {
        return false;
    }
    let number = REQUESTED.fetch_add(1, SeqCst) + 1;
    CALLED.notify_all();
    let is_missing = || STATE.load(SeqCst) == MISSING;
    let served = PASSED.wait_for(limit(), || SERVED.load(SeqCst) >= number || is_missing());
    if is_missing() {
        pass(Depth::Everything, &mut Vec::new());
    }
    served
}

/// Holds a launching thread back while delivery is behind. False if there is still no room.
#[inline]
pub fn make_room(has_room: impl Fn() -> bool) -> bool {
    if memory::is_short() {
        return false;
    }
    if has_room() {
        return true;
    }
    if !STALLED.load(SeqCst) && !full_pass(env::wait_limit) {
        STALLED.store(true, SeqCst);
    }
    has_room()
}

fn run() {
    /// A tool's callback may end the thread with `pthread_exit`.
    struct Ending;
    impl Drop for Ending {
        fn drop(&mut self) {
            do_without_thread();
        }
    }

    let _ending = Ending;
    let mut batch = Vec::new();
    let mut quiet_passes = 0_u32;
    loop {
        let requested = REQUESTED.load(SeqCst);
        let is_requested = requested != SERVED.load(SeqCst);
        let depth = if is_requested {
            Depth::Everything
        } else {
            Depth::Oldest
        };
        let had_news = pass(depth, &mut batch);
        quiet_passes = if had_news {
            0
        } else {
            quiet_passes.saturating_add(1)
        };
        STALLED.store(false, SeqCst);
        SERVED.store(requested, SeqCst);
        PASSED.notify_all();

        let is_called = || REQUESTED.load(SeqCst) != requested;
        let is_quiet = quiet_passes > QUIET_PASSES;
        if is_quiet && sleep_if_idle(is_called) {
            quiet_passes = 0;
            continue;
        }
        let tick = if is_quiet { SLOW_TICK } else { TICK };
        if !CALLED.wait_for(tick, is_called)
            && let Some(session) = Session::current()
        {
            queue::all().for_each(|queue| queue.open_forgotten_gates(session, tick));
        }
    }
}

/// Returns whether it slept.
fn sleep_if_idle(is_called: impl Fn() -> bool) -> bool {
    STATE.store(ASLEEP, SeqCst);
    let is_idle = queue::all().all(queue::Queue::is_idle) && borrowed::is_idle();
    if is_idle {
        CALLED.wait(|| STATE.load(SeqCst) == AWAKE || is_called());
    }
    STATE.store(AWAKE, SeqCst);
    is_idle
}

/// Returns whether anything had finished.
fn pass(depth: Depth, batch: &mut Vec<Finished>) -> bool {
    struct InPass;
    impl Drop for InPass {
        fn drop(&mut self) {
            IN_PASS.set(false);
        }
    }

    IN_PASS.set(true);
    let _in_pass = InPass;
    let mut had_news = false;
    let mut deliver = |batch: &mut Vec<Finished>| {
        had_news |= !batch.is_empty();
        batch
            .iter_mut()
            .for_each(|(work, outcome)| work.deliver(*outcome));
        batch.clear();
    };
    let session = Session::current();
    for queue in queue::all() {
        if let Some((session, _held)) = session.and_then(|s| Some((s, s.hold()?))) {
            queue.harvest(session, depth, batch);
        }
        deliver(batch);
    }
    match session.and_then(|s| Some((s, s.hold()?))) {
        Some((session, _held)) => borrowed::harvest(session, batch),
        None => borrowed::take_finished(batch),
    }
    deliver(batch);
    had_news
}

pub fn forked() {
    STATE.store(UNSTARTED, SeqCst);
    STALLED.store(false, SeqCst);
}
