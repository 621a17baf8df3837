//! What each category of event means.

use std::collections::BTreeSet;
use std::io;

use rocscope_model::Kernel;
use rustc_hash::FxHashMap;

use super::event::{EventArguments, TraceEvent, Whole};
use crate::invalid;
use crate::replay::Draft;
use crate::row::{Facts, Row, RowKind, UNKNOWN, UNKNOWN_SIZE, memory};

const MAX_DEVICE: u64 = 1023;
const MAX_NAMED: usize = 1 << 16;

pub struct Rows {
    pub draft: Draft,
    /// The ids of the devices that ran work, and of those that PyTorch's allocator names.
    pub work_devices: BTreeSet<u64>,
    pub memory_devices: BTreeSet<u64>,
    pub calls_hip: bool,
    /// The process that calls the GPU's runtime.
    caller: Option<u32>,
    /// By the number of their name.
    kernels: FxHashMap<u32, u32>,
    process_names: FxHashMap<u32, String>,
    thread_names: FxHashMap<(u32, u32), String>,
    timeless: u64,
}

/// Threads may have 64-bit or negative ids, of which the low bits tell them apart.
fn id(member: Whole) -> u32 {
    member.0.unwrap_or(0) as u32
}

fn device_id(number: Option<u64>) -> io::Result<u64> {
    match number {
        Some(0..=MAX_DEVICE) | None => Ok(number.unwrap_or(0) + 1),
        Some(number) => Err(invalid(format!(
            "it has a device {number}, and the limit is {MAX_DEVICE}"
        ))),
    }
}

/// A stream of -1 is none. A call's is an address in quotes, which is no number.
fn stream(member: Whole) -> u64 {
    member.number().unwrap_or(UNKNOWN)
}

impl Rows {
    pub fn new() -> io::Result<Self> {
        Ok(Self {
            draft: Draft::new()?,
            work_devices: BTreeSet::new(),
            memory_devices: BTreeSet::new(),
            calls_hip: false,
            caller: None,
            kernels: FxHashMap::default(),
            process_names: FxHashMap::default(),
            thread_names: FxHashMap::default(),
            timeless: 0,
        })
    }

    pub fn add(&mut self, event: &TraceEvent) -> io::Result<()> {
        let (phase, category) = (&*event.phase.0, &*event.category.0);
        // `python_function` is not taken: as a call, the outermost frame would be blamed for all idle time.
        // The categories with capitals are those of PyTorch before 1.12.
        let kind = match (phase, category) {
            ("X", "cpu_op" | "Operator") => RowKind::Operator,
            ("X", "user_annotation") => RowKind::Range,
            ("X", "cuda_runtime" | "Runtime") => RowKind::RuntimeCall,
            ("X", "cuda_driver") => RowKind::DriverCall,
            ("X", "kernel" | "Kernel") => RowKind::Kernel,
            ("X", "gpu_memcpy" | "Memcpy") => RowKind::Copy,
            ("X", "gpu_memset" | "Memset") => RowKind::Fill,
            ("X", "cuda_sync") => return self.add_synchronization(&event.args),
            ("X", "overhead") => RowKind::Overhead,
            ("i" | "I", "user_annotation") => RowKind::Mark,
            ("i" | "I", _) if event.name.text() == "[memory]" => RowKind::Allocation,
            ("M", _) => {
                self.add_name(event);
                return Ok(());
            }
            _ => return Ok(()),
        };
        let duration = match phase {
            "X" => event.duration.nanoseconds(),
            _ => Some(0),
        };
        let Some((start, duration)) = event.time.nanoseconds().zip(duration) else {
            self.timeless += 1;
            return Ok(());
        };
        let name = event.name.text();
        let mut row = Row::new(
            kind,
            self.draft.names.number(&name)?,
            start,
            start + duration,
        );
        if kind.is_work() {
            return self.add_work(row, &name, event);
        }
        row.thread = id(event.tid);
        if self.draft.identity.pid == 0 && kind != RowKind::Overhead {
            self.draft.identity.pid = id(event.pid);
        }
        match kind {
            RowKind::RuntimeCall | RowKind::DriverCall => self.add_call(row, &name, event),
            RowKind::Allocation => self.add_allocation(row, &event.args),
            _ => self.draft.add(row),
        }
    }

    fn add_call(&mut self, mut row: Row, name: &str, event: &TraceEvent) -> io::Result<()> {
        let (args, pid) = (&event.args, id(event.pid));
        let caller = *self.caller.get_or_insert(pid);
        if caller != pid {
            // Their correlation ids would be mistaken for each other.
            return Err(invalid(format!(
                "it holds the GPU calls of several processes ({caller} and {pid}); give each one's own trace"
            )));
        }
        self.calls_hip |= name.starts_with("hip");
        row.id = args.correlation.number().unwrap_or(0);
        let counts_items = name.starts_with("hipExtModuleLaunch") || name.starts_with("hipHcc");
        let facts = sizes(args, counts_items);
        match facts.workgroup[0] == 0 && facts.bytes == UNKNOWN {
            true => self.draft.add(row),
            false => self.draft.add_with(row, facts, b""),
        }
    }

    fn add_work(&mut self, mut row: Row, name: &str, event: &TraceEvent) -> io::Result<()> {
        let args = &event.args;
        let number = args.device.number().or(args.in_device.number());
        let device = device_id(number.or(event.pid.number()))?;
        self.work_devices.insert(device);
        row.id = args.correlation.number().unwrap_or(0);
        row.stream = (args.stream.number().or(event.tid.number())).unwrap_or(UNKNOWN);
        let mut facts = Facts {
            device,
            graph: (args.graph.number().filter(|&graph| graph != 0)).unwrap_or(UNKNOWN),
            node: args.graph_node.number().unwrap_or(0),
            ..sizes(args, false)
        };
        if row.kind() == RowKind::Kernel {
            let next = self.kernels.len() as u32 + 1;
            let id = *self.kernels.entry(row.name).or_insert(next);
            if id == next {
                let symbol = self.draft.names.list[row.name as usize].to_string();
                let mut kernel = Kernel::new(id.into(), symbol);
                kernel.vector_registers = args.registers.size();
                self.draft.tables.kernels.insert(id.into(), kernel);
            }
            row.name = id;
        } else if row.kind() == RowKind::Fill {
            facts.destination = device;
        } else if let Some(&[from, b't', b'o', to]) = name.as_bytes().get(7..11) {
            // As in `Memcpy HtoD`. Arrays (A) and peers (P) are on devices.
            let (from_device, to_device) = (from != b'H', to != b'H');
            facts.variant = 2 * u32::from(from_device) + u32::from(to_device);
            let end = |is_device: bool, stated: Whole| match stated.number() {
                Some(number) => device_id(Some(number)),
                None => Ok(if is_device { device } else { 0 }),
            };
            facts.source = end(from_device, args.from_device)?;
            facts.destination = end(to_device, args.to_device)?;
        }
        self.draft.add_with(row, facts, b"")
    }

    /// What PyTorch's allocator gave out or took back. The host's memory has no device.
    fn add_allocation(&mut self, row: Row, args: &EventArguments) -> io::Result<()> {
        let (Some(number), Some(bytes)) = (args.allocator_device.number(), args.allocated.0) else {
            return Ok(());
        };
        let facts = Facts {
            device: device_id(Some(number))?,
            address: args.address.number().unwrap_or(UNKNOWN),
            bytes: bytes.unsigned_abs(),
            variant: if bytes < 0 { memory::FREE } else { 0 },
            ..Facts::NONE
        };
        self.memory_devices.insert(facts.device);
        self.draft.add_with(row, facts, b"")
    }

    /// CUDA's record of a wait names the call that recorded the event. That call's id stands for the event.
    fn add_synchronization(&mut self, args: &EventArguments) -> io::Result<()> {
        let record = args.awaited_record.number();
        let calls = [
            (args.correlation.number(), args.stream),
            (record, args.awaited_stream),
        ];
        for (call, on_stream) in calls {
            let mut row = Row::new(RowKind::Annotation, 0, 0, 0);
            (row.id, row.stream) = (call.unwrap_or(0), stream(on_stream));
            row.link = record.unwrap_or(UNKNOWN);
            self.draft.add(row)?;
        }
        Ok(())
    }

    fn add_name(&mut self, event: &TraceEvent) {
        let name = rocscope_model::clip(&event.args.name.text(), 1024).replace('\0', " ");
        let pid = id(event.pid);
        match &*event.name.text() {
            _ if self.process_names.len() + self.thread_names.len() >= MAX_NAMED => None,
            "process_name" => self.process_names.insert(pid, name),
            "thread_name" => self.thread_names.insert((pid, id(event.tid)), name),
            _ => None,
        };
    }

    pub fn finish(mut self) -> Draft {
        let draft = &mut self.draft;
        let pid = self.caller.unwrap_or(draft.identity.pid);
        draft.identity.pid = pid;
        draft
            .identity
            .command
            .extend(self.process_names.remove(&pid));
        for ((_, thread), name) in self.thread_names.iter().filter(|it| it.0.0 == pid) {
            // As in `thread 19392 (python3)`.
            let inner = name.split_once('(').and_then(|it| it.1.strip_suffix(')'));
            let name = inner.unwrap_or(name).to_owned();
            draft.tables.thread_names.insert(*thread, name);
        }
        if self.timeless > 0 {
            let count = self.timeless;
            (draft.problems).push(format!("events left out for lack of a valid time: {count}"));
        }
        self.draft
    }
}

/// A grid counts workgroups, but for the functions that take it in work-items.
fn sizes(args: &EventArguments, counts_items: bool) -> Facts {
    let mut facts = Facts {
        bytes: (args.bytes.number().or(args.size.number())).unwrap_or(UNKNOWN),
        shared_memory: args.shared_memory.size().unwrap_or(UNKNOWN_SIZE),
        ..Facts::NONE
    };
    if let Some((grid, block)) = args.grid.dimensions().zip(args.block.dimensions()) {
        let factor = |axis: usize| if counts_items { 1 } else { block[axis] };
        facts.grid = [0, 1, 2].map(|axis| grid[axis].saturating_mul(factor(axis)));
        facts.workgroup = block;
    }
    facts
}
