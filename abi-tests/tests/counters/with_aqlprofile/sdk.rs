//! The SDK's functions, as a tool uses them.

use std::collections::{BTreeMap, BTreeSet};

use rocscope_abi_tests::{Scratch, aqlprofile_runtimes};

use crate::oracle::{Instances, Oracle, is_close};
use crate::{UNLIKE, only_log, run};

/// By GPU and tag, and then by counter.
type Readings<'a> = BTreeMap<(usize, u32), BTreeMap<&'a str, Instances>>;

/// Each value must have been printed `times` times.
pub fn readings(stdout: &str, times: usize) -> Readings<'_> {
    let (mut readings, mut lines) = (Readings::new(), BTreeMap::<_, usize>::new());
    stdout
        .lines()
        .for_each(|line| *lines.entry(line).or_default() += 1);
    for (line, count) in lines {
        let words: Vec<_> = line.split(' ').collect();
        let number = |at: usize| words[at].parse::<u32>().unwrap();
        let counters = readings.entry((number(0) as usize, number(1))).or_default();
        let (place, value) = ([3, 4, 5, 6].map(number), words[7].parse().unwrap());
        let earlier = counters.entry(words[2]).or_default().insert(place, value);
        assert_eq!((earlier, count), (None, times), "{line}");
    }
    readings
}

#[track_caller]
pub fn assert_equal(oracle: &Oracle, name: &str, found: &Instances) {
    let expected = oracle.value(name);
    let is_same = |(a, b): ((&_, &f64), (&_, &f64))| a.0 == b.0 && is_close(*a.1, *b.1);
    assert!(
        expected.len() == found.len() && expected.iter().zip(found).all(is_same),
        "{name}: {found:?} should be {expected:?}"
    );
}

#[test]
fn dispatches_are_counted_across_queues_unlike_gpus_graphs_and_pauses() {
    for runtime in aqlprofile_runtimes() {
        let logs = Scratch::new();
        let output = run(runtime, "mixed", &UNLIKE, &logs).succeed();
        let (log, readings) = (only_log(&logs), readings(&output.stdout, 1));
        let tags: BTreeSet<_> = readings.keys().map(|it| it.1).collect();
        assert_eq!(tags, (1..=48).collect());
        for ((gpu, tag), counters) in readings {
            let oracle = Oracle::new(&log, UNLIKE[gpu], |it| it.grid[0] == 3 * tag);
            assert_eq!(counters.len(), 3);
            assert_eq!(counters["SQ_WAVES"].values().sum::<f64>(), f64::from(tag));
            counters
                .iter()
                .for_each(|(name, found)| assert_equal(&oracle, name, found));
        }
        assert_eq!(
            output.stderr.matches("unknown, or another GPU's").count(),
            1,
            "{output}"
        );
        assert_eq!(
            output.stderr.matches("profile_standard").count(),
            1,
            "{output}"
        );
    }
}

#[test]
fn device_samples_are_totals_since_the_start_with_or_without_the_lock() {
    // How often the GPUs are locked and have their limit lifted, and the warning.
    let drivers = [
        ("amd", [4, 4], None),
        ("linux", [4, 4], None),
        ("denied", [0, 4], Some("without CAP_PERFMON")),
        ("busy", [0, 4], Some("another process is using")),
        ("none", [0, 0], Some("the driver can't lock")),
    ];
    for (runtime, (driver, granted, warning)) in aqlprofile_runtimes()
        .iter()
        .flat_map(|runtime| drivers.map(|it| (runtime, it)))
    {
        let logs = Scratch::new();
        let run = run(runtime, "device", &UNLIKE, &logs);
        let output = run.env("ROCSCOPE_VGPU_LOCK", driver).succeed();
        // Once from the array, and once from the buffer.
        let (log, readings) = (only_log(&logs), readings(&output.stdout, 2));
        assert_eq!(readings.len(), 6);
        for ((gpu, last), counters) in readings {
            let tags = if last > 100 { 101 } else { 1 }..=last;
            let oracle = Oracle::new(&log, UNLIKE[gpu], |it| {
                it.gpu as usize == gpu && tags.contains(&(it.grid[0] / 3))
            });
            assert_eq!(counters.len(), 3);
            counters
                .iter()
                .for_each(|(name, found)| assert_equal(&oracle, name, found));
        }
        let count = |text: &str| output.stderr.matches(text).count();
        let taken = ["granted 0 1", "granted 3 0"].map(count);
        let given_back = ["granted 0 0", "granted 3 1"].map(count);
        assert_eq!([taken, given_back], [granted; 2], "{output}");
        assert_eq!(count(" process"), warning.iter().len(), "{output}");
        assert!(warning.is_none_or(|it| count(it) == 1), "{output}");
    }
}

pub fn definition(name: &str, expression: &str) -> String {
    format!(
        "rocprofiler-sdk:\n  counters:\n  - name: {name}\n    definitions:\n    \
         - architectures: [gfx90a]\n      expression: {expression}\n"
    )
}

#[test]
fn definitions_can_be_replaced_and_extended() {
    for runtime in aqlprofile_runtimes().iter().take(1) {
        let folder = Scratch::new();
        std::fs::write(
            folder.join("counter_defs.yaml"),
            definition("OWN", "simd_count"),
        )
        .unwrap();
        let list =
            || run(runtime, "list", &UNLIKE, &folder).env("ROCPROFILER_METRICS_PATH", &folder);
        let listed = |output: &str| output.replace("ROCPROFILER_STATUS_", "").replace('\n', " ");
        let output = list().env("EXTRA", definition("MORE", "2*OWN")).succeed();
        assert_eq!(
            listed(&output.stdout),
            "SUCCESS SUCCESS MORE OWN ERROR_AGENT_ARCH_NOT_SUPPORTED "
        );

        let output = list().env("EXTRA", definition("MORE", "2*MORE")).succeed();
        assert!(
            listed(&output.stdout).starts_with("ERROR_INVALID_ARGUMENT SUCCESS OWN "),
            "{output}"
        );
        assert!(
            output
                .stderr
                .contains("line 6: MORE: it is defined by itself"),
            "{output}"
        );

        std::fs::write(folder.join("counter_defs.yaml"), definition("OWN", "1+")).unwrap();
        let output = list().succeed();
        assert_eq!(listed(&output.stdout), "ERROR_NOT_AVAILABLE ".repeat(2));
        assert_eq!(
            output
                .stderr
                .matches("counter_defs.yaml: line 6: OWN: expected")
                .count(),
            1
        );
    }
}
