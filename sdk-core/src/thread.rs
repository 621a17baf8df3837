//! What the SDK keeps for each thread, behind one thread-local pointer.

use crate::correlation::Scopes;
use crate::external::{self, StackTops};
use rocscope_sync::clock::{self, ThreadClock};
use rocscope_sync::queue::QueueWriter;
use rocscope_sync::shutdown::EnteredGates;
use rocscope_sync::{PerThread, ThreadSlot, thread, warn_once};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed, Ordering::SeqCst};

static MAIN_ID: AtomicU64 = AtomicU64::new(0);

pub struct Thread {
    pub(crate) writer: QueueWriter<Self>,
    pub(crate) clock: ThreadClock,
    pub(crate) scopes: Scopes,
    shared: Shared,
}

/// The part that other threads read.
pub struct Shared {
    id: AtomicU64,
    pub entered: EnteredGates,
    pub(crate) tops: StackTops,
}

impl Shared {
    #[inline(always)]
    pub fn id(&self) -> u64 {
        self.id.load(Relaxed)
    }
}

impl PerThread for Thread {
    rocscope_sync::per_thread!(Thread, shared: Shared);

    #[expect(unsafe_code, reason = "the queue's contract")]
    fn new(slot: ThreadSlot) -> Self {
        let shared = Shared {
            id: AtomicU64::new(0),
            entered: EnteredGates::default(),
            tops: StackTops::new(),
        };
        Self {
            // SAFETY: the slot is this pool's.
            writer: unsafe { QueueWriter::new(slot) },
            clock: ThreadClock::default(),
            scopes: Scopes::default(),
            shared,
        }
    }

    fn adopt(&'static self) {
        self.shared.id.store(thread::id(), SeqCst);
        external::thread_began(&self.shared);
    }

    fn release(&'static self) {
        self.scopes.abandon();
        self.shared.entered.abandon();
        external::thread_ended(&self.shared, self.shared.id());
    }
}

/// Says once why events of this thread are missing.
#[cold]
pub(crate) fn report_no_state() {
    warn_once!(
        "out of memory or past {} threads: some events are not traced",
        rocscope_sync::MAX_THREADS
    );
}

/// `CLOCK_BOOTTIME`, in nanoseconds.
#[inline]
pub fn now() -> u64 {
    Thread::current().map_or_else(clock::boottime_ns, |thread| thread.clock.now())
}

/// The kernel's id of this thread.
#[inline]
pub fn thread_id() -> u64 {
    Thread::current().map_or_else(thread::id, |thread| thread.shared.id())
}

/// The process id, as of the library's start or the last `fork`.
pub(crate) fn main_id() -> u64 {
    MAIN_ID.load(Relaxed)
}

pub(crate) fn process_began() {
    MAIN_ID.store(std::process::id().into(), Relaxed);
}

/// Returns the id that this thread had in the parent.
pub(crate) fn forked() -> Option<u64> {
    process_began();
    Thread::pool().forget_other_threads();
    let own = Thread::existing()?;
    own.scopes.abandon();
    Some(own.shared.id.swap(main_id(), Relaxed))
}
