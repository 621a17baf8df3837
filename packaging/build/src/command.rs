//! Installs the command, with the manual pages and shell completions that it prints.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use anyhow::Result;

use crate::{files, host};

const NAMES: [&str; 2] = ["rocscope", "rocprofv3"];
/// The names under which it has the command lines of AMD's tools for databases.
const ROCPD_NAMES: [&str; 5] = [
    "rocpd",
    "rocpd2csv",
    "rocpd2otf2",
    "rocpd2pftrace",
    "rocpd2summary",
];

pub fn install(executable: &Path, prefix: &Path) -> Result<()> {
    files::copy(executable, &prefix.join("bin").join(NAMES[0]))?;
    for name in NAMES[1..].iter().chain(&ROCPD_NAMES) {
        files::link(&prefix.join("bin").join(name), NAMES[0])?;
    }
    files::link(&prefix.join("bin/rocprofv3-avail"), NAMES[0])?;
    if env::var_os("CARGO_BUILD_TARGET").is_some() {
        eprintln!("warning: a cross build has no manual pages or completions");
        return Ok(());
    }

    let ask = |arguments: &[&str]| host::output(Command::new(executable).args(arguments));
    let save = |arguments: &[&str], file: String| {
        let text = ask(arguments)?;
        files::replace(&prefix.join("share").join(file), |path| {
            Ok(fs::write(path, text)?)
        })
    };
    for page in ask(&["manual"])?.lines() {
        save(&["manual", page], format!("man/man1/{page}.1"))?;
    }
    for name in NAMES {
        save(
            &["completions", "bash", name],
            format!("bash-completion/completions/{name}"),
        )?;
        save(
            &["completions", "fish", name],
            format!("fish/vendor_completions.d/{name}.fish"),
        )?;
        save(
            &["completions", "zsh", name],
            format!("zsh/site-functions/_{name}"),
        )?;
    }
    Ok(())
}
