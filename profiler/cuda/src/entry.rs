//! What NVTX, CUDA's driver and libc call to start and end the recording.

#![expect(unsafe_code)]

use std::ffi::c_int;
use std::sync::OnceLock;

use rocscope_lean::objects;
use rocscope_recorder_core::capture;
use rocscope_recorder_core::recorder::{self, Recorder};
use rocscope_recorder_core::source::{EventSource, Listening};
use rocscope_session::{Rank, SESSION_VARIABLE, Session, TraceKind};
use rocscope_sync::memory::WithReserve;
use rocscope_sync::{contain, env, fork, panic};

use crate::{cupti, nvtx, options};

#[global_allocator]
static ALLOCATOR: WithReserve = WithReserve::new();

/// Runs after the program's exit handlers and static destructors, whose ranges are recorded too.
#[used]
#[unsafe(link_section = ".fini_array")]
static FINISH: extern "C" fn() = finish;

struct NvidiaSource;

impl EventSource for NvidiaSource {
    fn want(&self, listening: Listening) -> bool {
        cupti::windows::turn(listening.kinds.overlaps(options::FROM_CUPTI));
        false
    }

    fn drain(&self) {
        cupti::stop();
    }
}

/// Each copy of NVTX in the process calls this, at its first use. An answer of 0 switches that copy off.
///
/// # Safety
/// `export_table` is NVTX's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn InitializeInjectionNvtx2(export_table: nvtx::ExportTable) -> c_int {
    let connect = || {
        // Such a process has its recording from the SDK, and must not appear twice.
        (!objects::any(|object| object.name().starts_with(b"libhsa-runtime64"))).then_some(())?;
        capture::kinds_heard(&session()?.plan)
            .has(TraceKind::Markers)
            .then_some(())?;
        // SAFETY: the caller's promise.
        unsafe { nvtx::connect(export_table) }
    };
    contain(connect).flatten().is_some().into()
}

/// CUDA's driver calls this while it initialises.
#[unsafe(no_mangle)]
pub extern "C" fn InitializeInjection() -> c_int {
    contain(|| {
        if let Some(session) = session() {
            cupti::start(session);
        }
        nvtx::tell_cupti_of_open_ranges();
    });
    1
}

/// Starts the recorder at the first call. `None` if this process is not to be recorded.
fn session() -> Option<&'static Session> {
    static SESSION: OnceLock<Option<&'static Session>> = OnceLock::new();
    *SESSION.get_or_init(|| {
        panic::install_hook();
        let session = recorder::open_session(env::var(SESSION_VARIABLE)?.to_bytes())?;
        let rank = Rank::of_this_process(session.plan.rank_variables.as_ref());
        if rank.is_some_and(|own| !session.plan.selects_rank(own.rank)) {
            return None;
        }
        fork::protect(after_fork_in_child);
        let session: &Session = Box::leak(Box::new(session));
        Recorder::start(&NvidiaSource, session, None)
            .capture
            .start_timer_thread();
        Some(session)
    })
}

extern "C" fn finish() {
    recorder::guarded(Recorder::finish_and_leave);
}

extern "C" fn after_fork_in_child() {
    cupti::disown();
    contain(|| match Recorder::disown() {
        Some(parents) if fork::locks_lost() => parents.count_events_as_lost(),
        Some(parents) => Recorder::start(&NvidiaSource, parents.output.session, Some(parents))
            .capture
            .start_timer_thread(),
        None => {}
    });
}
