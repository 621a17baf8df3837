//! The facts that each sort of activity has.

use std::{fmt, io};

use crate::{CounterValue, Kernel, Place};

#[derive(Clone, Copy)]
pub enum Detail<'a> {
    /// A label of the program's own. Its text is the activity's name.
    Range(RangeKind),
    /// A call of a library. Its function is the activity's name.
    Call(&'a Call<'a>),
    Kernel(&'a Work, &'a Dispatch<'a>),
    /// A copy or a fill for which the source knows no kernel.
    Copy(&'a Work, &'a Transfer),
    Fill(&'a Work, &'a Transfer),
    GraphLaunch(&'a GraphLaunch),
    Allocation(&'a Allocation),
    /// A queue was held until other work had ended.
    Barrier(&'a Place),
    DriverEvent(&'a DriverEvent),
    /// Time that the profiler took from a thread.
    Overhead,
    /// A capture window.
    Window,
    /// Derived by [`Process::timeline`](crate::Process::timeline). Sources give none.
    Projection(&'a Projection),
    /// A synchronising call again, with what it waited for. It is derived from the call's [`Role`]; a
    /// source gives one only for a call that has no role.
    Wait(&'a Wait),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RangeKind {
    /// Pushed and popped, so it nests on its thread.
    Thread,
    /// It need not nest, or end on the thread that began it.
    Process,
    /// It has no duration.
    Mark,
}

#[derive(Clone, Copy, Default)]
pub struct Call<'a> {
    pub layer: Layer,
    /// The id of the traced call that it ran inside.
    pub parent: u64,
    pub role: Role,
    pub stream: Option<u64>,
    /// The runtime's event that it records or waits for.
    pub event: u64,
    /// For a collective, its count of elements times their size.
    pub bytes: Option<u64>,
    pub communicator: Option<u64>,
    /// The id by which the program knows the operation that made the call.
    pub external: Option<u64>,
    pub arguments: Option<&'a dyn Arguments>,
    pub result: Option<u64>,
}

/// The part of the software stack that a function belongs to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Layer {
    /// HIP, or CUDA's runtime.
    Runtime,
    /// HSA, or CUDA's driver.
    Driver,
    /// The calls of roctx or NVTX that are no range or mark.
    Markers,
    /// RCCL or NCCL.
    Collectives,
    VideoDecode,
    ImageDecode,
    OpenMp,
    /// The loading of GPU code, inside the call that first needs it.
    Loader,
    #[default]
    Other,
}

/// What a call does to streams and events.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Other,
    /// Launches kernels or a graph on its stream.
    Launch,
    Copy,
    Fill,
    WaitDevice,
    WaitStream,
    WaitEvent,
    StreamWaitsForEvent,
    /// Puts its event after the work now on its stream.
    RecordEvent,
}

impl Role {
    /// Whether it gives a GPU work.
    #[inline]
    pub fn launches(self) -> bool {
        matches!(self, Self::Launch | Self::Copy | Self::Fill)
    }
}

/// A call's arguments. Few readers want them, so they become text only when asked for.
pub trait Arguments {
    fn each(&self, visit: &mut dyn FnMut(Argument) -> io::Result<()>) -> io::Result<()>;
}

#[derive(Clone, Copy)]
pub struct Argument<'a> {
    pub name: &'a str,
    pub type_name: &'a dyn fmt::Display,
    /// The type in the Itanium C++ ABI's spelling.
    pub mangled_type: Option<&'a str>,
    pub value: &'a str,
}

impl<const N: usize> Arguments for [Argument<'_>; N] {
    fn each(&self, visit: &mut dyn FnMut(Argument) -> io::Result<()>) -> io::Result<()> {
        self.iter().copied().try_for_each(visit)
    }
}

/// What kernels, copies and fills have in common.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Work {
    pub place: Place,
    /// How long before its start it was put on its queue.
    pub queued_for: Option<u64>,
    /// The runtime's call that asked for it, if its correlation id is that of a driver's call inside.
    pub launch: u64,
    pub graph: Option<GraphNode>,
    /// The id of the collective call whose work it does.
    pub collective: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GraphNode {
    /// The id of the executable graph.
    pub graph: u64,
    /// The work's place in the graph's launch, from 0.
    pub node: u64,
}

/// One run of a kernel.
#[derive(Clone, Copy)]
pub struct Dispatch<'a> {
    /// Rises in the order of launch.
    pub id: u64,
    pub kernel: &'a Kernel,
    /// In work-items, not in workgroups.
    pub grid: Option<[u32; 3]>,
    pub workgroup: Option<[u32; 3]>,
    /// Bytes for each workgroup, and for each work-item.
    pub shared_memory: Option<u32>,
    pub private_memory: Option<u32>,
    /// The text of the range or mark after which it can be renamed.
    pub label: Option<&'a str>,
    /// What it moved, if it is one of the runtime's kernels that copy or fill.
    pub transfer: Option<&'a Transfer>,
    /// What was counted while it ran. The instances of one counter follow each other.
    pub counters: &'a [CounterValue],
}

impl<'a> Dispatch<'a> {
    /// A dispatch of which nothing more is known.
    pub fn new(id: u64, kernel: &'a Kernel) -> Self {
        Self {
            id,
            kernel,
            grid: None,
            workgroup: None,
            shared_memory: None,
            private_memory: None,
            label: None,
            transfer: None,
            counters: &[],
        }
    }
}

/// The bytes that a copy or a fill wrote. `source` and `destination` are devices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Transfer {
    pub direction: Option<Direction>,
    pub bytes: Option<u64>,
    pub source: u64,
    pub destination: u64,
    pub source_address: Option<u64>,
    pub destination_address: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    HostToHost,
    HostToDevice,
    DeviceToHost,
    DeviceToDevice,
}

impl Direction {
    pub fn name(self) -> &'static str {
        match self {
            Self::HostToHost => "host to host",
            Self::HostToDevice => "host to device",
            Self::DeviceToHost => "device to host",
            Self::DeviceToDevice => "device to device",
        }
    }
}

/// The launch of an executable graph. Its times are the call's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GraphLaunch {
    pub graph: u64,
    pub device: u64,
    pub stream: Option<u64>,
    pub dispatches: u64,
}

/// Memory was obtained or given back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Allocation {
    pub action: MemoryAction,
    pub space: MemorySpace,
    pub device: u64,
    pub address: Option<u64>,
    pub bytes: Option<u64>,
    pub stream: Option<u64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MemoryAction {
    #[default]
    Allocate,
    Free,
    /// The runtime took scratch memory back from a queue.
    Reclaim,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MemorySpace {
    #[default]
    Ordinary,
    /// Memory that the program maps to addresses itself.
    Virtual,
    /// A queue's memory for what does not fit in registers: for one dispatch or to keep, and from its
    /// main block or its second.
    Scratch {
        queue: u64,
        use_once: bool,
        alternate: bool,
    },
}

/// Something that the kernel driver did to the process. The activity's name has the cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DriverEvent {
    pub action: DriverAction,
    /// For a migration, the destination.
    pub device: u64,
    /// The pages, or the address that faulted.
    pub address: Option<u64>,
    pub bytes: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DriverAction {
    /// The first three are devices, and `error` is 0 or the driver's code.
    Migration {
        source: u64,
        prefetch: u64,
        preferred: u64,
        error: i64,
    },
    PageFault,
    /// Queues were taken off the GPU, or put back.
    Eviction,
    Unmapping,
    /// The driver dropped this many events.
    Loss(u64),
}

/// A thread range, stretched over the GPU work of one place that was launched inside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Projection {
    pub place: Place,
    /// The sum of that work's durations.
    pub busy: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    Device,
    Stream(Option<u64>),
    /// The waiter is a stream, or else the thread. The event's record may have gone unrecorded.
    Event {
        waiter: Option<u64>,
        record: Option<EventRecord>,
    },
}

/// The call that put an event on a stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EventRecord {
    pub stream: Option<u64>,
    pub call: u64,
}

impl Wait {
    /// Such as `stream 2`.
    pub fn describe(self) -> String {
        match self {
            Self::Device => "the device".into(),
            Self::Stream(Some(stream)) => format!("stream {stream}"),
            Self::Stream(None) => "a stream".into(),
            Self::Event { record, .. } => match record.and_then(|record| record.stream) {
                Some(stream) => format!("an event on stream {stream}"),
                None => "an event".into(),
            },
        }
    }
}
