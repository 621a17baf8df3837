//! The helpers in `rocprofiler-sdk/cxx/`.

use rocscope_abi_tests::{Client, Run, runtimes, source};
use serde_json::{Value, json};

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

#[test]
fn enumerators_have_labels() {
    run("labels");
}

#[test]
fn arrays_can_be_viewed() {
    run("arrays");
}

#[test]
fn numbers_print_in_hexadecimal() {
    run("hex");
}

#[test]
fn perfetto_gets_defined_categories_and_typed_arguments() {
    let program = Client::program("abi/annotations.cpp")
        .flag("-I")
        .flag(source("abi/perfetto"))
        .build();
    let expected = "literal string text\nview string te\nnull string \nflag bool 1\nhalf double 0.5\n\
        signed int -3\nunsigned uint 18446744073709551615\nenum int 2\naddress pointer 64\n\
        other string (1,2)\n";
    assert_eq!(Run::new(program).succeed().stdout, expected);
}

#[test]
fn records_are_saved_under_amds_keys_and_agents_load_again() {
    let program = Client::program("abi/archives.cpp")
        .link("rocprofiler-sdk")
        .rocm_headers()
        .flag("-O0")
        .build();
    let output = Run::new(program).on(&runtimes()[0]).succeed();
    let saved: Value = serde_json::from_str(&output.stdout).unwrap();

    let agent = &saved["agent"];
    assert_eq!(agent["name"], "gfx90a");
    assert_eq!(agent["runtime_visibility"]["hip"], 1);
    assert_eq!(agent["mem_banks"][0]["size_in_bytes"], 64_u64 << 30);
    assert_eq!(*agent, saved["loaded_agent"]);
    assert_eq!(saved["code_object"]["uri"], "memory://1");
    assert_eq!(saved["code_object"]["memory_size"], 77);
    assert_eq!(saved["code_object"].get("storage_file"), None);

    let call = &saved["call"];
    let ids = json!({"internal": 0, "external": 9, "ancestor": 0});
    assert_eq!(call["correlation_id"], ids);
    let arguments = json!([{"type": "i", "name": "deviceId", "value": "3"}]);
    assert_eq!(call["args"], arguments);
    assert_eq!(saved["allocation"]["address"], "0x0000000000000ab0");

    let sample = &saved["sample"];
    assert_eq!(sample["hw_id"]["wave_id"], 5);
    assert_eq!(sample["hw_id"]["workgroup_id "], 0);
    assert_eq!(
        sample["inst_type"],
        "ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_VALU"
    );
    let dimensions = json!([{"id": 1, "instance_size": 8, "name": "XCC"}]);
    assert_eq!(saved["counter"]["dimensions"], dimensions);
    assert_eq!(saved["names"][1]["kind"], "HSA_CORE_API");
    assert_eq!(saved["names"][1]["operations"][0], "hsa_init");
}
