//! RPM packages, from `packaging/rocscope.spec`.

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use rocscope_abi_tests::provision::apt;
use rocscope_abi_tests::{host, repository};

use super::tarball::Outside;
use super::{Example, archives};

pub(super) fn package(folder: &Path, example: Option<&Example>) -> Result<()> {
    apt::install(&["cpio", "rpm"])?;
    // Inside the checkout, Cargo would read the checkout's configuration.
    let top = Outside::new()?;
    archives::source(&top.0)?;
    archives::vendored_crates(&top.0)?;

    let mut rpmbuild = Command::new("rpmbuild");
    let folders = [
        ("top", &*top.0),
        ("source", &top.0),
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

    let root = Outside::new()?;
    let unpack = r#"for rpm in "$0"/*/*.rpm; do rpm2cpio "$rpm" | cpio -id --quiet; done"#;
    host::run(
        Command::new("sh")
            .current_dir(&root.0)
            .args(["-ec", unpack])
            .arg(folder),
    )?;
    example.trace_with(&root.0.join("usr"))
}
