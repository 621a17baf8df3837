//! Ids across runtimes: HSA calls inside HIP calls, external ids, retirement, and tools' own wrappers.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use rocscope_abi::sdk::*;

use crate::trace::{ENTER, Line, Route, Trace};

static TRACES: LazyLock<Vec<Trace>> = LazyLock::new(|| {
    Trace::of_hip(
        "nested",
        "requests tables buffer:HIP_RUNTIME_API buffer:HSA_CORE_API buffer:CORRELATION_ID_RETIREMENT \
         callback:HIP_RUNTIME_API callback:HIP_COMPILER_API callback:HSA_AMD_EXT_API buffer:KERNEL_DISPATCH",
    )
});

#[test]
fn an_hsa_call_has_the_hip_call_around_it_as_its_ancestor() {
    for trace in TRACES.iter() {
        let lines = trace.between("allocation", "launch");
        let inner = lines
            .iter()
            .find(|line| line.operation == "hsa_amd_memory_pool_allocate");
        let (outer, inner) = (lines[0], inner.unwrap());
        assert_eq!(
            (outer.operation.as_str(), outer.ancestor),
            ("hipMalloc", 0),
            "{trace}"
        );
        assert_eq!((inner.ancestor, inner.thread), (outer.id, outer.thread));
        assert_eq!(inner.number("size"), 1 << 24);
    }
}

#[test]
fn a_dispatch_has_the_id_of_an_hsa_call_inside_its_launch() {
    for trace in TRACES.iter() {
        let launch = trace.callback("hipLaunchKernel", ENTER);
        let dispatch = *trace.select("buffer", "KERNEL_DISPATCH").last().unwrap();
        let calls = trace.select("buffer", "HSA_CORE_API");
        let call = calls.iter().find(|call| call.id == dispatch.id);
        assert_eq!(call.map(|call| call.ancestor), Some(launch.id), "{trace}");
    }
}

#[test]
fn a_pushed_external_id_is_used_unless_the_tool_is_asked() {
    for trace in TRACES.iter() {
        let pushed = trace.between("allocation", "launch");
        let own = pushed.iter().filter(|line| line.thread == pushed[0].thread);
        assert_eq!(
            BTreeSet::from_iter(own.map(|line| line.external)),
            [77].into(),
            "{trace}"
        );
        assert_eq!(trace.record("HIP_RUNTIME_API", "hipMalloc").external, 77);
        assert_eq!(trace.callback("hipLaunchKernel", ENTER).external, 0);

        let asked = trace.select("buffer", "HSA_CORE_API");
        assert!(asked.len() > 10);
        assert!(
            asked
                .iter()
                .all(|record| record.external == 1000 + record.id)
        );
    }
}

#[test]
fn each_id_retires_once_after_its_last_record() {
    for trace in TRACES.iter() {
        let mut retired = BTreeSet::new();
        for record in trace.lines.iter().filter(|line| line.channel == "buffer") {
            assert!(!retired.contains(&record.id), "{trace}: {record:?}");
            if record.kind == "CORRELATION_ID_RETIREMENT" {
                retired.insert(record.id);
            }
        }
        // Calls that are traced only by callback retire too. The runtime's threads never finish.
        let main_thread = trace.note("end").thread;
        for line in trace.between("allocation", "end") {
            assert!(
                line.thread != main_thread || retired.contains(&line.id),
                "{trace}: {line:?}"
            );
        }
    }
}

#[test]
fn a_tool_is_shown_each_table_once() {
    for trace in TRACES.iter() {
        let is_table = |line: &&Line| line.channel == "note" && line.operation == "table";
        let notes = trace.lines.iter().filter(is_table);
        let shown: Vec<_> = notes.map(|note| note.number("value")).collect();
        let all = [
            ROCPROFILER_HIP_COMPILER_TABLE,
            ROCPROFILER_HIP_RUNTIME_TABLE,
            ROCPROFILER_HSA_TABLE,
        ];
        let first = if trace.route == Route::Tables { 0 } else { 2 };
        assert_eq!(shown, all.map(|table| table as u64)[first..], "{trace}");
    }
}
