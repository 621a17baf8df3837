//! PC sampling, where each sample must lie in its dispatch's time and in its kernel's source.

use std::env;

use rocscope_abi_tests::{Client, Run, Scratch, hip_major, prefix, runtimes};

use crate::with_aqlprofile::{Row, rows};

const CONSENT: &str = "ROCPROFILER_PC_SAMPLING_BETA_ENABLED";

/// Allows for a trap that comes late, and for converting the GPU's clock.
const SLACK_NS: u64 = 100_000;

fn each_dispatch_has_samples_of_its_kernel(method: &str) {
    let is_virtual = runtimes()[0].is_virtual;
    if !is_virtual && env::var_os(CONSENT).is_none() {
        return println!(
            "skipped: AMD warns that sampling can hang a GPU. {CONSENT}=1 accepts that"
        );
    }
    let program = Client::program("hardware/spin.hip")
        .flag("--offload-arch=gfx942")
        .flag("-gline-tables-only")
        .build();
    for runtime in runtimes() {
        let folder = Scratch::new();
        let output = (Run::new(prefix().join("bin/rocscope")).on(runtime))
            .current_dir(&folder)
            .env("ROCSCOPE_VGPU_ARCH", "gfx942")
            .args(["--pc-sampling", "--pc-sampling-method", method])
            .args("-f csv -o x --".split(' '))
            .arg(&program)
            .output();
        print!("{}", output.stderr);
        if !is_virtual && output.stderr.contains("program counters cannot be sampled") {
            return;
        }
        assert!(output.status.success(), "{output}");
        let samples = rows(&folder.join(format!("x_pc_sampling_{method}.csv")));
        let dispatches = rows(&folder.join("x_kernel_trace.csv"));
        assert!(dispatches.len() >= 4, "{dispatches:?}");
        for dispatch in &dispatches {
            let line = match &*dispatch["Kernel_Name"] {
                "vgpu_sleep_first" => "spin.hip:7",
                "vgpu_sleep_second" => "spin.hip:8",
                _ => continue,
            };
            let time = |row: &Row, name: &str| row[name].parse::<u64>().unwrap();
            let start = time(dispatch, "Start_Timestamp") - SLACK_NS;
            let end = time(dispatch, "End_Timestamp") + SLACK_NS;
            let is_own = |it: &&Row| it["Dispatch_Id"] == dispatch["Dispatch_Id"];
            let own: Vec<_> = samples.iter().filter(is_own).collect();
            assert!(!own.is_empty(), "no sample of {dispatch:?}");
            for sample in own {
                let is_right = (start..end).contains(&time(sample, "Sample_Timestamp"))
                    && sample["Correlation_Id"] == dispatch["Correlation_Id"]
                    && sample["Instruction_Comment"].ends_with(line)
                    && !sample["Instruction"].is_empty();
                assert!(is_right, "{sample:?} in {dispatch:?}");
            }
        }
    }
}

#[test]
fn host_traps_sample_each_dispatch() {
    each_dispatch_has_samples_of_its_kernel("host_trap");
}

#[test]
fn stochastic_sampling_samples_each_dispatch() {
    if hip_major() >= 7 {
        each_dispatch_has_samples_of_its_kernel("stochastic");
    }
}
