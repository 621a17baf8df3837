//! Virtual memory management and IPC handles. The program checks the bytes.

use rocscope_abi_tests::{Client, Run, runtimes};

fn run(mode: &str, settings: &[(&str, &str)]) {
    let program = Client::program("vgpu/sharing.hip").build();
    for runtime in runtimes() {
        let run = Run::new(&program)
            .on(runtime)
            .arg(mode)
            .env("ROCSCOPE_VGPU_GPUS", "2");
        let run = (settings.iter()).fold(run, |run, (name, value)| run.env(name, value));
        let output = run.succeed();
        assert!(
            output.stdout == "done\n" && !output.stderr.contains("vgpu: "),
            "{output}"
        );
    }
}

#[test]
fn buffers_keep_their_bytes_wherever_they_are_mapped() {
    run("virtual", &[]);
}

#[test]
fn processes_share_memory_by_the_drivers_ipc_handles() {
    run("ipc", &[("HSA_ENABLE_IPC_MODE_LEGACY", "1")]);
}

#[test]
fn processes_share_memory_by_dma_buf_descriptors() {
    run("ipc", &[("HSA_ENABLE_IPC_MODE_LEGACY", "0")]);
}

#[test]
fn a_handle_of_freed_memory_is_refused() {
    run(
        "stale",
        &[
            ("HSA_ENABLE_IPC_MODE_LEGACY", "1"),
            ("HSA_DISABLE_FRAGMENT_ALLOCATOR", "1"),
        ],
    );
}
