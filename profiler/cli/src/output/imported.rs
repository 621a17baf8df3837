//! Other tools' traces among the inputs: what their outputs are called, and what must not happen to them.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use rocscope_format::Summary;
use rocscope_import::{ImportFormat, ImportedProcess};
use rocscope_model::Source as _;
use rocscope_outputs::Format;

use super::prefix::Prefix;
use super::{Identity, Request, Source, Writer, names};
use crate::options::OutputFormat;

impl Source {
    /// One for each process of the file.
    pub(super) fn import(path: &Path, format: ImportFormat) -> io::Result<Vec<Self>> {
        let source = |process: ImportedProcess| {
            let identity = process.identity();
            Self {
                path: path.into(),
                process: Identity {
                    hostname: identity.hostname.replace('/', "_").into(),
                    pid: identity.pid,
                    parent_pid: identity.parent_pid.unwrap_or(0),
                    siblings: 1,
                    rank: identity.rank,
                    world_size: identity.world_size.unwrap_or(0),
                    command: crate::masked(identity.command.iter().map(String::as_bytes)),
                    start: identity.start,
                    ..Identity::default()
                },
                wall_start: identity.start.saturating_add(identity.epoch.unwrap_or(0)),
                summary: Summary::default(),
                event_bytes: process.size(),
                matters: true,
                instructions: Default::default(),
                imported: Some(process),
            }
        };
        Ok(format.open(path)?.into_iter().map(source).collect())
    }

    /// The prefix of an imported file's outputs. It has no folder, since the input's is not ours to write in.
    pub(super) fn imported_prefix(&self) -> Option<String> {
        self.imported.as_ref()?;
        let name = self.path.file_name()?.to_string_lossy();
        let endings = [".gz", ".json", ".trace", ".pt", ".db", "_results"];
        let stem = (endings.iter()).fold(&*name, |name, it| name.strip_suffix(it).unwrap_or(name));
        Some(format!("{stem}_imported"))
    }
}

impl Writer<'_> {
    pub(super) fn check_imports(&self, requests: &[Request]) -> Result<()> {
        let sources = requests.iter().flat_map(|request| &request.sources);
        let imported = sources.filter(|source| source.imported.is_some());
        let mut inputs: Vec<_> = imported.map(|source| source.path.as_path()).collect();
        inputs.dedup();
        let Some(first) = inputs.first() else {
            return Ok(());
        };
        ensure!(
            !self.settings.output_format.contains(&OutputFormat::Raw)
                && !self.settings.save_code_objects.is_on(),
            "{} is not a recording, so `-f raw` and --save-code-objects cannot be served",
            first.display()
        );
        let prefixes: Vec<_> = requests.iter().map(|it| it.place.wanted.path()).collect();
        protect_inputs(&inputs, &prefixes)
    }
}

/// Fails if outputs with one of `prefixes` could replace or remove one of `inputs`.
pub fn protect_inputs(inputs: &[impl AsRef<Path>], prefixes: &[PathBuf]) -> Result<()> {
    let real = |prefix: &PathBuf| {
        let Prefix { folder, name } = Prefix::new(prefix);
        let folder = real_path(&folder);
        Prefix { folder, name }
    };
    let prefixes: Vec<_> = prefixes.iter().map(real).collect();
    for input in inputs.iter().map(AsRef::as_ref) {
        // A link and the file that it leads to.
        for file in [real(&input.into()), Prefix::new(&real_path(input))] {
            let is_output = |prefix: &Prefix| {
                // A prefix that is taken gets a number.
                let is_number = |it: char| it.is_ascii_digit() || it == '_';
                let rest = prefix
                    .strip(&file.name)
                    .map(|it| it.trim_start_matches(is_number));
                rest.and_then(Format::of_file).is_some() && prefix.folder == file.folder
            };
            ensure!(
                !prefixes.iter().any(is_output),
                "the outputs could replace the input {}; give them another name with -o or -d",
                input.display()
            );
        }
    }
    Ok(())
}

/// Where `path` leads, or will once its folders have been created.
pub fn real_path(path: &Path) -> PathBuf {
    let mut real = std::env::current_dir().unwrap_or_default();
    for part in path.components() {
        match part {
            std::path::Component::ParentDir => _ = real.pop(),
            _ => real.push(part),
        }
        real = real.canonicalize().unwrap_or(real);
    }
    real
}

/// Replaces the keys in a name, such as `%hostname%`, with this process's values.
pub fn expand_own_keys(template: &str) -> PathBuf {
    let process = Identity {
        hostname: crate::procfs::hostname(),
        pid: std::process::id(),
        parent_pid: std::os::unix::process::parent_id(),
        siblings: 1,
        working_directory: real_path(Path::new("."))
            .into_os_string()
            .into_encoded_bytes(),
        command: vec!["rocpd".into()],
        ..Identity::default()
    };
    names::expand(&names::expand_launch_keys(template), &process)
}
