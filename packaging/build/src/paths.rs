//! Where the source and Cargo's results are.

use std::env;
use std::path::{Path, PathBuf};

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .ancestors()
        .nth(2)
        .expect("this crate is two folders below the root")
}

pub fn target() -> PathBuf {
    path_from_variable("CARGO_TARGET_DIR").unwrap_or_else(|| repository().join("target"))
}

/// Relative values start at the repository, since tests and the driver run in different folders.
pub fn path_from_variable(name: &str) -> Option<PathBuf> {
    env::var_os(name)
        .filter(|value| !value.is_empty())
        .map(|value| repository().join(value))
}
