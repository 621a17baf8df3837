//! The settings of one job, from the command line, an input file and the environment.

mod choices;
mod command_line;
mod counter_names;
mod field;
mod input_file;
mod openmp;
mod pattern;
mod spec;
mod table;
pub mod values;
mod yaml;

use anyhow::{Context, Result, bail, ensure};
use clap::ArgMatches;
use rocscope_session::TraceKinds;
use serde_json::{Map, Value as Json};

pub use choices::{LogLevel, OutputFormat, PeriodUnit};
pub use command_line::command_line;
pub use counter_names::{CounterName, CounterNames};
pub use field::{Switch, Value};
pub use input_file::{is_counter_list, read_jobs};
pub use pattern::Matcher;
pub use table::Settings;

use choices::PerfettoBackend;
use field::Arity;
use spec::{Scope, Spec};
use table::GROUPS;

/// The option that a key of an input file names.
fn find_key(key: &str) -> Option<&'static Spec> {
    let (key, long) = (key.trim().replace('-', "_"), key.trim().replace('_', "-"));
    table::all().find(|spec| spec.key == key || spec.alias == Some(&long))
}

/// The texts of a value of an input file, without the empty ones.
fn texts_in(value: &Json) -> Result<Vec<String>> {
    Ok(match value {
        Json::Null => Vec::new(),
        Json::String(text) if text.is_empty() => Vec::new(),
        Json::String(text) => vec![text.clone()],
        Json::Bool(_) | Json::Number(_) => vec![value.to_string()],
        Json::Array(items) => items
            .iter()
            .map(texts_in)
            .collect::<Result<Vec<_>>>()?
            .concat(),
        Json::Object(entries) if entries.is_empty() => Vec::new(),
        Json::Object(_) => bail!("expected a value or a list, not a mapping"),
    })
}

/// One text for each inner list, or one in all if there is none.
fn groups_in(value: &Json) -> Result<Vec<String>> {
    let nested = value
        .as_array()
        .filter(|items| items.iter().any(Json::is_array));
    let groups = nested.map_or(std::slice::from_ref(value), Vec::as_slice);
    groups
        .iter()
        .map(|group| Ok(texts_in(group)?.join(" ")))
        .collect()
}

impl Settings {
    pub fn from_command_line(matches: &ArgMatches) -> Result<Self> {
        let mut settings = Self::default();
        for spec in table::all() {
            // A subcommand has only some of the options.
            let occurrences = matches.try_get_occurrences::<String>(spec.key);
            for occurrence in occurrences.ok().flatten().into_iter().flatten() {
                let mut texts: Vec<_> = occurrence.cloned().collect();
                if spec.takes_groups() {
                    texts = vec![texts.join(" ")];
                }
                texts
                    .iter()
                    .try_for_each(|text| (spec.get_mut)(&mut settings).add(text))?;
            }
        }
        Ok(settings)
    }

    /// Reads a job of an input file, or what [`Self::to_json`] wrote.
    pub fn from_json(job: &Json) -> Result<Self> {
        let mut settings = Self::default();
        for (key, value) in job
            .as_object()
            .context("expected options and their values")?
        {
            let spec = find_key(key).with_context(|| format!("unknown key `{key}`"))?;
            ensure!(
                (spec.get)(&settings).to_json().is_none(),
                "`{key}` is given twice, in two spellings"
            );
            let texts = if spec.takes_groups() {
                groups_in(value)
            } else {
                texts_in(value)
            };
            let added = texts.and_then(|texts| settings.add_all(spec, texts));
            added.with_context(|| format!("`{key}`"))?;
        }
        Ok(settings)
    }

    /// Whether program counters are sampled. As in rocprofv3, an interval of 0 by itself says no.
    pub fn samples(&self) -> bool {
        let is_tuned = self.pc_sampling_method.is_some()
            || self.pc_sampling_unit.is_some()
            || self.pc_sampling_interval.is_some_and(|it| it != 0);
        self.pc_sampling.is_on() || is_tuned && self.pc_sampling != Switch::Off
    }

    pub fn to_json(&self) -> Json {
        let entry = |spec: &Spec| Some((spec.key.to_owned(), (spec.get)(self).to_json()?));
        table::all().filter_map(entry).collect::<Map<_, _>>().into()
    }

    /// Takes the values of an input file or a variable, which are looser than the command line's.
    fn add_all(&mut self, spec: &Spec, mut texts: Vec<String>) -> Result<()> {
        let field = (spec.get_mut)(self);
        let shape = field.shape();
        if shape.placeholder == values::Ranges::PLACEHOLDER {
            texts = vec![texts.join(",")];
        } else if shape.arity == Arity::Many && !shape.choices.is_empty() {
            texts = texts
                .join(" ")
                .replace(',', " ")
                .split_whitespace()
                .map(str::to_owned)
                .collect();
        }
        ensure!(
            texts.len() <= 1 || shape.arity == Arity::Many,
            "it takes one value"
        );
        texts.iter().try_for_each(|text| {
            field
                .add(text)
                .with_context(|| format!("invalid value {text:?}"))
        })
    }

    /// Adds a job of an input file, which must not contradict these settings.
    pub fn with_job(&self, job: Self) -> Result<Self> {
        ensure!(job.input.is_none(), "an input file cannot name another");
        for spec in table::all() {
            if let (Some(own), Some(other)) =
                ((spec.get)(self).to_json(), (spec.get)(&job).to_json())
            {
                ensure!(
                    own == other,
                    "--{} is {own} on the command line and {other} in the input file",
                    spec.long()
                );
            }
        }
        Ok(self.clone().or(job))
    }

    /// Takes defaults from the `ROCPROF_*` variables. Formats add up, as they do in rocprofv3.
    pub fn with_environment(mut self) -> Result<Self> {
        let mut formats = std::mem::take(&mut self.output_format);
        for spec in table::all() {
            let Some(name) = spec.variable.map(|name| format!("ROCPROF_{name}")) else {
                continue;
            };
            let Some(value) =
                std::env::var_os(&name).filter(|_| (spec.get)(&self).to_json().is_none())
            else {
                continue;
            };
            let value = value
                .to_str()
                .with_context(|| format!("{name} is not UTF-8"))?;
            let texts = value
                .split(spec.separator.unwrap_or("\0"))
                .filter(|text| !text.trim().is_empty());
            self.add_all(spec, texts.map(str::to_owned).collect())
                .with_context(|| name.clone())?;
        }
        formats.append(&mut self.output_format);
        self.output_format = formats;
        Ok(self)
    }

    /// Fails if any option asks for what rocscope cannot do.
    pub fn refuse_unsupported(&self) -> Result<()> {
        let is_asked_for = |spec: &&Spec| {
            (spec.get)(self)
                .to_json()
                .is_some_and(|value| value != false)
        };
        for group in GROUPS {
            if let (Scope::Refused(reason), Some(spec)) =
                (group.scope, group.options.iter().find(is_asked_for))
            {
                let variable = spec.variable.map(|name| format!(" (or ROCPROF_{name})"));
                bail!(
                    "--{}{} is not supported: {reason}",
                    spec.long(),
                    variable.unwrap_or_default()
                );
            }
        }
        ensure!(
            self.perfetto_backend != Some(PerfettoBackend::System),
            "--perfetto-backend system is not supported: rocscope writes Perfetto files itself, and feeds no daemon"
        );
        Ok(())
    }

    /// Turns on the switches that others imply.
    pub fn apply_implications(&mut self) {
        for spec in table::all() {
            if spec.implied_by.is_some_and(|condition| condition(self))
                && let Some(switch) = spec.switch_mut(self)
            {
                switch.imply();
            }
        }
    }

    /// What the switches in a `chosen` state trace.
    pub fn domains(&self, chosen: fn(Switch) -> bool) -> TraceKinds {
        let switches = table::all().filter(|spec| spec.switch(self).is_some_and(chosen));
        let openmp = self
            .openmp_operations()
            .filter(|_| !self.ompt_trace.is_empty() || chosen(Switch::Implied))
            .map(|_| rocscope_session::TraceKind::OpenMp);
        switches
            .flat_map(|spec| spec.domains)
            .copied()
            .chain(openmp)
            .fold(TraceKinds::NONE, TraceKinds::with)
    }

    /// The switches that are on and trace any of `kinds`.
    pub fn options_that_trace(&self, kinds: TraceKinds) -> Vec<String> {
        table::all()
            .filter(|spec| spec.switch(self).is_some_and(Switch::is_on))
            .filter(|spec| TraceKinds::of(spec.domains).overlaps(kinds))
            .map(|spec| format!("--{}", spec.long()))
            .collect()
    }

    /// Whether both lists of ranks are absent or have `rank`.
    pub fn selects_rank(&self, rank: u32) -> bool {
        [&self.rank, &self.profile_mpi_ranks]
            .into_iter()
            .flatten()
            .all(|ranks| ranks.contains(rank.into()))
    }

    pub fn decoder_folders(&self) -> Vec<std::path::PathBuf> {
        self.att_library_path
            .iter()
            .map(|it| it.0.as_str().into())
            .collect()
    }

    /// Whether `-f` names it.
    pub fn writes(&self, format: rocscope_outputs::Format) -> bool {
        self.output_format
            .contains(&OutputFormat::Converted(format))
    }

    /// Where the outputs go, if `-d` names no folder.
    pub fn stream(&self) -> Option<rocscope_outputs::Destination> {
        match self.output_directory.as_ref()?.0.as_str() {
            "stdout" => Some(rocscope_outputs::Destination::Stdout),
            "stderr" => Some(rocscope_outputs::Destination::Stderr),
            _ => None,
        }
    }

    /// Whether hardware counters are collected.
    pub fn counts(&self) -> bool {
        self.roofline.is_on() || !(self.pmc.is_empty() && self.pmc_groups.is_empty())
    }

    /// What messages call the user's definitions of counters, and their text.
    pub fn extra_definitions(&self) -> Result<Option<(String, String)>> {
        let Some(values::PathText(path)) = &self.extra_counters else {
            let text = self.extra_counters_contents.clone();
            return Ok(text.map(|text| ("ROCPROF_EXTRA_COUNTERS_CONTENTS".into(), text)));
        };
        let text = input_file::read_text(path.as_ref())
            .with_context(|| format!("--extra-counters {path}"))?;
        Ok(Some((path.clone(), text)))
    }

    /// Whether the files that are written go unmentioned.
    pub fn is_quiet(&self) -> bool {
        matches!(
            self.log_level,
            Some(LogLevel::Fatal | LogLevel::Error | LogLevel::Warning)
        )
    }
}
