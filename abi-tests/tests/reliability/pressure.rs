use crate::scenario::{assert_warnings, scenario};
use rocscope_abi_tests::{Client, Run, runtimes};

scenarios!("reliability/pressure.c":
    a_slow_consumer_holds_the_writer_back,
    short_lived_threads_leave_nothing_behind,
    a_million_nested_ranges,
    whatever_begins_ends_across_starts_and_stops,
    limits_give_a_status,
    what_grows_without_memory_is_refused,
    an_idle_tool_never_wakes,
);

#[track_caller]
fn warns(name: &str, expected: &[&[&str]]) {
    assert_warnings(
        &scenario("reliability/pressure.c", name).succeed(),
        expected,
    );
}

#[test]
fn a_stuck_consumer_costs_counted_drops() {
    warns(
        "a_stuck_consumer_costs_counted_drops",
        &[&["1000 records", "dropped"]],
    );
}

#[test]
fn a_stuck_consumer_does_not_hold_up_the_exit() {
    warns(
        "exit_with_a_stuck_consumer",
        &[&["has not returned"], &["5 records", "dropped"]],
    );
}

#[test]
fn without_memory_each_record_is_delivered_or_counted() {
    warns(
        "without_memory",
        &[
            &["out of memory"],
            &["range is not traced"],
            &["records", "dropped"],
        ],
    );
}

#[test]
fn without_memory_each_dispatch_runs_and_is_delivered_or_counted() {
    let program = Client::program("reliability/gpu_without_memory.hip").link("rocprofiler-sdk");
    let output = Run::new(program.build()).on(&runtimes()[0]).succeed();
    assert!(output.stderr.contains("for lack of memory"), "{output}");
}

#[test]
fn without_threads_a_flush_delivers() {
    warns("without_threads", &[&["can't start a thread"]]);
}
