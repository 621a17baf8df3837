//! The command line of `cargo xtask bench`.

use anyhow::Result;
use rocscope_bench::{Install, Options};

use crate::arguments::Arguments;
use crate::build::{Profile, build_all};

pub fn bench(profile: Profile, mut arguments: Arguments) -> Result<()> {
    let counts_instructions = arguments.flag("--instructions");
    let gpu_preload = arguments.path("--baseline-preload")?;
    let options = Options {
        baseline: arguments.path("--baseline")?.map(|prefix| Install {
            prefix,
            gpu_preload,
        }),
        scale: arguments.count("--scale", 1)?,
        rounds: arguments.count("--rounds", 5)? as usize,
        plot: arguments.path("--plot")?,
        filters: arguments
            .operands()?
            .into_iter()
            .map(String::from)
            .collect(),
    };
    build_all(profile)?;
    if counts_instructions {
        rocscope_bench::check_instructions()
    } else {
        rocscope_bench::bench(&options)
    }
}
