//! The command line, for parsing, help, manual pages and completions.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use clap::builder::{PossibleValue, TypedValueParser};
use clap::{Arg, ArgAction, Command, ValueHint, value_parser};

use super::table::{self, GROUPS, Scope, Spec};
use super::values::Kind;

const NAME_KEYS: &str = "Keys in -d and -o: %hostname% %pid% %ppid% %pgid% %psid% %psize% %job% %rank% %size% %nid% %cwd% \
%launch_date% %launch_time% %tag% %argv% %argt% %args% %argN% %env{NAME}%, and %h %p %j %r %s.

Options for hardware counters, PC sampling and thread trace are refused.";

#[derive(Clone)]
struct Parser(Kind);

impl TypedValueParser for Parser {
    type Value = String;

    fn parse_ref(
        &self,
        command: &Command,
        arg: Option<&Arg>,
        value: &OsStr,
    ) -> Result<String, clap::Error> {
        let kind = self.0;
        (move |value: &str| kind.normalize(value)).parse_ref(command, arg, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        let Kind::Choice(choices) = self.0 else {
            return None;
        };
        Some(Box::new(choices.iter().map(PossibleValue::new)))
    }
}

/// Where paths follow the options, an option must not take them for its values, so it is `greedy`
/// only in a run, whose program follows `--`.
fn argument(spec: &Spec, greedy: bool) -> Arg {
    let arg = Arg::new(spec.name)
        .long(spec.name)
        .short(spec.short)
        .visible_aliases(spec.alias)
        .value_name(spec.kind.placeholder())
        .value_parser(Parser(spec.kind))
        .help(spec.help)
        .hide(spec.help.is_empty())
        .action(if spec.separator.is_some() {
            ArgAction::Append
        } else {
            ArgAction::Set
        });
    match spec.kind {
        Kind::Switch => arg
            .num_args(0..=1)
            .default_missing_value("true")
            .require_equals(!greedy),
        Kind::Anything => arg.num_args(0..).default_missing_value("true"),
        Kind::Choice(_) if spec.separator.is_some() => arg
            .num_args(if greedy { 1..=usize::MAX } else { 1..=1 })
            .value_delimiter(','),
        _ if spec.name == "preload" => arg.num_args(0..),
        _ if spec.separator.is_some() && greedy => arg.num_args(1..),
        _ => arg,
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
        .help("Recordings, or folders to search for them [default: .]");
    Command::new(name)
        .about(about)
        .arg(recordings)
        .args(options(|scope| scope == Scope::Output, false))
}

pub fn command_line() -> Command {
    let run_option = |name| table::find(name).map(|spec| argument(spec, true));
    let exec = Command::new("exec")
        .about("Run a program on rocscope's libraries, without tracing it")
        .args(
            ["virtual-gpu", "preload"]
                .into_iter()
                .filter_map(run_option),
        )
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
