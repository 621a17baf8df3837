//! `cargo xtask lint`: formatters and linters for every language in the repository.

use std::process::Command;

use anyhow::Result;
use rocscope_abi_tests::provision::{apt, python};
use rocscope_abi_tests::{host, repository, target};
use rocscope_build::cargo;

use crate::build::install_dependencies;

const FUZZ_TARGETS: &str = "--manifest-path=dev/fuzz/Cargo.toml";

pub fn lint() -> Result<()> {
    host::run(cargo().args(["fmt", "--all", "--check"]))?;
    host::run(cargo().args(["fmt", "--check", FUZZ_TARGETS]))?;

    apt::install(&["git", "shellcheck"])?;
    run_on(&[".ci/run", "*.sh"], Command::new("shellcheck"))?;

    let linters = python::environment("linters", &[repository().join(".ci/requirements.txt")])?;
    let linter = |name: &str, arguments: &[&str]| {
        let mut command = Command::new(linters.join("bin").join(name));
        command
            .args(arguments)
            .arg("--cache-dir")
            .arg(target().join(name));
        command
    };
    run_on(&["*.py"], linter("ruff", &["check"]))?;
    // Tests need no annotations.
    run_on(&["*.py", ":!*/tests/*"], linter("mypy", &["--strict"]))?;

    install_dependencies()?;
    host::run(cargo().args([
        "clippy",
        "--workspace",
        "--all-targets",
        "--",
        "--deny=warnings",
    ]))?;
    let mut clippy = cargo();
    clippy.args([
        "clippy",
        FUZZ_TARGETS,
        "--no-default-features",
        "--target-dir",
    ]);
    host::run(clippy.arg(target()).args(["--", "--deny=warnings"]))
}

/// Runs `linter` on the tracked files that match `patterns`, if there are any.
fn run_on(patterns: &[&str], mut linter: Command) -> Result<()> {
    let mut git = Command::new("git");
    let files = host::output(
        git.current_dir(repository())
            .args(["ls-files", "-z"])
            .args(patterns),
    )?;
    if files.is_empty() {
        return Ok(());
    }
    host::run(
        linter
            .current_dir(repository())
            .args(files.split_terminator('\0')),
    )
}
