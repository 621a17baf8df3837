//! Handing one event to each context that listens to it: the hot path under calls and events.

use crate::correlation::Scope;
use crate::subscriber::{Roles, Subscriber};
use crate::thread::{Shared, Thread};
use crate::{Audience, Operation};
use rocscope_abi::sdk::*;
use rocscope_sync::warn_once;
use smallvec::SmallVec;
use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::ops::BitOr;

/// What the core contributes to a buffer record.
#[derive(Clone, Copy)]
pub struct Stamp {
    pub kind: rocprofiler_buffer_tracing_kind_t,
    pub correlation_id: rocprofiler_correlation_id_t,
    pub thread_id: u64,
}

impl Stamp {
    pub fn async_correlation_id(&self) -> rocprofiler_async_correlation_id_t {
        rocprofiler_async_correlation_id_t {
            internal: self.correlation_id.internal,
            external: self.correlation_id.external,
        }
    }
}

/// What all listeners are told alike.
#[derive(Clone, Copy, Default)]
pub struct Identity {
    pub id: u64,
    pub ancestor: u64,
    pub thread_id: u64,
}

impl Identity {
    #[inline(always)]
    pub(crate) fn of(scope: &Scope, thread_id: u64) -> Self {
        Self {
            id: scope.id,
            ancestor: scope.ancestor,
            thread_id,
        }
    }
}

pub(crate) struct Listener {
    subscriber: &'static Subscriber,
    external_id: u64,
    /// The tool's own word, kept from one callback of the event to the next.
    user_data: rocprofiler_user_data_t,
}

impl Listener {
    /// With the external id of `owner`, if there is one.
    #[inline(always)]
    pub fn new(
        subscriber: &'static Subscriber,
        thread: &Thread,
        owner: Option<&Shared>,
        operation: Operation,
        id: u64,
    ) -> Self {
        let external_id = |owner| subscriber.external_id(thread, owner, operation, id);
        Self {
            subscriber,
            external_id: owner.map_or(0, external_id),
            user_data: rocprofiler_user_data_t::new(0),
        }
    }

    #[inline(always)]
    pub fn call_back(
        &mut self,
        identity: &Identity,
        thread: &Thread,
        operation: Operation,
        phase: rocprofiler_callback_phase_t,
        payload: *mut c_void,
    ) {
        let subscriber = self.subscriber;
        if let Some(callback) = subscriber.callback.get()
            && let Some(_entered) = subscriber.tool.enter(thread)
        {
            let record = rocprofiler_callback_tracing_record_t {
                context_id: subscriber.context_id,
                thread_id: identity.thread_id,
                correlation_id: self.correlation_id(identity),
                kind: subscriber.kinds.callback,
                operation,
                phase,
                payload,
            };
            callback.call(record, &mut self.user_data);
        }
    }

    /// Appends `make`'s record, then `tail`, to its buffer if it has `role`.
    #[inline(always)]
    pub fn record<R: Copy, T: Copy>(
        &self,
        identity: &Identity,
        thread: &Thread,
        operation: Operation,
        role: Roles,
        make: impl Fn(Stamp) -> R,
        tail: &[T],
    ) {
        let subscriber = self.subscriber;
        let (sink, kind) = if role.has(Roles::EXTENDED_RECORD) {
            (&subscriber.extended_buffer, subscriber.kinds.extended)
        } else {
            (&subscriber.buffer, subscriber.kinds.buffer)
        };
        if subscriber.roles(operation).has(role)
            && let Some(buffer) = sink.get()
            && let Some(_entered) = subscriber.tool.enter(thread)
        {
            let stamp = Stamp {
                kind,
                correlation_id: self.correlation_id(identity),
                thread_id: identity.thread_id,
            };
            buffer
                .queue
                .push_with_tail(&thread.writer, make(stamp), tail, buffer);
        }
    }

    #[inline(always)]
    pub fn refresh_external_id(&mut self, owner: &Shared) {
        self.subscriber
            .refresh_external_id(owner, &mut self.external_id);
    }

    #[inline(always)]
    fn correlation_id(&self, identity: &Identity) -> rocprofiler_correlation_id_t {
        let external = rocprofiler_user_data_t::new(self.external_id);
        rocprofiler_correlation_id_t {
            internal: identity.id,
            external,
            ancestor: identity.ancestor,
        }
    }
}

/// Most events have one listener, which gets straight-line code. The others are visited out of line.
#[derive(Default)]
pub(crate) struct Delivery {
    pub identity: Identity,
    first: Option<Listener>,
    /// Emptied by `clear`, so that dropping the usual delivery is one test.
    others: ManuallyDrop<SmallVec<[Listener; 3]>>,
    has_others: bool,
}

impl Drop for Delivery {
    #[inline(always)]
    fn drop(&mut self) {
        self.clear();
    }
}

impl Delivery {
    /// Adds listeners, with the external ids of `owner` if there is one. Returns their roles.
    #[inline(always)]
    pub fn gather(
        &mut self,
        thread: &Thread,
        owner: Option<&Shared>,
        audience: Audience,
        operation: Operation,
    ) -> Roles {
        let (Some(subscriber), true) = (audience.sole_member(), self.first.is_none()) else {
            return self.gather_several(thread, owner, audience, operation);
        };
        self.first = Some(Listener::new(
            subscriber,
            thread,
            owner,
            operation,
            self.identity.id,
        ));
        subscriber.roles(operation)
    }

    #[inline(never)]
    fn gather_several(
        &mut self,
        thread: &Thread,
        owner: Option<&Shared>,
        audience: Audience,
        operation: Operation,
    ) -> Roles {
        for subscriber in audience.subscribers() {
            let listener = Listener::new(subscriber, thread, owner, operation, self.identity.id);
            if self.first.is_none() {
                self.first = Some(listener);
            } else if self.others.try_reserve(1).is_ok() {
                self.others.push(listener);
                self.has_others = true;
            } else {
                warn_once!("out of memory: some events are not traced");
                Audience {
                    members: subscriber.bit,
                    ..audience
                }
                .count_lost(1);
            }
        }
        self.roles(operation)
    }

    #[inline(always)]
    fn for_each(&mut self, visit: impl Fn(&Identity, &mut Listener)) {
        #[cold]
        #[inline(never)]
        fn out_of_line(delivery: &mut Delivery, visit: impl Fn(&Identity, &mut Listener)) {
            let listeners = delivery.first.iter_mut().chain(delivery.others.iter_mut());
            listeners.for_each(|listener| visit(&delivery.identity, listener));
        }

        if self.has_others {
            out_of_line(self, visit);
        } else if let Some(listener) = &mut self.first {
            visit(&self.identity, listener);
        }
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.first = None;
        if self.has_others {
            self.clear_others();
        }
    }

    #[cold]
    #[inline(never)]
    fn clear_others(&mut self) {
        (*self.others, self.has_others) = (SmallVec::new(), false);
    }

    /// The union of what `of` says of each listener's subscriber.
    #[inline(always)]
    fn union<T: Default>(&self, of: impl Fn(&Subscriber) -> T, join: impl Fn(T, T) -> T) -> T {
        let first = (self.first.as_ref()).map_or_else(T::default, |it| of(it.subscriber));
        if !self.has_others {
            return first;
        }
        std::hint::cold_path();
        (self.others.iter()).fold(first, |union, it| join(union, of(it.subscriber)))
    }

    #[inline]
    pub fn members(&self) -> u64 {
        self.union(|subscriber| subscriber.bit, u64::bitor)
    }

    #[inline]
    pub fn roles(&self, operation: Operation) -> Roles {
        self.union(|subscriber| subscriber.roles(operation), Roles::with)
    }

    /// Runs the callbacks of the listeners in `chosen`, or of all.
    #[inline(always)]
    pub fn call_back(
        &mut self,
        thread: &Thread,
        chosen: Option<Audience>,
        operation: Operation,
        phase: rocprofiler_callback_phase_t,
        payload: *mut c_void,
    ) {
        self.for_each(
            #[inline(always)]
            move |identity, listener| {
                let subscriber = listener.subscriber;
                if chosen.is_none_or(|chosen| chosen.members & subscriber.bit != 0)
                    && subscriber.roles(operation).has(Roles::CALLBACK)
                {
                    listener.call_back(identity, thread, operation, phase, payload);
                }
            },
        );
    }

    /// Runs the callbacks of all listeners, of which at least one has a callback.
    #[inline(always)]
    pub fn call_back_all(
        &mut self,
        thread: &Thread,
        operation: Operation,
        phase: rocprofiler_callback_phase_t,
        payload: *mut c_void,
    ) {
        match &mut self.first {
            Some(only) if !self.has_others => {
                only.call_back(&self.identity, thread, operation, phase, payload)
            }
            _ => {
                std::hint::cold_path();
                self.call_back(thread, None, operation, phase, payload)
            }
        }
    }

    #[inline(always)]
    pub fn refresh_external_ids(&mut self, owner: &Shared) {
        self.for_each(
            #[inline(always)]
            move |_, listener| listener.refresh_external_id(owner),
        );
    }

    /// Appends `make`'s record, then `tail`, to the buffer of each listener that has `role`.
    #[inline(always)]
    pub fn record<R: Copy, T: Copy>(
        &self,
        thread: &Thread,
        operation: Operation,
        role: Roles,
        make: impl Fn(Stamp) -> R,
        tail: &[T],
    ) {
        if let Some(listener) = &self.first {
            listener.record(&self.identity, thread, operation, role, &make, tail);
        }
        if self.has_others {
            for listener in self.others.iter() {
                listener.record(&self.identity, thread, operation, role, &make, tail);
            }
        }
    }
}
