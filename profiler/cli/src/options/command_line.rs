//! The command line, for parsing, help, manual pages and completions.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use clap::builder::{PossibleValue, TypedValueParser};
use clap::{Arg, ArgAction, Command, ValueHint, value_parser};

use super::field::Arity;
use super::spec::{Scope, Spec};
use super::table::{self, GROUPS, Settings};

const NAME_KEYS: &str = "Keys in -d and -o: %hostname% %pid% %ppid% %pgid% %psid% %psize% %job% %rank% %size% %nid% %cwd% \
%launch_date% %launch_time% %tag% %argv% %argt% %args% %argN% %env{NAME}%, and %h %p %j %r %s.";

/// Checks a value, so that clap reports a bad one in its usual way, and keeps it as text.
#[derive(Clone)]
struct Checker(&'static Spec);

impl TypedValueParser for Checker {
    type Value = String;

    fn parse_ref(
        &self,
        command: &Command,
        arg: Option<&Arg>,
        value: &OsStr,
    ) -> Result<String, clap::Error> {
        let get_mut = self.0.get_mut;
        let check = move |text: &str| {
            get_mut(&mut Settings::default())
                .add(text)
                .map(|()| text.to_owned())
        };
        check.parse_ref(command, arg, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        let choices = Some(self.0.shape().choices).filter(|choices| !choices.is_empty())?;
        Some(Box::new(choices.into_iter().map(PossibleValue::new)))
    }
}

/// Where paths follow the options, an option must not take them for its values, so it is `greedy`
/// only in a run, whose program follows `--`.
fn argument(spec: &'static Spec, greedy: bool) -> Arg {
    let shape = spec.shape();
    let arg = Arg::new(spec.key)
        .long(spec.long())
        .short(spec.short)
        .visible_aliases(spec.alias)
        .value_name(spec.placeholder.unwrap_or(shape.placeholder))
        .value_parser(Checker(spec))
        .help(spec.help)
        .hide(spec.help.is_empty());
    match shape.arity {
        Arity::Switch => arg
            .num_args(0..=1)
            .default_missing_value("true")
            .require_equals(!greedy),
        Arity::One => arg,
        Arity::Many => arg
            .action(ArgAction::Append)
            .num_args(usize::from(spec.bare.is_none())..=if greedy { usize::MAX } else { 1 })
            .default_missing_values(spec.bare)
            .value_delimiter((!shape.choices.is_empty()).then_some(',')),
    }
}

fn options(wanted: fn(Scope) -> bool, greedy: bool) -> impl Iterator<Item = Arg> {
    let groups = GROUPS.iter().filter(move |group| wanted(group.scope));
    groups.flat_map(move |group| {
        let heading = Some(group.heading).filter(|heading| !heading.is_empty());
        group
            .options
            .iter()
            .map(move |spec| argument(spec, greedy).help_heading(heading))
    })
}

fn program() -> Arg {
    Arg::new("program")
        .value_name("PROGRAM")
        .num_args(1..)
        .value_parser(value_parser!(OsString))
        .value_hint(ValueHint::CommandName)
}

fn conversion(name: &'static str, about: &'static str) -> Command {
    let recordings = Arg::new("recordings")
        .value_name("PATH")
        .action(ArgAction::Append)
        .value_parser(value_parser!(PathBuf))
        .help("Recordings, PyTorch traces, rocpd databases, or folders to search [default: ., of which `report` takes the latest run]");
    Command::new(name)
        .about(about)
        .arg(recordings)
        .args(options(|scope| scope == Scope::Output, false))
}

/// The options that choose a part of a trace, or its names.
const VIEW_OPTIONS: [&str; 9] = [
    "from",
    "to",
    "rank",
    "kernel_include_regex",
    "kernel_exclude_regex",
    "kernel_iteration_range",
    "mangled_kernels",
    "truncate_kernels",
    "kernel_rename",
];

fn analysis(name: &'static str, about: &'static str) -> Command {
    let json = Arg::new("json")
        .long("json")
        .action(ArgAction::SetTrue)
        .help("Print all figures as JSON, with times in nanoseconds");
    let rows = Arg::new("rows")
        .long("rows")
        .value_name("N")
        .value_parser(value_parser!(u16).range(1..))
        .default_value("10")
        .help("How many rows each table shows");
    let view = table::all().filter(|spec| VIEW_OPTIONS.contains(&spec.key));
    let command = Command::new(name).about(about).args([json, rows]);
    command.args(view.map(|spec| argument(spec, false)))
}

fn path(name: &'static str, placeholder: &'static str, help: &'static str) -> Arg {
    let arg = Arg::new(name).value_name(placeholder).help(help);
    arg.value_parser(value_parser!(PathBuf))
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    let number = text
        .trim()
        .trim_end_matches('%')
        .trim_end()
        .parse::<f64>()
        .ok();
    let number = number.filter(|it| it.is_finite() && *it >= 0.0);
    number
        .map(|it| it / 100.0)
        .ok_or("expected a percentage, such as 5% or 2.5%")
}

fn analyses() -> [Command; 2] {
    let recordings = path(
        "recordings",
        "PATH",
        "Traces, or folders of which the latest run is taken [default: .]",
    );
    let fail_over = Arg::new("fail_over")
        .long("fail-over")
        .value_name("PERCENT")
        .value_parser(percentage)
        .help(
            "End with status 1 if something got slower by more than this, and than its spread: 5%",
        );
    [
        analysis(
            "analyze",
            "Say what limits a run: idle GPUs, slow ranks, memory, costly habits, hangs",
        )
        .arg(recordings.action(ArgAction::Append)),
        analysis("diff", "Say what got slower or faster between two runs").args([
            path(
                "before",
                "BEFORE",
                "A trace, or a folder of which the latest run is taken",
            )
            .required(true),
            path("after", "AFTER", "The same for the other run").required(true),
            path("page", "FILE", "Also write the comparison as an HTML page")
                .short('o')
                .long("page"),
            fail_over,
        ]),
    ]
}

pub fn command_line() -> Command {
    let exec_options = table::all().filter(|spec| spec.also_for_exec);
    let exec = Command::new("exec")
        .about("Run a program on rocscope's libraries, without tracing it")
        .args(exec_options.map(|spec| argument(spec, true)))
        .arg(
            program()
                .last(true)
                .required(true)
                .help("The program and its arguments"),
        );
    let doctor = Command::new("doctor")
        .about("Say which runtimes and profiling libraries a program would load, and whether they can be traced")
        .arg(program().trailing_var_arg(true).help("A program or a shared library [default: what dlopen finds]"));
    let actions = [
        (
            "start",
            "Open a capture window, in a job that was started with --paused",
        ),
        (
            "stop",
            "Close it, wait for its GPU work, and write the outputs",
        ),
        ("abort", "The same, without waiting for the GPU"),
        ("dump", "Write the outputs of what is recorded so far"),
        ("status", "Show where each process is"),
    ];
    let ctl = Command::new("ctl")
        .about("Control a job that is running under rocscope")
        .arg(
            Arg::new("pid")
                .value_name("PID")
                .required(true)
                .value_parser(value_parser!(u32))
                .help("rocscope, or any process of the job"),
        )
        .arg(
            Arg::new("action")
                .value_name("ACTION")
                .required(true)
                .value_parser(actions.map(|(name, help)| PossibleValue::new(name).help(help))),
        );
    let manual = Command::new("manual")
        .about("Print a manual page as roff, or list the pages")
        .arg(Arg::new("page"))
        .hide(true);
    let completions = Command::new("completions")
        .about("Print a shell's completions")
        .arg(
            Arg::new("shell")
                .value_name("SHELL")
                .required(true)
                .value_parser(["bash", "zsh", "fish"]),
        )
        .arg(
            Arg::new("name")
                .value_name("COMMAND")
                .default_value("rocscope")
                .value_parser(["rocscope", "rocprofv3"]),
        );
    Command::new("rocscope")
        .about("Trace a ROCm program, with the options of rocprofv3")
        .override_usage("rocscope [OPTIONS] -- PROGRAM [ARGUMENTS]\n       rocscope COMMAND")
        .after_help(NAME_KEYS)
        .version(env!("CARGO_PKG_VERSION"))
        .disable_version_flag(true)
        .arg(
            Arg::new("version")
                .short('v')
                .long("version")
                .action(ArgAction::Version)
                .help("Print the version"),
        )
        .args_override_self(true)
        .args_conflicts_with_subcommands(true)
        .args(options(|_| true, true))
        .arg(program().last(true).help("The program and its arguments"))
        .subcommands(analyses())
        .subcommands([
            conversion(
                "convert",
                "Write outputs for each recording, also of a run whose rocscope was killed",
            ),
            conversion(
                "report",
                "Write one HTML page with a timeline of the recordings",
            ),
            conversion(
                "merge",
                "Put the recordings of many ranks and hosts on one timeline",
            ),
            doctor,
            exec,
            ctl,
            completions,
            manual,
        ])
}
