//! `--att`, and whether the machine's GPUs can do what it asks.

mod plan;

use anyhow::{Error, Result, anyhow, ensure};
use rocscope_metrics::aqlprofile::thread_trace::TraceSettings;
use rocscope_metrics::{Hardware, aqlprofile};
use rocscope_outputs::Format;
use rocscope_session::{ThreadTracePlan, Trigger};

pub use plan::plan;

use crate::counters::gpus::{self, Machine};
use crate::options::Settings;

/// Refuses what this machine can't trace as asked.
pub fn check_machine(settings: &Settings) -> Result<()> {
    let Some(plan) = plan(settings, &Trigger::WholeRun)?.filter(|_| !settings.echo.is_on()) else {
        return Ok(());
    };
    let gpus = gpus::hardware(settings)?;
    ensure!(
        !gpus.is_empty(),
        "a thread trace needs an AMD GPU, and there is none"
    );
    ensure!(
        plan.gpus.iter().all(|it| it.1 < gpus.len() as u64),
        "--att-gpu-index: there are only {} GPU(s), counted from 0",
        gpus.len()
    );
    aqlprofile::open().map_err(Error::msg)?;
    if !settings.att_library_path.is_empty() {
        rocscope_outputs::check_decoder(&settings.decoder_folders())
            .map_err(|cause| anyhow!("--att-library-path: {cause}"))?;
    }
    let machine = (!plan.counters.is_empty())
        .then(|| Machine::examine(settings))
        .transpose()?;
    for (index, gpu) in (0..).zip(&gpus).filter(|it| plan.traces_gpu(it.0)) {
        let check = || {
            check_gpu(settings, &plan, gpu)?;
            machine
                .as_ref()
                .map_or(Ok(()), |it| check_counters(&plan, it, index as usize))
        };
        let others = if gpus.len() > 1 {
            "; --att-gpu-index can leave this GPU out"
        } else {
            ""
        };
        check().map_err(|cause| anyhow!("GPU {index}, a {}: {cause}{others}", gpu.architecture))?;
    }
    Ok(())
}

fn check_gpu(settings: &Settings, plan: &ThreadTracePlan, gpu: &Hardware) -> Result<()> {
    ensure!(
        gpu.has_thread_trace(),
        "only gfx9 to gfx12 have a thread trace"
    );
    let is_rdna = gpu.generation() > 9;
    ensure!(
        is_rdna || !settings.writes(Format::Rgp),
        "Radeon GPU Profiler reads only traces of RDNA GPUs, so use --att without -f rgp"
    );
    let units = gpu.property("cu_per_simd_array") / if is_rdna { 2 } else { 1 };
    let last = units.saturating_sub(1).min(TraceSettings::MAX_COMPUTE_UNIT);
    ensure!(
        plan.compute_unit <= last,
        "--att-target-cu must be from 0 to {last}"
    );
    ensure!(
        is_rdna || plan.simds != 0,
        "--att-simd-select is a mask here, and 0 has no SIMD"
    );
    let engines = gpu.geometry().engines.min(u32::BITS);
    ensure!(
        u64::from(plan.engines.trailing_zeros()) < engines.into(),
        "--att-shader-engine-mask has none of its {engines} shader engines; 0x1 is the first"
    );
    ensure!(
        !is_rdna || plan.counters.is_empty(),
        "only gfx9 samples counters into a thread trace, so use --pmc"
    );
    Ok(())
}

fn check_counters(plan: &ThreadTracePlan, machine: &Machine, index: usize) -> Result<()> {
    let catalog = machine.counting().find(|it| it.0 == index).map(|it| it.1);
    for (name, _) in &plan.counters {
        let name = String::from_utf8_lossy(name);
        let event = catalog.and_then(|it| it.find(&name)?.definition.sq_event());
        ensure!(
            event.is_some(),
            "{name} is no event of its block SQ; --list-avail shows those"
        );
    }
    Ok(())
}
