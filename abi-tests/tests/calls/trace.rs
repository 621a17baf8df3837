//! Runs a program with `tool.c`, and reads what that prints.

use std::fmt;
use std::path::{Path, PathBuf};

use rocscope_abi_tests::{Client, Run, Runtime, runtimes};

pub const ENTER: u64 = 1;
pub const EXIT: u64 = 2;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Route {
    /// Dispatch tables through register. HIP's tracer slot is there too, and must stay silent.
    Tables,
    Tracer,
}

#[derive(Debug)]
pub struct Line {
    pub channel: String,
    pub kind: String,
    pub operation: String,
    pub phase: u64,
    pub id: u64,
    pub ancestor: u64,
    pub external: u64,
    pub thread: u64,
    pub fields: Vec<(String, String)>,
}

impl Line {
    fn parse(text: &str) -> Self {
        let mut columns = text.split('\t');
        let mut word = || columns.next().expect(text).to_owned();
        let (channel, kind, operation) = (word(), word(), word());
        let [phase, id, ancestor, external, thread] = [(); 5].map(|()| word().parse().expect(text));
        let fields = columns.map(|field| field.split_once('=').expect(text));
        Self {
            fields: fields.map(|(a, b)| (a.into(), b.into())).collect(),
            channel,
            kind,
            operation,
            phase,
            id,
            ancestor,
            external,
            thread,
        }
    }

    #[track_caller]
    pub fn get(&self, name: &str) -> &str {
        match self.fields.iter().find(|(key, _)| key == name) {
            Some((_, value)) => value,
            None => panic!("no {name} in {self:?}"),
        }
    }

    #[track_caller]
    pub fn number(&self, name: &str) -> u64 {
        let text = self.get(name);
        let hexadecimal = text.strip_prefix("0x");
        let parsed = hexadecimal.map_or(text.parse(), |digits| u64::from_str_radix(digits, 16));
        parsed.expect(text)
    }

    /// Like `HIP_STREAM_SET>`, `hipFree<` and `HIP_STREAM_CREATE`.
    pub fn step(&self) -> String {
        let mark = ["", ">", "<"][self.phase as usize];
        format!("{}{mark}", self.operation)
    }
}

pub struct Trace {
    pub runtime: String,
    pub route: Route,
    pub lines: Vec<Line>,
    pub stderr: String,
}

impl fmt::Display for Trace {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} by {:?}", self.runtime, self.route)
    }
}

impl Trace {
    pub fn of(program: &Path, runtime: Option<&'static Runtime>, subscriptions: &str) -> Self {
        Self::run(Run::new(program), runtime, Route::Tables, subscriptions)
    }

    /// `program.hip` on each runtime, by each route.
    pub fn of_hip(mode: &str, subscriptions: &str) -> Vec<Self> {
        let program = with_tool("calls/program.hip").build();
        let on_route = |(runtime, route): (Runtime, Route)| {
            Self::run(
                Run::new(&program).arg(mode),
                Some(&runtime),
                route,
                subscriptions,
            )
        };
        both_routes().map(on_route).collect()
    }

    pub fn run(run: Run, runtime: Option<&Runtime>, route: Route, subscriptions: &str) -> Self {
        let run = runtime.into_iter().fold(run, Run::on);
        let output = run.env("SUBSCRIBE", subscriptions).succeed();
        Self {
            runtime: runtime.map_or("no runtime", |runtime| &runtime.name).into(),
            route,
            lines: output.stdout.lines().map(Line::parse).collect(),
            stderr: output.stderr,
        }
    }

    #[track_caller]
    fn position(&self, note: &str) -> usize {
        let is_it = |line: &Line| line.channel == "note" && line.operation == note;
        self.lines.iter().position(is_it).expect(note)
    }

    #[track_caller]
    pub fn note(&self, name: &str) -> &Line {
        &self.lines[self.position(name)]
    }

    /// The callbacks between two of the program's notes.
    #[track_caller]
    pub fn between(&self, from: &str, to: &str) -> Vec<&Line> {
        let lines = &self.lines[self.position(from)..self.position(to)];
        lines
            .iter()
            .filter(|line| line.channel == "callback")
            .collect()
    }

    pub fn select(&self, channel: &str, kind: &str) -> Vec<&Line> {
        let is_it = |line: &&Line| line.channel == channel && line.kind == kind;
        self.lines.iter().filter(is_it).collect()
    }

    /// The first callback of `operation` in `phase`.
    #[track_caller]
    pub fn callback(&self, operation: &str, phase: u64) -> &Line {
        self.first(operation, |line| {
            line.channel == "callback" && line.phase == phase
        })
    }

    #[track_caller]
    pub fn record(&self, kind: &str, operation: &str) -> &Line {
        self.first(operation, |line| {
            line.channel == "buffer" && line.kind == kind
        })
    }

    #[track_caller]
    fn first(&self, operation: &str, test: impl Fn(&Line) -> bool) -> &Line {
        match self
            .lines
            .iter()
            .find(|line| line.operation == operation && test(line))
        {
            Some(line) => line,
            None => panic!("no {operation} on {self}"),
        }
    }
}

/// Each build among the runtimes, with and without register.
pub fn both_routes() -> impl Iterator<Item = (Runtime, Route)> {
    let mut builds: Vec<_> = runtimes().iter().collect();
    builds.dedup_by_key(|runtime| &runtime.lib);
    builds.into_iter().flat_map(|runtime| {
        [Route::Tables, Route::Tracer]
            .map(|route| (runtime.with_register_adapter(route == Route::Tables), route))
    })
}

pub fn steps(lines: &[&Line]) -> String {
    let steps: Vec<_> = lines.iter().map(|line| line.step()).collect();
    steps.join(" ")
}

pub fn with_tool(source: &str) -> Client {
    Client::program(source).link_flag(tool())
}

pub fn tool() -> PathBuf {
    let tool = Client::library("calls/tool.c").rocm_headers();
    tool.flag("-D__HIP_PLATFORM_AMD__")
        .link("rocprofiler-sdk")
        .build()
}
