//! Noticing that work has finished, and delivering it.
//!
//! Nothing interrupts the host when traced work ends. Its signals are read when a wait of the
//! program's returns, and otherwise by one thread, which polls while work is in flight.

pub mod borrowed;
mod clock;
mod collector;
mod delivery;
pub mod waits;
mod work;

pub use clock::correct_times;
pub use collector::work_added;
pub use delivery::make_room;
pub use work::{Finished, Prompt, Subject, Work};

use crate::losses::{self, GpuLoss};
use crate::{across, queue};
use rocscope_sdk_core::{Audience, Domain, Finalizing};
use rocscope_sync::{Lock, env};
use std::time::{Duration, Instant};

/// How much finished work may wait for a slow tool in one place.
pub const BACKLOG: usize = 16384;
/// Packets without the barrier bit may overtake each other, but rarely this many.
pub const OVERTAKEN: usize = 16;

/// How far to look for finished work.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    Oldest,
    Everything,
}

/// A tool may hold a lock while it stops a context that its callbacks need, so this wait is short.
const WAIT_AT_STOP: Duration = Duration::from_secs(1);
/// At the end, work counts as stuck when none of it has finished for this long.
const WAIT_FOR_PROGRESS: Duration = Duration::from_secs(5);

const DOMAINS: [Domain; 2] = [Domain::KernelDispatch, Domain::MemoryCopy];

/// Returns once all work that has finished is delivered.
pub fn settle() {
    delivery::settle(env::wait_limit);
}

/// A tool without buffers has no flush, and looks at its results as soon as it has stopped.
pub fn settle_if_somebody_stopped() {
    static LISTENING: Lock<[Audience; 2]> =
        Lock::new([Audience::nobody(DOMAINS[0]), Audience::nobody(DOMAINS[1])]);
    let now = DOMAINS.map(|domain| across(domain, Audience::of));
    let before = std::mem::replace(&mut *LISTENING.lock(), now);
    if before
        .iter()
        .zip(now)
        .any(|(before, now)| !before.without(now).is_empty())
    {
        delivery::settle(|| env::wait_limit().min(WAIT_AT_STOP));
    }
}

/// Runs under locks.
fn for_each_in_flight(mut visit: impl FnMut(&Work)) {
    queue::all().for_each(|queue| queue.for_each_running(&mut visit));
    borrowed::for_each(&mut visit);
    collector::for_each_listed(visit);
}

pub fn count_in_flight(wanted: impl Fn(&Work) -> bool) -> u64 {
    let mut count = 0;
    for_each_in_flight(|work| count += u64::from(wanted(work)));
    count
}

/// Waits for the work that the leaving tools have seen begin, and counts what doesn't finish.
pub fn drain(leaving: Finalizing) {
    // Other threads may go on launching for ever.
    let era = work::end_era();
    let is_owed = |work: &Work| {
        let concerns = |audience| !leaving.among(audience).is_empty();
        work.era <= era && (leaving.is_exit() || work.audiences().any(concerns))
    };
    let (limit, began) = (env::wait_limit(), Instant::now());
    let (mut left, mut last_progress) = (u64::MAX, began);
    while delivery::settle(|| limit) {
        match count_in_flight(is_owed) {
            // The last of it may be on its way to the tools.
            0 => return settle(),
            count if count < left => (left, last_progress) = (count, Instant::now()),
            _ if last_progress.elapsed() > WAIT_FOR_PROGRESS => break,
            _ => {}
        }
        if began.elapsed() > limit {
            break;
        }
        std::thread::sleep(delivery::TICK);
    }
    for_each_in_flight(|work| {
        if is_owed(work) {
            work.audiences()
                .for_each(|audience| leaving.among(audience).count_lost(1));
            losses::count(GpuLoss::Unfinished, leaving.is_exit().into());
        }
    });
}

pub fn hsa_ended() {
    borrowed::take_all().for_each(|work| work.lose(GpuLoss::Unfinished));
}

pub fn forked() {
    delivery::forked();
    collector::forked();
    borrowed::forked();
}
