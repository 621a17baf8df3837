//! `cargo xtask test`.

use std::env;

use anyhow::{Result, ensure};
use rocscope_abi_tests::provision::{apt, debian, entries};
use rocscope_abi_tests::{
    AQLPROFILE_TESTS, RUNTIMES_VARIABLE, areas, has_aqlprofile, host, runtime_groups, source,
};
use rocscope_build::cargo;

use crate::build::{Profile, build_all};

/// The areas that a run of all tests repeats for each further version of HIP.
const RUNTIME_AREAS: [&str; 8] = [
    "calls",
    "counters",
    "gpu",
    "pc_sampling",
    "profiler",
    "roctracer",
    "thread_trace",
    "vgpu",
];

/// `selection` is empty, or an area followed by arguments for its test program.
///
/// The profile is that of the prefix. The tests themselves are never optimised.
pub fn test(profile: Profile, selection: &[&str]) -> Result<()> {
    let mut areas = areas();
    if let Some(&area) = selection.first() {
        let is_known = areas.iter().any(|known| known == area);
        ensure!(
            is_known,
            "there is no area `{area}`; there are: {}",
            areas.join(", ")
        );
        areas = vec![area.to_string()];
    }
    prepare(profile, &areas)?;

    let mut groups = runtime_groups();
    let adds_rocm7 = selection.is_empty() && env::var_os(RUNTIMES_VARIABLE).is_none();
    let no_rocm7 = adds_rocm7
        .then(|| debian::rocm7().map(|_| groups.push("rocm7,rocm7+register".into())))
        .and_then(Result::err);

    let mut failed = Vec::new();
    for (index, group) in groups.iter().enumerate() {
        eprintln!("     Testing on {group}");
        let mut command = cargo();
        command.env(RUNTIMES_VARIABLE, group);
        command.args(["test", "--no-fail-fast"]);
        match selection {
            [area, arguments @ ..] => command
                .args(["--package", "rocscope-abi-tests", "--test", area, "--"])
                .args(arguments),
            [] if index == 0 => command.args(["--workspace", "--"]),
            // With the same packages selected, nothing is built again.
            [] => command
                .arg("--workspace")
                .args(RUNTIME_AREAS.iter().flat_map(|area| ["--test", area]))
                .arg("--"),
        };
        if !has_aqlprofile(group) {
            command.args(["--skip", AQLPROFILE_TESTS]);
        }
        if let Err(error) = host::run(&mut command) {
            failed.push(format!("on {group}: {error:#}"));
        }
    }
    if let Some(error) = no_rocm7 {
        eprintln!("warning: nothing was tested on ROCm 7: {error:#}");
    }
    ensure!(failed.is_empty(), "{}", failed.concat().trim_end());
    Ok(())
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
