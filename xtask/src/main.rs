//! `cargo xtask`: the one driver for building, testing and packaging.

mod build;
mod cargo;
mod files;
mod link;
mod test;
mod workspace;

use std::process::ExitCode;

use anyhow::{Result, bail};

use crate::build::Profile;
use crate::workspace::Workspace;

const USAGE: &str = "\
usage: cargo xtask COMMAND

  build [--dev] [CRATE...]      fill target/prefix (with --dev: target/prefix-dev, unoptimised)
  test [--dev] [AREA [ARG...]]  build, install what tests need, and run them all or one area's
";

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match dispatch(&arguments.iter().map(String::as_str).collect::<Vec<_>>()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn dispatch(arguments: &[&str]) -> Result<()> {
    let (profile, arguments) = take_profile(arguments);
    match arguments.as_slice() {
        [] | ["help" | "--help" | "-h"] => print!("{USAGE}"),
        ["build", crates @ ..] => {
            let prefix = build::build(&Workspace::load()?, profile, crates)?;
            eprintln!("built {}", prefix.display());
        }
        ["test", selection @ ..] => test::test(profile, selection)?,
        _ => bail!("cannot make sense of `{}`\n\n{USAGE}", arguments.join(" ")),
    }
    Ok(())
}

fn take_profile<'a>(arguments: &[&'a str]) -> (Profile, Vec<&'a str>) {
    let (flags, rest): (Vec<&str>, _) = arguments.iter().partition(|&&word| word == "--dev");
    let profile = if flags.is_empty() {
        Profile::Release
    } else {
        Profile::Dev
    };
    (profile, rest)
}
