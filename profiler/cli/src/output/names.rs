//! The keys in `-d` and `-o`, such as `%rank%`.

use std::env;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use crate::run_id::RunId;
use crate::sys::local_time;

/// The process, as file names can mention it.
#[derive(Clone, Debug, Default)]
pub struct Identity {
    pub run: RunId,
    pub hostname: Vec<u8>,
    pub pid: u32,
    pub parent_pid: u32,
    pub group_id: u32,
    pub session_id: u32,
    /// How many recorded processes have its parent.
    pub siblings: usize,
    pub rank: Option<u32>,
    pub world_size: u32,
    pub job: Vec<u8>,
    pub working_directory: Vec<u8>,
    /// With its secrets masked.
    pub command: Vec<String>,
    /// When it began to record, on its host's `CLOCK_BOOTTIME`.
    pub start: u64,
}

/// Replaces the keys whose value depends on when and where `rocscope` was started, so that a later
/// conversion comes to the same names.
pub fn expand_launch_keys(template: &str) -> String {
    String::from_utf8_lossy(&replace_keys(template, launch_key_at)).into_owned()
}

fn launch_key_at(text: &str) -> Option<(Vec<u8>, usize)> {
    let variable = |(open, close): (&str, &str)| {
        let (name, _) = text.strip_prefix(open)?.split_once(close)?;
        let is_name = !name.is_empty()
            && name
                .chars()
                .all(|it| it.is_ascii_alphanumeric() || it == '_');
        let value = is_name.then(|| env::var_os(name).unwrap_or_default())?;
        let value = value
            .to_string_lossy()
            .trim()
            .trim_start_matches('/')
            .replace([' ', '/'], "_");
        Some((value.into(), open.len() + name.len() + close.len()))
    };
    let time = |(key, variable, default): (&str, &str, &str)| {
        text.strip_prefix(['%', '{'])?
            .strip_prefix(key)?
            .strip_prefix(['%', '}'])?;
        let format = env::var(variable).unwrap_or_else(|_| default.into());
        Some((local_time(&format).into(), key.len() + 2))
    };
    let variables = [
        ("%env{", "}%"),
        ("%ENV{", "}%"),
        ("$env{", "}"),
        ("$ENV{", "}"),
        ("%q{", "}"),
    ];
    let times = [
        ("launch_date", "ROCPROF_DATE_FORMAT", "%F"),
        ("launch_time", "ROCPROF_TIME_FORMAT", "%F_%H.%M"),
    ];
    variables
        .into_iter()
        .find_map(variable)
        .or_else(|| times.into_iter().find_map(time))
}

/// A text from a recording, as one harmless part of a file name.
fn flatten(text: &[u8]) -> String {
    let flat = String::from_utf8_lossy(text)
        .trim()
        .replace(['/', '\0'], "_");
    flat.trim_start_matches('.')
        .trim_start_matches('_')
        .to_owned()
}

fn value(key: &str, process: &Identity) -> Option<Vec<u8>> {
    let arguments = || {
        process
            .command
            .iter()
            .map(|argument| flatten(argument.as_bytes()))
    };
    let rest = || arguments().skip(1).collect::<Vec<_>>().join("_");
    let tag = || {
        flatten(
            process
                .command
                .first()
                .and_then(|path| path.rsplit('/').next())
                .unwrap_or_default()
                .as_bytes(),
        )
    };
    let text = match key {
        "cwd" => return Some(process.working_directory.clone()),
        "hostname" => flatten(&process.hostname),
        "pid" => process.pid.to_string(),
        "ppid" => process.parent_pid.to_string(),
        "pgid" => process.group_id.to_string(),
        "psid" => process.session_id.to_string(),
        "psize" => process.siblings.to_string(),
        "job" if process.job.is_empty() => "0".into(),
        "job" => flatten(&process.job),
        "nid" => process.rank.unwrap_or(process.pid).to_string(),
        "rank" => process.rank.unwrap_or(0).to_string(),
        "size" => process.world_size.max(1).to_string(),
        "tag" => tag(),
        "argv" => arguments().collect::<Vec<_>>().join("_"),
        "argt" => tag() + &rest(),
        "args" => rest(),
        _ => arguments()
            .nth(key.strip_prefix("arg")?.parse().ok()?)
            .unwrap_or_default(),
    };
    Some(text.into_bytes())
}

/// The value and the length of the key with which `text` starts.
fn key_at(text: &str, process: &Identity) -> Option<(Vec<u8>, usize)> {
    let long = |open, close| {
        let (key, _) = text.strip_prefix(open)?.split_once(close)?;
        Some((value(key, process)?, key.len() + 2))
    };
    let short = || {
        let keys = [
            ("%h", "hostname"),
            ("%p", "pid"),
            ("%j", "job"),
            ("%r", "rank"),
            ("%s", "size"),
        ];
        let (short, key) = keys
            .into_iter()
            .find(|(short, _)| text.starts_with(short))?;
        Some((value(key, process)?, short.len()))
    };
    long('%', '%').or_else(|| long('{', '}')).or_else(short)
}

fn replace_keys(mut template: &str, key_at: impl Fn(&str) -> Option<(Vec<u8>, usize)>) -> Vec<u8> {
    let mut replaced = Vec::new();
    while let Some(first) = template.chars().next() {
        let (text, len) =
            key_at(template).unwrap_or_else(|| (first.to_string().into_bytes(), first.len_utf8()));
        replaced.extend(text);
        template = &template[len..];
    }
    replaced
}

pub fn expand(template: &str, process: &Identity) -> PathBuf {
    OsString::from_vec(replace_keys(template, |text| key_at(text, process))).into()
}

/// The folders at the start of `template` that are the same for every process.
pub fn fixed_folder(template: &str) -> &str {
    let process = Identity::default();
    let first_key = template
        .char_indices()
        .map(|(at, _)| at)
        .find(|&at| key_at(&template[at..], &process).is_some());
    &template[..template[..first_key.unwrap_or(template.len())]
        .rfind('/')
        .map_or(0, |slash| slash + 1)]
}
