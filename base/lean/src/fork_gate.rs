//! Keeps `fork` out of critical sections, so that a child never inherits half of one.

use core::cell::Cell;
use core::time::Duration;

use crate::Notifier;
use crate::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst, compiler_fence};

/// A fork waits until no thread is in a [`ForkGuard`], and threads wait to enter one until the fork is
/// over. Another library's fork handler may be waiting for such a thread, so both waits time out.
///
/// The owner calls the three fork methods from its `pthread_atfork` handlers.
pub struct ForkGate {
    own_state: OwnState,
    timeout: Duration,
    threads_inside: AtomicU32,
    forks_under_way: AtomicU32,
    /// Set when a wait has timed out during the forks under way.
    timed_out: AtomicBool,
    changed: Notifier,
}

/// `extern "C"` says that it can't unwind. Otherwise fork handlers would link Rust's panic machinery.
type OwnState = extern "C" fn() -> &'static Cell<GateState>;

/// Where one thread stands with one gate. It starts as zeroes.
#[derive(Clone, Copy, Default)]
pub struct GateState {
    depth: u32,
    is_forking: bool,
}

/// Holds forks off while it lives.
pub struct ForkGuard {
    gate: &'static ForkGate,
    own: &'static Cell<GateState>,
}

impl ForkGate {
    /// `own_state` gives the calling thread a cell of its own, for this gate alone.
    pub const fn new(own_state: OwnState, timeout: Duration) -> Self {
        Self {
            own_state,
            timeout,
            threads_inside: AtomicU32::new(0),
            forks_under_way: AtomicU32::new(0),
            timed_out: AtomicBool::new(false),
            changed: Notifier::new(),
        }
    }

    /// Sections nest. The forking thread itself, in some other fork handler, doesn't wait.
    #[inline]
    pub fn enter(&'static self) -> ForkGuard {
        let own = (self.own_state)();
        let GateState { depth, is_forking } = own.get();
        own.set(GateState {
            depth: depth.wrapping_add(1),
            is_forking,
        });
        compiler_fence(SeqCst);
        if depth == 0 {
            self.threads_inside.fetch_add(1, SeqCst);
            if self.forks_under_way.load(SeqCst) != 0 && !is_forking {
                self.make_way();
            }
        }
        ForkGuard { gate: self, own }
    }

    #[inline]
    pub fn is_entered_here(&self) -> bool {
        (self.own_state)().get().depth != 0
    }

    /// Lets the forks of other threads finish, unless they are waiting for this one.
    pub fn wait_for_forks(&self) {
        let GateState { depth, is_forking } = (self.own_state)().get();
        if depth == 0 && !is_forking {
            self.forks_ended();
        }
    }

    fn forks_ended(&self) -> bool {
        self.changed
            .wait_for(self.timeout, || self.forks_under_way.load(SeqCst) == 0)
    }

    #[inline]
    fn leave(&self) {
        self.threads_inside.fetch_sub(1, SeqCst);
        if self.forks_under_way.load(SeqCst) != 0 {
            self.changed.notify_all();
        }
    }

    #[cold]
    fn make_way(&self) {
        let mut in_time = true;
        while in_time && self.forks_under_way.load(SeqCst) != 0 {
            self.leave();
            in_time = self.forks_ended();
            self.threads_inside.fetch_add(1, SeqCst);
        }
        self.timed_out.fetch_or(!in_time, SeqCst);
    }

    fn set_forking(&self, is_forking: bool) {
        (self.own_state)().update(|state| GateState {
            is_forking,
            ..state
        });
    }

    pub fn before_fork(&self) {
        self.set_forking(true);
        self.forks_under_way.fetch_add(1, SeqCst);
        let is_empty = !self.is_entered_here()
            && self
                .changed
                .wait_for(self.timeout, || self.threads_inside.load(SeqCst) == 0);
        self.timed_out.fetch_or(!is_empty, SeqCst);
    }

    pub fn after_fork_in_parent(&self) {
        self.set_forking(false);
        if self.forks_under_way.fetch_sub(1, SeqCst) == 1 {
            self.timed_out.store(false, SeqCst);
        }
        self.changed.notify_all();
    }

    /// Returns whether the fork kept clear of every section.
    pub fn after_fork_in_child(&self) -> bool {
        self.set_forking(false);
        self.forks_under_way.store(0, SeqCst);
        self.threads_inside
            .store(self.is_entered_here().into(), SeqCst);
        !self.timed_out.swap(false, SeqCst)
    }
}

impl Drop for ForkGuard {
    #[inline]
    fn drop(&mut self) {
        if self.own.get().depth == 1 {
            self.gate.leave();
        }
        compiler_fence(SeqCst);
        self.own.update(|state| GateState {
            depth: state.depth.wrapping_sub(1),
            ..state
        });
    }
}
