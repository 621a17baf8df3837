//! A prefix that runs wherever it is unpacked.

use std::env;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use rocscope_abi_tests::{Scratch, host, repository, target};

use super::archives::{compress, extract};
use super::{Example, RELEASE};

pub(super) fn package(folder: &Path, example: Option<&Example>) -> Result<()> {
    let name = format!("{RELEASE}-{}-linux", env::consts::ARCH);
    let archive = folder.join(format!("{name}.tar.gz"));
    let scratch = Scratch::new();
    let reuse_target = format!("-DROCSCOPE_TARGET_DIR={}", target().display());
    let options = [&reuse_target, "-DCMAKE_INSTALL_LIBDIR=lib"];
    install(
        repository(),
        &scratch.join("build"),
        &scratch.join(&name),
        &options,
    )?;
    compress(&scratch, &name, &archive)?;
    drop(scratch);
    let Some(example) = example else {
        return Ok(());
    };

    let outside = tempfile::tempdir()?;
    extract(&archive, outside.path())?;
    example.trace_with(&outside.path().join(name))
}

/// Builds and installs with CMake, as a user would.
pub fn install(source: &Path, build: &Path, prefix: &Path, options: &[&str]) -> Result<()> {
    let cmake = || Command::new("cmake");
    let prefix = format!("-DCMAKE_INSTALL_PREFIX={}", prefix.display());
    host::output(
        cmake()
            .arg("-S")
            .arg(source)
            .arg("-B")
            .arg(build)
            .arg(prefix)
            .args(options),
    )?;
    host::run(cmake().arg("--build").arg(build))?;
    host::output(cmake().arg("--install").arg(build)).map(drop)
}
