//! What the command needs to know of a recording before it has it converted.

use std::env;
use std::path::{Path, PathBuf};

use rocscope_format::{EXTENSION, OpenError, Record, Recording, Section, Summary};
use rocscope_outputs::Input;
use rocscope_session::{Plan, Rank};

use super::names::Identity;
use crate::pc_sampling::instructions::{FoundInstructions, WithInstructions};
use crate::run_id::RunId;

pub struct Source {
    pub path: PathBuf,
    pub process: Identity,
    /// The process's start on the real-time clock.
    pub wall_start: u64,
    pub summary: Summary,
    pub event_bytes: u64,
    /// It holds something that the program did, or damage or losses that must be reported.
    pub matters: bool,
    /// Set if it is a process of another tool's trace.
    pub imported: Option<rocscope_import::ImportedProcess>,
    pub instructions: FoundInstructions,
}

/// The part of a recording's source that other threads may use.
pub struct RecordingInput {
    path: PathBuf,
    found: FoundInstructions,
}

impl RecordingInput {
    pub fn add_to(&self, input: &mut Input) {
        let complete = |recording| {
            let found = self.found.clone();
            [Box::new(WithInstructions { recording, found }) as _]
        };
        input.add(
            &self.path,
            rocscope_model::recording::open(&self.path).map(complete),
        );
    }
}

impl Source {
    pub fn recording(&self) -> RecordingInput {
        RecordingInput {
            path: self.path.clone(),
            found: self.instructions.clone(),
        }
    }

    pub fn read(path: &Path) -> Result<Self, OpenError> {
        let recording = Recording::open(path)?;
        let (mut buffer, mut process, mut boot) = (Vec::new(), Identity::default(), None);
        for chunk in recording.chunks(Section::Metadata) {
            for record in recording.load(chunk, &mut buffer)? {
                if let Record::Process(found) = record {
                    process = Identity::of(&found);
                } else if let Record::ClockPair(pair) = record {
                    boot = Some(pair.realtime.wrapping_sub(pair.boottime));
                }
            }
            if boot.is_some() {
                break;
            }
        }
        let (summary, events) = (recording.summary(), recording.chunks(Section::Events));
        let mut has_activity = false;
        for chunk in events.iter().chain(recording.chunks(Section::Open)) {
            let is_activity = |record| {
                !matches!(
                    record,
                    Record::Overhead(_)
                        | Record::Window(_)
                        | Record::CodeLoad(_)
                        | Record::CallSite(_)
                )
            };
            has_activity = has_activity || recording.load(chunk, &mut buffer)?.any(is_activity);
        }
        Ok(Self {
            path: path.into(),
            imported: None,
            instructions: FoundInstructions::default(),
            wall_start: process.start.wrapping_add(boot.unwrap_or(0)),
            process,
            summary,
            event_bytes: events.iter().map(|chunk| chunk.bytes()).sum(),
            matters: has_activity || summary.lost_events > 0 || !recording.damage().is_empty(),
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

impl Identity {
    /// The program that this `rocscope` starts, as far as it can be known without a recording.
    pub fn expected(plan: &Plan, command: Vec<String>) -> Self {
        let rank = Rank::of_this_process(plan.rank_variables.as_ref());
        Self {
            run: RunId::new(rank),
            hostname: crate::procfs::hostname(),
            siblings: 1,
            rank: rank.map(|it| it.rank),
            world_size: rank.map_or(0, |it| it.world_size),
            job: env::var_os("SLURM_JOB_ID")
                .unwrap_or_default()
                .into_encoded_bytes(),
            working_directory: env::current_dir()
                .unwrap_or_default()
                .into_os_string()
                .into_encoded_bytes(),
            command,
            ..Self::default()
        }
    }

    fn of(process: &rocscope_format::Process) -> Self {
        let command = process
            .command
            .strip_suffix(b"\0")
            .unwrap_or(process.command);
        Self {
            run: RunId(process.run),
            hostname: process.hostname.into(),
            pid: process.pid,
            parent_pid: process.parent_pid,
            group_id: process.group_id,
            session_id: process.session_id,
            siblings: 1,
            rank: process.rank(),
            world_size: process.world_size,
            job: process.job.into(),
            working_directory: process.working_directory.into(),
            command: crate::masked(command.split(|&byte| byte == 0)),
            start: process.start,
        }
    }
}

/// The end of the name of a process's kept recording. Each `exec` makes another.
pub fn kept_name(image: usize) -> String {
    match image {
        0 => format!("recording.{EXTENSION}"),
        _ => format!("recording{}.{EXTENSION}", image + 1),
    }
}

pub fn is_kept_name(name: &str) -> bool {
    name.replace(|digit: char| digit.is_ascii_digit(), "") == kept_name(0)
}
