//! The rows of the table, and the goal of each.

use rocscope_abi_tests::{has_aqlprofile, runtime_groups};

use crate::workload::{Format, Hip, Metric, Roctx, Tool, Unwinding, Work, Workload};

pub struct Row {
    pub name: String,
    pub workload: Workload,
    pub metric: Metric,
    /// A workload whose figure, on the same install, is subtracted.
    pub minus: Option<Workload>,
    /// What the baseline runs.
    pub rival: Option<Workload>,
    pub goals: Vec<Goal>,
    /// How often it is run in each round.
    pub turns: usize,
}

#[derive(Clone, Copy)]
pub enum Goal {
    /// At least this many times better than the baseline.
    Better(f64),
    /// In the unit of the row.
    AtMost(f64),
    /// At most this many times another workload of ours, which the text names.
    Times(f64, Workload, &'static str),
}

use Goal::{AtMost, Better, Times};

const MILLION: u64 = 1_000_000;
/// What a range takes in rocprofv3's JSON.
const JSON_BYTES_EACH: u64 = 220;

pub fn all(scale: u64) -> Vec<Row> {
    [
        marker_rows,
        hip_rows,
        counter_rows,
        sampling_rows,
        stack_rows,
        switch_rows,
        profiler_rows,
        job_rows,
        application_rows,
        nvidia_rows,
        footprint_rows,
    ]
    .iter()
    .flat_map(|rows| rows(scale))
    .collect()
}

fn marker_rows(scale: u64) -> Vec<Row> {
    let counter = Workload {
        work: Work::Counter,
        count: 5 * MILLION * scale,
    };
    let idle = |library| ranges(library, Tool::None, 1, 10 * MILLION * scale);
    let traced = |tool, threads| ranges(Roctx::Sdk, tool, threads, MILLION * scale);
    let roctracer = |threads| {
        ranges(
            Roctx::Roctx64,
            Tool::Roctracer,
            threads,
            10 * MILLION * scale,
        )
    };
    let mut rows = vec![
        row("Floor: two empty calls", idle(Roctx::Empty), []).alone(),
        row(
            "Floor: two empty calls, 2 threads",
            ranges(Roctx::Empty, Tool::None, 2, 10 * MILLION * scale),
            [],
        )
        .alone(),
        row("Floor: one rdtsc", counter, []).alone(),
        row(
            "Range, no tool, libroctx64",
            idle(Roctx::Roctx64),
            [Better(1.0)],
        ),
        row(
            "Range, no tool, sdk-roctx against libroctx64",
            idle(Roctx::Sdk),
            [Better(1.0)],
        )
        .against(idle(Roctx::Roctx64)),
        row(
            "Range, context stopped",
            ranges(Roctx::Sdk, Tool::Stopped, 1, 5 * MILLION * scale),
            [Better(4.0)],
        ),
    ];
    for (name, tool, better, counters) in [
        ("callback", Tool::Callback, 12.0, 8.0),
        ("buffered", Tool::Buffered, 15.0, 12.0),
    ] {
        let goals = [Better(better), Times(counters, counter, "rdtsc")];
        rows.push(row(format!("Range, {name}"), traced(tool, 1), goals));
        rows.extend([2, 16].map(|threads| {
            row(
                format!("Range, {name}, {threads} threads"),
                traced(tool, threads),
                [Better(5.0)],
            )
        }));
    }
    rows.extend([
        row("Range, roctracer callback", roctracer(1), [Better(2.0)])
            .metric(Metric::EachOnItsThread),
        // The tenth allows for noise.
        row(
            "Range, roctracer callback, 2 threads",
            roctracer(2),
            [Better(2.0), Times(1.1, roctracer(1), "one thread")],
        )
        .metric(Metric::EachOnItsThread)
        .close_call(),
    ]);
    rows
}

fn hip_rows(scale: u64) -> Vec<Row> {
    let hip = |hip, tool| {
        let count = if matches!(hip, Hip::Launch | Hip::Graph) {
            // Long enough that the work which HIP reports after the last launch is a small part.
            100_000
        } else {
            MILLION
        };
        Workload {
            work: Work::Hip(hip, tool),
            count: count * scale,
        }
    };
    let added = |name: &str, work, tool, goals: &[Goal]| {
        row(format!("{name}, added"), hip(work, tool), goals).minus(hip(work, Tool::None))
    };
    let (call, registered) = (Hip::Call, Hip::RegisteredCall);
    let untraced_launch = hip(Hip::Launch, Tool::None);
    vec![
        row("HIP call, no tool", hip(registered, Tool::None), []),
        added(
            "HIP call, another function traced",
            registered,
            Tool::Elsewhere,
            &[],
        ),
        added(
            "HIP call, callback",
            registered,
            Tool::Callback,
            &[Better(7.0), AtMost(60.0)],
        ),
        added(
            "HIP call, buffered",
            registered,
            Tool::Buffered,
            &[Better(7.0), AtMost(90.0)],
        ),
        added(
            "HIP call without register, callback",
            call,
            Tool::Callback,
            &[],
        )
        .alone(),
        added(
            "HIP call without register, buffered",
            call,
            Tool::Buffered,
            &[],
        )
        .alone(),
        added(
            "HIP call, roctracer callback",
            call,
            Tool::Roctracer,
            &[Better(1.0)],
        ),
        row("Launch, no tool", untraced_launch, []),
        row(
            "Launch, context stopped",
            hip(Hip::Launch, Tool::Stopped),
            [Times(1.05, untraced_launch, "no tool")],
        )
        .close_call(),
        added(
            "Launch, traced",
            Hip::Launch,
            Tool::Buffered,
            &[Better(7.0), AtMost(3000.0)],
        ),
        added(
            "Launch, traced by roctracer",
            Hip::Launch,
            Tool::Roctracer,
            &[Better(1.0)],
        )
        .close_call(),
        row("Graph kernel, no tool", hip(Hip::Graph, Tool::None), []),
        added(
            "Graph kernel, traced",
            Hip::Graph,
            Tool::Buffered,
            &[Better(7.0), AtMost(3000.0)],
        ),
    ]
}

/// They exist only where `ROCSCOPE_TEST_RUNTIMES` names a runtime with aqlprofile.
fn counter_rows(scale: u64) -> Vec<Row> {
    if !has_aqlprofile(&runtime_groups()[0]) {
        return Vec::new();
    }
    let workload = |work, count| Workload {
        work,
        count: count * scale,
    };
    let launch = |tool| workload(Work::Hip(Hip::PacedLaunch, tool), 5000);
    let counted =
        |name, goals: &[Goal]| row(name, launch(Tool::Counters), goals).minus(launch(Tool::None));
    vec![
        counted("Counters: a dispatch, added on the host", &[Better(3.0)])
            .metric(Metric::EachOnHost),
        counted("Counters: a dispatch, added in all", &[]),
        row(
            format!("Counters: memory growth, {scale} million dispatches"),
            workload(Work::CountedLaunch, MILLION),
            [AtMost(4.0)],
        )
        .metric(Metric::Growth)
        .alone(),
        row(
            "Counters: listing them",
            workload(Work::ListCounters, 1),
            [AtMost(50.0)],
        )
        .metric(Metric::Whole)
        .alone(),
    ]
}

fn sampling_rows(scale: u64) -> Vec<Row> {
    let samples = Workload {
        work: Work::PcSamples,
        count: MILLION * scale,
    };
    // So many that the warm-up has touched all of ROCr's ring.
    let long_run = Workload {
        count: 3 * samples.count,
        ..samples
    };
    let of_all = |name| format!("PC sampling: {name}, {scale} million samples");
    let growth = format!("PC sampling: memory growth, {} million samples", 3 * scale);
    let rows = [
        row(
            "PC sampling: a sample, on the host",
            samples,
            [AtMost(100.0)],
        )
        .metric(Metric::EachOnHost),
        row(
            of_all("end of main to the summary"),
            samples,
            [AtMost(scale as f64)],
        )
        .metric(Metric::Finish),
        row(growth, long_run, [AtMost(4.0)]).metric(Metric::Growth),
        row(of_all("memory of the largest process"), samples, []).metric(Metric::Largest),
    ];
    rows.map(Row::alone).into()
}

/// The first is to be at most a third of the second.
fn stack_rows(scale: u64) -> Vec<Row> {
    let launch = |unwinding| Workload {
        work: Work::DeepLaunch(unwinding),
        count: 100_000 * scale,
    };
    let added = |name: &str, unwinding, goals: &[Goal]| {
        let name = format!("Launch from 30 frames, {name}, added");
        let row = row(name, launch(unwinding), goals);
        row.minus(launch(Unwinding::None)).alone().close_call()
    };
    vec![
        added("--call-stacks", Unwinding::CallStacks, &[AtMost(1000.0)]),
        added("glibc's backtrace", Unwinding::Backtrace, &[]),
    ]
}

fn switch_rows(scale: u64) -> Vec<Row> {
    let workload = |work| Workload {
        work,
        count: 10_000 * scale,
    };
    let restart = |is_registered| workload(Work::Restart { is_registered });
    vec![
        row(
            "Pause and resume under rocprofv3 --sys-trace",
            workload(Work::Pause),
            [Better(1.0)],
        ),
        row("Stop and start a HIP context", restart(true), [Better(1.0)]),
        row(
            "Stop and start a HIP context, without register",
            restart(false),
            [],
        )
        .alone(),
    ]
}

fn nvidia_rows(scale: u64) -> Vec<Row> {
    let workload = |work| Workload {
        work,
        count: MILLION * scale,
    };
    let (nvtx, records) = (workload(Work::Nvtx), workload(Work::CuptiRecords));
    let roctx = workload(Work::Profiled(Format::Csv));
    let growth = |name, workload| row(name, workload, [AtMost(4.0)]).metric(Metric::Growth);
    let rows = [
        row(
            "NVTX range under rocprofv3",
            nvtx,
            [Times(1.25, roctx, "roctx")],
        ),
        row("CUPTI record under rocprofv3", records, [AtMost(100.0)]),
        growth("Memory growth, NVTX ranges", nvtx),
        growth("Memory growth, CUPTI records", records),
    ];
    rows.map(Row::alone).into()
}

fn profiler_rows(scale: u64) -> Vec<Row> {
    // With the warm-up, the recording holds `count` ranges.
    let timed_of = |count: u64| (count * scale * 10).div_ceil(11);
    let profiled = |format, count| Workload {
        work: Work::Profiled(format),
        count: timed_of(count),
    };
    let (csv, long) = (
        profiled(Format::Csv, MILLION),
        profiled(Format::Csv, 10 * MILLION),
    );
    let untraced = ranges(Roctx::Sdk, Tool::None, 1, 10 * MILLION * scale);
    let threaded = |threads| Workload {
        work: Work::ProfiledThreads(threads),
        ..csv
    };
    let idle = |threads| ranges(Roctx::Sdk, Tool::None, threads, 10 * MILLION * scale);
    let on_threads = |threads| {
        let name = format!("Range under rocprofv3, {threads} threads, added");
        row(name, threaded(threads), [Better(20.0)]).minus(idle(threads))
    };
    let finish = |name: &str, format, seconds: f64| {
        let name = format!("End of main to {name}, {scale} million ranges");
        let better = if format == Format::Rocpd { 50.0 } else { 8.0 };
        let goals = [Better(better), AtMost(seconds * scale as f64)];
        row(name, profiled(format, MILLION), goals).metric(Metric::Finish)
    };
    let memory = |name: &str, workload, millions: u64, megabytes| {
        let name = format!("{name}, {} million ranges", millions * scale);
        row(name, workload, [AtMost(megabytes)])
    };
    vec![
        row("Range under rocprofv3, added", csv, [Better(18.0)]).minus(untraced),
        row(
            "Range under rocprofv3, 64 names of 100 bytes, added",
            Workload {
                work: Work::ProfiledNames,
                ..csv
            },
            [Better(15.0)],
        )
        .minus(untraced),
        on_threads(2),
        on_threads(16),
        row(
            "Range under LTTng-UST",
            Workload {
                work: Work::Lttng,
                ..csv
            },
            [],
        )
        .alone(),
        finish("CSV", Format::Csv, 0.3),
        finish("JSON", Format::Json, 0.3),
        finish("Perfetto", Format::Perfetto, 0.3).alone(),
        finish("rocpd", Format::Rocpd, 3.5),
        row(
            format!(
                "Floor: writing {} MB, the size of that JSON",
                JSON_BYTES_EACH * scale
            ),
            Workload {
                work: Work::File,
                count: JSON_BYTES_EACH * MILLION * scale,
            },
            [],
        )
        .metric(Metric::Finish)
        .alone(),
        memory("Memory added by rocprofv3", csv, 1, 32.0)
            .metric(Metric::Peak)
            .minus(untraced),
        memory("Memory added by rocprofv3", long, 10, 32.0)
            .metric(Metric::Peak)
            .minus(untraced)
            .alone(),
        row(
            "Memory added by rocprofv3, 1,000 threads",
            Workload {
                count: long.count,
                ..threaded(1000)
            },
            [AtMost(24.0)],
        )
        .metric(Metric::Peak)
        .minus(idle(1000))
        .alone(),
        memory("Memory to write CSV", long, 10, 512.0)
            .metric(Metric::Largest)
            .alone(),
    ]
}

fn job_rows(scale: u64) -> Vec<Row> {
    let turns = |is_registered, format, count: u64| Workload {
        work: Work::Loop {
            is_registered,
            format,
        },
        // With the warm-up, there are `count`.
        count: (count * scale * 10).div_ceil(11),
    };
    let added = |name: &str, is_registered| {
        let turns = |is_registered, format| turns(is_registered, format, 50_000);
        let name = format!("Loop of a launch and three calls under rocprofv3{name}, added");
        // AMD's sees nothing without register.
        row(
            name,
            turns(is_registered, Some(Format::Csv)),
            [Better(20.0)],
        )
        .against(turns(true, Some(Format::Csv)))
        .minus(turns(is_registered, None))
    };
    let finish = |name: &str, format| {
        let name = format!(
            "Loop: end of main to {name}, {} thousand turns",
            250 * scale
        );
        row(name, turns(false, Some(format), 250_000), [])
            .metric(Metric::Finish)
            .alone()
    };
    let children = |name: &str, metric| {
        let count = 3000 * scale;
        row(
            format!("{count} short children, {name}"),
            Workload {
                work: Work::Children,
                count,
            },
            [],
        )
        .metric(metric)
        .alone()
    };
    vec![
        added("", true),
        added(", without register", false),
        row(
            "Loop: recorded for one turn",
            turns(false, Some(Format::Raw), 250_000),
            [AtMost(100.0)],
        )
        .metric(Metric::BytesEach)
        .alone(),
        finish("CSV", Format::Csv),
        finish("rocpd", Format::Rocpd),
        children("whole run", Metric::Whole),
        children("outputs of each", Metric::BytesEach),
    ]
}

fn application_rows(scale: u64) -> Vec<Row> {
    let tokens = |is_traced| Workload {
        work: Work::Llama { is_traced },
        count: 1024 * scale,
    };
    let rows = [
        row("llama-bench: a token, no tool", tokens(false), []),
        row(
            "llama-bench: a token under a default run, added",
            tokens(true),
            [],
        )
        .minus(tokens(false)),
    ];
    rows.map(Row::alone).into()
}

fn footprint_rows(scale: u64) -> Vec<Row> {
    // The warm-up of ten ranges is one range.
    let (bare, with_tool) = (
        ranges(Roctx::Sdk, Tool::None, 1, 10),
        ranges(Roctx::Sdk, Tool::Buffered, 1, 10),
    );
    let growth = |millions: u64| {
        let name = format!("Memory growth, {} million buffered calls", millions * scale);
        let workload = ranges(
            Roctx::Sdk,
            Tool::Buffered,
            1,
            millions * scale * MILLION / 2,
        );
        row(name, workload, [AtMost(1.0)]).metric(Metric::Growth)
    };
    let size = |library, kilobytes| {
        let workload = Workload {
            work: Work::Strip(library),
            count: 1,
        };
        row(
            format!("Stripped size, {library}"),
            workload,
            [AtMost(kilobytes)],
        )
        .metric(Metric::Size)
    };
    let drift = Workload {
        work: Work::Drift,
        count: 300 * scale,
    };
    vec![
        row("Start-up with a tool, time added", with_tool, [AtMost(3.0)])
            .metric(Metric::StartUp)
            .minus(bare),
        row(
            "Start-up with a tool, memory added",
            with_tool,
            [AtMost(4.0)],
        )
        .metric(Metric::Peak)
        .minus(bare),
        growth(2),
        growth(100).alone(),
        row(
            format!("Clock drift, worst in {} s", 3 * scale),
            drift,
            [AtMost(1000.0)],
        )
        .metric(Metric::Drift)
        .alone(),
        size("libroctx64.so.4", 48.0),
        size("librocprofiler-sdk-roctx.so.1", 48.0),
        size("librocprofiler-register.so.0", 96.0),
        size("librocprofiler-sdk.so.1", 2048.0),
    ]
}

pub fn ranges(library: Roctx, tool: Tool, threads: u64, count: u64) -> Workload {
    Workload {
        work: Work::Ranges {
            library,
            tool,
            threads,
        },
        count,
    }
}

/// The time of one operation, on both installs.
fn row(name: impl Into<String>, workload: Workload, goals: impl Into<Vec<Goal>>) -> Row {
    let (name, goals) = (name.into(), goals.into());
    Row {
        name,
        workload,
        metric: Metric::Each,
        minus: None,
        rival: Some(workload),
        goals,
        turns: 1,
    }
}

impl Row {
    /// For a goal whose margin is smaller than the noise of a few runs.
    fn close_call(self) -> Self {
        Self { turns: 6, ..self }
    }

    fn metric(self, metric: Metric) -> Self {
        Self { metric, ..self }
    }

    fn minus(self, workload: Workload) -> Self {
        Self {
            minus: Some(workload),
            ..self
        }
    }

    fn against(self, workload: Workload) -> Self {
        Self {
            rival: Some(workload),
            ..self
        }
    }

    /// Not run on the baseline.
    fn alone(mut self) -> Self {
        self.goals.retain(|goal| !matches!(goal, Better(_)));
        Self {
            rival: None,
            ..self
        }
    }

    pub fn our_workloads(&self) -> impl Iterator<Item = Workload> {
        let yardsticks = self.goals.iter().filter_map(|goal| match goal {
            Times(_, workload, _) => Some(*workload),
            _ => None,
        });
        yardsticks.chain(self.minus).chain([self.workload])
    }

    pub fn baseline_workloads(&self) -> impl Iterator<Item = Workload> {
        self.rival
            .into_iter()
            .flat_map(|rival| self.minus.into_iter().chain([rival]))
    }
}
