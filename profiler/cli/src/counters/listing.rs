//! `--list-avail`, and the command as `rocprofv3-avail`.

use std::io::stdout;
use std::process::ExitStatus;

use anyhow::{Result, ensure};
use clap::{Arg, ArgAction, Command, value_parser};
use rocscope_metrics::{Formula, Metric};

use super::gpus::{Gpu, Machine};
use crate::options::{CounterNames, Settings, Switch, Value};
use crate::{pc_sampling, print_to, status, values};

pub const COMMAND: &str = "rocprofv3-avail";

pub fn line(key: &str, value: impl std::fmt::Display) -> String {
    format!("{key:20}:\t{value}\n")
}

fn heading(index: usize, gpu: &Gpu) -> String {
    line("GPU", index) + &line("Name", &gpu.hardware.architecture)
}

fn metrics(gpu: &Gpu) -> impl Iterator<Item = &Metric> {
    let all = gpu.catalog.iter().flat_map(|catalog| &catalog.metrics);
    all.filter(|metric| metric.definition.formula != Formula::Property)
}

fn describe(
    Metric {
        definition, shape, ..
    }: &Metric,
) -> String {
    let source = match &definition.formula {
        Formula::Property => String::new(),
        Formula::Event { block, .. } => line("Block", block),
        Formula::Derived { text, .. } => line("Expression", text),
    };
    let dimensions: Vec<_> = (shape
        .dimensions()
        .map(|(it, size)| format!("{}[0:{}]", it.name(), size - 1)))
    .collect();
    [
        line("Counter_Name", &definition.name),
        line("Description", &definition.description),
        source,
        line("Dimensions", dimensions.join("\t")),
        "\n".into(),
    ]
    .concat()
}

/// No names means all.
fn counters(gpu: &Gpu, names: &[String]) -> String {
    let is_named = |it: &&Metric| names.is_empty() || names.contains(&it.definition.name);
    metrics(gpu).filter(is_named).map(describe).collect()
}

fn properties(gpu: &Gpu) -> String {
    let numbers = gpu
        .hardware
        .properties
        .iter()
        .map(|(name, value)| line(name, value));
    line("product_name", &gpu.product) + &numbers.collect::<String>()
}

fn print(machine: &Machine, device: Option<usize>, body: impl Fn(&Gpu) -> String) -> ExitStatus {
    for (index, gpu) in machine.gpus.iter().enumerate() {
        if device.is_none_or(|device| device == index) {
            print_to(stdout(), heading(index, gpu) + &body(gpu) + "\n");
        }
    }
    status(true)
}

pub fn list_all(settings: &Settings) -> Result<ExitStatus> {
    print(&Machine::examine(settings)?, None, |gpu| counters(gpu, &[]));
    pc_sampling::list(settings, None)
}

fn command_line() -> Command {
    let flag = |name, help| {
        Arg::new(name)
            .long(name)
            .help(help)
            .action(ArgAction::SetTrue)
    };
    let names = |name| Arg::new(name).value_name("COUNTER").num_args(1..);
    let device = Arg::new("device")
        .long("device")
        .short('d')
        .help("Only this GPU, counted from 0");
    let sampling = flag("pc-sampling", "The ways to sample program counters");
    let list = Command::new("list")
        .about("Name the GPUs and their counters")
        .arg(&sampling);
    let info = Command::new("info")
        .about("Describe the GPUs, or their counters")
        .arg(sampling);
    let check =
        Command::new("pmc-check").about("Say whether counters can be collected in one pass");
    Command::new(COMMAND)
        .about("Shows the GPUs' hardware counters")
        .subcommand_required(true)
        .arg(device.value_parser(value_parser!(usize)).global(true))
        .arg(flag("virtual-gpu", "Show the virtual GPU").global(true))
        .subcommand(list.args([
            flag("pmc", "The counters' names [default]"),
            flag("agent", "The GPUs' properties"),
        ]))
        .subcommand(
            info.arg(
                names("pmc")
                    .long("pmc")
                    .num_args(0..)
                    .help("These counters, or all"),
            ),
        )
        .subcommand(check.arg(names("pmc").required(true)))
}

pub fn avail() -> Result<ExitStatus> {
    let matches = command_line().get_matches();
    let (action, matches) = matches.subcommand().unwrap_or(("", &matches));
    let mut settings = Settings::default();
    if matches.get_flag("virtual-gpu") {
        settings.virtual_gpu = Switch::On;
    }
    let device = matches.get_one("device").copied();
    if action != "pmc-check" && matches.get_flag("pc-sampling") {
        return pc_sampling::list(&settings, device);
    }
    let machine = Machine::examine(&settings)?;
    let count = machine.gpus.len();
    ensure!(
        device.is_none_or(|it| it < count),
        "there are only {count} GPU(s), counted from 0"
    );
    if action == "list" {
        return Ok(print(&machine, device, |gpu| {
            match matches.get_flag("agent") {
                true => properties(gpu),
                false => {
                    line("PMC", "")
                        + &metrics(gpu)
                            .map(|it| format!("{}\n", it.definition.name))
                            .collect::<String>()
                }
            }
        }));
    }
    let names = values::<String>(matches, "pmc");
    let mut parsed = match &names[..] {
        [] => Vec::new(),
        _ => CounterNames::parse(&names.join(" "))?.0,
    };
    parsed
        .iter_mut()
        .for_each(|it| it.device = it.device.or(device));
    let passes = machine.split(&parsed)?.len();
    if action == "pmc-check" {
        let names = names.join(" ");
        ensure!(
            passes == 1,
            "{names} cannot be collected together; they take {passes} passes"
        );
        print_to(stdout(), format!("{names} can be collected together\n"));
        return Ok(status(true));
    }
    let names: Vec<_> = parsed.into_iter().map(|it| it.name).collect();
    Ok(print(&machine, device, |gpu| {
        match matches.contains_id("pmc") {
            true => counters(gpu, &names),
            false => properties(gpu),
        }
    }))
}
