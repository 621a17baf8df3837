//! Each installed header compiles, whatever was or wasn't included before it.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use rocscope_abi_tests::{Client, Run, Scratch, library, prefix, rocm_headers, source};

use crate::files_under;
use crate::libraries::exports;

/// The headers that describe HIP's or HSA's own types, and so can't do without theirs.
const NEED_ROCM: &[&str] = &[
    "rocprofiler-sdk/hip/api_args.h",
    "rocprofiler-sdk/hsa/api_args.h",
    "roctracer/hip_ostream_ops.h",
    "roctracer/hsa_ostream_ops.h",
    "roctracer/hsa_prof_str.h",
    "roctracer/roctracer_hcc.h",
    "roctracer/roctracer_hip.h",
    "roctracer/roctracer_hsa.h",
];

/// Only ever included by C++.
const CXX_ONLY: &str = "roctracer/details/print.h";

/// They need comgr's headers and libdw's. The tests of PC sampling compile them.
const NEED_COMGR: [&str; 2] = ["codeobj/code_printing.hpp", "codeobj/disassembly.hpp"];

fn needs_rocm(header: &Path) -> bool {
    NEED_ROCM.iter().any(|name| header.ends_with(name))
}

fn each_compiles_alone(compiler: &str, language: &str, standard: &str, extensions: &[&str]) {
    let include = prefix().join("include");
    let mut headers = files_under(&include);
    headers.retain(|file| {
        extensions
            .iter()
            .any(|wanted| file.extension() == Some(wanted.as_ref()))
    });
    headers.retain(|file| language == "c++" || !file.ends_with(CXX_ONLY));
    headers.retain(|file| !NEED_COMGR.iter().any(|name| file.ends_with(name)));
    assert!(headers.len() > 60, "{headers:?}");

    let mut failures = String::new();
    for header in headers {
        let name = header.strip_prefix(&include).unwrap();
        let mut compile = Run::new(compiler)
            .args([
                "-fsyntax-only",
                "-Wall",
                "-Wextra",
                "-Werror",
                standard,
                "-I",
            ])
            .arg(&include);
        compile = compile.arg("-I").arg(source("abi/perfetto"));
        if needs_rocm(name) {
            compile = compile
                .args(["-D__HIP_PLATFORM_AMD__", "-isystem"])
                .arg(rocm_headers());
        }
        let output = compile
            .arg("-include")
            .arg(name)
            .args(["-x", language, "/dev/null"])
            .output();
        if !output.status.success() {
            failures += &format!("{}:\n{}\n", name.display(), output.stderr);
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

#[test]
fn each_header_is_valid_c() {
    each_compiles_alone("gcc", "c", "-std=c11", &["h"]);
}

#[test]
fn each_header_is_valid_cxx() {
    each_compiles_alone("g++", "c++", "-std=c++17", &["h", "hpp"]);
}

#[test]
fn a_marker_tool_in_amds_idiom_needs_no_rocm() {
    for file in ["abi/idioms.c", "abi/idioms.cpp"] {
        let tool = Client::library(file)
            .link("rocprofiler-sdk")
            .flag("-fvisibility=hidden")
            .build();
        let exports = exports(&tool);
        let names: Vec<_> = exports.iter().map(|export| export.0.as_str()).collect();
        assert_eq!(names, ["rocprofiler_configure"]);
    }
}

#[test]
fn the_sdk_exports_what_its_headers_declare() {
    let include = prefix().join("include");
    let scratch = Scratch::new();
    let mut compile = Run::new("gcc")
        .args(["-fsyntax-only", "-aux-info", "prototypes", "-I"])
        .arg(&include);
    for header in files_under(&include.join("rocprofiler-sdk")) {
        if header.extension() == Some("h".as_ref()) && !needs_rocm(&header) {
            compile = compile.arg("-include").arg(header);
        }
    }
    compile
        .args(["-xc", "/dev/null"])
        .current_dir(&scratch)
        .succeed();

    let prototypes = fs::read_to_string(scratch.join("prototypes")).unwrap();
    let declared: BTreeSet<_> = (prototypes.lines())
        .filter(|line| line.contains("/rocprofiler-sdk/") && line.contains(" extern "))
        .filter_map(|line| line.split_once(" (")?.0.rsplit([' ', '*']).next())
        .collect();
    let exports = exports(&library("librocprofiler-sdk.so.1"));
    let exported: BTreeSet<_> = exports.iter().map(|export| export.0.as_str()).collect();

    let defined_by_tools = ["rocprofiler_configure", "rocprofiler_configure_attach"];
    let missing_from_amds_too = [
        "rocprofiler_configure_spm_service",
        "rocprofiler_create_counter",
    ];
    let called_by_runtimes = [
        "ompt_start_tool",
        "rocprofiler_attach",
        "rocprofiler_detach",
        "rocprofiler_load_attachment_tool",
        "rocprofiler_set_api_table",
    ];
    assert!(
        declared
            .difference(&exported)
            .eq(&[defined_by_tools, missing_from_amds_too].concat()),
        "{:?}",
        &declared - &exported
    );
    assert!(
        exported.difference(&declared).eq(&called_by_runtimes),
        "{:?}",
        &exported - &declared
    );
}

#[test]
fn an_hsa_without_tool_events_doesnt_clash() {
    let older = Scratch::new();
    fs::create_dir(older.join("hsa")).unwrap();
    fs::copy(rocm_headers().join("hsa/hsa.h"), older.join("hsa/hsa.h")).unwrap();
    Run::new("gcc")
        .args([
            "-fsyntax-only",
            "-Wall",
            "-Wextra",
            "-Werror",
            "-include",
            "hsa/hsa.h",
            "-I",
        ])
        .arg(prefix().join("include"))
        .arg("-isystem")
        .arg(&older)
        .arg(source("abi/idioms.c"))
        .succeed();
}
