//! Layouts and enum values in the installed headers, as the C and C++ compilers see them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use rocscope_abi_tests::{Client, Run, python_package, rocm_headers, target};

use crate::facts::{self, Row};

/// Whether a row describes something that our headers declare.
fn is_ours(row: &Row) -> bool {
    let name = row.get("type").or(row.get("enum")).unwrap();
    // The driver's types are ours where libhsakmt is missing. OpenMP's debugger interface is left out.
    (row["header"].starts_with("roc") || row["header"].starts_with("hsakmt/"))
        && !name.starts_with("ompd_")
}

/// For each function that older HIP or HSA headers lack, the condition under which they have it.
fn step_conditions() -> BTreeMap<&'static str, String> {
    let condition = |row: &Row| {
        let step = match row["table"] {
            _ if row["since_step"] == "0" => return None,
            "HipDispatchTable" => "HIP_RUNTIME_API_TABLE_STEP_VERSION",
            "AmdExtTable" => "HSA_AMD_EXT_API_TABLE_STEP_VERSION",
            _ => return None,
        };
        Some((
            row["field"].strip_suffix("_fn")?,
            format!("{step} >= {}", row["since_step"]),
        ))
    };
    facts::table("table_slots")
        .iter()
        .filter_map(condition)
        .collect()
}

/// A program that compiles, and prints nothing, only if the headers agree with the tables.
fn checks() -> String {
    let conditions = step_conditions();
    let mut headers = BTreeSet::from(["rocprofiler-sdk/rocprofiler.h"]);
    let mut body = String::new();

    for (name, fields) in facts::layouts()
        .iter()
        .filter(|(_, rows)| is_ours(&rows[0]))
    {
        headers.insert(fields[0]["header"]);
        body += &format!(
            "TYPE({name}, {}, {})\n",
            fields[0]["sizeof"], fields[0]["alignof"]
        );
        for row in fields {
            let check = field_check(row);
            body += &match row["field"]
                .split('.')
                .find_map(|part| conditions.get(part))
            {
                Some(condition) => format!("#if {condition}\n{check}#endif\n"),
                None => check,
            };
        }
    }
    for (name, rows) in facts::enums().iter().filter(|(_, rows)| is_ours(&rows[0])) {
        headers.insert(rows[0]["header"]);
        body += &format!("TYPE({name}, {0}, {0})\n", rows[0]["sizeof"]);
        for row in rows {
            body += &format!("ENUMERATOR({}, {}LL)\n", row["name"], row["value"]);
        }
        // -Wswitch objects to an enumerator that the tables don't have.
        let values: BTreeMap<_, _> = rows.iter().map(|row| (row["value"], row["name"])).collect();
        let cases: String = values
            .values()
            .map(|name| format!("case {name}:\n"))
            .collect();
        body += &format!("switch (({name})all_ones) {{\n{cases}break;\n}}\n");
    }

    let includes: String = headers.into_iter().filter_map(include).collect();
    format!("{includes}#include \"abi/layout_checks.h\"\n\nint main(void)\n{{\n{body}}}\n")
}

fn field_check(row: &Row) -> String {
    let [name, field, offset, ty] =
        ["type", "field", "offset", "field_type"].map(|column| row[column]);
    if !row["bit_size"].is_empty() {
        return format!(
            "BIT_FIELD({name}, {field}, {offset}, {}, {})\n",
            row["bit_offset"], row["bit_size"]
        );
    }
    if ["args.hsa_init", "args.hsa_shut_down"].contains(&field) {
        // roctracer leaves these structs empty, which takes a byte in C++ and none in C.
        return String::new();
    }
    let mut check = format!("FIELD({name}, {field}, {offset}, {})\n", row["size"]);
    if !["struct", "union", "HSAuint32"].contains(&ty) {
        check += &format!("FIELD_TYPE({name}, {field}, {ty})\n");
    }
    check
}

/// The line that includes what AMD declares in `header`, where rocprofiler.h doesn't.
fn include(header: &str) -> Option<String> {
    let header = match header {
        "hsakmt/hsakmttypes.h" => return None,
        "rocprofiler-sdk/rocdecode/details/rocdecode_api_trace.h" => {
            "rocprofiler-sdk/rocdecode/api_trace.h"
        }
        header => header,
    };
    Some(format!("#include <{header}>\n"))
}

fn check(file_name: &str, configure: impl FnOnce(Client) -> Client) {
    let source = target().join("abi-checks").join(file_name);
    fs::create_dir_all(source.parent().unwrap()).unwrap();
    fs::write(&source, checks()).unwrap();
    let program = configure(Client::program(&source).flag("-O0").flag("-fmax-errors=40")).build();
    assert_eq!(
        Run::new(program).succeed().stdout,
        "",
        "misplaced bit-fields"
    );
}

#[test]
fn c_agrees_with_the_tables() {
    check("layouts.c", Client::rocm_headers);
}

#[test]
fn cxx_agrees_with_the_tables() {
    check("layouts.cpp", Client::rocm_headers);
}

#[test]
fn the_newest_runtime_headers_change_nothing() {
    // Triton carries the newest that can be had from a package, but not the whole set.
    let newest = python_package("triton/backends/amd/include");
    check("newest.cpp", |client| {
        let client = client
            .flag("-D__HIP_PLATFORM_AMD__")
            .flag("-isystem")
            .flag(newest);
        client.flag("-isystem").flag(rocm_headers())
    });
}
