//! A session that is not in the output folder has a backup there, under the same name.
//!
//! It leads `rocscope convert` to the session. And it gets copies of the recordings while the job runs,
//! for when a scheduler kills the job and wipes the node's temporary folder.

use std::collections::HashMap;
use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

use anyhow::Result;
use rocscope_format::{Mirror, OpenError};
use rocscope_session::{CONTROL_FILE, Session};
use rocscope_sync::clock::boottime_ns;

use super::description::Description;
use super::folder::{PRIVATE, recordings_in};
use crate::{procfs, say};

const INTERVAL: Duration = Duration::from_secs(2);
/// Rewritten after every round of copying.
const HEARTBEAT: &str = "updated";
/// After this long without a round, a job on another host is taken for dead.
const SILENCE: Duration = Duration::from_secs(300);

pub fn create(folder: &Path, description: &Description) -> io::Result<()> {
    DirBuilder::new().mode(PRIVATE).create(folder)?;
    description.save(folder)
}

/// Copies what is new until `stop` says so.
pub fn keep_up(session: &Session, folder: &Path, stop: &Receiver<()>) {
    let mut mirrors = HashMap::new();
    while stop.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
        if let Err(error) = update(session, folder, &mut mirrors) {
            say!(
                "the recordings are no longer copied to {} while the job runs: {error}",
                folder.display()
            );
            // The outputs may need the room.
            for copy in recordings_in(folder).unwrap_or_default() {
                fs::remove_file(copy).ok();
            }
            return;
        }
    }
}

/// A recording's mirror is `None` once its copy is complete.
fn update(
    session: &Session,
    folder: &Path,
    mirrors: &mut HashMap<PathBuf, Option<Mirror>>,
) -> Result<(), OpenError> {
    for recording in session.recordings()? {
        let has_ended = session.seal_if_ended(&recording)?;
        let mut mirror = match mirrors.get_mut(&recording).map(Option::take) {
            Some(Some(mirror)) => mirror,
            Some(None) => continue,
            None => match Mirror::create(
                &recording,
                &folder.join(recording.file_name().unwrap_or_default()),
            ) {
                // It is only just being created.
                Err(OpenError::NotARecording) => continue,
                created => created?,
            },
        };
        mirror.update(boottime_ns())?;
        let unfinished = if has_ended {
            mirror.finish().map(|()| None)?
        } else {
            Some(mirror)
        };
        mirrors.insert(recording, unfinished);
    }
    Ok(fs::write(
        folder.join(HEARTBEAT),
        boottime_ns().to_string(),
    )?)
}

/// A backup, as a later command finds it.
pub struct Backup {
    pub folder: PathBuf,
    pub description: Description,
}

impl Backup {
    pub fn open(folder: &Path) -> Result<Self> {
        Ok(Self {
            folder: folder.into(),
            description: Description::load(folder)?,
        })
    }

    /// The session itself, if it can be reached.
    pub fn session(&self) -> Option<&Path> {
        Some(Path::new(&self.description.facts.session))
            .filter(|session| session.join(CONTROL_FILE).exists())
    }

    /// Writes the outputs from the copies. They may lack the run's end, so it never counts as complete.
    pub fn recover(&self, keeps_recordings: bool) -> Result<()> {
        let facts = &self.description.facts;
        let is_local = facts.hostname == procfs::hostname();
        let session = Path::new(&facts.session).display();
        let place = if is_local {
            format!("{session} is gone")
        } else {
            format!(
                "{session} is on the host {}, if it is still there",
                String::from_utf8_lossy(&facts.hostname)
            )
        };
        let written = self
            .description
            .writer(1, true)
            .write_each(&recordings_in(&self.folder)?)?;
        if written.processes == 0 {
            say!("{place}, and its backup holds nothing");
        } else {
            say!("{place}; the outputs come from its backup, and may lack the last seconds");
        }
        let heartbeat = self
            .folder
            .join(HEARTBEAT)
            .metadata()
            .or_else(|_| self.folder.metadata())?;
        let is_over = is_local
            || heartbeat
                .modified()?
                .elapsed()
                .is_ok_and(|silence| silence > SILENCE);
        if is_over && keeps_recordings && !written.unwritable && !written.filtered {
            fs::remove_dir_all(&self.folder)?;
        }
        Ok(())
    }
}
