//! Fork and exit.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use rocscope_sync::{PerThread, exit, fork, thread};

use crate::subscriptions::STOPPED;
use crate::thread::Thread;
use crate::{control, hsa, pool};

static EXITING: AtomicBool = AtomicBool::new(false);

/// From then on the tool's objects may be gone, so records reach it only when it asks for them.
pub fn is_exiting() -> bool {
    EXITING.load(SeqCst)
}

struct MainThread;

impl Drop for MainThread {
    fn drop(&mut self) {
        at_exit();
    }
}

thread_local! {
    /// `exit` on the main thread destroys this before it runs any handler or static destructor.
    static MAIN_THREAD: MainThread = const { MainThread };
}

ctor::declarative::ctor! {
    #[ctor(unsafe)]
    fn on_load() {
        fork::protect(in_child);
        watch_main_thread();
    }
}

fn watch_main_thread() {
    if thread::is_main() {
        let _ = MAIN_THREAD.try_with(|_| ());
    }
}

/// Covers an exit from another thread too, ahead of the destructors of what the tool has made so far.
pub fn pool_opened() {
    static REGISTERED: AtomicBool = AtomicBool::new(false);
    watch_main_thread();
    if !REGISTERED.swap(true, SeqCst) {
        exit::before_destructors(at_exit);
    }
}

extern "C-unwind" fn at_exit() {
    if !fork::locks_lost() && !is_exiting() {
        control::await_late_records();
        EXITING.store(true, SeqCst);
        pool::all().for_each(pool::Pool::deliver_leftovers);
    }
}

extern "C" fn in_child() {
    hsa::forget_event_thread();
    if fork::locks_lost() {
        return STOPPED.store(true, SeqCst);
    }
    Thread::pool().forget_other_threads();
    Thread::existing().inspect(|thread| thread.learn_ids());
    pool::all().for_each(pool::Pool::forget_parent);
}
