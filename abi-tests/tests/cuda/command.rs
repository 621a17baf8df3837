//! What the command says when CUDA cannot be traced as asked.

use std::fs;

use rocscope_abi_tests::{Client, Cuda, Scratch};

use crate::{Traced, activities, markers, rocscope};

#[track_caller]
fn assert_runs_on(run: &Traced, line: &str) {
    run.assert_says_once(line);
    assert!(run.output.stdout.contains("ran on"), "{}", run.output);
    assert_eq!(run.output.status.code(), Some(1));
}

/// A libcudart of a release that no machine has a libcupti for.
fn runtime_without_cupti() -> std::path::PathBuf {
    let folder = Scratch::new();
    fs::write(folder.join("empty.c"), "int nothing;").unwrap();
    Client::library(folder.join("empty.c"))
        .name("libcudart.so.99")
        .build()
}

#[test]
fn another_subscriber_keeps_cupti() {
    let run = Traced::new(&[], activities::program(Cuda::V13), "taken");
    assert_runs_on(&run, "another profiler uses CUPTI");
    assert_eq!(run.names("user_annotation"), ["main"]);
}

#[test]
fn a_missing_libcupti_gets_one_line() {
    let run = Traced::new(
        &[],
        Client::program("cuda/driver.c").build(),
        runtime_without_cupti(),
    );
    assert_runs_on(&run, "no libcupti of CUDA 12 or 13 was found");
}

#[test]
fn the_wheels_libcupti_is_found_beside_their_runtime() {
    for cuda in Cuda::ALL {
        let run = Traced::new(
            &[],
            Client::program("cuda/driver.c").build(),
            cuda.runtime(),
        );
        assert!(run.output.stdout.contains("ran on"), "{}", run.output);
        // Only the real library can refuse, as it does without NVIDIA's driver.
        if !std::path::Path::new("/dev/nvidiactl").exists() {
            assert_runs_on(&run, "CUDA cannot be traced: CUPTI cannot start: error");
        }
    }
}

#[test]
fn options_for_amds_gpus_are_refused() {
    for (option, named) in [
        ("--scratch-memory-trace", "tracing scratch memory"),
        ("--kfd-trace", "tracing page faults"),
        ("--serialize-kernels", "--serialize-kernels"),
        (
            "--capture-kernel=only",
            "a capture window that counts dispatches",
        ),
    ] {
        // With an AMD GPU at hand, only the process knows that it uses CUDA.
        let options = [option, "--virtual-gpu"];
        let run = Traced::new(&options, activities::program(Cuda::V13), "one");
        assert_runs_on(&run, &format!("{named} needs an AMD GPU"));
    }
    Traced::new(&["--sys-trace"], activities::program(Cuda::V13), "one").succeeded();
}

#[test]
fn a_program_that_links_cuda_does_not_start_with_those_options() {
    let runtime = Cuda::V13.runtime();
    let program = Client::program("cuda/driver.c").link_flag(&runtime).build();
    for (options, named) in [
        ("--rccl-trace", "--rccl-trace needs"),
        ("--pmc=SQ_WAVES", "--pmc needs"),
        (
            "--kernel-rename --scratch-memory-trace",
            "--scratch-memory-trace, --kernel-rename need",
        ),
    ] {
        let command = rocscope().library_path(runtime.parent().unwrap());
        let output = command
            .args(options.split(' '))
            .arg("--")
            .arg(&program)
            .output();
        assert!(!output.status.success(), "{output}");
        if !std::path::Path::new("/dev/kfd").exists() {
            let line = format!("{named} an AMD GPU, and {} uses CUDA\n", program.display());
            assert!(output.stderr.ends_with(&line), "{output}");
            assert_eq!((output.stderr.lines().count(), &*output.stdout), (1, ""));
        }
    }
}

#[test]
fn a_variable_that_the_user_has_set_is_kept() {
    let folder = Scratch::new();
    let tool = folder.join("libother.so");
    let command = rocscope().env("NVTX_INJECTION64_PATH", &tool);
    let run = Traced::by(command, &[], markers::program(), "steps").succeeded();
    run.assert_says_once("NVTX is not traced: NVTX_INJECTION64_PATH already names");
    assert!(run.events.is_empty());
}

#[test]
fn doctor_knows_the_route() {
    let examine = |runtime: std::path::PathBuf| {
        let program = Client::program("cuda/driver.c").link_flag(&runtime).build();
        rocscope()
            .library_path(runtime.parent().unwrap())
            .args(["doctor", "--"])
            .arg(program)
    };
    for cuda in Cuda::ALL {
        let report = examine(cuda.runtime()).succeed().stdout;
        assert!(report.contains("traced through NVTX and CUPTI"), "{report}");
        let path = report
            .lines()
            .find_map(|line| line.strip_prefix("CUPTI"))
            .unwrap();
        assert_eq!(
            fs::canonicalize(path.trim()).unwrap(),
            fs::canonicalize(cuda.cupti()).unwrap()
        );
    }
    let taken = examine(Cuda::V13.runtime())
        .env("CUDA_INJECTION64_PATH", "libother.so")
        .output();
    assert!(
        taken.stdout.contains("PROBLEM: CUDA_INJECTION64_PATH"),
        "{taken}"
    );
    let missing = examine(runtime_without_cupti()).output();
    assert!(
        missing.stdout.contains("PROBLEM: only NVTX can be traced"),
        "{missing}"
    );
}
