//! NVTX and CUPTI as sources, with NVIDIA's own headers and libraries, and no GPU.

mod activities;
mod command;
mod hardware;
mod layouts;
mod markers;

use std::ffi::OsStr;
use std::fs;

use rocscope_abi_tests::{Output, Run, Scratch, prefix};
use serde_json::Value;

fn rocscope() -> Run {
    Run::new(prefix().join("bin/rocscope"))
}

/// A run under `rocscope`, with its outputs.
struct Traced {
    folder: Scratch,
    output: Output,
    /// Those of its Chrome trace.
    events: Vec<Value>,
}

impl Traced {
    fn new(options: &[&str], program: impl AsRef<OsStr>, argument: impl AsRef<OsStr>) -> Self {
        Self::by(rocscope(), options, program, argument)
    }

    fn by(
        command: Run,
        options: &[&str],
        program: impl AsRef<OsStr>,
        argument: impl AsRef<OsStr>,
    ) -> Self {
        let folder = Scratch::new();
        let command = command.current_dir(&folder).args(options);
        let command = command.args(["-f", "csv", "chrome", "-d", ".", "-o", "out", "--"]);
        let output = command.arg(program).arg(argument).output();
        let events = fs::read(folder.join("out_trace.json")).map_or(Vec::new(), |bytes| {
            let trace: Value = serde_json::from_slice(&bytes).unwrap();
            trace["traceEvents"].as_array().unwrap().clone()
        });
        Self {
            folder,
            output,
            events,
        }
    }

    #[track_caller]
    fn succeeded(self) -> Self {
        assert!(self.output.status.success(), "{}", self.output);
        self
    }

    /// In order of time.
    fn all(&self, category: &str) -> Vec<&Value> {
        let mut events: Vec<_> = self
            .events
            .iter()
            .filter(|it| it["cat"] == category)
            .collect();
        let start = |event: &Value| event["ts"].as_f64().unwrap();
        events.sort_by(|a, b| start(a).total_cmp(&start(b)));
        events
    }

    fn names(&self, category: &str) -> Vec<&str> {
        let events = self.all(category).into_iter();
        events.map(|it| it["name"].as_str().unwrap()).collect()
    }

    #[track_caller]
    fn named(&self, name: &str) -> &Value {
        let found = (self.events.iter())
            .find(|it| it["name"] == name && it["cat"] != "gpu_user_annotation");
        found.unwrap_or_else(|| panic!("no {name} in {:#?}", self.events))
    }

    fn column(&self, file: &str, name: &str) -> Vec<String> {
        let mut table =
            csv::Reader::from_path(self.folder.join(format!("out_{file}.csv"))).unwrap();
        let index = table
            .headers()
            .unwrap()
            .iter()
            .position(|it| it == name)
            .unwrap();
        table
            .records()
            .map(|row| row.unwrap()[index].to_owned())
            .collect()
    }

    #[track_caller]
    fn assert_says_once(&self, text: &str) {
        assert_eq!(
            self.output.stderr.matches(text).count(),
            1,
            "{}",
            self.output
        );
    }
}
