//! What HIP's and HSA's API calls share: a correlation id, and an activity record at the end.

#![forbid(unsafe_code)]

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rocscope_abi::roctracer::activity_record_t;
use rocscope_sync::{PerThread, warn_once};

use crate::domain::ActivityDomain;
use crate::subscriptions::{CALLBACKS, POOLS};
use crate::thread::Thread;

pub struct Call {
    pub correlation_id: u64,
    /// 0 if the call gets no activity record.
    pub begin_ns: u64,
}

#[inline(always)]
pub fn is_traced(domain: ActivityDomain, operation: u32) -> bool {
    CALLBACKS.listener(domain, operation).is_some() || POOLS.listener(domain, operation).is_some()
}

impl Call {
    #[inline]
    pub fn begin(domain: ActivityDomain, operation: u32) -> Option<Self> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let correlation_id = NEXT_ID.fetch_add(1, Relaxed);
        let Some(thread) =
            Thread::current().filter(|thread| thread.calls.push(correlation_id).is_some())
        else {
            warn_once!("roctracer is out of memory, and some calls are not traced");
            return None;
        };
        let begin_ns = POOLS
            .listener(domain, operation)
            .map_or(0, |_| thread.clock.now());
        Some(Self {
            correlation_id,
            begin_ns,
        })
    }

    #[inline]
    pub fn end(&self, domain: ActivityDomain, operation: u32) {
        let Some(thread) = Thread::existing() else {
            return;
        };
        thread.calls.pop();
        if self.begin_ns != 0
            && let Some(pool) = POOLS.listener(domain, operation)
        {
            let mut record = activity_record_t {
                domain: domain as u32,
                op: operation,
                correlation_id: self.correlation_id,
                begin_ns: self.begin_ns,
                end_ns: thread.clock.now(),
                ..Default::default()
            };
            record.source.process_and_thread = thread.process_and_thread.get();
            pool.write_call(thread, record);
        }
    }
}
