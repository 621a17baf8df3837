//! Compiles C, C++ and HIP clients and runs them against an installed prefix, ours or another.
//!
//! ```no_run
//! use rocscope_abi_tests::{Client, Run, runtimes};
//!
//! let tool = Client::library("area/tool.c").link("rocprofiler-sdk").build();
//! let program = Client::program("area/program.hip").link("roctx64").build();
//! for runtime in runtimes() {
//!     let output = Run::new(&program).on(runtime).tool(&tool).arg("graph").succeed();
//!     assert_eq!(output.stdout, "3 dispatches\n");
//! }
//! ```
//!
//! Functions at this level panic when they fail, as suits a test. Each folder under `tests/` is an
//! area, and may list Debian packages in `apt.txt` and Python packages in `requirements.txt`.

mod client;
mod llama;
mod nvidia;
mod paths;
mod process;
pub mod provision;
mod register_adapter;
mod run;
mod runtime;
mod scratch;

pub use client::Client;
pub use llama::Llama;
pub use nvidia::Cuda;
pub use paths::{areas, built_prefix, cache, library, prefix, source, virtual_gpu};
pub use process::{Output, Process};
pub use register_adapter::register_adapter;
pub use rocscope_build::{files, host, repository, target};
pub use run::Run;
pub use runtime::{
    AQLPROFILE_TESTS, RUNTIMES_VARIABLE, Runtime, aqlprofile_runtimes, debian_roctx,
    has_aqlprofile, hip_major, rocm_headers, runtime_groups, runtimes, system_rocm,
};
pub use scratch::Scratch;

/// The interpreter of a virtual environment that holds every area's `requirements.txt`.
pub fn python() -> std::path::PathBuf {
    let lists: Vec<_> = areas()
        .iter()
        .map(|area| source(area).join("requirements.txt"))
        .collect();
    or_panic(provision::python::environment("python", &lists)).join("bin/python")
}

/// A file or folder among the packages of [`python`]'s environment, such as `triton/_C`.
pub fn python_package(path: &str) -> std::path::PathBuf {
    let script = "import sysconfig; print(sysconfig.get_path('platlib'), end='')";
    let packages = Run::new(python()).args(["-c", script]).succeed().stdout;
    std::path::Path::new(&packages).join(path)
}

#[track_caller]
fn or_panic<T>(result: anyhow::Result<T>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error:#}"),
    }
}
