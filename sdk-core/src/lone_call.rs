//! A call with one listener that wants either callbacks or plain records, as most tools do.
//!
//! It does what [`TracedCall`](crate::TracedCall) does in fewer instructions, since its state stays in registers.

use crate::call::api_record;
use crate::correlation::CallScope;
use crate::delivery::Listener;
use crate::subscriber::{Roles, Subscriber};
use crate::thread::Thread;
use crate::{Audience, Operation};
use rocscope_abi::sdk::*;
use rocscope_sync::PerThread;
use std::ptr;

/// The kinds are types of their own, so that a caller can have a short function for each.
pub enum LoneCall {
    Callbacks(LoneListener<false>),
    Record(LoneListener<true>),
}

pub struct LoneListener<const WANTS_RECORD: bool> {
    thread: &'static Thread,
    subscriber: &'static Subscriber,
}

impl LoneCall {
    /// `None` if it takes a `TracedCall`.
    #[inline(always)]
    pub fn new(audience: Audience, operation: Operation) -> Option<Self> {
        let (subscriber, thread) = (audience.sole_member()?, Thread::near()?);
        match subscriber.roles(operation) {
            Roles::CALLBACK => Some(Self::Callbacks(LoneListener { thread, subscriber })),
            Roles::RECORD => Some(Self::Record(LoneListener { thread, subscriber })),
            _ => None,
        }
    }

    #[inline(always)]
    pub fn around<P, R>(
        self,
        operation: Operation,
        payload: &mut P,
        work: impl FnOnce(&mut P) -> R,
    ) -> R {
        match self {
            Self::Callbacks(listener) => listener.around(operation, payload, work),
            Self::Record(listener) => listener.around(operation, payload, work),
        }
    }
}

impl<const WANTS_RECORD: bool> LoneListener<WANTS_RECORD> {
    /// Runs `work` between the two callbacks, or the two times of the record.
    /// `operation` is the one given to [`LoneCall::new`].
    #[inline(always)]
    pub fn around<P, R>(
        self,
        operation: Operation,
        payload: &mut P,
        work: impl FnOnce(&mut P) -> R,
    ) -> R {
        let Self { thread, subscriber } = self;
        let (scope, identity) = CallScope::open(thread);
        let owner = Some(thread.shared());
        let mut listener = Listener::new(subscriber, thread, owner, operation, identity.id);
        if WANTS_RECORD {
            let start = thread.clock.now();
            let result = work(payload);
            let times = (start, thread.clock.now());
            let make = |stamp| api_record(stamp, operation, times, 0);
            listener.record(&identity, thread, operation, Roles::RECORD, make, &[(); 0]);
            scope.close();
            return result;
        }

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
        scope.close();
        result
    }
}
