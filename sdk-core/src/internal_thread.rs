//! Starting threads of our own, which tools may ask to be told about.

use crate::Result;
use crate::foreign::ThreadNotice;
use crate::tool::{self, Tool};
use rocscope_abi::sdk::*;
use rocscope_sync::{Registry, thread};
use std::ffi::CStr;
use std::io;

static WATCHERS: Registry<Watcher, 256> = Registry::new();

struct Watcher {
    tool: Option<&'static Tool>,
    before: ThreadNotice,
    after: ThreadNotice,
}

/// `libraries` is a set of `rocprofiler_runtime_library_t`. Only the SDK itself reports its threads.
pub fn watch(libraries: i32, before: ThreadNotice, after: ThreadNotice) -> Result {
    if libraries & ROCPROFILER_LIBRARY as i32 != 0 {
        let tool = tool::being_configured().ok();
        WATCHERS
            .add(|_| Watcher {
                tool,
                before,
                after,
            })
            .ok_or(ROCPROFILER_STATUS_ERROR_OUT_OF_RESOURCES)?;
    }
    Ok(())
}

/// Starts a detached thread, between the tools' notifications. Hold no lock.
pub fn spawn(name: &'static CStr, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let known = WATCHERS.iter().count();
    let watchers = || {
        WATCHERS
            .iter()
            .take(known)
            .filter(|watcher| watcher.tool.is_none_or(Tool::is_open))
    };
    watchers().for_each(|watcher| watcher.before.call());
    let result = thread::spawn(name, work);
    watchers().for_each(|watcher| watcher.after.call());
    result
}
