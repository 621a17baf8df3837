//! Running a client in each way of intercepting, and reading what its tool printed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use rocscope_abi_tests::{Client, Run, Scratch, runtimes};
use rocscope_vgpu_log::{Log, MemoryCopy};

pub const ENTER: u64 = 1;
pub const EXIT: u64 = 2;
pub const LOAD: u64 = ENTER;
pub const UNLOAD: u64 = EXIT;

/// How far a record's times may be from the log's: too little to mistake a kernel for its neighbour.
pub const TOLERANCE_NS: u64 = 400;

/// How far the strict virtual GPU's clocks are off.
pub const CLOCK_ERROR_NS: u64 = 200_000;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Way {
    Proxy,
    /// On the strict virtual GPU, but with exact clocks.
    InPlace,
    /// A proxy on the strict virtual GPU, with the setting that selects AMD's other mechanism.
    Strict,
}

pub const ALL_WAYS: &[Way] = &[Way::Proxy, Way::InPlace, Way::Strict];

static UNWATCHED_QUEUES: LazyLock<PathBuf> = LazyLock::new(|| {
    Client::library("gpu/unwatched_queues.c")
        .rocm_headers()
        .build()
});

pub fn with_tracer(program: &str) -> Client {
    Client::program(program)
        .source("gpu/tracer.cpp")
        .rocm_headers()
        .link("rocprofiler-sdk")
}

#[derive(Debug)]
pub struct Line {
    pub kind: String,
    /// How far its times may be shifted from the log's.
    clock_error: u64,
    fields: BTreeMap<String, String>,
}

impl Line {
    #[track_caller]
    pub fn text(&self, name: &str) -> &str {
        self.fields
            .get(name)
            .unwrap_or_else(|| panic!("no {name} in {self:?}"))
    }

    #[track_caller]
    pub fn get(&self, name: &str) -> u64 {
        self.text(name).parse().unwrap()
    }

    #[track_caller]
    pub fn all<const N: usize>(&self, names: [&str; N]) -> [u64; N] {
        names.map(|name| self.get(name))
    }

    pub fn size(&self, name: &str) -> [u32; 3] {
        let parts: Vec<_> = self
            .text(name)
            .split(',')
            .map(|part| part.parse().unwrap())
            .collect();
        parts.try_into().unwrap()
    }

    /// The clients give each launch a number of workgroups by which it is known.
    pub fn tag(&self) -> u64 {
        (self.size("grid")[0] / self.size("workgroup")[0]).into()
    }

    pub fn matches_times(&self, start: u64, end: u64) -> bool {
        let [own_start, own_end] = self.all(["start", "end"]);
        let limit = TOLERANCE_NS + self.clock_error;
        own_start.abs_diff(start).max(own_end.abs_diff(end)) <= limit
            && (own_end - own_start).abs_diff(end - start) <= TOLERANCE_NS
    }
}

pub struct Trace {
    pub way: Way,
    pub lines: Vec<Line>,
    /// What our libraries printed, without the prefix.
    pub warnings: Vec<String>,
    pub log: Log,
}

/// Runs `mode` to success on each runtime in each of `ways`, with two GPUs.
pub fn each_trace(
    program: &Path,
    mode: &str,
    ways: &[Way],
    set_up: impl Fn(Run) -> Run,
    check: impl Fn(Trace),
) {
    for runtime in runtimes() {
        for &way in ways {
            println!("{mode} on {} with {way:?}", runtime.name);
            let logs = Scratch::new();
            let run = Run::new(program)
                .on(runtime)
                .arg(mode)
                .env("ROCSCOPE_VGPU_LOG", &logs)
                .env("ROCSCOPE_VGPU_GPUS", "2");
            let output = set_up(match way {
                Way::Proxy => run,
                Way::InPlace => run
                    .preload(&*UNWATCHED_QUEUES)
                    .env("HSA_TOOLS_DISABLE_REGISTER", "1")
                    .env("ROCSCOPE_VGPU_STRICT", "latch,overlap,fetch"),
                Way::Strict => run
                    .env("ROCSCOPE_VGPU_STRICT", "1")
                    .env("ROCPROFILER_QUEUE_INTERPOSITION", "0"),
            })
            .succeed();
            let ours = output
                .stderr
                .lines()
                .filter_map(|line| line.strip_prefix("rocscope: "));
            let mut lines = parse(&output.stdout);
            for line in &mut lines {
                line.clock_error = if way == Way::Strict {
                    CLOCK_ERROR_NS
                } else {
                    0
                };
                if line.kind == "queue" {
                    assert_eq!(
                        line.get("interception"),
                        if way == Way::InPlace { 2 } else { 1 }
                    );
                }
            }
            check(Trace {
                way,
                lines,
                warnings: ours.map(str::to_owned).collect(),
                log: Log::read_dir(&logs).unwrap().remove(0),
            });
        }
    }
}

pub fn parse(output: &str) -> Vec<Line> {
    let line = |line: &str| {
        let mut parts = line.split('\t');
        let kind = parts.next().unwrap().to_owned();
        let fields = parts.map(|part| part.split_once('=').unwrap());
        Line {
            kind,
            clock_error: 0,
            fields: fields
                .map(|(name, value)| (name.into(), value.into()))
                .collect(),
        }
    };
    output.lines().map(line).collect()
}

impl Trace {
    pub fn of(&self, kind: &str) -> Vec<&Line> {
        self.lines.iter().filter(|line| line.kind == kind).collect()
    }

    pub fn of_tool(&self, tool: &str, kind: &str) -> Vec<&Line> {
        let mut lines = self.of(kind);
        lines.retain(|line| line.text("tool") == tool);
        lines
    }

    /// The tags of a tool's dispatch records, sorted.
    pub fn tags(&self, tool: &str) -> Vec<u64> {
        let mut tags: Vec<_> = self
            .of_tool(tool, "dispatch")
            .iter()
            .map(|line| line.tag())
            .collect();
        tags.sort_unstable();
        tags
    }

    /// The id of the CPU for 0, and then those of the GPUs.
    pub fn agent(&self, node: u32) -> u64 {
        self.of("agent")[node as usize].get("agent")
    }

    /// As the dispatch's tool learnt it. `None` for a kernel that no code object holds.
    pub fn kernel_name(&self, dispatch: &Line) -> Option<&str> {
        let is_its = |line: &&Line| {
            line.kind == "symbol"
                && line.get("kernel") == dispatch.get("kernel")
                && line.text("tool") == dispatch.text("tool")
        };
        self.lines
            .iter()
            .find(is_its)?
            .text("name")
            .strip_suffix(".kd")
    }

    /// Each of a tool's records stands for a kernel of its own in the log. Returns how many there are.
    #[track_caller]
    pub fn assert_dispatches_are_in_the_log(&self, tool: &str) -> usize {
        let mut left: Vec<_> = self.log.kernels.iter().collect();
        let mut records = self.of_tool(tool, "dispatch");
        // With a clock that is off, a record may fit several kernels, and must take the earliest.
        left.sort_by_key(|kernel| kernel.start);
        records.sort_by_key(|record| record.get("start"));
        for record in &records {
            let name = self.kernel_name(record);
            let found = left.iter().position(|kernel| {
                record.matches_times(kernel.start, kernel.end)
                    && [self.agent(kernel.gpu + 1), kernel.queue] == record.all(["agent", "queue"])
                    && [kernel.grid, kernel.workgroup]
                        == [record.size("grid"), record.size("workgroup")]
                    && name.map_or(kernel.name.starts_with("0x"), |name| name == kernel.name)
            });
            left.remove(found.unwrap_or_else(|| panic!("{name:?} is not in the log: {record:?}")));
        }
        records.len()
    }

    #[track_caller]
    pub fn assert_dispatches_equal_the_log(&self) {
        assert_eq!(
            self.assert_dispatches_are_in_the_log("first"),
            self.log.kernels.len()
        );
    }

    /// Each copy record has the times that the log gives, and two callbacks that agree with it.
    #[track_caller]
    pub fn assert_copies_are_in_the_log(&self) {
        for record in self.of("copy") {
            let [destination, bytes] = record.all(["destination", "bytes"]);
            // The runtime may split a copy.
            let within = destination..destination + bytes;
            let is_part = |part: &&MemoryCopy| {
                within.contains(&part.destination)
                    && part.start + TOLERANCE_NS + record.clock_error >= record.get("start")
                    && part.end <= record.get("end") + TOLERANCE_NS + record.clock_error
            };
            let moved: u64 = self
                .log
                .copies
                .iter()
                .filter(is_part)
                .map(|part| part.bytes)
                .sum();
            assert!(
                moved >= bytes,
                "{record:?} is not in {:#?}",
                self.log.copies
            );

            let mut callbacks = self.of("copy_callback");
            callbacks.retain(|callback| callback.get("call") == record.get("call"));
            let steps: Vec<_> = callbacks
                .iter()
                .map(|it| it.all(["phase", "end", "user", "bytes"]))
                .collect();
            let user = steps[0][2];
            assert_eq!(
                steps,
                [
                    [ENTER, 0, user, bytes],
                    [EXIT, record.get("end"), user, bytes]
                ]
            );
        }
    }

    /// The warnings are these and no others, each given by a part of its text and by its count.
    #[track_caller]
    pub fn assert_losses(&self, losses: &[(&str, u64)]) {
        let is_reported = |(part, count): &(&str, u64)| {
            let mut warnings = self.warnings.iter();
            warnings.any(|line| line.contains(part) && line.ends_with(&format!(": {count}")))
        };
        // The core adds a line of its own for a buffer that misses records.
        let ours = self
            .warnings
            .iter()
            .filter(|line| !line.contains("were dropped"));
        assert!(
            ours.count() == losses.len() && losses.iter().all(is_reported),
            "{:#?}",
            self.warnings
        );
    }
}
