//! RPM packages, from `packaging/rocscope.spec`.

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use rocscope_abi_tests::provision::apt;
use rocscope_abi_tests::{host, repository};

use super::{Example, archives};

pub(super) fn package(folder: &Path, example: Option<&Example>) -> Result<()> {
    apt::install(&["cpio", "rpm"])?;
    // Inside the checkout, Cargo would read the checkout's configuration.
    let top = tempfile::tempdir()?;
    archives::source(top.path())?;
    archives::vendored_crates(top.path())?;

    let mut rpmbuild = Command::new("rpmbuild");
    let folders = [
        ("top", top.path()),
        ("source", top.path()),
        ("rpm", folder),
        ("srcrpm", folder),
    ];
    for (name, path) in folders {
        rpmbuild.arg(format!("--define=_{name}dir {}", path.display()));
    }
    // Neither rustup's Cargo nor Debian's packages are in rpm's database.
    host::run(
        rpmbuild
            .args(["--nodeps", "-ba"])
            .arg(repository().join("packaging/rocscope.spec")),
    )?;
    let Some(example) = example else {
        return Ok(());
    };

    let root = tempfile::tempdir()?;
    let unpack = r#"for rpm in "$0"/*/*.rpm; do rpm2cpio "$rpm" | cpio -id --quiet; done"#;
    host::run(
        Command::new("sh")
            .current_dir(root.path())
            .args(["-ec", unpack])
            .arg(folder),
    )?;
    example.trace_with(&root.path().join("usr"))
}
