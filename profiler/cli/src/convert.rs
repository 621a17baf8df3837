//! `rocscope convert`, `report` and `merge`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use anyhow::{Result, ensure};
use rocscope_outputs::Format;
use rocscope_session::Session;

use crate::options::values::PathText;
use crate::options::{OutputFormat, Settings, Value};
use crate::output::{self, Occasion, Source, Writer, runs};
use crate::run_id::{RunId, wall_clock};
use crate::search::Found;
use crate::session::{self, Aftermath, Description, Job};
use crate::{say, signals, status};

#[derive(Clone, Copy, PartialEq)]
pub enum Conversion {
    Convert,
    Report,
    Merge,
}

pub fn convert(
    command: Conversion,
    mut settings: Settings,
    mut paths: Vec<PathBuf>,
) -> Result<ExitStatus> {
    signals::turn_into_error(libc::SIGXFSZ);
    // In `-f csv json`, as a run would take it, the parser has taken `json` for a path.
    if !settings.output_format.is_empty() {
        let format = |path: &PathBuf| {
            OutputFormat::parse(path.to_str()?)
                .ok()
                .filter(|_| !path.exists())
        };
        settings
            .output_format
            .extend(paths.iter().filter_map(format));
        paths.retain(|path| format(path).is_none());
    }
    let latest_only = paths.is_empty() && command == Conversion::Report;
    if paths.is_empty() {
        paths.push(".".into());
    }
    if settings.output_format.is_empty() {
        let defaults = match command {
            Conversion::Convert => &[][..],
            Conversion::Report => &[Format::Report],
            Conversion::Merge => &[Format::Perfetto, Format::Report],
        };
        settings
            .output_format
            .extend(defaults.iter().copied().map(OutputFormat::Converted));
    }
    output::prepare(&mut settings)?;
    let found = paths
        .iter()
        .map(|path| Found::under(path))
        .collect::<Result<Vec<_>>>()?;
    ensure!(
        !found.iter().all(Found::is_empty),
        "there are no recordings in {}; a run keeps its recordings unless -f is given without `raw`",
        paths[0].display()
    );
    for (path, _) in paths
        .iter()
        .zip(&found)
        .filter(|(_, found)| found.is_empty())
    {
        say!("there are no recordings in {}", path.display());
    }
    Ok(status(match command {
        Conversion::Convert => convert_each(&settings, found)?,
        Conversion::Report | Conversion::Merge => {
            combine(&settings, found, &paths[0], latest_only)?
        }
    }))
}

pub fn writer(settings: &Settings) -> Writer<'_> {
    Writer {
        settings,
        base: Path::new(""),
        occasion: Occasion {
            started: wall_clock(),
            run: None,
        },
    }
}

fn convert_each(settings: &Settings, lists: Vec<Found>) -> Result<bool> {
    let mut found = Found::default();
    lists.into_iter().for_each(|list| found.add(list));
    let (mut is_complete, mut recordings) = (true, found.recordings);
    let mut recovered = HashSet::new();
    for folder in &found.sessions {
        match Job::open(folder) {
            Ok(mut job) => {
                recovered.insert(RunId(job.session.plan.run));
                let keeps_recordings = override_settings(&mut job.description, settings)?;
                let written = if keeps_recordings && !Session::is_supervised(&job.session.folder) {
                    job.finish(&Aftermath::default())
                } else {
                    job.write_outputs(true).map(|written| written.is_complete())
                };
                // One rank's failure is no reason to skip the others.
                is_complete &= written
                    .inspect_err(|error| say!("{error:#}"))
                    .unwrap_or(false);
            }
            // The recordings do not depend on the rest of the session.
            Err(error) => {
                say!("{error:#}; converting its recordings without its settings");
                recordings.extend(session::recordings_in(folder)?);
            }
        }
    }
    for mut backup in found.backups {
        let copies = session::recordings_in(&backup.folder)?;
        recovered.extend(
            copies
                .iter()
                .flat_map(|copy| Source::read(copy))
                .map(|source| source.process.run),
        );
        let keeps_recordings = override_settings(&mut backup.description, settings)?;
        backup
            .recover(keeps_recordings)
            .inspect_err(|error| say!("{error:#}"))
            .ok();
        is_complete = false;
    }
    if !recovered.is_empty() {
        // What those runs had kept so far is done with, and what they replaced is gone.
        let is_done = |path: &PathBuf| {
            Source::read(path).is_ok_and(|source| recovered.contains(&source.process.run))
        };
        recordings.retain(|path| path.exists() && !is_done(path));
    }
    let written = writer(settings).write_each(&recordings)?;
    if !recordings.is_empty() && written.processes == 0 && written.is_complete() {
        say!("the recordings hold no events that were asked for");
        is_complete &= !(written.filtered && settings.rank.is_some() && recovered.is_empty());
    }
    Ok(is_complete && written.is_complete())
}

/// Lays the options that `convert` was given over those of a run. Returns whether its recordings will be kept.
fn override_settings(run: &mut Description, given: &Settings) -> Result<bool> {
    let mut settings = given.clone().or(run.settings.clone());
    let to_files = settings.stream().is_none();
    // The run's own relative names start from its working folder, and these from ours.
    if let Some(folder) = given.output_directory.as_ref().filter(|_| to_files) {
        settings.output_directory = Some(PathText(
            std::path::absolute(&folder.0)?.display().to_string(),
        ));
    }
    // The session is about to be removed, and somebody who had to recover it may want to convert it again.
    if to_files && !settings.output_format.is_empty() {
        settings.output_format.push(OutputFormat::Raw);
    }
    run.settings = settings;
    Ok(to_files)
}

/// The recordings to put on one timeline.
pub struct Gathered {
    pub paths: Vec<PathBuf>,
    pub is_complete: bool,
    _sessions: Vec<session::SteadyRecordings>,
}

pub fn gather(lists: Vec<Found>, latest_only: bool) -> Result<Gathered> {
    let (mut all, mut sessions, mut is_complete) = (Vec::new(), Vec::new(), true);
    for found in lists {
        let mut recordings = found.recordings;
        for folder in &found.sessions {
            match Job::open(folder) {
                Ok(job) => {
                    let steady = job.steady_recordings()?;
                    recordings.extend_from_slice(&steady.paths);
                    sessions.push(steady);
                }
                Err(_) => recordings.extend(session::recordings_in(folder)?),
            }
        }
        for backup in &found.backups {
            recordings.extend(session::recordings_in(&backup.folder)?);
        }
        let chosen = without_earlier_runs(recordings, latest_only);
        for backup in found
            .backups
            .iter()
            .filter(|it| !latest_only || chosen.iter().any(|path| path.starts_with(&it.folder)))
        {
            say!(
                "{} is only a backup, and may lack the last seconds",
                backup.folder.display()
            );
            is_complete = false;
        }
        all.extend(chosen);
    }
    Ok(Gathered {
        paths: all,
        is_complete,
        _sessions: sessions,
    })
}

fn combine(
    settings: &Settings,
    lists: Vec<Found>,
    first_path: &Path,
    latest_only: bool,
) -> Result<bool> {
    let all = gather(lists, latest_only)?;
    let folder = first_path
        .parent()
        .filter(|_| !first_path.is_dir())
        .unwrap_or(first_path);
    let written = writer(settings).write_together(&all.paths, folder)?;
    ensure!(
        written.processes > 0 || !written.is_complete(),
        "the recordings hold no events that were asked for"
    );
    Ok(all.is_complete && written.is_complete())
}

/// Two parallel jobs would put each rank on the timeline twice, so of those only the latest stays in any case.
fn without_earlier_runs(mut recordings: Vec<PathBuf>, latest_only: bool) -> Vec<PathBuf> {
    let sources: Vec<_> = recordings
        .iter()
        .flat_map(|path| Source::read(path))
        .collect();
    let mut rivals = runs::group(&sources);
    rivals.retain(|run| latest_only || runs::is_parallel(run));
    let earlier: HashSet<_> = rivals
        .iter()
        .skip(1)
        .flatten()
        .map(|source| &source.path)
        .collect();
    if !earlier.is_empty() {
        say!(
            "taking the latest of {} runs; name the recordings to take others",
            rivals.len()
        );
    }
    recordings.retain(|path| !earlier.contains(path));
    recordings
}
