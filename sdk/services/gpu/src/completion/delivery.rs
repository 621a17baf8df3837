//! The thread that looks for finished work, and gives it to tools in batches.

use super::{Depth, Finished, collector};
use atomic::Atomic;
use rocscope_sdk_core::internal_thread;
use rocscope_sync::{Notifier, env, locking_is_safe, memory, warn_once};
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::time::Duration;

pub const TICK: Duration = Duration::from_millis(1);
/// While long kernels run.
const SLOW_TICK: Duration = Duration::from_millis(10);
/// Passes without news before the thread slows down or sleeps. Waking it costs a system call, which
/// a program that waits for each kernel would otherwise pay for every one.
const QUIET_PASSES: u32 = 20;

#[derive(Clone, Copy, PartialEq, Eq, bytemuck::NoUninit)]
#[repr(u8)]
enum State {
    Unstarted,
    Awake,
    Asleep,
    /// The thread could not be started or has ended, and whoever wants a pass makes it.
    Missing,
}

static STATE: Atomic<State> = Atomic::new(State::Unstarted);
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

#[inline]
pub fn wake() {
    // The thread says that it sleeps before it looks for work a last time.
    if STATE.load(SeqCst) != State::Awake {
        rouse();
    }
}

#[cold]
fn rouse() {
    let awaken = |from| {
        STATE
            .compare_exchange(from, State::Awake, SeqCst, SeqCst)
            .is_ok()
    };
    if awaken(State::Asleep) {
        CALLED.notify_all();
    } else if awaken(State::Unstarted)
        && let Err(error) = internal_thread::spawn(c"rocscope-gpu", run)
    {
        warn_once!("no thread could be started ({error}): GPU work is reported late, at a flush");
        do_without_thread();
    }
}

fn do_without_thread() {
    STATE.store(State::Missing, SeqCst);
    PASSED.notify_all();
}

#[inline]
pub fn is_idle() -> bool {
    // In this order, since work passes from the first to the second.
    !collector::has_uncollected() && !collector::has_undelivered()
}

fn may_wait() -> bool {
    !IN_PASS.get() && !collector::is_collecting_on_this_thread() && locking_is_safe()
}

/// Has everything that is finished now delivered. False if that wasn't possible within `limit`.
pub fn settle(limit: impl Fn() -> Duration) -> bool {
    if is_idle() {
        return true;
    }
    if !may_wait() {
        return false;
    }
    // The thread is needed only if there is something for it to deliver.
    let is_done = collector::has_room()
        && collector::collect(Depth::Everything, &limit).is_some()
        && !collector::has_undelivered();
    is_done || wait_for_pass(limit())
}

fn wait_for_pass(limit: Duration) -> bool {
    let number = REQUESTED.fetch_add(1, SeqCst) + 1;
    wake();
    CALLED.notify_all();
    let is_missing = || STATE.load(SeqCst) == State::Missing;
    let served = PASSED.wait_for(limit, || SERVED.load(SeqCst) >= number || is_missing());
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
    if !(STALLED.load(SeqCst) || may_wait() && wait_for_pass(env::wait_limit())) {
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
        let depth = match requested != SERVED.load(SeqCst) {
            true => Depth::Everything,
            false => Depth::Oldest,
        };
        quiet_passes = match pass(depth, &mut batch) {
            true => 0,
            false => quiet_passes.saturating_add(1),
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
        CALLED.wait_for(if is_quiet { SLOW_TICK } else { TICK }, is_called);
    }
}

/// Returns whether it slept.
fn sleep_if_idle(is_called: impl Fn() -> bool) -> bool {
    STATE.store(State::Asleep, SeqCst);
    let is_idle = is_idle();
    if is_idle {
        CALLED.wait(|| STATE.load(SeqCst) == State::Awake || is_called());
    }
    STATE.store(State::Awake, SeqCst);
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
    // First, since nothing is collected while the list is long.
    let had_listed = collector::deliver_listed(batch);
    let had_news = collector::collect(depth, env::wait_limit) == Some(true);
    collector::deliver_listed(batch) || had_listed || had_news
}

pub fn forked() {
    STATE.store(State::Unstarted, SeqCst);
    STALLED.store(false, SeqCst);
}
