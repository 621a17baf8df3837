//! Handing one event to each context that listens to it: the hot path under calls and events.

use crate::subscriber::{Roles, Subscriber};
use crate::thread::{Shared, Thread};
use crate::{Audience, Operation};
use rocscope_abi::sdk::*;
use rocscope_base::warn_once;
use smallvec::SmallVec;
use std::ffi::c_void;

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

struct Listener {
    subscriber: &'static Subscriber,
    external_id: u64,
    /// The tool's own word, kept from one callback of the event to the next.
    user_data: rocprofiler_user_data_t,
}

#[derive(Default)]
pub(crate) struct Delivery {
    pub id: u64,
    pub ancestor: u64,
    pub thread_id: u64,
    listeners: SmallVec<[Listener; 4]>,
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
        let mut roles = Roles::default();
        for subscriber in audience.subscribers() {
            if self.listeners.len() == self.listeners.capacity() && !self.grow(subscriber) {
                continue;
            }
            let external_id = owner.map_or(0, |owner| {
                subscriber.external_id(thread, owner, operation, self.id)
            });
            self.listeners.push(Listener {
                subscriber,
                external_id,
                user_data: rocprofiler_user_data_t::new(0),
            });
            roles = roles.with(subscriber.roles(operation));
        }
        roles
    }

    #[cold]
    fn grow(&mut self, subscriber: &Subscriber) -> bool {
        let grown = self.listeners.try_reserve(1).is_ok();
        if !grown {
            warn_once!("out of memory: some events are not traced");
            Audience {
                domain: subscriber.domain,
                members: subscriber.bit,
            }
            .count_lost(1);
        }
        grown
    }

    pub fn clear(&mut self) {
        self.listeners.clear();
    }

    pub fn members(&self) -> u64 {
        self.listeners
            .iter()
            .fold(0, |members, listener| members | listener.subscriber.bit)
    }

    pub fn roles(&self, operation: Operation) -> Roles {
        self.listeners
            .iter()
            .fold(Roles::default(), |roles, listener| {
                roles.with(listener.subscriber.roles(operation))
            })
    }

    /// Runs the callbacks of those listeners whose bit is in `members`.
    #[inline(always)]
    pub fn call_back(
        &mut self,
        thread: &Thread,
        members: u64,
        operation: Operation,
        phase: rocprofiler_callback_phase_t,
        payload: *mut c_void,
    ) {
        for listener in &mut self.listeners {
            let subscriber = listener.subscriber;
            if subscriber.bit & members != 0
                && subscriber.roles(operation).has(Roles::CALLBACK)
                && let Some(callback) = subscriber.callback.get()
                && let Some(_visit) = subscriber.tool.visit(thread)
            {
                let record = rocprofiler_callback_tracing_record_t {
                    context_id: subscriber.context.id(),
                    thread_id: self.thread_id,
                    correlation_id: rocprofiler_correlation_id_t {
                        internal: self.id,
                        external: rocprofiler_user_data_t::new(listener.external_id),
                        ancestor: self.ancestor,
                    },
                    kind: subscriber.kinds.callback,
                    operation,
                    phase,
                    payload,
                };
                callback.call(record, &mut listener.user_data);
            }
        }
    }

    #[inline(always)]
    pub fn refresh_external_ids(&mut self, owner: &Shared) {
        for listener in &mut self.listeners {
            if let Some(id) = listener.subscriber.refreshed_external_id(owner) {
                listener.external_id = id;
            }
        }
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
        for listener in &self.listeners {
            let subscriber = listener.subscriber;
            let (sink, kind) = if role.has(Roles::EXTENDED_RECORD) {
                (&subscriber.extended_buffer, subscriber.kinds.extended)
            } else {
                (&subscriber.buffer, subscriber.kinds.buffer)
            };
            if subscriber.roles(operation).has(role)
                && let Some(&buffer) = sink.get()
                && let Some(_visit) = subscriber.tool.visit(thread)
            {
                let correlation_id = rocprofiler_correlation_id_t {
                    internal: self.id,
                    external: rocprofiler_user_data_t::new(listener.external_id),
                    ancestor: self.ancestor,
                };
                let record = make(Stamp {
                    kind,
                    correlation_id,
                    thread_id: self.thread_id,
                });
                buffer
                    .queue
                    .push_with_tail(&thread.slot, record, tail, buffer);
            }
        }
    }
}
