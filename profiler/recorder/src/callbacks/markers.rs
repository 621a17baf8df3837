//! roctx's pausing and thread names.

use rocscope_abi::sdk::*;
use rocscope_session::TraceKind;

use super::{Event, calls};
use crate::c_text;
use crate::thread::Scribe;

pub type MarkerEvent<'a> = Event<'a, rocprofiler_callback_tracing_marker_api_data_t>;

pub fn pause_or_resume(event: Event<u64>) -> Option<()> {
    let scribe = Scribe::current()?;
    let (recorder, phase, operation) =
        (scribe.recorder, event.record.phase, event.record.operation);
    if recorder.records(TraceKind::Markers) {
        calls::call(event);
    }
    if phase == ROCPROFILER_CALLBACK_PHASE_ENTER {
        let resume = operation == ROCPROFILER_MARKER_CONTROL_API_ID_roctxProfilerResume as i32;
        recorder
            .capture
            .program_asks(recorder, resume, scribe.now());
    }
    Some(())
}

pub fn name(event: MarkerEvent) -> Option<()> {
    if event.record.operation == ROCPROFILER_MARKER_NAME_API_ID_roctxNameOsThread as i32
        && event.record.phase == ROCPROFILER_CALLBACK_PHASE_ENTER
    {
        // SAFETY: these are the arguments of this operation.
        Scribe::current()?
            .name_thread(unsafe { c_text(event.payload.args.roctxNameOsThread.name) });
    }
    Some(())
}
