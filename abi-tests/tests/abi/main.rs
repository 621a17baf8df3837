//! The libraries, the installed headers and the Rust types against the tables in `abi-tests/facts/`.

mod cxx;
mod documentation;
mod facts;
mod headers;
mod layouts;
mod libraries;
mod rust_types;

use std::fs;
use std::path::{Path, PathBuf};

/// Every file under `folder`, without symbolic links, sorted.
fn files_under(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let kind = entry.file_type().unwrap();
        if kind.is_dir() {
            files.extend(files_under(&entry.path()));
        } else if kind.is_file() {
            files.push(entry.path());
        }
    }
    files.sort();
    files
}
