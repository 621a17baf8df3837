//! The traced program comes to no harm: fork, exit, signals, loading, pressure and privilege.

#[macro_use]
#[path = "../sdk/scenario.rs"]
mod scenario;

mod exit;
mod loading;
mod pressure;
mod privilege;
mod soak;

use scenario::scenario;

scenarios!("reliability/fork.c": open_ranges_and_waiting_records_stay_the_parents, vfork_and_posix_spawn_change_nothing);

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
