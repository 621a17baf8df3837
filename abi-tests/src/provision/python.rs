//! Python virtual environments.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use super::{apt, cached, entries};
use crate::host;

/// The environment `name`, with at least the pinned packages of the requirement files `lists`.
pub fn environment(name: &str, lists: &[PathBuf]) -> Result<PathBuf> {
    let folder = cached(name, |folder| {
        if host::output(Command::new("python3").args(["-c", "import ensurepip"])).is_err() {
            apt::install(&["python3-venv"])?;
        }
        host::output(Command::new("python3").args(["-m", "venv"]).arg(folder)).map(drop)
    })?;

    let _lock = host::lock(&folder)?;
    let record = folder.join("installed.txt");
    let installed = fs::read_to_string(&record).unwrap_or_default();
    let wanted = entries(lists)?;
    if wanted
        .iter()
        .any(|entry| !installed.lines().any(|line| line == entry))
    {
        eprintln!("  Installing {}", wanted.join(" "));
        let pip = |action: &str| {
            let mut command = Command::new(folder.join("bin/python"));
            command.args(["-m", "pip", action]);
            command
        };
        let mut install = pip("install");
        for list in lists.iter().filter(|list| list.exists()) {
            install.arg("--requirement").arg(list);
        }
        host::output(install.arg("--no-compile"))?;
        fs::write(
            record,
            host::output(&mut pip("freeze"))? + &wanted.join("\n"),
        )?;
    }
    Ok(folder)
}
