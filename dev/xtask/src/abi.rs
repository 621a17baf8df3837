//! `cargo xtask abi`: compares each public library with its committed `abidw` baseline.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use rocscope_abi_tests::provision::apt;
use rocscope_abi_tests::{host, repository};
use rocscope_build::files;
use rocscope_build::workspace::{ProductKind, Workspace};

use crate::build::{Profile, build_all};

/// A removed or changed symbol, version or SONAME fails. An added symbol doesn't.
pub fn abi(profile: Profile, update: bool) -> Result<()> {
    apt::install(&["abigail-tools"])?;
    let prefix = build_all(profile)?;
    let baselines = repository().join("packaging/abi");
    let mut unmatched = files::list(&baselines)?;
    for product in Workspace::load()?.products {
        let ProductKind::Library(library) = &product.kind else {
            continue;
        };
        if library.directory.is_some() {
            continue;
        }
        let name = format!("{}.abi", library.soname);
        let baseline = baselines.join(&name);
        unmatched.retain(|file| *file != name);
        if update {
            let mut abidw = Command::new("abidw");
            abidw.args(["--no-corpus-path", "--no-architecture", "--no-elf-needed"]);
            abidw.arg(library.path(&prefix)).arg("--out-file");
            files::replace(&baseline, |path| host::run(abidw.arg(path)))?;
        }
        let mut abidiff = Command::new("abidiff");
        abidiff
            .args(["--no-added-syms", "--no-architecture"])
            .args([baseline, library.path(&prefix)]);
        host::output(&mut abidiff).with_context(|| {
            format!(
                "{} differs from its baseline, which `--update` rewrites",
                library.soname
            )
        })?;
        eprintln!("  Compatible {}", library.soname);
    }
    ensure!(
        unmatched.is_empty(),
        "no library was built for the baselines {unmatched:?}"
    );
    Ok(())
}
