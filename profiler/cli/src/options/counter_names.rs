//! The counters of one `--pmc`, or of one of `pmc_groups`.

use anyhow::{Context, Result, ensure};
use serde_json::Value as Json;

use super::field::Value;

const MAX_NAMES: usize = 4096;

#[derive(Clone, Debug, PartialEq)]
pub struct CounterName {
    pub name: String,
    /// The one GPU to count it on.
    pub device: Option<usize>,
}

impl std::fmt::Display for CounterName {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.name)?;
        self.device.map_or(Ok(()), |it| write!(out, ":device={it}"))
    }
}

#[derive(Clone, Debug)]
pub struct CounterNames(pub Vec<CounterName>);

fn name(word: &str) -> Result<CounterName> {
    let (name, qualifier) = word
        .split_once(':')
        .map_or((word, None), |(a, b)| (a, Some(b)));
    let device = |text: &str| {
        (text.strip_prefix("device=").and_then(|it| it.parse().ok()))
            .with_context(|| format!("expected NAME or NAME:device=N, not {word:?}"))
    };
    Ok(CounterName {
        name: name.into(),
        device: qualifier.map(device).transpose()?,
    })
}

impl Value for CounterNames {
    const PLACEHOLDER: &'static str = "COUNTER";

    /// rocprofv3's variables begin with `pmc:`.
    fn parse(text: &str) -> Result<Self> {
        let list = text
            .trim()
            .strip_prefix("pmc:")
            .unwrap_or(text)
            .replace(',', " ");
        let names = list
            .split_whitespace()
            .map(name)
            .collect::<Result<Vec<_>>>()?;
        ensure!(!names.is_empty(), "it names no counter");
        ensure!(
            names.len() <= MAX_NAMES,
            "it names more than {MAX_NAMES} counters"
        );
        Ok(Self(names))
    }

    fn to_json(&self) -> Json {
        self.0.iter().map(ToString::to_string).collect()
    }

    fn is_blank(text: &str) -> bool {
        text.trim().is_empty()
    }
}
