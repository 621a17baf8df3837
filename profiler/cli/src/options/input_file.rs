//! rocprofv3's input files: a list of jobs, each of which runs the program once.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;
use yaml_rust2::{Yaml, YamlLoader};

use super::Settings;

pub fn read_jobs(path: &Path) -> Result<Vec<Settings>> {
    let read = || {
        let text = decode(&std::fs::read(path)?)?;
        let extension = path
            .extension()
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase();
        jobs(&match extension.as_str() {
            "json" => serde_json::from_str(&text)?,
            "yaml" | "yml" => parse_yaml(&text)?,
            "txt" => {
                bail!("a text input file lists hardware counters, which rocscope does not collect")
            }
            _ => bail!("the name must end in .json, .yaml or .yml"),
        })
    };
    read().with_context(|| format!("input file {}", path.display()))
}

/// UTF-8, or UTF-16 with a byte-order mark, as Windows programs save it.
fn decode(bytes: &[u8]) -> Result<String> {
    let utf16 = |unit: fn([u8; 2]) -> u16| {
        String::from_utf16(
            &bytes
                .as_chunks()
                .0
                .iter()
                .copied()
                .map(unit)
                .collect::<Vec<_>>(),
        )
    };
    let text = match bytes {
        [0xff, 0xfe, ..] => utf16(u16::from_le_bytes)?,
        [0xfe, 0xff, ..] => utf16(u16::from_be_bytes)?,
        _ => str::from_utf8(bytes).context("it is not UTF-8")?.to_owned(),
    };
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

fn parse_yaml(text: &str) -> Result<Value> {
    let documents = YamlLoader::load_from_str(text)?;
    let mut documents = documents
        .iter()
        .filter(|document| !document.is_null() && !document.is_badvalue());
    let first = documents.next().map_or(Ok(Value::Null), to_json);
    ensure!(
        documents.next().is_none(),
        "it has several YAML documents; list all jobs in one"
    );
    first
}

fn to_json(yaml: &Yaml) -> Result<Value> {
    Ok(match yaml {
        Yaml::Null => Value::Null,
        Yaml::Boolean(value) => (*value).into(),
        Yaml::Integer(value) => (*value).into(),
        Yaml::Real(text) | Yaml::String(text) => text.as_str().into(),
        Yaml::Array(items) => items.iter().map(to_json).collect::<Result<_>>()?,
        Yaml::Hash(entries) => {
            let mut object = serde_json::Map::new();
            for (key, value) in entries {
                match (
                    key.as_str()
                        .with_context(|| format!("unknown key {key:?}"))?,
                    to_json(value)?,
                ) {
                    // A merge key brings in another job's options, which those given here override.
                    ("<<", Value::Object(shared)) => shared.into_iter().for_each(|(key, value)| {
                        object.entry(key).or_insert(value);
                    }),
                    (key, value) => drop(object.insert(key.to_owned(), value)),
                }
            }
            object.into()
        }
        Yaml::Alias(_) | Yaml::BadValue => bail!("it has a value that cannot be read"),
    })
}

fn jobs(file: &Value) -> Result<Vec<Settings>> {
    if let Some(key) = file.as_object().and_then(|file| {
        file.keys()
            .find(|key| !["jobs", "$schema"].contains(&key.as_str()))
    }) {
        bail!("unknown key `{key}`; options go in a list under `jobs`");
    }
    let jobs = file["jobs"]
        .as_array()
        .filter(|jobs| !jobs.is_empty())
        .context("expected a list of jobs under `jobs`")?;
    jobs.iter()
        .zip(1..)
        .map(|(job, number)| Settings::from_json(job).with_context(|| format!("job {number}")))
        .collect()
}
