//! What is recorded of a HIP program, checked against the virtual GPU's log.

use std::fs;

use rocscope_abi::sdk::*;
use rocscope_abi_tests::*;
use rocscope_format::{Role, Section};

use crate::support::*;

const MEGABYTES: u64 = 4 << 20;

#[test]
fn gpu_work_is_linked_to_its_call_stream_and_range() {
    for runtime in runtimes() {
        let folder = Scratch::new();
        let steps = format!(
            "push:step stream:1 busy:2 record pop stream:2 await forward fork mark:child _exit:0 end copy:{MEGABYTES} sync"
        );
        traced_on(runtime, &folder, "-s -f raw -o x", &steps).succeed();
        let (kept, log) = (Kept::read(&folder, "x"), gpu_log(&folder));
        let (calls, dispatches) = (pick!(kept, Section::Events, Call), kept.dispatches());
        let with_role = |role| {
            *calls
                .iter()
                .find(|call| call.role == role)
                .unwrap_or_else(|| panic!("no {role:?}"))
        };
        assert_eq!(dispatches.len(), log.kernels.len());

        let named = |part| {
            *dispatches
                .iter()
                .find(|dispatch| kept.kernel_name(dispatch.kernel).contains(part))
                .unwrap()
        };
        let (busy, forward, launch) = (
            named("vgpu_sleep"),
            named("forward"),
            with_role(Role::Launch),
        );
        let logged = log.kernels_named("vgpu_sleep")[0];
        assert!(
            busy.start.abs_diff(logged.start) < 100_000
                && busy.duration.abs_diff(2_000_000) < 10_000,
            "{busy:?}"
        );
        assert!(
            calls
                .iter()
                .any(|call| call.id == busy.call && call.ancestor == launch.id)
        );
        let step = pick!(kept, Section::Events, Range)[0];
        assert_eq!(
            (busy.launch, busy.stream, busy.range, busy.queue),
            (launch.id, 1, step.id, logged.queue)
        );
        assert_eq!(
            (launch.range, forward.range, forward.stream),
            (step.id, 0, 2)
        );

        let (record, wait) = (
            with_role(Role::RecordEvent),
            with_role(Role::StreamWaitsForEvent),
        );
        assert!(record.event != 0 && record.event == wait.event);
        assert_eq!(
            [
                record.stream,
                wait.stream,
                with_role(Role::WaitStream).stream
            ],
            [1, 2, 2]
        );
        let copies = pick!(kept, Section::Events, MemoryCopy);
        let copy = copies
            .iter()
            .find(|copy| copy.launch == with_role(Role::Copy).id)
            .unwrap();
        assert_eq!(
            [
                copy.bytes,
                with_role(Role::Copy).bytes,
                with_role(Role::Fill).bytes
            ],
            [MEGABYTES; 3]
        );
        assert!(
            pick!(kept, Section::Events, Allocation)
                .iter()
                .any(|allocation| allocation.bytes == MEGABYTES)
        );
        assert_eq!(kept.records(Section::Open).count(), 0);
        assert_eq!(
            files(&folder)
                .iter()
                .filter(|name| name.ends_with(".rocscope"))
                .count(),
            2
        );
    }
}

#[test]
fn a_plain_run_on_the_virtual_gpu_summarises_calls_kernels_copies_and_markers() {
    let folder = Scratch::new();
    let run = rocscope(
        &folder,
        "--virtual-gpu --summary-output-file stderr -f csv -o x --",
    )
    .arg(gpu_script());
    let output = run
        .args(["mark:a", "forward", &format!("copy:{MEGABYTES}")])
        .library_path(&runtimes()[0].lib)
        .succeed();
    for name in [
        "hipLaunchKernel",
        "model::forward()",
        "MEMORY_COPY_HOST_TO_DEVICE",
        "MARKER_API",
    ] {
        assert!(output.stderr.contains(name), "{name}: {output}");
    }
    assert!(column(&folder.join("x_agent_info.csv"), "Name").contains(&"gfx90a".into()));
}

#[test]
fn kernels_are_renamed_filtered_and_saved() {
    let folder = Scratch::new();
    let options = "--kernel-trace --hsa-trace --kernel-rename --save-code-objects -f csv raw -o x";
    traced_on(
        &runtimes()[0],
        &folder,
        options,
        "push:layer forward pop forward forward backward sync",
    )
    .succeed();
    let names = |prefix: &str| {
        column(
            &folder.join(format!("{prefix}_kernel_trace.csv")),
            "Kernel_Name",
        )
    };
    assert_eq!(
        names("x"),
        [
            "layer",
            "model::forward()",
            "model::forward()",
            "model::backward()"
        ]
    );
    assert!(
        !folder.join("x_marker_api_trace.csv").exists()
            && !folder.join("x_hip_api_trace.csv").exists()
    );
    assert!(
        column(&folder.join("x_hsa_api_trace.csv"), "Function")
            .contains(&"hsa_executable_freeze".into())
    );

    let images = files(&folder)
        .into_iter()
        .filter(|name| name.contains("code_object_id"))
        .map(|name| fs::read(folder.join(name)).unwrap());
    let ours: Vec<_> = images
        .filter(|image| image.windows(7).any(|text| text == b"forward"))
        .collect();
    let program = fs::read(gpu_script()).unwrap();
    assert!(
        matches!(&ours[..], [image] if image.starts_with(b"\x7fELF") && program.windows(image.len()).any(|part| part == image))
    );

    let cases: [(&str, &[&str]); 3] = [
        (
            "-T --kernel-include-regex ward --kernel-exclude-regex ^for",
            &["backward"],
        ),
        ("-M --kernel-iteration-range 3", &["_ZN5model7forwardEv.kd"]),
        (
            "--kernel-iteration-range 1",
            &["model::forward()", "model::backward()"],
        ),
    ];
    for (options, expected) in cases {
        rocscope(
            &folder,
            &format!("convert x_recording.rocscope -f csv -o y {options}"),
        )
        .succeed();
        let trim = |name: &str| name.trim_end_matches(".kd").to_owned();
        assert!(
            names("y")
                .iter()
                .map(|name| trim(name))
                .eq(expected.iter().map(|name| trim(name))),
            "{options}: {:?}",
            names("y")
        );
    }
}

#[test]
fn copies_and_fills_by_kernels_have_their_direction_and_size() {
    let [to_device, to_host, on_device, fill] = [
        ROCPROFILER_MEMORY_COPY_HOST_TO_DEVICE,
        ROCPROFILER_MEMORY_COPY_DEVICE_TO_HOST,
        ROCPROFILER_MEMORY_COPY_DEVICE_TO_DEVICE,
        ROCPROFILER_MEMORY_COPY_NONE,
    ]
    .map(|direction| direction as u32);
    for runtime in runtimes() {
        let folder = Scratch::new();
        let options = "--kernel-trace --memory-copy-trace -f raw -o x";
        (traced_on(runtime, &folder, options, "small_copies").env("ROCSCOPE_VGPU_GPUS", "2"))
            .succeed();
        let kept = Kept::read(&folder, "x");
        // Each release of HIP chooses for itself between a kernel and an engine.
        let by_kernel = kept.dispatches().into_iter();
        let by_kernel = by_kernel.map(|it| {
            (
                it.bytes,
                it.direction,
                it.source_agent != it.destination_agent,
            )
        });
        let by_engine = pick!(kept, Section::Events, MemoryCopy).into_iter();
        let by_engine = by_engine.map(|it| {
            (
                it.bytes,
                it.operation,
                it.source_agent != it.destination_agent,
            )
        });
        let mut found: Vec<_> = by_kernel.chain(by_engine).collect();
        found.sort_unstable();
        let expected = [
            (101, to_device, true),
            (102, to_host, true),
            (103, on_device, false),
            (104, to_device, true),
            (105, to_host, true),
            (106, on_device, false),
            (107, on_device, true),
            (108, on_device, false),
            (110, on_device, false),
            (112, fill, false),
            (114, fill, false),
        ];
        assert_eq!(found, expected);
    }
}

#[test]
fn the_work_of_a_graph_has_its_graph_and_node() {
    for runtime in runtimes() {
        let folder = Scratch::new();
        let steps = "stream:1 graph:2 forward sync";
        traced_on(runtime, &folder, "--kernel-trace -f raw -o x", steps).succeed();
        let kept = Kept::read(&folder, "x");
        let mut dispatches = kept.dispatches();
        dispatches.sort_by_key(|it| it.id);
        let found: Vec<_> = dispatches
            .iter()
            .map(|it| (it.graph, it.graph_node, it.bytes))
            .collect();
        let launch = [(1, 0, 0), (1, 1, 200), (1, 2, 0)];
        assert_eq!(found, [&launch[..], &launch, &[(0, 0, 0)]].concat());
        assert_eq!(
            dispatches[1].direction,
            ROCPROFILER_MEMORY_COPY_DEVICE_TO_DEVICE as u32
        );
        assert_eq!(pick!(kept, Section::Events, GraphLaunch), []);
    }
}

#[test]
fn a_free_has_the_size_and_device_of_its_allocation() {
    let (folder, steps) = (Scratch::new(), format!("copy:{MEGABYTES}"));
    traced_on(
        &runtimes()[0],
        &folder,
        "--memory-allocation-trace -f raw -o x",
        &steps,
    )
    .succeed();
    let all = pick!(Kept::read(&folder, "x"), Section::Events, Allocation);
    let is_free = |it: &&rocscope_format::Allocation| {
        it.operation == ROCPROFILER_MEMORY_ALLOCATION_FREE as u32
    };
    let free = all
        .iter()
        .filter(is_free)
        .find(|it| it.bytes == MEGABYTES)
        .unwrap();
    let made = all
        .iter()
        .rfind(|it| it.address == free.address && it.start < free.start)
        .unwrap();
    assert!(!is_free(&made) && free.agent != 0);
    assert_eq!((made.bytes, made.agent), (free.bytes, free.agent));
}

#[test]
fn a_mark_names_kernels_until_the_next_one_or_the_end_of_its_range() {
    let folder = Scratch::new();
    let steps = "forward mark:a forward push:b forward mark:c mark:d forward push:e pop forward pop forward sync";
    let options = "--kernel-trace --marker-trace --kernel-rename -f raw -o x";
    traced_on(&runtimes()[0], &folder, options, steps).succeed();
    let kept = Kept::read(&folder, "x");
    let mut dispatches = kept.dispatches();
    dispatches.sort_by_key(|it| it.id);
    let labels: Vec<_> = dispatches
        .iter()
        .map(|it| str::from_utf8(it.label).unwrap())
        .collect();
    assert_eq!(labels, ["", "a", "b", "d", "d", "a"]);
    let [_, c, _, e, b] = pick!(kept, Section::Events, Range)[..] else {
        panic!("{:?}", kept.ranges(Section::Events))
    };
    assert_eq!(
        [
            b.parent,
            c.parent,
            e.parent,
            dispatches[3].range,
            dispatches[5].range
        ],
        [0, b.id, b.id, b.id, 0]
    );
    assert_eq!(kept.records(Section::Open).count(), 0);
}

#[test]
fn a_free_that_waits_for_a_stuck_kernel_is_in_view() {
    let folder = Scratch::new();
    let mut run = traced_on(
        &runtimes()[0],
        &folder,
        "--hip-runtime-trace -f raw -o x",
        "stuck pid free",
    )
    .spawn();
    let pid = number_in(&run.read_line());
    wait_until(|| {
        rocscope(&folder, &format!("ctl {pid} dump")).succeed();
        let kept = Kept::read(&folder, "x");
        let calls = pick!(kept, Section::Open, Call);
        calls
            .iter()
            .any(|call| call.operation == rocscope_abi::functions::hip_runtime::hipFree)
    });
}
