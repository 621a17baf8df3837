//! An imported process as a source of the model.

use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use rocscope_model::*;

use crate::link::link;
use crate::names::{Names, role};
use crate::row::{DIRECTIONS, Facts, Row, RowKind, RowList, UNKNOWN_SIZE, known, memory};
use crate::spool::{PageCache, Spool};

/// What a reader has found of one process.
pub struct Draft {
    pub identity: Identity,
    pub tables: Tables,
    pub names: Names,
    /// Why it is not whole.
    pub problems: Vec<String>,
    /// The devices that allocations name, if those are numbered in another way, and their ids.
    pub allocation_devices: Vec<(u64, u64)>,
    rows: RowList,
    span: Option<(u64, u64)>,
}

impl Draft {
    pub fn new() -> io::Result<Self> {
        Ok(Self {
            identity: Identity::default(),
            tables: Tables::default(),
            names: Names::default(),
            problems: Vec::new(),
            allocation_devices: Vec::new(),
            rows: RowList::new(Spool::shared()?),
            span: None,
        })
    }

    pub fn is_empty(&self) -> bool {
        self.span.is_none()
    }

    pub fn add(&mut self, row: Row) -> io::Result<()> {
        if row.kind() != RowKind::Annotation {
            let (start, end) = self.span.unwrap_or((row.start, row.end));
            self.span = Some((start.min(row.start), end.max(row.end)));
        }
        self.rows.push(row)
    }

    pub fn add_with(&mut self, mut row: Row, facts: Facts, text: &[u8]) -> io::Result<()> {
        row.facts = facts.store(text, &self.rows.spool)?;
        self.add(row)
    }

    pub fn finish(self, path: &Path) -> io::Result<ImportedProcess> {
        let mut identity = self.identity;
        if let Some((start, end)) = self.span {
            let own = Some(identity.start).filter(|&start| start != 0);
            identity.start = own.map_or(start, |own| own.min(start));
            identity.end = identity.end.max(end);
        }
        identity.end = identity.end.max(identity.start);
        let names = self.names.list;
        Ok(ImportedProcess(Rc::new(Linked {
            path: path.into(),
            identity,
            tables: self.tables,
            problems: self.problems,
            allocation_devices: self.allocation_devices,
            rows: link(self.rows, &names)?,
            roles: names.iter().map(|name| role(name)).collect(),
            names,
        })))
    }
}

/// One process of an imported file. Its clones share its data.
#[derive(Clone)]
pub struct ImportedProcess(Rc<Linked>);

struct Linked {
    path: PathBuf,
    identity: Identity,
    tables: Tables,
    problems: Vec<String>,
    allocation_devices: Vec<(u64, u64)>,
    rows: RowList,
    names: Vec<Rc<str>>,
    roles: Vec<Role>,
}

impl Source for ImportedProcess {
    fn path(&self) -> &Path {
        &self.0.path
    }

    fn identity(&self) -> &Identity {
        &self.0.identity
    }

    fn size(&self) -> u64 {
        self.0.rows.count * size_of::<Row>() as u64
    }

    fn load(&self) -> io::Result<(Tables, Box<dyn EventStream + '_>)> {
        Ok((self.0.tables.clone(), Box::new(&*self.0)))
    }

    fn problems(&self) -> Vec<Problem> {
        let problem = |reason| Problem::unreadable(&self.0.path, reason);
        self.0.problems.iter().map(problem).collect()
    }
}

impl EventStream for &Linked {
    fn read(&self, tables: &Tables, sink: &mut dyn Sink) -> io::Result<()> {
        let mut pass = Replay {
            process: self,
            tables,
            cache: PageCache::new(&self.rows.spool),
        };
        self.rows.blocks(|rows| {
            rows.iter().try_for_each(|row| pass.give(row, sink))?;
            sink.advance(size_of_val(rows) as u64);
            Ok(())
        })
    }
}

/// A JSON array of names, types and values.
struct StoredArguments<'a>(&'a [u8]);

impl Arguments for StoredArguments<'_> {
    fn each(&self, visit: &mut dyn FnMut(Argument) -> io::Result<()>) -> io::Result<()> {
        let list: Vec<[String; 3]> = serde_json::from_str(&String::from_utf8_lossy(self.0))?;
        list.iter().try_for_each(|[name, type_name, value]| {
            visit(Argument {
                name,
                type_name,
                mangled_type: None,
                value,
            })
        })
    }
}

/// From a JSON array of ids and values.
fn counter_values(text: &[u8]) -> io::Result<Vec<CounterValue>> {
    if text.is_empty() {
        return Ok(Vec::new());
    }
    let mut pairs: Vec<(i64, Option<f64>)> = serde_json::from_slice(text)?;
    pairs.sort_by_key(|pair| pair.0);
    let value = |(counter, value): (i64, Option<f64>)| CounterValue {
        counter: counter as u64,
        value: value.unwrap_or(f64::NAN),
    };
    Ok(pairs.into_iter().map(value).collect())
}

struct Replay<'a> {
    process: &'a Linked,
    tables: &'a Tables,
    cache: PageCache<'a>,
}

impl Replay<'_> {
    fn facts(&mut self, offset: u64) -> io::Result<Facts> {
        let mut facts = Facts::NONE;
        if let Some(offset) = known(offset) {
            (self.cache).read(offset, bytemuck::bytes_of_mut(&mut facts))?;
        }
        Ok(facts)
    }

    fn give(&mut self, row: &Row, sink: &mut dyn Sink) -> io::Result<()> {
        let (facts, launch) = (self.facts(row.facts)?, self.facts(row.launch_facts)?);
        let mut text = vec![0; facts.text_bytes as usize];
        if !text.is_empty() {
            (self.cache).read(row.facts + size_of::<Facts>() as u64, &mut text)?;
        }
        let (process, kind) = (self.process, row.kind());
        let name = match kind {
            RowKind::Kernel => "",
            _ => &process.names[row.name as usize],
        };
        let give = |sink: &mut dyn Sink, detail: Detail| {
            sink.activity(Activity {
                thread: row.thread,
                correlation: row.id,
                range: row.range,
                state: State::ALL[row.state as usize],
                stack: facts.stack.into(),
                ..Activity::new(name, row.start, row.end, detail)
            })
        };
        let call = |sink: &mut dyn Sink, layer: Layer| {
            let arguments = StoredArguments(&text);
            let is_runtime = matches!(layer, Layer::Runtime | Layer::Driver);
            let call = Call {
                layer,
                parent: row.parent,
                role: process.roles[if is_runtime { row.name as usize } else { 0 }],
                stream: known(row.stream),
                event: known(row.link).unwrap_or(0),
                bytes: known(facts.bytes),
                arguments: (!text.is_empty()).then_some(&arguments as &dyn Arguments),
                ..Call::default()
            };
            give(sink, Detail::Call(&call))
        };
        match kind {
            RowKind::Range => give(sink, Detail::Range(RangeKind::Thread)),
            RowKind::ProcessRange => give(sink, Detail::Range(RangeKind::Process)),
            RowKind::Mark => give(sink, Detail::Range(RangeKind::Mark)),
            RowKind::Operator => call(sink, Layer::Other),
            RowKind::RuntimeCall => call(sink, Layer::Runtime),
            RowKind::DriverCall => call(sink, Layer::Driver),
            RowKind::MarkerCall => call(sink, Layer::Markers),
            RowKind::CollectiveCall => call(sink, Layer::Collectives),
            RowKind::VideoCall => call(sink, Layer::VideoDecode),
            RowKind::ImageCall => call(sink, Layer::ImageDecode),
            RowKind::OpenMp => call(sink, Layer::OpenMp),
            RowKind::Kernel => {
                let kernel = &self.tables.kernels[&row.name.into()];
                let (counters, transfer) = (counter_values(&text)?, transfer(&facts, &launch));
                // On AMD's GPUs, only the launching call is sure to have the sizes.
                let sizes = |of: fn(&Facts) -> [u32; 3]| {
                    [&launch, &facts].map(of).into_iter().find(|it| it[0] != 0)
                };
                let size = |size: u32| (size != UNKNOWN_SIZE).then_some(size);
                let dispatch = Dispatch {
                    grid: sizes(|it| it.grid),
                    workgroup: sizes(|it| it.workgroup),
                    shared_memory: size(facts.shared_memory).or(size(launch.shared_memory)),
                    private_memory: size(facts.private_memory),
                    label: (facts.label != 0).then(|| &*process.names[facts.label as usize]),
                    transfer: (kernel.role != KernelRole::Compute).then_some(&transfer),
                    counters: &counters,
                    ..Dispatch::new(known(facts.number).unwrap_or(row.dispatch.into()), kernel)
                };
                give(sink, Detail::Kernel(&work(row, &facts), &dispatch))
            }
            RowKind::Copy => give(
                sink,
                Detail::Copy(&work(row, &facts), &transfer(&facts, &launch)),
            ),
            RowKind::Fill => give(
                sink,
                Detail::Fill(&work(row, &facts), &transfer(&facts, &launch)),
            ),
            RowKind::Allocation => give(sink, Detail::Allocation(&self.allocation(row, &facts))),
            RowKind::GraphLaunch => {
                let launch = GraphLaunch {
                    graph: known(facts.graph).unwrap_or(0),
                    device: facts.device,
                    stream: known(row.stream),
                    dispatches: known(facts.number).unwrap_or(0),
                };
                give(sink, Detail::GraphLaunch(&launch))
            }
            RowKind::DriverEvent => give(sink, Detail::DriverEvent(&driver_event(name, &facts))),
            RowKind::Overhead => give(sink, Detail::Overhead),
            RowKind::CounterSample => sink.sample(Sample {
                time: row.start,
                device: facts.device,
                reading: Reading::Counters(&counter_values(&text)?),
            }),
            RowKind::Annotation => Ok(()),
        }
    }

    fn allocation(&self, row: &Row, facts: &Facts) -> Allocation {
        let has = |bit: u32| facts.variant & bit != 0;
        let mut devices = self.process.allocation_devices.iter();
        Allocation {
            action: match (has(memory::FREE), has(memory::RECLAIM)) {
                (true, _) => MemoryAction::Free,
                (_, true) => MemoryAction::Reclaim,
                _ => MemoryAction::Allocate,
            },
            space: match (has(memory::VIRTUAL), has(memory::SCRATCH)) {
                (true, _) => MemorySpace::Virtual,
                (_, true) => MemorySpace::Scratch {
                    queue: known(facts.queue).unwrap_or(0),
                    use_once: has(memory::USE_ONCE),
                    alternate: has(memory::ALTERNATE),
                },
                _ => MemorySpace::Ordinary,
            },
            device: (devices.find(|it| it.0 == facts.device)).map_or(facts.device, |it| it.1),
            address: known(facts.address),
            bytes: known(facts.bytes),
            stream: known(row.stream),
        }
    }
}

fn work(row: &Row, facts: &Facts) -> Work {
    let stated = known(facts.graph).map(|graph| (graph, facts.node));
    let counted = row.node.checked_sub(1).map(|node| (0, node.into()));
    Work {
        place: Place {
            device: facts.device,
            stream: known(row.stream),
            queue: known(facts.queue),
        },
        queued_for: known(row.link).map(|launch| row.start.saturating_sub(launch)),
        launch: row.parent,
        graph: (stated.or(counted)).map(|(graph, node)| GraphNode { graph, node }),
        ..Work::default()
    }
}

fn transfer(facts: &Facts, launch: &Facts) -> Transfer {
    Transfer {
        direction: DIRECTIONS.get(facts.variant as usize).copied(),
        bytes: known(facts.bytes).or(known(launch.bytes)),
        source: facts.source,
        destination: facts.destination,
        source_address: known(facts.source_address),
        destination_address: known(facts.address),
    }
}

/// `name` is that of the SDK's operation.
fn driver_event(name: &str, facts: &Facts) -> DriverEvent {
    let number = known(facts.number).unwrap_or(0);
    let action = match name {
        _ if name.contains("PAGE_MIGRATE") => DriverAction::Migration {
            source: facts.source,
            prefetch: 0,
            preferred: 0,
            error: (number as i64).wrapping_neg(),
        },
        _ if name.contains("PAGE_FAULT") => DriverAction::PageFault,
        _ if name.contains("UNMAP_FROM") => DriverAction::Unmapping,
        _ if name.contains("DROPPED") => DriverAction::Loss(number),
        _ => DriverAction::Eviction,
    };
    DriverEvent {
        action,
        device: facts.device,
        address: known(facts.address),
        bytes: known(facts.bytes),
    }
}
