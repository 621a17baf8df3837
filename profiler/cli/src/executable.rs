//! What a program's file says about whether it can be traced.

use std::collections::BTreeSet;
use std::env;
use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use object::read::elf::{FileHeader, ProgramHeader};
use object::{Endianness, ReadCache, elf};

use crate::sys;

/// Finds a program as the shell does.
pub fn locate(name: &Path) -> Result<PathBuf> {
    let folders = env::var_os("PATH")
        .filter(|_| name.components().count() == 1)
        .unwrap_or_default();
    let mut candidates = env::split_paths(&folders)
        .map(|folder| folder.join(name))
        .chain([name.to_owned()]);
    candidates
        .find(|path| path.is_file())
        .with_context(|| format!("cannot find {}", name.display()))
}

/// Why the loader adds no library to a program.
#[derive(Clone, Copy)]
pub enum Obstacle {
    Privileged,
    Static,
}

impl Obstacle {
    pub fn explain(self) -> &'static str {
        match self {
            Self::Privileged => {
                "it is setuid or setgid, so it loads no tools: trace a copy without those bits"
            }
            Self::Static => {
                "it is statically linked, so no library can be added to it: link it dynamically"
            }
        }
    }
}

pub fn why_untraceable(path: &Path) -> Option<Obstacle> {
    let (file, (user, group)) = (path.metadata().ok()?, sys::own_ids());
    if file.mode() & libc::S_ISUID != 0 && file.uid() != user
        || file.mode() & libc::S_ISGID != 0 && file.gid() != group
    {
        return Some(Obstacle::Privileged);
    }
    let data = &ReadCache::new(File::open(path).ok()?);
    let header = elf::FileHeader64::<Endianness>::parse(data).ok()?;
    let endian = header.endian().ok()?;
    let mut segments = header.program_headers(endian, data).ok()?.iter();
    let has_loader = segments.any(|segment| segment.p_type(endian) == elf::PT_INTERP);
    (!has_loader).then_some(Obstacle::Static)
}

/// The names of the libraries that the loader would give a program, found or not.
pub fn libraries(program: &Path) -> BTreeSet<PathBuf> {
    let listing = Command::new("ldd")
        .arg(program)
        .env_remove("LD_PRELOAD")
        .output();
    let listing = listing.map(|it| it.stdout).unwrap_or_default();
    let listing = String::from_utf8_lossy(&listing);
    let names = listing
        .lines()
        .filter_map(|line| line.split_whitespace().next());
    names.map(PathBuf::from).collect()
}

pub fn has_library(files: &BTreeSet<PathBuf>, stem: &str) -> bool {
    let mut names = files.iter().filter_map(|file| file.file_name());
    names.any(|name| name.as_encoded_bytes().starts_with(stem.as_bytes()))
}
