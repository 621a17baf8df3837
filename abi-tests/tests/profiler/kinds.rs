//! The rarer kinds of trace are recorded, and one that can't be is named with its cause.

use std::process::Command;

use rocscope_abi::sdk::*;
use rocscope_abi_tests::*;
use rocscope_format::{LossCause, Role, Section};

use crate::support::*;

fn operation_name(kept: &Kept, kind: u32, operation: u32) -> String {
    let kinds = pick!(kept, Section::Metadata, KindNames);
    let names = kinds.iter().find(|it| it.kind == kind).unwrap().operations;
    String::from_utf8_lossy(
        names
            .split(|&byte| byte == 0)
            .nth(operation as usize)
            .unwrap(),
    )
    .into()
}

#[test]
fn a_graph_launch_counts_its_kernels_without_recording_them() {
    for runtime in runtimes() {
        let folder = Scratch::new();
        let options = "--hip-runtime-trace --hip-graph-trace -f raw -o x";
        traced_on(runtime, &folder, options, "stream:1 graph:2").succeed();
        let kept = Kept::read(&folder, "x");
        let (launches, calls) = (
            pick!(kept, Section::Events, GraphLaunch),
            pick!(kept, Section::Events, Call),
        );
        let found: Vec<_> = launches
            .iter()
            .map(|it| (it.graph, it.stream, it.dispatches))
            .collect();
        assert_eq!((found, kept.dispatches()), (vec![(1, 1, 3); 2], vec![]));
        for launch in launches {
            let call = calls.iter().find(|call| call.id == launch.call).unwrap();
            assert!(call.role == Role::Launch && call.start <= launch.start && launch.agent != 0);
        }
    }
}

#[test]
fn host_functions_name_their_kernels() {
    let (folder, runtime) = (Scratch::new(), runtimes()[0].with_register_adapter(true));
    traced_on(
        &runtime,
        &folder,
        "--kernel-trace -f raw -o x",
        "forward sync",
    )
    .succeed();
    let kept = Kept::read(&folder, "x");
    let functions = pick!(kept, Section::Metadata, HostFunction);
    let function = functions
        .iter()
        .find(|it| it.kernel == kept.dispatches()[0].kernel)
        .unwrap();
    assert_eq!(function.name, b"_ZN5model7forwardEv");
    assert_ne!(function.address, 0);
}

#[test]
fn the_drivers_events_are_recorded_and_what_it_drops_is_a_loss() {
    let lines = [
        "7,100,-42,@7f0000123(9c41),W",
        "5,110,-42,@7f0000100(200),0->9c41,ffffffff:9c41,1",
        "6,120,-42,@7f0000100(200),0->9c41,1,-12",
        "8,130,-42,@7f0000123(9c41),M",
        "9,200,-42,9c41,1",
        "a,220,-42,9c41,0",
        "b,300,-42,@10(2),9c41,2",
        "e,400,-42,17",
    ];
    let steps = format!("sync driver:{}", lines.join(" driver:"));
    let record = |options: &str| {
        let folder = Scratch::new();
        let output = traced_on(
            &runtimes()[0],
            &folder,
            &format!("{options} -f raw -o x"),
            &steps,
        )
        .output();
        assert_says(&output, 1, "17 events were lost: the kernel driver");
        let kept = Kept::read(&folder, "x");
        let describe = |it: rocscope_format::DriverEvent| {
            let name = operation_name(&kept, it.kind, it.operation).replace("ROCPROFILER_KFD_", "");
            format!(
                "{name} {}+{} {:x} {} {} {}",
                it.start, it.duration, it.address, it.bytes, it.error, it.count
            )
        };
        Vec::from_iter(
            pick!(kept, Section::Events, DriverEvent)
                .into_iter()
                .map(describe),
        )
    };
    let expected = [
        "PAGE_MIGRATE_PAGEFAULT_GPU 110+10 7f0000100000 2097152 -12 0",
        "PAGE_FAULT_WRITE_FAULT_MIGRATED 100+30 7f0000123000 0 0 0",
        "QUEUE_EVICT_USERPTR 200+20 0 0 0 0",
        "EVENT_UNMAP_FROM_GPU_UNMAP_FROM_CPU 300+0 10000 8192 0 0",
        "EVENT_DROPPED_EVENTS 400+0 0 0 0 17",
    ];
    assert_eq!(record("--kfd-trace"), expected);
    assert_eq!(record("--runtime-trace"), expected);
    assert_eq!(record("--kfd-queue-trace"), expected[2..3]);
}

/// Records `openmp.c` as `compiler` builds it.
fn trace_openmp(compiler: &str, options: &str) -> (Scratch, Output) {
    let (folder, mut build) = (Scratch::new(), Command::new(compiler));
    build
        .args(["-fopenmp", "-Wall", "-Wextra", "-Werror"])
        .arg(source("profiler/openmp.c"));
    build
        .arg("-I")
        .arg(prefix().join("include"))
        .arg("-L")
        .arg(prefix().join("lib"));
    host::output(
        build
            .args(["-lrocprofiler-sdk-roctx", "-o"])
            .arg(folder.join("program")),
    )
    .unwrap();
    let mut run = rocscope(&folder, &format!("{options} -f raw -o x -- ./program"));
    if compiler != "gcc" {
        run = run.library_path("/usr/lib/llvm-19/lib");
    }
    let output = run.env("OMP_WAIT_POLICY", "passive").output();
    (folder, output)
}

#[test]
fn openmp_regions_and_instants_are_recorded_by_category() {
    let counts = |options| {
        let (folder, output) = trace_openmp("clang-19", options);
        assert!(output.status.success(), "{output}");
        let kept = Kept::read(&folder, "x");
        let calls = pick!(kept, Section::Events, Call);
        assert!(
            calls
                .iter()
                .all(|call| call.kind == ROCPROFILER_BUFFER_TRACING_OMPT as u32)
        );
        let count = |operation, is_region| {
            let of_it = calls
                .iter()
                .filter(|call| call.operation == operation as u32);
            of_it
                .filter(|call| (call.duration > 0) == is_region)
                .count()
        };
        [
            count(ROCPROFILER_OMPT_ID_work, true),
            count(ROCPROFILER_OMPT_ID_mutex_acquired, false),
        ]
    };
    assert_eq!(counts("--ompt-trace"), [2, 4]);
    assert_eq!(counts("--ompt-trace mutex"), [0, 4]);
    assert_eq!(counts("--sys-trace"), [2, 4]);
    assert_eq!(counts("--sys-trace --ompt-trace false"), [0, 0]);
}

#[test]
fn a_named_trace_that_the_runtimes_cannot_give_is_a_failure() {
    assert_says(
        &trace_openmp("gcc", "--ompt-trace").1,
        1,
        "libgomp, which has no OMPT",
    );
    assert!(trace_openmp("gcc", "--sys-trace").1.status.success());

    let runtime = runtimes()[0].with_register_adapter(false);
    let run = |options| traced_on(&runtime, &Scratch::new(), options, "forward sync").output();
    let named = run("--hip-compiler-trace --kernel-trace -f raw");
    let hip = runtime.lib.join("libamdhip64.so");
    if host::output(Command::new("readelf").arg("-d").arg(hip))
        .unwrap()
        .contains("rocprofiler-register")
    {
        assert!(named.status.success(), "{named}");
    } else {
        assert_says(
            &named,
            1,
            "libamdhip64 was built without rocprofiler-register",
        );
    }
    assert!(run("--sys-trace -f raw").status.success());
}

#[test]
fn processes_that_cannot_join_the_session_share_one_line() {
    let folder = Scratch::new();
    let commands =
        r#"cd "$ROCSCOPE_SESSION"; mv control aside; "$0" mark:a; "$0" mark:b; mv aside control"#;
    let run = rocscope(&folder, "--marker-trace -- sh -c")
        .arg(commands)
        .arg(script());
    let output = run.output();
    assert_says(
        &output,
        1,
        "and 1 more: not traced, as it cannot join the session: No such file",
    );
    assert_eq!(output.stderr.matches("not traced").count(), 1, "{output}");
}

#[test]
fn packets_of_an_unknown_kind_are_counted_with_that_cause_despite_an_abrupt_exit() {
    let program = Client::program("profiler/vendor_packets.c").link("rocprofiler-sdk-roctx");
    let folder = Scratch::new();
    let run = rocscope(&folder, "--kernel-trace --marker-trace -f raw -o x --");
    let output = run
        .arg(program.link_rocm("hsa-runtime64").build())
        .on(&runtimes()[0])
        .output();
    assert_says(
        &output,
        1,
        "packets of an unknown kind, passed on untraced: 3",
    );
    assert_eq!(output.stderr.matches("unknown kind").count(), 1, "{output}");
    let causes: Vec<_> = Kept::read(&folder, "x")
        .summary
        .losses()
        .map(|it| it.cause)
        .collect();
    assert_eq!(
        causes,
        [LossCause::Gpu(rocscope_abi::hsa::GpuLoss::UnreadablePacket)]
    );
}
