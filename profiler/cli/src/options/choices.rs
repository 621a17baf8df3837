//! The values that are one of a few words.

use anyhow::{Context, Result};
use rocscope_outputs::Format;
pub use rocscope_outputs::{DeviceNumbering, TimeUnit};
use rocscope_sampling::{Method, Unit};
use serde_json::Value as Json;

use super::field::Value;

/// Makes a [`Value`] of a type, from pairs of a word and what it means. The first word for a meaning is its name.
macro_rules! choice {
    ($type:ty, $words:expr) => {
        impl Value for $type {
            fn parse(text: &str) -> Result<Self> {
                let mut words = $words.into_iter();
                let found = words.find(|(word, _)| word.eq_ignore_ascii_case(text.trim()));
                let expected = || format!("expected one of {}", Self::choices().join(", "));
                Ok(found.with_context(expected)?.1)
            }

            fn to_json(&self) -> Json {
                let found = $words.into_iter().find(|(_, meaning)| meaning == self);
                found.map(|(word, _)| word).into()
            }

            fn choices() -> Vec<&'static str> {
                $words.into_iter().map(|(word, _)| word).collect()
            }
        }
    };
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OutputFormat {
    Converted(Format),
    /// The recording itself.
    Raw,
}

choice!(
    OutputFormat,
    Format::ALL
        .iter()
        .map(|&format| (format.name(), Self::Converted(format)))
        .chain([("raw", Self::Raw)])
);
choice!(Method, Method::ALL);
choice!(Unit, Unit::ALL);
choice!(
    DeviceNumbering,
    [
        ("absolute", Self::Absolute),
        ("relative", Self::Relative),
        ("type-relative", Self::TypeRelative)
    ]
);
choice!(
    TimeUnit,
    [
        ("sec", Self::Seconds),
        ("msec", Self::Milliseconds),
        ("usec", Self::Microseconds),
        ("nsec", Self::Nanoseconds)
    ]
);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LogLevel {
    Fatal,
    Error,
    Warning,
    Info,
    Trace,
    Environment,
    Config,
}

choice!(
    LogLevel,
    [
        ("fatal", Self::Fatal),
        ("error", Self::Error),
        ("warning", Self::Warning),
        ("info", Self::Info),
        ("trace", Self::Trace),
        ("env", Self::Environment),
        ("config", Self::Config),
    ]
);

/// Its length in nanoseconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PeriodUnit(pub u64);

impl PeriodUnit {
    pub const SECOND: Self = Self(1_000_000_000);
}

choice!(
    PeriodUnit,
    [
        ("hour", Self(3600 * Self::SECOND.0)),
        ("min", Self(60 * Self::SECOND.0)),
        ("sec", Self::SECOND),
        ("msec", Self(1_000_000)),
        ("usec", Self(1000)),
        ("nsec", Self(1)),
    ]
);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PerfettoBackend {
    InProcess,
    System,
}

choice!(
    PerfettoBackend,
    [("inprocess", Self::InProcess), ("system", Self::System)]
);
