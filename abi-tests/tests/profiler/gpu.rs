//! What is recorded of a HIP program, checked against the virtual GPU's log.

use std::fs;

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
    let run = rocscope(&folder, "--virtual-gpu -f csv -o x --").arg(gpu_script());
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
