//! NVIDIA's part of `cargo xtask hardware-check`.

use std::path::PathBuf;

use rocscope_abi_tests::{Client, Cuda, Run, python_package};
use serde_json::{Value, json};

use crate::{Traced, rocscope};

fn program() -> PathBuf {
    Cuda::V12
        .headers(Client::program("cuda/hardware.c"))
        .build()
}

#[test]
fn the_check_passes_on_a_stand_in_for_the_driver_and_its_kernel_assembles() {
    let driver = Client::library("cuda/stand_in_driver.c").name("libcuda.so.1");
    let driver = Cuda::V12.with_stand_in(driver).unwrap();
    let run = check(rocscope().library_path(driver.parent().unwrap()), &[]);
    for gpu in ["sm_75", "sm_90"] {
        let assembler = Run::new(python_package("triton/backends/nvidia/bin/ptxas"));
        let assembler = assembler.args(["--gpu-name", gpu, "--entry", "count_threads"]);
        assembler.arg(run.folder.join("module.ptx")).succeed();
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU: `cargo xtask hardware-check` runs it"]
fn a_known_program_has_its_kernels_bytes_and_ranges() {
    // A driver serves the CUPTI of its own release and earlier ones, so it is 12's.
    let preload = format!("--preload={}", Cuda::V12.cupti().display());
    let search_path = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    check(rocscope().library_path(search_path), &[&preload]);
}

fn check(command: Run, options: &[&str]) -> Traced {
    let options = [options, &["--call-stacks"]].concat();
    let run = Traced::by(command, &options, program(), "").succeeded();
    assert_eq!(run.names("kernel"), ["count_threads"; 10]);
    assert_eq!(run.names("user_annotation"), ["step"; 10]);
    assert_eq!(run.names("gpu_user_annotation"), ["step"; 10]);
    let bytes = |name| &run.named(name)["args"]["bytes"];
    assert_eq!(bytes("Memcpy HtoD (Host -> Device)"), 1 << 20);
    assert_eq!(bytes("Memset (Device)"), 65536);
    assert_eq!(bytes("Memcpy DtoH (Device -> Host)"), 4096);

    let span = |event: &Value| {
        let start = event["ts"].as_f64().unwrap();
        start..=start + event["dur"].as_f64().unwrap()
    };
    for (kernel, step) in run
        .all("kernel")
        .into_iter()
        .zip(run.all("user_annotation"))
    {
        assert_eq!(kernel["args"]["grid"], json!([4, 1, 1]));
        assert_eq!(kernel["args"]["block"], json!([64, 1, 1]));
        assert!(
            span(step).contains(span(kernel).start()),
            "{kernel} is outside {step}"
        );
        let stack = kernel["args"]["Call stack"].as_str().unwrap_or_default();
        assert!(stack.starts_with("main"), "{kernel}");
    }
    run
}
