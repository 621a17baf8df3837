//! Chooses where a session's recordings live while the program runs.

use std::fs::{self, Permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{env, io};

use rocscope_format::EXTENSION;

use crate::say;
use crate::sys::file_system;

pub const PRIVATE: u32 = 0o700;

/// How the name of every session's folder begins.
pub const PREFIX: &str = ".rocscope-";

/// Local file systems that overwrite in place, so that a write to a mapped, allocated page cannot fail:
/// ext4, XFS, tmpfs, ramfs, overlayfs and F2FS.
const SAFE: [u32; 6] = [
    0xef53,
    0x5846_5342,
    0x0102_1994,
    0x8584_58f6,
    0x794c_7630,
    0xf2f5_2010,
];
/// Local ones that need new blocks for that, and so fault when they are full: Btrfs, ZFS and bcachefs.
const COPY_ON_WRITE: [u32; 3] = [0x9123_683e, 0x2fc1_2fc1, 0xca45_1a4e];

/// The folders in which a session may be made, best first. `output` is preferred to the temporary
/// folders, which may be small, in memory, or cleared when a job is killed.
pub fn places(output: Option<&Path>) -> Vec<PathBuf> {
    let is_in =
        |kinds: &[u32], path: &Path| file_system(path).is_some_and(|kind| kinds.contains(&kind));
    let chosen = env::var_os("ROCPROF_TMPDIR")
        .filter(|path| !path.is_empty())
        .map(PathBuf::from)
        .filter(|path| {
            let usable = fs::create_dir_all(path).is_ok()
                && (is_in(&SAFE, path) || is_in(&COPY_ON_WRITE, path));
            if !usable {
                say!(
                    "ROCPROF_TMPDIR is ignored: {} is not a folder on a local file system",
                    path.display()
                );
            }
            usable
        });
    let temporary = env::var_os("TMPDIR")
        .map(PathBuf::from)
        .into_iter()
        .chain(["/var/tmp", "/tmp", "/dev/shm"].map(PathBuf::from));
    let others: Vec<_> = output
        .map(Path::to_owned)
        .into_iter()
        .chain(temporary)
        .collect();
    let of_kind = |kinds: &'static [u32]| {
        others
            .iter()
            .filter(move |path| is_in(kinds, path))
            .cloned()
    };
    // Sandboxes show file systems that we do not know, and memory is the safest guess there.
    chosen
        .into_iter()
        .chain(of_kind(&SAFE))
        .chain(of_kind(&COPY_ON_WRITE))
        .chain(["/dev/shm".into()])
        .collect()
}

/// Makes a folder with a new name, which only its owner can enter.
pub fn create_in(place: &Path) -> io::Result<PathBuf> {
    let name = format!("{PREFIX}{}-", std::process::id());
    let mut builder = tempfile::Builder::new();
    builder
        .prefix(&name)
        .permissions(Permissions::from_mode(PRIVATE));
    Ok(builder.tempdir_in(place.canonicalize()?)?.keep())
}

pub fn has_session_name(folder: &Path) -> bool {
    folder
        .file_name()
        .is_some_and(|name| name.as_bytes().starts_with(PREFIX.as_bytes()))
}

pub fn recordings_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let mut paths = entries.collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|it| it == EXTENSION));
    Ok(paths)
}
