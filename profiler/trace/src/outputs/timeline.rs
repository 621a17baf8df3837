//! What the timeline outputs agree on: which track an activity is on, and what to say about it.

use rocscope_format::Role;
use rustc_hash::FxHashSet;

use crate::model::{Activity, Category, Detail, Place, Process, Wait};

/// Whose work a track shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Owner {
    Process,
    Thread(u32),
    Gpu(Place),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Track {
    pub owner: Owner,
    /// The first of the categories that share it.
    pub category: Category,
}

impl Track {
    #[inline]
    pub fn of(activity: &Activity) -> Self {
        let category = match activity.category() {
            Category::Mark => Category::Range,
            Category::Copy | Category::Fill => Category::Kernel,
            category => category,
        };
        let owner = match (activity.place, category) {
            (Some(place), _) => Owner::Gpu(place),
            (None, Category::Window | Category::ProcessRange) => Owner::Process,
            (None, _) => Owner::Thread(activity.thread),
        };
        Self { owner, category }
    }

    /// The thread, if this is one of the tracks whose activities nest like its calls.
    #[inline]
    pub fn call_stack(self) -> Option<u32> {
        match (self.owner, self.category) {
            (Owner::Thread(thread), Category::Range | Category::Runtime | Category::Driver) => {
                Some(thread)
            }
            _ => None,
        }
    }

    /// Tells it from the other tracks of its process or GPU.
    pub fn label(self, process: &Process) -> String {
        let content = match self.category {
            Category::Window => "capture windows",
            Category::ProcessRange | Category::Range | Category::Mark | Category::Projection => {
                "ranges"
            }
            Category::Runtime => "runtime calls",
            Category::Driver => "HSA calls",
            Category::Allocation => "memory",
            Category::Wait => "waits",
            Category::Overhead => "profiler overhead",
            Category::Kernel | Category::Copy | Category::Fill => "work",
            Category::Barrier => "barriers",
        };
        match self.owner {
            Owner::Process => format!("Process: {content}"),
            Owner::Thread(thread) => format!("{}: {content}", process.thread_label(thread)),
            Owner::Gpu(place) => format!("{}: {content}", place.line.label()),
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

#[derive(Clone, Copy)]
pub enum Argument<'a> {
    Number(u64),
    Dimensions([u32; 3]),
    Text(&'a str),
    Flag,
}

/// Gives `visit` what there is to say beyond name and times, under Kineto's names where it has one.
#[inline]
pub fn arguments(
    process: &Process,
    activity: &Activity,
    mut visit: impl FnMut(&'static str, Argument),
) {
    use Argument::{Dimensions, Flag, Number, Text};
    match activity.detail {
        Detail::Call(call) if call.role != Role::Other => {
            if !matches!(call.role, Role::WaitDevice | Role::WaitEvent) {
                visit("hip stream", Number(call.stream));
            }
            if call.bytes > 0 {
                visit("bytes", Number(call.bytes));
            }
        }
        Detail::Kernel(it, kernel) => {
            let blocks = [0, 1, 2].map(|axis| it.grid[axis].div_ceil(it.workgroup[axis].max(1)));
            visit("grid", Dimensions(blocks));
            visit("block", Dimensions(it.workgroup));
            visit(
                "registers per thread",
                Number(kernel.symbol.arch_vgpr_count.into()),
            );
            visit("shared memory", Number(it.group_segment_size.into()));
            visit("scratch", Number(it.private_segment_size.into()));
            visit("queue", Number(it.queue));
            visit("dispatch", Number(it.id));
        }
        Detail::Copy(it) => {
            visit("bytes", Number(it.bytes));
            visit("from", Text(process.agent_label(it.source_agent)));
            visit("to", Text(process.agent_label(it.destination_agent)));
        }
        Detail::Allocation(it) => {
            visit("bytes", Number(it.bytes));
            visit("address", Text(&format!("{:#x}", it.address)));
            visit("agent", Text(process.agent_label(it.agent)));
        }
        Detail::Scratch(it) => visit("bytes", Number(it.bytes)),
        Detail::Projection { busy } => visit("busy ns", Number(busy)),
        Detail::Wait(wait) => {
            visit("waits for", Text(&wait.describe()));
            if let Wait::Event {
                waiter: Some(stream),
                ..
            } = wait
            {
                visit("hip stream", Number(stream));
            }
            if let Wait::Event {
                record: Some(record),
                ..
            } = wait
            {
                visit("wait_on_stream", Number(record.stream));
                visit("wait_on_cuda_event_record_corr_id", Number(record.call));
            }
        }
        _ => {}
    }
    if let Some(delay) = activity.launch_delay() {
        visit("launch delay ns", Number(delay));
    }
    if activity.unfinished {
        visit("unfinished", Flag);
    }
}

/// The id that an arrow's two ends share: from a call to its GPU work, or from an event's record to
/// a wait for it.
#[inline]
pub fn flow(process: &Process, activity: &Activity) -> Option<u64> {
    let call = match activity.detail {
        Detail::Call(call) if activity.launches() || call.role == Role::RecordEvent => call.id,
        Detail::Kernel(..) | Detail::Copy(_) => activity.origin(),
        Detail::Wait(Wait::Event { record, .. }) => record?.call,
        _ => return None,
    };
    (call != 0).then(|| process.unique(call))
}
