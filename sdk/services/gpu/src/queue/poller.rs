//! The thread that keeps a queue going when no call of the program's does.
//!
//! That is when the doorbell is written without HSA, by the host or by a kernel; when a packet's
//! own thread never rings for it; when the hardware's ring was full; and when dispatches share a
//! completion signal. It is not the thread that delivers records, since a tool may block that one.

use super::forwarder::Claimant;
use super::{Mechanism, Queue};
use crate::bounded_lock::bounded_lock;
use crate::session::HsaSession;
use rocscope_sdk_core::{internal_thread, thread_id};
use rocscope_sync::{Notifier, contain};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Release, Ordering::SeqCst};
use std::time::{Duration, Instant};

/// The time between two looks doubles from the first of these to the one that the queues need.
const AFTER_PROGRESS: Duration = Duration::from_micros(50);
const WHILE_RELAYING: Duration = Duration::from_micros(200);
const WITH_DIRECT_DOORBELL: Duration = Duration::from_millis(1);
const WHILE_BEHIND: Duration = Duration::from_millis(10);
const WHILE_IDLE: Duration = Duration::from_millis(100);

/// How long a written packet waits for its own thread's doorbell, once another thread has rung.
const WAIT_FOR_OWNER: Duration = Duration::from_millis(250);
/// In place, how long a written packet waits for any doorbell.
const WAIT_FOR_DOORBELL: Duration = Duration::from_secs(1);

static IS_STARTED: AtomicBool = AtomicBool::new(false);
static IS_IDLE: AtomicBool = AtomicBool::new(false);
static CALLED: Notifier = Notifier::new();
/// Held during each look at the queues.
static LOOKING: Mutex<()> = Mutex::new(());

/// Call it for each new queue, with no lock held. False if there is no thread.
pub fn start() -> bool {
    if !IS_STARTED.swap(true, SeqCst) && internal_thread::spawn(c"rocscope-queue", run).is_err() {
        IS_STARTED.store(false, SeqCst);
        return false;
    }
    wake();
    true
}

pub fn is_started() -> bool {
    IS_STARTED.load(SeqCst)
}

/// A call that the thread misses costs at most `WHILE_IDLE`.
#[inline]
pub fn wake() {
    if IS_IDLE.load(SeqCst) && IS_IDLE.swap(false, SeqCst) {
        CALLED.notify_all();
    }
}

/// Returns once the thread has left the queues. It comes back only while HSA can be held.
pub fn wait_until_out() {
    drop(bounded_lock(&LOOKING, WAIT_FOR_DOORBELL));
}

pub fn forked() {
    IS_STARTED.store(false, SeqCst);
}

fn run() {
    let mut pause = AFTER_PROGRESS;
    loop {
        pause = (2 * pause).min(contain(look).unwrap_or(WHILE_IDLE));
        if pause <= WHILE_BEHIND {
            std::thread::sleep(pause);
            continue;
        }
        IS_IDLE.store(true, SeqCst);
        // The program may be waiting for one of these, so its call must not be missed.
        if super::live().any(Queue::has_relays) {
            wake();
        }
        let is_called = || !IS_IDLE.load(SeqCst);
        if super::live().next().is_none() {
            CALLED.wait(is_called);
        }
        pause = match CALLED.wait_for(WHILE_IDLE, is_called) {
            true => WHILE_RELAYING,
            false => WHILE_IDLE,
        };
        IS_IDLE.store(false, SeqCst);
    }
}

/// Returns the longest pause that the queues allow.
fn look() -> Duration {
    let _looking = bounded_lock(&LOOKING, WHILE_IDLE);
    let session = HsaSession::current().filter(|session| session.hold().is_some());
    session
        .and_then(|session| {
            super::live()
                .map(|queue| queue.poll(session).min(queue.poll_relays(session)))
                .min()
        })
        .unwrap_or(WHILE_IDLE)
}

/// What the poller has seen of a queue.
#[derive(Default)]
pub struct Observations {
    rings_directly: bool,
    /// The slot at which the queue stood still, and since when.
    stuck: Option<(u64, Instant)>,
    read_index: u64,
}

impl Observations {
    /// True once for each `limit` that the queue has stood at `slot`.
    fn is_stuck_for(&mut self, limit: Duration, slot: u64) -> bool {
        let since = match self.stuck {
            Some((known, since)) if known == slot => since,
            _ => self.stuck.insert((slot, Instant::now())).1,
        };
        let is_stuck = since.elapsed() >= limit;
        self.stuck.take_if(|_| is_stuck);
        is_stuck
    }
}

impl Queue {
    fn poll_relays(&self, session: &HsaSession) -> Duration {
        match self.has_relays() {
            false => WHILE_IDLE,
            true if self.relay_finished(session) => AFTER_PROGRESS,
            true => WHILE_RELAYING,
        }
    }

    fn poll(&'static self, session: &'static HsaSession) -> Duration {
        let mut guard = self.intake();
        let intake = &mut *guard;
        let (Some(forwarder), seen) = (&mut intake.forwarder, &mut intake.observations) else {
            return WHILE_IDLE;
        };
        if forwarder.proxy.is_none() {
            // SAFETY: the queue has its forwarder, which it loses before it is destroyed.
            unsafe { self.follow_hardware() };
        }
        let (write_index, next) = (self.write_index_of(forwarder), forwarder.next());
        let has_rung = forwarder
            .proxy
            .as_ref()
            .is_some_and(|it| it.was_rung_directly());
        if has_rung {
            intake.moves_since_doorbell = 0;
            seen.rings_directly = true;
            forwarder.announce(write_index);
        }
        let is_watched = self.show_read_index(forwarder);
        let read_index = forwarder.read_index();
        let has_moved = std::mem::replace(&mut seen.read_index, read_index) != read_index;
        let pause = match forwarder.is_behind() || is_watched {
            _ if has_rung || is_watched && has_moved => AFTER_PROGRESS,
            _ if seen.rings_directly => WITH_DIRECT_DOORBELL,
            true => WHILE_BEHIND,
            false => WHILE_IDLE,
        };

        if !forwarder.is_behind() {
            if forwarder.proxy.is_some() || forwarder.hardware.write_index() >= write_index {
                seen.stuck = None;
            } else if seen.is_stuck_for(WAIT_FOR_DOORBELL, next)
                && (forwarder.was_overtaken() || forwarder.next_is_written())
            {
                self.mechanism.store(Mechanism::Bypassed, Release);
                self.give_up(session, guard);
            }
            return pause;
        }
        let had_overflow = forwarder.publish();
        if had_overflow {
            forwarder.ring(&session.runtime);
        }
        let is_overdue = seen.is_stuck_for(WAIT_FOR_OWNER, next);
        let claimant = Claimant {
            thread: thread_id(),
            others_below: match seen.rings_directly || intake.rings_for_others {
                true => u64::MAX,
                false if is_overdue => next + 1,
                false => 0,
            },
        };
        let has_claimed = self.forward(session, guard, claimant, false);
        if has_claimed && is_overdue {
            self.intake().rings_for_others = true;
        }
        if has_claimed || had_overflow {
            AFTER_PROGRESS
        } else {
            pause
        }
    }
}
