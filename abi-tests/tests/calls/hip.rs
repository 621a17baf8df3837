//! HIP's calls, streams and graphs, on each runtime and by each route.

use std::sync::LazyLock;

use rocscope_abi::functions::hip_work::RESULT_UNKNOWN;
use rocscope_abi_tests::hip_major;

use crate::trace::{ENTER, EXIT, Line, Route, Trace, steps};

static TRACES: LazyLock<Vec<Trace>> = LazyLock::new(|| {
    Trace::of_hip(
        "everything",
        "callback:HIP_RUNTIME_API callback:HIP_COMPILER_API callback:HIP_STREAM callback:HIP_GRAPH \
         callback:RUNTIME_INITIALIZATION buffer:HIP_RUNTIME_API buffer:HIP_RUNTIME_API_EXT \
         buffer:HIP_COMPILER_API_EXT buffer:HIP_GRAPH",
    )
});

const INVALID_DEVICE: u64 = 101;

#[test]
fn both_routes_give_the_same_callbacks() {
    // Addresses differ from run to run, and ids by the calls before `main` that only a table shows.
    fn comparable(trace: &Trace) -> Vec<String> {
        let lines = trace.between("arguments", "unlike");
        let first_id = lines[0].id;
        let describe = |line: &&Line| {
            let mut text = format!("{} {}", line.step(), line.id.saturating_sub(first_id));
            for (name, value) in &line.fields {
                let mut parts = value.split("0x");
                text += &format!(" {name}={}", parts.next().unwrap());
                text.extend(
                    parts.map(|part| part.trim_start_matches(|c: char| c.is_ascii_hexdigit())),
                );
            }
            text
        };
        lines.iter().map(describe).collect()
    }

    for pair in TRACES.chunks(2) {
        let (by_tables, by_tracer) = (comparable(&pair[0]), comparable(&pair[1]));
        for (left, right) in by_tables.iter().zip(&by_tracer) {
            assert_eq!(left, right, "{}", pair[0].runtime);
        }
        assert_eq!(by_tables.len(), by_tracer.len());
        assert!(by_tables.len() > 100);
    }
}

#[test]
fn each_call_is_reported_once_by_callback_and_in_each_buffer() {
    for trace in TRACES.iter() {
        assert_eq!(
            steps(&trace.between("arguments", "failures")),
            "hipMalloc> hipMalloc< hipMemcpy> hipMemcpy< hipMemsetD8> hipMemsetD8< \
             hipMemset3D> hipMemset3D< __hipPushCallConfiguration> __hipPushCallConfiguration< \
             __hipPopCallConfiguration> __hipPopCallConfiguration< \
             HIP_STREAM_SET> hipLaunchKernel> hipLaunchKernel< HIP_STREAM_SET< \
             hipGetDevicePropertiesR0600> hipGetDevicePropertiesR0600< \
             hipDeviceGetName> hipDeviceGetName< hipMallocHost> hipMallocHost< \
             hipHostFree> hipHostFree< hipFree> hipFree<",
            "{trace}"
        );
        let identify = |mut lines: Vec<&Line>| {
            lines.retain(|line| line.phase != ENTER);
            let mut calls: Vec<_> = lines
                .iter()
                .map(|line| (line.id, line.operation.clone(), line.thread, line.ancestor))
                .collect();
            calls.sort();
            calls
        };
        let calls = identify(trace.select("callback", "HIP_RUNTIME_API"));
        assert_eq!(identify(trace.select("buffer", "HIP_RUNTIME_API")), calls);
        assert_eq!(
            identify(trace.select("buffer", "HIP_RUNTIME_API_EXT")),
            calls
        );
        assert!(!trace.stderr.contains("rocscope: "), "{}", trace.stderr);
    }
}

#[test]
fn records_have_the_sizes_of_the_abi_and_follow_each_other_in_time() {
    for trace in TRACES.iter() {
        assert_eq!(trace.callback("hipFree", ENTER).number("bytes"), 120);
        assert_eq!(
            trace
                .record("HIP_RUNTIME_API_EXT", "hipFree")
                .number("bytes"),
            176
        );
        let main_thread = trace.note("start").thread;
        let mut last_end = 1;
        for record in trace.select("buffer", "HIP_RUNTIME_API") {
            assert_eq!(record.number("bytes"), 64);
            if record.thread == main_thread {
                let (start, end) = (record.number("start"), record.number("end"));
                assert!(last_end <= start && start <= end, "{trace}: {record:?}");
                last_end = end;
            }
        }
        assert!(last_end > 1);
    }
}

#[test]
fn arguments_have_amds_names_and_spellings() {
    for trace in TRACES.iter() {
        let memory = trace.note("memory").get("value");
        // Each type is followed by its indirection and by how many pointers were followed.
        #[rustfmt::skip]
        let expected = [
            ("hipMemcpy", "dst", memory, "Pv 1 0"),
            ("hipMemcpy", "sizeBytes", "64", "m 0 0"),
            ("hipMemcpy", "kind", "HostToDevice", "13hipMemcpyKind 0 0"),
            ("hipMemsetD8", "value", "200", "h 0 0"),
            ("hipMemset3D", "pitchedDevPtr", "{ysize=2, xsize=64, pitch=64}", "13hipPitchedPtr 0 0"),
            ("hipMemset3D", "value", "-3", "i 0 0"),
            ("hipMemset3D", "extent", "{depth=1, height=2, width=64}", "9hipExtent 0 0"),
            ("hipLaunchKernel", "numBlocks", "{z=2, y=3, x=4}", "18rocprofiler_dim3_t 0 0"),
            ("hipLaunchKernel", "stream", "0", "P12ihipStream_t 1 0"),
            ("__hipPopCallConfiguration", "blockDim", "{z=1, y=1, x=64}", "P4dim3 1 1"),
            ("hipGetDevice", "deviceId", "0", "Pi 1 1"),
            ("hipDeviceGetName", "len", "64", "i 0 0"),
            ("hipModuleGetFunction", "kname", "a \"kernel\"", "PKc 1 0"),
            ("hipModuleLaunchKernel", "sharedMemBytes", "7", "j 0 0"),
            ("hipModuleLaunchKernel", "extra", "(null)", "PPv 2 0"),
            ("hipTexRefSetMipmapLevelBias", "bias", "1.5", "f 0 0"),
        ];
        for (function, name, text, c_type) in expected {
            let call = trace.callback(function, EXIT);
            let found = (call.get(name), call.get(&format!("{name}.type")));
            assert_eq!(found, (text, c_type), "{trace}: {function}");
        }
        let unfollowed = trace.callback("hipGetDevice", ENTER);
        assert!(unfollowed.get("deviceId").starts_with("0x"));
        let properties = trace
            .callback("hipGetDevicePropertiesR0600", EXIT)
            .get("prop");
        assert!(properties.contains("warpSize=64, "), "{properties}");
        assert!(properties.contains("gcnArchName=\"gfx9"), "{properties}");
        assert_eq!(
            trace.callback("hipLaunchKernel", ENTER).number("typed"),
            3128
        );
    }
}

#[test]
fn results_are_the_programs() {
    for trace in TRACES.iter() {
        let exits = trace.between("failures", "streams");
        let exits = exits.iter().filter(|line| line.phase == EXIT);
        let results: Vec<_> = exits.take(4).map(|line| line.number("result")).collect();
        assert_eq!(
            results,
            [INVALID_DEVICE, INVALID_DEVICE, INVALID_DEVICE, 0],
            "{trace}"
        );
        let record = trace.record("HIP_RUNTIME_API_EXT", "hipSetDevice");
        assert_eq!(record.number("result"), INVALID_DEVICE);
    }
}

#[test]
fn without_register_a_result_is_true_or_unknown_and_the_programs_errors_stay() {
    for pair in Trace::of_hip("errors", "late callback:HIP_RUNTIME_API").chunks(2) {
        let [by_tables, by_tracer] = [&pair[0], &pair[1]].map(|trace| {
            let lines = trace.lines.iter().filter(|line| line.phase != ENTER);
            let value = |line: &Line| {
                line.number(if line.phase == EXIT {
                    "result"
                } else {
                    "value"
                })
            };
            Vec::from_iter(lines.map(|line| (line.operation.as_str(), value(line))))
        });
        assert_eq!(by_tables.len(), by_tracer.len());
        assert!(by_tables.contains(&("hipStreamQuery", 600)));
        for (truth, found) in by_tables.into_iter().zip(by_tracer) {
            let may_store_nothing =
                ["hipMemcpyHtoDAsync", "hipDeviceSynchronize"].contains(&truth.0);
            if !may_store_nothing || found.1 != u64::from(RESULT_UNKNOWN) {
                assert_eq!(found, truth, "{}", pair[1]);
            }
        }
    }
}

#[test]
fn extended_records_hold_the_arguments_and_copies_of_strings() {
    for trace in TRACES.iter() {
        let record = |function| trace.record("HIP_RUNTIME_API_EXT", function);
        assert_eq!(record("hipLaunchKernel").number("typed"), 3128);
        assert_eq!(record("hipMemcpy").get("kind"), "HostToDevice");
        assert_eq!(record("hipModuleGetFunction").get("kname"), "a \"kernel\"");
        let push = trace.record("HIP_COMPILER_API_EXT", "__hipPushCallConfiguration");
        assert_eq!(push.get("gridDim"), "{z=2, y=3, x=4}");
    }
}

#[test]
fn tables_show_what_hips_tracer_cannot() {
    for trace in TRACES.iter() {
        let unlike = trace.between("unlike", "end");
        if trace.route == Route::Tracer {
            assert_eq!(
                steps(&unlike),
                "HIP_STREAM_SET> hipStreamSynchronize> hipStreamSynchronize< HIP_STREAM_SET<"
            );
            continue;
        }
        assert_eq!(
            trace
                .callback("hipCreateChannelDesc", EXIT)
                .number("result"),
            16
        );
        assert_eq!(
            trace.callback("hipGetErrorName", EXIT).get("result"),
            "hipErrorNotReady"
        );
        let registration = trace.callback("__hipRegisterFunction", ENTER);
        assert_eq!(registration.get("deviceName"), "_Z5scalePi");
        // The null stream of an `_spt` function is the thread's own.
        assert_eq!(unlike.last().unwrap().number("number"), 3);
    }
}

#[test]
fn hip_is_announced_once_before_its_first_call() {
    for trace in TRACES.iter() {
        let is_hip =
            |line: &&Line| line.operation.ends_with("_HIP") || line.kind == "HIP_RUNTIME_API";
        let callbacks = trace.lines.iter().filter(|line| line.channel == "callback");
        let lines: Vec<_> = callbacks.filter(is_hip).collect();
        assert_eq!(
            steps(&lines[..2]),
            "RUNTIME_INITIALIZATION_HIP hipGetDevice>",
            "{trace}"
        );
        assert_eq!(
            (lines[0].id, lines[0].number("version") / 10000),
            (0, hip_major().into())
        );
        assert!(lines[1..].iter().all(|line| line.kind == "HIP_RUNTIME_API"));
    }
}

#[test]
fn streams_are_numbered_by_creation() {
    for trace in TRACES.iter() {
        let lines = trace.between("streams", "graphs");
        assert_eq!(
            steps(&lines[..3]),
            "hipStreamCreate> hipStreamCreate< HIP_STREAM_CREATE"
        );
        assert_eq!(
            steps(&lines[lines.len() - 3..]),
            "hipStreamDestroy> hipStreamDestroy< HIP_STREAM_DESTROY"
        );
        assert_eq!(lines[2].get("handle"), trace.note("first").get("value"));

        assert_eq!(lines[2].external, 5);

        let of_streams = lines.iter().filter(|line| line.kind == "HIP_STREAM");
        assert!(
            of_streams
                .clone()
                .all(|line| line.id == 0 && line.number("bytes") == 24)
        );
        let numbers: Vec<_> = of_streams
            .filter(|line| line.phase != EXIT)
            .map(|line| {
                format!(
                    "{} {}",
                    &line.operation["HIP_STREAM_".len()..],
                    line.get("number")
                )
            })
            .collect();
        // Each thread has a stream of its own, and the two failed calls give nothing.
        assert_eq!(
            numbers.join(", "),
            "CREATE 1, CREATE 2, SET 2, SET 1, SET 0, SET 3, SET 4, SET 3, DESTROY 1",
            "{trace}"
        );
    }
}

#[test]
fn graph_callbacks_lie_inside_their_call_and_share_its_id() {
    for trace in TRACES.iter() {
        let lines = trace.between("graphs", "unlike");
        let mut seen = Vec::new();
        for (index, line) in lines
            .iter()
            .enumerate()
            .filter(|(_, line)| line.kind == "HIP_GRAPH")
        {
            let call = lines[..index]
                .iter()
                .rfind(|line| line.kind == "HIP_RUNTIME_API");
            assert_eq!(
                call.map(|call| (call.id, call.phase)),
                Some((line.id, ENTER))
            );
            let step = line.step().replace("HIP_GRAPH_OPERATION_EXEC_", "");
            seen.push(format!("{step} {}", line.get("number")));
        }
        assert_eq!(
            seen.join(", "),
            "CREATE 1, CREATE 2, LAUNCH> 2, LAUNCH< 2, LAUNCH> 1, LAUNCH< 1, DESTROY 2, DESTROY 1",
            "{trace}"
        );
        let launch = trace.callback("HIP_GRAPH_OPERATION_EXEC_LAUNCH", ENTER);
        assert_eq!(launch.get("handle"), trace.note("large").get("value"));
    }
}

#[test]
fn a_graph_launch_has_a_record_that_counts_its_kernels() {
    for trace in TRACES.iter() {
        let records = trace.select("buffer", "HIP_GRAPH");
        let column = |name| Vec::from_iter(records.iter().map(|record| record.number(name)));
        assert_eq!(
            [column("number"), column("dispatches")],
            [[2, 1], [3, 1]],
            "{trace}"
        );
        assert!(!column("agent").contains(&0));
        let call = trace.record("HIP_RUNTIME_API", "hipGraphLaunch");
        assert_eq!((records[0].id, records[0].thread), (call.id, call.thread));
        let [start, end] = ["start", "end"].map(|name| records[0].number(name));
        assert!([call.number("start"), start, end, call.number("end")].is_sorted());
    }
}
