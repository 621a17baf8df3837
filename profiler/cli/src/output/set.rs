//! Completes one set of outputs, and reports on it.

use std::fs;
use std::io::{ErrorKind, stderr, stdout};
use std::path::{Path, PathBuf};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use rocscope_outputs::{Destination, Outcome, Problem, Progress};

use super::parallel::Job;
use super::place::Place;
use super::prefix::{Prefix, shortest};
use super::source::{self, Source};
use super::staging::Staging;
use super::{Writer, Written, extras};
use crate::options::OutputFormat;
use crate::{print_to, say};

/// A set that waits in its hidden folder.
pub struct StagedSet<'a> {
    pub sources: Vec<&'a Source>,
    pub place: Place,
    pub origin: Option<u64>,
    pub staging: Staging,
    pub is_whole: bool,
}

impl StagedSet<'_> {
    pub fn job(&self) -> Job<'_> {
        Job {
            sources: &self.sources,
            destination: Destination::Prefix(self.staging.prefix.path()),
            origin: self.origin,
        }
    }
}

impl Writer<'_> {
    /// Returns whether every file could be written. `shown` gives the name that the user knows a file by.
    pub(super) fn report(
        &self,
        sources: &[&Source],
        outcome: Outcome,
        shown: impl Fn(&Path) -> PathBuf,
        written: &mut Written,
    ) -> bool {
        written.processes += 1;
        let is_broken_pipe = |problem: &Problem| matches!(problem, Problem::Unwritable { error, .. } if error.kind() == ErrorKind::BrokenPipe);
        if outcome.problems.iter().any(is_broken_pipe) {
            written.reader_left = true;
            return true;
        }
        match &self.settings.summary_output_file {
            Some(name) if name.eq_ignore_ascii_case("stderr") => {
                print_to(stderr(), &outcome.summary)
            }
            _ => print_to(stdout(), &outcome.summary),
        }
        if outcome.unfinished > 0 && !self.settings.is_quiet() {
            say!(
                "events that had begun and not ended: {}",
                outcome.unfinished
            );
        }
        let corrections = sources
            .iter()
            .flat_map(|source| source.summary.corrections());
        corrections
            .filter(|_| self.occasion.is_last())
            .for_each(|note| say!("{note}"));
        if self.occasion.is_last() {
            outcome.notes.iter().for_each(|note| say!("{note}"));
        }
        let mut is_whole = true;
        for problem in outcome.problems {
            if let Problem::Unwritable { path, error } = problem {
                written.cannot_write(&shown(&path), &error);
                is_whole = false;
            } else {
                say!("{problem}");
                written.lacking = true;
            }
        }
        is_whole
    }

    /// Adds the files that are not conversions. With `keep`, the recordings are among them in any case.
    pub(super) fn add_extras(&self, set: &mut StagedSet, keep: bool, written: &mut Written) {
        let (settings, prefix) = (self.settings, &set.staging.prefix);
        let is_rank = set.place.owner.rank.is_some() && set.place.owner.world_size != 1;
        // `report` needs the recording of a run that named no format, and `merge` that of every rank.
        let keep = settings.output_format.contains(&OutputFormat::Raw)
            || self.occasion.is_run() && (keep || settings.output_format.is_empty() || is_rank);
        let mut results = Vec::new();
        for (image, source) in set.sources.iter().enumerate() {
            if keep && Prefix::new(&source.own_prefix()) != set.place.wanted {
                let name = source::kept_name(image);
                results.push((extras::keep_recording(source, &prefix.file(&name)), name));
            }
            if settings.save_code_objects.is_on() {
                results.push((
                    extras::write_code_objects(source, prefix),
                    "code_object_id_*".into(),
                ));
            }
        }
        if settings.output_config.is_on() {
            let name = "config.json".to_owned();
            results.push((
                fs::write(
                    prefix.file(&name),
                    format!("{:#}\n", super::config::file(settings)),
                ),
                name,
            ));
        }
        for (result, name) in results {
            if let Err(error) = result {
                written.cannot_write(&set.place.wanted.file(name), &error);
                set.is_whole = false;
            }
        }
    }

    pub(super) fn announce(&self, files: &[PathBuf]) {
        let names: Vec<_> = files
            .iter()
            .map(|file| shortest(file).to_string())
            .collect();
        match &names[..] {
            _ if self.settings.is_quiet() => {}
            [first, _, _, _, ..] => {
                let is_shared = |start: &&str| names.iter().all(|name| name.starts_with(start));
                let mut starts = first
                    .rmatch_indices(['_', '/'])
                    .map(|(at, _)| &first[..=at]);
                say!(
                    "wrote {} files: {}*",
                    names.len(),
                    starts.find(is_shared).unwrap_or("")
                );
            }
            few => few.iter().for_each(|name| say!("wrote {name}")),
        }
    }
}

/// Drawn only on a terminal.
pub(super) fn progress_bar(task: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template("rocscope: {msg} {wide_bar} {percent}%, {eta} left");
    let bar = ProgressBar::no_length().with_style(style.expect("the template is valid"));
    bar.with_message(task)
}

pub(super) fn show_progress(bar: &ProgressBar, Progress { done, total }: Progress) {
    // A task that is over at once should not flash a bar.
    if bar.elapsed() > Duration::from_millis(300) {
        bar.update(|state| {
            state.set_len(total);
            state.set_pos(done);
        });
    }
}
