//! The settings of one job, from the command line, an input file and the environment.

mod command_line;
mod input_file;
mod table;
pub mod values;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use anyhow::{Context, Result, bail, ensure};
use clap::ArgMatches;
use serde_json::{Map, Value};

pub use command_line::command_line;
pub use input_file::read_jobs;
pub use table::FORMATS;
use table::{GROUPS, Scope, Spec};
use values::Kind;

/// The options that were given, by their long names. Every value has passed [`Kind::normalize`].
#[derive(Clone, Debug, Default)]
pub struct Settings(BTreeMap<&'static str, Vec<String>>);

fn spec(name: &str) -> &'static Spec {
    table::find(name).unwrap_or_else(|| panic!("there is no option `{name}`"))
}

impl Settings {
    pub fn from_command_line(matches: &ArgMatches) -> Self {
        let given = |spec: &'static Spec| {
            Some((
                spec.name,
                matches
                    .try_get_many::<String>(spec.name)
                    .ok()??
                    .cloned()
                    .collect(),
            ))
        };
        Self(table::all().filter_map(given).collect())
    }

    /// Reads a job of an input file, or what [`Self::to_json`] wrote.
    pub fn from_json(job: &Value) -> Result<Self> {
        let mut settings = Self::default();
        for (key, value) in job
            .as_object()
            .context("expected options and their values")?
        {
            let spec =
                table::find(&key.trim().replace('_', "-")).filter(|spec| spec.name != "input");
            let spec = spec.with_context(|| format!("unknown key `{key}`"))?;
            let items = value
                .as_array()
                .map_or(std::slice::from_ref(value), Vec::as_slice);
            let mut texts: Vec<_> = (items.iter().filter(|item| !item.is_null()))
                .map(|item| {
                    item.as_str()
                        .map_or_else(|| item.to_string(), str::to_owned)
                })
                .collect();
            let nested = items.iter().any(|item| item.is_object() || item.is_array());
            ensure!(
                !nested || matches!(spec.kind, Kind::Anything | Kind::Ranges),
                "`{key}` takes plain values"
            );
            match (spec.kind, spec.separator) {
                (Kind::Ranges, _) if !texts.is_empty() => {
                    texts = vec![texts.join(",").replace('"', "")]
                }
                (Kind::Choice(_), Some(_)) => {
                    texts = texts
                        .join(" ")
                        .replace(',', " ")
                        .split_whitespace()
                        .map(str::to_owned)
                        .collect()
                }
                _ => ensure!(
                    texts.len() <= 1 || spec.separator.is_some(),
                    "`{key}` takes one value"
                ),
            }
            settings
                .insert(spec, texts.iter().map(String::as_str))
                .with_context(|| format!("`{key}`"))?;
        }
        Ok(settings)
    }

    pub fn to_json(&self) -> Value {
        let entry = |(name, texts): (&&str, &Vec<String>)| {
            let value = match spec(name) {
                Spec {
                    separator: Some(_), ..
                } => texts.clone().into(),
                Spec {
                    kind: Kind::Switch, ..
                } => self.is_on(name).into(),
                Spec {
                    kind: Kind::Number(_),
                    ..
                } => self.number(name).into(),
                _ => self.text(name).into(),
            };
            (name.replace('-', "_"), value)
        };
        self.0.iter().map(entry).collect::<Map<_, _>>().into()
    }

    fn insert<'a>(&mut self, spec: &Spec, texts: impl Iterator<Item = &'a str>) -> Result<()> {
        for text in texts {
            let value = spec
                .kind
                .normalize(text)
                .with_context(|| format!("invalid value {text:?}"))?;
            self.0.entry(spec.name).or_default().push(value);
        }
        Ok(())
    }

    /// Adds a job of an input file, which must not contradict these settings.
    pub fn with_job(&self, job: Self) -> Result<Self> {
        for (name, values) in &job.0 {
            if let Some(own) = self.0.get(name).filter(|own| *own != values) {
                bail!(
                    "--{name} is `{}` on the command line and `{}` in the input file",
                    own.join(" "),
                    values.join(" ")
                );
            }
        }
        Ok(self.clone().or(job))
    }

    /// Takes from `defaults` what is not set here.
    pub fn or(self, mut defaults: Self) -> Self {
        defaults.0.extend(self.0);
        defaults
    }

    /// Takes defaults from the `ROCPROF_*` variables. Formats add up, as they do in rocprofv3.
    pub fn with_environment(mut self) -> Result<Self> {
        for spec in table::all() {
            let Some(name) = spec.variable.map(|name| format!("ROCPROF_{name}")) else {
                continue;
            };
            let Some(value) = std::env::var_os(&name) else {
                continue;
            };
            if self.0.contains_key(spec.name) && spec.name != "output-format" {
                continue;
            }
            let value = value
                .to_str()
                .with_context(|| format!("{name} is not UTF-8"))?;
            let texts = value
                .split(spec.separator.unwrap_or("\0"))
                .filter(|text| !text.trim().is_empty());
            self.insert(spec, texts).with_context(|| name.clone())?;
        }
        Ok(self)
    }

    /// Fails if any option asks for what rocscope cannot do.
    pub fn refuse_unsupported(&self) -> Result<()> {
        for group in GROUPS {
            let Scope::Refused(reason) = group.scope else {
                continue;
            };
            if let Some(spec) = group
                .options
                .iter()
                .find(|spec| self.text(spec.name).is_some_and(|value| value != "false"))
            {
                let variable = spec
                    .variable
                    .map(|name| format!(" (or ROCPROF_{name})"))
                    .unwrap_or_default();
                bail!("--{}{variable} is not supported: {reason}", spec.name);
            }
        }
        ensure!(
            self.text("perfetto-backend") != Some("system"),
            "--perfetto-backend system is not supported: rocscope writes Perfetto files itself, and feeds no daemon"
        );
        Ok(())
    }

    /// No values unset the option.
    pub fn set(&mut self, name: &str, values: impl IntoIterator<Item: ToString>) {
        self.0.insert(
            spec(name).name,
            values.into_iter().map(|value| value.to_string()).collect(),
        );
        self.0.retain(|_, values| !values.is_empty());
    }

    /// Sets an option that was not given.
    pub fn imply(&mut self, name: &str, values: impl IntoIterator<Item: ToString>) {
        if !self.has(name) {
            self.set(name, values);
        }
    }

    pub fn list(&self, name: &str) -> &[String] {
        self.0.get(spec(name).name).map_or(&[], Vec::as_slice)
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.list(name).first().map(String::as_str)
    }

    pub fn has(&self, name: &str) -> bool {
        self.text(name).is_some()
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.text(name) == Some("true")
    }

    pub fn is_off(&self, name: &str) -> bool {
        self.text(name) == Some("false")
    }

    /// A number, a size in bytes, or a time in nanoseconds.
    pub fn number(&self, name: &str) -> Option<u64> {
        let parse = match spec(name).kind {
            Kind::Size => values::size,
            Kind::Time => values::time,
            _ => values::number,
        };
        parse(self.text(name)?).ok()
    }

    pub fn ranges(&self, name: &str) -> Vec<RangeInclusive<u64>> {
        self.list(name)
            .iter()
            .flat_map(|text| values::ranges(text))
            .flatten()
            .collect()
    }

    /// Whether a list of ranks is absent or has `rank`.
    pub fn selects(&self, name: &str, rank: u32) -> bool {
        !self.has(name)
            || self
                .ranges(name)
                .iter()
                .any(|ranks| ranks.contains(&rank.into()))
    }
}
