//! The start that the names of one set of outputs share.

use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Prefix {
    pub folder: PathBuf,
    /// Empty if the prefix ends in a slash.
    pub name: OsString,
}

impl Prefix {
    pub fn new(path: &Path) -> Self {
        let bytes = path.as_os_str().as_bytes();
        let (folder, name) = match bytes.iter().rposition(|&byte| byte == b'/') {
            Some(slash) => bytes.split_at(slash + 1),
            None => (&b"."[..], bytes),
        };
        Self {
            folder: OsStr::from_bytes(folder).into(),
            name: OsStr::from_bytes(name).into(),
        }
    }

    pub fn path(&self) -> PathBuf {
        self.folder.join(&self.name)
    }

    /// `<prefix>_<suffix>`.
    pub fn with(&self, suffix: impl Display) -> Self {
        let mut longer = self.clone();
        longer.name.push(format!("_{suffix}"));
        longer
    }

    pub fn file(&self, name: impl Display) -> PathBuf {
        self.with(name).path()
    }

    /// What [`Self::file`] was given, if it made this name.
    pub fn strip<'a>(&self, file_name: &'a OsStr) -> Option<&'a str> {
        let rest = file_name.as_bytes().strip_prefix(self.name.as_bytes())?;
        str::from_utf8(rest.strip_prefix(b"_")?).ok()
    }

    /// `.<prefix>.<extension>`.
    pub fn hidden(&self, extension: &str) -> PathBuf {
        let parts = [OsStr::new(""), &self.name, OsStr::new(extension)];
        self.folder.join(parts.join(OsStr::new(".")))
    }

    /// The prefix of which [`Self::hidden`] made this name.
    pub fn of_hidden(folder: &Path, file_name: &OsStr, extension: &str) -> Option<Self> {
        let name = file_name.as_bytes().strip_prefix(b".")?;
        let name = name
            .strip_suffix(extension.as_bytes())?
            .strip_suffix(b".")?;
        Some(Self {
            folder: folder.into(),
            name: OsStr::from_bytes(name).into(),
        })
    }
}

/// A path as messages show it.
pub fn shortest(path: &Path) -> impl Display {
    let here = std::env::current_dir().unwrap_or_default();
    let relative = path.strip_prefix(here).or_else(|_| path.strip_prefix("."));
    relative.unwrap_or(path).display()
}
