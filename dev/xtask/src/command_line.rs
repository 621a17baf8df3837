//! The commands of `cargo xtask` and their options.

use std::path::{self, PathBuf};

use clap::builder::{PathBufValueParser, TypedValueParser};
use clap::{ArgMatches, Command, arg, value_parser};

use crate::package;

pub fn command_line() -> Command {
    let command = |name, about| Command::new(name).about(about);
    Command::new("cargo xtask")
        .bin_name("cargo xtask")
        .arg_required_else_help(true)
        .subcommand_required(true)
        .arg(arg!(--dev "Build without optimising, into target/prefix-dev").global(true))
        .subcommands([
            command(
                "demo",
                "Trace a small HIP program, on a virtual GPU if there is no other",
            ),
            command(
                "build",
                "Fill target/prefix with the libraries, headers and command",
            )
            .arg(arg!(--prefix <DIR> "Fill this folder instead").value_parser(absolute_path()))
            .arg(arg!([CRATE]... "Build only these, and what they link")),
            command(
                "test",
                "Build, install what the tests need, and run all or some",
            )
            .arg(arg!([AREA] "A folder of abi-tests/tests"))
            .arg(arg!([FILTER]... "Run the area's tests whose names contain one of these"))
            .arg(arg!([OPTION]... "Options for the test program").last(true))
            .arg(
                arg!(--applications [FILTER] "Test others' programs, which takes about 6 GB")
                    .num_args(0..)
                    .conflicts_with("AREA"),
            ),
            bench(command("bench", "Measure what tracing costs")),
            command(
                "soak",
                "A billion markers, ten million dispatches, 1,000 of each race",
            ),
            command("hardware-check", "Run the GPU tests on this machine's GPU"),
            command("package", "Build packages into target/packages")
                .arg(arg!(--check "Also install each, and trace with it"))
                .arg(arg!([KIND]... "Build only these").value_parser(package::kinds())),
            command("abi", "Compare the libraries with their baselines")
                .arg(arg!(--update "Rewrite the baselines")),
            command("lint", "Run the formatters and linters"),
        ])
}

fn bench(command: Command) -> Command {
    let positive = || value_parser!(u64).range(1..);
    command.args([
        arg!([FILTER]... "Measure the rows whose names contain one of these"),
        arg!(--baseline <PREFIX> "Measure another install too").value_parser(absolute_path()),
        arg!(--"baseline-preload" <LIBRARY> "What its SDK needs to see a runtime built without register")
            .value_parser(absolute_path())
            .requires("baseline"),
        arg!(--scale <N> "Make each workload N times as large")
            .value_parser(positive())
            .default_value("1"),
        arg!(--rounds <N> "Repeat each workload up to N times")
            .value_parser(positive())
            .default_value("5"),
        arg!(--plot <FILE> "Where the SVG goes [default: target/bench.svg]")
            .value_parser(absolute_path()),
        arg!(--instructions "Check the hot paths against their instruction budgets instead"),
    ])
}

/// The commands run programs in other folders.
fn absolute_path() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(path::absolute)
}

/// The values of an argument that takes any number of words.
pub fn words<'a>(matches: &'a ArgMatches, name: &str) -> Vec<&'a str> {
    let values = matches.get_many::<String>(name).into_iter().flatten();
    values.map(String::as_str).collect()
}
