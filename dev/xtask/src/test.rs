//! `cargo xtask test`.

use anyhow::{Result, ensure};
use rocscope_abi_tests::provision::{apt, entries};
use rocscope_abi_tests::{areas, host, source};
use rocscope_build::cargo;

use crate::build::{Profile, build_all};

/// `selection` is empty, or an area followed by arguments for its test program.
///
/// The profile is that of the prefix. The tests themselves are never optimised.
pub fn test(profile: Profile, selection: &[&str]) -> Result<()> {
    let mut areas = areas();
    let mut command = cargo();
    command.args(["test", "--no-fail-fast"]);
    if let [area, arguments @ ..] = selection {
        let is_known = areas.iter().any(|known| known == area);
        ensure!(
            is_known,
            "there is no area `{area}`; there are: {}",
            areas.join(", ")
        );
        areas = vec![area.to_string()];
        command.args(["--package", "rocscope-abi-tests", "--test", area, "--"]);
        command.args(arguments);
    } else {
        command.arg("--workspace");
    }

    prepare(profile, &areas)?;
    host::run(&mut command)
}

/// Installs what the areas need, and builds the prefix.
pub fn prepare(profile: Profile, areas: &[String]) -> Result<()> {
    let lists: Vec<_> = areas
        .iter()
        .map(|area| source(area).join("apt.txt"))
        .collect();
    apt::install(&entries(&lists)?)?;
    build_all(profile).map(drop)
}
