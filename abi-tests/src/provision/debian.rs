//! ROCm packages from Debian, unpacked into the cache. The machine's packages stay untouched.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use super::{apt, cached, older_glibc};
use crate::{Scratch, host};

pub const SUITE: &str = "forky";
/// Where ROCm 7 is. What that lacks comes from [`SUITE`].
pub const ROCM7_SUITE: &str = "experimental";
const KEYRING: &str = "/usr/share/keyrings/debian-archive-keyring.gpg";
const DEVELOPMENT_PACKAGES: [&str; 2] = ["libamdhip64-dev", "libhsa-runtime-dev"];

/// `ROCSCOPE_DEBIAN_MIRROR`, or else the archive that this machine takes Debian from.
pub fn mirror() -> Result<String> {
    if let Ok(mirror) = env::var("ROCSCOPE_DEBIAN_MIRROR") {
        return Ok(mirror);
    }
    let known_mirror = || {
        let mut command = Command::new("apt-get");
        command.args([
            "indextargets",
            "--format=$(REPO_URI)",
            "Origin: Debian",
            "Label: Debian",
        ]);
        host::output(&mut command)
            .ok()?
            .lines()
            .next()
            .map(String::from)
    };
    if known_mirror().is_none() {
        apt::update();
    }
    known_mirror().context("apt knows no Debian archive here; name one in ROCSCOPE_DEBIAN_MIRROR")
}

pub fn multiarch() -> String {
    format!("{}-linux-gnu", env::consts::ARCH)
}

/// A prefix with HIP, ROCr and all they need but glibc.
pub(crate) fn runtime() -> Result<PathBuf> {
    cached("debian-runtime", |prefix| {
        let archive = Archive::open(SUITE)?;
        archive.download_with_dependencies(&["?name(^libamdhip64-[0-9]+$) ?not(?virtual)"])?;
        archive.download(&DEVELOPMENT_PACKAGES)?;
        archive.unpack(prefix)?;
        require_every_symbol(&prefix.join("lib"))
    })
}

/// A prefix with ROCm 7's HIP, ROCr and aqlprofile, their headers, and all they need but glibc.
pub fn rocm7() -> Result<PathBuf> {
    cached("debian-rocm7", |prefix| {
        let archive = Archive::open(ROCM7_SUITE)?;
        archive.download_with_dependencies(&["libamdhip64-7", "libhsa-amd-aqlprofile64-1"])?;
        archive.download(&DEVELOPMENT_PACKAGES)?;
        archive.unpack(prefix)?;
        require_every_symbol(&prefix.join("lib"))
    })
}

pub(crate) fn headers() -> Result<PathBuf> {
    cached("debian-headers", |prefix| {
        unpack_alone(&DEVELOPMENT_PACKAGES, prefix)
    })
}

pub(crate) fn roctx() -> Result<PathBuf> {
    cached("debian-roctx", |prefix| {
        unpack_alone(&["libroctx64-4", "libroctx-dev"], prefix)
    })
}

fn unpack_alone(packages: &[&str], prefix: &Path) -> Result<()> {
    let archive = Archive::open(SUITE)?;
    archive.download(packages)?;
    archive.unpack(prefix)
}

/// An apt state of our own, in which nothing is installed. apt checks Debian's signatures as usual.
pub(super) struct Archive(Scratch);

impl Archive {
    /// Takes packages from `suite` where it has them, and else from [`SUITE`].
    pub(super) fn open(suite: &str) -> Result<Self> {
        apt::install(&["debian-archive-keyring"])?;
        let state = Scratch::new();
        for folder in ["lists/partial", "archives/partial", "empty"] {
            fs::create_dir_all(state.join(folder))?;
        }
        fs::write(state.join("status"), "")?;
        let mirror = mirror()?;
        let sources = BTreeSet::from([SUITE, suite]).into_iter().map(|suite| {
            format!("deb [signed-by={KEYRING} target=Packages] {mirror} {suite} main\n")
        });
        fs::write(state.join("sources.list"), sources.collect::<String>())?;
        let folder = state.display();
        // The machine's hooks would act on its own apt state, or need root.
        let settings = format!(
            r#"Dir::State::lists "{folder}/lists";
            Dir::State::status "{folder}/status";
            Dir::Cache "{folder}";
            Dir::Etc::sourcelist "{folder}/sources.list";
            Dir::Etc::sourceparts "{folder}/empty";
            Dir::Etc::preferencesparts "{folder}/empty";
            Acquire::Retries "3";
            APT::Default-Release "{suite}";
            #clear APT::Update::Post-Invoke;
            #clear APT::Update::Post-Invoke-Success;
            "#
        );
        fs::write(state.join("apt.conf"), settings)?;
        let archive = Self(state);
        archive.apt_get(&["update", "--error-on=any"], &[])?;
        Ok(archive)
    }

    pub(super) fn download(&self, packages: &[&str]) -> Result<()> {
        self.apt_get(&["download"], packages)
    }

    pub(super) fn download_with_dependencies(&self, packages: &[&str]) -> Result<()> {
        self.apt_get(
            &[
                "install",
                "--yes",
                "--download-only",
                "--no-install-recommends",
            ],
            packages,
        )
    }

    fn apt_get(&self, action: &[&str], packages: &[&str]) -> Result<()> {
        let mut command = Command::new("apt-get");
        command
            .current_dir(self.0.join("archives"))
            .arg("-c")
            .arg(self.0.join("apt.conf"));
        host::output(command.args(action).args(packages)).map(drop)
    }

    /// Puts the files of all that was downloaded, but glibc, under `root`.
    pub(super) fn extract(self, root: &Path) -> Result<()> {
        for entry in fs::read_dir(self.0.join("archives"))? {
            let name = entry?.file_name().to_string_lossy().into_owned();
            if name.ends_with(".deb") && !name.starts_with("libc6_") && !name.starts_with("libc-") {
                let package = self.0.join("archives").join(name);
                host::output(
                    Command::new("dpkg-deb")
                        .arg("--extract")
                        .arg(package)
                        .arg(root),
                )?;
            }
        }
        Ok(())
    }

    /// Fills `prefix/lib` and `prefix/include` from what was downloaded.
    fn unpack(self, prefix: &Path) -> Result<()> {
        let root = prefix.join("root");
        self.extract(&root)?;
        fs::rename(root.join("usr/lib").join(multiarch()), prefix.join("lib"))?;
        fs::rename(root.join("usr/include"), prefix.join("include"))?;
        fs::remove_dir_all(root)?;
        older_glibc::adapt_folder(&prefix.join("lib"))
    }
}

/// Fails here, and not in some test, if Debian has come to need what this machine's glibc lacks.
fn require_every_symbol(lib: &Path) -> Result<()> {
    let mut command = Command::new("ldd");
    command
        .env("LD_LIBRARY_PATH", lib)
        .arg("--function-relocs")
        .arg(lib.join("libamdhip64.so"));
    let report = host::output(&mut command)?;
    let is_complete = !report.contains("not found") && !report.contains("undefined symbol");
    ensure!(
        is_complete,
        "Debian's runtime cannot run on this machine's glibc:\n{report}"
    );
    Ok(())
}
