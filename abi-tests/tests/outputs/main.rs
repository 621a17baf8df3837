//! Converts recordings, and reads each output back with the tools that its users have.

mod arguments;
mod bad_input;
mod busy;
mod chrome;
mod counters;
mod csv;
mod json;
mod later_kinds;
mod merge;
mod order;
mod otf2;
mod perfetto;
mod real;
mod recording;
mod report;
mod rocpd;
mod rocprofv3;
mod sample;
mod secrets;
mod sources;
mod unfinished;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rocscope_abi_tests::{Run, Scratch, python, source};
use rocscope_outputs::{Destination, Format, Input, Options, Outcome, Pattern, Progress};
use serde_json::Value;

fn convert(
    recordings: &[PathBuf],
    destination: &Destination,
    options: &Options,
    progress: &mut dyn FnMut(Progress),
) -> Outcome {
    rocscope_outputs::convert(
        Input::recordings(recordings),
        destination,
        options,
        progress,
    )
}

/// A pattern that matches the names which hold one of `parts`.
fn containing(parts: &'static [&str]) -> Pattern {
    Pattern::new(
        parts.join("|"),
        Arc::new(|name| parts.iter().any(|part| name.contains(part))),
    )
}

fn every_format() -> Options {
    Options {
        formats: Format::ALL.into(),
        ..Options::default()
    }
}

fn only(format: Format) -> Options {
    Options {
        formats: vec![format],
        ..Options::default()
    }
}

/// The outputs of one conversion.
struct Converted {
    folder: Scratch,
    outcome: Outcome,
}

impl Converted {
    /// `record` writes recordings into the folder that it is given, and returns their paths.
    fn with_problems(record: impl FnOnce(&Path) -> Vec<PathBuf>, options: &Options) -> Self {
        let folder = Scratch::new();
        let destination = Destination::Prefix(folder.join("out/run"));
        let outcome = convert(&record(&folder), &destination, options, &mut |_| ());
        Self { folder, outcome }
    }

    fn new(record: impl FnOnce(&Path) -> Vec<PathBuf>, options: &Options) -> Self {
        let converted = Self::with_problems(record, options);
        assert!(
            converted.outcome.problems.is_empty(),
            "{:?}",
            converted.outcome.problems
        );
        converted
    }

    fn of(source: impl rocscope_model::Source + 'static, options: &Options) -> Self {
        Self::of_all(Input::from_iter([source]), options)
    }

    fn of_all(input: Input, options: &Options) -> Self {
        let folder = Scratch::new();
        let destination = Destination::Prefix(folder.join("out/run"));
        let outcome = rocscope_outputs::convert(input, &destination, options, &mut |_| ());
        assert!(outcome.problems.is_empty(), "{:?}", outcome.problems);
        Self { folder, outcome }
    }

    /// The first process of the JSON output.
    fn json(&self) -> Value {
        self.read("json", "results.json")["rocprofiler-sdk-tool"][0].take()
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.join(format!("out/run_{name}"))
    }

    fn text(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn read(&self, reader: &str, name: &str) -> Value {
        read(reader, &self.path(name), &[])
    }

    /// Each query's rows.
    fn query<const N: usize>(&self, queries: [&str; N]) -> [Value; N] {
        let results = read("sql", &self.path("results.db"), &queries);
        std::array::from_fn(|index| results[index].clone())
    }
}

/// What one of the readers in `read.py` makes of a file.
fn read(reader: &str, file: &Path, arguments: &[&str]) -> Value {
    let run = Run::new(python())
        .arg(source("outputs/read.py"))
        .arg(reader)
        .arg(file);
    serde_json::from_str(&run.args(arguments).succeed().stdout).unwrap()
}

fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().expect("an array").iter()
}

/// The values that the objects of an array have for `key`.
fn column(array: &Value, key: &str) -> Value {
    items(array).map(|item| item[key].clone()).collect()
}

/// The objects of an array that have `value` for `key`.
fn having(array: &Value, key: &str, value: impl Into<Value>) -> Value {
    let value = value.into();
    items(array)
        .filter(|item| item[key] == value)
        .cloned()
        .collect()
}
