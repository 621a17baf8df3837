//! `cargo xtask`: the one driver for building, testing and packaging.

mod abi;
mod arguments;
mod bench;
mod build;
mod cargo;
mod command;
mod demo;
mod files;
mod hardware;
mod link;
mod lint;
mod package;
mod soak;
mod test;
mod workspace;

use std::process::ExitCode;

use anyhow::{Result, bail};

use crate::arguments::Arguments;
use crate::build::Profile;

const USAGE: &str = "\
usage: cargo xtask COMMAND [--dev]

  demo                             trace a small HIP program, on a virtual GPU if there is no other
  build [--prefix DIR] [CRATE...]  fill target/prefix with libraries, headers and the command
  test [AREA [FILTER...]]          build, install what the tests need, and run all or some
  bench [OPTION...] [FILTER...]    measure the rows whose names contain a filter, or all
      --baseline PREFIX            measure another install too
      --baseline-preload LIBRARY   what its SDK needs to see a runtime built without register
      --scale N                    make each workload N times as large (1)
      --rounds N                   repeat each workload up to N times (5)
      --plot FILE                  where the SVG goes (target/bench.svg)
  bench --instructions             check the hot paths against their instruction budgets
  soak                             a billion markers, ten million dispatches, 1,000 of each race
  hardware-check                   run the GPU tests on this machine's AMD GPU
  package [--check] [KIND...]      build source, tarball, deb or rpm packages, and try them
  abi [--update]                   compare the libraries with their baselines, or rewrite those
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
                .path("--prefix")?
                .unwrap_or_else(|| profile.prefix());
            build::build(profile, &arguments.operands()?, &prefix)?;
            eprintln!("       Built {}", prefix.display());
            Ok(())
        }
        ["test", selection @ ..] => test::test(profile, selection),
        ["bench", ..] => bench::bench(profile, arguments),
        ["soak"] => soak::soak(profile),
        ["demo"] => demo::demo(profile),
        ["hardware-check"] => hardware::check(profile),
        ["package", ..] => {
            let check = arguments.flag("--check");
            package::package(&arguments.operands()?, check)
        }
        ["abi"] => abi::abi(profile, false),
        ["abi", "--update"] => abi::abi(profile, true),
        ["lint"] => lint::lint(),
        words => bail!("cannot make sense of `{}`\n\n{USAGE}", words.join(" ")),
    }
}
