//! The virtual GPU, under the real HIP and ROCr runtimes.

mod counters;
mod files;
mod hip;
mod hsa;
mod sharing;
mod strict;

use rocscope_abi_tests::{Run, Runtime, Scratch};
use rocscope_vgpu_log::Log;

/// A run of a client's `mode` that logs to `logs`.
fn logged(program: &std::path::Path, runtime: &Runtime, mode: &str, logs: &Scratch) -> Run {
    Run::new(program)
        .on(runtime)
        .arg(mode)
        .env("ROCSCOPE_VGPU_LOG", logs)
}

#[track_caller]
fn only_log(logs: &Scratch) -> Log {
    let mut logs = Log::read_dir(logs).unwrap();
    assert_eq!(logs.len(), 1);
    logs.remove(0)
}
