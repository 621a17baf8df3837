//! The recorder: an ordinary SDK tool that appends what it hears to one file for each process.
//!
//! `callbacks` turns the SDK's events into records, `capture` decides which of them fall inside a
//! window, and `store` keeps them where they outlive the process.

#![cfg_attr(
    not(test),
    deny(clippy::unwrap_used, clippy::expect_used, clippy::panic)
)]

mod attach;
mod callbacks;
mod capture;
mod catalog;
mod kokkos;
mod process;
mod recorder;
mod services;
mod store;
mod thread;

use std::ffi::{CStr, OsStr, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr;

use rocscope_abi::sdk::*;
use rocscope_session::{SESSION_VARIABLE, Session};
use rocscope_sync::{env, fork, warn};

use recorder::Recorder;

/// The bytes of a C string, or none for NULL.
///
/// # Safety
/// `text` is NULL or a C string that lives for `'a`.
unsafe fn c_text<'a>(text: *const c_char) -> &'a [u8] {
    if text.is_null() {
        return &[];
    }
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(text) }.to_bytes()
}

/// # Safety
/// `client` points to the SDK's record of this tool.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprofiler_configure(
    _version: u32,
    _runtime_version: *const c_char,
    _priority: u32,
    client: *mut rocprofiler_client_id_t,
) -> *mut rocprofiler_tool_configure_result_t {
    if env::var(SESSION_VARIABLE).is_none() && env::flag(c"ROCP_TOOL_ATTACH") != Some(true) {
        return ptr::null_mut();
    }
    // SAFETY: the caller's promise.
    unsafe { (*client).name = c"rocscope".as_ptr() };
    Box::into_raw(Box::new(rocprofiler_tool_configure_result_t {
        size: size_of::<rocprofiler_tool_configure_result_t>(),
        initialize: Some(initialize),
        finalize: Some(finalize),
        tool_data: ptr::null_mut(),
    }))
}

fn open_session(folder: &[u8]) -> Option<&'static Session> {
    let folder = Path::new(OsStr::from_bytes(folder));
    match Session::open(folder) {
        Ok(session) => Some(Box::leak(Box::new(session))),
        Err(error) => {
            let (pid, folder) = (std::process::id(), folder.display());
            warn!("process {pid} is not traced: cannot join the session in {folder}: {error}");
            None
        }
    }
}

extern "C-unwind" fn initialize(_: rocprofiler_client_finalize_t, _: *mut c_void) -> c_int {
    fork::protect(after_fork_in_child);
    let Some(folder) = env::var(SESSION_VARIABLE) else {
        attach::wait_for_sessions();
        return 0;
    };
    let Some(session) = open_session(folder.to_bytes()) else {
        return -1;
    };
    services::configure(capture::domains_heard(&session.plan));
    Recorder::start(session, None);
    capture::start_timer_thread();
    0
}

extern "C-unwind" fn finalize(_: *mut c_void) {
    Recorder::finish();
}

extern "C" fn after_fork_in_child() {
    let parents = Recorder::disown();
    if fork::locks_lost() {
        return;
    }
    match parents {
        _ if attach::is_waiting() => attach::wait_again_in_child(),
        Some(parents) => {
            Recorder::start(parents.session, Some(parents));
            capture::start_timer_thread();
        }
        None => {}
    }
}
