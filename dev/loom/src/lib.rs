//! The lock-free files of `base` and `bridge`, compiled unchanged over loom's atomics, lock and futex.
//! The models are under `tests/`.

// Under `cfg(test)` the files under check would bring in their unit tests.
#![cfg(not(test))]
#![allow(
    dead_code,
    reason = "the files under check have more than the models use"
)]

pub mod atomic;
pub mod sys;

#[path = "../../../bridge/src/chains.rs"]
pub mod chains;
#[path = "../../../base/lean/src/fork_gate.rs"]
pub mod fork_gate;
#[path = "../../../base/lean/src/notifier.rs"]
mod notifier;
#[path = "../../../base/lean/src/offers.rs"]
pub mod offers;
#[path = "../../../base/lean/src/owner_lock.rs"]
pub mod owner_lock;
#[path = "../../../base/sync/src/queue/mod.rs"]
pub mod queue;
#[path = "../../../base/sync/src/registry.rs"]
mod registry;
#[path = "../../../base/sync/src/shutdown.rs"]
pub mod shutdown;
#[path = "../../../base/sync/src/slots.rs"]
pub mod slots;

use fork_gate::GateState;
pub use notifier::Notifier;
pub use registry::Registry;
use rocscope_lean::text;
use rocscope_sync::{env, memory};
use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

const MAX_THREADS: usize = 3;

static SWAPPED: AtomicBool = AtomicBool::new(false);

/// Explores every order of the threads' steps with up to two preemptions, or `LOOM_MAX_PREEMPTIONS`.
pub fn check(model: impl Fn() + Sync + Send + 'static) {
    // The statics of the files under check are shared by all models.
    static ONE_AT_A_TIME: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _alone = ONE_AT_A_TIME.lock();
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound.get_or_insert(2);
    let model = Arc::new(model);
    // Loom can miss an order in which the thread that it runs first only reads, so each goes first once.
    for swapped in [false, true] {
        SWAPPED.store(swapped, Relaxed);
        let model = model.clone();
        builder.check(move || {
            atomic::begin_execution();
            sys::begin_execution();
            model();
        });
    }
}

/// Runs the two functions on two threads.
pub fn side_by_side<S: Send + Sync + 'static>(state: S, one: fn(&S), other: fn(&S)) -> Arc<S> {
    let (spawned, own) = if SWAPPED.load(Relaxed) {
        (other, one)
    } else {
        (one, other)
    };
    let state = Arc::new(state);
    let shared = state.clone();
    let thread = loom::thread::spawn(move || spawned(&shared));
    own(&state);
    thread.join().unwrap();
    state
}

/// This thread's state for a fork gate. Loom's threads all run on one real thread.
pub extern "C" fn gate_state() -> &'static Cell<GateState> {
    loom::thread_local!(static STATE: &'static Cell<GateState> = Box::leak(Box::default()));
    STATE.with(|state| *state)
}

pub struct ThreadSlot {
    pub index: usize,
}

mod wait {
    /// No wait times out here.
    pub fn until(mut done: impl FnMut() -> bool) -> bool {
        while !done() {
            loom::thread::yield_now();
        }
        true
    }
}

mod thread {
    pub use loom::thread::yield_now as nap;

    /// The kernel's call turns each other thread's compiler fence into a real one, as `atomic` does.
    pub fn fence_all() {
        loom::sync::atomic::fence(std::sync::atomic::Ordering::SeqCst);
    }
}

/// One loom mutex stands for every lock, since none can be made in a constant.
#[derive(Default)]
pub struct Lock<T>(std::sync::Mutex<T>);

pub struct LockGuard<'a, T>(
    std::sync::MutexGuard<'a, T>,
    loom::sync::MutexGuard<'static, ()>,
);

impl<T> Lock<T> {
    const fn new(value: T) -> Self {
        Self(std::sync::Mutex::new(value))
    }

    fn lock(&self) -> LockGuard<'_, T> {
        let modelled = sys::KERNEL.lock.lock().unwrap();
        LockGuard(self.0.lock().unwrap(), modelled)
    }

    fn lock_unless_nested(&self) -> Option<LockGuard<'_, T>> {
        Some(self.lock())
    }
}

impl<T> std::ops::Deref for LockGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> std::ops::DerefMut for LockGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}
