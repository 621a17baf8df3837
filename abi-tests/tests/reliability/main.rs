//! The traced program comes to no harm: fork, exit, signals, loading, pressure and privilege.

#[macro_use]
#[path = "../sdk/scenario.rs"]
mod scenario;

mod exit;
mod loading;
mod pressure;

use scenario::{quietly, scenario};

/// How often each race is run. The soak test asks for more.
fn rounds() -> u32 {
    std::env::var("ROCSCOPE_TEST_ROUNDS").map_or(20, |rounds| rounds.parse().unwrap())
}

scenarios!("reliability/fork.c": open_ranges_and_waiting_records_stay_the_parents, vfork_and_posix_spawn_change_nothing);

#[test]
fn race_fork_while_others_trace() {
    quietly(scenario("reliability/fork.c", "while_others_trace").arg(rounds().to_string()));
}

#[test]
fn race_fork_from_a_signal_handler() {
    let output = scenario("reliability/fork.c", "from_a_signal_handler")
        .arg(rounds().to_string())
        .succeed();
    assert!(
        output
            .stderr
            .lines()
            .all(|line| line.contains("forked in the middle of tracing")),
        "{output}"
    );
}

scenarios!("reliability/reentry.c":
    any_function_from_any_callback,
    two_callback_threads_flush_each_other,
    a_buffer_callback_finalises_its_tool,
    a_tracing_callback_finalises_its_tool,
);

#[test]
fn markers_in_a_signal_handler_are_whole_or_counted() {
    let output = scenario("reliability/reentry.c", "markers_in_a_signal_handler").succeed();
    assert!(
        output
            .stderr
            .lines()
            .all(|line| line.contains("were dropped")),
        "{output}"
    );
}
