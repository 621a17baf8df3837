//! A command line or an input file, up to the plan that the recorder would get.
#![no_main]

#[path = "../../../profiler/cli/src/options/mod.rs"]
#[allow(unused_imports)]
mod options;
#[path = "../../../profiler/cli/src/plan.rs"]
mod plan;
#[path = "../../../profiler/cli/src/thread_trace/plan.rs"]
mod thread_trace;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::{env, fs, process};

use options::Settings;

#[macro_export]
macro_rules! say {
    ($($message:tt)*) => { drop(format!($($message)*)) };
}

fn command_line(words: &[u8]) -> Option<Vec<Settings>> {
    let words = words.split(|&byte| byte == b'\n').map(OsStr::from_bytes);
    let matches = options::command_line().try_get_matches_from(words).ok()?;
    let matches = matches.subcommand().map_or(&matches, |(_, inner)| inner);
    Some(vec![Settings::from_command_line(matches).unwrap()])
}

fn input_file(extension: &str, contents: &[u8]) -> Option<Vec<Settings>> {
    let path = env::temp_dir().join(format!("rocscope-fuzz-{}.{extension}", process::id()));
    fs::write(&path, contents).unwrap();
    let jobs = options::read_jobs(&path);
    fs::remove_file(path).unwrap();
    jobs.ok()
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let jobs = match data {
        [b'j', contents @ ..] => input_file("json", contents),
        [b'y', contents @ ..] => input_file("yaml", contents),
        words => command_line(words),
    };
    for mut job in jobs.into_iter().flatten() {
        if job.refuse_unsupported().is_ok() {
            plan::resolve(&mut job);
            // A later `rocscope convert` reads the settings back from this.
            let saved = job.to_json();
            assert_eq!(Settings::from_json(&saved).unwrap().to_json(), saved);
            drop(plan::plan(&job));
        }
    }
});
