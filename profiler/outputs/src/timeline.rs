//! What the timeline outputs agree on: which track an activity is on, and which arrows it has.

use rocscope_model::{Activity, Detail, Place, Process, Role, TrackKind, Wait};
use rustc_hash::FxHashSet;

/// Whose work a track shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Owner {
    Process,
    Thread(u32),
    Gpu(Place),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Track {
    pub owner: Owner,
    pub kind: TrackKind,
}

impl Track {
    #[inline(always)]
    pub fn of(process: &Process, activity: &Activity) -> Self {
        use TrackKind::*;
        let kind = activity.kind().info().track;
        let owner = match kind {
            Windows | ProcessRanges | DriverEvents => Owner::Process,
            Ranges | Calls | DriverCalls | OpenMp | Graphs | Memory | Waits | Overhead => {
                Owner::Thread(activity.thread)
            }
            Projections | Work | Barriers => {
                Owner::Gpu(process.place(activity).unwrap_or_default())
            }
        };
        Self { owner, kind }
    }

    /// The thread, if this is one of the tracks whose activities nest like its calls.
    #[inline]
    pub fn call_stack(self) -> Option<u32> {
        match (self.owner, self.kind) {
            (
                Owner::Thread(thread),
                TrackKind::Ranges | TrackKind::Calls | TrackKind::DriverCalls,
            ) => Some(thread),
            _ => None,
        }
    }

    /// Tells it from the other tracks of its process or GPU.
    pub fn label(self, process: &Process) -> String {
        let content = self.kind.label();
        match self.owner {
            Owner::Process => format!("Process: {content}"),
            Owner::Thread(thread) => format!("{}: {content}", process.thread_label(thread)),
            Owner::Gpu(place) => format!("{}: {content}", place.label()),
        }
    }
}

/// Gives out process ids for a viewer, which would take equal ones of two hosts for one process.
#[derive(Default)]
pub struct Pids {
    taken: FxHashSet<u32>,
    substitutes: u32,
}

impl Pids {
    /// Linux has no larger pid.
    const PID_MAX: u32 = 1 << 22;

    pub fn claim(&mut self, wanted: u32) -> u32 {
        if wanted < Self::PID_MAX && self.taken.insert(wanted) {
            return wanted;
        }
        self.substitutes += 1;
        Self::PID_MAX + self.substitutes
    }
}

/// The id that an arrow's two ends share: from a call to its GPU work, or from an event's record to
/// a wait for it.
#[inline]
pub fn flow(process: &Process, activity: &Activity) -> Option<u64> {
    let call = if let Detail::Call(call) = activity.detail {
        (call.role.launches() || call.role == Role::RecordEvent).then_some(activity.correlation)?
    } else if let Detail::Wait(Wait::Event { record, .. }) = activity.detail {
        record.as_ref()?.call
    } else {
        activity.work().map(|_| activity.origin())?
    };
    (call != 0).then(|| process.unique(call))
}

/// What a timeline says if the recorder could not store everything.
pub fn loss_notice(process: &Process) -> Option<String> {
    let lost = process.lost_events();
    (lost > 0).then(|| format!("{lost} events were lost while recording"))
}
