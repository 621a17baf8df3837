//! A session as the command sees it: with the settings by which any `rocscope` can write its outputs.

mod folder;

use std::ffi::c_int;
use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use std::{env, io, thread};

use anyhow::{Context, Result};
use rocscope_format::EXTENSION;
use rocscope_session::{Plan, Session, Trigger};
use rocscope_sync::clock::boottime_ns;

pub use folder::PREFIX;

use crate::options::Settings;
use crate::output::{self, Writer};
use crate::say;
use crate::signals::Signals;

const SETTINGS_FILE: &str = "settings.json";
/// Links to the run's working folder, and to the link that leads here from its output folder.
const WORKING_FOLDER: &str = "cwd";
const SIGNPOST: &str = "signpost";
const COPIES: &str = "copies";
/// Set in `outputs_wanted` when the program has ended.
const RUN_ENDED: u32 = 1 << 31;

pub struct Job {
    pub session: Session,
    pub settings: Settings,
}

pub fn recordings_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder)?
        .map(|entry| Ok(entry?.path()))
        .collect::<io::Result<Vec<_>>>()?;
    Ok(paths
        .into_iter()
        .filter(|path| {
            path.extension()
                .is_some_and(|extension| extension == EXTENSION)
        })
        .collect())
}

/// A process holds a lock on its recording until it has ended it, or has itself ended.
fn is_live(recording: &Path) -> bool {
    File::open(recording)
        .is_ok_and(|file| matches!(file.try_lock(), Err(fs::TryLockError::WouldBlock)))
}

impl Job {
    pub fn create(settings: &Settings, plan: &Plan) -> Result<Self> {
        let output = output::check_folder(settings)?;
        let create = |place: &PathBuf| {
            let folder = folder::create_in(place)?;
            let fill = || {
                fs::write(folder.join(SETTINGS_FILE), settings.to_json().to_string())?;
                symlink(env::current_dir()?, folder.join(WORKING_FOLDER))?;
                // So that `rocscope convert OUTPUT_FOLDER` finds it, should we be killed.
                if let (Some(output), Some(name)) = (&output, folder.file_name())
                    && symlink(&folder, output.join(name)).is_ok()
                {
                    symlink(
                        std::path::absolute(output.join(name))?,
                        folder.join(SIGNPOST),
                    )?;
                }
                Session::create(&folder, plan)
            };
            fill().inspect_err(|_| remove(&folder))
        };
        let places = folder::places(output.as_deref());
        let mut attempts = places.iter().map(create);
        let first = attempts.next().context("no place for recordings")?;
        let session = first.or_else(|error| attempts.flatten().next().ok_or(error));
        let session = session
            .context("cannot store recordings in any local folder; set ROCPROF_TMPDIR to one")?;
        Ok(Self {
            session,
            settings: settings.clone(),
        })
    }

    pub fn open(folder: &Path) -> Result<Self> {
        let open = || {
            let settings = Settings::from_json(&serde_json::from_slice(&fs::read(
                folder.join(SETTINGS_FILE),
            )?)?)?;
            anyhow::Ok(Self {
                session: Session::open(&folder.canonicalize()?)?,
                settings,
            })
        };
        open().with_context(|| format!("cannot open the session in {}", folder.display()))
    }

    pub fn remove(&self) {
        remove(&self.session.folder);
    }

    /// Runs `work`, and meanwhile writes outputs whenever a recorder asks for them.
    pub fn serving_requests<T>(&self, work: impl FnOnce() -> T) -> T {
        let wanted = &self.session.control.outputs_wanted;
        let serve = || {
            let mut served = 0;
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
                self.write_outputs(false)
                    .inspect_err(|error| say!("{error:#}"))
                    .ok();
            }
        };
        thread::scope(|scope| {
            scope.spawn(serve);
            let result = work();
            wanted.update(|requests| requests | RUN_ENDED);
            result
        })
    }

    /// [`Self::finish`], which one signal does not interrupt. Also returns that signal.
    pub fn conclude(&self, signals: &Signals) -> (bool, Option<c_int>) {
        signals.shield(&self.recovery(), || {
            self.finish()
                .inspect_err(|error| say!("{error:#}"))
                .unwrap_or(false)
        })
    }

    fn recovery(&self) -> String {
        format!(
            "`rocscope convert {}` writes the outputs from the recordings",
            self.session.folder.display()
        )
    }

    /// Writes the outputs of a run that has ended, and removes the session unless it is still of use.
    /// Returns whether the outputs are complete.
    pub fn finish(&self) -> Result<bool> {
        let (control, running) = (self.session.control, self.running()?);
        let written = self.write_outputs(true).with_context(|| self.recovery())?;
        let lost = control.lost_events.load(Relaxed);
        if lost > 0 {
            say!(
                "{lost} events were lost, as no recording could be created: {}",
                output::os_error(control.loss_errno.load(Relaxed))
            );
        } else if written.processes == 0 && written.filtered {
            say!("the options leave out everything that was recorded");
        } else if written.processes == 0 && self.session.plan.trigger == Trigger::WholeRun {
            say!("nothing was recorded; `rocscope doctor -- PROGRAM` shows what can be traced");
        }
        if let count @ 1.. = control.windows_cut_short.load(Relaxed) {
            say!("--capture-size ended {count} window(s)");
        }
        if let count @ 1.. = control.skipped_for_dumps.load(Relaxed) {
            say!("{count} events were left out while the flight recorder was held still for dumps");
        }
        if running > 0 {
            say!(
                "{running} traced process(es) still run; when they have ended, {}",
                self.recovery()
            );
        } else if written.unwritable {
            say!(
                "the recordings are kept; with room for them (-d), {}",
                self.recovery()
            );
        } else {
            self.remove();
        }
        Ok(lost == 0 && written.is_complete())
    }

    fn running(&self) -> io::Result<usize> {
        Ok(recordings_in(&self.session.folder)?
            .iter()
            .filter(|recording| is_live(recording))
            .count())
    }

    /// Writes what is recorded so far. Summaries and empty recordings wait for the `last` time.
    pub fn write_outputs(&self, last: bool) -> Result<output::Written> {
        let (folder, control) = (&self.session.folder, self.session.control);
        let settings_file = File::open(folder.join(SETTINGS_FILE))?;
        // `rocscope ctl` may be here too.
        settings_file.lock()?;
        let recordings = self.steady_recordings()?;
        let is_dump = self.session.plan.ring_bytes.is_some() && !recordings.is_empty();
        let writer = Writer {
            settings: &self.settings,
            base: fs::read_link(folder.join(WORKING_FOLDER))?,
            since: settings_file.metadata()?.modified()?,
            session: Some(folder),
            dump: control.dumps.fetch_add(is_dump.into(), Relaxed) + 1,
            summarize: last,
        };
        let written = writer.write_each(&recordings);
        fs::remove_dir_all(folder.join(COPIES)).ok();
        written
    }

    /// The session's recordings, with copies in the place of those that are still changing.
    pub fn steady_recordings(&self) -> Result<Vec<PathBuf>> {
        let (control, copies) = (self.session.control, self.session.folder.join(COPIES));
        // Until a window opens, a recording holds only what one would have needed.
        if control.windows.load(Relaxed) == 0 {
            return Ok(Vec::new());
        }
        fs::remove_dir_all(&copies).ok();
        let steady = |recording: PathBuf| {
            if !is_live(&recording) {
                return Ok(recording);
            }
            fs::create_dir_all(&copies)?;
            let copy = copies.join(recording.file_name().unwrap_or_default());
            control.freeze(boottime_ns());
            match rocscope_format::snapshot(&recording, &copy, boottime_ns()) {
                // It is only just being created.
                Err(rocscope_format::OpenError::NotARecording) => Ok(recording),
                copied => copied
                    .map(|()| copy)
                    .with_context(|| format!("cannot copy {}", recording.display())),
            }
        };
        let recordings = recordings_in(&self.session.folder)?
            .into_iter()
            .map(steady)
            .collect();
        control.frozen_until.store(0, Relaxed);
        recordings
    }
}

fn remove(folder: &Path) {
    fs::read_link(folder.join(SIGNPOST))
        .and_then(fs::remove_file)
        .ok();
    fs::remove_dir_all(folder).ok();
}
