//! The `ROCSCOPE_VGPU_*` variables.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::durations::Rules;
use crate::models::{MODELS, Model};
use crate::sysfs;

const PREFIX: &str = "ROCSCOPE_VGPU_";
pub const MAX_GPUS: usize = 16;

pub struct Settings {
    pub gpus: Vec<&'static Model>,
    pub durations: Rules,
    pub log_directory: Option<PathBuf>,
    pub strict: Strictness,
    pub counter_lock: CounterLock,
    /// A folder of recorded streams for thread traces.
    pub replay: Option<PathBuf>,
    /// That of the driver's PC sampling, as its ioctl gives it. `None` for a driver without any.
    pub sampling_version: Option<u32>,
    /// Those of the driver's devices and top folders that don't exist.
    missing: Vec<String>,
}

/// Which of hardware's awkward habits the GPUs have.
#[derive(Clone, Copy, Default)]
pub struct Strictness {
    /// A queue keeps the profiling bit that its first dispatch found.
    pub latch: bool,
    /// The counters drift, and timestamps have an offset.
    pub clock: bool,
    /// A kernel starts just before the one that it waits for has ended.
    pub overlap: bool,
    /// The second half of a slot is fetched as soon as the doorbell covers it.
    pub fetch: bool,
}

/// What the driver does when it is asked for a GPU's counters.
#[derive(Clone, Copy, PartialEq)]
pub enum CounterLock {
    Amd,
    Linux,
    /// The process lacks `CAP_PERFMON`.
    Denied,
    /// Another process has them.
    Busy,
    Absent,
}

impl Settings {
    pub fn from_environment() -> Result<Settings, String> {
        let privileged = rocscope_sync::env::is_privileged();
        Settings::parse(std::env::vars_os().filter(|_| !privileged))
    }

    pub fn is_missing(&self, path: &str) -> bool {
        self.missing.iter().any(|missing| missing == path)
    }

    fn parse(variables: impl Iterator<Item = (OsString, OsString)>) -> Result<Settings, String> {
        let mut count = None;
        let mut models = vec![&MODELS[0]];
        let mut durations = Rules::parse("")?;
        let mut log_directory = None;
        let mut replay = None;
        let mut strict = Strictness::default();
        let mut counter_lock = CounterLock::Amd;
        let mut missing = Vec::new();
        let mut sampling_version = parse_version("1.7")?;
        for (name, value) in variables.filter(|(_, value)| !value.is_empty()) {
            let (name, text) = (name.to_string_lossy(), value.to_string_lossy());
            let blame = |problem| format!("{name}: {problem}");
            match name.strip_prefix(PREFIX) {
                Some("GPUS") => count = Some(parse_count(&text).map_err(blame)?),
                Some("ARCH") => models = parse_models(&text).map_err(blame)?,
                Some("KERNELS") => durations = Rules::parse(&text).map_err(blame)?,
                Some("LOG") => log_directory = Some(PathBuf::from(&value)),
                Some("REPLAY") if Path::new(&value).is_dir() => {
                    replay = Some(PathBuf::from(&value))
                }
                Some("REPLAY") => return Err(blame(format!("'{text}' is not a folder"))),
                Some("STRICT") => strict = parse_strictness(&text).map_err(blame)?,
                Some("SAMPLING") => sampling_version = parse_version(&text).map_err(blame)?,
                Some("LOCK") => counter_lock = parse_counter_lock(&text).map_err(blame)?,
                Some("MISSING") => missing = parse_missing(&text).map_err(blame)?,
                Some(_) => crate::warn(format_args!(
                    "ignoring {name}: the settings are {PREFIX}GPUS, ARCH, KERNELS, LOG, REPLAY, STRICT, LOCK, SAMPLING and MISSING"
                )),
                None => {}
            }
        }
        let count = count.unwrap_or(models.len());
        Ok(Settings {
            gpus: models.into_iter().cycle().take(count).collect(),
            durations,
            log_directory,
            strict,
            counter_lock,
            replay,
            sampling_version,
            missing,
        })
    }
}

fn parse_count(text: &str) -> Result<usize, String> {
    let count = text
        .parse()
        .ok()
        .filter(|count| (1..=MAX_GPUS).contains(count));
    count.ok_or_else(|| format!("'{text}' is not a number from 1 to {MAX_GPUS}"))
}

fn parse_strictness(text: &str) -> Result<Strictness, String> {
    const WORDS: [&str; 6] = ["0", "1", "latch", "clock", "overlap", "fetch"];
    let words: Vec<_> = text.split(',').map(str::trim).collect();
    if let Some(word) = words.iter().find(|word| !WORDS.contains(word)) {
        return Err(format!("'{word}' is not one of {}", WORDS.join(", ")));
    }
    let has = |word| words.contains(&word) || words.contains(&"1");
    Ok(Strictness {
        latch: has("latch"),
        clock: has("clock"),
        overlap: has("overlap"),
        fetch: has("fetch"),
    })
}

fn parse_counter_lock(text: &str) -> Result<CounterLock, String> {
    match text.trim() {
        "amd" => Ok(CounterLock::Amd),
        "linux" => Ok(CounterLock::Linux),
        "denied" => Ok(CounterLock::Denied),
        "busy" => Ok(CounterLock::Busy),
        "none" => Ok(CounterLock::Absent),
        _ => Err(format!(
            "'{text}' is not one of amd, linux, denied, busy, none"
        )),
    }
}

fn parse_version(text: &str) -> Result<Option<u32>, String> {
    let number = |part: &str| part.parse::<u16>().ok().map(u32::from);
    let parts = text.trim().split_once('.');
    match parts.and_then(|(major, minor)| Some(number(major)? << 16 | number(minor)?)) {
        None if text.trim() != "none" => Err(format!("'{text}' is not none or a version like 1.7")),
        version => Ok(version),
    }
}

fn parse_missing(text: &str) -> Result<Vec<String>, String> {
    let path = |path: &str| {
        let path = path.trim().trim_end_matches('/');
        let is_known = sysfs::gpu_of_device(path).is_some() || sysfs::ROOTS.contains(&path);
        is_known.then(|| path.to_owned()).ok_or_else(|| {
            let roots = sysfs::ROOTS.join(", ");
            format!("'{path}' is not one of /dev/kfd, /dev/dri/renderDN, {roots}")
        })
    };
    text.split(',').map(path).collect()
}

fn parse_models(text: &str) -> Result<Vec<&'static Model>, String> {
    if text.split(',').count() > MAX_GPUS {
        return Err(format!("it lists more than {MAX_GPUS} GPUs"));
    }
    let model = |name: &str| {
        MODELS
            .iter()
            .find(|model| model.architecture == name.trim())
            .ok_or_else(|| {
                let known: Vec<_> = MODELS.iter().map(|model| model.architecture).collect();
                format!("'{name}' is not one of {}", known.join(", "))
            })
    };
    text.split(',').map(model).collect()
}
