//! rocscope's own recordings as a source. The SDK's numbers and structs are translated here, and go no further.

mod arguments;
mod devices;
mod events;
mod metadata;
mod program_counters;
mod stack_index;
mod stacks;
mod thread_traces;
mod unfinished;

use std::io;
use std::path::Path;

use rocscope_format::{Record, Recording, Section};

use crate::{EventStream, Identity, Problem, Source, StreamVisitor, Tables, text};

pub use program_counters::instruction;

const EVENT_SECTIONS: [Section; 2] = [Section::Events, Section::Open];

pub fn open(path: &Path) -> io::Result<Box<dyn Source>> {
    let recording = Recording::open(path).map_err(io::Error::other)?;
    Ok(Box::new(RecordedProcess {
        identity: identify(&recording)?,
        recording,
    }))
}

struct RecordedProcess {
    recording: Recording,
    identity: Identity,
}

impl Source for RecordedProcess {
    fn path(&self) -> &Path {
        self.recording.path()
    }

    fn identity(&self) -> &Identity {
        &self.identity
    }

    fn size(&self) -> u64 {
        let chunks = EVENT_SECTIONS
            .iter()
            .flat_map(|&section| self.recording.chunks(section));
        chunks.map(|chunk| chunk.bytes()).sum()
    }

    fn load(&self) -> io::Result<(Tables, Box<dyn EventStream + '_>)> {
        let (mut tables, operations) = metadata::read(&self.recording)?;
        let events = Box::new(events::RecordedEvents::new(self, &tables, operations)?);
        let events = stacks::attach(&self.recording, &mut tables, events)?;
        Ok((tables, events))
    }

    fn code_image(&self, id: u64) -> io::Result<Option<Vec<u8>>> {
        self.recording.code_image(id)
    }

    fn thread_streams(&self, visit: StreamVisitor) -> io::Result<()> {
        thread_traces::read(&self.recording, visit)
    }

    fn problems(&self) -> Vec<Problem> {
        let damage = self
            .recording
            .damage()
            .into_iter()
            .map(|it| Problem::unreadable(self.path(), it));
        let losses = self.recording.summary().losses().map(|loss| Problem::Lost {
            recording: self.path().to_owned(),
            records: loss.count,
            reason: loss.to_string(),
        });
        damage.chain(losses).collect()
    }
}

fn owned(bytes: &[u8]) -> String {
    text(bytes).into_owned()
}

/// The items of a list in which each is followed by a zero byte.
fn split_at_zeros(list: &[u8]) -> impl Iterator<Item = String> {
    let items = list.split_inclusive(|&byte| byte == 0);
    items.map(|item| owned(item.strip_suffix(&[0]).unwrap_or(item)))
}

/// Recordings have 0 for what is not known.
#[inline]
fn known<T: Default + PartialEq>(number: T) -> Option<T> {
    (number != T::default()).then_some(number)
}

fn identify(recording: &Recording) -> io::Result<Identity> {
    let (mut identity, mut boots) = (Identity::default(), Vec::new());
    recording.for_each(Section::Metadata, |record| {
        if let Record::ClockPair(pair) = record {
            boots.extend(pair.realtime.checked_sub(pair.boottime));
        } else if let Record::Process(it) = record {
            identity = Identity {
                pid: it.pid,
                parent_pid: Some(it.parent_pid),
                rank: it.rank(),
                world_size: known(it.world_size),
                command: split_at_zeros(it.command).collect(),
                start: it.start,
                hostname: owned(it.hostname),
                machine_id: owned(it.machine_id),
                system: [
                    it.system_name,
                    it.system_release,
                    it.system_version,
                    it.hardware_name,
                ]
                .map(owned),
                ..Identity::default()
            };
        }
    })?;
    // The median, in case a thread was preempted between its two readings.
    boots.sort_unstable();
    identity.epoch = boots.get(boots.len() / 2).copied();

    identity.end = recording.summary().end;
    if identity.end == 0 {
        // The file does not say when it ended, so the last sign of life has to do.
        for section in EVENT_SECTIONS {
            recording.for_each(section, |record| {
                identity.end = identity.end.max(record.latest_time())
            })?;
        }
    }
    identity.end = identity.end.max(identity.start);
    Ok(identity)
}
