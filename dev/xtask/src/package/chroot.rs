//! A throwaway Debian system.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use rocscope_abi_tests::provision::{apt, cached, debian};
use rocscope_abi_tests::{host, target};

/// The mounts exist only in the namespace of one command, so removing the root can't reach them.
const ENTER: &str = r#"
    for system in dev proc sys; do mount --rbind "/$system" "$1/$system"; done
    mkdir -p "$1/packages"
    mount --bind "$2" "$1/packages"
    exec chroot "$1" env -i -C /packages PATH=/usr/sbin:/usr/bin HOME=/root LANG=C.UTF-8 \
        DEBIAN_FRONTEND=noninteractive bash -ec "$3"
"#;

/// The chroot uses the machine's mirror, so it must reach it on the machine's terms.
const MIRROR_SETTINGS: [&str; 4] = [
    "Acquire::http",
    "Acquire::https",
    "Acquire::Check-Date",
    "Acquire::Check-Valid-Until",
];

pub struct Chroot {
    root: PathBuf,
    /// The folder of the machine in which commands start.
    shared: PathBuf,
}

impl Chroot {
    pub fn new(shared: &Path) -> Result<Self> {
        apt::install(&["debian-archive-keyring", "debootstrap"])?;
        let pristine = cached("debian-chroot", |folder| {
            let mut debootstrap = host::as_root("debootstrap");
            debootstrap.args(["--variant=minbase", "--force-check-gpg", debian::SUITE]);
            // An older debootstrap doesn't know the suite, but its script for sid fits.
            host::output(
                debootstrap
                    .arg(folder.join("root"))
                    .args([&debian::mirror()?, "sid"]),
            )
            .map(drop)
        })?;
        let chroot = Self {
            root: target().join("chroot"),
            shared: shared.into(),
        };
        chroot.remove()?;
        host::run(
            host::as_root("cp")
                .arg("--archive")
                .arg(pristine.join("root"))
                .arg(&chroot.root),
        )?;
        host::run(
            host::as_root("cp")
                .args(["/etc/hosts", "/etc/resolv.conf"])
                .arg(chroot.root.join("etc")),
        )?;
        let settings = host::output(Command::new("apt-config").arg("dump").args(MIRROR_SETTINGS))?;
        let settings = settings.replace('\'', r"'\''");
        chroot.run(&format!(
            "printf %s '{settings}' > /etc/apt/apt.conf.d/99host"
        ))?;
        // Nothing here has to survive a crash.
        chroot.run("echo force-unsafe-io > /etc/dpkg/dpkg.cfg.d/unsafe-io")?;
        Ok(chroot)
    }

    pub fn run(&self, script: &str) -> Result<()> {
        self.enter(&["--mount"], script)
    }

    pub fn run_offline(&self, script: &str) -> Result<()> {
        self.enter(&["--mount", "--net"], script)
    }

    fn enter(&self, namespaces: &[&str], script: &str) -> Result<()> {
        let mut unshare = host::as_root("unshare");
        unshare.args(namespaces).args(["sh", "-ec", ENTER, "sh"]);
        host::run(unshare.args([&self.root, &self.shared]).arg(script))
    }

    fn remove(&self) -> Result<()> {
        host::run(
            host::as_root("rm")
                .args(["-rf", "--one-file-system"])
                .arg(&self.root),
        )
    }
}

impl Drop for Chroot {
    fn drop(&mut self) {
        let _ = self.remove();
    }
}
