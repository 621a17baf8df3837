//! A CPU build of PyTorch, with an interpreter of its own. PyPI's brings gigabytes of CUDA.

use super::applications::Packages;
use super::conda;
use crate::{Run, or_panic};

const VERSION: &str = "2.13.0";

const DEBIAN: Packages = Packages {
    name: "pytorch",
    suite: super::debian::SUITE,
    with_dependencies: &["python3-torch", "libopenblas0-pthread"],
    alone: &[],
};

/// Adds the interpreter to the arguments of `run`: conda-forge's if there is a client for it, else Debian's.
pub fn with_interpreter(run: Run) -> Run {
    if conda::client().is_some() {
        let packages = [
            format!("pytorch={VERSION}=cpu_generic*"),
            "python=3.12".into(),
        ];
        let prefix = conda::environment(&format!("conda-pytorch-{VERSION}"), &packages);
        return run.arg(or_panic(prefix).join("bin/python"));
    }
    let installed = DEBIAN.install();
    let (lib, python) = (
        installed.runtime.lib,
        installed.root.join("usr/bin/python3"),
    );
    let folders = [lib.join("openblas-pthread"), lib];
    let run = folders.into_iter().fold(run, Run::library_path);
    run.arg(python)
}
