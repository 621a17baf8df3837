//! The user's patterns during one pass over the recordings, and what became of them.

use std::sync::Arc;

use anyhow::Result;
use rocscope_outputs::Pattern;

use crate::options::{Matcher, Settings};
use crate::say;

pub struct Patterns {
    include: Option<Matcher>,
    exclude: Option<Matcher>,
    groups: Vec<Matcher>,
}

fn for_outputs(matcher: &Matcher) -> Pattern {
    let matcher = matcher.clone();
    Pattern::new(
        matcher.text.clone(),
        Arc::new(move |name| matcher.matches(name)),
    )
}

impl Patterns {
    pub fn new(settings: &Settings) -> Result<Self> {
        Ok(Self {
            include: settings
                .kernel_include_regex
                .as_ref()
                .map(|it| it.anywhere())
                .transpose()?,
            exclude: settings
                .kernel_exclude_regex
                .as_ref()
                .map(|it| it.anywhere())
                .transpose()?,
            groups: settings
                .summary_groups
                .iter()
                .map(|it| it.whole())
                .collect::<Result<_>>()?,
        })
    }

    pub fn include(&self) -> Option<Pattern> {
        self.include.as_ref().map(for_outputs)
    }

    pub fn exclude(&self) -> Option<Pattern> {
        self.exclude.as_ref().map(for_outputs)
    }

    pub fn groups(&self) -> Vec<Pattern> {
        self.groups.iter().map(for_outputs).collect()
    }

    /// Fails if a pattern took too long, which makes the outputs worthless.
    pub fn check_time(&self) -> Result<()> {
        let mut all = self.include.iter().chain(&self.exclude).chain(&self.groups);
        match all.find(|matcher| matcher.gave_up()) {
            Some(slow) => anyhow::bail!(
                "`{}` takes too long to match: avoid a repetition inside another",
                slow.text
            ),
            None => Ok(()),
        }
    }

    /// Names each pattern that matched nothing. Returns whether something is missing for that reason.
    pub fn report_misses(&self) -> bool {
        let missed = |option: &str, what: &str, matcher: &Matcher| {
            let say = |example: String| {
                say!(
                    "{option} `{}` matches no {what}, such as `{:.200}`",
                    matcher.text,
                    example.escape_debug().to_string()
                )
            };
            matcher.missed_all().map(say).is_some()
        };
        let groups = self
            .groups
            .iter()
            .filter(|it| missed("--summary-groups", "domain's whole name", it));
        let include = self
            .include
            .iter()
            .filter(|it| missed("--kernel-include-regex", "kernel", it));
        let missing = groups.count() + include.count();
        self.exclude
            .as_ref()
            .map(|it| missed("--kernel-exclude-regex", "kernel", it));
        missing > 0
    }
}
