//! Others' programs from Debian, each set unpacked into the cache with its own HIP and ROCr.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::debian::{Archive, SUITE, multiarch};
use super::{cached, older_glibc};
use crate::{Runtime, or_panic};

/// What to install.
pub struct Packages {
    /// Of the folder in the cache. Other packages need another name.
    pub name: &'static str,
    pub suite: &'static str,
    pub with_dependencies: &'static [&'static str],
    pub alone: &'static [&'static str],
}

/// One set, since llama.cpp needs rocBLAS too.
pub const LLAMA_AND_ROCBLAS: Packages = Packages {
    name: "llama-rocblas",
    suite: SUITE,
    with_dependencies: &[
        "llama.cpp-tools",
        "libggml0-backend-hip",
        "librocblas4-bench",
    ],
    alone: &[],
};

pub struct Installation {
    /// Holds the packages' `usr`.
    pub root: PathBuf,
    /// For [`Run::on`](crate::Run::on). Its folder has the libraries of all the packages.
    pub runtime: Runtime,
}

impl Packages {
    /// Downloads them on first use. Tests may call this at the same time.
    #[track_caller]
    pub fn install(&self) -> Installation {
        let root = or_panic(cached(&format!("application-{}", self.name), |root| {
            let archive = Archive::open(self.suite)?;
            archive.download_with_dependencies(self.with_dependencies)?;
            if !self.alone.is_empty() {
                archive.download(self.alone)?;
            }
            archive.extract(root)?;
            adapt_tree(root)
        }));
        let runtime = Runtime {
            name: self.name.into(),
            lib: root.join("usr/lib").join(multiarch()),
            is_virtual: true,
        };
        Installation { root, runtime }
    }
}

/// Drops the files that are named after a GPU other than gfx90a, and lets the rest load here.
fn adapt_tree(folder: &Path) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if entry.file_type()?.is_dir() {
            adapt_tree(&entry.path())?;
        } else if name.contains("gfx") && !name.contains("gfx90a") {
            fs::remove_file(entry.path())?;
        }
    }
    older_glibc::adapt_folder(folder)
}
