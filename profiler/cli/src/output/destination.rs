//! What `-d`, `-o` and `-f` ask for, and whether it can be done.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use rocscope_outputs::Format;

use super::{conversion, names};
use crate::options::{OutputFormat, Settings};

pub const DEFAULT_PREFIX: &str = "%hostname%/%pid%";

/// Settles what must not change between now and a later conversion, and refuses what cannot be written.
pub fn prepare(settings: &mut Settings) -> Result<()> {
    for path in [&mut settings.output_directory, &mut settings.output_file] {
        path.iter_mut()
            .for_each(|path| path.0 = names::expand_launch_keys(&path.0));
        path.take_if(|path| path.0.is_empty());
    }
    let span = settings.from.zip(settings.to);
    ensure!(
        span.is_none_or(|(from, to)| from <= to),
        "--from is later than --to"
    );
    if settings.stream().is_some() {
        if settings.output_format.is_empty() {
            settings
                .output_format
                .push(OutputFormat::Converted(Format::Csv));
        }
        let is_text = |format: &OutputFormat| matches!(format, OutputFormat::Converted(format) if format.is_text());
        ensure!(
            settings.output_format.iter().all(is_text),
            "only text formats can go to stdout or stderr"
        );
    }
    for format in conversion::formats(settings) {
        format
            .check()
            .map_err(|reason| anyhow!("-f {} cannot be written: {reason}", format.name()))?;
    }
    Ok(())
}

pub fn is_named(settings: &Settings) -> bool {
    settings.output_directory.is_some() || settings.output_file.is_some()
}

pub fn template(settings: &Settings, default_prefix: &str) -> String {
    let folder = settings.output_directory.as_ref().map_or("", |it| &it.0);
    let prefix = settings
        .output_file
        .as_ref()
        .map_or(default_prefix, |it| &it.0);
    Path::new(folder)
        .join(prefix)
        .to_string_lossy()
        .into_owned()
}

/// Creates the output folder as far as its name is known, and proves that it takes data.
pub fn check_folder(settings: &Settings) -> Result<Option<PathBuf>> {
    if settings.stream().is_some() {
        return Ok(None);
    }
    let folder = Path::new(".").join(names::fixed_folder(&template(settings, DEFAULT_PREFIX)));
    let usable = fs::create_dir_all(&folder)
        .and_then(|()| tempfile::tempfile_in(&folder)?.write_all(b"probe"));
    usable.with_context(|| format!("cannot write to the output folder {}", folder.display()))?;
    Ok(Some(folder))
}
