//! The threads that hand queued records to tools. They sleep until a delivery is asked for.
//!
//! A tool's callback may flush, fork, end its thread or never return, and the system may refuse a
//! thread. In that case, and inside a callback, the thread that flushes makes the delivery itself.

use crate::queue::RecordQueue;
use crate::{Notifier, contain, env, scoped};
use ::atomic::Atomic;
use std::cell::Cell;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::{io, ptr};

/// A queue whose records a [`DeliveryThread`] hands to a tool.
pub trait Outbox: Sync + Sized + 'static {
    /// Space that a thread keeps from one delivery to the next.
    type Scratch: Default;
    /// The per-thread state of those who write to the queue.
    type Writers;

    fn all() -> impl Iterator<Item = &'static Self>;
    /// Starts a thread.
    fn spawn(work: impl FnOnce() + Send + 'static) -> io::Result<()>;
    fn queue(&self) -> &RecordQueue<Self::Writers>;
    fn requests(&self) -> &Requests;
    fn thread(&'static self) -> &'static DeliveryThread;
    /// Hands over the waiting records. It never runs twice at once, and no lock is held.
    fn deliver(&self, scratch: &mut Self::Scratch);
}

/// Each request for a delivery takes a number. A delivery serves all that were taken before it began.
#[derive(Default)]
pub struct Requests {
    taken: AtomicU64,
    served: AtomicU64,
    delivering: AtomicBool,
}

impl Requests {
    fn take_number(&self) -> u64 {
        self.taken.fetch_add(1, SeqCst) + 1
    }

    fn is_due(&self) -> bool {
        self.taken.load(SeqCst) > self.served.load(SeqCst) && !self.delivering.load(SeqCst)
    }
}

#[derive(Clone, Copy, PartialEq, bytemuck::NoUninit)]
#[repr(u8)]
enum State {
    NotStarted,
    /// The thread may exist, but tools are still being told of it.
    Starting,
    Running,
    Refused,
}

pub struct DeliveryThread {
    state: Atomic<State>,
    /// Set while one of its callbacks waits for another delivery thread.
    waiting: AtomicBool,
    work: Notifier,
}

static PROGRESS: Notifier = Notifier::new();

type Role = Cell<Option<&'static DeliveryThread>>;

thread_local! {
    /// The delivery thread whose callback this thread is in.
    static SERVING: Role = const { Cell::new(None) };
    /// The delivery thread that can't work until this thread lets it, outside any callback.
    static BLOCKING: Role = const { Cell::new(None) };
    static AFTER_CALLBACK: Cell<Option<fn()>> = const { Cell::new(None) };
}

pub fn in_callback() -> bool {
    SERVING.get().is_some()
}

/// Runs `work`, which calls the outbox's callback itself, as if a delivery did.
pub fn as_callback<O: Outbox>(outbox: &'static O, work: impl FnOnce()) {
    scoped::with(&SERVING, Some(outbox.thread()), work);
}

/// Runs `work` when the callback that this thread is in has returned.
pub fn defer_until_callback_ends(work: fn()) {
    AFTER_CALLBACK.set(Some(work));
}

/// Asks for a delivery, and doesn't wait.
pub fn request<O: Outbox>(outbox: &'static O) {
    outbox.requests().take_number();
    outbox.thread().wake::<O>();
}

/// Asks for a delivery and waits for it. False says that it will happen later: waiting would deadlock,
/// or took too long.
pub fn flush<O: Outbox>(outbox: &'static O) -> bool {
    let (thread, number) = (outbox.thread(), outbox.requests().take_number());
    let is_done = || {
        outbox.requests().served.load(SeqCst) >= number
            || (!thread.ensure_started::<O>() && deliver_here(outbox))
    };
    let wait = || PROGRESS.wait_for(env::wait_limit(), is_done);
    match SERVING.get().or(BLOCKING.get()) {
        Some(own) if ptr::eq(own, thread) => deliver_here(outbox),
        Some(own) => {
            own.waiting.store(true, SeqCst);
            thread.wake::<O>();
            let done = !thread.waiting.load(SeqCst) && wait();
            own.waiting.store(false, SeqCst);
            done
        }
        None => {
            thread.wake::<O>();
            wait()
        }
    }
}

/// Makes a delivery on the calling thread. False if one is under way already.
pub fn deliver_here<O: Outbox>(outbox: &'static O) -> bool {
    serve(outbox, &mut O::Scratch::default())
}

fn serve<O: Outbox>(outbox: &'static O, scratch: &mut O::Scratch) -> bool {
    /// Ends the delivery, also when the callback unwinds.
    struct Delivering<O: Outbox>(&'static O, u64);
    impl<O: Outbox> Drop for Delivering<O> {
        fn drop(&mut self) {
            let requests = self.0.requests();
            requests.served.fetch_max(self.1, SeqCst);
            requests.delivering.store(false, SeqCst);
            if requests.is_due() {
                self.0.thread().work.notify_all();
            }
            PROGRESS.notify_all();
        }
    }

    let (thread, requests) = (outbox.thread(), outbox.requests());
    if requests.delivering.swap(true, SeqCst) {
        return false;
    }
    let delivering = Delivering(outbox, requests.taken.load(SeqCst));
    scoped::with(&SERVING, Some(thread), || {
        contain(|| outbox.deliver(scratch))
    });
    drop(delivering);
    if !in_callback()
        && let Some(work) = AFTER_CALLBACK.take()
    {
        scoped::with(&BLOCKING, Some(thread), work);
    }
    true
}

/// For a forked child, which delivers only its own records, on new threads.
pub fn forked<O: Outbox>() {
    for outbox in O::all() {
        if in_callback() {
            // Leaked: the callback that forked is still reading records, which may lie in these chunks.
            std::mem::forget(outbox.queue().take());
        }
        outbox.queue().clear();
        let requests = outbox.requests();
        requests.served.store(requests.taken.load(SeqCst), SeqCst);
        requests.delivering.store(false, SeqCst);
        outbox.thread().forked();
    }
    SERVING.set(None);
}

impl Default for DeliveryThread {
    fn default() -> Self {
        Self::new()
    }
}

impl DeliveryThread {
    pub const fn new() -> Self {
        Self {
            state: Atomic::new(State::NotStarted),
            waiting: AtomicBool::new(false),
            work: Notifier::new(),
        }
    }

    /// For a forked child. [`forked`] covers each thread that has an outbox.
    pub fn forked(&self) {
        self.state.store(State::NotStarted, SeqCst);
        self.waiting.store(false, SeqCst);
    }

    /// Whether the calling thread may wait for this one to make room.
    pub fn may_be_awaited(&self) -> bool {
        SERVING.get().or(BLOCKING.get()).is_none() && self.state.load(SeqCst) != State::Refused
    }

    pub fn is_running(&self) -> bool {
        matches!(self.state.load(SeqCst), State::Starting | State::Running)
    }

    /// Lets the next request ask again for a thread that the system has refused.
    pub fn allow_retry(&self) {
        self.advance(State::Refused, State::NotStarted);
    }

    /// False if the system refuses the thread.
    pub fn ensure_started<O: Outbox>(&'static self) -> bool {
        if self.advance(State::NotStarted, State::Starting) {
            self.start::<O>();
        }
        self.state.load(SeqCst) != State::Refused
    }

    fn advance(&self, from: State, to: State) -> bool {
        self.state
            .compare_exchange(from, to, SeqCst, SeqCst)
            .is_ok()
    }

    fn wake<O: Outbox>(&'static self) {
        if self.ensure_started::<O>() {
            self.work.notify_all();
        }
    }

    /// Tools may hear of the new thread and flush then, before it can work.
    #[cold]
    fn start<O: Outbox>(&'static self) {
        let mut outcome = EnterState(self, State::Refused);
        if scoped::with(&BLOCKING, Some(self), || O::spawn(move || self.run::<O>())).is_ok() {
            outcome.1 = State::Running;
        }
        drop(outcome);
    }

    fn run<O: Outbox>(&'static self) {
        self.work
            .wait(|| self.state.load(SeqCst) != State::Starting);
        // A callback may end the thread. The next request then starts another.
        let on_unwind = EnterState(self, State::NotStarted);
        let mut scratch = O::Scratch::default();
        let due = || {
            O::all().filter(|outbox| ptr::eq(outbox.thread(), self) && outbox.requests().is_due())
        };
        // In a child forked by a callback, this thread has been replaced.
        let process = std::process::id();
        while process == std::process::id() {
            self.work.wait(|| due().next().is_some());
            due().for_each(|outbox| _ = serve(outbox, &mut scratch));
        }
        std::mem::forget(on_unwind);
    }
}

/// Sets a thread's state when dropped, and wakes whoever waits for that.
struct EnterState(&'static DeliveryThread, State);

impl Drop for EnterState {
    fn drop(&mut self) {
        self.0.state.store(self.1, SeqCst);
        self.0.work.notify_all();
        PROGRESS.notify_all();
    }
}
