//! `libroctracer64`: without a runtime, under HSA, and under HIP.

mod hip;
mod hsa;

use std::fs;

use rocscope_abi_tests::{Client, Run, Scratch, debian_roctx, library, repository};

fn without_gpu(mode: &str) -> String {
    let output = Run::new(
        Client::program("roctracer/without_gpu.c")
            .link("roctracer64")
            .build(),
    )
    .arg(mode)
    .succeed();
    assert_eq!(output.stderr, "");
    output.stdout
}

#[test]
fn bad_input_gets_amds_code_and_a_message() {
    assert_eq!(without_gpu("bad-input"), "");
}

#[test]
fn without_memory_calls_fail_and_the_program_goes_on() {
    assert_eq!(without_gpu("no-memory"), "");
}

#[test]
fn it_works_with_no_runtime_in_the_process() {
    assert_eq!(
        without_gpu("everything"),
        "stopped\nstarted\n4.1 COPY CODEOBJ\n"
    );
}

#[test]
fn names_and_codes_of_calls_match_the_fact_table() {
    let facts = fs::read_to_string(repository().join("abi-tests/facts/enums.tsv")).unwrap();
    for (runtime, at_least) in [("hip", 420), ("hsa", 213)] {
        let names = without_gpu(runtime);
        assert!(names.lines().count() >= at_least, "{names}");
        for line in names.lines() {
            let row = format!(
                "{runtime}_api_id_t\t{}_API_ID_{line}\t",
                runtime.to_uppercase()
            );
            // The table has this one under a macro's name.
            assert!(
                facts.contains(&row) || line == "hipGetDevicePropertiesR0600\t370",
                "{line}"
            );
        }
    }
}

#[test]
fn the_headers_print_calls_and_structs() {
    let program = Client::program("roctracer/printing.cpp")
        .rocm_headers()
        .flag("-O0")
        .build();
    assert_eq!(
        Run::new(program).succeed().stdout,
        "hipMalloc3D(pitchedDevPtr=NULL, extent={depth=3, height=2, width=1})\n\
         hsa_executable_freeze({handle=7}, \"say \\\"a\\\"\\x0a\") = 4096\n\
         {z=6, y=5, x=4}\n"
    );
}

const MARKERS: &str = "roctracer sees 0 first 0\nroctracer sees 1 range 0\nroctracer sees 2 - 0\n\
                       roctracer sees 3 across 1\nroctracer sees 4 - 1\n";

fn markers() -> Run {
    Run::new(
        Client::program("roctracer/markers.c")
            .link("roctracer64")
            .build(),
    )
}

#[test]
fn each_marker_of_either_roctx_reaches_each_kind_of_tool_once() {
    let tool = Client::library("roctx/tool.c")
        .link("rocprofiler-sdk")
        .build();
    for roctx in ["libroctx64.so", "librocprofiler-sdk-roctx.so"] {
        for opened in ["before", "after"] {
            let run = markers().args([roctx, opened, "libroctracer64.so"]);
            assert_eq!(run.succeed().stdout, MARKERS, "{roctx} {opened}");

            let both = run.named_tool(&tool).succeed().stdout;
            let (sdk, roctracer): (Vec<_>, Vec<_>) = both
                .split_inclusive('\n')
                .partition(|line| line.starts_with("sdk"));
            assert_eq!(
                sdk.concat(),
                "sdk sees first\nsdk sees filtered\nsdk sees disabled\n",
                "{roctx} {opened}"
            );
            assert_eq!(roctracer.concat(), MARKERS, "{roctx} {opened}");
        }
    }
}

#[test]
fn debians_libroctx64_is_traced_too() {
    let run = markers().arg(debian_roctx().join("lib/libroctx64.so.4"));
    assert_eq!(
        run.args(["before", "libroctracer64.so"]).succeed().stdout,
        MARKERS
    );
}

#[test]
fn a_second_copy_defers_to_the_first() {
    let folder = Scratch::new();
    let copy = folder.join("libroctracer64.so.4");
    fs::copy(library("libroctracer64.so.4"), &copy).unwrap();
    assert_eq!(
        markers()
            .args(["libroctx64.so", "after"])
            .arg(copy)
            .succeed()
            .stdout,
        MARKERS
    );
}
