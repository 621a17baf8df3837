//! `cargo xtask`: the one driver for building, testing and packaging.

mod arguments;
mod build;
mod cargo;
mod files;
mod link;
mod lint;
mod test;
mod workspace;

use std::path;
use std::process::ExitCode;

use anyhow::{Result, bail};

use crate::arguments::Arguments;
use crate::build::Profile;

const USAGE: &str = "\
usage: cargo xtask COMMAND [--dev]

  build [--prefix DIR] [CRATE...]  fill target/prefix with libraries, headers and the command
  test [AREA [FILTER...]]          build, install what the tests need, and run all or some
  lint                             rustfmt, clippy, shellcheck, ruff and mypy

With --dev the build is not optimised, and goes to target/prefix-dev.
";

fn main() -> ExitCode {
    match dispatch(Arguments::from_environment()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn dispatch(mut arguments: Arguments) -> Result<()> {
    let profile = if arguments.flag("--dev") {
        Profile::Dev
    } else {
        Profile::Release
    };
    match arguments.rest().as_slice() {
        [] | ["help" | "--help" | "-h"] => {
            print!("{USAGE}");
            Ok(())
        }
        ["build", ..] => {
            let prefix = arguments
                .option("--prefix")?
                .map_or(Ok(profile.prefix()), path::absolute)?;
            build::build(profile, &arguments.rest()[1..], &prefix)?;
            eprintln!("       Built {}", prefix.display());
            Ok(())
        }
        ["test", selection @ ..] => test::test(profile, selection),
        ["lint"] => lint::lint(),
        words => bail!("cannot make sense of `{}`\n\n{USAGE}", words.join(" ")),
    }
}
