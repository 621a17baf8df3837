//! Races and long runs. They are short in CI; `cargo xtask soak` runs them at full length.

use crate::exit::{assert_drained, exiting, static_tool};
use crate::scenario::{quietly, scenario};
use rocscope_abi_tests::{Client, Run, runtimes};
use std::time::Duration;

const LONG: Duration = Duration::from_secs(3600);
/// Buffers and pools may still be reaching their full size after the first tenth of a run.
const SETTLING_KB: u64 = 4096;

fn is_full_length() -> bool {
    std::env::var_os("ROCSCOPE_TEST_SOAK").is_some()
}

fn length(short: u64, full: u64) -> u64 {
    if is_full_length() { full } else { short }
}

fn rounds() -> u64 {
    length(20, 1_000)
}

fn numbers(text: &str) -> Vec<u64> {
    text.split(['\n', '\t', '='])
        .filter_map(|word| word.parse().ok())
        .collect()
}

#[track_caller]
fn assert_flat(what: &str, count: u64, early_kb: u64, late_kb: u64) {
    println!(
        "{count} {what}, none lost; resident {early_kb} kB after a tenth, {late_kb} kB at the end"
    );
    // A tenth of a short run ends before memory has settled, so only its counts are judged.
    if is_full_length() {
        assert!(late_kb <= early_kb + SETTLING_KB);
    }
}

#[test]
fn markers_are_counted_exactly_in_flat_memory() {
    let count = length(1_000_000, 1_000_000_000);
    let printed = quietly(
        scenario("reliability/endurance.c", "markers")
            .arg(count.to_string())
            .timeout(LONG),
    );
    let [early, late] = numbers(&printed)[..] else {
        panic!("{printed}")
    };
    assert_flat("markers", count, early, late);
}

#[test]
fn dispatches_are_counted_exactly_in_flat_memory() {
    let count = length(100_000, 10_000_000);
    let program = Client::program("gpu/program.hip")
        .source("gpu/tracer.cpp")
        .rocm_headers()
        .link("rocprofiler-sdk");
    let run = Run::new(program.build())
        .on(&runtimes()[0])
        .arg("soak")
        .env("DISPATCHES", count.to_string());
    let printed = run.timeout(LONG).succeed().stdout;
    let summary = printed.lines().find(|line| line.starts_with("soak"));
    let [seen, early, late] = numbers(summary.unwrap_or_default())[..] else {
        panic!("{printed}")
    };
    assert_eq!(seen, count);
    assert_flat("dispatches", count, early / 1024, late / 1024);
}

#[test]
fn fork_while_others_trace() {
    quietly(
        scenario("reliability/fork.c", "while_others_trace")
            .arg(rounds().to_string())
            .timeout(LONG),
    );
}

#[test]
fn fork_during_the_first_marker() {
    quietly(
        scenario(
            "reliability/fork.c",
            "at_each_allocation_of_the_first_marker",
        )
        .timeout(LONG),
    );
}

#[test]
fn fork_from_a_signal_handler() {
    let output = scenario("reliability/fork.c", "from_a_signal_handler")
        .arg(rounds().to_string())
        .timeout(LONG)
        .succeed();
    assert!(
        output
            .stderr
            .lines()
            .all(|line| line.contains("forked in the middle of tracing")),
        "{output}"
    );
}

#[test]
fn exit_while_others_trace() {
    let tool = static_tool().build();
    for name in ["while_others_trace", "from_another_thread"] {
        let run = exiting(name).named_tool(&tool);
        (0..rounds()).for_each(|_| assert_drained(&run));
    }
}
