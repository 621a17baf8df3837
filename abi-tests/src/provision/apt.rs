//! Packages of the machine's own distribution.

use std::process::Command;

use anyhow::Result;

use crate::{cache, host};

/// Installs those of `packages` that are missing. Without apt, that is left to the user.
pub fn install(packages: &[impl AsRef<str>]) -> Result<()> {
    if host::find("apt-get").is_none() {
        return Ok(());
    }
    let names = || packages.iter().map(AsRef::as_ref);
    let status = Command::new("dpkg-query")
        .args(["--show", "--showformat=${Package} ${db:Status-Status}\n"])
        .args(names())
        .output()?;
    let status = String::from_utf8_lossy(&status.stdout);
    let is_installed = |name: &str| {
        status
            .lines()
            .any(|line| line == format!("{name} installed"))
    };
    let missing: Vec<_> = names().filter(|name| !is_installed(name)).collect();
    if missing.is_empty() {
        return Ok(());
    }

    let _lock = host::lock(&cache().join("apt"))?;
    eprintln!("  Installing {}", missing.join(" "));
    update();
    host::output(
        apt_get()
            .args(["install", "--no-install-recommends"])
            .args(missing),
    )
    .map(drop)
}

pub(super) fn update() {
    // One unreachable third-party source fails the update, though Debian's lists have arrived.
    if let Err(error) = host::output(apt_get().arg("update")) {
        eprintln!("warning: {error:#}");
    }
}

fn apt_get() -> Command {
    let mut command = host::as_root("env");
    command.args([
        "DEBIAN_FRONTEND=noninteractive",
        "apt-get",
        "--yes",
        "--quiet",
    ]);
    command.args(["-o", "DPkg::Lock::Timeout=600"]);
    command
}
