//! The first finding is the planted fault, at its size.

use rocscope_abi_tests::*;
use rocscope_vgpu_log::Log;
use serde_json::Value;

use crate::{json, record};

struct Trial {
    analysis: Value,
    log: Log,
    /// What the program printed.
    measured: u64,
}

impl Trial {
    fn of(fault: &str) -> Self {
        let folder = Scratch::new();
        let output = record(&folder, "-f raw", fault)
            .env("ROCSCOPE_VGPU_GPUS", "2")
            .succeed();
        Self {
            analysis: json(&folder, "analyze"),
            log: Log::read_dir(&*folder).unwrap().remove(0),
            measured: output.stdout.trim().parse().unwrap(),
        }
    }

    /// The time between the kernels of GPU 0.
    fn gaps(&self) -> u64 {
        let mut kernels = self.log.kernels_named("vgpu_sleep");
        kernels.retain(|kernel| kernel.gpu == 0);
        kernels
            .windows(2)
            .map(|pair| pair[1].start - pair[0].end)
            .sum()
    }

    #[track_caller]
    fn assert_first(&self, kind: &str, size: u64, tolerance: f64) -> &Value {
        let (first, all) = (&self.analysis["findings"][0], &self.analysis["findings"]);
        assert_eq!(first["kind"], kind, "{all:#}");
        let error = first["size_ns"].as_u64().unwrap().abs_diff(size);
        assert!(
            error as f64 <= tolerance * size as f64,
            "wanted {size}: {all:#}"
        );
        first
    }
}

#[test]
fn a_healthy_program_has_no_finding() {
    let analysis = Trial::of("none 50").analysis;
    assert_eq!(analysis["findings"], serde_json::json!([]));
    let step = &analysis["ranges"][0];
    assert_eq!(step["name"], "step N");
    assert!(
        step["gpu"]["total_ns"]
            .as_u64()
            .unwrap()
            .abs_diff(400_000_000)
            < 400_000,
        "{step}"
    );
}

#[test]
fn host_work_is_named_by_its_range() {
    let trial = Trial::of("host");
    assert_eq!(
        trial.assert_first("host_work", trial.measured, 0.1)["subject"],
        "load batch"
    );
    let idle = trial.analysis["gpus"][0]["idle_ns"].as_u64().unwrap();
    assert!(idle.abs_diff(trial.gaps()) < idle / 100, "{idle}");
}

#[test]
fn a_synchronisation_in_each_step_costs_the_gaps() {
    let trial = Trial::of("sync");
    trial.assert_first("device_synchronization", trial.gaps(), 0.25);
}

#[test]
fn a_free_in_each_step_costs_the_gaps() {
    let trial = Trial::of("allocate");
    trial.assert_first("allocation_in_loop", trial.gaps(), 0.25);
    let peak = trial.analysis["memory"][0]["peak_bytes"].as_u64().unwrap();
    assert!((64 << 20..128 << 20).contains(&peak), "{peak}");
}

#[test]
fn blocking_copies_cost_the_time_in_their_calls() {
    for (fault, kind) in [("copy", "blocking_copies"), ("pageable", "pageable_copies")] {
        let trial = Trial::of(fault);
        trial.assert_first(kind, trial.measured, 0.25);
    }
}

#[test]
fn loads_of_code_are_a_cause_and_on_the_timeline_with_the_memory() {
    let folder = Scratch::new();
    record(&folder, "--save-code-objects -f chrome -o x", "leak 0").succeed();
    let trace: Value =
        serde_json::from_slice(&std::fs::read(folder.join("x_trace.json")).unwrap()).unwrap();
    let named = |name: &'static str| {
        trace["traceEvents"]
            .as_array()
            .unwrap()
            .iter()
            .filter(move |it| it["name"] == name)
    };
    let launch = named("hipLaunchKernel").next().unwrap();
    let load = named("Load code object")
        .find(|it| it["ts"] == launch["ts"])
        .unwrap();
    assert!(
        load["dur"].as_f64() > Some(0.0) && load["dur"].as_f64() < launch["dur"].as_f64(),
        "{load} {launch}"
    );
    let peak = named("Memory in use")
        .map(|it| it["args"]["bytes"].as_u64().unwrap())
        .max();
    assert_eq!(peak.unwrap() >> 26, 8);

    let files = std::fs::read_dir(&*folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let own = files
        .filter(|path| path.extension().is_some_and(|it| it == "out"))
        .min_by_key(|path| path.metadata().unwrap().len());
    let trial = Trial::of(&format!("load {}", own.unwrap().display()));
    trial.assert_first("code_loading", trial.measured, 0.1);
}

#[test]
fn tiny_kernels_cost_the_gaps_between_them() {
    let trial = Trial::of("tiny");
    let idle_by = |cause: &str| {
        let mut causes = trial.analysis["gpus"][0]["idle_causes"]
            .as_array()
            .unwrap()
            .iter();
        let found = causes.find(|it| it["cause"] == cause);
        found.map_or(0, |it| it["total_ns"].as_u64().unwrap())
    };
    // Where the machine held the host up between two launches, that is host work and ends a train.
    let most = trial.gaps() - idle_by("profiler");
    let tolerance = (0.05 + idle_by("host_work") as f64 / most as f64).min(0.5);
    let cost = &trial.assert_first("tiny_kernels", most, tolerance)["size_ns"];
    let kernels = trial.log.kernels_named("vgpu_sleep");
    let gaps = kernels.windows(2).map(|pair| pair[1].start - pair[0].end);
    let short: u64 = gaps.filter(|&gap| gap < 250_000).sum();
    let sure = short * 9 / 10..=trial.gaps() * 101 / 100;
    assert!(sure.contains(&cost.as_u64().unwrap()), "{short} {cost}");
}

#[test]
fn a_wait_for_another_gpu_is_not_blamed_on_the_host() {
    let trial = Trial::of("stream");
    trial.assert_first("stream_wait", trial.gaps(), 0.25);
}

#[test]
fn what_is_never_freed_is_named_by_its_range() {
    let trial = Trial::of("leak 150");
    assert_eq!(
        trial.assert_first("memory_growth", 0, 0.0)["title"],
        "Memory grows by 512 MiB in `step N`"
    );
    let kept = &trial.analysis["memory"][0]["never_freed"][0];
    assert_eq!(kept["range"], "step N");
    assert_eq!(
        (kept["bytes"].as_u64().unwrap() >> 26, &kept["rounds"]),
        (8, &8.into())
    );
}

#[test]
fn the_slow_one_of_four_ranks_is_named_and_only_the_first_prints_an_overview() {
    let folder = Scratch::new();
    let start = |rank: &str| {
        record(&folder, "-d . -f raw", "rank")
            .env("RANK", rank)
            .env("WORLD_SIZE", "4")
            .spawn()
    };
    let outputs = ["0", "1", "2", "3"].map(start).map(Process::wait);
    assert_eq!(
        outputs.map(|it| it.stderr.contains("GPU work")),
        [true, false, false, false]
    );
    let trial = Trial {
        analysis: json(&folder, "analyze"),
        log: Log::default(),
        measured: 0,
    };
    assert_eq!(
        trial.assert_first("slow_rank", 600_000_000, 0.01)["subject"],
        "forward"
    );
    assert_eq!(trial.analysis["ranks"]["slowest"], 2);
}

#[test]
fn a_killed_program_shows_the_kernel_that_never_ended() {
    let folder = Scratch::new();
    let output = record(&folder, "", "hang").output();
    assert!(
        output.stderr.contains(" 1. `vgpu_wait` never ended"),
        "{output}"
    );
    let analysis = json(&folder, "analyze");
    assert_eq!(analysis["findings"][0]["kind"], "hang");
    assert_eq!(analysis["unfinished"]["running"][0]["queued_count"], 300);
}
