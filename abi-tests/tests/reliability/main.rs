//! The traced program comes to no harm: fork, exit, signals, loading, pressure and privilege.

#[macro_use]
#[path = "../sdk/scenario.rs"]
mod scenario;

mod exit;
mod loading;
mod pressure;
mod privilege;
mod soak;

use rocscope_abi_tests::Run;
use scenario::{assert_warnings, program, quietly, scenario};

scenarios!("reliability/fork.c": open_ranges_and_waiting_records_stay_the_parents, vfork_and_posix_spawn_change_nothing);

scenarios!("reliability/reentry.c":
    any_function_from_any_callback,
    two_callback_threads_flush_each_other,
    a_buffer_callback_finalises_its_tool,
    a_tracing_callback_finalises_its_tool,
    a_signal_handler_leaves_the_clock_right,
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

#[test]
fn a_panic_of_ours_costs_one_line_and_the_tool_still_gets_its_records() {
    for moment in ["at_exit", "on_request"] {
        let output = scenario("reliability/panic.cpp", moment).succeed();
        assert_eq!(output.stdout, "finalized with 3\n");
        assert_warnings(&output, &[&["rocscope: internal error"]]);
    }
}

#[test]
fn the_leak_sanitizer_finds_nothing_of_ours() {
    let client = program("reliability/no_leaks.c")
        .flag("-fsanitize=address")
        .link_flag("-fsanitize=address");
    quietly(Run::new(client.build()).arg("with_open_ranges"));
}
