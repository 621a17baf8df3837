//! Packages from conda-forge.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use super::cached;
use crate::host;

const VERSION: &str = "6.3.3";

pub fn client() -> Option<PathBuf> {
    ["micromamba", "mamba", "conda"]
        .into_iter()
        .find_map(host::find)
}

/// A prefix with the runtimes and all they need.
pub fn runtime() -> Result<PathBuf> {
    let packages = ["hip-runtime-amd", "rocr-runtime"].map(|name| format!("{name}={VERSION}"));
    environment(&format!("conda-runtime-{VERSION}"), &packages)
}

pub fn environment(name: &str, packages: &[String]) -> Result<PathBuf> {
    cached(name, |prefix| {
        let client = client().context("there is no micromamba, mamba or conda in PATH")?;
        // Clients refuse a folder that exists and isn't an environment.
        fs::remove_dir(prefix)?;
        let mut command = Command::new(client);
        command.args([
            "create",
            "--yes",
            "--quiet",
            "--override-channels",
            "--channel=conda-forge",
        ]);
        command.arg("--prefix").arg(prefix);
        command.args(packages);
        host::output(&mut command).map(drop)
    })
}
