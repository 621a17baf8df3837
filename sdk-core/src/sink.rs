//! The direct line to rocscope's recorder: see [`Sink`].

use crate::{Audience, Domain};
use once_cell::race::OnceRef;
use rocscope_abi::bridge::Sink;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed, Ordering::SeqCst};

static SINK: OnceRef<Sink> = OnceRef::new();
/// For each domain, the subscriber that the sink stands for.
static MEMBERS: [AtomicU64; Domain::ALL.len()] = [const { AtomicU64::new(0) }; _];
static IDS_RETIRE: AtomicBool = AtomicBool::new(false);

pub extern "C" fn set(sink: &'static Sink) {
    if SINK.set(sink).is_err() {
        return;
    }
    let callbacks = &sink.stands_for;
    for (domain, callback) in [
        (Domain::MarkerCoreRangeApi, callbacks.ranges),
        (Domain::HipRuntimeApi, callbacks.hip_calls),
        (Domain::HipStream, callbacks.streams),
        (Domain::KernelDispatch, callbacks.dispatches),
    ] {
        let address = callback.map(|it| it as usize);
        let own = Audience::matching(domain, |subscriber| {
            (subscriber.callback.get()).is_some_and(|it| Some(it.address()) == address)
        });
        domain.pick(&MEMBERS).store(own.members, SeqCst);
    }
    if IDS_RETIRE.load(SeqCst) {
        leave_all_to_callbacks();
    }
}

/// The sink's events have an id and nothing else, so that can't retire.
pub(crate) fn leave_all_to_callbacks() {
    IDS_RETIRE.store(true, SeqCst);
    MEMBERS.iter().for_each(|members| members.store(0, SeqCst));
}

#[inline(always)]
pub fn get() -> Option<&'static Sink> {
    SINK.get()
}

/// Whether the sink stands for all of `listeners`, who are somebody.
#[inline(always)]
pub fn is_all_of(listeners: Audience) -> bool {
    listeners.members == listeners.domain.pick(&MEMBERS).load(Relaxed)
}
