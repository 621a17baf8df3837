//! Writes one set of outputs, and reports on it.

use std::fs;
use std::io::{stderr, stdout};
use std::path::Path;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use rocscope_outputs::{Destination, Input, Problem, Progress, SummaryOptions};

use super::claim::named;
use super::source::{self, Source};
use super::{Writer, Written, conversion, extras};
use crate::{print_to, say};

impl Writer<'_> {
    pub(super) fn write(
        &self,
        sources: &[Source],
        destination: &Destination,
        written: &mut Written,
    ) {
        let (settings, already) = (self.settings, written.files.len());
        let mut options = conversion::options(settings);
        if !settings.has("output-format") {
            options.formats.push(rocscope_outputs::Format::Rocpd);
        }
        if !self.summarize && options.summary.file.is_none() {
            options.summary = SummaryOptions::default();
        }
        if let Destination::Prefix(prefix) = destination {
            self.write_extras(sources, prefix, written);
        }
        let paths: Vec<_> = sources.iter().map(|source| source.path.clone()).collect();
        let bar = progress_bar();
        let outcome = rocscope_outputs::convert(
            Input::recordings(&paths),
            destination,
            &options,
            &mut |Progress { done, total }| {
                // A conversion that is over at once should not flash a bar.
                if bar.elapsed() > Duration::from_millis(300) {
                    bar.update(|state| {
                        state.set_len(total);
                        state.set_pos(done);
                    });
                }
            },
        );
        bar.finish_and_clear();
        match settings.text("summary-output-file") {
            Some("stderr") => print_to(stderr(), &outcome.summary),
            _ => print_to(stdout(), &outcome.summary),
        }
        written.processes += 1;
        written.files.extend(outcome.files);
        if !matches!(
            settings.text("log-level"),
            Some("fatal" | "error" | "warning")
        ) {
            written.files[already..]
                .iter()
                .for_each(|file| say!("wrote {}", shortest(file).display()));
            if outcome.unfinished > 0 {
                say!(
                    "events that had begun and not ended: {}",
                    outcome.unfinished
                );
            }
        }
        for problem in &outcome.problems {
            say!("{problem}");
            *(if matches!(problem, Problem::Unwritable { .. }) {
                &mut written.unwritable
            } else {
                &mut written.lacking
            }) = true;
        }
    }

    fn write_extras(&self, sources: &[Source], prefix: &Path, written: &mut Written) {
        let formats = self.settings.list("output-format");
        // `report` needs the recording of a run that named no format, and `merge` that of every rank.
        let keep = formats.iter().any(|format| format == "raw")
            || self.session.is_some()
                && (formats.is_empty()
                    || sources.iter().any(|source| source.process.world_size > 1));
        written.add(
            prefix,
            prefix
                .parent()
                .map_or(Ok(()), fs::create_dir_all)
                .map(|()| Vec::new()),
        );
        for (image, source) in sources.iter().enumerate() {
            if keep {
                let path = named(prefix, source::kept_name(image));
                written.add(
                    &path,
                    extras::keep_recording(source, &path).map(|()| vec![path.clone()]),
                );
            }
            if self.settings.is_on("save-code-objects") {
                written.add(
                    &named(prefix, "code_object_id_*"),
                    extras::write_code_objects(source, prefix),
                );
            }
        }
        if self.settings.is_on("output-config") {
            let path = named(prefix, "config.json");
            written.add(
                &path,
                fs::write(&path, format!("{:#}\n", self.settings.to_json()))
                    .map(|()| vec![path.clone()]),
            );
        }
    }
}

/// Drawn only on a terminal.
fn progress_bar() -> ProgressBar {
    let style =
        ProgressStyle::with_template("rocscope: converting {wide_bar} {percent}%, {eta} left");
    ProgressBar::no_length().with_style(style.expect("the template is valid"))
}

fn shortest(path: &Path) -> &Path {
    std::env::current_dir()
        .ok()
        .and_then(|here| path.strip_prefix(here).ok())
        .unwrap_or(path)
}
