//! `cargo xtask hardware-check`: runs the tests that hold on any GPU on this machine's.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use anyhow::{Result, ensure};
use rocscope_abi_tests::{
    AQLPROFILE_TESTS, has_aqlprofile, host, repository, runtimes, system_rocm,
};
use rocscope_build::cargo;

use crate::build::{Profile, build_all};

/// Makes the harness use the machine's GPU and ROCm, if it has both. Says whether it does.
pub fn prefer_real_gpu() -> bool {
    let has_both = Path::new("/dev/kfd").exists() && system_rocm().is_some();
    if has_both {
        // SAFETY: the driver has no other thread until it runs a client.
        unsafe {
            env::set_var("ROCSCOPE_TEST_RUNTIMES", "system");
            env::set_var("ROCSCOPE_TEST_HARDWARE", "1");
        }
    }
    has_both
}

pub fn check(profile: Profile) -> Result<()> {
    let is_amds = prefer_real_gpu();
    ensure!(
        is_amds || Path::new("/dev/nvidiactl").exists(),
        "this needs an NVIDIA GPU (/dev/nvidiactl), or an AMD GPU (/dev/kfd) and ROCm with HIP's headers (in ROCM_PATH, /opt/rocm or \
         /usr). `cargo xtask test hardware` runs the same tests on the virtual GPU"
    );
    build_all(profile)?;
    let mut tests = cargo();
    tests.args([
        "test",
        "--quiet",
        "--package",
        "rocscope-abi-tests",
        "--test",
    ]);
    match is_amds {
        true => tests.args(["hardware", "--"]),
        false => tests.args(["cuda", "--", "--ignored"]),
    };
    let lacks_counters = is_amds && !has_aqlprofile("system");
    if lacks_counters {
        tests.args(["--skip", AQLPROFILE_TESTS]);
    }
    let tests = tests
        .args(["--test-threads=1", "--format=pretty", "--show-output"])
        .output()?;

    let describe =
        |command: &mut Command| host::output(command).unwrap_or_else(|_| "unknown\n".into());
    let commit = describe(
        Command::new("git")
            .current_dir(repository())
            .args(["describe", "--always", "--dirty"]),
    );
    println!("Paste this into a bug report:\n\n```");
    print!("rocscope: {} at {commit}", env!("CARGO_PKG_VERSION"));
    print!("kernel:   {}", describe(Command::new("uname").arg("-srm")));
    if !is_amds {
        let query = ["--query-gpu=name,driver_version", "--format=csv,noheader"];
        print!(
            "GPU:      {}",
            describe(Command::new("nvidia-smi").args(query))
        );
    }
    for library in ["libamdhip64.so", "libhsa-runtime64.so"]
        .into_iter()
        .filter(|_| is_amds)
    {
        let path = runtimes()[0].lib.join(library);
        println!(
            "runtime:  {}",
            fs::canonicalize(&path).unwrap_or(path).display()
        );
    }
    if lacks_counters {
        println!("counters: not checked, since this ROCm has no libhsa-amd-aqlprofile64");
    }
    println!(
        "{}{}```",
        String::from_utf8_lossy(&tests.stdout),
        String::from_utf8_lossy(&tests.stderr)
    );
    ensure!(tests.status.success(), "some tests failed");
    Ok(())
}
