//! Debian packages, built offline from Debian's own crates.

use std::fs;
use std::path::Path;

use anyhow::Result;
use rocscope_abi_tests::repository;

use super::chroot::Chroot;
use super::{Example, archives};

const PREPARE: &str = "
    tar --extract --file rocscope-*.tar.gz --directory /usr/src
    rm rocscope-*.tar.gz
    apt-get update --quiet
    apt-get build-dep --yes --quiet --no-install-recommends /usr/src/rocscope-*/
    apt-get install --yes --quiet --no-install-recommends lintian
";

const BUILD: &str = "
    cd /usr/src/rocscope-*/
    dpkg-buildpackage --no-sign
    cd ..
    cp ./*rocscope*_* /packages
    lintian --allow-root --fail-on error ./*.changes
";

/// Only here can the standard library for another processor be had without rustup.
const CROSS_COMPILE: &str = "
    dpkg --add-architecture arm64
    apt-get update --quiet
    apt-get install --yes --quiet --no-install-recommends gcc-aarch64-linux-gnu libc6-dev:arm64 \
        libgcc-s1:arm64 libsqlite3-dev:arm64 libstd-rust-dev:arm64
    cd /usr/src/rocscope-*/
    export CARGO_HOME=$PWD/debian/cargo-home
    cargo build --package rocscope-build
    export CARGO_BUILD_TARGET=aarch64-unknown-linux-gnu CC=aarch64-linux-gnu-gcc
    export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=$CC
    export PKG_CONFIG_ALLOW_CROSS=1 PKG_CONFIG_LIBDIR=/usr/lib/aarch64-linux-gnu/pkgconfig
    target/debug/rocscope-build --dev target/prefix-dev
    readelf --file-header target/prefix-dev/bin/rocscope | grep AArch64
";

pub(super) fn package(folder: &Path, example: Option<&Example>) -> Result<()> {
    archives::source(folder)?;
    let builder = Chroot::new(folder)?;
    builder.run(PREPARE)?;
    builder.run_offline(BUILD)?;
    let Some(example) = example else {
        return Ok(());
    };

    builder.run(CROSS_COMPILE)?;
    drop(builder);

    let scripts = ["replace-debians.sh", "trace-example.sh"];
    let scripts = scripts.map(|name| (repository().join("packaging").join(name), name));
    let helpers = [&scripts[..], &[(example.0.clone(), "pipeline")]].concat();
    for (source, name) in &helpers {
        fs::copy(source, folder.join(name))?;
    }
    Chroot::new(folder)?.run("./replace-debians.sh")?;
    helpers
        .iter()
        .try_for_each(|(_, name)| Ok(fs::remove_file(folder.join(name))?))
}
