//! roctx: ranges and marks, pausing, and thread names.

use rocscope_abi::sdk::*;
use rocscope_format::{Ended, Range, RangeKind};
use rocscope_session::Domain;

use super::{Event, calls};
use crate::c_text;
use crate::store::{Notes, OpenCell};
use crate::thread::Scribe;

type MarkerEvent<'a> = Event<'a, rocprofiler_callback_tracing_marker_api_data_t>;

/// Pushes and pops get code of their own, in which the kind is a constant.
#[inline(always)]
pub fn range(event: MarkerEvent) -> Option<()> {
    #[inline(never)]
    fn other(event: MarkerEvent, kind: RangeKind, ends: bool) -> Option<()> {
        step(event, kind, ends)
    }

    const MARK: i32 = ROCPROFILER_MARKER_CORE_RANGE_API_ID_roctxMarkA as i32;
    const THREAD: i32 = ROCPROFILER_MARKER_CORE_RANGE_API_ID_roctxThreadRangeA as i32;
    const PROCESS: i32 = ROCPROFILER_MARKER_CORE_RANGE_API_ID_roctxProcessRangeA as i32;
    let ends = event.record.phase == ROCPROFILER_CALLBACK_PHASE_EXIT;
    match event.record.operation {
        THREAD => step(event, RangeKind::Thread, ends),
        PROCESS => other(event, RangeKind::Process, ends),
        MARK => other(event, RangeKind::Mark, ends),
        _ => None,
    }
}

#[inline(always)]
fn step(mut event: MarkerEvent, kind: RangeKind, ends: bool) -> Option<()> {
    let scribe = Scribe::current()?;
    if ends {
        end(scribe, kind, event.take_cell(scribe)?);
    } else {
        let cell = begin(scribe, kind, &event);
        event.keep(cell);
    }
    Some(())
}

#[inline(always)]
fn begin(scribe: Scribe, kind: RangeKind, event: &MarkerEvent) -> Option<OpenCell> {
    let (recorder, id) = (scribe.recorder, event.id());
    // SAFETY: all three operations have the message as their one argument.
    let text = unsafe { c_text(event.payload.args.roctxMarkA.message) };
    let recorded = recorder.records(Domain::Markers);
    let watched = kind != RangeKind::Mark && recorder.capture.range_begins(scribe, text, id);
    if recorder.store.existing().is_none() && recorder.capture.is_recording() {
        scribe.create_recording();
    }
    let start = scribe.now();
    let range = Range {
        kind,
        thread: event.thread(),
        id,
        parent: scribe.range_id(),
        text: recorder.fit(text),
        start,
        duration: 0,
    };
    if kind == RangeKind::Mark {
        if recorded && recorder.capture.is_recording() {
            scribe.write(&range, None);
        }
        return None;
    }
    // Kept outside windows too: one that opens later holds the ranges that are open by then.
    let cell = scribe.open(
        &range,
        Notes {
            start,
            id,
            outer: scribe.thread.range.get(),
            watched,
        },
        recorded,
    )?;
    if kind == RangeKind::Thread {
        scribe.thread.range.set(Some(cell));
    }
    if watched {
        recorder.capture.watched_range_began(text, id, start);
    }
    Some(cell)
}

#[inline(always)]
fn end(scribe: Scribe, kind: RangeKind, cell: OpenCell) {
    let (recorder, notes, now) = (scribe.recorder, cell.notes(), scribe.now());
    if kind == RangeKind::Thread {
        scribe.thread.range.set(notes.outer);
    }
    if recorder.records(Domain::Markers) && recorder.capture.met_window_since(notes.start) {
        scribe.write(
            &Ended {
                open: cell.encoded(),
                duration: now.saturating_sub(notes.start),
            },
            Some(cell),
        );
    } else {
        scribe.free(cell);
    }
    if notes.watched {
        recorder
            .capture
            .watched_range_ended(recorder, notes.id, now);
    }
}

pub fn pause_or_resume(event: Event<u64>) -> Option<()> {
    let scribe = Scribe::current()?;
    let (recorder, phase, operation) =
        (scribe.recorder, event.record.phase, event.record.operation);
    if recorder.records(Domain::Markers) {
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
