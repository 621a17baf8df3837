//! A session as the command sees it: with the settings by which any `rocscope` can write its outputs.

mod backup;
mod description;
mod ending;
mod folder;
mod symbols;

use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc;
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, Result};
use rocscope_format::OpenError;
use rocscope_session::{Plan, Rank, Session, TraceKind, Watcher};
use rocscope_sync::clock::boottime_ns;
use tempfile::TempDir;

pub use backup::Backup;
pub use description::Description;
pub use ending::Aftermath;
pub use folder::{PREFIX, has_session_name, recordings_in};

use crate::options::Settings;
use crate::output::{self, Written};
use crate::run_id::RunId;
use crate::say;

/// Set in `outputs_wanted` when the program has ended.
const RUN_ENDED: u32 = 1 << 31;

pub struct Job {
    pub session: Session,
    pub description: Description,
}

/// A session's recordings, with copies in the place of those that are still changing.
pub struct SteadyRecordings {
    pub paths: Vec<PathBuf>,
    _copies: Option<TempDir>,
}

impl Job {
    pub fn create(settings: &Settings, plan: &Plan) -> Result<Self> {
        let output = output::check_folder(settings)?
            .map(|folder| folder.canonicalize())
            .transpose()?;
        let rank = Rank::of_this_process(plan.rank_variables.as_ref());
        let plan = Plan {
            run: RunId::new(rank).0,
            ..plan.clone()
        };
        let create = |place: &PathBuf| {
            let folder = folder::create_in(place)?;
            let backup = output
                .as_ref()
                .zip(folder.file_name())
                .map(|(output, name)| output.join(name));
            let backup = backup.filter(|backup| *backup != folder);
            let fill = || {
                let has_peers = rank.is_some_and(|own| own.world_size != 1);
                let description = Description::new(settings, &folder, backup.clone(), has_peers)?;
                description.save(&folder)?;
                let session = Session::create(&folder, &plan)?;
                backup
                    .as_ref()
                    .map_or(Ok(()), |backup| backup::create(backup, &description))?;
                std::io::Result::Ok(Self {
                    session,
                    description,
                })
            };
            fill().inspect_err(|_| remove(&folder, backup.as_deref()))
        };
        let places = folder::places(output.as_deref());
        let mut attempts = places.iter().map(create);
        let first = attempts.next().context("no place for recordings")?;
        let job = first.or_else(|error| attempts.flatten().next().ok_or(error));
        job.context("cannot store recordings in any local folder; set ROCPROF_TMPDIR to one")
    }

    pub fn open(folder: &Path) -> Result<Self> {
        let open = || {
            anyhow::Ok(Self {
                session: Session::open(&folder.canonicalize()?)?,
                description: Description::load(folder)?,
            })
        };
        open().with_context(|| format!("cannot open the session in {}", folder.display()))
    }

    pub fn remove(&self) {
        remove(&self.session.folder, self.backup());
    }

    fn backup(&self) -> Option<&Path> {
        self.description.facts.backup.as_ref().map(Path::new)
    }

    /// Runs `work`. Meanwhile it notes when processes end, keeps up the backup, and writes outputs
    /// whenever a recorder asks for them.
    pub fn attending<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let _watcher = Watcher::start(&self.session)?;
        thread::scope(|scope| {
            let (_running, stop) = mpsc::channel();
            if let Some(folder) = self.backup() {
                scope.spawn(move || backup::keep_up(&self.session, folder, &stop));
            }
            scope.spawn(|| self.serve_requests());
            let result = work();
            self.session
                .control
                .outputs_wanted
                .update(|requests| requests | RUN_ENDED);
            result
        })
    }

    fn serve_requests(&self) {
        let (wanted, mut served) = (&self.session.control.outputs_wanted, 0);
        while served & RUN_ENDED == 0 {
            wanted.wait(served, None);
            let before = std::mem::replace(&mut served, wanted.get());
            if served & !RUN_ENDED == before {
                continue;
            }
            if self.session.plan.ring_bytes.is_none() {
                // A program that is about to end gets its outputs once.
                wanted.wait(served & !RUN_ENDED, Some(Duration::from_secs(1)));
                if wanted.get() & RUN_ENDED != 0 {
                    return;
                }
            }
            if let Err(error) = self.write_outputs(false) {
                say!("{error:#}");
            }
        }
    }

    /// Writes what is recorded so far.
    pub fn write_outputs(&self, is_last: bool) -> Result<Written> {
        let _lock = Description::lock(&self.session.folder)?;
        let recordings = self.steady_recordings()?;
        let is_dump = self.session.plan.ring_bytes.is_some() && !recordings.paths.is_empty();
        let dump = self
            .session
            .control
            .dumps
            .fetch_add(is_dump.into(), Relaxed)
            + 1;
        self.description
            .writer(dump, is_last)
            .write_each(&recordings.paths)
    }

    pub fn steady_recordings(&self) -> Result<SteadyRecordings> {
        let (control, mut copies) = (self.session.control, None);
        // Until a window opens, a recording holds only what one would have needed.
        let mut paths = match control.windows.load(Relaxed) {
            0 => Vec::new(),
            _ => self.session.recordings()?,
        };
        let steady = |recording: &mut PathBuf| {
            if self.session.seal_if_ended(recording)? {
                return Ok(());
            }
            let folder = copies
                .take()
                .map_or_else(|| TempDir::new_in(&self.session.folder), Ok)?;
            let copy = copies
                .insert(folder)
                .path()
                .join(recording.file_name().unwrap_or_default());
            control.freeze(boottime_ns());
            match rocscope_format::snapshot(recording, &copy, boottime_ns()) {
                // It is only just being created.
                Err(OpenError::NotARecording) => {}
                Err(error) => {
                    return Err(error).context(format!("cannot copy {}", recording.display()));
                }
                Ok(()) => *recording = copy,
            }
            Ok(())
        };
        let copied = paths.iter_mut().try_for_each(steady);
        control.frozen_until.store(0, Relaxed);
        let plan = &self.session.plan;
        let has_stacks = plan.domains.has(TraceKind::CallStacks);
        if copied.is_ok() && (has_stacks || plan.pc_sampling.is_some()) {
            // Other threads and commands may be sealing a recording, or be here too.
            let folder = fs::File::open(&self.session.folder)?;
            folder.lock()?;
            if has_stacks {
                symbols::add_to(&paths);
            }
            if plan.pc_sampling.is_some() {
                crate::pc_sampling::instructions::add_to(&paths, &self.session.folder);
            }
        }
        copied.map(|()| SteadyRecordings {
            paths,
            _copies: copies,
        })
    }
}

fn remove(session: &Path, backup: Option<&Path>) {
    for folder in backup.into_iter().chain([session]) {
        fs::remove_dir_all(folder).ok();
    }
}
