//! PC sampling: what the GPUs and the program's ROCr can do, and the text of the sampled instructions.

mod gpus;
pub mod instructions;

use std::ffi::OsString;
use std::io::stdout;

use anyhow::{Context, Error, Result};
use object::{Object, ObjectSymbol};
use rocscope_sampling::{Choice, Method, RUNTIME_LIBRARY, RuntimeSupport, Unit};

pub use gpus::describe;

use crate::counters::listing::line;
use crate::options::Settings;
use crate::{doctor, print_to};

const REFUSED: &str = "program counters cannot be sampled";

/// Fills in the method, the unit and the interval, or says why the job cannot be sampled.
pub fn choose(settings: &mut Settings, program: &[OsString]) -> Result<()> {
    if !settings.samples() {
        return Ok(());
    }
    let runtime = support_of_runtime(program).unwrap_or(RuntimeSupport::Full);
    let by_unit = settings.pc_sampling_unit.map(|unit| match unit {
        Unit::Microseconds => Method::HostTrap,
        Unit::Cycles | Unit::Instructions => Method::Stochastic,
    });
    let for_old_runtime = (runtime != RuntimeSupport::Full).then_some(Method::HostTrap);
    settings.pc_sampling_method = settings.pc_sampling_method.or(by_unit).or(for_old_runtime);

    let chosen = gpus::ask(settings)?.chosen.map_err(Error::msg);
    let (method, unit, interval) = chosen.context(REFUSED)?;
    let choice = Choice::from_raw(method, unit, interval).context(REFUSED)?;
    runtime
        .check(choice.method)
        .map_err(Error::msg)
        .context(REFUSED)?;
    settings.pc_sampling_method = Some(choice.method);
    settings.pc_sampling_unit = Some(choice.unit);
    settings.pc_sampling_interval = Some(choice.interval);
    Ok(())
}

/// `None` unless the program links ROCr. The recorder checks one that is loaded later.
fn support_of_runtime(program: &[OsString]) -> Option<RuntimeSupport> {
    let bytes = std::fs::read(doctor::linked_library(program, RUNTIME_LIBRARY)?).ok()?;
    let file = object::read::elf::ElfFile64::<object::Endianness>::parse(&*bytes).ok()?;
    let defines = |name: &str| {
        file.dynamic_symbols()
            .any(|it| it.is_definition() && it.name() == Ok(name))
    };
    Some(RuntimeSupport::of(defines))
}

/// Prints what `text` gives for one GPU, or for each: from its heading and its ways to sample, or why it has none.
fn list(
    settings: &Settings,
    device: Option<usize>,
    text: impl Fn(String, Result<Vec<gpus::Listed>, String>) -> String,
) -> Result<()> {
    let gpus = gpus::ask(settings)?.gpus;
    let count = gpus.len();
    anyhow::ensure!(count > 0, "{REFUSED}: there is no AMD GPU");
    anyhow::ensure!(
        device.is_none_or(|it| it < count),
        "there are only {count} GPU(s), counted from 0"
    );
    for (index, (architecture, offers)) in gpus.into_iter().enumerate() {
        if device.is_none_or(|it| it == index) {
            let heading = line(8, "GPU", index) + &line(8, "Name", architecture);
            print_to(stdout(), text(heading, offers));
        }
    }
    Ok(())
}

pub fn list_gpus(settings: &Settings, device: Option<usize>) -> Result<()> {
    print_to(stdout(), "Agents supporting PC Sampling\n\n");
    list(settings, device, |heading, offers| {
        offers.map_or(String::new(), |_| heading + "\n\n")
    })
}

pub fn list_ways(settings: &Settings, device: Option<usize>) -> Result<()> {
    let way = |way: &gpus::Listed| {
        let lines = way
            .iter()
            .map(|(key, value)| format!("   {}", line(20, key, value)));
        lines.collect::<String>() + "\n\n"
    };
    list(settings, device, |heading, offers| match offers {
        Ok(ways) => format!(
            "{heading}configs :\n{}\n\n",
            ways.iter().map(way).collect::<String>()
        ),
        Err(refusal) => format!(
            "{heading}{}\n\n",
            line(8, "configs", format_args!("none: {refusal}"))
        ),
    })
}
