//! What CMake runs to fill its staging folder.

use std::path::{self, PathBuf};

use anyhow::Result;
use clap::{Command, arg, value_parser};
use rocscope_build::{Profile, build};

fn main() -> Result<()> {
    let matches = Command::new("rocscope-build")
        .about(env!("CARGO_PKG_DESCRIPTION"))
        .arg(arg!(--dev "Don't optimise"))
        .arg(arg!(<PREFIX> "The folder to fill").value_parser(value_parser!(PathBuf)))
        .get_matches();
    let prefix: &PathBuf = matches.get_one("PREFIX").expect("clap requires it");
    let profile = Profile::new(matches.get_flag("dev"));
    build(profile, &[], &path::absolute(prefix)?)
}
