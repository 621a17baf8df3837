//! `--list-avail`, and the command as `rocprofv3-avail`. Scripts parse these, so the spacing is AMD's.

use std::io::stdout;
use std::process::ExitStatus;

use anyhow::{Result, ensure};
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, Command, value_parser};
use rocscope_abi::sdk::{rocprofiler_agent_v0_t, rocprofiler_dim3_t};
use rocscope_metrics::{Formula, Metric};

use super::gpus::{Gpu, Machine};
use crate::options::{CounterName, CounterNames, Settings, Switch, Value};
use crate::{pc_sampling, print_to, status, values};

pub const COMMAND: &str = "rocprofv3-avail";

/// The key is padded to `width`.
pub fn line(width: usize, key: &str, value: impl std::fmt::Display) -> String {
    format!("{key:width$}:\t{value}\n")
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
        Formula::Event { block, .. } => line(20, "Block", block),
        Formula::Derived { text, .. } => line(20, "Expression", text),
    };
    let dimensions: Vec<_> = (shape
        .dimensions()
        .map(|(it, size)| format!("{}[0:{}]", it.name(), size - 1)))
    .collect();
    [
        line(20, "Counter_Name", &definition.name),
        line(20, "Description", &definition.description),
        source,
        line(20, "Dimensions", dimensions.join("\t")),
        "\n\n".into(),
    ]
    .concat()
}

/// No names means all.
fn counters(index: usize, gpu: &Gpu, names: &[String]) -> String {
    let is_named = |it: &&Metric| names.is_empty() || names.contains(&it.definition.name);
    let described: String = metrics(gpu).filter(is_named).map(describe).collect();
    let architecture = &gpu.hardware.architecture;
    format!("GPU:{index}\nName:{architecture}\n{described}")
}

fn names_in_columns(gpu: &Gpu) -> String {
    const PAGE_WIDTH: usize = 120;
    let names: Vec<_> = metrics(gpu).map(|it| &it.definition.name).collect();
    let width = names.iter().map(|it| it.len()).max().unwrap_or(0);
    let rows = names.chunks((PAGE_WIDTH / (width + 1)).max(1)).map(|row| {
        let cells: Vec<_> = row.iter().map(|name| format!("{name:width$}")).collect();
        cells.join(" ") + "\n"
    });
    format!("{:30}:\n\n{}\n\n", "PMC", rows.collect::<String>())
}

pub fn properties(
    agent: &rocprofiler_agent_v0_t,
    name: &str,
    [vendor_name, product_name, model_name]: [String; 3],
) -> String {
    macro_rules! lines {
        ($($field:ident)*) => { [$(line(30, stringify!($field), agent.$field)),*].concat() };
    }
    let size = |key, rocprofiler_dim3_t { x, y, z }| {
        line(30, key, format_args!("{{'x': {x}, 'y': {y}, 'z': {z}}}"))
    };
    let [hsa, hip, rccl, rocdecode] =
        [0, 1, 2, 3].map(|bit| agent.runtime_visibility.bits >> bit & 1);
    let visibility =
        format!("{{'hsa': {hsa}, 'hip': {hip}, 'rccl': {rccl}, 'rocdecode': {rocdecode}}}");
    [
        lines!(cpu_cores_count simd_count max_waves_per_simd),
        line(30, "runtime_visibility", visibility),
        lines!(wave_front_size num_xcc cu_count array_count num_shader_banks simd_arrays_per_engine),
        lines!(cu_per_simd_array simd_per_cu gfx_target_version max_waves_per_cu gpu_id),
        size("workgroup_max_dim", agent.workgroup_max_dim),
        size("grid_max_dim", agent.grid_max_dim),
        line(30, "name", name),
        line(30, "vendor_name", vendor_name),
        line(30, "product_name", product_name),
        line(30, "model_name", model_name),
        lines!(node_id logical_node_id logical_node_type_id),
    ]
    .concat()
}

fn print(machine: &Machine, device: Option<usize>, text: impl Fn(usize, &Gpu) -> String) {
    for (index, gpu) in machine.gpus.iter().enumerate() {
        if device.is_none_or(|device| device == index) {
            print_to(stdout(), text(index, gpu));
        }
    }
}

pub fn list_all(settings: &Settings) -> Result<ExitStatus> {
    let machine = Machine::examine(settings)?;
    print(&machine, None, |index, gpu| counters(index, gpu, &[]));
    pc_sampling::list_ways(settings, None)?;
    Ok(status(true))
}

pub fn command_line() -> Command {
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
    let is_given = |id| {
        matches.try_contains_id(id).is_ok()
            && matches.value_source(id) == Some(ValueSource::CommandLine)
    };
    let [agents, pmc, sampling] = ["agent", "pmc", "pc-sampling"].map(is_given);
    if agents || pmc || !sampling {
        let machine = Machine::examine(&settings)?;
        let count = machine.gpus.len();
        ensure!(
            device.is_none_or(|it| it < count),
            "there are only {count} GPU(s), counted from 0"
        );
        match action {
            "list" => list(&machine, device, agents, pmc || !agents),
            "info" if !pmc => print(&machine, device, |index, gpu| {
                format!("GPU:{index}\n\n{}{}", gpu.listing, names_in_columns(gpu))
            }),
            "info" => info(&machine, device, &values(matches, "pmc"))?,
            _ => check(&machine, device, &values(matches, "pmc"))?,
        }
    }
    match action {
        "list" if sampling => pc_sampling::list_gpus(&settings, device)?,
        "info" if sampling => pc_sampling::list_ways(&settings, device)?,
        _ => {}
    }
    Ok(status(true))
}

fn list(machine: &Machine, device: Option<usize>, agents: bool, pmc: bool) {
    if agents {
        print(machine, device, |index, gpu| {
            format!("GPU:{index}\n\n{}\n\n", gpu.listing)
        });
    }
    if pmc {
        print(machine, device, |index, gpu| {
            line(30, "GPU", index)
                + &line(30, "Name", &gpu.hardware.architecture)
                + &names_in_columns(gpu)
        });
    }
}

/// Checks the names too, and gives the number of passes that they take.
fn parse(
    machine: &Machine,
    device: Option<usize>,
    words: &[String],
) -> Result<(Vec<CounterName>, usize)> {
    let mut names = match words {
        [] => Vec::new(),
        _ => CounterNames::parse(&words.join(" "))?.0,
    };
    for name in &mut names {
        name.device = name.device.or(device);
    }
    let passes = machine.split(&names)?.len();
    Ok((names, passes))
}

fn info(machine: &Machine, device: Option<usize>, words: &[String]) -> Result<()> {
    let names = parse(machine, device, words)?.0.into_iter();
    let names: Vec<_> = names.map(|it| it.name).collect();
    print(machine, device, |index, gpu| counters(index, gpu, &names));
    Ok(())
}

fn check(machine: &Machine, device: Option<usize>, words: &[String]) -> Result<()> {
    let (names, passes) = parse(machine, device, words)?;
    ensure!(
        passes == 1,
        "{} cannot be collected together; they take {passes} passes",
        words.join(" ")
    );
    print(machine, None, |index, gpu| {
        let is_here = |it: &&CounterName| {
            it.device.is_none_or(|device| device == index)
                && metrics(gpu).any(|metric| metric.definition.name == it.name)
        };
        let here: String = names
            .iter()
            .filter(is_here)
            .map(|it| format!("\t{}", it.name))
            .collect();
        match here.is_empty() {
            true => here,
            false => {
                format!("Following input counters can be collected together on GPU:{index}{here}\n")
            }
        }
    });
    Ok(())
}
