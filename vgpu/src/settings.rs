//! The `ROCSCOPE_VGPU_*` variables.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::durations::Rules;
use crate::topology::{MODELS, Model};

const PREFIX: &str = "ROCSCOPE_VGPU_";
pub const MAX_GPUS: usize = 16;

pub struct Settings {
    pub gpus: Vec<&'static Model>,
    pub durations: Rules,
    pub log_directory: Option<PathBuf>,
}

impl Settings {
    pub fn from_environment() -> Result<Settings, String> {
        let privileged = rocscope_sync::env::is_privileged();
        Settings::parse(std::env::vars_os().filter(|_| !privileged))
    }

    fn parse(variables: impl Iterator<Item = (OsString, OsString)>) -> Result<Settings, String> {
        let mut count = None;
        let mut models = vec![&MODELS[0]];
        let mut durations = Rules::parse("")?;
        let mut log_directory = None;
        for (name, value) in variables.filter(|(_, value)| !value.is_empty()) {
            let (name, text) = (name.to_string_lossy(), value.to_string_lossy());
            let blame = |problem| format!("{name}: {problem}");
            match name.strip_prefix(PREFIX) {
                Some("GPUS") => count = Some(parse_count(&text).map_err(blame)?),
                Some("ARCH") => models = parse_models(&text).map_err(blame)?,
                Some("KERNELS") => durations = Rules::parse(&text).map_err(blame)?,
                Some("LOG") => log_directory = Some(PathBuf::from(&value)),
                Some(_) => crate::warn(format_args!(
                    "ignoring {name}: the settings are {PREFIX}GPUS, ARCH, KERNELS and LOG"
                )),
                None => {}
            }
        }
        let count = count.unwrap_or(models.len());
        Ok(Settings {
            gpus: models.into_iter().cycle().take(count).collect(),
            durations,
            log_directory,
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
                format!("'{name}' is not {}", known.join(" or "))
            })
    };
    text.split(',').map(model).collect()
}
