//! Decides which files each recording becomes, has them written, and tells the user.
//!
//! All sets of a pass are written in hidden folders first (`staging`), and then moved into place
//! (`publish`). What earlier runs left under other prefixes goes last (`earlier`).

mod analysis;
mod config;
mod conversion;
mod destination;
mod earlier;
mod extras;
mod imported;
mod manifest;
mod names;
mod parallel;
mod patterns;
mod place;
mod prefix;
mod publish;
pub mod runs;
mod set;
mod source;
mod staging;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::Result;
use rocscope_format::OpenError;
use rocscope_import::ImportFormat;
use rocscope_outputs::{Format, Input, SummaryOptions};

pub use destination::{check_folder, prepare};
pub use imported::{expand_own_keys, protect_inputs, real_path};
pub use names::Identity;
pub use source::Source;

use crate::options::Settings;
use crate::say;
use destination::{DEFAULT_PREFIX, is_named};
use parallel::Job;
use patterns::Patterns;
use place::Place;
use prefix::shortest;
use publish::Publisher;
use set::StagedSet;
use staging::Staging;

#[derive(Default)]
pub struct Written {
    /// How many processes got outputs, and whether the settings denied them to any.
    pub processes: usize,
    pub filtered: bool,
    /// An output could not be written.
    pub unwritable: bool,
    /// A recording lacks something, or a pattern matched nothing.
    pub lacking: bool,
    /// Whoever read the outputs from our standard output has seen enough.
    pub reader_left: bool,
}

impl Written {
    pub fn is_complete(&self) -> bool {
        !self.unwritable && !self.lacking
    }

    fn cannot_write(&mut self, what: &Path, error: &io::Error) {
        say!("cannot write {}: {error}", shortest(what));
        self.unwritable = true;
    }
}

/// Why outputs are being written.
pub struct Occasion<'a> {
    /// When the run or the conversion began, on the real-time clock. Sets that are newer are somebody else's.
    pub started: u64,
    /// Set if these are a run's own outputs, and not a conversion of kept recordings.
    pub run: Option<RunWrite<'a>>,
}

pub struct RunWrite<'a> {
    pub session: &'a Path,
    /// Which dump of a flight recorder this is, from 1.
    pub dump: u64,
    /// Summaries, and the verdict on patterns, wait for the last write.
    pub is_last: bool,
    /// Other ranks have a `rocscope` of their own, and may have what a pattern looks for.
    pub has_peers: bool,
}

impl Occasion<'_> {
    fn is_run(&self) -> bool {
        self.run.is_some()
    }

    fn is_last(&self) -> bool {
        self.run.as_ref().is_none_or(|run| run.is_last)
    }

    fn dump(&self) -> u64 {
        self.run.as_ref().map_or(1, |run| run.dump)
    }
}

pub struct Writer<'a> {
    pub settings: &'a Settings,
    /// What relative names start from.
    pub base: &'a Path,
    pub occasion: Occasion<'a>,
}

/// One set to write.
struct Request<'a> {
    sources: Vec<&'a Source>,
    place: Place,
    /// What `--from` and `--to` count from.
    origin: Option<u64>,
}

impl Writer<'_> {
    /// Writes one set of outputs for each process.
    pub fn write_each(&self, recordings: &[PathBuf]) -> Result<Written> {
        let mut written = Written::default();
        let sources = self.read(recordings, &mut written);
        let kilobytes = self
            .settings
            .minimum_output_data
            .map(|it| it.saturating_mul(1024));
        let minimum = kilobytes
            .or(self.settings.minimum_output_bytes)
            .unwrap_or(0);
        let mut requests = Vec::new();
        for run in runs::group(&sources) {
            let origin = self.origin(&run);
            let mut processes = BTreeMap::<_, Vec<&Source>>::new();
            for source in self.select(run, &mut written) {
                let kept_as = (!self.occasion.is_run()).then(|| source.own_prefix());
                processes
                    .entry((&source.process.hostname, source.process.pid, kept_as))
                    .or_default()
                    .push(source);
            }
            let mut processes: Vec<_> = processes.into_values().collect();
            // Of those that want one name, the lowest rank keeps it, and then the process that started first.
            processes.sort_by_key(|images| {
                (
                    images[0].process.rank.unwrap_or(u32::MAX),
                    images[0].process.start,
                )
            });
            let mut children = BTreeMap::<u32, usize>::new();
            processes
                .iter()
                .for_each(|images| *children.entry(images[0].process.parent_pid).or_default() += 1);
            for images in processes {
                if images.iter().map(|image| image.event_bytes).sum::<u64>() < minimum {
                    written.filtered = true;
                    continue;
                }
                let last = images[images.len() - 1];
                let process = Identity {
                    siblings: children[&images[0].process.parent_pid],
                    ..last.process.clone()
                };
                let place = if let Some(prefix) = last.imported_prefix() {
                    self.place_by_template(&prefix, &process, &images)
                } else if self.occasion.is_run() || is_named(self.settings) {
                    self.place_by_template(DEFAULT_PREFIX, &process, &images)
                } else {
                    self.place_at(&last.own_prefix(), &process, &images)
                };
                requests.push(Request {
                    sources: images,
                    place,
                    origin,
                });
            }
        }
        self.write(requests, written)
    }

    /// Writes one set of outputs for all. Unless the settings name it, it goes into `folder`.
    pub fn write_together(&self, recordings: &[PathBuf], folder: &Path) -> Result<Written> {
        let mut written = Written::default();
        let all = self.read(recordings, &mut written);
        let origin = self.origin(&all.iter().collect::<Vec<_>>());
        let sources = without_earlier_dumps(self.select(all.iter().collect(), &mut written));
        let is_kept = |source: &Source| {
            source.path.starts_with(folder)
                && !source
                    .path
                    .to_string_lossy()
                    .contains(crate::session::PREFIX)
        };
        let place = match sources[..] {
            [] => return Ok(written),
            [first, ..] if sources.iter().any(|it| it.imported.is_some()) => {
                let is_one_file = sources.iter().all(|it| it.path == first.path);
                let prefix = first.imported_prefix().filter(|_| is_one_file);
                self.place_by_template(
                    prefix.as_deref().unwrap_or("merged"),
                    &first.process,
                    &sources,
                )
            }
            [first, ..] if is_named(self.settings) => {
                self.place_by_template("merged", &first.process, &sources)
            }
            [only] if is_kept(only) => self.place_at(&only.own_prefix(), &only.process, &sources),
            [first, ..] => self.place_at(&folder.join("merged"), &first.process, &sources),
        };
        self.write(
            vec![Request {
                sources,
                place,
                origin,
            }],
            written,
        )
    }

    fn write(&self, requests: Vec<Request>, mut written: Written) -> Result<Written> {
        self.check_imports(&requests)?;
        let patterns = Patterns::new(self.settings)?;
        let mut options = conversion::options(self.settings, &patterns);
        if !self.occasion.is_last() && options.summary.file.is_none() {
            options.summary = SummaryOptions::default();
        }
        let mut sets = Vec::new();
        for Request {
            sources,
            place,
            origin,
        } in requests
        {
            let Some(destination) = self.settings.stream() else {
                match Staging::beside(&place.wanted) {
                    Ok(staging) => sets.push(StagedSet {
                        sources,
                        place,
                        origin,
                        staging,
                        is_whole: false,
                    }),
                    Err(error) => written.cannot_write(&place.wanted.path(), &error),
                }
                continue;
            };
            let job = Job {
                sources: &sources,
                destination,
                origin,
            };
            for outcome in parallel::convert(&[job], &options) {
                self.report(&sources, outcome, Path::to_owned, &mut written);
            }
            patterns.check_time()?;
            if written.reader_left {
                return Ok(written);
            }
        }
        let outcomes =
            parallel::convert(&Vec::from_iter(sets.iter().map(StagedSet::job)), &options);
        patterns.check_time()?;
        for (set, outcome) in sets.iter_mut().zip(outcomes) {
            let shown = |file: &Path| set.staging.destination(file, &set.place.wanted);
            set.is_whole = self.report(&set.sources, outcome, shown, &mut written);
        }
        let has_missed = self.occasion.is_last() && patterns.report_misses();
        written.lacking |=
            has_missed && self.occasion.run.as_ref().is_none_or(|run| !run.has_peers);
        // With the recordings, another pattern can be tried without another run.
        sets.iter_mut()
            .for_each(|set| self.add_extras(set, has_missed, &mut written));
        let files = self.publish(&sets, &mut written);
        self.conclude(&sets, &files);
        Ok(written)
    }

    fn publish(&self, sets: &[StagedSet], written: &mut Written) -> Vec<PathBuf> {
        let mut published_files = Vec::new();
        let (mut publisher, all_are_whole) = (Publisher::new(self), !written.unwritable);
        for set in sets {
            publisher.listing(&set.place.wanted.folder);
            let page = self.publish_page(set);
            let published = page.and_then(|()| {
                publisher.publish(&set.staging, &set.place, set.is_whole && all_are_whole)
            });
            match published {
                Ok(files) => published_files.extend(files),
                Err(error) => written.cannot_write(&set.place.wanted.file("*"), &error),
            }
        }
        if self.occasion.is_run() && !written.unwritable {
            let places: Vec<_> = sets.iter().map(|set| &set.place).collect();
            if let Err(error) = self.remove_earlier_sets(&places, &mut publisher) {
                say!("cannot remove an earlier run's outputs: {error}");
                written.lacking = true;
            }
        }
        published_files
    }

    /// Whoever converts with `-o page.html` means the page, and not a prefix.
    fn publish_page(&self, set: &StagedSet) -> io::Result<()> {
        let page = set.place.wanted.path();
        if self.occasion.is_run() || !set.is_whole || page.extension().is_none_or(|it| it != "html")
        {
            return Ok(());
        }
        let files = set.staging.files()?;
        if let Some(report) = files
            .iter()
            .find(|entry| Format::of_file(&entry.name) == Some(Format::Report))
        {
            fs::rename(set.staging.prefix.file(&report.name), &page)?;
            self.announce(&[page]);
        }
        Ok(())
    }

    fn origin(&self, sources: &[&Source]) -> Option<u64> {
        self.settings.from.or(self.settings.to)?;
        input(sources).origin()
    }

    /// Oldest first.
    fn read(&self, recordings: &[PathBuf], written: &mut Written) -> Vec<Source> {
        let mut sources = Vec::new();
        for path in recordings {
            let read = match ImportFormat::of(path) {
                Some(format) => Source::import(path, format).map_err(OpenError::from),
                None => Source::read(path).map(|source| vec![source]),
            };
            match read {
                Ok(processes) => sources.extend(processes),
                // A process that is killed as it creates its recording has recorded nothing.
                Err(OpenError::NotARecording) if self.occasion.is_run() => {}
                Err(error) => {
                    let is_unknown = matches!(error, OpenError::NotARecording);
                    let others =
                        ", nor named as a PyTorch trace (.json, .gz) or a rocpd database (.db)";
                    say!(
                        "{}: {error}{}",
                        path.display(),
                        if is_unknown { others } else { "" }
                    );
                    written.lacking = true;
                }
            }
        }
        sources.sort_by_key(|source| source.process.start);
        sources
    }

    /// Those that are worth converting.
    fn select<'a>(&self, mut sources: Vec<&'a Source>, written: &mut Written) -> Vec<&'a Source> {
        sources.retain(|source| source.matters);
        let count = sources.len();
        sources.retain(|source| self.settings.selects_rank(source.process.rank.unwrap_or(0)));
        written.filtered |= sources.len() < count;
        sources
    }
}

/// The one way from what a command was given to the model.
fn input(sources: &[&Source]) -> Input {
    let mut input = Input::default();
    for source in sources {
        match &source.imported {
            Some(process) => input.sources.push(Box::new(process.clone())),
            None => source.recording().add_to(&mut input),
        }
    }
    input
}

/// Of several dumps of one process, the last is used.
fn without_earlier_dumps(mut sources: Vec<&Source>) -> Vec<&Source> {
    let image = |source: &Source| {
        (
            source.imported.as_ref().map(|_| real_path(&source.path)),
            source.process.hostname.clone(),
            source.process.pid,
            source.process.start,
        )
    };
    sources.sort_by_key(|source| (image(source), std::cmp::Reverse(source.summary.end)));
    sources.dedup_by_key(|source| image(source));
    sources.sort_by_key(|source| (source.process.rank, source.process.start));
    sources
}
