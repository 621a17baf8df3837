//! Guards the hot paths by instruction counts, which unlike times repeat on a busy machine.

use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use rocscope_abi_tests::provision::apt;
use rocscope_abi_tests::{Scratch, prefix};

use crate::measure::{Install, measure};
use crate::rows::ranges;
use crate::workload::Roctx::{Roctx64, Sdk};
use crate::workload::{Tool, Workload};

const COUNT: u64 = 20_000;

/// The most instructions that the calling thread may spend on one operation, on x86-64. They cover
/// the benchmark's loop and tool, and leave a sixth or so for other compilers and C libraries.
fn budgets() -> Vec<(&'static str, Workload, u64)> {
    let range = |library, tool| ranges(library, tool, 1, COUNT);
    vec![
        ("libroctx64, no tool", range(Roctx64, Tool::None), 64),
        ("sdk-roctx, no tool", range(Sdk, Tool::None), 58),
        ("Range, context stopped", range(Sdk, Tool::Stopped), 58),
        ("Range, callback", range(Sdk, Tool::Callback), 980),
        ("Range, buffered", range(Sdk, Tool::Buffered), 1080),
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
    ensure!(
        over_budget.is_empty(),
        "over budget: {}",
        over_budget.join("; ")
    );
    Ok(())
}

fn count(workload: Workload) -> Result<u64> {
    let folder = Scratch::new();
    let profile = folder.join("callgrind.out");
    let destination = format!("--callgrind-out-file={}", profile.display());
    let callgrind = [
        "valgrind",
        "--tool=callgrind",
        "--toggle-collect=*measured_part*",
        &destination,
    ];
    let ours = Install {
        prefix: prefix(),
        gpu_preload: None,
    };
    if let Some(loss) = measure(workload, &ours, &callgrind)?.loss {
        bail!(loss);
    }
    let profile = fs::read_to_string(profile)?;
    let total = profile
        .lines()
        .find_map(|line| line.strip_prefix("totals: "));
    let total: u64 = total.context("callgrind gave no total")?.parse()?;
    ensure!(
        total >= workload.count,
        "callgrind didn't find the measured function"
    );
    Ok(total / workload.count)
}
