//! The real HIP and ROCr runtimes that clients run on.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result, bail};

use crate::or_panic;
use crate::provision::{conda, debian};

#[derive(Debug)]
pub struct Runtime {
    /// `system`, `conda` or `debian`.
    pub name: String,
    /// The folder of `libamdhip64.so` and `libhsa-runtime64.so`.
    pub lib: PathBuf,
    /// False only under `cargo xtask hardware-check`.
    pub is_virtual: bool,
}

/// The runtimes to test on, downloaded on first use. There is at least one.
///
/// `ROCSCOPE_TEST_RUNTIMES` lists them, separated by commas. The default is the machine's ROCm,
/// else conda-forge's if there is a client for it, else Debian's.
pub fn runtimes() -> &'static [Runtime] {
    static RUNTIMES: LazyLock<Result<Vec<Runtime>>> = LazyLock::new(|| {
        let names = env::var("ROCSCOPE_TEST_RUNTIMES").unwrap_or_else(|_| default_name().into());
        names.split(',').map(provide).collect()
    });
    RUNTIMES
        .as_ref()
        .unwrap_or_else(|error| panic!("{error:#}"))
}

/// The folder that holds `hip/` and `hsa/`. conda-forge has no HIP headers, so Debian's serve it.
pub fn rocm_headers() -> &'static Path {
    static HEADERS: LazyLock<PathBuf> = LazyLock::new(|| match system_rocm() {
        Some((prefix, _)) if runtimes()[0].name == "system" => prefix.join("include"),
        _ => or_panic(debian::headers()).join("include"),
    });
    &HEADERS
}

/// A prefix with Debian's own `lib/libroctx64.so.4` and its headers.
pub fn debian_roctx() -> PathBuf {
    or_panic(debian::roctx())
}

fn default_name() -> &'static str {
    match (system_rocm(), conda::client()) {
        (Some(_), _) => "system",
        (None, Some(_)) => "conda",
        (None, None) => "debian",
    }
}

fn provide(name: &str) -> Result<Runtime> {
    let lib = match name {
        "system" => {
            system_rocm()
                .context("no ROCm with HIP headers found; set ROCM_PATH")?
                .1
        }
        "conda" => conda::runtime()?.join("lib"),
        "debian" => debian::runtime()?.join("lib"),
        _ => bail!("ROCSCOPE_TEST_RUNTIMES: `{name}` is not one of system, conda and debian"),
    };
    let is_virtual = env::var_os("ROCSCOPE_TEST_HARDWARE").is_none();
    Ok(Runtime {
        name: name.into(),
        lib,
        is_virtual,
    })
}

/// The prefix of an installed ROCm, and its library folder.
pub fn system_rocm() -> Option<(PathBuf, PathBuf)> {
    let prefixes = env::var_os("ROCM_PATH")
        .into_iter()
        .chain(["/opt/rocm".into(), "/usr".into()]);
    prefixes.map(PathBuf::from).find_map(|prefix| {
        let folders = ["lib", "lib64", &format!("lib/{}", debian::multiarch())];
        let folders = folders.map(|folder| prefix.join(folder));
        let lib = folders
            .into_iter()
            .find(|lib| lib.join("libamdhip64.so").exists())?;
        prefix
            .join("include/hip/hip_runtime.h")
            .exists()
            .then_some((prefix, lib))
    })
}
