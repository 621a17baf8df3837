//! Switches the recorder's contexts in the SDK, so that only what a window needs is traced.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};

use rocscope_recorder_core::source::Listening;
use rocscope_session::{TraceKind, TraceKinds};

use crate::pc_sampling;
use crate::sdk::contexts::{Buffer, Context};
use crate::sdk::queues;

const SAMPLING: u64 = 1 << 61;
const BARRIERS: u64 = 1 << 62;
const SERIALIZED: u64 = 1 << 63;

#[derive(Default)]
pub struct Switches {
    /// Each context, with the kinds that need it.
    pub contexts: Vec<(TraceKinds, Context)>,
    pub driver_events: Option<Buffer>,
}

impl Switches {
    pub fn add(&mut self, kinds: TraceKinds, context: Context) {
        match self
            .contexts
            .iter_mut()
            .find(|(_, known)| *known == context)
        {
            Some((needing, _)) => needing.0 |= kinds.0,
            None => self.contexts.push((kinds, context)),
        }
    }
}

static SWITCHES: OnceLock<Switches> = OnceLock::new();
static WANTED: AtomicU64 = AtomicU64::new(0);
static HAS_SERIALIZED: AtomicBool = AtomicBool::new(false);

pub fn install(switches: Switches) {
    SWITCHES.get_or_init(|| switches);
}

/// Says what the next [`apply`] switches on, and returns whether that is a change. Callers are put in
/// order by a lock, which must not be held while the SDK is called.
pub fn want(listening: Listening) -> bool {
    let wanted = listening.kinds.0
        | (u64::from(listening.window_has_work && pc_sampling::is_prepared()) * SAMPLING)
        | (u64::from(listening.barriers) * BARRIERS)
        | (u64::from(listening.serialized) * SERIALIZED);
    WANTED.swap(wanted, SeqCst) != wanted
}

/// Several threads may be here at once. Each looks again when it is done, so the last wish holds.
pub fn apply() {
    let Some(switches) = SWITCHES.get() else {
        return;
    };
    let mut applied = None;
    while let wanted = WANTED.load(SeqCst)
        && applied.replace(wanted) != Some(wanted)
    {
        // Every dispatch that is heard of is serialised: this goes on first, and off last.
        let serialized = wanted & SERIALIZED != 0;
        if serialized {
            HAS_SERIALIZED.store(true, SeqCst);
            queues::serialize(true);
        }
        crate::counters::switch(TraceKinds(wanted).has(TraceKind::Kernels));
        for &(kinds, context) in &switches.contexts {
            context.switch(kinds.overlaps(TraceKinds(wanted)));
        }
        pc_sampling::switch(wanted & SAMPLING != 0);
        queues::switch_barriers(wanted & BARRIERS != 0);
        // Another tool may have asked for it, and is not to be overruled by one that never did.
        if !serialized && HAS_SERIALIZED.load(SeqCst) {
            queues::serialize(false);
        }
    }
}

pub fn flush_driver_events() {
    SWITCHES
        .get()
        .and_then(|it| it.driver_events)
        .inspect(|buffer| buffer.flush());
}
