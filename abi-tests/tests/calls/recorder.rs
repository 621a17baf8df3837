//! The recorder beside another tool. Alone it takes calls and dispatches by a way of its own.

use std::collections::BTreeSet;

use rocscope_abi_tests::{Run, Runtime, Scratch, prefix};
use rocscope_format::{Call, Dispatch, Record, Recording, Section};

use crate::trace::{Route, Trace, both_routes, with_tool};

/// What the tool heard, the ids of the recorded calls, and those calls and their dispatches without
/// what differs from run to run.
fn record_beside(
    runtime: &Runtime,
    route: Route,
    subscriptions: &str,
) -> (Trace, Vec<u64>, Vec<String>) {
    let folder = Scratch::new();
    let run = Run::new(prefix().join("bin/rocscope"))
        .current_dir(&*folder)
        .args("--hip-runtime-trace --kernel-trace -f raw -o x --".split(' '))
        .arg(with_tool("calls/program.hip").build())
        .arg("nested");
    let trace = Trace::run(run, Some(runtime), route, subscriptions);
    let (mut ids, mut events) = (Vec::new(), Vec::new());
    let describe = |record: Record<'_>| match record {
        Record::Call(it) => {
            ids.push(it.id);
            let Call {
                operation,
                ancestor,
                role,
                stream,
                result,
                ..
            } = it;
            events.push(format!(
                "call {operation} {ancestor} {role:?} {stream} {result:?}"
            ));
        }
        Record::Dispatch(it) => {
            assert!(
                it.enqueued <= it.start && it.call == it.launch && it.call != 0,
                "{it:?}"
            );
            let (thread, call, launch, enqueued, start, duration) = Default::default();
            events.push(format!(
                "{:?}",
                Dispatch {
                    thread,
                    call,
                    launch,
                    enqueued,
                    start,
                    duration,
                    ..it
                }
            ));
        }
        _ => {}
    };
    let recording = Recording::open(folder.join("x_recording.rocscope")).unwrap();
    recording.for_each(Section::Events, describe).unwrap();
    events.sort();
    (trace, ids, events)
}

#[test]
fn another_tool_changes_nothing_in_the_recording_and_sees_each_id_retire() {
    for (runtime, route) in both_routes() {
        let record = |subscriptions| record_beside(&runtime, route, subscriptions);
        let (_, _, alone) = record("buffer:MEMORY_COPY");
        assert!(
            alone.iter().any(|it| it.starts_with("Dispatch")),
            "{alone:?}"
        );
        let (trace, _, shared) = record("callback:HIP_RUNTIME_API buffer:KERNEL_DISPATCH");
        assert_eq!(shared, alone, "{trace}");

        let (trace, ids, retiring) = record("buffer:CORRELATION_ID_RETIREMENT");
        assert_eq!(retiring, alone, "{trace}");
        let retired = trace.select("buffer", "CORRELATION_ID_RETIREMENT");
        let retired: BTreeSet<_> = retired.iter().map(|it| it.id).collect();
        assert!(
            !ids.is_empty() && ids.iter().all(|id| retired.contains(id)),
            "{trace}: {ids:?} {retired:?}"
        );
    }
}
