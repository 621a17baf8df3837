//! Lets another service follow each dispatch into the GPU's ring, for data that hardware labels with
//! a packet's place. That service must also have a queue service switched on.

use crate::completion::{Finished, Subject, Work};
use crate::dispatch::Packet;
use crate::session::HsaSession;
use rocscope_hsa::{Interval, Ring};
use rocscope_sdk_core::{Origin, now};
use std::sync::OnceLock;

/// `placed` and `ended` run under a queue's locks.
pub trait DispatchObserver: Sync {
    /// Comes after the ENQUEUE callbacks.
    fn launched(&self, dispatch_id: u64, origin: Origin);

    /// The GPU is about to see it.
    fn placed(&self, dispatch_id: u64, doorbell: u32, slot: u32);

    /// With the times that ROCr gave, or the present if it is lost.
    fn ended(&self, dispatch_id: u64, times: Interval);

    /// A call of `hsa_shut_down` is about to begin, and may be the last.
    fn hsa_may_end(&self);

    /// That call was not the last.
    fn hsa_goes_on(&self);
}

pub static OBSERVER: OnceLock<&'static dyn DispatchObserver> = OnceLock::new();

pub(crate) fn launched(dispatch: &Packet) {
    if let Some(observer) = OBSERVER.get()
        && let Some(origin) = dispatch.event.as_ref().and_then(|it| it.origin())
    {
        observer.launched(dispatch.dispatch_id, origin.clone());
    }
}

#[inline(never)]
pub(crate) fn placed(dispatch_id: u64, ring: &Ring, slot: usize) {
    if let Some(observer) = OBSERVER.get()
        && let Some(doorbell) =
            HsaSession::current().and_then(|it| it.runtime.doorbell_number(ring))
    {
        observer.placed(dispatch_id, doorbell as u32, slot as u32);
    }
}

#[inline]
pub(crate) fn measured(batch: &[Finished]) {
    if OBSERVER.get().is_some() {
        for (work, times) in batch {
            times.inspect(|&times| ended(work, times)).ok();
        }
    }
}

pub(crate) fn lost(work: &Work) {
    let now = now();
    ended(
        work,
        Interval {
            start: now,
            end: now,
        },
    );
}

#[inline(never)]
fn ended(work: &Work, times: Interval) {
    if let (Some(observer), Subject::Packet(packet)) = (OBSERVER.get(), &work.subject) {
        observer.ended(packet.dispatch_id, times);
    }
}

pub(crate) fn hsa_may_end() {
    OBSERVER.get().inspect(|it| it.hsa_may_end());
}

pub(crate) fn hsa_goes_on() {
    OBSERVER.get().inspect(|it| it.hsa_goes_on());
}
