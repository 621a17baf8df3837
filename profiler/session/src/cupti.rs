//! Where a traced process looks for NVIDIA's libcupti, and so where `rocscope doctor` does.

use std::path::{Path, PathBuf};

/// Seen from libcudart: in CUDA 13's wheels and conda, in CUDA 12's wheels, and in the toolkit.
const BESIDE_RUNTIME: [&str; 4] = [
    "",
    "../../cuda_cupti/lib",
    "../extras/CUPTI/lib64",
    "../../../extras/CUPTI/lib64",
];
/// The first is the loader's search path.
const ELSEWHERE: [&str; 3] = [
    "",
    "/usr/local/cuda/lib64",
    "/usr/local/cuda/extras/CUPTI/lib64",
];

/// What to give the loader, the best first. `runtime` is the program's libcudart, if it has one.
pub fn cupti_places(runtime: Option<&Path>) -> Vec<PathBuf> {
    let runtime = runtime.and_then(|path| {
        let version = path.file_name()?.to_str()?.strip_prefix("libcudart.so.")?;
        Some((path.parent()?, version.split('.').next()?))
    });
    let elsewhere =
        |major| ELSEWHERE.map(|folder| Path::new(folder).join(format!("libcupti.so.{major}")));
    match runtime {
        Some((folder, major)) => (BESIDE_RUNTIME.iter())
            .map(|below| folder.join(below).join(format!("libcupti.so.{major}")))
            .chain(elsewhere(major))
            .collect(),
        None => [elsewhere("13"), elsewhere("12")].concat(),
    }
}
