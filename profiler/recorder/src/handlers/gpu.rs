//! Work that a GPU does later.

use rocscope_abi::sdk::*;
use rocscope_format::{Barrier, Dispatch, MemoryCopy, Record};

use super::event::SourceEvent;
use crate::blit::Transfer;
use crate::counters;
use crate::recorder::{ThreadRecorder, is_permanent};
use crate::sdk::queues;
use crate::store::{CellSlot, Notes, OpenCell};
use crate::thread::GraphProgress;

/// The graph whose launch the thread is in and the place of its next piece of work, or zeros.
fn next_graph_node(recorder: ThreadRecorder) -> (u64, u64) {
    let progress = &recorder.thread().graph;
    let launch = progress.get();
    let nodes = launch.nodes + u64::from(launch.graph != 0);
    progress.set(GraphProgress { nodes, ..launch });
    (launch.graph, launch.nodes)
}

/// The HIP call that asked for the work.
fn launching_call(event: SourceEvent, recorder: ThreadRecorder) -> u64 {
    let thread = recorder.thread();
    // With `AMD_DIRECT_DISPATCH=0` a thread of HIP's submits it, and the event has that call's id.
    if event.thread == thread.id.get() {
        thread.hip_call.get()
    } else {
        event.id
    }
}

#[inline(always)]
fn keep_open(recorder: ThreadRecorder, mut slot: CellSlot, cell: Option<OpenCell>) {
    match &cell {
        Some(cell) => recorder.writer.prepare_next_like(cell),
        None => recorder.capture().work_finished(),
    }
    slot.put(cell);
}

/// `known` has what the payload says. `transfer` is asked only of a dispatch that is recorded,
/// and is told which agents are hosts.
#[inline(always)]
pub fn dispatch_begins(
    event: SourceEvent,
    slot: CellSlot,
    known: Dispatch,
    transfer: impl FnOnce(&dyn Fn(u64) -> bool) -> Option<Transfer>,
) -> Option<()> {
    let recorder = ThreadRecorder::for_new_event()?;
    let (thread, enqueued) = (recorder.thread(), recorder.now());
    let (graph, graph_node) = next_graph_node(recorder);
    if graph != 0 && is_permanent() {
        super::hip::count_dispatch(known.agent);
    }
    recorder
        .capture()
        .admit_dispatch(known.kernel, enqueued)
        .then_some(())?;
    counters::note_recorded(known.id);
    crate::thread_trace::note_recorded(known.id, known.kernel);
    crate::pc_sampling::note_recorded(known.id);
    let mut dispatch = Dispatch {
        thread: event.thread,
        call: event.id,
        range: thread.ranges.innermost(),
        stream: thread.stream.get(),
        enqueued,
        launch: launching_call(event, recorder),
        collective: thread.collectives.of_kernel(),
        graph,
        graph_node,
        ..known
    };
    let is_host = |agent| agent != 0 && !recorder.output().description.is_gpu(agent);
    if let Some(transfer) = transfer(&is_host) {
        dispatch.bytes = transfer.bytes;
        if let Some(addresses) = transfer.addresses {
            (
                [dispatch.source_agent, dispatch.destination_agent],
                dispatch.direction,
            ) = ends_of(recorder, dispatch.agent, addresses);
        }
    }
    thread.ranges.with_top(|top| {
        let label = top
            .filter(|_| recorder.plan().label_kernels)
            .map_or(&[][..], text_of);
        let dispatch = Dispatch { label, ..dispatch };
        keep_open(
            recorder,
            slot,
            recorder.writer.open_step(&dispatch, Notes::default(), true),
        );
    });
    Some(())
}

#[inline(never)]
fn text_of(range: &OpenCell) -> &[u8] {
    match range.record() {
        Some(Record::Range(range)) => range.text,
        _ => &[],
    }
}

/// The source, the destination and the direction of a copy that a kernel on `gpu` makes.
#[cold]
fn ends_of(recorder: ThreadRecorder, gpu: u64, addresses: [Option<u64>; 2]) -> ([u64; 2], u32) {
    let agents = addresses.map(|address| address.map_or(gpu, queues::memory_owner));
    let direction = match agents.map(|agent| recorder.output().description.is_gpu(agent)) {
        _ if agents.contains(&0) => ROCPROFILER_MEMORY_COPY_NONE,
        [false, false] => ROCPROFILER_MEMORY_COPY_HOST_TO_HOST,
        [false, true] => ROCPROFILER_MEMORY_COPY_HOST_TO_DEVICE,
        [true, false] => ROCPROFILER_MEMORY_COPY_DEVICE_TO_HOST,
        [true, true] => ROCPROFILER_MEMORY_COPY_DEVICE_TO_DEVICE,
    };
    (agents, direction as u32)
}

/// `known` has what the payload says.
pub fn copy_begins(event: SourceEvent, slot: CellSlot, known: MemoryCopy) -> Option<()> {
    let recorder = ThreadRecorder::for_new_event()?;
    let (thread, (graph, graph_node)) = (recorder.thread(), next_graph_node(recorder));
    recorder.capture().admit_work().then_some(())?;
    let copy = MemoryCopy {
        operation: event.operation,
        thread: event.thread,
        call: event.id,
        range: thread.ranges.innermost(),
        stream: thread.stream.get(),
        enqueued: recorder.now(),
        launch: launching_call(event, recorder),
        graph,
        graph_node,
        ..known
    };
    keep_open(
        recorder,
        slot,
        recorder.writer.open(&copy, Notes::default(), true),
    );
    Some(())
}

/// A dispatch or a copy ran from `start` to `end`.
pub fn work_ends(mut slot: CellSlot, start: u64, end: u64) -> Option<()> {
    let recorder = ThreadRecorder::current()?;
    let (cell, duration) = (
        slot.take(recorder.output().store.generation)?,
        end.saturating_sub(start),
    );
    if counters::is_counting() {
        end_any(recorder, cell, start, end);
    } else if let Err(cell) = recorder
        .writer
        .try_end::<Dispatch, _>(cell, start, duration)
    {
        end_any(recorder, cell, start, end);
    }
    recorder.capture().work_finished();
    Some(())
}

#[inline(never)]
fn end_any(recorder: ThreadRecorder, cell: OpenCell, start: u64, end: u64) {
    let duration = end.saturating_sub(start);
    match cell.record() {
        Some(Record::Dispatch(open)) => recorder.write(&Dispatch {
            counters: counters::take_values(open.id)
                .as_deref()
                .unwrap_or_default(),
            start,
            duration,
            ..open
        }),
        // Without times it never ran: HIP tries a kernel next if ROCr refuses a copy.
        Some(Record::MemoryCopy(open)) if end != 0 => recorder.write(&MemoryCopy {
            start,
            duration,
            ..open
        }),
        _ => {}
    }
    recorder.writer.free(cell);
}

pub fn barrier(barrier: Barrier) -> Option<()> {
    ThreadRecorder::current().map(|recorder| recorder.write(&barrier))
}
