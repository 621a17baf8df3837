//! Ranges and marks.

use std::hint::cold_path;

use rocscope_format::{Range, RangeKind, Record};
use rocscope_session::TraceKind;

use crate::event::SourceEvent;
use crate::output::TEXT_THAT_ALWAYS_FITS;
use crate::recorder::{ThreadRecorder, guarded};
use crate::store::{CellSlot, Notes, OpenCell};

/// Begins a range of this thread, which [`pop`] will name by `key`. That is not 0.
///
/// Nearly every push takes the first way, which calls nothing that can fail and so needs no guard.
#[inline(always)]
pub fn push(id: u64, key: u64, text: &[u8]) {
    if text.len() <= TEXT_THAT_ALWAYS_FITS
        && let Some(recorder) = ThreadRecorder::for_plain_range()
        && let (range, notes) = beginning_now(recorder, RangeKind::Thread, id, text)
        && let Some(cell) = recorder
            .writer
            .try_open_step(&range, Notes { key, ..notes }, true)
    {
        return recorder.thread().ranges.push(cell);
    }
    push_guarded(id, key, text);
}

/// Ends that range if it is open, and returns the id of the thread's innermost one.
#[inline(always)]
pub fn pop(key: u64) -> u64 {
    if let Some(recorder) = ThreadRecorder::for_plain_range()
        && let (ranges, now) = (&recorder.thread().ranges, recorder.now())
        && let Some(cell) = ranges.pop_if(|top| {
            let notes = top.notes();
            notes.key == key && recorder.capture().met_window_since(notes.start)
        })
    {
        // It is of this thread's clock, which never runs backwards.
        let start = cell.notes().start;
        match recorder
            .writer
            .try_end::<Range, _>(cell, start, now.wrapping_sub(start))
        {
            Ok(()) => return ranges.innermost(),
            Err(cell) => ranges.push(cell),
        }
    }
    pop_guarded(key)
}

#[cold]
#[inline(never)]
fn push_guarded(id: u64, key: u64, text: &[u8]) {
    guarded(|| {
        let recorder = ThreadRecorder::for_new_event()?;
        let cell = begin(recorder, RangeKind::Thread, id, key, text)?;
        recorder.thread().ranges.push(cell);
        Some(())
    });
}

#[cold]
#[inline(never)]
fn pop_guarded(key: u64) -> u64 {
    let mut innermost = 0;
    guarded(|| {
        let recorder = ThreadRecorder::current()?;
        let ranges = &recorder.thread().ranges;
        let mut cell = ranges.remove(key);
        if let Some(mark) = cell.take_if(|cell| cell.notes().is_mark) {
            recorder.writer.free(mark);
            cell = ranges.remove(key);
        }
        innermost = ranges.innermost();
        cell.map(|cell| end(recorder, cell))
    });
    innermost
}

#[inline(never)]
pub fn start(event: SourceEvent, mut slot: CellSlot, text: &[u8]) -> Option<()> {
    slot.put(begin(
        ThreadRecorder::for_new_event()?,
        RangeKind::Process,
        event.id,
        0,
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
    let (mark, _) = beginning_now(recorder, RangeKind::Mark, event.id, output.fit(text));
    if output.records(TraceKind::Markers) && recorder.capture().is_recording() {
        recorder.write_step(&mark);
    }
    // It names kernels until the next mark, or the end of the range around it.
    if recorder.plan().label_kernels && !text.is_empty() {
        if let Some(earlier) = ranges.pop_if(|top| top.notes().is_mark) {
            recorder.writer.free(earlier);
        }
        let notes = Notes {
            id: mark.parent,
            key: ranges.innermost_key(),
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
    id: u64,
    text: &[u8],
) -> (Range<'_>, Notes) {
    let (thread, start) = (recorder.thread(), recorder.now());
    let range = Range {
        kind,
        thread: thread.id.get(),
        id,
        parent: thread.ranges.innermost(),
        text,
        start,
        duration: 0,
    };
    (
        range,
        Notes {
            start,
            id,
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
    id: u64,
    key: u64,
    text: &[u8],
) -> Option<OpenCell> {
    let (output, capture) = (recorder.output(), recorder.capture());
    let watched = capture.range_begins(recorder.writer, text, id);
    create_recording_early(recorder);
    let (range, notes) = beginning_now(recorder, kind, id, output.fit(text));
    // Kept outside windows too: one that opens later holds the ranges that are open by then.
    let is_visible = output.records(TraceKind::Markers);
    let cell = recorder.writer.open_step(
        &range,
        Notes {
            key,
            watched,
            ..notes
        },
        is_visible,
    )?;
    if watched {
        cold_path();
        capture.watched_range_began(text, id, range.start);
    }
    Some(cell)
}

#[inline(never)]
fn end(recorder: ThreadRecorder, cell: OpenCell) {
    let (capture, notes, now) = (recorder.capture(), cell.notes(), recorder.now());
    let duration = now.saturating_sub(notes.start);
    if !recorder.output().records(TraceKind::Markers) || !capture.met_window_since(notes.start) {
        recorder.writer.free(cell);
    } else if let Err(cell) = recorder
        .writer
        .try_end::<Range, _>(cell, notes.start, duration)
    {
        if let Some(Record::Range(open)) = cell.record() {
            recorder.write(&Range { duration, ..open });
        }
        recorder.writer.free(cell);
    }
    if notes.watched {
        cold_path();
        capture.watched_range_ended(notes.id, now);
    }
}
