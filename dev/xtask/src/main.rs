//! `cargo xtask`: the developer's one driver for building, testing and packaging.

mod abi;
mod bench;
mod build;
mod command_line;
mod demo;
mod hardware;
mod lint;
mod package;
mod soak;
mod test;

use std::process::ExitCode;

use anyhow::Result;
use clap::ArgMatches;

use crate::build::Profile;
use crate::command_line::{command_line, words};

fn main() -> ExitCode {
    let matches = command_line().get_matches();
    let (command, matches) = matches.subcommand().expect("clap requires a command");
    match run(command, matches) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(command: &str, matches: &ArgMatches) -> Result<()> {
    let profile = Profile::new(matches.get_flag("dev"));
    match command {
        "build" => {
            let prefix = matches.get_one("prefix").cloned();
            let prefix = prefix.unwrap_or_else(|| profile.prefix());
            rocscope_build::build(profile, &words(matches, "CRATE"), &prefix)?;
            eprintln!("       Built {}", prefix.display());
            Ok(())
        }
        "test" if matches.contains_id("applications") => {
            let rest = ["applications", "OPTION"].map(|name| words(matches, name));
            test::test(profile, &[&["applications"], &rest.concat()[..]].concat())
        }
        "test" => {
            let selection = ["AREA", "FILTER", "OPTION"].map(|name| words(matches, name));
            test::test(profile, &selection.concat())
        }
        "bench" => bench::bench(profile, matches),
        "soak" => soak::soak(profile),
        "demo" => demo::demo(profile),
        "hardware-check" => hardware::check(profile),
        "package" => package::package(&words(matches, "KIND"), matches.get_flag("check")),
        "abi" => abi::abi(profile, matches.get_flag("update")),
        "lint" => lint::lint(),
        _ => unreachable!("clap knows no other command"),
    }
}
