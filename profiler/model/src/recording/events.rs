//! Turns a recording's records into activities, one chunk at a time.

use std::io;
use std::ops::Range;

use rocscope_abi::sdk::*;
use rocscope_format::{self as format, OverheadKind, Record, Section, WindowEnd};

use super::metadata::Operations;
use super::program_counters::SampleReader;
use super::unfinished::Backlog;
use super::{EVENT_SECTIONS, RecordedProcess, arguments, known};
use crate::text::RecentTexts;
use crate::*;

const RECENT_KERNELS: usize = 1024;

pub struct RecordedEvents<'s> {
    source: &'s RecordedProcess,
    operations: Operations,
    backlog: Backlog,
    samples: SampleReader,
}

impl<'s> RecordedEvents<'s> {
    pub(super) fn new(
        source: &'s RecordedProcess,
        tables: &Tables,
        operations: Operations,
    ) -> io::Result<Self> {
        Ok(Self {
            source,
            operations,
            backlog: Backlog::read(&source.recording)?,
            samples: SampleReader::new(&source.recording, tables)?,
        })
    }
}

impl EventStream for RecordedEvents<'_> {
    fn read(&self, tables: &Tables, sink: &mut dyn Sink) -> io::Result<()> {
        let (recording, mut buffer, mut result) = (&self.source.recording, Vec::new(), Ok(()));
        let mut translator = Translator {
            identity: &self.source.identity,
            operations: &self.operations,
            samples: &self.samples,
            tables,
            backlog: self.backlog.clone(),
            recent_kernels: vec![None; RECENT_KERNELS],
            is_open: false,
            sink,
        };
        for section in EVENT_SECTIONS {
            translator.is_open = section == Section::Open;
            for chunk in recording.chunks(section) {
                match recording.load(chunk, &mut buffer) {
                    Ok(mut records) => {
                        let mut texts = RecentTexts::default();
                        while let Some(record) = records.next_in_place() {
                            translator.translate(record, &mut texts)?;
                        }
                    }
                    // Later chunks may still be readable.
                    Err(error) => result = Err(error),
                }
                translator.sink.advance(chunk.bytes());
            }
        }
        result
    }

    fn recorded(&self) -> io::Result<Vec<Range<u64>>> {
        let spans = self.source.recording.recorded_spans()?;
        Ok(spans.into_iter().map(|(start, end)| start..end).collect())
    }
}

struct Translator<'a> {
    identity: &'a Identity,
    operations: &'a Operations,
    samples: &'a SampleReader,
    tables: &'a Tables,
    backlog: Backlog,
    /// By the low bits of their ids. This is far quicker than the table's search.
    recent_kernels: Vec<Option<&'a Kernel>>,
    /// The records are of what had not ended.
    is_open: bool,
    sink: &'a mut dyn Sink,
}

#[derive(Clone, Copy)]
struct Times {
    start: u64,
    end: u64,
    state: State,
}

impl Times {
    /// `ids` are the correlation id and the range.
    #[inline(always)]
    fn activity<'a>(
        self,
        name: &'a str,
        thread: u32,
        [correlation, range]: [u64; 2],
        detail: Detail<'a>,
    ) -> Activity<'a> {
        Activity {
            thread,
            correlation,
            range,
            state: self.state,
            ..Activity::new(name, self.start, self.end, detail)
        }
    }

    /// Where the GPU's clock puts a start before its launch, the delay is not known.
    #[inline]
    fn queued_for(self, enqueued: u64) -> Option<u64> {
        self.start.checked_sub(known(enqueued)?)
    }
}

impl Translator<'_> {
    #[inline(always)]
    fn translate<'r>(
        &mut self,
        record: &Record<'r>,
        texts: &mut RecentTexts<'r>,
    ) -> io::Result<()> {
        match record {
            Record::Range(it) => {
                let kind = match it.kind {
                    format::RangeKind::Thread => RangeKind::Thread,
                    format::RangeKind::Process => RangeKind::Process,
                    format::RangeKind::Mark => RangeKind::Mark,
                };
                let (times, name) = (self.times(it.start, it.duration), texts.get(it.text));
                self.sink.activity(times.activity(
                    &name,
                    it.thread,
                    [it.id, it.parent],
                    Detail::Range(kind),
                ))
            }
            Record::Call(it) => self.call(it),
            Record::PcSample(it) => self.samples.translate(it, self.tables, self.sink),
            Record::Dispatch(it) => {
                let times = self.work_times(record, it.start, it.duration);
                self.dispatch(it, times)
            }
            Record::MemoryCopy(it) => {
                let times = self.work_times(record, it.start, it.duration);
                self.copy(it, times)
            }
            Record::StreamTransfer(it) => self.stream_transfer(it),
            Record::Allocation(it) => self.allocation(it),
            Record::Scratch(it) => self.scratch(it),
            Record::GraphLaunch(it) => self.graph_launch(it),
            Record::DriverEvent(it) => self.driver_event(it),
            Record::CodeLoad(it) => {
                let call = Call {
                    layer: Layer::Loader,
                    ..Call::default()
                };
                let times = self.times(it.start, it.duration);
                self.sink.activity(times.activity(
                    "Load code object",
                    it.thread,
                    [0, it.range],
                    Detail::Call(&call),
                ))
            }
            Record::Barrier(it) => {
                let place = Place {
                    device: it.agent,
                    stream: Some(it.stream),
                    queue: Some(it.queue),
                };
                let times = self.times(
                    if self.is_open { it.enqueued } else { it.start },
                    it.duration,
                );
                self.sink.activity(times.activity(
                    "Barrier",
                    it.thread,
                    [it.call, 0],
                    Detail::Barrier(&place),
                ))
            }
            Record::Overhead(it) => {
                let name = match it.kind {
                    OverheadKind::Start => "Starting the recorder",
                    OverheadKind::Flush => "Writing records",
                    OverheadKind::SaveCodeObject => "Saving a code object",
                    OverheadKind::Cupti => "CUPTI",
                    OverheadKind::LoadCode => "Compiling or loading code",
                    OverheadKind::QueueFull => "Command buffer full",
                    OverheadKind::Other => "Recording",
                };
                let times = self.times(it.start, it.duration);
                self.sink
                    .activity(times.activity(name, it.thread, [0; 2], Detail::Overhead))
            }
            Record::Window(it) => {
                let note = match it.end {
                    WindowEnd::Complete => "",
                    WindowEnd::SizeLimit => " (size limit)",
                    WindowEnd::Aborted => " (stopped early)",
                };
                let (times, name) = (
                    self.times(it.start, it.duration),
                    format!("Capture window {}{note}", it.number),
                );
                self.sink
                    .activity(times.activity(&name, self.identity.pid, [0; 2], Detail::Window))
            }
            Record::Process(_)
            | Record::ClockPair(_)
            | Record::Sampling(_)
            | Record::Instruction(_)
            | Record::Thread(_)
            | Record::KindNames(_)
            | Record::Agent(_)
            | Record::CodeObject(_)
            | Record::CodeObjectImage(_)
            | Record::ThreadStream(_)
            | Record::ThreadStreamPiece(_)
            | Record::KernelSymbol(_)
            | Record::Counter(_)
            | Record::Module(_)
            | Record::Stack(_)
            | Record::Symbol(_)
            | Record::CallSite(_)
            | Record::HostFunction(_) => Ok(()),
        }
    }

    #[inline(always)]
    fn times(&self, start: u64, duration: u64) -> Times {
        match self.is_open {
            true => Times {
                start,
                end: start.max(self.identity.end),
                state: State::Running,
            },
            false => Times {
                start,
                end: start.saturating_add(duration),
                state: State::Finished,
            },
        }
    }

    #[inline]
    fn work_times(&mut self, record: &Record, start: u64, duration: u64) -> Times {
        if !self.is_open {
            self.backlog
                .add_finished(record, start.saturating_add(duration));
            return self.times(start, duration);
        }
        match self.backlog.start(record) {
            Some(start) => self.times(start, 0),
            None => Times {
                state: State::Queued,
                ..self.times(self.identity.end, 0)
            },
        }
    }

    fn call(&mut self, it: &format::Call) -> io::Result<()> {
        let role = match it.role {
            format::Role::Other => Role::Other,
            format::Role::Launch => Role::Launch,
            format::Role::Copy => Role::Copy,
            format::Role::Fill => Role::Fill,
            format::Role::WaitDevice => Role::WaitDevice,
            format::Role::WaitStream => Role::WaitStream,
            format::Role::WaitEvent => Role::WaitEvent,
            format::Role::StreamWaitsForEvent => Role::StreamWaitsForEvent,
            format::Role::RecordEvent => Role::RecordEvent,
        };
        let has_stream = it.kind < format::Call::CUDA_RUNTIME
            && !matches!(role, Role::Other | Role::WaitDevice | Role::WaitEvent);
        let mut call = Call {
            layer: self.operations.layer(it.kind),
            parent: it.ancestor,
            role,
            stream: known(it.stream).or(has_stream.then_some(0)),
            event: it.event,
            bytes: known(it.bytes),
            communicator: None,
            external: known(it.external),
            arguments: (!it.arguments.is_empty()).then_some(it as &dyn Arguments),
            result: arguments::result(it),
        };
        if call.layer == crate::Layer::Collectives {
            let collective = arguments::Collective::of(it);
            (call.communicator, call.bytes) = (collective.communicator, collective.bytes);
            if collective.uses_stream {
                call.role = Role::Launch;
            }
        }
        let (times, name) = (
            self.times(it.start, it.duration),
            self.operations.name(it.kind, it.operation),
        );
        self.sink
            .activity(times.activity(name, it.thread, [it.id, it.range], Detail::Call(&call)))
    }

    fn dispatch(&mut self, it: &format::Dispatch, times: Times) -> io::Result<()> {
        let unknown;
        let recent = &mut self.recent_kernels[it.kernel as usize % RECENT_KERNELS];
        if recent.is_none_or(|kernel| kernel.id != it.kernel) {
            *recent = self.tables.kernels.get(&it.kernel);
        }
        let kernel = match *recent {
            Some(kernel) => kernel,
            None => {
                unknown = Kernel::new(it.kernel, "unknown_kernel".into());
                &unknown
            }
        };
        let work = Work {
            place: Place {
                device: it.agent,
                stream: Some(it.stream),
                queue: Some(it.queue),
            },
            queued_for: times.queued_for(it.enqueued),
            launch: known(it.launch).unwrap_or(it.collective),
            graph: graph_node(it.graph, it.graph_node),
            collective: known(it.collective),
        };
        let transfer = (kernel.role != KernelRole::Compute).then(|| Transfer {
            direction: direction(it.direction),
            bytes: known(it.bytes),
            source: it.source_agent,
            destination: it.destination_agent,
            ..Transfer::default()
        });
        let label = (!it.label.is_empty()).then(|| text(it.label));
        let values = it
            .counter_values()
            .map(|(counter, value)| CounterValue { counter, value });
        let mut counters: Vec<_> = values.collect();
        // Joined passes come one after the other, and rocprofv3 has its counters in order.
        counters.sort_by_key(|it| it.counter);
        let dispatch = Dispatch {
            counters: &counters,
            grid: Some(it.grid),
            workgroup: Some(it.workgroup),
            shared_memory: Some(it.group_segment_size),
            private_memory: Some(it.private_segment_size),
            label: label.as_deref(),
            transfer: transfer.as_ref(),
            ..Dispatch::new(it.id, kernel)
        };
        self.sink.activity(times.activity(
            "",
            it.thread,
            [it.call, it.range],
            Detail::Kernel(&work, &dispatch),
        ))
    }

    fn copy(&mut self, it: &format::MemoryCopy, times: Times) -> io::Result<()> {
        let to_gpu = self
            .tables
            .device(it.destination_agent)
            .is_some_and(|it| it.is_gpu);
        let device = if to_gpu {
            it.destination_agent
        } else {
            it.source_agent
        };
        let work = Work {
            place: Place {
                device,
                stream: Some(it.stream),
                queue: None,
            },
            queued_for: times.queued_for(it.enqueued),
            launch: it.launch,
            graph: graph_node(it.graph, it.graph_node),
            collective: None,
        };
        let transfer = Transfer {
            direction: direction(it.operation),
            bytes: Some(it.bytes),
            source: it.source_agent,
            destination: it.destination_agent,
            source_address: known(it.source_address),
            destination_address: known(it.destination_address),
        };
        let name = self
            .operations
            .name(ROCPROFILER_BUFFER_TRACING_MEMORY_COPY as u32, it.operation);
        self.sink.activity(times.activity(
            name,
            it.thread,
            [it.call, it.range],
            Detail::Copy(&work, &transfer),
        ))
    }

    fn stream_transfer(&mut self, it: &format::StreamTransfer) -> io::Result<()> {
        let times = self.times(it.start, it.duration);
        let work = Work {
            place: Place {
                device: it.agent,
                stream: Some(it.stream),
                queue: None,
            },
            queued_for: times.queued_for(it.enqueued),
            graph: graph_node(it.graph, it.graph_node),
            ..Work::default()
        };
        let transfer = Transfer {
            direction: direction(it.direction),
            bytes: Some(it.bytes),
            source: it.source_agent,
            destination: it.destination_agent,
            ..Transfer::default()
        };
        // The names of AMD's copies, so that a comparison pairs them.
        let name = match transfer.direction {
            _ if it.is_fill => "MEMORY_FILL",
            Some(Direction::HostToHost) => "MEMORY_COPY_HOST_TO_HOST",
            Some(Direction::HostToDevice) => "MEMORY_COPY_HOST_TO_DEVICE",
            Some(Direction::DeviceToHost) => "MEMORY_COPY_DEVICE_TO_HOST",
            Some(Direction::DeviceToDevice) => "MEMORY_COPY_DEVICE_TO_DEVICE",
            None => "MEMORY_COPY_NONE",
        };
        let detail = match it.is_fill {
            true => Detail::Fill(&work, &transfer),
            false => Detail::Copy(&work, &transfer),
        };
        self.sink
            .activity(times.activity(name, it.thread, [it.call, it.range], detail))
    }

    fn allocation(&mut self, it: &format::Allocation) -> io::Result<()> {
        let (action, space) =
            match rocprofiler_memory_allocation_operation_t::from_raw(it.operation) {
                Some(ROCPROFILER_MEMORY_ALLOCATION_VMEM_ALLOCATE) => {
                    (MemoryAction::Allocate, MemorySpace::Virtual)
                }
                Some(ROCPROFILER_MEMORY_ALLOCATION_VMEM_FREE) => {
                    (MemoryAction::Free, MemorySpace::Virtual)
                }
                Some(ROCPROFILER_MEMORY_ALLOCATION_FREE) => {
                    (MemoryAction::Free, MemorySpace::Ordinary)
                }
                _ => (MemoryAction::Allocate, MemorySpace::Ordinary),
            };
        // Freeing a null pointer is known to free nothing.
        let is_exact = action == MemoryAction::Allocate || it.address == 0;
        let allocation = Allocation {
            action,
            space,
            device: it.agent,
            address: Some(it.address),
            bytes: known(it.bytes).or(is_exact.then_some(0)),
            stream: Some(it.stream),
        };
        let name = self.operations.name(
            ROCPROFILER_BUFFER_TRACING_MEMORY_ALLOCATION as u32,
            it.operation,
        );
        let times = self.times(it.start, it.duration);
        self.sink.activity(times.activity(
            name,
            it.thread,
            [it.call, 0],
            Detail::Allocation(&allocation),
        ))
    }

    fn scratch(&mut self, it: &format::Scratch) -> io::Result<()> {
        let allocation = Allocation {
            action: match rocprofiler_scratch_memory_operation_t::from_raw(it.operation) {
                Some(ROCPROFILER_SCRATCH_MEMORY_FREE) => MemoryAction::Free,
                Some(ROCPROFILER_SCRATCH_MEMORY_ASYNC_RECLAIM) => MemoryAction::Reclaim,
                _ => MemoryAction::Allocate,
            },
            space: MemorySpace::Scratch {
                queue: it.queue,
                use_once: it.flags & ROCPROFILER_SCRATCH_ALLOC_FLAG_USE_ONCE as u32 != 0,
                alternate: it.flags & ROCPROFILER_SCRATCH_ALLOC_FLAG_ALT as u32 != 0,
            },
            device: it.agent,
            bytes: known(it.bytes),
            ..Allocation::default()
        };
        let name = self.operations.name(
            ROCPROFILER_BUFFER_TRACING_SCRATCH_MEMORY as u32,
            it.operation,
        );
        let times = self.times(it.start, it.duration);
        self.sink.activity(times.activity(
            name,
            it.thread,
            [it.call, 0],
            Detail::Allocation(&allocation),
        ))
    }

    fn graph_launch(&mut self, it: &format::GraphLaunch) -> io::Result<()> {
        let launch = GraphLaunch {
            graph: it.graph,
            device: it.agent,
            stream: Some(it.stream),
            dispatches: it.dispatches,
        };
        let (times, name) = (
            self.times(it.start, it.duration),
            "HIP_GRAPH_OPERATION_EXEC_LAUNCH",
        );
        self.sink.activity(times.activity(
            name,
            it.thread,
            [it.call, it.range],
            Detail::GraphLaunch(&launch),
        ))
    }

    fn driver_event(&mut self, it: &format::DriverEvent) -> io::Result<()> {
        let action = match rocprofiler_buffer_tracing_kind_t::from_raw(it.kind) {
            Some(
                ROCPROFILER_BUFFER_TRACING_KFD_EVENT_PAGE_MIGRATE
                | ROCPROFILER_BUFFER_TRACING_KFD_PAGE_MIGRATE,
            ) => DriverAction::Migration {
                source: it.source_agent,
                prefetch: it.prefetch_agent,
                preferred: it.preferred_agent,
                error: it.error,
            },
            Some(
                ROCPROFILER_BUFFER_TRACING_KFD_EVENT_PAGE_FAULT
                | ROCPROFILER_BUFFER_TRACING_KFD_PAGE_FAULT,
            ) => DriverAction::PageFault,
            Some(
                ROCPROFILER_BUFFER_TRACING_KFD_EVENT_QUEUE | ROCPROFILER_BUFFER_TRACING_KFD_QUEUE,
            ) => DriverAction::Eviction,
            Some(ROCPROFILER_BUFFER_TRACING_KFD_EVENT_UNMAP_FROM_GPU) => DriverAction::Unmapping,
            // An event of a later version is one that the reader cannot be told about.
            _ => DriverAction::Loss(it.count.max(1)),
        };
        let event = DriverEvent {
            action,
            device: it.agent,
            address: known(it.address),
            bytes: known(it.bytes),
        };
        let (times, name) = (
            self.times(it.start, it.duration),
            self.operations.name(it.kind, it.operation),
        );
        self.sink.activity(times.activity(
            name,
            self.identity.pid,
            [0; 2],
            Detail::DriverEvent(&event),
        ))
    }
}

#[inline]
fn graph_node(graph: u64, node: u64) -> Option<GraphNode> {
    known(graph).map(|graph| GraphNode { graph, node })
}

fn direction(operation: u32) -> Option<Direction> {
    match rocprofiler_memory_copy_operation_t::from_raw(operation) {
        Some(ROCPROFILER_MEMORY_COPY_HOST_TO_HOST) => Some(Direction::HostToHost),
        Some(ROCPROFILER_MEMORY_COPY_HOST_TO_DEVICE) => Some(Direction::HostToDevice),
        Some(ROCPROFILER_MEMORY_COPY_DEVICE_TO_HOST) => Some(Direction::DeviceToHost),
        Some(ROCPROFILER_MEMORY_COPY_DEVICE_TO_DEVICE) => Some(Direction::DeviceToDevice),
        _ => None,
    }
}
