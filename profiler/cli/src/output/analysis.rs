//! Has recordings analysed: for `analyze` and `diff`, and for the overview at the end of a run.

use std::io::stderr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rocscope_analysis::{Analysis, FindingKind, terminal};
use rocscope_model::{Input, Problem, Trace};

use super::patterns::Patterns;
use super::prefix::shortest;
use super::set::{StagedSet, progress_bar, show_progress};
use super::{Writer, Written, conversion, input, without_earlier_dumps};
use crate::options::Switch;
use crate::{print_to, say};

impl Writer<'_> {
    /// Also returns whether the recordings are whole.
    pub fn analyze(&self, recordings: &[PathBuf]) -> Result<(Analysis, bool)> {
        let mut written = Written::default();
        let all = self.read(recordings, &mut written);
        ensure!(!all.is_empty(), "there is nothing to analyse");
        let origin = input(&all.iter().collect::<Vec<_>>()).origin();
        let sources = without_earlier_dumps(self.select(all.iter().collect(), &mut written));
        let patterns = Patterns::new(self.settings)?;
        let (mut analysis, problems) = self.examine(input(&sources), origin, &patterns)?;
        problems.iter().for_each(|problem| say!("{problem}"));
        let has_missed = patterns.report_misses();
        ensure!(
            analysis.events > 0,
            "the traces hold no events that were asked for"
        );
        let is_whole = problems.is_empty() && written.is_complete();
        (analysis.notes).extend(
            (!is_whole)
                .then(|| "Events are missing, so the GPU may seem idle where it was not.".into()),
        );
        Ok((analysis, is_whole && !has_missed))
    }

    fn examine(
        &self,
        input: Input,
        origin: Option<u64>,
        patterns: &Patterns,
    ) -> Result<(Analysis, Vec<Problem>)> {
        let mut view = conversion::options(self.settings, patterns).view();
        view.selection.origin = origin;
        let scratch =
            (self.occasion.run.as_ref()).map_or_else(std::env::temp_dir, |run| run.session.into());
        let bar = progress_bar("analysing");
        let show = |progress| show_progress(&bar, progress);
        let trace = Trace::new(input, &view).with_progress(1, &show);
        let analysis = trace.step(1, || rocscope_analysis::analyze(&trace, &scratch));
        bar.finish_and_clear();
        patterns.check_time()?;
        let analysis =
            analysis.with_context(|| format!("cannot sort the events in {}", scratch.display()))?;
        Ok((analysis, trace.problems()))
    }

    /// Tells the user of the `files` that `sets` became, and what to do with them.
    pub(super) fn conclude(&self, sets: &[StagedSet], files: &[PathBuf]) {
        let is_wanted =
            |switch: Switch| switch.is_on() && self.occasion.is_last() && !sets.is_empty();
        let [overview, roofline] = [self.settings.overview, self.settings.roofline].map(is_wanted);
        let mut is_shown = false;
        match (overview || roofline).then(|| self.examine_sets(sets)) {
            Some(Ok(analysis)) => {
                is_shown = overview && self.show_overview(&analysis);
                if roofline {
                    is_shown |= show_rooflines(&analysis);
                }
            }
            Some(Err(error)) => {
                let missing = if overview { "overview" } else { "roofline" };
                say!("there is no {missing}: {error:#}");
            }
            None => {}
        }
        self.announce(files);
        if !is_shown || !self.occasion.is_run() || self.settings.is_quiet() {
            return;
        }
        let is_recording = |file: &&PathBuf| {
            file.extension()
                .is_some_and(|it| it == rocscope_format::EXTENSION)
        };
        let kept: Vec<_> = files.iter().filter(is_recording).collect();
        let holds_all = |folder: &&Path| kept.iter().all(|file| file.starts_with(folder));
        // A rank names its folder, where the other ranks' recordings are.
        let mut places = kept
            .first()
            .into_iter()
            .flat_map(|it| it.ancestors().skip(self.has_peers().into()));
        if let Some(path) = places.find(holds_all).map(|it| shortest(it).to_string()) {
            let path =
                shlex::try_quote(if path.is_empty() { "." } else { &path }).unwrap_or_default();
            say!("next: rocscope analyze {path}    (`report` for a timeline)");
        }
    }

    fn examine_sets(&self, sets: &[StagedSet]) -> Result<Analysis> {
        let sources: Vec<_> = sets
            .iter()
            .flat_map(|set| set.sources.iter().copied())
            .collect();
        let (analysis, _) = self.examine(input(&sources), None, &Patterns::new(self.settings)?)?;
        Ok(analysis)
    }

    fn has_peers(&self) -> bool {
        self.occasion.run.as_ref().is_some_and(|run| run.has_peers)
    }

    /// Returns whether it was shown.
    fn show_overview(&self, analysis: &Analysis) -> bool {
        // The ranks of a job share a terminal, so only the first speaks, and any that hung.
        let is_shown = !self.has_peers()
            || analysis.processes.iter().any(|it| it.rank == Some(0))
            || analysis
                .findings
                .iter()
                .any(|it| it.kind == FindingKind::Hang);
        if is_shown {
            // Nobody asked for it, so it stays out of the program's own output.
            print_to(stderr(), format!("\n{}\n", terminal::summary(analysis)));
        }
        is_shown
    }
}

/// Returns whether there were any.
fn show_rooflines(analysis: &Analysis) -> bool {
    match analysis.rooflines.is_empty() {
        true => say!("there is no roofline: no kernel has its counters; record with --roofline"),
        false => print_to(stderr(), format!("\n{}\n", terminal::rooflines(analysis))),
    }
    !analysis.rooflines.is_empty()
}
