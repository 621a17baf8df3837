//! Hardware counters, held to the virtual GPU's log.

mod oracle;
mod with_aqlprofile;

use std::path::PathBuf;
use std::sync::LazyLock;

use rocscope_abi_tests::{Client, Run, Runtime, Scratch, prefix, runtimes};
use rocscope_vgpu_log::Log;

static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| {
    Client::program("counters/tool.hip")
        .link("rocprofiler-sdk")
        .link_flag("-rdynamic")
        .flag("--offload-arch=gfx942")
        .flag("--offload-arch=gfx1100")
        .build()
});

const UNLIKE: [&str; 2] = ["gfx90a", "gfx1100"];

fn run(runtime: &Runtime, mode: &str, gpus: &[&str], logs: &Scratch) -> Run {
    (Run::new(&*PROGRAM).on(runtime).env("MODE", mode))
        .env("ROCSCOPE_VGPU_ARCH", gpus.join(","))
        .env("ROCSCOPE_VGPU_LOG", logs)
}

#[track_caller]
fn only_log(logs: &Scratch) -> Log {
    let mut logs = Log::read_dir(logs).unwrap();
    logs.retain(|log| !log.kernels.is_empty());
    assert_eq!(logs.len(), 1);
    logs.remove(0)
}

#[test]
fn without_a_usable_aqlprofile_there_is_one_message_and_the_program_runs() {
    let (logs, file) = (Scratch::new(), "libhsa-amd-aqlprofile64.so.1");
    std::fs::write(logs.join(file), "").unwrap();
    let output = run(&runtimes()[0], "list", &UNLIKE, &logs)
        .env(
            "LD_LIBRARY_PATH",
            std::env::join_paths([&*logs, &runtimes()[0].lib, &prefix().join("lib")]).unwrap(),
        )
        .succeed();
    assert_eq!(
        output.stdout,
        "ROCPROFILER_STATUS_ERROR_NOT_AVAILABLE\n".repeat(2)
    );
    assert_eq!(output.stderr.matches(file).count(), 1, "{output}");
    assert!(only_log(&logs).kernels.iter().any(|it| it.name == "plain"));
}
