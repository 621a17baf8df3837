//! Decides which files each recording becomes, has them written, and tells the user.

mod claim;
mod conversion;
mod extras;
mod names;
mod prefix;
mod set;
mod source;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use anyhow::{Context, Result, ensure};
use rocscope_outputs::Destination;

use crate::options::Settings;
use crate::say;
use source::{Identity, Source};

const DEFAULT_PREFIX: &str = "%hostname%/%pid%";

/// Settles what must not change between now and a later conversion.
pub fn prepare(settings: &mut Settings) -> Result<()> {
    for name in ["output-directory", "output-file"] {
        let expanded = settings.text(name).map(names::expand_launch_keys);
        settings.set(name, expanded.filter(|text| !text.is_empty()));
    }
    let (from, to) = (settings.number("from"), settings.number("to"));
    ensure!(
        from.zip(to).is_none_or(|(from, to)| from <= to),
        "--from is later than --to"
    );
    if stream(settings).is_some() {
        settings.imply("output-format", ["csv"]);
        let is_text =
            |format: &String| ["csv", "json", "chrome", "html"].contains(&format.as_str());
        ensure!(
            settings.list("output-format").iter().all(is_text),
            "only text formats can go to stdout or stderr"
        );
    }
    Ok(())
}

fn stream(settings: &Settings) -> Option<Destination> {
    match settings.text("output-directory")? {
        "stdout" => Some(Destination::Stdout),
        "stderr" => Some(Destination::Stderr),
        _ => None,
    }
}

fn template(settings: &Settings, default_prefix: &str) -> String {
    let prefix = settings.text("output-file").unwrap_or(default_prefix);
    Path::new(settings.text("output-directory").unwrap_or(""))
        .join(prefix)
        .to_string_lossy()
        .into_owned()
}

/// Creates the output folder as far as its name is known, and proves that it takes data.
pub fn check_folder(settings: &Settings) -> Result<Option<PathBuf>> {
    if stream(settings).is_some() {
        return Ok(None);
    }
    let folder = Path::new(".").join(names::fixed_folder(&template(settings, DEFAULT_PREFIX)));
    let probe = folder.join(format!(".rocscope.{}.probe", std::process::id()));
    let usable = fs::create_dir_all(&folder).and_then(|()| fs::write(&probe, "probe"));
    fs::remove_file(probe).ok();
    usable.with_context(|| format!("cannot write to the output folder {}", folder.display()))?;
    Ok(Some(folder))
}

pub fn os_error(errno: u64) -> io::Error {
    io::Error::from_raw_os_error(errno as i32)
}

#[derive(Default)]
pub struct Written {
    /// How many processes got outputs, and whether the settings denied them to any.
    pub processes: usize,
    pub filtered: bool,
    /// An output could not be written, or a recording lacks something.
    pub unwritable: bool,
    pub lacking: bool,
    pub files: Vec<PathBuf>,
}

impl Written {
    pub fn is_complete(&self) -> bool {
        !self.unwritable && !self.lacking
    }

    fn add(&mut self, what: &Path, files: io::Result<Vec<PathBuf>>) {
        match files {
            Ok(files) => self.files.extend(files),
            Err(error) => {
                say!("cannot write {}: {error}", what.display());
                self.unwritable = true;
            }
        }
    }
}

pub struct Writer<'a> {
    pub settings: &'a Settings,
    /// What relative names start from.
    pub base: PathBuf,
    /// Outputs that are newer than this are somebody else's.
    pub since: SystemTime,
    /// The session whose recordings these are. It remembers the prefix of each process.
    pub session: Option<&'a Path>,
    /// Which dump of a flight recorder this is, from 1.
    pub dump: u64,
    pub summarize: bool,
}

impl Writer<'_> {
    /// Writes one set of outputs for each process.
    pub fn write_each(&self, recordings: &[PathBuf]) -> Result<Written> {
        let mut written = Written::default();
        let mut processes = BTreeMap::<_, Vec<Source>>::new();
        for source in self.read(recordings, &mut written) {
            let kept_as = self.session.is_none().then(|| source.own_prefix());
            processes
                .entry((source.process.hostname.clone(), source.process.pid, kept_as))
                .or_default()
                .push(source);
        }
        let mut processes: Vec<_> = processes.into_values().collect();
        // The process that started first keeps the name that several want.
        processes.sort_by_key(|images| images[0].process.start);
        let minimum = (self
            .settings
            .number("minimum-output-data")
            .map(|kilobytes| kilobytes.saturating_mul(1024)))
        .or(self.settings.number("minimum-output-bytes"));
        let mut taken = self.remembered_prefixes();
        for images in &processes {
            if images.iter().map(|image| image.event_bytes).sum::<u64>() < minimum.unwrap_or(0) {
                written.filtered = true;
                continue;
            }
            if let Some(stream) = stream(self.settings) {
                self.write(images, &stream, &mut written);
                continue;
            }
            let parent = images[0].process.parent_pid;
            let siblings = processes
                .iter()
                .filter(|other| other[0].process.parent_pid == parent)
                .count();
            let last = &images[images.len() - 1];
            match self.claim(
                last,
                &Identity {
                    siblings,
                    ..last.process.clone()
                },
                &mut taken,
            ) {
                Ok((prefix, _claim)) => {
                    self.write(images, &Destination::Prefix(prefix), &mut written)
                }
                Err((prefix, error)) => written.add(&prefix, Err(error)),
            }
        }
        Ok(written)
    }

    /// Writes one set of outputs for all. Unless the settings name it, it goes into `folder`.
    pub fn write_together(&self, recordings: &[PathBuf], folder: &Path) -> Written {
        let mut written = Written::default();
        let mut sources = self.read(recordings, &mut written);
        // Of several dumps of one process, the last is used.
        sources.sort_by_key(
            |Source {
                 process, summary, ..
             }| {
                (
                    process.hostname.clone(),
                    process.pid,
                    process.start,
                    summary.end.wrapping_neg(),
                )
            },
        );
        sources.dedup_by_key(|Source { process, .. }| {
            (process.hostname.clone(), process.pid, process.start)
        });
        sources.sort_by_key(|source| (source.process.rank, source.process.start));
        let prefix = match &sources[..] {
            [] => return written,
            [first, ..] if self.is_named() => self.base.join(names::expand(
                &template(self.settings, "merged"),
                &first.process,
            )),
            [only]
                if only.path.starts_with(folder)
                    && !only.path.to_string_lossy().contains(crate::session::PREFIX) =>
            {
                only.own_prefix()
            }
            _ => folder.join("merged"),
        };
        self.write(
            &sources,
            &stream(self.settings).unwrap_or(Destination::Prefix(prefix)),
            &mut written,
        );
        written
    }

    fn is_named(&self) -> bool {
        self.settings.has("output-directory") || self.settings.has("output-file")
    }

    /// The recordings that are worth converting, oldest first.
    fn read(&self, recordings: &[PathBuf], written: &mut Written) -> Vec<Source> {
        let mut sources = Vec::new();
        for path in recordings {
            match Source::read(path) {
                Ok(source)
                    if ["rank", "profile-mpi-ranks"]
                        .iter()
                        .any(|list| !self.settings.selects(list, source.process.rank)) =>
                {
                    written.filtered = true;
                }
                Ok(source) => sources.extend(source.matters.then_some(source)),
                // A process that is killed as it creates its recording has recorded nothing.
                Err(error)
                    if self.session.is_some()
                        && matches!(
                            error.downcast_ref(),
                            Some(rocscope_format::OpenError::NotARecording)
                        ) => {}
                Err(error) => {
                    say!("{}: {error}", path.display());
                    written.lacking = true;
                }
            }
        }
        sources.sort_by_key(|source| source.process.start);
        sources
    }
}
