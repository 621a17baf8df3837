//! Finds the recordings, sessions and backups under the paths that a command is given.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rocscope_format::EXTENSION;
use rocscope_session::CONTROL_FILE;
use walkdir::WalkDir;

use crate::session::{Backup, has_session_name};

/// Deep enough for `DIR/pass_1/HOST/PID`, and not so deep that a search of a home folder takes long.
const FOLDER_DEPTH: usize = 4;

#[derive(Default)]
pub struct Found {
    /// Other tools' traces are among them.
    pub recordings: Vec<PathBuf>,
    pub sessions: Vec<PathBuf>,
    /// Those whose session is out of reach.
    pub backups: Vec<Backup>,
}

impl Found {
    pub fn under(path: &Path) -> Result<Self> {
        let mut found = Self::default();
        found
            .search(path)
            .with_context(|| format!("cannot read {}", path.display()))?;
        Ok(found)
    }

    pub fn is_empty(&self) -> bool {
        self.recordings.is_empty() && self.sessions.is_empty() && self.backups.is_empty()
    }

    /// What several paths lead to is kept once.
    pub fn add(&mut self, other: Self) {
        self.recordings.extend(other.recordings);
        self.sessions.extend(other.sessions);
        self.backups.extend(other.backups);
        for list in [&mut self.recordings, &mut self.sessions] {
            list.sort();
            list.dedup();
        }
        self.backups
            .sort_by(|one, other| one.folder.cmp(&other.folder));
        self.backups
            .dedup_by(|one, other| one.folder == other.folder);
    }

    fn search(&mut self, root: &Path) -> Result<()> {
        if !root.metadata()?.is_dir() {
            self.recordings.push(root.into());
            return Ok(());
        }
        if has_session_name(&root.canonicalize()?) {
            return self.add_session(root);
        }
        root.read_dir()?;
        let mut traces = Vec::new();
        let mut walk = WalkDir::new(root)
            .follow_links(true)
            .min_depth(1)
            .max_depth(FOLDER_DEPTH + 1)
            .into_iter();
        while let Some(entry) = walk.next() {
            // Other people's folders are no reason to give up.
            let Ok(entry) = entry else { continue };
            if !entry.file_type().is_dir() {
                let name = entry.file_name().as_encoded_bytes();
                if name.ends_with(b".pt.trace.json") || name.ends_with(b".json.gz") {
                    traces.push(entry.path().to_owned());
                }
                let is_recording = entry.path().extension().is_some_and(|it| it == EXTENSION);
                self.recordings
                    .extend(is_recording.then(|| entry.into_path()));
            } else if entry.file_name().as_encoded_bytes().starts_with(b".") {
                walk.skip_current_dir();
                if has_session_name(entry.path()) {
                    self.add_session(entry.path()).ok();
                }
            }
        }
        // PyTorch's traces beside recordings are likely to be of the same processes.
        if self.is_empty() {
            traces.sort();
            self.recordings = traces;
        }
        Ok(())
    }

    fn add_session(&mut self, folder: &Path) -> Result<()> {
        let folder = folder.canonicalize()?;
        folder.read_dir()?;
        match Backup::open(&folder)
            .ok()
            .filter(|_| !folder.join(CONTROL_FILE).exists())
        {
            None => self.sessions.push(folder),
            Some(backup) => match backup.session() {
                Some(session) => self.sessions.push(session.into()),
                None => self.backups.push(backup),
            },
        }
        Ok(())
    }
}
