//! Measures analysis: `cargo bench -p rocscope-analysis -- [EVENTS...]`.
//!
//! The recording is of a launch-bound loop, which is the most work for each event: every kernel has a gap
//! before it. The time is set against that of only reading the recording.

use std::mem::offset_of;
use std::path::Path;
use std::time::Instant;
use std::{env, fs, io};

use rocscope_abi::sdk::*;
use rocscope_format::*;
use rocscope_model::{Input, Trace, View};

const KERNELS: u64 = 200;
const LAUNCHES_IN_RANGE: u64 = 2;
const HIP: u32 = ROCPROFILER_BUFFER_TRACING_HIP_RUNTIME_API as u32;

fn record(path: &Path, events: u64) -> io::Result<()> {
    let mut file = FileWriter::create(path)?;
    let mut describe = |record: Record| file.write(Section::Metadata, &record);
    let mut properties = [0; size_of::<rocprofiler_agent_v0_t>()];
    properties[offset_of!(rocprofiler_agent_v0_t, r#type)] = ROCPROFILER_AGENT_TYPE_GPU as u8;
    describe(Record::Process(Process {
        pid: 1,
        ..Process::default()
    }))?;
    describe(Record::Agent(Agent {
        id: 1,
        properties: &properties,
        ..Agent::default()
    }))?;
    describe(Record::KindNames(KindNames {
        kind: HIP,
        kind_name: b"HIP_RUNTIME_API",
        operations: b"hipLaunchKernel\0",
    }))?;
    for id in 1..=KERNELS {
        let name = format!(
            "Cijk_Alik_Bljk_HHS_BH_MT128x64x32_MI16x16x16x1_SN_1LDSB0_APM1_ABV0_ACED0_AF0EM1_WG32_8_{id}"
        );
        describe(Record::KernelSymbol(KernelSymbol {
            id,
            name: name.as_bytes(),
            ..KernelSymbol::default()
        }))?;
    }
    let (mut now, mut id, thread) = (1_000_000, 0, 1);
    for number in 0..events / (2 * LAUNCHES_IN_RANGE + 1) {
        id += 1;
        let (range, start) = (id, now);
        for _ in 0..LAUNCHES_IN_RANGE {
            (id, now) = (id + 1, now + 10_000);
            let call = Call {
                kind: HIP,
                thread,
                id,
                range,
                role: Role::Launch,
                start: now - 6000,
                duration: 5000,
                ..Call::default()
            };
            let kernel = Dispatch {
                id,
                kernel: 1 + id % KERNELS,
                thread,
                call: id,
                range,
                agent: 1,
                enqueued: now - 2000,
                start: now + 1000,
                duration: 2000 + id * 7919 % 1000,
                ..Dispatch::default()
            };
            file.write(Section::Events, &call)?;
            file.write(Section::Events, &kernel)?;
        }
        let text = format!("step {number}");
        let range = Range {
            thread,
            id: range,
            text: text.as_bytes(),
            start,
            duration: now - start,
            ..Range::default()
        };
        file.write(Section::Events, &range)?;
    }
    file.finish(Summary {
        end: now + 10_000,
        // As the recorder writes it. Without this, finding the windows takes a pass of its own.
        latest_window: LatestWindow {
            number: 1,
            start: 1,
            end: 0,
        },
        ..Summary::default()
    })
}

/// Also returns the seconds that passed meanwhile, and those for which all threads together ran.
fn timed<T>(work: impl FnOnce() -> io::Result<T>) -> io::Result<(T, [f64; 2])> {
    let running = || -> io::Result<f64> {
        let status = fs::read_to_string("/proc/self/stat")?;
        // After the name, the 12th and 13th are the user's and the kernel's hundredths of a second.
        let fields = status.rsplit(')').next().unwrap_or_default();
        let ticks = fields.split_whitespace().skip(11).take(2);
        Ok(ticks.filter_map(|it| it.parse::<f64>().ok()).sum::<f64>() / 100.0)
    };
    let (before, start, result) = (running()?, Instant::now(), work()?);
    Ok((result, [start.elapsed().as_secs_f64(), running()? - before]))
}

fn main() -> io::Result<()> {
    let mut sizes: Vec<u64> = env::args().filter_map(|it| it.parse().ok()).collect();
    sizes.extend(sizes.is_empty().then_some(10_000_000));
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    for events in sizes {
        let (path, view) = (
            folder.path().join(format!("{events}.{EXTENSION}")),
            View::default(),
        );
        record(&path, events)?;
        // Starts the peak afresh.
        fs::write("/proc/self/clear_refs", "5")?;
        let trace = Trace::new(Input::recordings(std::slice::from_ref(&path)), &view);
        let ((), [reading, _]) = timed(|| {
            trace
                .processes()
                .try_for_each(|process| process.events(|_| Ok(())))
        })?;
        let (analysis, [seconds, of_cpu]) =
            timed(|| rocscope_analysis::analyze(&trace, folder.path()))?;
        assert!(
            analysis.events > events - 5
                && analysis.gpus[0].idle_ns > 0
                && trace.problems().is_empty()
        );
        let status = fs::read_to_string("/proc/self/status")?;
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
        println!(
            "{events:>11} events {seconds:7.2} s {:5.1} x reading them {of_cpu:7.2} s of CPU   peak memory {}",
            seconds / reading,
            peak.unwrap_or_default().trim()
        );
        fs::remove_file(path)?;
    }
    Ok(())
}
