//! `cargo xtask demo`: traces the example program, with the example tool and with the command.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use rocscope_abi_tests::{Client, Run, host, repository, runtimes, target};

use crate::build::{Profile, build_all};
use crate::hardware;

pub fn demo(profile: Profile) -> Result<()> {
    let prefix = build_all(profile)?;
    hardware::prefer_real_gpu();
    let runtime = &runtimes()[0];
    let program = example_program();
    let tool = Client::library(repository().join("examples/timeline.cpp"))
        .link("rocprofiler-sdk")
        .build();

    println!("\nHIP and ROCr are from {}.", runtime.lib.display());
    if runtime.is_virtual {
        println!("The GPU is virtual: kernels don't run, and their durations are made up.");
    }
    let on_gpu = |program: &Path| {
        Run::new(program)
            .on(runtime)
            .env("ROCSCOPE_VGPU_KERNELS", "*scale*=120us,*accumulate*=350us")
    };

    println!("\nexamples/pipeline.hip, traced by the tool examples/timeline.cpp:\n");
    show(on_gpu(&program).preload(tool))?;

    println!("\nThe same program under `rocscope`:\n");
    let folder = target().join("demo");
    host::clear(&folder)?;
    let rocscope = prefix.join("bin/rocscope");
    show(
        on_gpu(&rocscope)
            .arg("-d")
            .arg(&folder)
            .args(["-o", "pipeline", "--"])
            .arg(program),
    )?;
    show(Run::new(rocscope).arg("report").arg(folder))
}

pub fn example_program() -> PathBuf {
    Client::program(repository().join("examples/pipeline.hip"))
        .link("rocprofiler-sdk-roctx")
        .build()
}

fn show(run: Run) -> Result<()> {
    let output = run.output();
    ensure!(output.status.success(), "{output}");
    print!("{}{}", output.stdout, output.stderr);
    Ok(())
}
