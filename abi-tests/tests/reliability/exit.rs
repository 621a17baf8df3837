use crate::scenario::{assert_warnings, scenario};
use rocscope_abi_tests::{Client, Output, Run};

pub fn exiting(name: &str) -> Run {
    scenario("reliability/exit.cpp", name)
}

pub fn static_tool() -> Client {
    Client::library("reliability/static_tool.cpp").link("rocprofiler-sdk")
}

#[track_caller]
fn with_its_own_status(run: &Run) -> Output {
    let output = run.output();
    assert_eq!(output.status.code(), Some(42), "{output}");
    output
}

/// Only the calls that were under way at the exit, one on each thread, may lack a record.
pub fn assert_drained(run: &Run) {
    let output = with_its_own_status(run);
    assert_warnings(&output, &[]);
    let counts: Vec<u64> = output
        .stdout
        .split(' ')
        .filter_map(|word| word.parse().ok())
        .collect();
    assert!(
        matches!(counts[..], [entered, recorded] if recorded >= 8 && entered.abs_diff(recorded) <= 4),
        "{output}"
    );
}

#[test]
fn a_tool_forced_before_main_is_finalised_before_its_destructors() {
    assert_drained(&exiting("while_others_trace").preload(static_tool().flag("-DFORCE").build()));
}

#[test]
fn destructors_and_dying_threads_reach_no_finalised_tool() {
    let output = with_its_own_status(
        &exiting("with_markers_in_destructors").named_tool(static_tool().build()),
    );
    assert_eq!(output.stdout, "5 entered, 5 recorded\n");
    assert_warnings(&output, &[]);
}

#[test]
fn a_callback_may_exit_throw_or_end_its_thread() {
    for name in [
        "from_a_tracing_callback",
        "from_a_buffer_callback",
        "after_unwinding_through_us",
    ] {
        let output = with_its_own_status(&exiting(name));
        assert_eq!(output.stdout, "finalized\n");
        assert_warnings(&output, &[]);
    }
}

#[test]
fn a_stuck_callback_does_not_hold_up_the_exit() {
    let output =
        with_its_own_status(&exiting("with_a_stuck_callback").env("ROCSCOPE_WAIT_LIMIT_MS", "50"));
    assert_eq!(output.stdout, "");
    assert_warnings(&output, &[&["has not returned"]]);
}
