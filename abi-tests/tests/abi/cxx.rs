//! The helpers in `rocprofiler-sdk/cxx/`.

use rocscope_abi_tests::{Client, Run};

fn run(mode: &str) {
    let program = Client::program("abi/helpers.cpp")
        .link("rocprofiler-sdk")
        .rocm_headers()
        .flag("-O0")
        .build();
    assert_eq!(
        Run::new(program).arg(mode).succeed().stdout,
        format!("{mode} passed\n")
    );
}

#[test]
fn name_tables_hold_the_sdks_names() {
    run("names");
}

#[test]
fn name_tables_can_be_filled_in_any_order() {
    run("filling");
}

#[test]
fn handles_are_keys_of_every_container() {
    run("handles");
}

#[test]
fn structs_are_totally_ordered() {
    run("structs");
}

#[test]
fn the_headers_version_is_the_librarys() {
    run("version");
}
