//! Where things are.

use std::fs;
use std::path::{Path, PathBuf};

use rocscope_build::{path_from_variable, repository, target};

/// Holds what was downloaded. Several checkouts may share it through `ROCSCOPE_CACHE`.
pub fn cache() -> PathBuf {
    path_from_variable("ROCSCOPE_CACHE").unwrap_or_else(|| target().join("cache"))
}

/// The prefix built from this checkout, which supplies the virtual GPU whatever is under test.
pub fn built_prefix() -> PathBuf {
    path_from_variable("ROCSCOPE_BUILT_PREFIX").unwrap_or_else(|| target().join("prefix-dev"))
}

/// The prefix under test: `ROCSCOPE_TEST_PREFIX`, or else the built one.
pub fn prefix() -> PathBuf {
    path_from_variable("ROCSCOPE_TEST_PREFIX").unwrap_or_else(built_prefix)
}

/// A file in `lib/` of the prefix under test, such as `libroctx64.so.4`.
pub fn library(name: &str) -> PathBuf {
    built(prefix().join("lib").join(name))
}

/// The library to preload in place of AMD's kernel driver.
pub fn virtual_gpu() -> PathBuf {
    built(built_prefix().join("lib/rocscope/librocscope-vgpu.so"))
}

fn built(path: PathBuf) -> PathBuf {
    assert!(
        path.exists(),
        "{} is missing; `cargo xtask test` builds it",
        path.display()
    );
    path
}

/// A path relative to `abi-tests/tests/`. An absolute one stays as it is.
pub fn source(path: impl AsRef<Path>) -> PathBuf {
    repository().join("abi-tests/tests").join(path)
}

/// The names of the test folders, sorted.
pub fn areas() -> Vec<String> {
    let mut areas: Vec<_> = (fs::read_dir(source("")).into_iter().flatten().flatten())
        .filter(|entry| entry.path().join("main.rs").exists())
        .map(|entry| entry.file_name().to_string_lossy().into_owned())
        .collect();
    areas.sort();
    areas
}
