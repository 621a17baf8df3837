//! `librocprofiler-register` and the bridge, between a scripted runtime and a stand-in for the SDK.

mod bridge;
mod discovery;
mod security;

use std::fs;
use std::path::{Path, PathBuf};

use rocscope_abi_tests::{Client, Run, Scratch, library};

const REGISTER: &str = "librocprofiler-register.so.0";
const SDK: &str = "librocprofiler-sdk.so.1";

fn receiver(label: &str) -> PathBuf {
    Client::library("register/receiver.c")
        .flag(format!("-DLABEL=\"{label}\""))
        .build()
}

/// Runs `steps.c` with a script whose steps are separated by spaces.
fn steps(script: &str) -> Run {
    let program = Client::program("register/steps.c")
        .link("rocprofiler-register")
        .link_flag("-rdynamic");
    Run::new(program.build()).args(script.split(' '))
}

fn with_tool(script: &str) -> Run {
    steps(script).env("ROCPROFILER_REGISTER_LIBRARY", receiver("sdk"))
}

/// A folder with a copy of one of our libraries, and none of the others.
fn alone(name: &str) -> Scratch {
    let folder = Scratch::new();
    fs::copy(library(name), folder.join(name)).unwrap();
    folder
}

fn step(verb: &str, path: &Path) -> String {
    format!("{verb}:{}", path.display())
}

#[track_caller]
fn prints(run: Run, lines: &[&str]) {
    let output = run.succeed();
    assert_eq!(output.stdout.lines().collect::<Vec<_>>(), lines, "{output}");
    assert_eq!(output.stderr, "");
}

#[test]
fn every_known_name_is_accepted_and_there_are_no_tools() {
    let names = "hsa hip roctx hip_compiler rccl rocdecode rocjpeg rocattach hipFile rocshmem";
    let script: Vec<_> = names
        .split(' ')
        .map(|name| format!("register:{name}"))
        .collect();
    let expected = names
        .split(' ')
        .zip(0..)
        .map(|(name, index)| format!("{name}: code 1 id {}\n", 8 * index));
    assert_eq!(
        steps(&script.join(" ")).succeed().stdout,
        expected.collect::<String>()
    );
}

#[test]
fn bad_input_gets_its_code_and_is_not_kept() {
    prints(
        with_tool("register:hip_tools register:HIP register: null tables:0 register:hip list"),
        &[
            "hip_tools: code 4 id 99",
            "HIP: code 4 id 99",
            ": code 4 id 99",
            "8 8 8 8",
            "hip: code 3 id 99",
        ],
    );
}

#[test]
fn a_ninth_instance_is_refused() {
    let output = steps(&["register:hip"; 9].join(" ")).succeed();
    let lines: Vec<_> = output.stdout.lines().collect();
    assert_eq!(lines[7..], ["hip: code 1 id 15", "hip: code 7 id 99"]);
}

#[test]
fn codes_have_their_strings() {
    prints(
        steps("describe:0 describe:1 describe:7 describe:10 describe:-1"),
        &[
            "Success",
            "rocprofiler-register found no tools",
            "Too many instances of the same library API were registered",
            "rocprofiler_register_unknown_error",
            "rocprofiler_register_unknown_error",
        ],
    );
}

#[test]
fn registrations_are_listed_in_order_until_the_callback_stops() {
    prints(
        steps("register:rccl tables:3 register:roctx list list:first"),
        &[
            "rccl: code 1 id 32",
            "roctx: code 1 id 16",
            "known: rccl 70102 x1",
            "known: roctx 70102 x3",
            "known: rccl 70102 x1",
        ],
    );
}

#[test]
fn stored_tables_are_replayed_to_an_sdk_that_comes_late() {
    prints(
        steps("tables:6 register:hip tables:1 replay-all")
            .arg(step("open", &receiver("sdk")))
            .args(["replay-new", "replay-new", "register:hsa", "replay-all"]),
        &[
            "hip: code 1 id 8",
            "replay: code 0",
            "sdk gets hip 70102 #0: 10 11 12 13 14 15",
            "replay: code 0",
            "replay: code 0",
            "sdk gets hsa 70102 #0: 10",
            "hsa: code 0 id 0",
            "sdk gets hip 70102 #0: 10 11 12 13 14 15",
            "sdk gets hsa 70102 #0: 10",
            "replay: code 0",
        ],
    );
}

#[test]
fn a_refused_table_is_an_error_and_does_not_keep_back_the_others() {
    prints(
        with_tool("register:hip refuse:hip register:hsa replay-all register:hip"),
        &[
            "sdk gets hip 70102 #0: 10",
            "hip: code 0 id 8",
            "sdk gets hsa 70102 #0: 10",
            "hsa: code 0 id 0",
            "sdk gets hip 70102 #0: 10",
            "sdk gets hsa 70102 #0: 10",
            "replay: code 6",
            "sdk gets hip 70102 #1: 10",
            "hip: code 6 id 9",
        ],
    );
}

#[test]
fn a_runtime_that_a_tool_starts_is_delivered_once_afterwards() {
    prints(
        with_tool("nest:hip register:roctx"),
        &[
            "sdk gets roctx 70102 #0: 10",
            "hip: code 2 id 8",
            "hip: code 2 id 99",
            "replay: code 2",
            "sdk gets hip 70102 #0: 10",
            "roctx: code 0 id 16",
        ],
    );
}

#[test]
fn a_child_forked_while_tools_start_keeps_away_from_the_sdk_and_says_so() {
    let output = with_tool("nest:fork register:hip").succeed();
    assert_eq!(
        output.stdout,
        "sdk gets hip 70102 #0: 10\nhsa: code 6 id 99\nhip: code 0 id 8\n"
    );
    assert!(output.stderr.ends_with("is not traced\n"), "{output}");
}

#[test]
fn sixteen_threads_register_at_once() {
    for _ in 0..10 {
        let output = with_tool("together").succeed();
        for (name, first_id) in [("hsa", 0), ("hip", 8), ("roctx", 16), ("rccl", 32)] {
            for instance in 0..4 {
                for text in [
                    format!("gets {name} 70102 #{instance}:"),
                    format!("{name}: code 0 id {}\n", first_id + instance),
                ] {
                    assert_eq!(
                        output.stdout.matches(&text).count(),
                        1,
                        "{text} in {output}"
                    );
                }
            }
        }
    }
}

#[test]
fn a_second_copy_defers_to_the_first() {
    let copy = alone(REGISTER);
    prints(
        steps("register:hip")
            .arg(step("through", &copy.join(REGISTER)))
            .args(["register:hip", "list"]),
        &[
            "hip: code 1 id 8",
            "hip: code 1 id 9",
            "known: hip 70102 x1",
            "known: hip 70102 x1",
        ],
    );
}

#[test]
fn attaching_to_a_process_that_is_not_ready_is_refused_with_amds_code_and_a_remedy() {
    let output = steps("attach detach").succeed();
    assert_eq!(output.stdout, "attach: code 9\ndetach: code 9\n");
    assert!(output.stderr.contains("ROCP_TOOL_ATTACH=1"), "{output}");
}

#[test]
fn a_warning_that_cannot_be_written_leaves_the_program_as_it_was() {
    for (place, pending) in [
        ("pipe", 0),
        ("full-file", 0),
        ("pipe-with-a-signal-pending", 1),
    ] {
        prints(
            steps(&format!("warn-into:{place}")),
            &[&format!("errno kept 1, pending {pending}")],
        );
    }
}
