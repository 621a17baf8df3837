//! Reporting things that aren't plain calls: GPU work, code objects, notifications.

use crate::delivery::{Delivery, Identity, Stamp};
use crate::subscriber::Roles;
use crate::thread::{self, Thread};
use crate::{Audience, Domain, Operation, Origin};
use rocscope_abi::sdk::*;
use rocscope_sync::PerThread;

/// One thing that happened, and the contexts that listened when it began.
///
/// It keeps each context's user data and external id between callbacks, may move to another thread,
/// and still reports after those contexts have stopped. Its methods run tools' code: hold no lock.
pub struct TracedEvent {
    delivery: Delivery,
    domain: Domain,
    /// `None` for a notice.
    origin: Option<Origin>,
}

impl TracedEvent {
    /// A notice that nobody hears. It is large, so hot paths put this in its place and then fill it.
    #[inline(always)]
    pub fn idle(domain: Domain) -> Self {
        Self {
            delivery: Delivery::default(),
            domain,
            origin: None,
        }
    }

    /// Work that carries the id of its origin, or a fresh one if that has none. Tools are asked for
    /// external ids here, with `operation`. Where the phases of the work are different operations,
    /// `audience` is the union of theirs.
    pub fn begin(audience: Audience, operation: Operation, origin: Origin) -> Self {
        let mut event = Self::idle(audience.domain);
        event.begin_in_place(audience, operation, origin);
        event
    }

    /// The same, for an idle event of that domain.
    #[inline(always)]
    pub fn begin_in_place(&mut self, audience: Audience, operation: Operation, origin: Origin) {
        let origin = origin.with_id();
        self.delivery.identity = Identity::of(&origin.scope, origin.thread_id);
        let origin = self.origin.insert(origin);
        if let Some(thread) = thread_for(audience) {
            // A thread's state passes to another when it ends.
            let owner = origin.thread.filter(|owner| owner.id() == origin.thread_id);
            self.delivery.gather(thread, owner, audience, operation);
        }
    }

    /// Something of this thread whose correlation ids are all 0.
    pub fn notice(audience: Audience) -> Self {
        let mut notice = Self::idle(audience.domain);
        notice.admit(audience);
        notice
    }

    /// A notice that carries the external ids which tools have pushed for this thread.
    pub fn notice_with_external_ids(audience: Audience) -> Self {
        let mut notice = Self::idle(audience.domain);
        notice.admit_with_external_ids(audience);
        notice
    }

    /// The same, for an idle event of that domain.
    #[inline(always)]
    pub fn admit_with_external_ids(&mut self, audience: Audience) {
        if let Some(thread) = thread_for(audience) {
            (self.delivery).gather(thread, Some(thread.shared()), audience, 0);
        }
    }

    /// Adds listeners to a notice, and returns those that are new. For replaying it to late tools.
    pub fn admit(&mut self, audience: Audience) -> Audience {
        let newcomers = audience.without(self.audience());
        if let Some(thread) = thread_for(newcomers) {
            self.delivery.gather(thread, None, newcomers, 0);
        }
        newcomers
    }

    #[inline]
    pub fn audience(&self) -> Audience {
        Audience {
            domain: self.domain,
            members: self.delivery.members(),
        }
    }

    #[inline]
    pub fn id(&self) -> u64 {
        self.delivery.identity.id
    }

    /// `None` for a notice.
    pub fn origin(&self) -> Option<&Origin> {
        self.origin.as_ref()
    }

    #[inline]
    pub fn wants_callback(&self, operation: Operation) -> bool {
        self.delivery.roles(operation).has(Roles::CALLBACK)
    }

    #[inline]
    pub fn wants_record(&self, operation: Operation) -> bool {
        self.delivery.roles(operation).has(Roles::RECORD)
    }

    /// Calls each listener that traces `operation` by callback.
    #[inline]
    pub fn callback<P>(
        &mut self,
        operation: Operation,
        phase: rocprofiler_callback_phase_t,
        payload: &mut P,
    ) {
        self.call_back(None, operation, phase, std::ptr::from_mut(payload).cast());
    }

    /// Like [`Self::callback`], for those listeners that are in `audience`.
    #[inline]
    pub fn callback_to<P>(
        &mut self,
        audience: Audience,
        operation: Operation,
        phase: rocprofiler_callback_phase_t,
        payload: &mut P,
    ) {
        self.call_back(
            Some(audience),
            operation,
            phase,
            std::ptr::from_mut(payload).cast(),
        );
    }

    fn call_back(
        &mut self,
        chosen: Option<Audience>,
        operation: Operation,
        phase: rocprofiler_callback_phase_t,
        payload: *mut std::ffi::c_void,
    ) {
        let Some(thread) = Thread::current() else {
            return thread::report_no_state();
        };
        if self.origin.is_none() {
            self.delivery.identity.thread_id = thread.shared().id();
        }
        self.delivery
            .call_back(thread, chosen, operation, phase, payload);
        if phase == ROCPROFILER_CALLBACK_PHASE_ENTER
            && self.origin.is_some()
            && self.delivery.identity.thread_id == thread.shared().id()
        {
            self.delivery.refresh_external_ids(thread.shared());
        }
    }

    /// Gives `make`'s record to each listener that traces `operation` by buffer. Like all of the
    /// ABI's records, it begins with its exact size and then its kind.
    #[inline]
    pub fn record<R: Copy>(&self, operation: Operation, make: impl Fn(Stamp) -> R) {
        let Some(thread) = Thread::current() else {
            thread::report_no_state();
            return self.audience().count_lost(1);
        };
        let thread_id = self
            .origin
            .as_ref()
            .map_or(thread.shared().id(), Origin::thread_id);
        self.delivery.record(
            thread,
            operation,
            Roles::RECORD,
            |stamp| make(Stamp { thread_id, ..stamp }),
            &[(); 0],
        );
    }
}

/// This thread's state. Without one, the event is counted as lost to `audience`.
#[inline(always)]
pub(crate) fn thread_for(audience: Audience) -> Option<&'static Thread> {
    thread_or(|| audience.count_lost(1))
}

#[inline(always)]
pub(crate) fn thread_or(count_lost: impl FnOnce()) -> Option<&'static Thread> {
    Thread::current().or_else(|| {
        thread::report_no_state();
        count_lost();
        None
    })
}
