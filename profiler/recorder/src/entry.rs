//! What the SDK and libc call to start and end the tool.

#![expect(unsafe_code)]

use std::ffi::{c_char, c_int, c_void};
use std::ptr;

use rocscope_abi::sdk::*;
use rocscope_session::{Rank, SESSION_VARIABLE, Trigger};
use rocscope_sync::memory::WithReserve;
use rocscope_sync::{contain, env, fork, panic};

use crate::recorder::{self, Recorder};
use crate::source::SdkSource;
use crate::{attach, availability, callbacks, capture};

#[global_allocator]
static ALLOCATOR: WithReserve = WithReserve::new();

/// # Safety
/// `client` points to the SDK's record of this tool.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprofiler_configure(
    _version: u32,
    _runtime_version: *const c_char,
    _priority: u32,
    client: *mut rocprofiler_client_id_t,
) -> *mut rocprofiler_tool_configure_result_t {
    static mut TOOL: rocprofiler_tool_configure_result_t = rocprofiler_tool_configure_result_t {
        size: size_of::<rocprofiler_tool_configure_result_t>(),
        initialize: Some(initialize),
        finalize: Some(finalize),
        tool_data: ptr::null_mut(),
    };
    if env::var(SESSION_VARIABLE).is_none() && env::flag(c"ROCP_TOOL_ATTACH") != Some(true) {
        return ptr::null_mut();
    }
    // SAFETY: the caller's promise.
    unsafe { (*client).name = c"rocscope".as_ptr() };
    &raw mut TOOL
}

extern "C-unwind" fn initialize(_: rocprofiler_client_finalize_t, _: *mut c_void) -> c_int {
    panic::install_hook();
    contain(start).flatten().map_or(-1, |()| 0)
}

/// `None` if this process is not to be recorded.
fn start() -> Option<()> {
    fork::protect(after_fork_in_child);
    let Some(folder) = env::var(SESSION_VARIABLE) else {
        attach::wait_for_sessions();
        return Some(());
    };
    let session = recorder::open_session(folder.to_bytes())?;
    let rank = Rank::of_this_process(session.plan.rank_variables.as_ref());
    if rank.is_some_and(|own| !session.plan.selects_rank(own.rank)) {
        return None;
    }
    let plan = &session.plan;
    crate::pc_sampling::prepare(&session);
    if plan.counters.is_some() {
        crate::counters::subscribe();
        crate::counters::prepare(&session);
    }
    crate::thread_trace::prepare(&session);
    let is_counted = matches!(plan.trigger, Trigger::Counted(_));
    for refusal in callbacks::subscribe(
        capture::kinds_heard(plan),
        &plan.openmp_operations,
        is_counted,
    ) {
        availability::report_refusal(&session, refusal);
    }
    Recorder::start(&SdkSource, Box::leak(Box::new(session)), None)
        .capture
        .start_timer_thread();
    Some(())
}

extern "C-unwind" fn finalize(_: *mut c_void) {
    recorder::guarded(Recorder::finish_and_leave);
}

extern "C" fn after_fork_in_child() {
    contain(|| match Recorder::disown() {
        Some(parents) if fork::locks_lost() => parents.count_events_as_lost(),
        _ if fork::locks_lost() => {}
        _ if attach::is_waiting() => attach::wait_again_in_child(),
        Some(parents) => {
            crate::pc_sampling::forked();
            let recorder = Recorder::start(&SdkSource, parents.output.session, Some(parents));
            recorder.capture.start_timer_thread();
        }
        None => {}
    });
}
