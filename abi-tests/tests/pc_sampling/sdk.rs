//! A tool's records.

use std::collections::{BTreeMap, BTreeSet};

use rocscope_abi_tests::{Output, Run, Runtime, Scratch, runtimes};
use rocscope_vgpu_log::Log;

use crate::{PROGRAM, assert_same, has_stochastic, issue_words, methods, only_log, valid_samples};

const TRAPS: (&str, &str) = ("host_trap", "2");

fn tool(runtime: &Runtime, (method, interval): (&str, &str), steps: &str) -> Run {
    (Run::new(&*PROGRAM)
        .on(runtime)
        .args(steps.split_whitespace()))
    .env("ROCPROFILER_PC_SAMPLING_BETA_ENABLED", "on")
    .env("ROCSCOPE_VGPU_ARCH", "gfx942")
    .env("METHOD", method)
    .env("INTERVAL", interval)
}

fn rests<'a>(output: &'a Output, kind: &str) -> Vec<&'a str> {
    let rest = |line: &'a str| line.strip_prefix(kind)?.strip_prefix(' ');
    output.stdout.lines().filter_map(rest).collect()
}

/// The numbers on the lines of one kind, by the first.
fn table(output: &Output, kind: &str) -> BTreeMap<u64, Vec<u64>> {
    let row = |rest: &str| {
        let mut numbers = rest.split(' ').map(|it| it.parse().unwrap());
        (numbers.next().unwrap(), numbers.collect())
    };
    rests(output, kind).into_iter().map(row).collect()
}

/// Every field of every record must be what the log says, and no id may retire before its samples.
#[track_caller]
fn held_to_the_log(run: Run) -> (Output, Log) {
    let folder = Scratch::new();
    let output = run.env("ROCSCOPE_VGPU_LOG", &folder).succeed();
    let log = only_log(&folder);
    let [dispatches, kernels, objects] =
        ["dispatch", "kernel", "object"].map(|it| table(&output, it));
    let mut expected = Vec::new();
    for (it, kernel) in valid_samples(&log) {
        let (mut ids, mut object, mut base) = ([0; 3], 0, 0);
        if let Some(kernel) = kernel {
            let dispatch = &dispatches[&kernel.grid[0].into()];
            ids = [dispatch[1], (kernel.grid[0] / 100).into(), dispatch[0]];
            object = kernels[&dispatch[2]][0];
            base = objects[&object][0];
        }
        let ([internal, external, dispatch], offset) = (ids, it.pc - base);
        let place = [it.chiplet, it.engine, it.unit, it.simd, it.slot];
        let issue = it
            .issue
            .map(|it| format!(" {} {}", issue_words(it).join(" "), it.arbiter));
        expected.push(format!(
            "{internal} {external} {dispatch} {} {object} {offset} {} {:?} {} {place:?}{}",
            it.time,
            it.lanes,
            it.workgroup,
            it.wave,
            issue.unwrap_or_default()
        ));
    }
    assert!(!expected.is_empty(), "{output}");
    let invalid = output.stdout.lines().filter(|&it| it == "invalid").count();
    assert_eq!(invalid, log.samples.len() - expected.len());
    assert_same(
        rests(&output, "sample"),
        expected.iter().map(String::as_str).collect(),
    );
    assert_eq!(rests(&output, "dropped")[0], log.lost_samples.to_string());

    let mut retired = BTreeSet::new();
    for line in output.stdout.lines() {
        match line.splitn(3, ' ').collect::<Vec<_>>()[..] {
            ["retired", id] => drop(retired.insert(id.parse::<u64>().unwrap())),
            ["sample", id, _] => assert!(!retired.contains(&id.parse().unwrap()), "{line}"),
            _ => {}
        }
    }
    assert!(dispatches.values().all(|it| retired.contains(&it[1])));
    (output, log)
}

/// How many samples the nth launch had, for each n that had any.
fn samples_by_launch(log: &Log) -> Vec<(u32, usize)> {
    let mut counts = BTreeMap::new();
    for kernel in valid_samples(log).into_iter().filter_map(|it| it.1) {
        *counts.entry(kernel.grid[0] / 100).or_default() += 1;
    }
    counts.into_iter().collect()
}

#[test]
fn records_equal_the_log_on_two_gpus_and_across_unloads() {
    for runtime in runtimes() {
        for &method in methods() {
            let run = tool(runtime, method, "gpus module: module: module: flush");
            let (output, log) = held_to_the_log(run.env("ROCSCOPE_VGPU_GPUS", "2"));
            output.assert_no_warning();
            assert_eq!(samples_by_launch(&log).len(), 7);
            let after_flush = output.stdout.split_once("flushed\n").unwrap().1;
            assert!(!after_flush.contains("sample "), "{after_flush}");
            assert_eq!(
                method.0 == "stochastic",
                output.stdout.contains("invalid\n")
            );
        }
    }
}

#[test]
fn samples_keep_their_dispatch_when_rings_wrap() {
    for runtime in runtimes() {
        let run = tool(runtime, ("host_trap", "20"), "rings").env("ROC_AQL_QUEUE_SIZE", "64");
        let (_, log) = held_to_the_log(run);
        assert_eq!(samples_by_launch(&log).len(), 1200);
        let queues: BTreeSet<_> = log.kernels.iter().map(|it| it.queue).collect();
        assert!(queues.len() > 1 && log.kernels.iter().any(|it| it.index > 256));
    }
}

#[test]
fn stop_and_start_lose_none_and_a_running_kernel_keeps_its_ids() {
    for runtime in runtimes() {
        let steps = "gpus stop gpus start gpus stop start stop start-in-kernel flush gpus stop";
        let (_, log) = held_to_the_log(tool(runtime, ("host_trap", "100"), steps));
        let mut counts = samples_by_launch(&log);
        assert_eq!(counts.remove(4).0, 7);
        assert_eq!(counts, [(1, 15), (2, 5), (5, 15), (6, 5), (8, 15), (9, 5)]);
    }
}

#[test]
fn every_overflow_reaches_the_drop_count() {
    let run = tool(
        &runtimes()[0],
        ("host_trap", "1"),
        "gpus flush gpus flush gpus",
    );
    let (_, log) = held_to_the_log(run.env("HSA_PCS_MAX_DEVICE_BUFFER_SIZE", "4096"));
    assert!(log.lost_samples > 0);
    assert!(log.lost_samples + log.samples.len() as u64 >= 6000);
}

#[test]
fn sampling_goes_on_in_a_forked_child_and_after_hsa_restarts() {
    for runtime in runtimes() {
        let (output, log) = held_to_the_log(tool(runtime, TRAPS, "fork hsa hsa"));
        output.assert_no_warning();
        let fills: Vec<_> = log.copies.iter().filter(|it| it.bytes == 7 << 20).collect();
        assert_eq!(fills.len(), 2);
        for fill in fills {
            assert!(
                log.samples
                    .iter()
                    .any(|it| (fill.start..fill.end).contains(&it.time))
            );
        }
    }
}

#[test]
fn what_cannot_be_sampled_gets_a_status_and_the_program_runs() {
    let statuses = |method, variable, value| {
        let output = tool(&runtimes()[0], method, "hsa")
            .env(variable, value)
            .succeed();
        let mut all = rests(&output, "status");
        all.retain(|it| !it.starts_with("offer"));
        all.join(", ").replace("ERROR_", "")
    };
    let (arch, driver) = ("ROCSCOPE_VGPU_ARCH", "ROCSCOPE_VGPU_SAMPLING");
    let old_runtime_or = |status| {
        if has_stochastic() {
            status
        } else {
            "NOT_AVAILABLE"
        }
    };
    #[rustfmt::skip]
    let cases = [
        (TRAPS, "ROCPROFILER_PC_SAMPLING_BETA_ENABLED", "0", "NOT_IMPLEMENTED", "NOT_IMPLEMENTED"),
        (TRAPS, driver, "none", "INCOMPATIBLE_KERNEL", "INCOMPATIBLE_KERNEL"),
        (TRAPS, driver, "0.2", "INCOMPATIBLE_KERNEL", "INCOMPATIBLE_KERNEL"),
        (TRAPS, driver, "0.3", "SUCCESS", "SUCCESS"),
        (TRAPS, "HSA_DISABLE_FRAGMENT_ALLOCATOR", "1", old_runtime_or("SUCCESS"), old_runtime_or("SUCCESS")),
        (TRAPS, arch, "gfx1100", "NOT_AVAILABLE", "NOT_AVAILABLE"),
        (("host_trap", "0"), arch, "gfx90a", "SUCCESS", "INVALID_ARGUMENT"),
        (("stochastic", "4096"), arch, "gfx90a", "SUCCESS", "NOT_AVAILABLE"),
        (("stochastic", "4096"), driver, "1.2", "SUCCESS", old_runtime_or("INCOMPATIBLE_KERNEL")),
        (("stochastic", "4096"), driver, "1.3", "SUCCESS", old_runtime_or("SUCCESS")),
        (("stochastic", "1000"), driver, "1.3", "SUCCESS", old_runtime_or("INVALID_ARGUMENT")),
    ];
    for (method, variable, value, query, configure) in cases {
        let expected = format!("query {query}, configure {configure}");
        assert_eq!(
            statuses(method, variable, value),
            expected,
            "{method:?} {value}"
        );
    }
}

#[test]
fn a_process_has_one_way_to_sample_and_never_counts_meanwhile() {
    let output = tool(&runtimes()[0], TRAPS, "hsa")
        .env("CONFLICTS", "1")
        .succeed();
    let mut expected = vec![
        "offer 2 3 1 18446744073709551615 0",
        "offer 1 2 256 2147483648 1",
        "query SUCCESS",
        "configure SUCCESS",
        "again ERROR_SERVICE_ALREADY_CONFIGURED",
        "other-context ERROR",
        "unknown-agent ERROR_AGENT_NOT_FOUND",
        "beside-counters ERROR_CONTEXT_CONFLICT",
        "counters-beside ERROR_CONTEXT_CONFLICT",
        "start-counters ERROR_CONTEXT_CONFLICT",
        "offer 2 3 2 2 0",
        "query SUCCESS",
    ];
    expected.retain(|it| has_stochastic() || !it.starts_with("offer 1"));
    assert_eq!(rests(&output, "status"), expected);
}
