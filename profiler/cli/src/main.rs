//! The `rocscope` command, which is also installed as `rocprofv3`.

#![deny(unsafe_code)]

mod analyze;
mod attach;
mod control;
mod convert;
mod counters;
mod doctor;
mod executable;
mod launch;
mod manual;
mod nvidia;
mod options;
mod output;
mod pc_sampling;
mod plan;
mod procfs;
mod pytorch;
mod rocpd;
mod run;
mod run_id;
mod search;
mod session;
mod signals;
mod sys;
mod thread_trace;
mod untraced;

use std::ffi::OsString;
use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::ExitStatus;

use anyhow::Result;
use clap::ArgMatches;

use convert::Conversion;
use options::Settings;

/// Prints one line on standard error. Unlike `eprintln!`, it survives a closed terminal or a full disk.
#[macro_export]
macro_rules! say {
    ($($message:tt)*) => {
        $crate::print_to(std::io::stderr(), format!("rocscope: {}\n", format_args!($($message)*)))
    };
}

fn print_to(mut stream: impl Write, text: impl AsRef<[u8]>) {
    stream
        .write_all(text.as_ref())
        .and_then(|()| stream.flush())
        .ok();
}

fn status(success: bool) -> ExitStatus {
    ExitStatus::from_raw(i32::from(!success) << 8)
}

fn values<T: Clone + Send + Sync + 'static>(matches: &ArgMatches, name: &str) -> Vec<T> {
    matches
        .get_many(name)
        .into_iter()
        .flatten()
        .cloned()
        .collect()
}

/// A command line as it may be shown and shared.
fn masked<'a>(arguments: impl Iterator<Item = &'a [u8]>) -> Vec<String> {
    rocscope_outputs::mask_arguments(&arguments.collect::<Vec<_>>())
}

fn main() {
    if signals::witness::is_this_process() {
        signals::witness::serve().ok();
        return;
    }
    sys::stop_sqlites_memory_statistics();
    let name = PathBuf::from(std::env::args_os().next().unwrap_or_default());
    let result = match rocpd::own_command() {
        Some(command) => rocpd::run(command),
        None if name.ends_with(counters::listing::COMMAND) => counters::listing::avail(),
        None => dispatch(&options::command_line().get_matches()),
    };
    let status = result.unwrap_or_else(|error| {
        say!("{error:#}");
        status(false)
    });
    signals::exit_like(status)
}

fn dispatch(matches: &ArgMatches) -> Result<ExitStatus> {
    let (name, matches) = matches.subcommand().unwrap_or(("", matches));
    let settings = Settings::from_command_line(matches)?;
    let program = || values::<OsString>(matches, "program");
    let one = |name| values::<String>(matches, name).concat();
    let recordings = || values::<PathBuf>(matches, "recordings");
    match name {
        "" if settings.describe_sampling.is_on() => pc_sampling::describe(&settings),
        "" if settings.doctor.is_on() => doctor::examine(&program()),
        "" if settings.describe_gpus.is_on() => counters::gpus::describe(),
        "" if settings.list_avail.is_on() && program().is_empty() => {
            counters::listing::list_all(&settings.with_environment()?)
        }
        "" => run::profile(&settings, &program()),
        "exec" => launch::exec(&settings, &program()),
        "doctor" => doctor::examine(&program()),
        "ctl" => control::act(values::<u32>(matches, "pid")[0], &one("action")),
        "manual" => manual::print_page(&one("page")),
        "completions" => manual::print_completions(&one("shell"), &one("name")),
        "analyze" => analyze::analyze(settings, matches),
        "diff" => Ok(analyze::diff(settings, matches)),
        "report" => convert::convert(Conversion::Report, settings, recordings()),
        "merge" => convert::convert(Conversion::Merge, settings, recordings()),
        _ => convert::convert(Conversion::Convert, settings, recordings()),
    }
}
