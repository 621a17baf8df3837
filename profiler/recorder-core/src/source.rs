//! What a recorder needs from the library that brings it events.

use rocscope_session::{Plan, Session, TraceKind, TraceKinds};

use crate::description::Description;

/// The only sets of kinds that are ever switched on without all the others.
pub const MARKERS: TraceKinds = TraceKinds::of(&[TraceKind::Markers]);
pub const GPU_WORK: TraceKinds = TraceKinds::of(&[TraceKind::Kernels, TraceKind::Copies]);

/// What should be switched on.
#[derive(Clone, Copy, Default)]
pub struct Listening {
    pub kinds: TraceKinds,
    pub barriers: bool,
    pub serialized: bool,
    /// Work that belongs to a window may be running.
    pub window_has_work: bool,
}

pub trait EventSource: Sync {
    /// Adds the names and the devices that open a recording.
    fn describe(&self, _: &Plan, _: &mut Description) {}

    /// Reports what the session asks for and this process cannot give. Runs at the start and the end.
    fn report_unavailable(&self, _: &Session) {}

    /// Says what the next [`Self::apply`] switches on, and returns whether that is a change. Callers
    /// are put in order by a lock.
    fn want(&self, listening: Listening) -> bool;

    /// Runs with no lock held, perhaps on several threads at once.
    fn apply(&self) {}

    /// Delivers the events that it still holds, as the recording is about to end.
    fn drain(&self);
}
