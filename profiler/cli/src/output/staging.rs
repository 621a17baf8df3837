//! A set of outputs is written in a hidden folder beside its place, and moved there when it is whole.

use std::ffi::OsStr;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{fs, io, process};

use tempfile::TempDir;

use super::manifest::Entry;
use super::prefix::Prefix;
use crate::procfs;

/// How the name of such a folder starts. A pid follows, which means something to whoever has this start.
static MARK: LazyLock<String> = LazyLock::new(|| {
    let mut hasher = DefaultHasher::new();
    (procfs::hostname(), fs::read_link("/proc/self/ns/pid").ok()).hash(&mut hasher);
    format!(".rocscope.partial.{:x}.", hasher.finish())
});

pub struct Staging {
    folder: TempDir,
    pub prefix: Prefix,
}

impl Staging {
    pub fn beside(wanted: &Prefix) -> io::Result<Self> {
        fs::create_dir_all(&wanted.folder)?;
        let start = format!("{}{}.", *MARK, process::id());
        let folder = tempfile::Builder::new()
            .prefix(&start)
            .tempdir_in(&wanted.folder)?;
        let prefix = Prefix {
            folder: folder.path().into(),
            name: wanted.name.clone(),
        };
        Ok(Self { folder, prefix })
    }

    pub fn files(&self) -> io::Result<Vec<Entry>> {
        let mut entries = Vec::new();
        for file in walkdir::WalkDir::new(&self.folder).sort_by_file_name() {
            let file = file?;
            if !file.file_type().is_dir() {
                let name = self.name_of(file.path());
                entries.extend(name.map(|name| Entry::of(&self.prefix, name)).transpose()?);
            }
        }
        Ok(entries)
    }

    /// Where a file that is written here is meant to be.
    pub fn destination(&self, file: &Path, wanted: &Prefix) -> PathBuf {
        self.name_of(file)
            .map_or_else(|| file.into(), |name| wanted.file(name))
    }

    fn name_of<'a>(&self, file: &'a Path) -> Option<&'a str> {
        self.prefix
            .strip(file.strip_prefix(&self.folder).ok()?.as_os_str())
    }
}

/// Whether this is the name of a folder whose `rocscope` was killed as it wrote there.
pub fn is_abandoned(name: &OsStr) -> bool {
    let pid = name
        .to_str()
        .and_then(|name| name.strip_prefix(&*MARK)?.split_once('.'));
    pid.is_some_and(|(pid, _)| !Path::new("/proc").join(pid).exists())
}
