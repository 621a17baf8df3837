//! Events with a beginning and an end, which nest on their thread.

use crate::{Payload, new_payload, report};
use rocscope_abi::sdk::*;
use rocscope_sdk_core::{Audience, Domain, Nesting, Operation, TracedCall};
use rocscope_sync::{PerThread, StableArray, ThreadSlot};
use std::cell::{Cell, RefCell};

const IMPLICIT_TASK: Operation = ROCPROFILER_OMPT_ID_implicit_task as Operation;
const SYNC_REGION: Operation = ROCPROFILER_OMPT_ID_sync_region as Operation;
pub const WORK: Operation = ROCPROFILER_OMPT_ID_work as Operation;
/// What shows that shared work is over, where the runtime doesn't say so.
pub const ENDING_WORK: [Operation; 2] = [IMPLICIT_TASK, SYNC_REGION];

/// An operation, and the family of constructs where that matters.
pub type Construct = (Operation, u32);

const SHARED_WORK: Construct = (WORK, ompt_work_workshare);
const BARRIER: Construct = (SYNC_REGION, ompt_sync_region_barrier);
const TEAM_TASK: Construct = (IMPLICIT_TASK, 0);
const INITIAL_TASK: Construct = (IMPLICIT_TASK, ompt_task_initial);

#[derive(Default)]
struct Region {
    construct: Cell<Construct>,
    /// Closed if nobody listened at the beginning. The region is kept all the same, or its end
    /// would be taken for that of one further out.
    call: RefCell<TracedCall>,
    audience: Cell<Option<Audience>>,
    /// The arguments of shared work, whose end we may have to make up.
    work: Cell<Option<OmptWork>>,
}

/// Entries never move, since a tool's callback may use OpenMP itself.
#[derive(Default)]
struct Regions {
    stack: StableArray<Region>,
    depth: Cell<usize>,
}

impl PerThread for Regions {
    rocscope_sync::per_thread!(Regions);

    fn new(_: ThreadSlot) -> Self {
        Self::default()
    }

    fn release(&'static self) {
        self.abandon();
    }
}

/// # Safety
/// `payload` holds the arguments of a callback for the construct that is under way.
pub unsafe fn report(construct: Construct, endpoint: ompt_scope_endpoint_t, payload: &mut Payload) {
    let Some(regions) = Regions::current() else {
        return Audience::of(Domain::Ompt, construct.0)
            .count_lost((endpoint != ompt_scope_end).into());
    };
    // SAFETY: the caller's promise.
    unsafe {
        if endpoint != ompt_scope_end {
            regions.begin(construct, payload);
        }
        if endpoint != ompt_scope_begin {
            regions.end(construct, payload);
        }
    }
}

/// The runtime may name one loop differently at its two ends, so only what we tell apart is kept.
pub fn work_family(kind: ompt_work_t) -> ompt_work_t {
    if [ompt_work_scope, ompt_work_taskloop].contains(&kind) {
        kind
    } else {
        ompt_work_workshare
    }
}

/// Like [`work_family`], for barriers.
pub fn sync_family(kind: ompt_sync_region_t) -> ompt_sync_region_t {
    if [ompt_sync_region_taskwait, ompt_sync_region_taskgroup].contains(&kind) {
        kind
    } else {
        ompt_sync_region_barrier
    }
}

impl Regions {
    fn innermost(&self) -> Option<&Region> {
        self.stack.get(self.depth.get().checked_sub(1)?)
    }

    /// # Safety
    /// As for [`report`].
    unsafe fn begin(&self, construct: Construct, payload: &mut Payload) {
        // Neither may stand directly inside shared work.
        if [SHARED_WORK, BARRIER].contains(&construct)
            && self
                .innermost()
                .is_some_and(|it| it.construct.get() == SHARED_WORK)
        {
            self.end_unreported();
        }
        let audience = Audience::of(Domain::Ompt, construct.0);
        let Some(region) = self.stack.get(self.depth.get()) else {
            return audience.count_lost(1);
        };
        self.depth.update(|depth| depth + 1);
        region.construct.set(construct);
        region
            .audience
            .set((!audience.is_empty()).then_some(audience));
        // SAFETY: a payload starts as zeros, and any bits make these arguments.
        let work = unsafe { payload.args.work };
        region.work.set((construct == SHARED_WORK).then_some(work));
        if let (false, Ok(mut call)) = (audience.is_empty(), region.call.try_borrow_mut()) {
            // The initial task outlasts whatever call happened to start the runtime.
            let nesting = if construct == INITIAL_TASK {
                Nesting::Detached
            } else {
                Nesting::Call
            };
            call.enter_as(nesting, audience, construct.0, payload);
        }
    }

    /// # Safety
    /// As for [`report`].
    unsafe fn end(&self, construct: Construct, payload: &mut Payload) {
        let mut open = (0..self.depth.get())
            .rev()
            .filter_map(|index| Some((index, self.stack.get(index)?.construct.get())));
        // It isn't in this task if it began on another thread, or before its callback was registered.
        let nearest = open.find(|&(_, open)| {
            open == construct || (open == TEAM_TASK && construct != INITIAL_TASK)
        });
        let Some((index, _)) = nearest.filter(|&(_, open)| open == construct) else {
            return;
        };
        while self.depth.get() > index + 1 {
            self.end_unreported();
        }
        // SAFETY: the caller's promise.
        unsafe { self.pop(Some(payload)) };
    }

    /// Ends the innermost region, although the runtime hasn't. It reports no end for a cancelled
    /// loop, or for a `single` from GCC. Any other was left by an untied task, which may be gone.
    fn end_unreported(&self) {
        let work = self.innermost().and_then(|region| region.work.get());
        let mut payload = work.map(|work| {
            let mut payload = new_payload();
            payload.args.work = OmptWork {
                endpoint: ompt_scope_end,
                ..work
            };
            payload
        });
        // SAFETY: the task and the team of shared work outlast whatever follows it.
        unsafe { self.pop(payload.as_mut()) };
    }

    /// Without a payload, the region is counted as lost.
    ///
    /// # Safety
    /// `payload` holds valid arguments for the innermost region.
    unsafe fn pop(&self, payload: Option<&mut Payload>) {
        let Some(region) = self.innermost() else {
            return;
        };
        let depth = self.depth.get();
        if let (Some(audience), Ok(mut call)) =
            (region.audience.take(), region.call.try_borrow_mut())
        {
            if let Some(payload) = payload {
                let (operation, _) = region.construct.get();
                let arguments = payload.args;
                call.exit_without_record(payload);
                // SAFETY: the caller's promise.
                let details = unsafe { report::details(operation, &arguments) };
                call.record(|stamp| report::record(stamp, operation, call.times(), details));
            } else {
                audience.count_lost(1);
            }
            call.close();
        }
        self.depth.set(depth - 1);
    }

    /// Forgets the regions, which will never end on this thread or in this process.
    fn abandon(&self) {
        for region in (0..self.depth.take()).map_while(|index| self.stack.get(index)) {
            if let Ok(mut call) = region.call.try_borrow_mut() {
                call.abandon();
            }
        }
    }
}

pub fn forked() {
    Regions::pool().forget_other_threads();
    Regions::existing().inspect(|regions| regions.abandon());
}
