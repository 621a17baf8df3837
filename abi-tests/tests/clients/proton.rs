//! Triton's profiler, on each of its two AMD backends.

use std::collections::BTreeMap;

use rocscope_abi_tests::runtimes;
use serde_json::Value;

use crate::{assert_kernels, script, workload};

/// Adds each kernel's count and total time, under the path of its scopes.
fn collect(node: &Value, path: &str, kernels: &mut BTreeMap<String, (u64, u64)>) {
    for child in node["children"].as_array().unwrap() {
        let path = format!("{path}/{}", child["frame"]["name"].as_str().unwrap());
        if let Some(count) = child["metrics"]["count"].as_u64() {
            let time = child["metrics"]["time (ns)"].as_u64().unwrap();
            kernels.insert(path.clone(), (count, time));
        }
        collect(child, &path, kernels);
    }
}

fn counts_and_times_each_kernel_under_each_scope(backend: &str) {
    for runtime in runtimes() {
        let output = script("proton_scopes.py")
            .arg(backend)
            .arg(workload())
            .on(runtime)
            .succeed();
        output.assert_no_warning();
        let profile: Value = serde_json::from_str(&output.stdout).unwrap();
        let mut kernels = BTreeMap::new();
        collect(&profile[0], "", &mut kernels);
        assert_kernels(
            &kernels,
            &[
                ("/backward/vgpu_sleep_gemm", 50, 500_000),
                ("/forward/attention/vgpu_sleep_gemm", 1, 20_000),
                ("/forward/attention/vgpu_sleep_softmax", 2, 70_000),
                ("/forward/vgpu_sleep_gemm", 3, 300_000),
            ],
        );
        assert_eq!(profile[1]["HIP"]["0"]["arch"], "gfx90a");
    }
}

#[test]
fn through_the_sdk() {
    counts_and_times_each_kernel_under_each_scope("rocprofiler");
}

#[test]
fn through_roctracer() {
    counts_and_times_each_kernel_under_each_scope("roctracer");
}
