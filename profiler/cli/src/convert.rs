//! `rocscope convert`, `report` and `merge`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use rocscope_format::EXTENSION;
use rocscope_session::{CONTROL_FILE, Session};

use crate::options::{FORMATS, Settings};
use crate::output::{self, Writer};
use crate::session::{self, Job};
use crate::{say, signals, status};

/// Deep enough for `DIR/pass_1/HOST/PID`, and not so deep that a search of a home folder takes long.
const SEARCH_DEPTH: usize = 4;

#[derive(Default)]
struct Found {
    recordings: Vec<PathBuf>,
    sessions: Vec<PathBuf>,
}

impl Found {
    fn search(&mut self, folder: &Path, depth: usize) -> std::io::Result<()> {
        if folder
            .canonicalize()?
            .file_name()
            .is_some_and(|name| name.to_string_lossy().starts_with(session::PREFIX))
            && folder.join(CONTROL_FILE).exists()
        {
            self.sessions.push(folder.canonicalize()?);
            return Ok(());
        }
        for entry in fs::read_dir(folder)? {
            let (path, name) = entry.map(|entry| (entry.path(), entry.file_name()))?;
            let name = name.to_string_lossy();
            if name.starts_with(session::PREFIX) && !path.exists() {
                say!(
                    "{} leads to recordings that are gone, or on another host",
                    path.display()
                );
            } else if !path.is_dir() {
                self.recordings.extend(
                    path.extension()
                        .is_some_and(|extension| extension == EXTENSION)
                        .then_some(path),
                );
            } else if name.starts_with(session::PREFIX) || depth > 0 && !name.starts_with('.') {
                // Other people's folders are no reason to give up.
                self.search(&path, depth.saturating_sub(1)).ok();
            }
        }
        Ok(())
    }
}

pub fn convert(
    command: &str,
    mut settings: Settings,
    mut paths: Vec<PathBuf>,
) -> Result<ExitStatus> {
    signals::turn_into_error(libc::SIGXFSZ);
    // In `-f csv json`, as a run would take it, the parser has taken `json` for a path.
    let is_format = |path: &mut PathBuf| {
        settings.has("output-format")
            && !path.exists()
            && FORMATS.iter().any(|format| path == Path::new(format))
    };
    let formats: Vec<_> = paths
        .extract_if(.., is_format)
        .map(|format| format.display().to_string())
        .collect();
    settings.set(
        "output-format",
        [settings.list("output-format"), &formats].concat(),
    );
    if paths.is_empty() {
        paths.push(".".into());
    }
    let mut found = Found::default();
    for path in &paths {
        let searched = if path.is_dir() {
            found.search(path, SEARCH_DEPTH)
        } else {
            path.metadata().map(|_| found.recordings.push(path.clone()))
        };
        searched.with_context(|| format!("cannot read {}", path.display()))?;
    }
    // What a finished run has kept beside a killed one's session has its outputs already.
    if command == "convert" && !found.sessions.is_empty() {
        found
            .recordings
            .retain(|recording| paths.contains(recording));
    }
    for list in [&mut found.recordings, &mut found.sessions] {
        list.sort();
        list.dedup();
    }
    ensure!(
        !found.recordings.is_empty() || !found.sessions.is_empty(),
        "there are no recordings in {}; a run keeps its recordings unless -f is given without `raw`",
        paths[0].display()
    );
    output::prepare(&mut settings)?;
    let complete = if command == "convert" {
        convert_each(&settings, found)?
    } else {
        combine(command, settings, found, &paths[0])?
    };
    Ok(status(complete))
}

fn writer(settings: &Settings) -> Writer<'_> {
    Writer {
        settings,
        base: PathBuf::new(),
        since: SystemTime::now(),
        session: None,
        dump: 1,
        summarize: true,
    }
}

fn convert_each(settings: &Settings, found: Found) -> Result<bool> {
    let (mut complete, mut recordings) = (true, found.recordings);
    for folder in &found.sessions {
        match Job::open(folder) {
            Ok(job) => complete &= recover(job, settings)?,
            // The recordings do not depend on the rest of the session.
            Err(error) => {
                say!("{error:#}; converting its recordings without its settings");
                recordings.extend(session::recordings_in(folder)?);
            }
        }
    }
    let written = writer(settings).write_each(&recordings)?;
    if !recordings.is_empty() && written.processes == 0 && written.is_complete() {
        say!("the recordings hold no events that were asked for");
    }
    Ok(complete && written.is_complete())
}

/// Writes the outputs that a killed `rocscope` would have written.
fn recover(mut job: Job, given: &Settings) -> Result<bool> {
    let mut settings = given.clone().or(job.settings);
    if let Some(folder) = given
        .text("output-directory")
        .filter(|folder| !["stdout", "stderr"].contains(folder))
    {
        settings.set("output-directory", [std::path::absolute(folder)?.display()]);
    }
    // The session is about to be removed, and somebody who had to recover it may want to convert it again.
    if settings.has("output-format") {
        settings.set(
            "output-format",
            [settings.list("output-format"), &["raw".into()]].concat(),
        );
    }
    let keeps_recordings = !matches!(settings.text("output-directory"), Some("stdout" | "stderr"));
    job.settings = settings;
    if keeps_recordings && !Session::is_supervised(&job.session.folder) {
        job.finish()
    } else {
        Ok(job.write_outputs(true)?.is_complete())
    }
}

fn combine(
    command: &str,
    mut settings: Settings,
    mut found: Found,
    first_path: &Path,
) -> Result<bool> {
    for folder in &found.sessions {
        found
            .recordings
            .extend(Job::open(folder)?.steady_recordings()?);
    }
    settings.imply(
        "output-format",
        if command == "report" {
            &["html"][..]
        } else {
            &["pftrace", "html"]
        },
    );
    let page = settings
        .text("output-file")
        .filter(|name| name.ends_with(".html"))
        .is_some();
    if page {
        settings.set("log-level", ["warning"]);
    }
    let folder = if first_path.is_dir() {
        first_path
    } else {
        first_path.parent().unwrap_or(first_path)
    };
    let written = writer(&settings).write_together(&found.recordings, folder);
    ensure!(
        written.processes > 0 || !written.is_complete(),
        "the recordings hold no events that were asked for"
    );
    // Whoever says `-o page.html` means the page, and not a prefix.
    for file in written.files.iter().filter(|_| page) {
        let wanted = file
            .to_str()
            .and_then(|name| name.strip_suffix("_report.html"));
        wanted.map_or(Ok(()), |wanted| fs::rename(file, wanted))?;
        say!(
            "wrote {}",
            wanted.map_or(file.as_path(), Path::new).display()
        );
    }
    Ok(written.is_complete())
}
