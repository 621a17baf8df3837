//! The hidden file beside each set of outputs, which says whose the set is and which files it has.
//!
//! Only a file that a manifest lists, and that has not changed since, is ever deleted.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use rocscope_session::Session;
use serde::{Deserialize, Serialize};

use super::prefix::Prefix;
use super::source::is_kept_name;
use crate::run_id::RunId;

pub const EXTENSION: &str = "manifest";

#[derive(Clone, Serialize, Deserialize)]
pub struct Owner {
    pub run: RunId,
    /// The run, the pid and perhaps the start of each process in the set.
    pub processes: Vec<(RunId, u32, u64)>,
    pub pid: u32,
    pub rank: Option<u32>,
    pub world_size: u32,
    /// The name that was asked for, without the rank: what the sets of one command have in common.
    pub family: String,
    pub session: Option<String>,
}

impl Owner {
    pub fn is_same(&self, other: &Self) -> bool {
        self.processes == other.processes
    }

    /// Whether the two may be different ranks of one parallel job.
    pub fn is_peer(&self, other: &Self) -> bool {
        let are_different_ranks = self
            .rank
            .zip(other.rank)
            .is_some_and(|(one, other)| one != other);
        are_different_ranks
            && self.world_size == other.world_size
            && self.run.launch() == other.run.launch()
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// What follows the prefix. It has a slash if the format makes a folder.
    pub name: String,
    size: u64,
    modified: (i64, i64),
}

impl Entry {
    pub fn of(prefix: &Prefix, name: &str) -> io::Result<Self> {
        let file = prefix.file(name).symlink_metadata()?;
        Ok(Self {
            name: name.into(),
            size: file.len(),
            modified: (file.mtime(), file.mtime_nsec()),
        })
    }

    fn is_intact(&self, prefix: &Prefix) -> bool {
        // In a shared folder, somebody else may have written the manifest. It must not lead out of the set.
        let is_plain = Path::new(&self.name)
            .components()
            .all(|part| matches!(part, Component::Normal(_)));
        let is_inside = is_plain && self.folders(prefix).all(|folder| !folder.is_symlink());
        is_inside && Self::of(prefix, &self.name).is_ok_and(|now| now == *self)
    }

    /// The folders of the set that it is in, innermost first.
    fn folders(&self, prefix: &Prefix) -> impl Iterator<Item = PathBuf> {
        self.name
            .rmatch_indices('/')
            .map(|(slash, _)| prefix.file(&self.name[..slash]))
    }

    pub fn remove(&self, prefix: &Prefix) -> io::Result<()> {
        fs::remove_file(prefix.file(&self.name))?;
        self.remove_empty_folders(prefix);
        Ok(())
    }

    pub fn rename(&self, from: &Prefix, to: &Prefix) -> io::Result<()> {
        self.folders(to).next().map_or(Ok(()), fs::create_dir_all)?;
        fs::rename(from.file(&self.name), to.file(&self.name))?;
        self.remove_empty_folders(from);
        Ok(())
    }

    fn remove_empty_folders(&self, prefix: &Prefix) {
        self.folders(prefix).try_for_each(fs::remove_dir).ok();
    }
}

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    pub owner: Owner,
    /// When a run last wrote the set, in nanoseconds of the real-time clock.
    pub written: u64,
    pub files: Vec<Entry>,
}

impl Manifest {
    /// The set at `prefix`, with those of its files that are still as they were written.
    pub fn read(prefix: &Prefix) -> Option<Self> {
        let path = Some(prefix.hidden(EXTENSION)).filter(|path| path.is_file())?;
        let mut manifest: Self = serde_json::from_slice(&fs::read(path).ok()?).ok()?;
        manifest.files.retain(|entry| entry.is_intact(prefix));
        Some(manifest)
    }

    pub fn write(&self, prefix: &Prefix) -> io::Result<()> {
        let draft = prefix.hidden("draft");
        fs::remove_file(&draft).ok();
        let write = || {
            io::Write::write_all(&mut File::create_new(&draft)?, &serde_json::to_vec(self)?)?;
            fs::rename(&draft, prefix.hidden(EXTENSION))
        };
        write().inspect_err(|_| drop(fs::remove_file(&draft)))
    }

    pub fn remove(&self, prefix: &Prefix) -> io::Result<()> {
        self.files
            .iter()
            .try_for_each(|entry| entry.remove(prefix))?;
        fs::remove_file(prefix.hidden(EXTENSION))
    }

    pub fn rename(&self, from: &Prefix, to: &Prefix) -> io::Result<()> {
        self.write(to)?;
        self.files
            .iter()
            .try_for_each(|entry| entry.rename(from, to))?;
        fs::remove_file(from.hidden(EXTENSION))
    }

    pub fn has_recording(&self) -> bool {
        self.files.iter().any(|entry| is_kept_name(&entry.name))
    }

    /// Whether its run was over by `time`.
    pub fn is_from_before(&self, time: u64) -> bool {
        let session = self.owner.session.as_ref();
        self.written < time
            && !session.is_some_and(|folder| Session::is_supervised(Path::new(folder)))
    }
}

/// The right to change the set at one prefix. It is a file that only one can create, because `flock`
/// does not reach other hosts on every network file system.
pub struct SetLock(PathBuf);

impl SetLock {
    /// Its holder only renames files, so one that has been there this long was left by a kill.
    const ABANDONED_AFTER: Duration = Duration::from_secs(10);

    pub fn take(prefix: &Prefix) -> io::Result<Self> {
        let path = prefix.hidden("lock");
        let (mut seen, mut since) = (None, Instant::now());
        loop {
            match File::create_new(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                result => return result.map(|_| Self(path)),
            }
            let made = path
                .symlink_metadata()
                .and_then(|lock| lock.modified())
                .ok();
            if std::mem::replace(&mut seen, made) != made {
                since = Instant::now();
            } else if since.elapsed() > Self::ABANDONED_AFTER {
                return Ok(Self(path));
            }
            thread::sleep(Duration::from_millis(5));
        }
    }
}

impl Drop for SetLock {
    fn drop(&mut self) {
        fs::remove_file(&self.0).ok();
    }
}
