//! Installs what the tests and benchmarks depend on.

pub mod applications;
pub mod apt;
pub(crate) mod conda;
pub mod debian;
mod older_glibc;
pub mod python;
pub mod pytorch;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::{cache, host};

/// The folder `name` of the cache, which `fill` fills unless an earlier call has finished.
pub fn cached(name: &str, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let folder = cache().join(name);
    let complete = folder.join(".complete");
    let _lock = host::lock(&folder)?;
    if !complete.exists() {
        eprintln!("  Setting up {}", folder.display());
        host::clear(&folder)?;
        fill(&folder).with_context(|| format!("cannot set up {}", folder.display()))?;
        fs::write(complete, "")?;
    }
    Ok(folder)
}

/// The lines of those of `lists` that exist, without `#` comments.
pub fn entries(lists: &[PathBuf]) -> Result<Vec<String>> {
    let mut entries = Vec::new();
    for list in lists.iter().filter(|list| list.exists()) {
        let text = fs::read_to_string(list)?;
        let lines = text
            .lines()
            .filter_map(|line| line.split('#').next())
            .map(str::trim);
        entries.extend(lines.filter(|line| !line.is_empty()).map(String::from));
    }
    Ok(entries)
}
