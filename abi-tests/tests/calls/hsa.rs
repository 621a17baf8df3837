//! HSA's four tables.

use std::sync::LazyLock;

use rocscope_abi_tests::{Client, Run, runtimes};

use crate::trace::{ENTER, EXIT, Trace, steps, tool, with_tool};

static TRACES: LazyLock<Vec<Trace>> = LazyLock::new(|| {
    let program = with_tool("calls/hsa_program.c")
        .link_rocm("hsa-runtime64")
        .build();
    let subscriptions = "tables callback:HSA_CORE_API callback:HSA_AMD_EXT_API \
        callback:HSA_IMAGE_EXT_API callback:HSA_FINALIZE_EXT_API buffer:HSA_CORE_API";
    let trace = |runtime| Trace::of(&program, Some(runtime), subscriptions);
    runtimes().iter().map(trace).collect()
});

const SIGNAL_STEPS: &str = "hsa_signal_create> hsa_signal_create< \
    hsa_signal_subtract_relaxed> hsa_signal_subtract_relaxed< \
    hsa_signal_load_relaxed> hsa_signal_load_relaxed< hsa_signal_destroy> hsa_signal_destroy<";

#[test]
fn core_calls_come_with_arguments_and_results() {
    for trace in TRACES.iter() {
        assert_eq!(
            steps(&trace.between("gpu", "extensions")),
            SIGNAL_STEPS,
            "{trace}"
        );
        let signal = format!("{{handle={}}}", trace.note("signal").number("value"));
        assert_eq!(
            trace.callback("hsa_signal_create", EXIT).get("signal"),
            signal
        );
        let subtraction = trace.callback("hsa_signal_subtract_relaxed", ENTER);
        assert_eq!(
            (subtraction.get("value"), subtraction.number("bytes")),
            ("-2", 208)
        );
        assert_eq!(
            trace
                .callback("hsa_signal_load_relaxed", EXIT)
                .number("result"),
            42
        );
        assert_eq!(
            trace
                .callback("hsa_iterate_agents", ENTER)
                .get("callback.type"),
            "PF12hsa_status_t11hsa_agent_sPvE 1 0"
        );
        let record = trace.record("HSA_CORE_API", "hsa_signal_subtract_relaxed");
        assert_eq!((record.id, record.number("bytes")), (subtraction.id, 64));
    }
}

#[test]
fn each_extension_has_its_own_kind() {
    for trace in TRACES.iter() {
        let amd = trace.callback("hsa_amd_coherency_get_type", EXIT);
        assert_eq!(amd.kind, "HSA_AMD_EXT_API");
        assert_eq!(
            amd.get("agent"),
            format!("handle={}", trace.note("gpu").number("value"))
        );

        let image = trace.callback("hsa_ext_image_get_capability", EXIT);
        assert_eq!(image.kind, "HSA_IMAGE_EXT_API");
        assert_eq!(
            image.get("image_format"),
            "{channel_order=8, channel_type=15}"
        );
        assert_eq!(
            image.number("result"),
            trace.note("image status").number("value")
        );

        // ROCr has no finalizer, and says so by giving that table the size 0.
        assert_eq!(steps(&trace.between("finalizer", "shutting down")), "");
    }
}

#[test]
fn a_restarted_hsa_is_wrapped_once_more() {
    for trace in TRACES.iter() {
        assert_eq!(
            steps(&trace.between("restarted", "end")),
            SIGNAL_STEPS,
            "{trace}"
        );
    }
}

#[test]
fn a_tools_own_wrapper_runs_outside_ours() {
    for trace in TRACES.iter() {
        assert_eq!(trace.note("own wrapper").number("value"), 40);
        assert_eq!(
            steps(&trace.between("own wrapper", "extensions")),
            SIGNAL_STEPS,
            "{trace}"
        );
    }
}

#[test]
fn a_tool_that_comes_after_hsa_started_unseen_is_told_the_remedy() {
    let program = Client::program("calls/hsa_first.c").link_rocm("hsa-runtime64");
    let run = Run::new(program.build()).arg(tool()).on(&runtimes()[0]);
    let output = run.env("SUBSCRIBE", "late callback:HSA_CORE_API").succeed();
    assert!(output.stderr.contains("ERROR_HSA_NOT_LOADED"), "{output}");
    assert!(
        output.stderr.contains("preload librocprofiler-sdk.so.1"),
        "{output}"
    );
}
