//! Guards the hot paths by instruction counts, which unlike times repeat on a busy machine.

use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use rocscope_abi_tests::provision::apt;
use rocscope_abi_tests::{Scratch, host, library, prefix};

use crate::measure::{Install, measure};
use crate::rows::ranges;
use crate::workload::Roctx::{Roctx64, Sdk};
use crate::workload::{Format, Hip, Tool, Work, Workload};

const COUNT: u64 = 20_000;

/// One reachable panic makes any of these ten times larger, and only an optimised build shows it.
const LEAN_LIBRARIES: [&str; 4] = [
    "libroctx64.so.4",
    "librocprofiler-sdk-roctx.so.1",
    "librocprofiler-register.so.0",
    "librocscope-bridge.so.0",
];

/// The most instructions that the calling thread may spend on one operation, on x86-64. They cover
/// the benchmark's loop and tool, and leave a sixth or so for other compilers and C libraries.
fn budgets() -> Vec<(&'static str, Workload, u64)> {
    let range = |library, tool| ranges(library, tool, 1, COUNT);
    let workload = |work| Workload { work, count: COUNT };
    let call = |tool| workload(Work::Hip(Hip::RegisteredCall, tool));
    let recorded_call = |is_registered| workload(Work::ProfiledCall { is_registered });
    let recorded_loop = Work::Loop {
        is_registered: true,
        format: Some(Format::Csv),
    };
    vec![
        ("libroctx64, no tool", range(Roctx64, Tool::None), 54),
        ("sdk-roctx, no tool", range(Sdk, Tool::None), 54),
        ("Range, context stopped", range(Sdk, Tool::Stopped), 54),
        ("Range, callback", range(Sdk, Tool::Callback), 530),
        ("Range, buffered", range(Sdk, Tool::Buffered), 860),
        ("Range, roctracer", range(Roctx64, Tool::Roctracer), 140),
        (
            "Range under rocprofv3",
            workload(Work::Profiled(Format::Csv)),
            760,
        ),
        ("The same, long names", workload(Work::ProfiledNames), 950),
        ("HIP call, callback", call(Tool::Callback), 790),
        ("HIP call, buffered", call(Tool::Buffered), 970),
        ("HIP call under rocprofv3", recorded_call(true), 1320),
        ("The same, without register", recorded_call(false), 1570),
        ("A dispatch, in the recorder", workload(recorded_loop), 1400),
        (
            "HIP call from 30 frames, with its stack",
            workload(Work::DeepCall),
            7000,
        ),
        ("CUPTI record", workload(Work::CuptiRecords), 730),
    ]
}

pub fn check_instructions() -> Result<()> {
    ensure!(env::consts::ARCH == "x86_64", "the budgets are for x86-64");
    apt::install(&["python3", "valgrind"])?;
    println!("| Work | Instructions | Budget |\n|---|--:|--:|");
    let mut over_budget = Vec::new();
    for (name, workload, budget) in budgets() {
        let instructions = count(workload).context(name)?;
        println!("| {name} | {instructions} | {budget} |");
        if instructions > budget {
            over_budget.push(name);
        }
    }
    for name in LEAN_LIBRARIES {
        let symbols = host::output(Command::new("nm").arg(library(name)))?;
        if symbols.contains("panicking") {
            over_budget.push(name);
            println!("{name} links Rust's panic machinery");
        }
    }
    ensure!(
        over_budget.is_empty(),
        "over budget: {}",
        over_budget.join("; ")
    );
    Ok(())
}

fn count(workload: Workload) -> Result<u64> {
    let folder = Scratch::new();
    let destination = format!("--callgrind-out-file={}/%p", folder.display());
    let function = match workload.work {
        // A timer's thread takes some of the buffers.
        Work::CuptiRecords => "--toggle-collect=*cupti*buffer_completed*",
        // The rest of a turn waits for the GPU, and so does not repeat.
        Work::Loop { .. } => "--toggle-collect=*recorder*callbacks*sink*_dispatch*",
        _ => "--toggle-collect=*measured_part*",
    };
    let callgrind = [
        "valgrind",
        "--tool=callgrind",
        "--trace-children=yes",
        // Or a thread that spins for the GPU keeps the GPU's thread from running.
        "--fair-sched=yes",
        function,
        &destination,
    ];
    let ours = Install {
        prefix: prefix(),
        gpu_preload: None,
    };
    if let Some(loss) = measure(workload, &ours, &callgrind)?.loss {
        bail!(loss);
    }
    let mut total = 0;
    for profile in fs::read_dir(&*folder)? {
        let profile = fs::read_to_string(profile?.path())?;
        let line = profile
            .lines()
            .find_map(|line| line.strip_prefix("totals: "));
        total += line.map_or(Ok(0), str::parse::<u64>)?;
    }
    ensure!(
        total >= workload.count,
        "callgrind didn't find the measured function"
    );
    Ok(total / workload.count)
}
