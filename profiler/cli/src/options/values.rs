//! The kinds of values that options take.

use std::ops::RangeInclusive;

use anyhow::{Context, Result, bail, ensure};
use regex_lite::Regex;

/// The texts are what help calls the value.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Switch,
    Text(&'static str),
    Number(&'static str),
    Choice(&'static [&'static str]),
    Pattern,
    Ranges,
    Size,
    Time,
    Anything,
}

impl Kind {
    pub fn placeholder(self) -> &'static str {
        match self {
            Self::Text(name) | Self::Number(name) => name,
            Self::Switch => "BOOL",
            Self::Choice(_) | Self::Anything => "VALUE",
            Self::Pattern => "REGEX",
            Self::Ranges => "LIST",
            Self::Size => "SIZE",
            Self::Time => "TIME",
        }
    }

    /// Checks a value, and gives it the one spelling that the rest of the program knows.
    pub fn normalize(self, value: &str) -> Result<String> {
        let lower = value.trim().to_ascii_lowercase();
        match self {
            Self::Switch => match lower.as_str() {
                "y" | "yes" | "t" | "true" | "on" | "1" => return Ok(true.to_string()),
                "n" | "no" | "f" | "false" | "off" | "0" => return Ok(false.to_string()),
                _ => bail!("expected true or false (the program to run comes after `--`)"),
            },
            Self::Choice(choices) => {
                ensure!(
                    choices.contains(&lower.as_str()),
                    "expected one of {}",
                    choices.join(", ")
                );
                return Ok(lower);
            }
            Self::Number(_) => return Ok(number(value)?.to_string()),
            Self::Pattern => drop(Regex::new(value)?),
            Self::Ranges => drop(ranges(value)?),
            Self::Size => drop(size(value)?),
            Self::Time => drop(time(value)?),
            Self::Text(_) | Self::Anything => {}
        }
        Ok(value.to_owned())
    }
}

pub fn number(text: &str) -> Result<u64> {
    // Programs that write JSON spell some whole numbers with a point.
    let digits = text.trim().strip_suffix(".0").unwrap_or(text.trim());
    digits
        .parse()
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
pub fn size(text: &str) -> Result<u64> {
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

pub fn time_unit(unit: &str) -> Option<u64> {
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

/// `1,3-5`, or as rocprofv3 also writes it, `[1, [3-5]]`.
pub fn ranges(text: &str) -> Result<Vec<RangeInclusive<u64>>> {
    let parts = text
        .split(['[', ']', ',', ' '])
        .filter(|part| !part.is_empty());
    let ranges = parts.map(range).collect::<Result<Vec<_>>>()?;
    ensure!(!ranges.is_empty(), "expected a list such as 1,3-5");
    Ok(ranges)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_times_and_lists_are_read_as_people_write_them() {
        for (text, bytes) in [
            ("4096", 4096),
            ("1M", 1 << 20),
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
        assert_eq!(number("8.0").unwrap(), 8);
        assert_eq!(ranges("[1, [3-5]],9").unwrap(), [1..=1, 3..=5, 9..=9]);
        for bad in ["", "-1", "M", "1X", "nan", "1,5s", "99999999999T"] {
            assert!(size(bad).is_err() && time(bad).is_err(), "{bad}");
        }
        for bad in ["", "5-3", "1-", "a", "1-2-3"] {
            assert!(ranges(bad).is_err(), "{bad}");
        }
    }
}
