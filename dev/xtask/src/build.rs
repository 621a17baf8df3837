//! The build as a developer runs it: with its dependencies installed, into the harness's prefix.

use std::env;
use std::path::PathBuf;

use anyhow::Result;
use rocscope_abi_tests::provision::apt;
pub use rocscope_build::Profile;
use rocscope_build::{build, host};

/// Installs the compilers and C libraries that the crates and the clients need.
pub fn install_dependencies() -> Result<()> {
    let mut packages = vec!["binutils", "g++", "libsqlite3-dev"];
    packages.extend(host::find("pkg-config").is_none().then_some("pkgconf"));
    apt::install(&packages)
}

/// Builds everything into the profile's usual prefix, which the harness then uses, and returns it.
pub fn build_all(profile: Profile) -> Result<PathBuf> {
    install_dependencies()?;
    let prefix = profile.prefix();
    build(profile, &[], &prefix)?;
    // SAFETY: the driver has no other thread until it runs a client.
    unsafe { env::set_var("ROCSCOPE_BUILT_PREFIX", &prefix) };
    Ok(prefix)
}
