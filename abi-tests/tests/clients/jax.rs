//! The profiler in JAX's ROCm plugin.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use rocscope_abi_tests::{Run, Runtime, Scratch, python_package, runtimes, source};

use crate::{assert_kernels, script, workload};

/// The libraries that the plugin is linked to, by SONAME, with the versions that it asks of each.
fn needed(plugin: &Path) -> BTreeMap<String, Vec<String>> {
    let report = Run::new("objdump").arg("-p").arg(plugin).succeed().stdout;
    let mut libraries = BTreeMap::<_, Vec<_>>::new();
    let mut current = "";
    for line in report.lines() {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["NEEDED", library] => drop(libraries.insert(library.to_owned(), Vec::new())),
            ["required", "from", library] => current = library.trim_end_matches(':'),
            [_, _, _, version] if !current.is_empty() => {
                libraries.get_mut(current).unwrap().push(version.to_owned());
            }
            _ => {}
        }
    }
    libraries
}

/// Satisfies the loader with empty libraries in place of the maths and system ones of ROCm 7, which
/// the profiler never calls. HIP 7's name leads to the real HIP under test.
fn stand_ins(plugin: &Path, runtime: &Runtime) -> Scratch {
    const ABSENT: &[&str] = &[
        "libamd",
        "libhip",
        "libMIOpen",
        "librccl",
        "librocblas",
        "librocm_",
    ];
    let folder = Scratch::new();
    for (soname, versions) in needed(plugin) {
        if !ABSENT.iter().any(|name| soname.starts_with(name)) || runtime.lib.join(&soname).exists()
        {
            continue;
        }
        let nodes: String = versions
            .iter()
            .map(|version| format!("{version} {{}};\n"))
            .collect();
        fs::write(
            folder.join("versions.map"),
            format!("STAND_IN {{}};\n{nodes}"),
        )
        .unwrap();
        Run::new("gcc")
            .args([
                "-shared",
                "-fPIC",
                "-Wl,--no-as-needed,--version-script=versions.map",
                "-o",
                &soname,
            ])
            .arg(format!("-Wl,-soname,{soname}"))
            .args([
                source("clients/stand_in.c"),
                runtime.lib.join("libamdhip64.so"),
            ])
            .current_dir(&folder)
            .succeed();
    }
    folder
}

#[test]
fn each_profiler_cycle_holds_its_own_kernels() {
    let plugin = python_package("jax_plugins/xla_rocm7/xla_rocm_plugin.so");
    for runtime in runtimes() {
        let stand_ins = stand_ins(&plugin, runtime);
        let run = script("jax_cycles.py").arg(&plugin).arg(workload());
        let output = run.on(runtime).library_path(&stand_ins).succeed();
        let cycles: Vec<_> = output.stdout.lines().collect();
        assert_eq!(cycles.len(), 2, "{output}");

        for (cycle, launches) in cycles.into_iter().zip([3, 5]) {
            let events: Vec<(String, String, u64)> = serde_json::from_str(cycle).unwrap();
            let mut kernels = BTreeMap::<_, (u64, u64)>::new();
            for (_, name, time) in events.iter().filter(|event| event.0 == "/device:GPU:0") {
                let (count, total) = kernels
                    .entry(name.trim_end_matches(".kd").to_owned())
                    .or_default();
                (*count, *total) = (*count + 1, *total + time);
            }
            assert_kernels(
                &kernels,
                &[
                    ("vgpu_sleep_gemm", launches, launches * 100_000),
                    ("vgpu_sleep_softmax", 1, 30_000),
                ],
            );
        }
    }
}
