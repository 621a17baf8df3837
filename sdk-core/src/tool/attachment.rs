//! Tools that join a running process for a while. Between attachments they stay initialised.

use super::{TOOLS, Tool, discovery, is_exiting};
use crate::service::{self, Finalizing};
use crate::thread::Thread;
use crate::{Result, buffer, context};
use rocscope_abi::sdk::*;
use rocscope_sync::{PerThread, warn};
use std::ffi::CStr;
use std::sync::atomic::Ordering::SeqCst;

/// Loads the tool in a library and initialises it, unless that has happened.
pub fn load(path: &CStr) -> Result {
    let configure = discovery::open(path).map_err(|problem| {
        warn!("{} cannot be attached: {problem}", path.to_string_lossy());
        ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT
    })?;
    super::force_configure(configure)?;
    TOOLS
        .iter()
        .any(|tool| tool.configure.address() == configure.address() && tool.is_running())
        .then_some(())
        .ok_or(ROCPROFILER_STATUS_ERROR_NOT_AVAILABLE)
}

/// Begins an attachment of each tool that has one and isn't attached.
pub fn attach() -> Result {
    each_attachable(|tool| {
        if tool.is_attached.swap(true, SeqCst) {
            return Ok(());
        }
        let mut contexts: Vec<_> = context::of_tool(tool).map(|it| it.id()).collect();
        let attachment = tool.attachment.get();
        let failure = attachment.map_or(0, |it| it.attach(detach_on_request, &mut contexts));
        if failure == 0 {
            return Ok(());
        }
        tool.is_attached.store(false, SeqCst);
        tool.stop_contexts();
        warn!(
            "the tool in {} failed to attach (it returned {failure})",
            tool.path()
        );
        Err(ROCPROFILER_STATUS_ERROR)
    })
}

pub fn detach() -> Result {
    each_attachable(|tool| {
        tool.detach();
        Ok(())
    })
}

/// One tool's failure doesn't keep `work` from the others.
fn each_attachable(work: impl Fn(&'static Tool) -> Result) -> Result {
    if is_exiting() {
        return Err(ROCPROFILER_STATUS_ERROR_FINALIZED);
    }
    let outcomes: Vec<_> = TOOLS
        .iter()
        .filter(|tool| tool.is_running() && tool.attachment.get().is_some())
        .filter_map(|tool| tool.unless_finalized(|| work(tool)))
        .collect();
    if outcomes.is_empty() {
        return Err(ROCPROFILER_STATUS_ERROR_NOT_IMPLEMENTED);
    }
    outcomes.into_iter().collect()
}

/// The function that a tool's `tool_attach` is given.
extern "C-unwind" fn detach_on_request(id: rocprofiler_client_id_t) {
    if let Some(tool) = TOOLS.iter().find(|tool| tool.handle() == id.handle) {
        tool.detach_wanted.store(true, SeqCst);
        super::serve_requests();
    }
}

pub(super) fn detach_those_that_asked() {
    let asked = |tool: &&Tool| tool.detach_wanted.swap(false, SeqCst);
    for tool in TOOLS.iter().filter(asked) {
        tool.unless_finalized(|| tool.detach());
    }
}

impl Tool {
    /// Finalisation on another thread waits for `work`.
    fn unless_finalized<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        let _entered = self.enter(Thread::current()?)?;
        Some(work())
    }

    fn stop_contexts(&self) {
        context::of_tool(self).for_each(|context| _ = context.stop());
    }

    /// The tool has every record of the attachment before it hears of its end.
    fn detach(&'static self) {
        if !self.is_attached.swap(false, SeqCst) {
            return;
        }
        self.stop_contexts();
        service::each(|service| service.wait_for_work(Finalizing(Some(self))));
        buffer::of_tool(self).for_each(|buffer| _ = buffer.flush());
        self.attachment.get().inspect(|it| it.detach());
    }
}
