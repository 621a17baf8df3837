//! The recordings that several tests convert. Times are microseconds after the start.

use std::path::{Path, PathBuf};

use rocscope_format::*;

use crate::recording::{CPU, GPU, HSA, PID, Writer, at, call, dispatch, process, range};

/// One of everything. The GPU works from 150 to 750, and is idle for 70 of that.
///
/// ```text
/// step       100 ......................................................... 1000
/// forward      110 ............. 400
/// stream 1        gemm 150-350  relu 360-400     gemm 520-720  fill 740-750
/// stream 2                                   copy 440-540
/// ```
pub fn training(folder: &Path) -> Vec<PathBuf> {
    let mut it = Writer::new(folder, process()).with_gpu();
    it.metadata(Thread {
        thread: PID,
        name: b"trainer",
    });
    let (thread, start, duration) = (PID, at(10), 5000);
    it.event(Overhead {
        kind: OverheadKind::Start,
        thread,
        start: at(0),
        duration,
    });
    it.event(Allocation {
        operation: 1,
        thread,
        call: 20,
        agent: GPU,
        address: 0xbeef00,
        bytes: 4096,
        start,
        duration,
        stream: 0,
    });
    it.event(Range {
        kind: RangeKind::Mark,
        ..range(21, b"begin", [50, 50])
    });
    // Work may be recorded before the call that launched it, and after its range has ended.
    it.event(Dispatch {
        range: 2,
        label: b"forward",
        ..dispatch(2, 2, 5, [145, 360, 400])
    });
    it.event(Call {
        kind: HSA,
        ancestor: 3,
        range: 2,
        ..call(4, Role::Other, 0, [122, 124])
    });
    it.event(Call {
        range: 2,
        ..call(3, Role::Launch, 1, [120, 130])
    });
    it.event(Call {
        range: 2,
        ..call(5, Role::Launch, 1, [140, 148])
    });
    it.event(Range {
        parent: 1,
        ..range(2, b"forward", [110, 400])
    });
    it.event(Call {
        event: 0xe,
        ..call(7, Role::StreamWaitsForEvent, 2, [410, 415])
    });
    it.event(Call {
        bytes: 4096,
        ..call(8, Role::Copy, 2, [420, 430])
    });
    it.event(call(9, Role::Launch, 1, [500, 510]));
    it.event(call(10, Role::Fill, 1, [730, 735]));
    it.event(call(11, Role::WaitStream, 1, [760, 800]));
    it.event(range(1, b"step", [100, 1000]));
    it.event(Range {
        kind: RangeKind::Process,
        ..range(22, b"load", [300, 1100])
    });
    it.event(Dispatch {
        range: 1,
        ..dispatch(3, 1, 9, [505, 520, 720])
    });
    it.event(Dispatch {
        range: 2,
        label: b"forward",
        ..dispatch(1, 1, 3, [125, 150, 350])
    });
    it.event(Dispatch {
        range: 1,
        ..dispatch(4, 3, 10, [732, 740, 750])
    });
    it.event(MemoryCopy {
        operation: 2,
        thread,
        call: 8,
        range: 1,
        stream: 2,
        source_agent: CPU,
        destination_agent: GPU,
        bytes: 4096,
        enqueued: at(425),
        start: at(440),
        duration: 100_000,
        ..MemoryCopy::default()
    });
    it.event(Barrier {
        thread,
        call: 7,
        agent: GPU,
        queue: 9,
        stream: 2,
        enqueued: at(412),
        start: at(413),
        duration,
    });
    // Another thread records the event before and after the wait for it.
    for (id, stream, time) in [(6, 1, 200), (12, 3, 600)] {
        it.event(Call {
            thread: 1001,
            event: 0xe,
            ..call(id, Role::RecordEvent, stream, [time, time + 5])
        });
    }
    it.event(Scratch {
        operation: 1,
        thread: 1001,
        agent: GPU,
        queue: 9,
        flags: 1,
        bytes: 8192,
        start,
        duration,
        call: 0,
    });
    it.finish(Summary {
        end: at(1200),
        ..Summary::default()
    })
}

/// Killed at 900 or later, while a range and a wait hung on a kernel that never ended.
pub fn hung(folder: &Path) -> Vec<PathBuf> {
    let mut it = Writer::new(folder, process()).with_gpu();
    it.event(Dispatch {
        range: 2,
        ..dispatch(1, 2, 3, [130, 140, 190])
    });
    it.event(Range {
        thread: 1001,
        ..range(9, b"heartbeat", [800, 900])
    });
    it.open(range(1, b"epoch", [100, 100]));
    it.open(Range {
        parent: 1,
        ..range(2, b"stuck step", [120, 120])
    });
    it.open(Dispatch {
        range: 2,
        start: 0,
        ..dispatch(2, 1, 4, [200, 0, 0])
    });
    it.open(call(5, Role::WaitDevice, 0, [210, 210]));
    it.kill()
}

/// `count` steps of 10, each with a launch and its kernel.
pub fn steps(folder: &Path, count: u64) -> Vec<PathBuf> {
    let mut it = Writer::new(folder, process()).with_gpu();
    for step in 0..count {
        let (id, time) = (2 * step + 1, 10 * step);
        it.event(call(id + 1, Role::Launch, 1, [time + 1, time + 3]));
        it.event(range(id, b"step", [time, time + 4]));
        it.event(Dispatch {
            range: id,
            ..dispatch(step + 1, 2, id + 1, [time + 2, time + 5, time + 9])
        });
    }
    it.finish(Summary {
        end: at(10 * count),
        ..Summary::default()
    })
}
