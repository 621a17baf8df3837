//! Measures conversion: `cargo bench -p rocscope-outputs -- [RANGES [RANKS [FORMAT...]]] [--distinct] [--gpu]`.
//!
//! Each rank gets an equal share of the ranges. `--distinct` gives each range a name of its own, and
//! `--gpu` a launch and a kernel. Each format is set against a plain write of as many bytes.
//! The outputs are removed, unless `KEEP_IN` names a folder for them.

use std::io::{self, Write};
use std::mem::offset_of;
use std::path::{Path, PathBuf};
use std::time::Instant;
use std::{env, fs};

use rocscope_abi::sdk::*;
use rocscope_format::*;
use rocscope_outputs::{Destination, Format, Input, Options, convert};

fn record(path: &Path, rank: u32, world_size: u32, ranges: u64) -> io::Result<()> {
    let [distinct, gpu] = ["--distinct", "--gpu"].map(|flag| env::args().any(|it| it == flag));
    let (thread, host) = (100_000 + rank, u64::from(rank / 8));
    let (hostname, mut now) = (format!("node{host}"), (3600 + host) * 1_000_000_000);
    let mut file = FileWriter::create(path)?;
    let mut describe = |record: Record| file.write(Section::Metadata, &record);
    let process = Process {
        pid: thread,
        start: now,
        hostname: hostname.as_bytes(),
        rank,
        world_size,
        ..Process::default()
    };
    describe(Record::Process(process))?;
    describe(Record::ClockPair(ClockPair {
        boottime: now,
        realtime: 1 << 60,
    }))?;
    describe(Record::KindNames(KindNames {
        kind: ROCPROFILER_BUFFER_TRACING_MARKER_CORE_RANGE_API as u32,
        kind_name: b"MARKER_CORE_RANGE_API",
        operations: b"roctxMarkA\0roctxThreadRangeA\0",
    }))?;
    describe(Record::KindNames(KindNames {
        kind: ROCPROFILER_BUFFER_TRACING_HIP_RUNTIME_API as u32,
        kind_name: b"HIP_RUNTIME_API",
        operations: b"hipInit\0",
    }))?;
    let mut properties = [0; size_of::<rocprofiler_agent_v0_t>()];
    properties[offset_of!(rocprofiler_agent_v0_t, r#type)] = ROCPROFILER_AGENT_TYPE_GPU as u8;
    describe(Record::Agent(Agent {
        id: 1,
        properties: &properties,
        ..Agent::default()
    }))?;
    describe(Record::KernelSymbol(KernelSymbol {
        id: 1,
        name: b"_Z4gemmPfi.kd",
        ..KernelSymbol::default()
    }))?;

    for number in 0..ranges {
        let (id, start, duration) = (2 * number + 1, now, 300 + number * 7919 % 200);
        let text = format!("step {}", if distinct { number } else { number % 16 });
        if gpu {
            let kind = ROCPROFILER_BUFFER_TRACING_HIP_RUNTIME_API as u32;
            let (call, enqueued) = (id + 1, start + 50);
            let launch = Call {
                kind,
                thread,
                id: call,
                role: Role::Launch,
                start: enqueued,
                duration: 100,
                ..Call::default()
            };
            let kernel = Dispatch {
                id,
                kernel: 1,
                thread,
                call,
                range: id,
                agent: 1,
                enqueued,
                start: start + 5000,
                duration,
                ..Dispatch::default()
            };
            file.write(Section::Events, &launch)?;
            file.write(Section::Events, &kernel)?;
        }
        let range = Range {
            thread,
            id,
            text: text.as_bytes(),
            start,
            duration,
            ..Range::default()
        };
        file.write(Section::Events, &range)?;
        now += duration + 40;
    }
    file.finish(Summary {
        end: now,
        // As in the recording of a whole run.
        latest_window: LatestWindow {
            number: 1,
            start: process.start,
            end: now,
        },
        ..Summary::default()
    })
}

fn size(path: &Path) -> io::Result<u64> {
    match path.is_dir() {
        true => fs::read_dir(path)?.map(|entry| size(&entry?.path())).sum(),
        false => Ok(path.metadata()?.len()),
    }
}

fn plain_write(path: &Path, bytes: u64) -> io::Result<f64> {
    let (began, block) = (Instant::now(), vec![1; 128 << 10]);
    let mut file = fs::File::create(path)?;
    (0..bytes)
        .step_by(block.len())
        .try_for_each(|_| file.write_all(&block))?;
    let seconds = began.elapsed().as_secs_f64();
    fs::remove_file(path).map(|()| seconds)
}

fn peak_memory() -> io::Result<String> {
    let status = fs::read_to_string("/proc/self/status")?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
    Ok(peak.unwrap_or("unknown").trim().to_owned())
}

fn main() -> io::Result<()> {
    let arguments: Vec<String> = env::args()
        .skip(1)
        .filter(|it| !it.starts_with("--"))
        .collect();
    let number = |index: usize, default| {
        arguments
            .get(index)
            .map_or(Ok(default), |it| it.parse::<u64>())
            .map_err(io::Error::other)
    };
    let (ranges, ranks) = (number(0, 1_000_000)?, number(1, 1)?);
    let chosen = |format: &Format| {
        arguments.len() <= 2 || arguments.contains(&format!("{format:?}").to_lowercase())
    };

    let folder =
        Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("convert-{}", std::process::id()));
    fs::create_dir_all(&folder)?;
    let recordings: Vec<PathBuf> = (0..ranks)
        .map(|rank| folder.join(format!("{rank}.{EXTENSION}")))
        .collect();
    for (rank, path) in (0..).zip(&recordings) {
        record(path, rank, ranks as u32, ranges / ranks)?;
    }
    println!(
        "{ranges} ranges in {ranks} recordings, {} MB",
        size(&folder)? >> 20
    );
    for format in Format::ALL.into_iter().filter(chosen) {
        // Starts the peak afresh.
        fs::write("/proc/self/clear_refs", "5")?;
        let (outputs, began) = (folder.join("out"), Instant::now());
        let options = Options {
            formats: vec![format],
            ..Options::default()
        };
        let outcome = convert(
            Input::recordings(&recordings),
            &Destination::Prefix(outputs.join("run")),
            &options,
            &mut |_| (),
        );
        let (seconds, peak, bytes) = (
            began.elapsed().as_secs_f64(),
            peak_memory()?,
            size(&outputs)?,
        );
        assert!(
            outcome.problems.is_empty() && outcome.activities >= ranges / ranks * ranks,
            "{outcome:?}"
        );
        match env::var_os("KEEP_IN") {
            Some(kept) => fs::rename(&outputs, Path::new(&kept).join(format!("{format:?}")))?,
            None => fs::remove_dir_all(&outputs)?,
        }
        let ratio = seconds / plain_write(&folder.join("plain"), bytes)?;
        let format = format!("{format:?}");
        println!(
            "{format:<9}{seconds:8.3} s {ratio:6.1} x a plain write {:6} MB   peak memory {peak}",
            bytes >> 20
        );
    }
    fs::remove_dir_all(folder)
}
