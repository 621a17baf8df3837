//! The values that options take, as people write them.

use std::ops::RangeInclusive;

use anyhow::{Context, Result, ensure};
use serde_json::Value as Json;

use super::field::Value;

impl Value for u64 {
    const PLACEHOLDER: &'static str = "N";

    fn parse(text: &str) -> Result<Self> {
        number(text)
    }

    fn to_json(&self) -> Json {
        (*self).into()
    }
}

impl Value for String {
    fn parse(text: &str) -> Result<Self> {
        Ok(text.into())
    }

    fn to_json(&self) -> Json {
        self.as_str().into()
    }

    fn is_blank(text: &str) -> bool {
        text.is_empty()
    }
}

/// A text that must not be empty.
#[derive(Clone, Debug)]
pub struct Name(pub String);

impl Value for Name {
    const PLACEHOLDER: &'static str = "NAME";

    fn parse(text: &str) -> Result<Self> {
        ensure!(!text.is_empty(), "it is empty");
        Ok(Self(text.into()))
    }

    fn to_json(&self) -> Json {
        self.0.as_str().into()
    }
}

/// A path, which may hold keys. A leading `~` is the home folder also where no shell has seen it.
#[derive(Clone, Debug)]
pub struct PathText(pub String);

impl Value for PathText {
    fn parse(text: &str) -> Result<Self> {
        let Some(rest) = text
            .strip_prefix('~')
            .filter(|rest| rest.is_empty() || rest.starts_with('/'))
        else {
            return Ok(Self(text.into()));
        };
        let home = std::env::home_dir().context("`~` needs HOME to be set")?;
        Ok(Self(format!("{}{rest}", home.display())))
    }

    fn to_json(&self) -> Json {
        self.0.as_str().into()
    }

    fn is_blank(text: &str) -> bool {
        text.is_empty()
    }
}

/// The value of an option that has no effect or is refused. To rocprofv3, 0 and false mean unset.
#[derive(Clone, Debug)]
pub struct Unparsed(String);

impl Value for Unparsed {
    fn parse(text: &str) -> Result<Self> {
        Ok(Self(text.into()))
    }

    fn to_json(&self) -> Json {
        self.0.as_str().into()
    }

    fn is_blank(text: &str) -> bool {
        text.is_empty() || text == "0" || text.eq_ignore_ascii_case("false")
    }
}

/// Bytes.
#[derive(Clone, Copy, Debug)]
pub struct Size(pub u64);

impl Value for Size {
    const PLACEHOLDER: &'static str = "SIZE";

    fn parse(text: &str) -> Result<Self> {
        size(text).map(Self)
    }

    fn to_json(&self) -> Json {
        self.0.into()
    }
}

/// Nanoseconds.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Time(pub u64);

impl Value for Time {
    const PLACEHOLDER: &'static str = "TIME";

    fn parse(text: &str) -> Result<Self> {
        time(text).map(Self)
    }

    fn to_json(&self) -> Json {
        format!("{}ns", self.0).into()
    }
}

/// `1,3-5`, or as rocprofv3 also writes it, `[1, [3-5]]`.
#[derive(Clone, Debug)]
pub struct Ranges(pub Vec<RangeInclusive<u64>>);

impl Ranges {
    fn parts(text: &str) -> impl Iterator<Item = &str> {
        text.split(['[', ']', ',', ' '])
            .filter(|part| !part.is_empty())
    }

    pub fn contains(&self, number: u64) -> bool {
        self.0.iter().any(|range| range.contains(&number))
    }
}

impl Value for Ranges {
    const PLACEHOLDER: &'static str = "LIST";

    fn parse(text: &str) -> Result<Self> {
        Self::parts(text)
            .map(range)
            .collect::<Result<_>>()
            .map(Self)
    }

    fn to_json(&self) -> Json {
        let show = |range: &RangeInclusive<u64>| match (range.start(), range.end()) {
            (first, last) if first == last => first.to_string(),
            (first, last) => format!("{first}-{last}"),
        };
        self.0.iter().map(show).collect::<Vec<_>>().join(",").into()
    }

    fn is_blank(text: &str) -> bool {
        Self::parts(text).next().is_none()
    }
}

pub fn number(text: &str) -> Result<u64> {
    // YAML allows `_` and hexadecimal, and programs that write JSON spell some whole numbers with a point.
    let digits = text.trim().replace('_', "");
    let parsed = match digits.strip_prefix("0x") {
        Some(hexadecimal) => u64::from_str_radix(hexadecimal, 16),
        None => digits.strip_suffix(".0").unwrap_or(&digits).parse(),
    };
    parsed
        .ok()
        .with_context(|| format!("`{text}` is not a whole number"))
}

/// `text` times `unit`, where `text` may have a fraction.
pub fn scaled(text: &str, unit: u64) -> Result<u64> {
    let value = text
        .trim()
        .parse::<f64>()
        .ok()
        .map(|value| (value * unit as f64).round());
    let value = value.filter(|value| (0.0..i64::MAX as f64).contains(value));
    Ok(value.with_context(|| format!("`{text}` is not a usable number"))? as u64)
}

fn split_unit(text: &str) -> (&str, String) {
    let (amount, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    (amount, unit.trim().to_lowercase())
}

/// Bytes. Units are powers of 1024.
fn size(text: &str) -> Result<u64> {
    if text.trim().starts_with("0x") {
        return number(text);
    }
    let (amount, unit) = split_unit(text);
    let letter = unit
        .strip_suffix("ib")
        .or(unit.strip_suffix('b'))
        .unwrap_or(&unit);
    let power = ["", "k", "m", "g", "t"]
        .iter()
        .position(|&known| known == letter);
    scaled(
        amount,
        1 << (10 * power.context("expected a size such as 512K, 1M or 2G")?),
    )
}

fn time_unit(unit: &str) -> Option<u64> {
    Some(match unit {
        "ns" | "nsec" => 1,
        "us" | "µs" | "usec" => 1_000,
        "ms" | "msec" => 1_000_000,
        "" | "s" | "sec" => 1_000_000_000,
        "m" | "min" => 60_000_000_000,
        "h" | "hour" => 3_600_000_000_000,
        _ => return None,
    })
}

/// Nanoseconds. A bare number is seconds.
pub fn time(text: &str) -> Result<u64> {
    let (amount, unit) = split_unit(text);
    scaled(
        amount,
        time_unit(&unit).context("expected a time such as 250ms, 1.5s or 2min")?,
    )
}

/// `N` or `N-M`.
pub fn range(text: &str) -> Result<RangeInclusive<u64>> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let range = number(first)?..=number(last)?;
    ensure!(!range.is_empty(), "`{text}` ends before it starts");
    Ok(range)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_times_and_lists_are_read_as_people_write_them() {
        for (text, bytes) in [
            ("4096", 4096),
            ("1M", 1 << 20),
            ("0x6000000", 96 << 20),
            ("2g", 2 << 30),
            ("1.5 KiB", 1536),
            ("3MB", 3 << 20),
        ] {
            assert_eq!(size(text).unwrap(), bytes);
        }
        for (text, nanoseconds) in [
            ("2", 2_000_000_000),
            ("0.25ms", 250_000),
            ("7 ns", 7),
            ("1min", 60_000_000_000),
        ] {
            assert_eq!(time(text).unwrap(), nanoseconds);
        }
        for text in ["1024.0", "1_024", "0x400"] {
            assert_eq!(number(text).unwrap(), 1024);
        }
        assert_eq!(
            Ranges::parse("[1, [3-5]],9").unwrap().0,
            [1..=1, 3..=5, 9..=9]
        );
        for bad in ["", "-1", "M", "1X", "nan", "1,5s", "99999999999T"] {
            assert!(size(bad).is_err() && time(bad).is_err(), "{bad}");
        }
        for bad in ["5-3", "1-", "a", "1-2-3"] {
            assert!(Ranges::parse(bad).is_err(), "{bad}");
        }
    }
}
