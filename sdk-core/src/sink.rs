//! The direct line to rocscope's recorder: see [`Sink`].

use crate::{Audience, Domain};
use once_cell::race::OnceRef;
use rocscope_abi::bridge::Sink;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed, Ordering::SeqCst};

/// In the order of [`Sink::callbacks`].
const DOMAINS: [Domain; 4] = [
    Domain::MarkerCoreRangeApi,
    Domain::HipRuntimeApi,
    Domain::HipStream,
    Domain::KernelDispatch,
];

static SINK: OnceRef<Sink> = OnceRef::new();
/// For each domain, the subscriber that the sink stands for.
static MEMBERS: [AtomicU64; Domain::ALL.len()] = [const { AtomicU64::new(0) }; _];
static IDS_RETIRE: AtomicBool = AtomicBool::new(false);

pub extern "C" fn set(sink: &'static Sink) {
    if SINK.set(sink).is_err() {
        return;
    }
    for (domain, callback) in DOMAINS.into_iter().zip(sink.callbacks) {
        let address = callback.map(|it| it as usize);
        let own = Audience::matching(domain, |subscriber| {
            (subscriber.callback.get()).is_some_and(|it| Some(it.address()) == address)
        });
        domain.pick(&MEMBERS).store(own.members, SeqCst);
    }
    if IDS_RETIRE.load(SeqCst) {
        leave_ranges_to_callbacks();
    }
}

/// The sink's ranges have an id and nothing else, so that can't retire.
pub(crate) fn leave_ranges_to_callbacks() {
    IDS_RETIRE.store(true, SeqCst);
    Domain::MarkerCoreRangeApi.pick(&MEMBERS).store(0, SeqCst);
}

#[inline(always)]
pub fn get() -> Option<&'static Sink> {
    SINK.get()
}

#[inline(always)]
pub fn audience(domain: Domain) -> Audience {
    let members = domain.pick(&MEMBERS).load(Relaxed);
    Audience { domain, members }
}

/// Whether the sink stands for all of `listeners`, who are somebody.
#[inline(always)]
pub fn is_all_of(listeners: Audience) -> bool {
    listeners == audience(listeners.domain)
}
