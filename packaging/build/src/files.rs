//! Changing a prefix that programs may be running from: each file is replaced in one step.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// Has `make` create a file beside `destination`, then renames it into place.
pub fn replace(destination: &Path, make: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let write = || {
        fs::create_dir_all(destination.parent().context("no folder")?)?;
        let unfinished = destination.with_added_extension("new");
        // An interrupted build may have left one.
        let _ = fs::remove_file(&unfinished);
        make(&unfinished)?;
        anyhow::Ok(fs::rename(&unfinished, destination)?)
    };
    write().with_context(|| format!("cannot write {}", destination.display()))
}

pub fn link(destination: &Path, target: &str) -> Result<()> {
    if fs::read_link(destination).is_ok_and(|current| current == Path::new(target)) {
        return Ok(());
    }
    replace(destination, |path| Ok(symlink(target, path)?))
}

/// Copies a file, and keeps the modification time of an equal one.
pub fn copy(source: &Path, destination: &Path) -> Result<()> {
    let content = fs::read(source).with_context(|| format!("cannot read {}", source.display()))?;
    if fs::read(destination).is_ok_and(|current| current == content) {
        return Ok(());
    }
    replace(destination, |path| Ok(fs::copy(source, path).map(drop)?))
}

/// Makes `destination` hold the files of `source` and no others.
pub fn mirror(source: &Path, destination: &Path) -> Result<()> {
    fs::create_dir_all(destination)?;
    let wanted = list(source)?;
    for file in &wanted {
        copy(&source.join(file), &destination.join(file))?;
    }
    for stale in list(destination)?
        .iter()
        .filter(|file| !wanted.contains(file))
    {
        fs::remove_file(destination.join(stale))?;
    }
    Ok(())
}

/// The files and links below `folder`, relative to it and sorted. A missing folder has none.
pub fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    if folder.exists() {
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let name = PathBuf::from(entry.file_name());
            if entry.file_type()?.is_dir() {
                files.extend(list(&entry.path())?.iter().map(|file| name.join(file)));
            } else {
                files.push(name);
            }
        }
    }
    files.sort();
    Ok(files)
}
