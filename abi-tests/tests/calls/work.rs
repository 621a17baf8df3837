//! Every function that launches, copies or fills, from the call to the command's outputs.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use rocscope_abi::functions::{hip_runtime, hip_work};
use rocscope_abi_tests::{Client, Run, Runtime, Scratch, hip_major, prefix};
use serde_json::Value;

use crate::table::{Row, read_table};
use crate::trace::both_routes;

/// Chosen by another rule than the SDK's, so that each checks the other.
fn functions() -> Vec<&'static str> {
    let mut names = Vec::new();
    for function in hip_runtime::TABLE.functions {
        let name = function.name().to_str().unwrap();
        let has = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
        let gives_work = has(&["Launch", "Memcpy", "Memset"]) && !has(&["Node", "HostFunc"]);
        assert_eq!(hip_work::work(function).is_some(), gives_work, "{name}");
        names.extend(gives_work.then_some(name));
    }
    names
}

/// The dispatches by which HIP copies, by their correlation id.
fn kernel_copies(json: &Path) -> BTreeMap<String, Vec<Value>> {
    let json: Value = serde_json::from_slice(&fs::read(json).unwrap()).unwrap();
    let tool = &json["rocprofiler-sdk-tool"][0];
    let mut copies = BTreeMap::<_, Vec<_>>::new();
    for dispatch in tool["buffer_records"]["kernel_dispatch"]
        .as_array()
        .unwrap()
    {
        let kernel = dispatch["dispatch_info"]["kernel_id"].as_u64().unwrap() as usize;
        if tool["kernel_symbols"][kernel]["kernel_name"]
            .as_str()
            .unwrap()
            .starts_with("__amd_rocclr_copy")
        {
            let id = dispatch["correlation_id"]["internal"].to_string();
            copies.entry(id).or_default().push(dispatch.clone());
        }
    }
    copies
}

/// The bytes and the direction of a function's case, if it copies an array.
fn array_copy(name: &str) -> Option<(u64, &'static str)> {
    let has = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
    let direction = if has(&["ArrayToArray", "AtoA", "DtoA", "AtoD"]) {
        "device to device"
    } else if has(&["ToArray", "HtoA"]) {
        "host to device"
    } else {
        has(&["FromArray", "AtoH"]).then_some("device to host")?
    };
    Some((if has(&["2D"]) { 4096 * 512 } else { 4096 }, direction))
}

/// What is wrong in the outputs of one run.
fn faults(runtime: &Runtime, direct_dispatch: &str) -> Vec<String> {
    let folder = Scratch::new();
    let output = Run::new(prefix().join("bin/rocscope"))
        .on(runtime)
        .env("ROCSCOPE_VGPU_GPUS", "2")
        .env("AMD_DIRECT_DISPATCH", direct_dispatch)
        .current_dir(&folder)
        .args(
            "--hip-runtime-trace --kernel-trace --memory-copy-trace -f csv json -o x --".split(' '),
        )
        .arg(Client::program("calls/work.hip").build())
        .args(functions())
        .succeed();
    let table = |name: &str| read_table(&folder.join(format!("x_{name}_trace.csv")));
    let calls = table("hip_api");
    let mut work = BTreeMap::<String, Vec<Row>>::new();
    for row in [table("kernel"), table("memory_copy")].concat() {
        work.entry(row["Correlation_Id"].clone())
            .or_default()
            .push(row);
    }

    let mut kernel_copies = kernel_copies(&folder.join("x_results.json"));

    let (mut faults, mut checked) = (Vec::new(), 0);
    for line in output.stdout.lines() {
        let words: Vec<_> = line.split(' ').collect();
        let [name, result, streams @ ..] = &words[..] else {
            panic!("{output}");
        };
        // HIP 7.2 itself refuses a launch on two GPUs.
        let is_refused = hip_major() >= 7 && name.ends_with("MultiDevice") && *result == "400";
        if *result == "absent" || is_refused {
            continue;
        }
        let mut named = calls.iter().filter(|call| call["Function"] == *name);
        let (Some(call), None, "0") = (named.next(), named.next(), *result) else {
            faults.push(format!("{name} failed, or is not there once: {line}"));
            continue;
        };
        let rows = work.remove(&call["Correlation_Id"]).unwrap_or_default();
        let mut found = Vec::from_iter(
            rows.iter()
                .map(|row| (row.get("Agent_Id"), &*row["Stream_Id"])),
        );
        // A launch on two GPUs names the second one's stream first.
        found.sort_by(|left, right| right.cmp(left));
        let mut found = Vec::from_iter(found.into_iter().map(|(_, stream)| stream));
        found.dedup();
        let threads = BTreeSet::from_iter(rows.iter().filter_map(|row| row.get("Thread_Id")));
        if found != streams || threads.iter().any(|&thread| *thread != call["Thread_Id"]) {
            faults.push(format!(
                "{name} has work on the streams {found:?}, not {streams:?}, by {threads:?}"
            ));
        }
        let moved = kernel_copies
            .remove(&call["Correlation_Id"])
            .unwrap_or_default();
        let bytes = moved
            .iter()
            .map(|it| it["bytes"].as_u64())
            .sum::<Option<u64>>();
        let is_right = match array_copy(name) {
            Some((size, direction)) => {
                bytes == Some(size) && moved.iter().all(|it| it["direction"] == direction)
            }
            None => bytes.is_some() && moved.iter().all(|it| it["direction"].is_string()),
        };
        if !is_right {
            faults.push(format!("{name} copies by the kernels {moved:?}"));
        }
        checked += 1;
    }
    assert!(checked >= 75, "{output}");
    faults.extend(
        work.values()
            .flatten()
            .map(|row| format!("no call has {row:?}")),
    );
    faults
}

fn check(direct_dispatch: &str) {
    let mut all = String::new();
    for (runtime, _) in both_routes() {
        for fault in faults(&runtime, direct_dispatch) {
            all += &format!("{}: {fault}\n", runtime.name);
        }
    }
    assert!(all.is_empty(), "{all}");
}

#[test]
fn work_has_the_call_and_the_stream_that_it_was_given_to() {
    check("1");
}

#[test]
fn work_that_hips_own_threads_submit_has_them_too() {
    check("0");
}
