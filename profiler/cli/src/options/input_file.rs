//! rocprofv3's input files: a list of jobs, each of which runs the program once.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::{Settings, find_key, yaml};

const MAX_BYTES: u64 = 1 << 20;
const MAX_JOBS: usize = 10_000;

pub fn read_text(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?
        .take(MAX_BYTES + 1)
        .read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() as u64 <= MAX_BYTES,
        "it is larger than {} MB",
        MAX_BYTES >> 20
    );
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(
        !is_malformed && !text.contains('\0'),
        "it is neither UTF-8, nor UTF-16 with a byte-order mark"
    );
    Ok(text.into_owned())
}

pub fn is_counter_list(path: &Path) -> bool {
    path.extension()
        .is_some_and(|it| it.eq_ignore_ascii_case("txt"))
}

/// A job for each line of the form `pmc: NAME...`.
fn counter_jobs(text: &str) -> Result<Value> {
    let mut jobs = Vec::new();
    for (line, number) in text.lines().zip(1..) {
        let line = line.split('#').next().unwrap_or_default().trim();
        match line
            .split_once(':')
            .map(|(key, names)| (key.trim(), names.trim()))
        {
            _ if line.is_empty() => {}
            Some(("pmc", names)) if !names.is_empty() => {
                jobs.push(serde_json::json!({"pmc": names}))
            }
            // Files for the first rocprof have these, and rocprofv3 passes over them too.
            Some((key @ ("gpu" | "range" | "kernel"), _)) => {
                crate::say!(
                    "line {number}: `{key}` has no effect; use the options for kernel filters"
                );
            }
            _ => bail!("line {number}: expected `pmc:` and the names of counters"),
        }
    }
    ensure!(!jobs.is_empty(), "it has no line that begins with `pmc:`");
    Ok(serde_json::json!({"jobs": jobs}))
}

pub fn read_jobs(path: &Path) -> Result<Vec<Settings>> {
    let read = || {
        let text = read_text(path)?;
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        jobs(&match extension.to_str() {
            Some("json") => serde_json::from_str(&text)?,
            Some("yaml" | "yml") => yaml::parse(&text)?,
            Some("txt") => counter_jobs(&text)?,
            _ => bail!("the name must end in .json, .yaml, .yml or .txt"),
        })
    };
    read().with_context(|| format!("input file {}", path.display()))
}

/// Other sections are for other programs, or hold anchors.
fn jobs(file: &Value) -> Result<Vec<Settings>> {
    let mut keys = file.as_object().into_iter().flat_map(|file| file.keys());
    if file.get("jobs").is_none()
        && let Some(key) = keys.next()
    {
        bail!("unknown key `{key}`; options go in a list of jobs under `jobs`");
    }
    // Most likely it has lost its indentation.
    let is_plain = |key: &&String| !file[key].is_object() && find_key(key).is_some();
    for key in keys.filter(is_plain) {
        crate::say!("`{key}` is outside the list of jobs, where it has no effect");
    }
    let jobs = file["jobs"]
        .as_array()
        .filter(|jobs| !jobs.is_empty())
        .context("expected a list of jobs under `jobs`")?;
    ensure!(jobs.len() <= MAX_JOBS, "it has more than {MAX_JOBS} jobs");
    let job = |(job, number)| Settings::from_json(job).with_context(|| format!("job {number}"));
    jobs.iter().zip(1..).map(job).collect()
}
