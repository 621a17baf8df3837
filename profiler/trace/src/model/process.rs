//! What is known about one process, apart from its activities.

use std::collections::BTreeMap;
use std::io;

use rocscope_format::{self as format, Record, Recording, Section};
use rustc_hash::FxHashMap;

use super::kernel::FirstDispatches;
use super::stream::{EVENT_SECTIONS, times};
use super::{Activity, Agent, Detail, Kernel, Source, Trace, rocprofv3_kind};
use crate::Options;
use crate::support::text::owned;

/// The little that is kept of every process while another is converted.
#[derive(Default)]
pub struct Identity {
    pub pid: u32,
    pub parent_pid: u32,
    pub rank: Option<u32>,
    pub world_size: u32,
    pub command: Vec<String>,
    pub start: u64,
    pub end: u64,
    pub hostname: String,
    pub machine_id: String,
    /// `uname`'s system name, release, version and machine.
    pub system: [String; 4],
    /// When the host booted, in real time.
    pub booted: Option<u64>,
}

fn split_at_zeros(list: &[u8]) -> Vec<String> {
    let items = list.split_inclusive(|&byte| byte == 0);
    items
        .map(|item| owned(item.strip_suffix(&[0]).unwrap_or(item)))
        .collect()
}

impl Identity {
    pub(super) fn read(recording: &Recording) -> io::Result<Self> {
        let (mut identity, mut boots) = (Self::default(), Vec::new());
        recording.for_each(Section::Metadata, |record| match record {
            Record::Process(it) => {
                identity = Self {
                    pid: it.pid,
                    parent_pid: it.parent_pid,
                    rank: (it.world_size > 0 || it.rank > 0).then_some(it.rank),
                    world_size: it.world_size,
                    command: split_at_zeros(it.command),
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
                    ..Self::default()
                }
            }
            Record::ClockPair(pair) => boots.extend(pair.realtime.checked_sub(pair.boottime)),
            _ => {}
        })?;
        // The median, in case a thread was preempted between its two readings.
        boots.sort_unstable();
        identity.booted = boots.get(boots.len() / 2).copied();

        identity.end = recording.summary().end;
        if identity.end == 0 {
            // It was killed, so the last sign of life has to do.
            for section in EVENT_SECTIONS {
                recording.for_each(section, |record| {
                    let end = times(&record, section).map_or(0, |(_, end)| end);
                    identity.end = identity.end.max(end);
                })?;
            }
        }
        identity.end = identity.end.max(identity.start);
        Ok(identity)
    }

    /// Such as `train.py (rank 3)`.
    pub fn label(&self) -> String {
        let program = self.command.first().map_or("process", String::as_str);
        let program = program.rsplit('/').next().unwrap_or(program);
        match self.rank {
            Some(rank) => format!("{program} (rank {rank})"),
            None => program.to_owned(),
        }
    }
}

/// The SDK's names for a kind of record and its operations.
#[derive(Default)]
pub struct Kind {
    pub name: String,
    pub operations: Vec<String>,
}

pub struct CodeObject {
    /// Without its URI, which is `uri`.
    pub record: format::CodeObject<'static>,
    pub uri: String,
}

/// More kinds than any SDK has. It keeps a damaged number from sizing a table.
const MAX_KINDS: usize = 1024;

pub struct Process<'t> {
    /// Its position in the trace.
    index: usize,
    pub identity: &'t Identity,
    pub options: &'t Options,
    /// `NAME=value` entries, if they were recorded.
    pub environment: Vec<String>,
    pub thread_names: FxHashMap<u32, String>,
    /// By their numbers.
    pub kinds: Vec<Kind>,
    /// In order of node.
    pub agents: Vec<Agent>,
    pub code_objects: BTreeMap<u64, CodeObject>,
    pub kernels: BTreeMap<u64, Kernel>,
    pub(super) unknown_kernel: Kernel,
    pub(super) trace: &'t Trace<'t>,
    pub(super) source: &'t Source,
}

impl<'t> Process<'t> {
    pub(super) fn load(trace: &'t Trace<'t>, index: usize) -> Self {
        let source = &trace.sources[index];
        let mut process = Self {
            index,
            identity: &source.identity,
            options: trace.options,
            environment: Vec::new(),
            thread_names: FxHashMap::default(),
            kinds: Vec::new(),
            agents: Vec::new(),
            code_objects: BTreeMap::new(),
            kernels: BTreeMap::new(),
            unknown_kernel: Kernel::unknown(),
            trace,
            source,
        };
        source.note(
            source
                .recording
                .for_each(Section::Metadata, |it| process.learn(it)),
        );
        process.agents.sort_by_key(Agent::node);
        process.agents.dedup_by_key(|agent| agent.node());
        if !trace.options.kernel_filter.iterations.is_empty() {
            process.find_first_dispatches();
        }
        process
    }

    fn learn(&mut self, record: Record) {
        match record {
            Record::Process(it) => self.environment = split_at_zeros(it.environment),
            Record::Thread(it) => drop(self.thread_names.insert(it.thread, owned(it.name))),
            Record::KindNames(it) if (it.kind as usize) < MAX_KINDS => {
                let kind = rocprofv3_kind(it.kind);
                let name = owned(it.kind_name) + if kind == it.kind { "" } else { "_EXT" };
                self.kinds
                    .resize_with(self.kinds.len().max(kind as usize + 1), Kind::default);
                self.kinds[kind as usize] = Kind {
                    name,
                    operations: split_at_zeros(it.operations),
                };
            }
            Record::Agent(it) => self.agents.push(Agent::new(&it, self.options.agent_index)),
            Record::CodeObject(it) => {
                let (record, uri) = (format::CodeObject { uri: &[], ..it }, owned(it.uri));
                self.code_objects.insert(it.id, CodeObject { record, uri });
            }
            Record::KernelSymbol(it) => drop(self.kernels.insert(it.id, Kernel::new(&it))),
            _ => {}
        }
    }

    fn find_first_dispatches(&mut self) {
        let mut firsts = FxHashMap::default();
        for section in EVENT_SECTIONS {
            self.source
                .note(self.source.recording.for_each(section, |record| {
                    if let Record::Dispatch(dispatch) = record {
                        let new = || FirstDispatches::new(&self.options.kernel_filter);
                        firsts
                            .entry(dispatch.kernel)
                            .or_insert_with(new)
                            .add(dispatch.id);
                    }
                }));
        }
        for (id, first) in firsts {
            if let Some(kernel) = self.kernels.get_mut(&id) {
                kernel.first_dispatches = first.ids.into_iter().collect();
            }
        }
    }

    #[inline]
    pub fn kind_name(&self, kind: u32) -> &str {
        let name = self.kinds.get(kind as usize).map(|kind| kind.name.as_str());
        name.filter(|name| !name.is_empty()).unwrap_or("UNKNOWN")
    }

    #[inline]
    pub fn operation_name(&self, (kind, operation): (u32, u32)) -> &str {
        let kind = self.kinds.get(kind as usize);
        let name = kind.and_then(|kind| kind.operations.get(operation as usize));
        name.map_or("unknown", String::as_str)
    }

    pub fn agent(&self, id: u64) -> Option<&Agent> {
        self.agents.iter().find(|agent| agent.id == id)
    }

    /// Empty for an agent that is not in the recording.
    pub fn agent_label(&self, id: u64) -> &str {
        self.agent(id).map_or("", |agent| &agent.label)
    }

    /// Such as `GPU 0 (gfx942)`.
    pub fn device_label(&self, id: u64) -> String {
        self.agent(id).map_or("Unknown device".into(), |agent| {
            format!(
                "{} {} ({})",
                agent.type_name(),
                agent.type_index(),
                agent.name
            )
        })
    }

    pub fn thread_label(&self, thread: u32) -> String {
        match self.thread_names.get(&thread) {
            Some(name) => format!("{name} {thread}"),
            None => format!("Thread {thread}"),
        }
    }

    /// Makes one of its own ids unique in the trace. The first process keeps its ids.
    #[inline]
    pub fn unique(&self, id: u64) -> u64 {
        id.wrapping_add((self.index as u64) << 40)
    }

    /// The name that a kernel was given after its range, if it was.
    pub fn new_name<'n>(&self, activity: &Activity<'n>) -> Option<&'n str> {
        let labelled = matches!(activity.detail, Detail::Kernel(it, _) if !it.label.is_empty());
        (labelled && self.options.rename_kernels).then_some(activity.name)
    }

    /// What a timeline should say if the recorder could not store everything.
    pub fn loss_notice(&self) -> Option<String> {
        let lost = self.source.recording.summary().lost_events;
        (lost > 0).then(|| format!("{lost} events were lost while recording"))
    }
}
