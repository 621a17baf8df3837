//! What the command needs to know of a recording before it has it converted.

use std::path::{Path, PathBuf};

use anyhow::Result;
use rocscope_format::{EXTENSION, Record, Recording, Section, Summary};

/// The process, as file names can mention it.
#[derive(Clone, Debug, Default)]
pub struct Identity {
    pub hostname: Vec<u8>,
    pub pid: u32,
    pub parent_pid: u32,
    pub group_id: u32,
    pub session_id: u32,
    /// How many recorded processes have its parent.
    pub siblings: usize,
    pub rank: u32,
    pub world_size: u32,
    pub job: Vec<u8>,
    pub working_directory: Vec<u8>,
    pub command: Vec<Vec<u8>>,
    pub start: u64,
}

pub struct Source {
    pub path: PathBuf,
    pub process: Identity,
    pub summary: Summary,
    pub event_bytes: u64,
    /// It holds something that the program did, or damage or losses that must be reported.
    pub matters: bool,
}

impl Source {
    pub fn read(path: &Path) -> Result<Self> {
        let recording = Recording::open(path)?;
        let mut buffer = Vec::new();
        let mut process = Identity::default();
        if let Some(chunk) = recording.chunks(Section::Metadata).first()
            && let Some(Record::Process(found)) = recording.load(chunk, &mut buffer)?.next()
        {
            let command = found.command.strip_suffix(b"\0").unwrap_or(found.command);
            process = Identity {
                hostname: found.hostname.into(),
                pid: found.pid,
                parent_pid: found.parent_pid,
                group_id: found.group_id,
                session_id: found.session_id,
                siblings: 1,
                rank: found.rank,
                world_size: found.world_size,
                job: found.job.into(),
                working_directory: found.working_directory.into(),
                command: command.split(|&byte| byte == 0).map(Vec::from).collect(),
                start: found.start,
            };
        }
        let (summary, events) = (recording.summary(), recording.chunks(Section::Events));
        let mut has_activity = false;
        for chunk in events.iter().chain(recording.chunks(Section::Open)) {
            let is_activity = |record| !matches!(record, Record::Overhead(_) | Record::Window(_));
            has_activity = has_activity || recording.load(chunk, &mut buffer)?.any(is_activity);
        }
        let matters = has_activity || summary.lost_events > 0 || !recording.damage().is_empty();
        let event_bytes = events.iter().map(|chunk| chunk.bytes()).sum();
        Ok(Self {
            path: path.into(),
            process,
            summary,
            event_bytes,
            matters,
        })
    }

    /// The prefix of the outputs that a kept recording was written with.
    pub fn own_prefix(&self) -> PathBuf {
        let name = self.path.file_stem().unwrap_or_default().to_string_lossy();
        let prefix = name
            .trim_end_matches(|digit: char| digit.is_ascii_digit())
            .strip_suffix("_recording");
        self.path.with_file_name(prefix.unwrap_or(&name))
    }
}

/// The end of the name of a process's kept recording. Each `exec` makes another.
pub fn kept_name(image: usize) -> String {
    let number = if image == 0 {
        String::new()
    } else {
        (image + 1).to_string()
    };
    format!("recording{number}.{EXTENSION}")
}
