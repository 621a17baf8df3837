//! PC sampling, held to the virtual GPU's log.

mod command;
mod headers;
mod listing;
mod sdk;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use rocscope_abi_tests::{Client, hip_major};
use rocscope_vgpu_log::{IssueState, KernelRun, Log, PcSample};

static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| {
    Client::program("pc_sampling/program.hip")
        .link("rocprofiler-sdk")
        .link_rocm("hsa-runtime64")
        .link_flag("-rdynamic")
        .flag("--offload-arch=gfx942")
        .flag("-gline-tables-only")
        .build()
});

/// The methods that the runtimes under test have, each with an interval of about 2 µs.
fn methods() -> &'static [(&'static str, &'static str)] {
    let all = &[("host_trap", "2"), ("stochastic", "4096")];
    &all[..if has_stochastic() { 2 } else { 1 }]
}

fn has_stochastic() -> bool {
    hip_major() >= 7
}

/// The log of the one process that had a GPU do something.
#[track_caller]
fn only_log(folder: &Path) -> Log {
    let mut logs = Log::read_dir(folder).unwrap();
    logs.retain(|log| !log.copies.is_empty() || !log.kernels.is_empty());
    assert_eq!(logs.len(), 1);
    logs.remove(0)
}

/// Each valid sample, with its kernel unless that is one of ROCr's own.
fn valid_samples(log: &Log) -> Vec<(&PcSample, Option<&KernelRun>)> {
    let kernels = log.kernels.iter().chain(&log.unfinished);
    let kernels: BTreeMap<_, _> = kernels.map(|it| ((it.queue, it.index), it)).collect();
    let valid = log
        .samples
        .iter()
        .filter(|it| it.issue.is_none_or(|it| it.valid));
    valid
        .map(|it| (it, kernels.get(&(it.queue, it.index)).copied()))
        .collect()
}

/// Whether it issued, the type, the reason and the waves, as the SDK names gfx9's numbers.
fn issue_words(it: IssueState) -> [String; 4] {
    let types = "VALU MATRIX SCALAR TEX LDS FLAT EXPORT MESSAGE BARRIER BRANCH_NOT_TAKEN BRANCH_TAKEN JUMP OTHER NO_INST";
    let reasons = "NO_INSTRUCTION_AVAILABLE ALU_DEPENDENCY WAITCNT INTERNAL_INSTRUCTION BARRIER_WAIT ARBITER_NOT_WIN ARBITER_WIN_EX_STALL OTHER_WAIT";
    let name = |prefix, names: &str, number| {
        let name = names.split(' ').nth(number as usize).unwrap();
        format!("ROCPROFILER_PC_SAMPLING_INSTRUCTION_{prefix}_{name}")
    };
    [
        u8::from(it.issued).to_string(),
        name("TYPE", types, it.kind),
        name("NOT_ISSUED_REASON", reasons, it.stall),
        it.waves.to_string(),
    ]
}

/// In any order, and without printing thousands of rows.
#[track_caller]
fn assert_same<T: Ord + std::fmt::Debug>(mut found: Vec<T>, mut expected: Vec<T>) {
    found.sort();
    expected.sort();
    assert_eq!(
        found
            .iter()
            .zip(&expected)
            .find(|(found, expected)| found != expected),
        None
    );
    assert_eq!(found.len(), expected.len());
}
