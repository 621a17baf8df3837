//! A GPU has one set of counters. This says who may use it, and has the queues do what that user needs.

use rocscope_abi::hsa::rocscope_queue_service_t;
use rocscope_abi::sdk::*;
use rocscope_sdk_core::Result;
use rocscope_sync::Lock;
use std::sync::OnceLock;

static STATE: Lock<State> = Lock::new(State {
    claims: Vec::new(),
    in_flight: 0,
    is_serial: false,
});
static QUEUE_SERVICE: OnceLock<u32> = OnceLock::new();

#[derive(Clone, Copy, PartialEq)]
pub enum Claim {
    /// On every GPU.
    Dispatches,
    Device(u64),
    /// Hardware of its own, beside the counters.
    ThreadTrace(u64),
    /// No hardware, only that every GPU runs one dispatch at a time.
    OneAtATime,
}

impl Claim {
    fn excludes(self, other: Self) -> bool {
        use Claim::*;
        match (self, other) {
            (Dispatches, Dispatches | Device(_)) | (Device(_), Dispatches) => true,
            _ => self == other && self != OneAtATime,
        }
    }
}

struct State {
    /// With the handle of the context.
    claims: Vec<(u64, Claim)>,
    in_flight: u64,
    is_serial: bool,
}

impl State {
    /// Counted dispatches must have the GPU to themselves even if their context has stopped.
    fn apply(&mut self) {
        let is_serial = self.in_flight > 0
            || self
                .claims
                .iter()
                .any(|it| matches!(it.1, Claim::Dispatches | Claim::OneAtATime));
        if std::mem::replace(&mut self.is_serial, is_serial) != is_serial {
            rocscope_gpu::serialize_every_gpu(is_serial);
        }
    }
}

/// Call it while a tool is being configured.
pub fn prepare() -> Result {
    let service = rocscope_queue_service_t {
        size: size_of::<rocscope_queue_service_t>() as u64,
        data: std::ptr::null_mut(),
        max_packets: 3,
        add_packets: Some(crate::add_packets),
        dispatch_completed: None,
        barrier_completed: None,
    };
    // SAFETY: the structure is whole.
    match QUEUE_SERVICE.get_or_init(|| unsafe { rocscope_gpu::add_service(&service) }) {
        0 => Err(ROCPROFILER_STATUS_ERROR_OUT_OF_RESOURCES),
        _ => Ok(()),
    }
}

/// Call it outside any lock, since switching may read the loaded code objects.
pub fn switch_to_last_wish(queue_service: u32, is_wanted: impl Fn() -> bool) {
    let mut applied = None;
    while let wanted = is_wanted()
        && applied.replace(wanted) != Some(wanted)
    {
        rocscope_gpu::switch_service(queue_service, wanted);
    }
}

fn switch_queue_service() {
    if let Some(&id) = QUEUE_SERVICE.get() {
        switch_to_last_wish(id, || {
            let state = STATE.lock();
            state.is_serial || !state.claims.is_empty()
        });
    }
}

pub fn claim(context: rocprofiler_context_id_t, claims: &[Claim]) -> Result {
    {
        let mut state = STATE.lock();
        let collides = |&(owner, held): &(u64, Claim)| {
            owner != context.handle && claims.iter().any(|it| it.excludes(held))
        };
        if state.claims.iter().any(collides) {
            return Err(ROCPROFILER_STATUS_ERROR_CONTEXT_CONFLICT);
        }
        state.claims.retain(|it| it.0 != context.handle);
        state
            .claims
            .extend(claims.iter().map(|&it| (context.handle, it)));
        state.apply();
    }
    switch_queue_service();
    Ok(())
}

pub fn release(context: rocprofiler_context_id_t) {
    let _ = claim(context, &[]);
}

/// A counted dispatch, from its launch until its values have been read.
pub(crate) struct InFlight(());

impl InFlight {
    pub fn new() -> Self {
        Self::change(1);
        Self(())
    }

    fn change(by: i64) {
        let has_switched = {
            let mut state = STATE.lock();
            let was_serial = state.is_serial;
            state.in_flight = state.in_flight.saturating_add_signed(by);
            state.apply();
            was_serial != state.is_serial
        };
        if has_switched {
            switch_queue_service();
        }
    }
}

impl Drop for InFlight {
    fn drop(&mut self) {
        Self::change(-1);
    }
}
