//! `--pc-sampling` and its relatives.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use rocscope_abi_tests::{Run, Scratch, prefix, python, runtimes, source, system_rocm};
use rocscope_format::{Record, Recording, Section};
use rocscope_vgpu_log::{KernelRun, Log};
use serde_json::{Value, json};

use crate::{
    PROGRAM, assert_same, has_stochastic, issue_words, listing, methods, only_log, valid_samples,
};

const EVERY_2_US: &str = "--pc-sampling --pc-sampling-unit time --pc-sampling-interval 2";

/// It finds no ROCm.
fn offline(folder: &Path, arguments: &str) -> Run {
    let run = Run::new(prefix().join("bin/rocscope")).current_dir(folder);
    run.args(arguments.split_whitespace())
        .env("ROCM_PATH", folder)
}

fn sampled(folder: &Path, options: &str, steps: &str) -> Run {
    (offline(folder, &format!("-o x {options} --")).on(&runtimes()[0]))
        .arg(&*PROGRAM)
        .args(steps.split_whitespace())
        .env("ROCSCOPE_VGPU_ARCH", "gfx942")
        .env("ROCSCOPE_VGPU_LOG", folder)
}

#[track_caller]
fn rows(path: &Path) -> Vec<Vec<String>> {
    let mut reader = csv::Reader::from_path(path).unwrap();
    let fields = |row: csv::StringRecord| row.iter().map(listing::as_llvm_19).collect();
    reader.records().map(Result::unwrap).map(fields).collect()
}

fn results(folder: &Path) -> Value {
    let bytes = fs::read(folder.join("x_results.json")).unwrap();
    serde_json::from_slice::<Value>(&bytes).unwrap()["rocprofiler-sdk-tool"][0].take()
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or_else(|| panic!("{value}"))
}

/// The rows that the log and `llvm-objdump` give for the `wanted` kernels. It needs the run's JSON and code objects.
fn expected_rows(
    folder: &Path,
    log: &Log,
    wanted: impl Fn(&KernelRun) -> bool,
) -> Vec<Vec<String>> {
    let (results, mut listings, mut rows) = (results(folder), BTreeMap::new(), Vec::new());
    let dispatches = results["buffer_records"]["kernel_dispatch"]
        .as_array()
        .unwrap();
    for (sample, kernel) in valid_samples(log) {
        let Some(kernel) = kernel.filter(|it| wanted(it)) else {
            continue;
        };
        let has_grid = |it: &&Value| it["dispatch_info"]["grid_size"]["x"] == kernel.grid[0];
        let dispatch = dispatches.iter().find(has_grid).unwrap();
        let info = &dispatch["dispatch_info"];
        let id = number(
            &results["kernel_symbols"][number(&info["kernel_id"]) as usize]["code_object_id"],
        );
        let image = folder.join(format!("x_code_object_id_{id}.out"));
        let listing = listings.entry(id).or_insert_with(|| listing::of(&image));
        let address = sample.pc - number(&results["code_objects"][id as usize]["load_delta"]);
        let (text, line) = listing[&address].clone();
        let ids = [
            &info["dispatch_id"],
            &dispatch["correlation_id"]["internal"],
        ];
        let [dispatch, call] = ids.map(Value::to_string);
        let mut row = vec![
            sample.time.to_string(),
            sample.lanes.to_string(),
            dispatch,
            text,
            line,
            call,
        ];
        row.extend(sample.issue.into_iter().flat_map(issue_words));
        rows.push(row);
    }
    rows
}

/// Without the samples of ROCr's own kernels, which depend on timing.
fn rows_of_dispatches(path: &Path) -> Vec<Vec<String>> {
    rows(path).into_iter().filter(|row| row[2] != "0").collect()
}

#[test]
fn csv_and_json_equal_the_log_and_llvm_objdump() {
    for (method, interval) in methods() {
        let folder = Scratch::new();
        let unit = if *method == "stochastic" {
            "cycles"
        } else {
            "time"
        };
        let options = format!(
            "--pc-sampling-beta-enabled --pc-sampling-method {method} --pc-sampling-unit {unit} \
             --pc-sampling-interval {interval} --save-code-objects -f csv json raw"
        );
        let gpus = if *method == "stochastic" {
            "gfx942"
        } else {
            "gfx90a,gfx942"
        };
        let output = sampled(&folder, &options, "gpus")
            .env("ROCSCOPE_VGPU_ARCH", gpus)
            .succeed();
        let (log, file) = (only_log(&folder), format!("pc_sampling_{method}.csv"));
        let expected = expected_rows(&folder, &log, |_| true);
        let lines: BTreeSet<_> = expected.iter().map(|row| &row[4]).collect();
        assert!(
            lines
                .iter()
                .filter(|it| it.contains("/program.hip:"))
                .count()
                > 5,
            "{lines:?}"
        );
        assert_same(
            rows_of_dispatches(&folder.join(format!("x_{file}"))),
            expected.clone(),
        );
        let invalid = log.samples.len() - valid_samples(&log).len();
        assert_eq!(
            invalid > 0,
            output
                .stderr
                .contains(&format!(" {invalid} samples are left out"))
        );

        let records = results(&folder)["buffer_records"][format!("pc_sample_{method}")].take();
        let found = records.as_array().unwrap().iter().map(|it| {
            let (it, place) = (&it["record"], &it["record"]["hw_id"]);
            let place = [
                "chiplet",
                "shader_engine_id",
                "cu_or_wgp_id",
                "simd_id",
                "wave_id",
            ]
            .map(|key| &place[key]);
            let arbiter =
                ["issue_valu", "stall_misc"].map(|key| &it["snapshot"][format!("arb_state_{key}")]);
            json!([
                it["timestamp"],
                it["wrkgrp_id"]["x"],
                it["wave_in_grp"],
                place,
                arbiter
            ])
            .to_string()
        });
        let logged = valid_samples(&log).into_iter().map(|(it, _)| {
            let place = [it.chiplet, it.engine, it.unit, it.simd, it.slot];
            let arbiter = [7, 8].map(|bit| it.issue.map(|it| it.arbiter >> bit & 1));
            json!([it.time, it.workgroup[0], it.wave, place, arbiter]).to_string()
        });
        assert_same(found.collect(), logged.collect());

        // The recording has the text, so a machine without ROCm can convert it.
        let convert = "convert x_recording.rocscope -o y -f csv --kernel-include-regex scale";
        offline(&folder, convert).succeed();
        let expected = expected_rows(&folder, &log, |it| it.name.contains("scale"));
        assert_same(rows(&folder.join(format!("y_{file}"))), expected);
    }
}

#[test]
fn a_window_has_the_samples_of_its_dispatches_and_unloaded_code_keeps_its_text() {
    let (first, folder) = (Scratch::new(), Scratch::new());
    let options = format!("{EVERY_2_US} --save-code-objects -f csv json");
    sampled(&first, &options, "gpus").succeed();
    let symbols = results(&first)["kernel_symbols"].take();
    let own = symbols
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["kernel_name"] == "vgpu_sleep_sum.kd");
    let id = &own.unwrap()["code_object_id"];
    let module = format!("module:{}/x_code_object_id_{id}.out", first.display());

    let options = format!("{options} --capture-after 3 --capture-dispatches 3");
    sampled(
        &folder,
        &options,
        &format!("gpus gpus {module} {module} gpus"),
    )
    .succeed();
    let log = only_log(&folder);
    let expected = expected_rows(&folder, &log, |it| (400..=600).contains(&it.grid[0]));
    assert_eq!(expected.len(), 250 + 150 + 150);
    assert_same(
        rows_of_dispatches(&folder.join("x_pc_sampling_host_trap.csv")),
        expected,
    );
    let is_in_warm_up = |kernel: &KernelRun| kernel.grid[0] < 300;
    assert!(
        !valid_samples(&log)
            .iter()
            .any(|it| it.1.is_some_and(is_in_warm_up))
    );
}

#[test]
fn the_summary_and_the_report_show_the_hottest_lines_and_instructions() {
    let folder = Scratch::new();
    let (method, interval) = methods().last().unwrap();
    let options = format!(
        "--pc-sampling --pc-sampling-method {method} --pc-sampling-interval {interval} --save-code-objects -f json raw html"
    );
    let summary = sampled(&folder, &options, "gpus").succeed().stderr;
    let rows = expected_rows(&folder, &only_log(&folder), |it| {
        it.name == "vgpu_sleep_sum"
    });
    let count = |wanted: &dyn Fn(&Vec<String>) -> bool| rows.iter().filter(|it| wanted(it)).count();

    let analysis = offline(&folder, "analyze x_recording.rocscope --json")
        .succeed()
        .stdout;
    let analysis: Value = serde_json::from_str(&analysis).unwrap();
    let kernel = &analysis["pc_samples"]["kernels"][0];
    assert_eq!(
        (&kernel["name"], &kernel["samples"]),
        (&json!("vgpu_sleep_sum"), &json!(rows.len()))
    );
    let lines = kernel["lines"].as_array().unwrap();
    assert!(lines.is_sorted_by_key(|it| !number(&it["samples"])));
    assert_eq!(
        lines.iter().map(|it| number(&it["samples"])).sum::<u64>(),
        rows.len() as u64
    );
    for line in lines {
        assert_eq!(
            line["samples"],
            count(&|row| line["source_line"] == row[4]),
            "{line}"
        );
    }
    let hottest = &kernel["instructions"][0];
    let text = hottest["text"].as_str().unwrap();
    assert!(text.starts_with("s_waitcnt"), "{hottest}");
    if has_stochastic() {
        let waits = count(&|row| row[6] == "0" && row[8].ends_with("_WAITCNT"));
        assert_eq!(
            kernel["stalls"][0],
            json!({"reason": "memory wait", "samples": waits})
        );
        assert!(summary.contains("memory wait 100.0%"), "{summary}");
    }

    let line = lines[0]["source_line"]
        .as_str()
        .unwrap()
        .rsplit('/')
        .next()
        .unwrap();
    let words = summary.split_whitespace().collect::<Vec<_>>().join(" ");
    let offset = number(&hottest["offset"]);
    assert!(
        words.contains(&format!(" {line} {} ", lines[0]["samples"])),
        "{summary}"
    );
    assert!(
        words.contains(&format!(" {text} {offset:#x} program.hip:")),
        "{summary}"
    );
    assert!(summary.contains("`vgpu_sleep_scale` has 2"), "{summary}");

    let browse = Run::new(python()).arg(source("outputs/sampled_report.py"));
    let browse = browse.arg(folder.join("x_report.html"));
    browse.arg(analysis["pc_samples"].to_string()).succeed();
}

/// The recording in the session of a run that goes on, once it has a sample of this dispatch.
fn wait_for_sample(folder: &Path, dispatch: u64) -> PathBuf {
    let within = |folder: &Path| {
        fs::read_dir(folder)
            .into_iter()
            .flatten()
            .map(|it| it.unwrap().path())
    };
    let has_it = |path: &PathBuf| {
        let mut has_it = false;
        let look = |record: Record| {
            has_it |= matches!(record, Record::PcSample(it) if it.dispatch == dispatch)
        };
        Recording::open(path).is_ok_and(|it| it.for_each(Section::Events, look).is_ok()) && has_it
    };
    for _ in 0..6000 {
        if let Some(found) = within(folder).flat_map(|it| within(&it)).find(has_it) {
            return found;
        }
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    panic!("no sample of dispatch {dispatch} was recorded");
}

#[test]
fn a_hung_kernel_is_shown_after_a_kill_and_any_machine_with_comgr_can_add_the_text() {
    let folder = Scratch::new();
    let options = "--pc-sampling --pc-sampling-method host_trap --save-code-objects -f csv json";
    let mut run = sampled(&folder, options, "hang").spawn();
    let pid = run.read_line().parse().unwrap();
    let copy = folder.join("copy.rocscope");
    rocscope_format::snapshot(&wait_for_sample(&folder, 1), &copy, 0).unwrap();
    // SAFETY: the process is a child of the run, which has not ended.
    unsafe { libc::kill(pid, libc::SIGKILL) };
    let summary = run.wait().stderr;
    assert!(summary.contains("`vgpu_wait_flag` has "), "{summary}");

    let converted = |prefix: &str| {
        rows_of_dispatches(&folder.join(format!("{prefix}_pc_sampling_host_trap.csv")))
    };
    let has_text = |row: &Vec<String>| !row[3].is_empty() && row[4].contains("/program.hip:");
    let after_kill = converted("x");
    assert!(
        !after_kill.is_empty() && after_kill.iter().all(has_text),
        "{after_kill:?}"
    );

    let convert = |prefix| {
        offline(
            &folder,
            &format!("convert copy.rocscope -f csv -o {prefix}"),
        )
    };
    convert("y").library_path(&runtimes()[0].lib).succeed();
    let elsewhere = converted("y");
    assert!(
        !elsewhere.is_empty() && after_kill.starts_with(&elsewhere),
        "{elsewhere:?}"
    );
    if system_rocm().is_none() {
        let output = convert("z").succeed();
        assert_eq!(
            output.stderr.matches("libamd_comgr is not found").count(),
            1,
            "{output}"
        );
        assert_eq!(converted("z")[0][3..5], ["", &*elsewhere[0][4]]);
    }
}

#[test]
fn what_cannot_be_sampled_is_refused_before_the_run_with_its_remedy() {
    let (arch, driver) = ("ROCSCOPE_VGPU_ARCH", "ROCSCOPE_VGPU_SAMPLING");
    let stochastic = "--pc-sampling --pc-sampling-method stochastic";
    #[rustfmt::skip]
    let mut cases = vec![
        ("--pc-sampling-method host_trap".into(), arch, "gfx90a", "add --pc-sampling"),
        ("--pc-sampling".into(), driver, "none", "as is so in mainline Linux; install AMD's own driver"),
        ("--pc-sampling".into(), driver, "0.2", "version 0.2, and before 0.3 this can hang the GPU; update"),
        ("--pc-sampling".into(), arch, "gfx1100", "GPU 0 (gfx1100): this model has no PC sampling; gfx90a"),
        ("--pc-sampling".into(), "ROCSCOPE_VGPU_MISSING", "/sys/class/kfd", "there is no AMD GPU"),
        (stochastic.to_owned(), arch, "gfx90a", "has no stochastic sampling"),
        (format!("{stochastic} --pc-sampling-interval 1000"), arch, "gfx942", "a power of two from 256 to 2147483648"),
        (format!("{stochastic} --pc-sampling-unit time"), arch, "gfx942", "takes --pc-sampling-unit cycles"),
        (format!("{stochastic} --pc-sampling-interval 0"), arch, "gfx942", "at least 1"),
        ("--pc-sampling --pc-sampling-interval 9".into(), arch, "gfx942", "needs --pc-sampling-unit"),
        ("--pc-sampling --pmc SQ_WAVES".into(), arch, "gfx942", "with hardware counters can hang the GPU; give each"),
        ("--pc-sampling --kernel-trace false".into(), arch, "gfx942", "needs --kernel-trace"),
    ];
    cases.extend(
        (!has_stochastic()).then(|| (stochastic.into(), arch, "gfx942", "use ROCm 7 or later")),
    );
    for (options, variable, value, text) in cases {
        let folder = Scratch::new();
        let output = sampled(&folder, &options, "gpus")
            .env(variable, value)
            .output();
        let is_refused = output.status.code() == Some(1) && output.stderr.contains(text);
        assert!(is_refused, "wanted {text:?}: {output}");
        assert!(
            Log::read_dir(&folder)
                .unwrap()
                .iter()
                .all(|it| it.kernels.is_empty())
        );
    }
}

#[test]
fn lost_samples_are_counted_for_the_user() {
    let folder = Scratch::new();
    let run = sampled(&folder, EVERY_2_US, "gpus").env("HSA_PCS_MAX_DEVICE_BUFFER_SIZE", "1024");
    let (output, lost) = (run.output(), only_log(&folder).lost_samples);
    let message = format!("{lost} events were lost: the GPU sampled too fast");
    assert!(lost > 0 && output.stderr.contains(&message), "{output}");
}

#[test]
fn avail_lists_each_gpus_ways_to_sample() {
    let avail = |action| {
        Run::new(prefix().join("bin/rocprofv3-avail"))
            .args([action, "--pc-sampling", "--virtual-gpu"])
            .env("ROCSCOPE_VGPU_ARCH", "gfx942,gfx1100")
            .succeed()
    };
    let first = "GPU     :\t0\nName    :\tgfx942\n";
    assert_eq!(
        avail("list").stdout,
        format!("Agents supporting PC Sampling\n\n{first}\n\n")
    );
    let output = avail("info");
    assert!(
        output
            .stdout
            .starts_with(&format!("{first}configs :\n   Method              :\t"))
    );
    let words = output
        .stdout
        .replace(" :", "")
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    let expected = "GPU 0 Name gfx942 configs \
        Method host_trap Unit time Min_Interval 1 Max_Interval 18446744073709551615 Flags none \
        Method stochastic Unit cycles Min_Interval 256 Max_Interval 2147483648 Flags interval pow2 \
        GPU 1 Name gfx1100 configs none: this model has no PC sampling";
    assert!(words.starts_with(expected), "{words}");
}
