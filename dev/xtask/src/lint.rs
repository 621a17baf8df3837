//! `cargo xtask lint`: formatters and linters for every language in the repository.

use std::process::Command;

use anyhow::Result;
use rocscope_abi_tests::provision::{apt, cached, python};
use rocscope_abi_tests::{host, repository, target};
use rocscope_build::cargo;

use crate::build::install_dependencies;

const FUZZ_TARGETS: &str = "--manifest-path=dev/fuzz/Cargo.toml";
const JAVASCRIPT_LINTERS: [&str; 2] = ["@biomejs/biome@2.6.12", "typescript@5.9.3"];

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

    lint_javascript()?;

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

fn lint_javascript() -> Result<()> {
    // Other builds of Node.js bring their own npm, and conflict with Debian's.
    if host::find("npm").is_none() {
        apt::install(&["npm"])?;
    }
    let name = JAVASCRIPT_LINTERS.concat().replace('/', "-");
    let linters = cached(&name, |folder| {
        let mut npm = Command::new("npm");
        npm.args(["install", "--ignore-scripts", "--prefix"]);
        host::output(npm.arg(folder).args(JAVASCRIPT_LINTERS)).map(drop)
    })?;
    let linter = |name: &str, arguments: &[&str]| {
        let mut command = Command::new(linters.join("node_modules/.bin").join(name));
        command.args(arguments);
        command
    };
    run_on(
        &["*.js", "*.ts"],
        linter("biome", &["lint", "--error-on-warnings"]),
    )?;
    run_on(&["*/tsconfig.json"], linter("tsc", &["--project"]))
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
