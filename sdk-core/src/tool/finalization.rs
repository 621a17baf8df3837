//! Ending tools, when they ask for it or when the process exits.

use super::{Stage, TOOLS, Tool};
use crate::service::{self, Finalizing};
use crate::{buffer, thread};
use rocscope_abi::sdk::rocprofiler_client_id_t;
use rocscope_sync::{Notifier, contain, env, exit, locking_is_safe, warn};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

static EXITING: AtomicBool = AtomicBool::new(false);
static TOOL_ENDED: Notifier = Notifier::new();

pub fn is_exiting() -> bool {
    EXITING.load(SeqCst)
}

/// -1 while a tool is being finalised, 1 once all have been, and otherwise 0.
pub fn finalization_status() -> i32 {
    let any_at = |stages| TOOLS.iter().any(|tool| tool.is_at(stages));
    if any_at(&[Stage::Draining, Stage::Finalizing]) {
        -1
    } else {
        (!any_at(&[Stage::Configuring, Stage::Running, Stage::Drained])
            && (is_exiting() || any_at(&[Stage::Finalized])))
        .into()
    }
}

/// Puts finalisation ahead of the destructors of all that tools and runtimes have constructed so far.
pub fn finalize_before_later_destructors() {
    if TOOLS.iter().any(Tool::is_running) {
        exit::before_destructors(finalize_at_exit);
    }
}

extern "C-unwind" fn finalize_at_exit() {
    contain(finalize_all);
}

/// For the tools that `start` adds. rocmProfileData starts this way in its library's constructor,
/// and its destructor fails if it has been finalised.
pub(super) fn finalize_late(start: impl FnOnce()) {
    extern "C-unwind" fn finalize_drained() {
        finalize_at_exit();
        contain(|| {
            TOOLS
                .iter()
                .for_each(|tool| tool.finalize_from(Stage::Drained))
        });
    }

    let earlier = TOOLS.iter().count();
    exit::in_order(finalize_drained);
    start();
    for tool in TOOLS.iter().skip(earlier) {
        tool.finalizes_late.store(true, SeqCst);
    }
}

fn finalize_all() {
    // After `vfork` or a raw `clone`, the tools and their records are the parent's.
    if u64::from(std::process::id()) != thread::main_id() || EXITING.swap(true, SeqCst) {
        return;
    }
    if !locking_is_safe() {
        if TOOLS.iter().any(Tool::is_running) {
            warn!(
                "exit was called from a signal handler that interrupted tracing: tools are not finalised"
            );
        }
        return;
    }
    let ending: Vec<_> = TOOLS.iter().filter(|tool| tool.begin_draining()).collect();
    service::each(|service| service.finish(Finalizing(None)));
    ending.iter().for_each(|tool| tool.close());
    ending.iter().for_each(|tool| tool.end());

    let own_id = rocscope_sync::thread::id();
    let ending_elsewhere = |tool: &Tool| {
        tool.is_at(&[Stage::Draining, Stage::Finalizing])
            && tool.finalizing_thread.load(SeqCst) != own_id
    };
    TOOL_ENDED.wait_for(env::wait_limit(), || !TOOLS.iter().any(ending_elsewhere));
}

/// The function that a tool's `initialize` is given.
pub(super) extern "C-unwind" fn finalize_on_request(id: rocprofiler_client_id_t) {
    let Some(tool) = TOOLS.iter().find(|tool| tool.handle() == id.handle) else {
        return;
    };
    tool.finalize_wanted.store(true, SeqCst);
    super::serve_requests();
}

pub(super) fn finalize_those_that_asked() {
    for tool in TOOLS
        .iter()
        .filter(|tool| tool.finalize_wanted.load(SeqCst))
    {
        tool.finalize_from(Stage::Drained);
        if tool.begin_draining() {
            service::each(|service| service.finish(Finalizing(Some(tool))));
            tool.close();
            tool.end();
            service::subscriptions_changed();
        }
    }
}

impl Tool {
    fn begin_draining(&self) -> bool {
        let is_ours = self.advance(Stage::Running, Stage::Draining);
        if is_ours {
            self.finalizing_thread
                .store(rocscope_sync::thread::id(), SeqCst);
        }
        is_ours
    }

    fn finalize_from(&self, stage: Stage) {
        if self.advance(stage, Stage::Finalizing) {
            self.finalize.get().inspect(|finalize| finalize.call());
            self.advance(Stage::Finalizing, Stage::Finalized);
        }
    }

    fn end(&self) {
        // After a panic here, the tool should still get to write out what it has.
        let callbacks_returned = contain(|| self.wait_for_callbacks()).unwrap_or(true);
        if contain(|| buffer::drain(self)).unwrap_or(true) && callbacks_returned {
            if self.finalizes_late.load(SeqCst) && !self.finalize_wanted.load(SeqCst) {
                self.advance(Stage::Draining, Stage::Drained);
            } else {
                self.finalize_from(Stage::Draining);
            }
        } else {
            // Its `finalize` would most likely wait for the same thing, for ever.
            self.leave_out();
            warn!(
                "a callback of the tool in {} has not returned, so the tool is not finalised",
                self.path()
            );
        }
        buffer::report_losses(self);
        TOOL_ENDED.notify_all();
    }
}
