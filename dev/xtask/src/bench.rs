//! `cargo xtask bench`.

use anyhow::Result;
use clap::ArgMatches;
use rocscope_bench::{Install, Options};

use crate::build::{Profile, build_all};
use crate::command_line::words;

pub fn bench(profile: Profile, matches: &ArgMatches) -> Result<()> {
    build_all(profile)?;
    if matches.get_flag("instructions") {
        return rocscope_bench::check_instructions();
    }
    let path = |name| matches.get_one(name).cloned();
    let count = |name| *matches.get_one::<u64>(name).expect("it has a default");
    let filters = words(matches, "FILTER").into_iter().map(String::from);
    rocscope_bench::bench(&Options {
        baseline: path("baseline").map(|prefix| Install {
            prefix,
            gpu_preload: path("baseline-preload"),
        }),
        scale: count("scale"),
        rounds: count("rounds") as usize,
        plot: path("plot"),
        filters: filters.collect(),
    })
}
