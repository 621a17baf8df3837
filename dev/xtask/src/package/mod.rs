//! `cargo xtask package`: builds packages into `target/packages`, and with `--check` tries them.

mod archives;
mod chroot;
mod deb;
mod rpm;
mod tarball;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rocscope_abi_tests::provision::apt;
use rocscope_abi_tests::{Run, host, repository, runtimes, target};

use crate::build::{Profile, build_all, install_dependencies};
use crate::demo;

/// The stem of every archive's name.
const RELEASE: &str = concat!("rocscope-", env!("CARGO_PKG_VERSION"));

type Packager = fn(folder: &Path, example: Option<&Example>) -> Result<()>;

const KINDS: [(&str, Packager); 4] = [
    ("source", archives::package),
    ("tarball", tarball::package),
    ("deb", deb::package),
    ("rpm", rpm::package),
];

/// The program that an installed package must be able to trace.
struct Example(PathBuf);

pub fn kinds() -> [&'static str; 4] {
    KINDS.map(|(name, _)| name)
}

/// With no `kinds`, builds every kind.
pub fn package(kinds: &[&str], check: bool) -> Result<()> {
    install_dependencies()?;
    apt::install(&["cmake", "git", "make"])?;
    let example = check.then(Example::build).transpose()?;
    for (name, packager) in KINDS
        .iter()
        .filter(|(name, _)| kinds.is_empty() || kinds.contains(name))
    {
        let folder = target().join("packages").join(name);
        host::clear(&folder)?;
        packager(&folder, example.as_ref()).with_context(|| format!("in the {name} package"))?;
        eprintln!(
            "{:>12} {}",
            if check { "Checked" } else { "Built" },
            folder.display()
        );
    }
    Ok(())
}

impl Example {
    fn build() -> Result<Self> {
        // Only to link against: the program runs on the libraries of the package.
        build_all(Profile::Dev)?;
        Ok(Self(demo::example_program()))
    }

    /// `prefix` must hold all that it takes, since nothing of the checkout is in reach.
    fn trace_with(&self, prefix: &Path) -> Result<()> {
        let output = Run::new(repository().join("packaging/trace-example.sh"))
            .args([&prefix.join("bin/rocscope"), &self.0])
            .env("LD_LIBRARY_PATH", &runtimes()[0].lib)
            .output();
        ensure!(
            output.status.success(),
            "the installed command traced nothing\n{output}"
        );
        Ok(())
    }
}
