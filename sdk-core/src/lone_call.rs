//! A call with one listener that wants callbacks only, which is what most tools ask for.
//!
//! It does what [`Call`](crate::TracedCall) does, but all of its state stays in registers.

use crate::correlation::{Innermost, Scope};
use crate::delivery::{Identity, Listener};
use crate::subscriber::Subscriber;
use crate::thread::Thread;
use crate::{Audience, Operation};
use rocscope_abi::sdk::*;
use rocscope_sync::PerThread;
use std::{mem, ptr};

pub struct LoneCall {
    thread: &'static Thread,
    subscriber: &'static Subscriber,
}

/// Gives the thread its former id back, also when an exception passes through.
struct Displaced<'a> {
    innermost: &'a Innermost,
    outer: Scope,
}

impl Drop for Displaced<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.innermost.replace(mem::take(&mut self.outer)).close();
    }
}

impl LoneCall {
    /// `None` if it takes a `Call`.
    #[inline(always)]
    pub fn new(audience: Audience, operation: Operation) -> Option<Self> {
        Some(Self {
            subscriber: audience.lone_callback(operation)?,
            thread: Thread::existing()?,
        })
    }

    /// Runs `work` between the ENTER and EXIT callbacks. `operation` is the one given to `new`.
    #[inline(always)]
    pub fn around<P, R>(
        self,
        operation: Operation,
        payload: &mut P,
        work: impl FnOnce(&mut P) -> R,
    ) -> R {
        let Self { thread, subscriber } = self;
        let scope = Scope::new(thread.scopes.current_id());
        let identity = Identity::of(&scope, thread.shared().id());
        let innermost = &thread.scopes.call;
        let _displaced = Displaced {
            innermost,
            outer: innermost.replace(scope),
        };
        let owner = Some(thread.shared());
        let mut listener = Listener::new(subscriber, thread, owner, operation, identity.id);

        let (enter, exit) = (
            ROCPROFILER_CALLBACK_PHASE_ENTER,
            ROCPROFILER_CALLBACK_PHASE_EXIT,
        );
        listener.call_back(
            &identity,
            thread,
            operation,
            enter,
            ptr::from_mut(payload).cast(),
        );
        listener.refresh_external_id(thread.shared());
        let result = work(payload);
        listener.call_back(
            &identity,
            thread,
            operation,
            exit,
            ptr::from_mut(payload).cast(),
        );
        result
    }
}
