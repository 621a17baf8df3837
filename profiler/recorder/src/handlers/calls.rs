//! Operations that begin and end on one thread. `start` is the word that the SDK keeps for each.

use rocscope_abi::functions::rccl;
use rocscope_format::{Allocation, Call, DriverEvent, LossCause, Scratch};
use rocscope_session::TraceKind;

use super::event::{Moment, SourceEvent};
use crate::recorder::{self, ThreadRecorder};
use crate::sdk::arguments::Arguments;
use crate::store::{CellSlot, Notes};

/// Keeps the time at the beginning. At the end, gives the start and the duration if they touch a window.
#[inline(always)]
pub fn timed(event: SourceEvent, start: &mut u64) -> Option<(ThreadRecorder, u64, u64)> {
    timed_and(ThreadRecorder::for_event(event)?, event, start, |_| {})
}

/// `note` is given the time at the beginning, and 0 at the end.
#[inline(always)]
fn timed_and(
    recorder: ThreadRecorder,
    event: SourceEvent,
    start: &mut u64,
    note: impl FnOnce(u64),
) -> Option<(ThreadRecorder, u64, u64)> {
    if event.moment == Moment::Begin {
        *start = recorder.now();
        note(*start);
        return None;
    }
    note(0);
    let now = recorder.now();
    let start = if event.moment == Moment::End {
        *start
    } else {
        now
    };
    (start != 0 && recorder.capture().met_window_since(start)).then_some((
        recorder,
        start,
        now.saturating_sub(start),
    ))
}

/// The record of a call, without its times.
#[inline(always)]
fn describe(event: SourceEvent, recorder: ThreadRecorder) -> Call<'static> {
    Call {
        kind: event.kind,
        operation: event.operation,
        thread: event.thread,
        id: event.id,
        ancestor: event.ancestor,
        range: recorder.thread().ranges.innermost(),
        ..Call::default()
    }
}

/// A call that is recorded only once it has returned.
#[inline(always)]
pub fn call<'a>(
    recorder: ThreadRecorder,
    event: SourceEvent,
    start: &mut u64,
    arguments: impl FnOnce() -> Arguments<'a>,
) -> Option<()> {
    let note = |time| recorder.thread().call_start.set(time);
    let (_, start, duration) = timed_and(recorder, event, start, note)?;
    let call = Call {
        start,
        duration,
        ..describe(event, recorder)
    };
    arguments().complete(
        call,
        #[inline(always)]
        |call| recorder.write_step(call),
    );
    Some(())
}

/// A call that stays in view while it runs, since it may explain a hang.
#[inline(always)]
pub fn blocking_call(
    recorder: ThreadRecorder,
    event: SourceEvent,
    mut slot: CellSlot,
    arguments: Arguments,
    add_details: impl FnOnce(&mut Call),
) -> Option<()> {
    let (now, mut call) = (recorder.now(), describe(event, recorder));
    add_details(&mut call);
    if event.moment != Moment::End {
        call.start = now;
        recorder.thread().call_start.set(now);
        slot.put(arguments.complete(
            call,
            #[inline(always)]
            |call| {
                let notes = Notes {
                    start: call.start,
                    ..Notes::default()
                };
                recorder.writer.open_step(call, notes, true)
            },
        ));
        return Some(());
    }
    recorder.thread().call_start.set(0);
    let cell = slot.take(recorder.output().store.generation)?;
    call.start = cell.notes().start;
    if recorder.capture().met_window_since(call.start) {
        call.duration = now.saturating_sub(call.start);
        arguments.complete(
            call,
            #[inline(always)]
            |call| recorder.write_step(call),
        );
    }
    recorder.writer.free(cell);
    Some(())
}

pub fn rccl_call(event: SourceEvent, slot: CellSlot, arguments: Arguments) -> Option<()> {
    const NCCL_IN_PROGRESS: u8 = 7;
    let recorder = ThreadRecorder::for_event(event)?;
    let collectives = &recorder.thread().collectives;
    if event.moment == Moment::End {
        let has_failed = !matches!(arguments.result().first(), Some(0 | &NCCL_IN_PROGRESS));
        collectives.call_ends(event.id, has_failed);
    } else {
        let stream = || {
            let function = rccl::TABLE.functions.get(event.operation as usize)?;
            arguments.word_at(function.argument(c"stream")?.offset)
        };
        collectives.call_begins(event.operation, event.id, stream());
    }
    blocking_call(recorder, event, slot, arguments, |_| {})
}

/// `roctxProfilerResume` or `roctxProfilerPause`, which act whether or not markers are traced.
pub fn pause_or_resume(event: SourceEvent, start: &mut u64, resume: bool) -> Option<()> {
    let recorder = ThreadRecorder::current()?;
    if recorder.output().records(TraceKind::Markers) {
        call(recorder, event, start, Arguments::default);
    }
    if event.moment == Moment::Begin {
        recorder.capture().program_asks(resume, recorder.now());
    }
    Some(())
}

/// `roctxGetThreadId`. Markers may be heard only for the sake of a trigger or of kernels' names.
#[inline(never)]
pub fn other_marker_call(event: SourceEvent, start: &mut u64) -> Option<()> {
    let recorder =
        ThreadRecorder::current().filter(|it| it.output().records(TraceKind::Markers))?;
    call(recorder, event, start, Arguments::default)
}

pub fn name_thread(name: &[u8]) -> Option<()> {
    ThreadRecorder::current().map(|recorder| recorder.writer.name_thread(name))
}

/// `known` has what the payload says.
pub fn allocation(event: SourceEvent, start: &mut u64, known: Allocation) -> Option<()> {
    let (recorder, start, duration) = timed(event, start)?;
    recorder.write(&Allocation {
        operation: event.operation,
        thread: event.thread,
        call: event.id,
        stream: recorder.thread().stream.get(),
        start,
        duration,
        ..known
    });
    Some(())
}

/// `known` has what the payload says.
pub fn scratch(event: SourceEvent, start: &mut u64, known: Scratch) -> Option<()> {
    let (recorder, start, duration) = timed(event, start)?;
    recorder.write(&Scratch {
        operation: event.operation,
        thread: event.thread,
        call: event.id,
        start,
        duration,
        ..known
    });
    Some(())
}

/// These come late, from a buffer that is filled outside windows too.
pub fn driver_event(kind: TraceKind, event: DriverEvent) -> Option<()> {
    let recorder =
        ThreadRecorder::for_new_event().filter(|it| it.capture().met_window_since(event.start))?;
    if recorder.output().records(kind) {
        recorder.write(&event);
    }
    if event.count > 0 {
        recorder::count_lost(event.count, LossCause::Driver);
    }
    Some(())
}
