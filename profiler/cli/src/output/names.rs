//! The keys in `-d` and `-o`, such as `%rank%`.

use std::ffi::{CString, OsString};
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::{env, mem, ptr};

use regex_lite::Regex;

use super::source::Identity;

/// Replaces the keys whose value depends on when and where `rocscope` was started, so that a later
/// conversion comes to the same names.
pub fn expand_launch_keys(template: &str) -> String {
    static KEY: LazyLock<Regex> = LazyLock::new(|| {
        let pattern =
            r"%(?:env|ENV)\{(\w+)\}%|(?:\$env|\$ENV|%q)\{(\w+)\}|[%{]launch_(date|time)[%}]";
        Regex::new(pattern).expect("the pattern is valid")
    });
    let mut rest = template;
    let mut expanded = String::new();
    while let Some(found) = KEY.captures(rest) {
        let whole = found.get(0).expect("a match has a group 0");
        expanded += &rest[..whole.start()];
        expanded += &match (
            found.get(1).or(found.get(2)),
            found.get(3).map(|which| which.as_str()),
        ) {
            (Some(name), _) => {
                let value = env::var_os(name.as_str()).unwrap_or_default();
                value
                    .to_string_lossy()
                    .trim()
                    .trim_start_matches('/')
                    .replace([' ', '/'], "_")
            }
            (None, Some("date")) => local_time("ROCPROF_DATE_FORMAT", "%F"),
            (None, _) => local_time("ROCPROF_TIME_FORMAT", "%F_%H.%M"),
        };
        rest = &rest[whole.end()..];
    }
    expanded + rest
}

fn local_time(variable: &str, default: &str) -> String {
    let format =
        CString::new(env::var(variable).unwrap_or_else(|_| default.into())).unwrap_or_default();
    let mut text = [0u8; 256];
    // SAFETY: every pointer is to a local of the right type, and `strftime` keeps to the buffer's length.
    let len = unsafe {
        let (now, mut parts) = (libc::time(ptr::null_mut()), mem::zeroed());
        libc::localtime_r(&raw const now, &raw mut parts);
        libc::strftime(
            text.as_mut_ptr().cast(),
            text.len(),
            format.as_ptr(),
            &raw const parts,
        )
    };
    String::from_utf8_lossy(&text[..len]).into_owned()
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
    let arguments = || process.command.iter().map(|argument| flatten(argument));
    let rest = || arguments().skip(1).collect::<Vec<_>>().join("_");
    let tag = || {
        flatten(
            process
                .command
                .first()
                .and_then(|path| path.rsplit(|&byte| byte == b'/').next())
                .unwrap_or_default(),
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
        "nid" if process.world_size == 0 && process.rank == 0 => process.pid.to_string(),
        "rank" | "nid" => process.rank.to_string(),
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

pub fn expand(mut template: &str, process: &Identity) -> PathBuf {
    let mut path = Vec::new();
    while let Some(first) = template.chars().next() {
        let (text, len) = key_at(template, process)
            .unwrap_or_else(|| (first.to_string().into_bytes(), first.len_utf8()));
        path.extend(text);
        template = &template[len..];
    }
    OsString::from_vec(path).into()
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
