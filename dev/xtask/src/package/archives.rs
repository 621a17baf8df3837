//! Source archives.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use rocscope_abi_tests::{Scratch, host, repository};
use rocscope_build::cargo;

use super::tarball::install;
use super::{Example, RELEASE};

pub(super) fn package(folder: &Path, example: Option<&Example>) -> Result<()> {
    source(folder)?;
    vendored_crates(folder)?;
    let Some(example) = example else {
        return Ok(());
    };

    let outside = tempfile::tempdir()?;
    let (clone, prefix) = (outside.path().join("clone"), outside.path().join("prefix"));
    let url = format!("file://{}", repository().display());
    host::run(
        Command::new("git")
            .args(["clone", "--quiet", &url])
            .arg(&clone),
    )?;
    install(&clone, &clone.join("build"), &prefix, &[])?;
    host::clear(&clone)?;
    example.trace_with(&prefix)
}

/// Writes the last commit, as `rocscope-VERSION.tar.gz`.
pub fn source(folder: &Path) -> Result<PathBuf> {
    let archive = folder.join(format!("{RELEASE}.tar.gz"));
    let mut git = Command::new("git");
    git.current_dir(repository())
        .args(["archive", &format!("--prefix={RELEASE}/"), "--output"]);
    host::run(git.arg(&archive).arg("HEAD"))?;
    Ok(archive)
}

/// Writes the crates that `Cargo.lock` names, as `rocscope-VERSION-vendor.tar.gz`.
pub fn vendored_crates(folder: &Path) -> Result<()> {
    let scratch = Scratch::new();
    let vendor = ["vendor", "--locked", "--respect-source-config"];
    host::output(cargo().args(vendor).arg(scratch.join("vendor")))?;
    compress(
        &scratch,
        "vendor",
        &folder.join(format!("{RELEASE}-vendor.tar.gz")),
    )
}

/// Archives the folder `name` of `parent`.
pub fn compress(parent: &Path, name: &str, archive: &Path) -> Result<()> {
    let mut tar = Command::new("tar");
    tar.current_dir(parent).args([
        "--create",
        "--gzip",
        "--sort=name",
        "--owner=0",
        "--group=0",
    ]);
    host::run(tar.arg("--file").arg(archive).arg(name))
}

pub fn extract(archive: &Path, folder: &Path) -> Result<()> {
    host::run(
        Command::new("tar")
            .current_dir(folder)
            .args(["--extract", "--file"])
            .arg(archive),
    )
}
