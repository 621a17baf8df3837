//! A tool that comes late, picks a few operations, stops and starts, and does rude things.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use crate::trace::{Trace, steps};

static TRACES: LazyLock<Vec<Trace>> = LazyLock::new(|| {
    Trace::of_hip(
        "late",
        "late callback:HIP_RUNTIME_API:hipGetDevice,hipSetDevice,hipGetLastError callback:HIP_STREAM \
         callback:HIP_GRAPH buffer:HIP_RUNTIME_API:hipGetDevice,hipModuleGetFunction",
    )
});

#[test]
fn a_stream_and_a_graph_from_before_the_tool_get_numbers() {
    for trace in TRACES.iter() {
        let lines = [
            trace.between("old", "launched"),
            trace.between("finished", "stopped"),
        ]
        .concat();
        assert_eq!(
            steps(&lines).replace("HIP_GRAPH_OPERATION_EXEC_", ""),
            "HIP_STREAM_SET> CREATE LAUNCH> LAUNCH< HIP_STREAM_SET< DESTROY",
            "{trace}"
        );
        assert!(
            lines
                .iter()
                .all(|line| line.number("number") == 1 && line.id == 0)
        );
    }
}

#[test]
fn a_stopped_context_hears_nothing_but_streams_are_still_counted() {
    for trace in TRACES.iter() {
        assert_eq!(steps(&trace.between("stopped", "started")), "", "{trace}");
        let lines = trace.between("started", "from a callback");
        assert_eq!(
            steps(&lines),
            "HIP_STREAM_SET> HIP_STREAM_SET< HIP_STREAM_DESTROY hipGetDevice> hipGetDevice<"
        );
        assert_eq!(lines[0].number("number"), 2);
        // Only `hipGetLastError` has taken an id before.
        assert_eq!(lines[3].id, 2);
    }
}

#[test]
fn a_call_from_a_callback_is_traced_inside_the_outer_one() {
    for trace in TRACES.iter() {
        let lines = trace.between("from a callback", "exceptions");
        assert_eq!(
            steps(&lines),
            "hipGetDevice> hipGetDevice< hipSetDevice> hipGetDevice> hipGetDevice< hipSetDevice<",
            "{trace}"
        );
        assert_eq!([lines[0].ancestor, lines[3].ancestor], [lines[2].id; 2]);
    }
}

#[test]
fn a_tools_exception_reaches_the_program_and_leaves_no_call_open() {
    for trace in TRACES.iter() {
        let lines = trace.between("exceptions", "threads");
        assert_eq!(steps(&lines), "hipGetDevice> hipGetDevice<", "{trace}");
        assert_eq!(lines[0].ancestor, 0);
    }
}

#[test]
fn threads_get_their_own_records_and_dense_ids() {
    for trace in TRACES.iter() {
        let mut records = trace.select("buffer", "HIP_RUNTIME_API");
        records.retain(|record| record.thread != trace.note("threads").thread);
        let ids: BTreeSet<_> = records.iter().map(|record| record.id).collect();
        let threads: BTreeSet<_> = records.iter().map(|record| record.thread).collect();
        assert_eq!(
            (records.len(), ids.len(), threads.len()),
            (2000, 2000, 4),
            "{trace}"
        );
        assert_eq!(ids.last().unwrap() - ids.first().unwrap(), 1999);
        assert!(records.iter().all(|record| record.ancestor == 0));
    }
}

#[test]
fn the_strings_that_hip_copies_for_its_tracer_are_freed() {
    for trace in TRACES.iter() {
        trace.record("HIP_RUNTIME_API", "hipModuleGetFunction");
        assert_eq!(trace.note("leaked").number("value"), 0, "{trace}");
    }
}
