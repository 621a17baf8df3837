use std::path::PathBuf;
use std::sync::LazyLock;

use rocscope_abi_tests::{Client, Run, Runtime, Scratch, runtimes};
use rocscope_vgpu_log::{Engine, KernelRun, Log};

use crate::{logged, only_log};

static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| {
    Client::program("vgpu/program.hip")
        .flag("--offload-arch=gfx942")
        .flag("--offload-arch=gfx1100")
        .build()
});

/// Two GPUs of each family.
const PAIRS: [&str; 2] = ["gfx90a,gfx90a", "gfx1100,gfx1100"];

/// Runs `mode` to success, and without a complaint, on each runtime.
fn on_each_runtime(mode: &str, settings: &[(&str, &str)], check: impl Fn(&str, Log)) {
    for runtime in runtimes() {
        let logs = Scratch::new();
        let run = logged(&PROGRAM, runtime, mode, &logs);
        let output = settings
            .iter()
            .fold(run, |run, (name, value)| run.env(name, value))
            .succeed();
        assert!(!output.stderr.contains("vgpu: "), "{output}");
        check(&output.stdout, only_log(&logs));
    }
}

fn names(kernels: &[KernelRun]) -> Vec<&str> {
    kernels.iter().map(|kernel| kernel.name.as_str()).collect()
}

#[test]
fn each_gpu_runs_its_own_kernels() {
    let settings = [
        ("ROCSCOPE_VGPU_GPUS", "4"),
        ("ROCSCOPE_VGPU_ARCH", "gfx942,gfx90a,gfx1100"),
    ];
    on_each_runtime("devices", &settings, |stdout, log| {
        let expected = [
            "gfx942 64 192",
            "gfx90a 64 64",
            "gfx1100 32 24",
            "gfx942 64 192",
        ]
        .map(|gpu| format!("{gpu} rocscope virtual GPU\n"));
        assert_eq!(stdout, expected.concat());
        assert_eq!(names(&log.kernels), ["plain"; 4]);
        for (gpu, kernel) in (0..).zip(&log.kernels) {
            assert_eq!(
                (kernel.gpu, kernel.grid, kernel.workgroup),
                (gpu, [32 * (gpu + 1), 8, 6], [32, 4, 2])
            );
        }
    });
}

#[test]
fn the_runtime_skips_a_gpu_whose_render_node_is_missing() {
    let settings = [
        ("ROCSCOPE_VGPU_ARCH", "gfx90a,gfx942"),
        (
            "ROCSCOPE_VGPU_MISSING",
            "/dev/dri/renderD128, /sys/class/kfd/",
        ),
    ];
    on_each_runtime("devices", &settings, |stdout, log| {
        assert_eq!(stdout, "gfx942 64 192 rocscope virtual GPU\n");
        assert_eq!(log.kernels.iter().map(|it| it.gpu).collect::<Vec<_>>(), [1]);
    });
}

#[test]
fn kernels_take_the_time_that_was_set_and_hip_measures_it() {
    on_each_runtime(
        "durations",
        &[("ROCSCOPE_VGPU_KERNELS", "oth*=250us")],
        |stdout, log| {
            assert_eq!(stdout, "3.000\n");
            assert_eq!(
                names(&log.kernels),
                ["vgpu_wait", "plain", "other", "vgpu_sleep"]
            );
            let durations: Vec<_> = log.kernels.iter().map(KernelRun::duration).collect();
            assert_eq!(durations[1..], [1000, 250_000, 3_000_000]);
            assert!(
                log.kernels
                    .is_sorted_by(|earlier, later| earlier.end <= later.start)
            );
            assert_eq!(log.unfinished, []);
        },
    );
}

#[test]
fn streams_overlap_and_each_keeps_its_order() {
    on_each_runtime("overlap", &[], |_, log| {
        let [held, plain, behind] =
            ["vgpu_wait", "plain", "other"].map(|name| *log.kernels_named(name).last().unwrap());
        assert!(
            held.start <= plain.start && plain.end <= held.end,
            "{log:?}"
        );
        assert_ne!(held.queue, plain.queue);
        assert!(
            behind.queue == held.queue && behind.start >= held.end,
            "{log:?}"
        );
    });
}

#[test]
fn copies_and_fills_move_the_right_bytes() {
    for gpus in PAIRS {
        on_each_runtime("memory", &[("ROCSCOPE_VGPU_ARCH", gpus)], |_, log| {
            assert!(
                log.copies
                    .iter()
                    .any(|copy| copy.engine == Engine::Sdma && copy.bytes == 5 << 20)
            );
            assert!(
                !log.kernels_named("__amd_rocclr_fillBufferAligned")
                    .is_empty()
            );
        });
    }
}

#[test]
fn copies_work_without_the_copy_engines() {
    for gpus in PAIRS {
        let settings = [("ROCSCOPE_VGPU_ARCH", gpus), ("HSA_ENABLE_SDMA", "0")];
        on_each_runtime("memory", &settings, |_, log| {
            assert!(log.copies.iter().all(|copy| copy.engine == Engine::Blit));
        });
    }
}

#[test]
fn graphs_scratch_priorities_and_other_allocators_work() {
    for gpu in ["gfx942", "gfx1100"] {
        on_each_runtime("features", &[("ROCSCOPE_VGPU_ARCH", gpu)], |_, log| {
            let mut own = names(&log.kernels);
            own.retain(|name| !name.starts_with("__amd_rocclr_"));
            assert_eq!(
                own,
                ["plain", "uses_scratch", "plain", "uses_scratch", "other"]
            );
        });
    }
}

#[test]
fn a_stream_longer_than_the_ring_loses_nothing() {
    on_each_runtime("stream", &[], |_, log| {
        assert_eq!(log.kernels.len(), 20_000);
        assert!(
            log.kernels
                .is_sorted_by(|earlier, later| earlier.index < later.index)
        );
    });
}

fn held(runtime: &Runtime, duration: &str, logs: &Scratch) -> Run {
    logged(&PROGRAM, runtime, "held", logs)
        .env("ROCSCOPE_VGPU_KERNELS", format!("other={duration}"))
}

#[test]
fn a_file_releases_a_kernel() {
    for runtime in runtimes() {
        let logs = Scratch::new();
        let file = logs.join("release");
        let mut process = held(runtime, &format!("until:{}", file.display()), &logs).spawn();
        assert_eq!(process.read_line(), "running");
        assert_eq!(names(&only_log(&logs).unfinished), ["other"]);
        std::fs::write(file, "").unwrap();
        let output = process.wait();
        assert!(output.status.success(), "{output}");
        let log = only_log(&logs);
        assert_eq!(
            (log.kernels_named("other").len(), log.unfinished.len()),
            (1, 0)
        );
    }
}

#[test]
fn a_killed_process_leaves_a_complete_log_and_nothing_else() {
    for runtime in runtimes() {
        let (logs, temporary) = (Scratch::new(), Scratch::new());
        let run = held(runtime, "forever", &logs)
            .env("TMPDIR", &temporary)
            .current_dir(&temporary);
        let mut process = run.spawn();
        assert_eq!(process.read_line(), "running");
        let pid = process.id();
        process.signal(libc::SIGKILL);
        process.wait();
        let log = only_log(&logs);
        assert_eq!(log.pid, pid);
        assert_eq!(
            (names(&log.kernels), names(&log.unfinished)),
            (vec!["plain"; 2], vec!["other"])
        );
        assert_eq!(std::fs::read_dir(&temporary).unwrap().count(), 0);
    }
}

#[test]
fn each_process_has_its_own_log_across_fork_and_exec() {
    for runtime in runtimes() {
        let logs = Scratch::new();
        logged(&PROGRAM, runtime, "family", &logs).succeed();
        let logs = Log::read_dir(&logs).unwrap();
        let mut kernels: Vec<_> = logs.iter().map(|log| names(&log.kernels)).collect();
        kernels.sort();
        assert_eq!(
            kernels,
            [&["other"][..], &["other"], &["plain", "plain", "other"]]
        );
    }
}

#[test]
fn a_bad_setting_is_named_once_and_leaves_no_gpu() {
    for (name, value, problem) in [
        ("GPUS", "0", "'0' is not a number from 1 to 16"),
        (
            "ARCH",
            "gfx90a,sm_90",
            "'sm_90' is not one of gfx90a, gfx942, gfx1100",
        ),
        ("KERNELS", "gemm", "'gemm' is not PATTERN=DURATION"),
        ("KERNELS", "gemm=3", "'3' is not a duration"),
        ("STRICT", "clock,late", "'late' is not one of 0, 1, latch"),
        ("MISSING", "/etc", "'/etc' is not one of /dev/kfd"),
        ("LOG", "/dev/null/logs", "can't write /dev/null/logs/vgpu-"),
    ] {
        let name = format!("ROCSCOPE_VGPU_{name}");
        let output = Run::new(&*PROGRAM)
            .on(&runtimes()[0])
            .arg("devices")
            .env(&name, value)
            .output();
        let lines: Vec<_> = output.stderr.lines().collect();
        assert!(
            lines[0].starts_with(&format!("rocscope-vgpu: no GPU: {name}: {problem}")),
            "{output}"
        );
        assert!(
            lines.len() == 2 && lines[1].contains("hipGetDeviceCount"),
            "{output}"
        );
    }
}

#[test]
fn a_misspelt_setting_is_pointed_out() {
    let output = Run::new(&*PROGRAM)
        .on(&runtimes()[0])
        .arg("one")
        .env("ROCSCOPE_VGPU_GPU", "2")
        .succeed();
    assert!(
        output
            .stderr
            .starts_with("rocscope-vgpu: ignoring ROCSCOPE_VGPU_GPU:"),
        "{output}"
    );
}
