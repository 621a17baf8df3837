//! Fork and exit.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use rocscope_sync::{PerThread, contain, exit, fork, panic, thread};

use crate::subscriptions::STOPPED;
use crate::thread::Thread;
use crate::{control, hsa, pool};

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
        panic::install_hook();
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
    if !fork::locks_lost() && !pool::is_exiting() {
        contain(control::await_late_records);
        contain(pool::deliver_at_exit);
    }
}

extern "C" fn in_child() {
    hsa::forget_event_thread();
    if fork::locks_lost() {
        return STOPPED.store(true, SeqCst);
    }
    Thread::pool().forget_other_threads();
    Thread::existing().inspect(|thread| thread.learn_ids());
    contain(pool::forked);
}
