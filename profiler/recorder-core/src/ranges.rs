//! Ranges and marks.

use std::hint::cold_path;

use rocscope_format::{Ended, OpenRange, Range, RangeKind};
use rocscope_session::TraceKind;

use crate::event::SourceEvent;
use crate::output::TEXT_THAT_ALWAYS_FITS;
use crate::recorder::ThreadRecorder;
use crate::store::{CellSlot, Notes, OpenCell};

pub fn push(event: SourceEvent, text: &[u8]) -> Option<()> {
    push_quickly(event, text).or_else(|| push_slowly(event, text))
}

pub fn pop(event: SourceEvent) -> Option<()> {
    pop_quickly(event).or_else(|| pop_slowly(event.id))
}

/// What nearly all pushes need. It changes nothing if it gives up, and calls nothing that can fail.
#[inline(always)]
pub fn push_quickly(event: SourceEvent, text: &[u8]) -> Option<()> {
    let recorder = ThreadRecorder::existing()
        .filter(|it| it.recorder.has_plain_ranges && text.len() <= TEXT_THAT_ALWAYS_FITS)?;
    let (range, notes) = beginning_now(recorder, RangeKind::Thread, event, text);
    let notes = Notes {
        is_fixed: true,
        ..notes
    };
    let cell = recorder
        .writer
        .try_open(&OpenRange::new(range)?, notes, true)?;
    recorder.thread().ranges.push(cell);
    Some(())
}

/// The same for a pop.
#[inline(always)]
pub fn pop_quickly(event: SourceEvent) -> Option<()> {
    let recorder = ThreadRecorder::existing()?;
    let (ranges, now) = (&recorder.thread().ranges, recorder.now());
    let cell = ranges.pop_if(|top| {
        let notes = top.notes();
        notes.id == event.id && notes.is_fixed && recorder.capture().met_window_since(notes.start)
    })?;
    let notes = cell.notes();
    let is_written = OpenRange::text_in(cell.encoded()).is_some_and(
        #[inline(always)]
        |text| {
            let range = Range {
                kind: RangeKind::Thread,
                thread: event.thread,
                id: notes.id,
                parent: notes.parent,
                text,
                start: notes.start,
                duration: now.saturating_sub(notes.start),
            };
            recorder.writer.try_write(
                #[inline(always)]
                |events| events.try_write_range(range),
            )
        },
    );
    if is_written {
        recorder.writer.free(cell);
    } else {
        cold_path();
        ranges.push(cell);
    }
    is_written.then_some(())
}

#[inline(never)]
fn push_slowly(event: SourceEvent, text: &[u8]) -> Option<()> {
    let recorder = ThreadRecorder::for_new_event()?;
    let cell = begin(recorder, RangeKind::Thread, event, text)?;
    recorder.thread().ranges.push(cell);
    Some(())
}

#[inline(never)]
fn pop_slowly(id: u64) -> Option<()> {
    let recorder = ThreadRecorder::current()?;
    let ranges = &recorder.thread().ranges;
    let mut cell = ranges.remove(id)?;
    if cell.notes().is_mark {
        recorder.writer.free(cell);
        cell = ranges.remove(id)?;
    }
    end(recorder, cell);
    Some(())
}

#[inline(never)]
pub fn start(event: SourceEvent, mut slot: CellSlot, text: &[u8]) -> Option<()> {
    slot.put(begin(
        ThreadRecorder::for_new_event()?,
        RangeKind::Process,
        event,
        text,
    ));
    Some(())
}

#[inline(never)]
pub fn stop(mut slot: CellSlot) -> Option<()> {
    let recorder = ThreadRecorder::current()?;
    end(recorder, slot.take(recorder.output().store.generation)?);
    Some(())
}

#[inline(never)]
pub fn mark(event: SourceEvent, text: &[u8]) -> Option<()> {
    let recorder = ThreadRecorder::for_new_event()?;
    let (output, ranges) = (recorder.output(), &recorder.thread().ranges);
    create_recording_early(recorder);
    let (mark, _) = beginning_now(recorder, RangeKind::Mark, event, output.fit(text));
    if output.records(TraceKind::Markers) && recorder.capture().is_recording() {
        recorder.write(&mark);
    }
    // It names kernels until the next mark, or the end of the range around it.
    if recorder.plan().label_kernels && !text.is_empty() {
        if let Some(earlier) = ranges.pop_if(|top| top.notes().is_mark) {
            recorder.writer.free(earlier);
        }
        let notes = Notes {
            id: mark.parent,
            is_mark: true,
            ..Notes::default()
        };
        ranges.push(recorder.writer.open(&mark, notes, false)?);
    }
    Some(())
}

#[inline(always)]
fn beginning_now(
    recorder: ThreadRecorder,
    kind: RangeKind,
    event: SourceEvent,
    text: &[u8],
) -> (Range<'_>, Notes) {
    let (start, id, parent) = (
        recorder.now(),
        event.id,
        recorder.thread().ranges.innermost(),
    );
    let range = Range {
        kind,
        thread: event.thread,
        id,
        parent,
        text,
        start,
        duration: 0,
    };
    (
        range,
        Notes {
            start,
            id,
            parent,
            ..Notes::default()
        },
    )
}

/// So that the first range does not include the time that this takes.
fn create_recording_early(recorder: ThreadRecorder) {
    if recorder.output().store.existing().is_none() && recorder.capture().is_recording() {
        recorder.writer.create_recording();
    }
}

#[inline(always)]
fn begin(
    recorder: ThreadRecorder,
    kind: RangeKind,
    event: SourceEvent,
    text: &[u8],
) -> Option<OpenCell> {
    let (output, capture) = (recorder.output(), recorder.capture());
    let watched = capture.range_begins(recorder.writer, text, event.id);
    create_recording_early(recorder);
    let (range, notes) = beginning_now(recorder, kind, event, output.fit(text));
    // Kept outside windows too: one that opens later holds the ranges that are open by then.
    let is_visible = output.records(TraceKind::Markers);
    let cell = recorder
        .writer
        .open(&range, Notes { watched, ..notes }, is_visible)?;
    if watched {
        cold_path();
        capture.watched_range_began(text, event.id, range.start);
    }
    Some(cell)
}

#[inline(never)]
fn end(recorder: ThreadRecorder, cell: OpenCell) {
    let (capture, notes, now) = (recorder.capture(), cell.notes(), recorder.now());
    if recorder.output().records(TraceKind::Markers) && capture.met_window_since(notes.start) {
        let (open, duration) = (cell.encoded(), now.saturating_sub(notes.start));
        recorder.write(&Ended { open, duration });
    }
    recorder.writer.free(cell);
    if notes.watched {
        cold_path();
        capture.watched_range_ended(notes.id, now);
    }
}
