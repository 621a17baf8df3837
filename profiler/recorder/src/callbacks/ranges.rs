//! roctx's ranges and marks.

use std::hint::cold_path;

use rocscope_abi::sdk::*;
use rocscope_format::{Ended, OpenRange, Range, RangeKind};
use rocscope_session::TraceKind;

use super::markers::MarkerEvent;
use crate::c_text;
use crate::recorder::TEXT_THAT_ALWAYS_FITS;
use crate::store::{Notes, OpenCell};
use crate::thread::Scribe;

const MARK: i32 = ROCPROFILER_MARKER_CORE_RANGE_API_ID_roctxMarkA as i32;
const THREAD: i32 = ROCPROFILER_MARKER_CORE_RANGE_API_ID_roctxThreadRangeA as i32;
const PROCESS: i32 = ROCPROFILER_MARKER_CORE_RANGE_API_ID_roctxProcessRangeA as i32;

/// Most events are pushes and pops that meet nothing unusual. Those take a shorter way, and
/// [`any_range`] starts again with any that it gives up on.
#[inline(always)]
pub fn range(mut event: MarkerEvent) -> Option<()> {
    let done = match (event.record.operation, event.record.phase) {
        (THREAD, ROCPROFILER_CALLBACK_PHASE_EXIT) => try_pop(&mut event),
        (THREAD, _) => try_push(&mut event),
        _ => None,
    };
    match done {
        None => any_range(&mut { event }),
        done => done,
    }
}

#[inline(always)]
fn try_push(event: &mut MarkerEvent) -> Option<()> {
    let text = Some(message(event)).filter(|text| text.len() <= TEXT_THAT_ALWAYS_FITS)?;
    let scribe = Scribe::settled().filter(|scribe| scribe.recorder.has_plain_ranges)?;
    let (range, notes) = beginning_now(scribe, RangeKind::Thread, event, text);
    let notes = Notes {
        is_fixed: true,
        ..notes
    };
    let cell = scribe.try_open(&OpenRange::new(range)?, notes, true)?;
    scribe.thread.range.set(Some(cell));
    event.keep(Some(cell));
    Some(())
}

#[inline(always)]
fn try_pop(event: &mut MarkerEvent) -> Option<()> {
    let scribe = Scribe::settled()?;
    let cell =
        (scribe.thread.range.get()).filter(|&cell| event.keeps(cell) && cell.notes().is_fixed)?;
    if !scribe.recorder.capture.met_window_since(cell.notes().start) {
        return None;
    }
    let (now, notes) = (scribe.now(), cell.notes());
    let range = Range {
        kind: RangeKind::Thread,
        thread: event.thread(),
        id: notes.id,
        parent: notes.parent,
        text: OpenRange::text_in(cell.encoded())?,
        start: notes.start,
        duration: now.saturating_sub(notes.start),
    };
    // First, as a signal handler may take the cell once it is free. `end` does not mind.
    scribe.thread.range.set(notes.outer);
    scribe.try_write(
        #[inline(always)]
        |events| events.try_write_range(range),
        Some(cell),
    )?;
    event.keep(None);
    Some(())
}

#[inline(never)]
fn any_range(event: &mut MarkerEvent) -> Option<()> {
    let kind = match event.record.operation {
        THREAD => RangeKind::Thread,
        PROCESS => RangeKind::Process,
        MARK => RangeKind::Mark,
        _ => return None,
    };
    let scribe = Scribe::current()?;
    if event.record.phase == ROCPROFILER_CALLBACK_PHASE_EXIT {
        end(scribe, kind, event.take_cell(scribe)?);
    } else {
        let cell = begin(scribe, kind, event);
        event.keep(cell);
    }
    Some(())
}

#[inline(always)]
fn message<'a>(event: &MarkerEvent<'a>) -> &'a [u8] {
    // SAFETY: all three operations have the message as their one argument.
    unsafe { c_text(event.payload.args.roctxMarkA.message) }
}

#[inline(always)]
fn beginning_now<'a>(
    scribe: Scribe,
    kind: RangeKind,
    event: &MarkerEvent,
    text: &'a [u8],
) -> (Range<'a>, Notes) {
    let (start, id) = (scribe.now(), event.id());
    let range = Range {
        kind,
        thread: event.thread(),
        id,
        parent: scribe.range_id(),
        text,
        start,
        duration: 0,
    };
    let notes = Notes {
        start,
        id,
        parent: range.parent,
        outer: scribe.thread.range.get(),
        ..Notes::default()
    };
    (range, notes)
}

#[inline(always)]
fn begin(scribe: Scribe, kind: RangeKind, event: &MarkerEvent) -> Option<OpenCell> {
    let (recorder, id, text) = (scribe.recorder, event.id(), message(event));
    let recorded = recorder.records(TraceKind::Markers);
    let watched = kind != RangeKind::Mark && recorder.capture.range_begins(scribe, text, id);
    if recorder.store.existing().is_none() && recorder.capture.is_recording() {
        scribe.create_recording();
    }
    let (range, notes) = beginning_now(scribe, kind, event, recorder.fit(text));
    if kind == RangeKind::Mark {
        if recorded && recorder.capture.is_recording() {
            scribe.write(&range, None);
        }
        return None;
    }
    // Kept outside windows too: one that opens later holds the ranges that are open by then.
    let cell = scribe.open(&range, Notes { watched, ..notes }, recorded)?;
    if kind == RangeKind::Thread {
        scribe.thread.range.set(Some(cell));
    }
    if watched {
        cold_path();
        recorder.capture.watched_range_began(text, id, range.start);
    }
    Some(cell)
}

#[inline(always)]
fn end(scribe: Scribe, kind: RangeKind, cell: OpenCell) {
    let (recorder, notes, now) = (scribe.recorder, cell.notes(), scribe.now());
    if kind == RangeKind::Thread {
        scribe.leave_range(cell);
    }
    if recorder.records(TraceKind::Markers) && recorder.capture.met_window_since(notes.start) {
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
        cold_path();
        recorder
            .capture
            .watched_range_ended(recorder, notes.id, now);
    }
}
