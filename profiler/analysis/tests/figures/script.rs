//! Builds the processes of a trace, event by event.

use std::ops::Range;

use rocscope_analysis::{Analysis, FindingKind};
use rocscope_model::*;

#[derive(Clone)]
enum What {
    Range(RangeKind),
    Call(Layer, Role),
    Kernel { queued: u64 },
    Copy { queued: u64, direction: Direction },
    Memory { address: u64, bytes: Option<u64> },
}

#[derive(Clone)]
pub struct Item {
    name: String,
    time: Range<u64>,
    what: What,
    pub thread: u32,
    pub device: u64,
    pub stream: u64,
    pub state: State,
    pub is_in_graph: bool,
}

#[derive(Clone, Default)]
pub struct Script {
    pub items: Vec<Item>,
    pub rank: Option<u32>,
    pub recorded: Option<Vec<Range<u64>>>,
}

impl Script {
    fn add(&mut self, name: &str, time: Range<u64>, what: What) -> &mut Item {
        self.items.push(Item {
            name: name.into(),
            time,
            what,
            thread: 1,
            device: 1,
            stream: 1,
            state: State::Finished,
            is_in_graph: false,
        });
        self.items.last_mut().unwrap()
    }

    pub fn range(&mut self, name: &str, time: Range<u64>) -> &mut Item {
        self.add(name, time, What::Range(RangeKind::Thread))
    }

    pub fn process_range(&mut self, name: &str, time: Range<u64>) -> &mut Item {
        self.add(name, time, What::Range(RangeKind::Process))
    }

    pub fn call(&mut self, name: &str, role: Role, time: Range<u64>) -> &mut Item {
        self.add(name, time, What::Call(Layer::Runtime, role))
    }

    pub fn call_in(&mut self, layer: Layer, name: &str, time: Range<u64>) -> &mut Item {
        self.add(name, time, What::Call(layer, Role::Other))
    }

    pub fn kernel(&mut self, name: &str, queued: u64, time: Range<u64>) -> &mut Item {
        self.add(name, time, What::Kernel { queued })
    }

    pub fn copy(&mut self, direction: Direction, queued: u64, time: Range<u64>) -> &mut Item {
        self.add("copy", time, What::Copy { queued, direction })
    }

    /// Without `bytes` it is a free.
    pub fn memory(&mut self, time: u64, address: u64, bytes: Option<u64>) -> &mut Item {
        self.add("memory", time..time, What::Memory { address, bytes })
    }

    fn source(&self) -> InMemory {
        let mut items = self.items.clone();
        items.sort_by_key(|it| (it.state != State::Finished, it.time.end, !it.time.start));
        let identity = Identity {
            pid: 1,
            rank: self.rank,
            command: vec!["app".into()],
            end: items.iter().map(|it| it.time.end).max().unwrap(),
            ..Identity::default()
        };
        let gpu = |id| Device {
            id,
            is_gpu: true,
            name: "gfx942".into(),
            type_index: id - 1,
            ..Device::default()
        };
        let tables = Tables {
            devices: vec![gpu(1), gpu(2)],
            ..Tables::default()
        };
        let mut source = InMemory::new(identity, tables, move |_, sink| {
            items.iter().try_for_each(|item| item.give(sink))
        });
        source.recorded = self.recorded.clone().unwrap_or(source.recorded);
        source
    }

    pub fn analyze(&self) -> Analysis {
        analyze(std::slice::from_ref(self), &View::default())
    }
}

impl Item {
    fn give(&self, sink: &mut dyn Sink) -> std::io::Result<()> {
        let mut give = |detail: Detail| {
            let activity = Activity::new(&self.name, self.time.start, self.time.end, detail);
            sink.activity(Activity {
                thread: self.thread,
                state: self.state,
                ..activity
            })
        };
        let (device, stream) = (self.device, Some(self.stream));
        let work = |queued: u64| Work {
            place: Place {
                device,
                stream,
                queue: None,
            },
            queued_for: Some(self.time.start - queued),
            graph: self.is_in_graph.then_some(GraphNode { graph: 1, node: 0 }),
            ..Work::default()
        };
        match self.what {
            What::Range(kind) => give(Detail::Range(kind)),
            What::Call(layer, role) => give(Detail::Call(&Call {
                layer,
                role,
                stream,
                ..Call::default()
            })),
            What::Kernel { queued } => give(Detail::Kernel(
                &work(queued),
                &Dispatch::new(1, &Kernel::new(1, self.name.clone())),
            )),
            What::Copy { queued, direction } => give(Detail::Copy(
                &work(queued),
                &Transfer {
                    direction: Some(direction),
                    ..Transfer::default()
                },
            )),
            What::Memory { address, bytes } => give(Detail::Allocation(&Allocation {
                action: bytes.map_or(MemoryAction::Free, |_| MemoryAction::Allocate),
                device: bytes.map_or(0, |_| device),
                address: Some(address),
                bytes,
                ..Allocation::default()
            })),
        }
    }
}

pub fn analyze(scripts: &[Script], view: &View) -> Analysis {
    let trace = Trace::new(scripts.iter().map(Script::source).collect(), view);
    rocscope_analysis::analyze(&trace, &std::env::temp_dir()).unwrap()
}

pub fn findings(analysis: &Analysis) -> Vec<(FindingKind, u64)> {
    analysis
        .findings
        .iter()
        .map(|it| (it.kind, it.size_ns))
        .collect()
}
