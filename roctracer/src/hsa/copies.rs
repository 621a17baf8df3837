//! HSA_OPS: asynchronous copies, with the times that the copy engine gives.

use rocscope_abi::roctracer::*;
use rocscope_hsa::copy::{CopyRequest, Observer};
use rocscope_hsa::{HsaRuntime, Interval, Relay, Signal};
use rocscope_sync::PerThread;

use crate::domain::ActivityDomain::HsaOps;
use crate::pool::Pool;
use crate::subscriptions::POOLS;
use crate::thread::Thread;

pub struct Copy(Relay);

fn pool() -> Option<&'static Pool> {
    POOLS.listener(HsaOps, HSA_OP_ID_COPY)
}

impl Observer for Copy {
    fn runtime() -> Option<&'static HsaRuntime> {
        super::tables::runtime()
    }

    fn is_watching() -> bool {
        pool().is_some()
    }

    fn begin(transfers: &[CopyRequest], signal: Signal, count: i64) -> Option<(Self, Signal)> {
        let correlation_id = Thread::existing()
            .and_then(|thread| thread.calls.top())
            .unwrap_or(0);
        let bytes = transfers.iter().map(|transfer| transfer.bytes).sum();
        let finished = move |_, times: Option<Interval>| {
            let (Some(pool), Some(times)) = (pool(), times) else {
                return Self::unreadable(1);
            };
            let record = activity_record_t {
                domain: ACTIVITY_DOMAIN_HSA_OPS,
                op: HSA_OP_ID_COPY,
                correlation_id,
                begin_ns: times.start,
                end_ns: times.end,
                detail: RecordDetail { bytes },
                ..Default::default()
            };
            pool.write_work(record, None);
        };
        let Some(relay) = Relay::new(Self::runtime()?, signal, count, finished) else {
            Self::unreadable(1);
            return None;
        };
        let ours = relay.signal();
        Some((Self(relay), ours))
    }

    fn submitted(self, accepted: bool) {
        if accepted {
            self.0.accepted();
        }
    }

    fn unreadable(operations: usize) {
        pool().inspect(|pool| pool.count_lost(operations as u64));
    }
}
