//! Runs one workload once, on one install, and checks that every record arrived.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use anyhow::{Context, Result, ensure};
use rocscope_abi_tests::provision::apt;
use rocscope_abi_tests::{
    Client, Cuda, Run, Scratch, files, hip_major, host, prefix, register_adapter, runtimes,
    virtual_gpu,
};

use crate::clients::{self, library, program};
use crate::llama;
use crate::workload::{Format, Hip, Metric, Roctx, Tool, Unwinding, Work, Workload};

pub struct Install {
    pub prefix: PathBuf,
    /// A library that its SDK needs in order to see the kernels of a runtime without register.
    pub gpu_preload: Option<PathBuf>,
}

pub struct Sample {
    pub figures: BTreeMap<Metric, f64>,
    /// Says so if there were more or fewer records than operations.
    pub loss: Option<String>,
    pub time: Duration,
}

/// A command line, and what it must record.
#[derive(Default)]
struct Plan {
    command: Vec<OsString>,
    /// How many of its words come before a launcher.
    launcher_at: usize,
    preloads: Vec<PathBuf>,
    environment: Vec<(&'static str, &'static str)>,
    library_path: Option<PathBuf>,
    threads: u64,
    /// Records that the tool must see while the clock runs.
    seen: u64,
    /// Whether the tool sees nothing at first, and must show afterwards that it is connected.
    is_idle: bool,
}

/// `launcher` is a command, such as Valgrind, that goes in front of the workload's.
pub fn measure(workload: Workload, install: &Install, launcher: &[&str]) -> Result<Sample> {
    let Workload { work, count } = workload;
    let folder = Scratch::new();
    if let Work::Strip(name) = work {
        let size = stripped_size(&install.prefix.join("lib").join(name), &folder)?;
        return Ok(Sample {
            figures: [(Metric::Size, size as f64 / 1024.0)].into(),
            loss: None,
            time: Duration::ZERO,
        });
    }

    if let Work::Llama { is_traced } = work {
        let rocscope = is_traced.then(|| install.prefix.join("bin/rocscope"));
        let each = llama::time_per_token(rocscope.as_deref(), count, &folder)?;
        return Ok(Sample {
            figures: [(Metric::Each, each)].into(),
            loss: None,
            time: Duration::ZERO,
        });
    }

    let plan = Plan::new(workload, install)?;
    let start = Instant::now();
    let reports = plan.run(install, launcher, &folder)?;
    let report = |name: &str| reports.get(name).copied();
    let required = |name: &str| report(name).with_context(|| format!("`{name}` wasn't reported"));
    if plan.is_idle {
        ensure!(
            required("seen_once_started")? > 0.0,
            "the tool was never connected"
        );
    }
    let mentions = |file: &str, text: &str| -> Result<u64> {
        Ok(fs::read_to_string(folder.join(file))?.matches(text).count() as u64)
    };
    // A recording holds the warm-up too.
    let (found, expected) = match work {
        Work::Profiled(format) => (ranges_in(format, &folder)?, count + count / 10),
        Work::ProfiledNames | Work::ProfiledThreads(_) | Work::Nvtx => {
            (ranges_in(Format::Csv, &folder)?, count + count / 10)
        }
        Work::Loop {
            format: Some(format),
            ..
        } => (turns_in(format, &folder)?, count + count / 10),
        Work::ProfiledCall { .. } => {
            let rows = mentions("out_hip_api_trace.csv", r#""hipGetDevice""#)?;
            (rows, count + count / 10)
        }
        Work::Children => {
            let is_database = |file: &&PathBuf| file.extension().is_some_and(|it| it == "db");
            (
                files::list(&folder)?.iter().filter(is_database).count() as u64,
                count,
            )
        }
        // Half of the records are kernels.
        Work::CuptiRecords => {
            let rows = mentions("out_kernel_trace.csv", "benchmark(")?;
            (rows, count.div_ceil(2) + (count / 10).div_ceil(2))
        }
        Work::Lttng => (required("recorded")? as u64, count + count / 10),
        Work::DeepLaunch(unwinding) => {
            let has_stacks = mentions("out_stacks.folded", "descend")? >= 30;
            ensure!(
                has_stacks == (unwinding == Unwinding::CallStacks),
                "the stacks are not as asked"
            );
            let rows = mentions("out_kernel_trace.csv", "nothing()")?;
            (rows, count + count / 10)
        }
        Work::DeepCall => {
            let trace = fs::read(folder.join("out_results.pftrace"))?;
            let has_stacks = String::from_utf8_lossy(&trace).matches("descend").count() >= 30;
            ensure!(has_stacks, "the stacks are missing");
            let rows = mentions("out_hip_api_trace.csv", "hipMalloc")?;
            (rows, count + count / 10)
        }
        Work::CountedLaunch => {
            let rows = mentions("out_counter_collection.csv", "nothing()")?;
            (rows, count + count / 10)
        }
        Work::ListCounters => (u64::from(required("counters")? > 0.0), 1),
        Work::PcSamples => (samples_in(&folder, install)?, count + count / 10),
        // One kernel is launched before the switching, and one after.
        Work::Pause => {
            let rows = mentions("out_kernel_trace.csv", "nothing()")?;
            (rows, 2)
        }
        Work::Restart { .. } => (u64::from(required("seen_afterwards")? > 0.0), 1),
        Work::File => (fs::metadata(folder.join("out"))?.len(), count),
        _ => (required("seen")? as u64, plan.seen),
    };
    ensure!(found > 0 || expected == 0, "nothing was traced");
    let loss = (found != expected).then(|| format!("{found} records instead of {expected}"));

    let processors = plan
        .threads
        .min(thread::available_parallelism()?.get() as u64) as f64;
    let sizes = files::list(&folder)?
        .into_iter()
        .filter_map(|file| folder.join(file).metadata().ok());
    let (output_bytes, operations) = (sizes.map(|file| file.len()).sum::<u64>(), expected.max(1));
    let between = |from: &str, to: &str| Some(report(to)? - report(from)?);
    let megabytes = |name: &str| Some(report(name)? / 1024.0);
    let figures = [
        (
            Metric::Each,
            report("elapsed").map(|ns| ns * processors / count as f64),
        ),
        (
            Metric::EachOnItsThread,
            report("busy").map(|ns| ns / count as f64),
        ),
        (
            Metric::EachOnHost,
            report("on_host").map(|ns| ns / count as f64),
        ),
        (
            Metric::Whole,
            between("started", "ended").map(|ns| ns / 1e6),
        ),
        (
            Metric::StartUp,
            between("started", "warm").map(|ns| ns / 1e6),
        ),
        (
            Metric::Finish,
            between("returned", "ended").map(|ns| ns / 1e9),
        ),
        (Metric::Peak, megabytes("peak_kb")),
        (Metric::Growth, megabytes("grown_kb")),
        (Metric::Largest, megabytes("largest_kb")),
        (Metric::Drift, report("drift")),
        (
            Metric::BytesEach,
            Some(output_bytes as f64 / operations as f64),
        ),
    ];
    let figures = figures
        .into_iter()
        .filter_map(|(metric, value)| Some((metric, value?)));
    let time = start.elapsed();
    Ok(Sample {
        figures: figures.collect(),
        loss,
        time,
    })
}

impl Plan {
    fn new(Workload { work, count }: Workload, install: &Install) -> Result<Self> {
        let mut plan = Self {
            threads: 1,
            ..Self::default()
        };
        match work {
            Work::Counter => plan.add_program(program("counter.c").try_build()?, count, None),
            Work::File => plan.add_program(program("file.c").try_build()?, count, None),
            Work::Ranges {
                library,
                tool,
                threads,
            } => {
                plan.add_program(clients::ranges(library)?, count, Some(&threads.to_string()));
                plan.add_tool(tool, "markers", 2 * count)?;
                plan.threads = threads;
            }
            Work::Profiled(format) => plan.add_profiled(format, count, install)?,
            Work::ProfiledNames => {
                plan.add_profiled(Format::Csv, count, install)?;
                plan.command.push("names".into());
            }
            Work::ProfiledThreads(threads) => {
                plan.add_command(install, "--marker-trace", Format::Csv);
                plan.add_program(
                    clients::ranges(Roctx::Sdk)?,
                    count,
                    Some(&threads.to_string()),
                );
                plan.threads = threads;
            }
            Work::ProfiledCall { is_registered } => {
                plan.add_command(install, "--hip-runtime-trace", Format::Csv);
                plan.add_on_gpu(program("gpu.hip"), count, "call")?;
                if is_registered {
                    plan.add_hip_table()?;
                }
            }
            Work::Children => {
                plan.command
                    .push(install.prefix.join("bin/rocprofv3").into());
                let script = r#"for _ in $(seq "$1"); do "$0" 10 1 >/dev/null; done"#;
                plan.command
                    .extend(["--marker-trace", "--", "sh", "-c", script].map(From::from));
                plan.add_program(clients::ranges(Roctx::Sdk)?, count, None);
            }
            Work::Loop {
                is_registered,
                format,
            } => {
                format.inspect(|&format| plan.add_command(install, "--runtime-trace", format));
                plan.add_on_gpu(program("gpu.hip"), count, "loop")?;
                plan.preloads.extend(is_registered.then(register_adapter));
            }
            Work::Nvtx => {
                plan.add_command(install, "--marker-trace", Format::Csv);
                plan.add_program(clients::nvtx_ranges()?, count, Some("1"));
            }
            Work::CuptiRecords => {
                plan.add_command(install, "--runtime-trace", Format::Csv);
                plan.add_program(
                    Cuda::V13.with_stand_in(program("activities.c"))?,
                    count,
                    None,
                );
            }
            Work::Lttng => {
                apt::install(&["babeltrace2", "liblttng-ust-dev", "lttng-tools"])?;
                plan.command.push(clients::source("lttng.sh").into());
                plan.add_program(clients::lttng_ranges()?, count, Some("1"));
            }
            Work::Hip(hip, tool) => plan.add_hip(hip, tool, count, install)?,
            Work::DeepLaunch(unwinding) => {
                plan.command
                    .push(install.prefix.join("bin/rocprofv3").into());
                if unwinding == Unwinding::CallStacks {
                    plan.command.push("--call-stacks".into());
                }
                let options = "--kernel-trace -f csv folded -d . -o out --".split(' ');
                plan.command.extend(options.map(From::from));
                let mode = match unwinding {
                    Unwinding::None | Unwinding::CallStacks => "deep",
                    Unwinding::Backtrace => "backtrace",
                };
                plan.add_on_gpu(program("gpu.hip"), count, mode)?;
            }
            Work::DeepCall => {
                plan.add_command(install, "--hip-runtime-trace", Format::Csv);
                let options = ["--call-stacks", "-f", "pftrace"];
                plan.command.splice(1..1, options.map(From::from));
                plan.launcher_at = plan.command.len();
                plan.add_on_gpu(program("gpu.hip"), count, "deep-call")?;
            }
            Work::CountedLaunch => {
                plan.add_command(install, "--pmc=SQ_WAVES", Format::Csv);
                // HIP 7 itself grows for as long as the program waits for nothing.
                plan.add_on_gpu(program("gpu.hip"), count, "paced")?;
            }
            Work::ListCounters => {
                let command = install.prefix.join("bin/rocprofv3");
                plan.command.extend([command.into(), "--list-avail".into()]);
                plan.add_gpu();
                plan.environment.push(("ROCSCOPE_VGPU_ARCH", "gfx942"));
            }
            Work::PcSamples => {
                plan.command
                    .push(install.prefix.join("bin/rocscope").into());
                // With ROCm 6 the GPU has room for few samples.
                let interval = if hip_major() >= 7 { "2" } else { "10" };
                let options = format!(
                    "--pc-sampling --pc-sampling-unit time --pc-sampling-interval {interval} -f raw -o out --"
                );
                plan.command.extend(options.split(' ').map(From::from));
                plan.add_on_gpu(
                    program("sampled.hip").flag("-gline-tables-only"),
                    count,
                    interval,
                )?;
            }
            Work::Pause => {
                plan.add_command(install, "--sys-trace", Format::Csv);
                plan.add_on_gpu(clients::switches(), count, "pause")?;
                plan.preloads.extend(install.gpu_preload.clone());
            }
            Work::Restart { is_registered } => {
                plan.add_on_gpu(clients::switches(), count, "context")?;
                if is_registered {
                    plan.add_hip_table()?;
                }
                plan.add_tool(Tool::Callback, "calls", 0)?;
            }
            Work::Drift => {
                let drift = program("drift.c").link("rocprofiler-sdk-roctx");
                plan.add_program(drift.link("rocprofiler-sdk").try_build()?, count, None);
                plan.seen = count;
            }
            Work::Strip(_) | Work::Llama { .. } => unreachable!("it has no plan"),
        }
        Ok(plan)
    }

    fn add_program(&mut self, path: PathBuf, count: u64, argument: Option<&str>) {
        self.command.extend([path.into(), count.to_string().into()]);
        self.command.extend(argument.map(From::from));
    }

    fn add_command(&mut self, install: &Install, traces: &str, format: Format) {
        self.command
            .push(install.prefix.join("bin/rocprofv3").into());
        let format = format.option_and_file().0;
        let options = [traces, "-f", format, "-d", ".", "-o", "out", "--"];
        self.command.extend(options.map(From::from));
        self.launcher_at = self.command.len();
    }

    fn add_on_gpu(&mut self, client: Client, count: u64, mode: &str) -> Result<()> {
        self.add_program(client.try_build()?, count, Some(mode));
        self.add_gpu();
        Ok(())
    }

    fn add_gpu(&mut self) {
        self.library_path = Some(runtimes()[0].lib.clone());
        self.preloads.push(virtual_gpu());
        self.environment.push(("ROCSCOPE_VGPU_KERNELS", "*=0ns"));
    }

    fn add_hip_table(&mut self) -> Result<()> {
        let table = library("hip_table.cpp")
            .rocm_headers()
            .link("rocprofiler-register");
        self.preloads.push(table.try_build()?);
        Ok(())
    }

    fn add_profiled(&mut self, format: Format, count: u64, install: &Install) -> Result<()> {
        self.add_command(install, "--marker-trace", format);
        self.add_program(clients::ranges(Roctx::Sdk)?, count, Some("1"));
        Ok(())
    }

    fn add_hip(&mut self, hip: Hip, tool: Tool, count: u64, install: &Install) -> Result<()> {
        let (mode, domain) = match hip {
            Hip::Call | Hip::RegisteredCall => ("call", "calls"),
            Hip::Launch => ("launch", "kernels"),
            Hip::PacedLaunch => ("paced", "kernels"),
            Hip::Graph => ("graph", "kernels"),
        };
        self.add_on_gpu(program("gpu.hip"), count, mode)?;
        if hip == Hip::RegisteredCall {
            self.add_hip_table()?;
        }
        self.add_tool(tool, domain, count)?;
        if domain == "kernels" && matches!(tool, Tool::Stopped | Tool::Buffered | Tool::Counters) {
            self.preloads.extend(install.gpu_preload.clone());
        }
        Ok(())
    }

    fn add_tool(&mut self, tool: Tool, domain: &'static str, records: u64) -> Result<()> {
        let sdk_tool = library("sdk_tool.c").link("rocprofiler-sdk");
        let (client, domain, mode) = match tool {
            Tool::None => return Ok(()),
            Tool::Stopped => (sdk_tool, domain, "stopped"),
            Tool::Elsewhere => (sdk_tool, "other-calls", "callback"),
            Tool::Callback => (sdk_tool, domain, "callback"),
            Tool::Buffered => (sdk_tool, domain, "buffered"),
            Tool::Counters => (
                library("counting_tool.c").link("rocprofiler-sdk"),
                domain,
                "",
            ),
            Tool::Roctracer => (library("roctracer_tool.c").link("roctracer64"), domain, ""),
        };
        if tool == Tool::Roctracer {
            // AMD's links ROCr.
            self.library_path = Some(runtimes()[0].lib.clone());
        }
        self.preloads.push(client.try_build()?);
        self.environment
            .extend([("BENCH_DOMAIN", domain), ("BENCH_MODE", mode)]);
        self.is_idle = matches!(tool, Tool::Stopped | Tool::Elsewhere);
        self.seen = if self.is_idle { 0 } else { records };
        Ok(())
    }

    /// Returns the lines of `report.h`, and how many `counters` were listed.
    fn run(
        &self,
        install: &Install,
        launcher: &[&str],
        folder: &Path,
    ) -> Result<BTreeMap<String, f64>> {
        let libraries = [Some(install.prefix.join("lib")), self.library_path.clone()];
        let (before, after) = self.command.split_at(self.launcher_at);
        let run = Run::new(program("timed.c").try_build()?)
            .args(before)
            .args(launcher)
            .args(after)
            .env(
                "LD_LIBRARY_PATH",
                env::join_paths(libraries.into_iter().flatten())?,
            )
            .env("BENCH_PRELOAD", env::join_paths(&self.preloads)?)
            .env("BENCH_RECORDS", self.seen.to_string())
            .current_dir(folder)
            .timeout(Duration::from_secs(2 * 60 * 60));
        let output = self
            .environment
            .iter()
            .fold(run, |run, (name, value)| run.env(name, value))
            .output();
        ensure!(output.status.success(), "the program failed\n{output}");
        let parse = |line: &str| {
            let (name, value) = line.strip_prefix("bench ")?.split_once(' ')?;
            Some((name.to_string(), value.parse().ok()?))
        };
        let listed = (
            "counters".into(),
            output.stdout.matches("Counter_Name").count() as f64,
        );
        Ok(output
            .stdout
            .lines()
            .filter_map(parse)
            .chain([listed])
            .collect())
    }
}

fn stripped_size(library: &Path, folder: &Path) -> Result<u64> {
    let stripped = folder.join("stripped");
    host::output(Command::new("strip").arg("-o").arg(&stripped).arg(library))?;
    Ok(fs::metadata(stripped)?.len())
}

fn ranges_in(format: Format, folder: &Path) -> Result<u64> {
    let file = folder.join(format.option_and_file().1);
    ensure!(
        file.exists(),
        "{} wasn't written",
        format.option_and_file().1
    );
    let mut counter;
    if format == Format::Perfetto {
        counter = Command::new(program("count_slices.c").try_build()?);
    } else {
        counter = Command::new("python3");
        counter.arg(clients::source("count_ranges.py"));
    }
    Ok(host::output(counter.arg(file))?.trim().parse()?)
}

/// Those of the kernel that has most.
fn samples_in(folder: &Path, install: &Install) -> Result<u64> {
    let analyze = Run::new(install.prefix.join("bin/rocscope")).current_dir(folder);
    let output = analyze
        .args(["analyze", "--json", "out_recording.rocscope"])
        .output();
    let analysis: serde_json::Value = serde_json::from_str(&output.stdout)?;
    Ok(analysis["pc_samples"]["kernels"][0]["samples"]
        .as_u64()
        .unwrap_or(0))
}

/// A turn counts if it has both its kernel and its four calls.
fn turns_in(format: Format, folder: &Path) -> Result<u64> {
    let mut counter = Command::new("python3");
    counter
        .arg(clients::source("count_turns.py"))
        .current_dir(folder);
    if format != Format::Raw {
        return Ok(host::output(&mut counter)?.trim().parse()?);
    }
    let converted = Scratch::new();
    let mut convert = Command::new(prefix().join("bin/rocscope"));
    convert
        .args(["convert", "-f", "csv", "-o", "out", "-d"])
        .arg(&*converted);
    host::output(convert.arg(folder.join(format.option_and_file().1)))?;
    turns_in(Format::Csv, &converted)
}
