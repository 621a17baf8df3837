//! A CPU build of PyTorch, with an interpreter of its own. PyPI's brings gigabytes of CUDA.

use std::time::Duration;

use super::applications::{Installation, Packages};
use super::conda;
use crate::{Client, Run, or_panic, repository};

const VERSION: &str = "2.13.0";

const DEBIAN: Packages = Packages {
    name: "pytorch",
    suite: super::debian::SUITE,
    with_dependencies: &["python3-torch", "libopenblas0-pthread"],
    alone: &[],
};

/// Adds the interpreter to the arguments of `run`: conda-forge's if there is a client for it, else Debian's.
pub fn with_interpreter(run: Run) -> Run {
    // Importing it takes seconds in each process, even on an idle machine.
    let run = run.timeout(Duration::from_secs(600));
    if conda::client().is_some() {
        let packages = [
            format!("pytorch={VERSION}=cpu_generic*"),
            "python=3.12".into(),
        ];
        let prefix = conda::environment(&format!("conda-pytorch-{VERSION}"), &packages);
        return run.arg(or_panic(prefix).join("bin/python"));
    }
    let Installation { root, runtime } = DEBIAN.install();
    let blas = runtime.lib.join("openblas-pthread");
    let folders = [blas, runtime.lib, root.join("usr/lib")];
    let strlcpy = Client::library(repository().join("abi-tests/src/provision/strlcpy.c"));
    (folders.into_iter().fold(run, Run::library_path))
        // Unpacked packages have no bytecode yet.
        .env_remove("PYTHONDONTWRITEBYTECODE")
        .preload(strlcpy.build())
        .arg(root.join("usr/bin/python3"))
}
