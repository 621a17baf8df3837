//! One thing that happened.

use rocscope_abi::sdk::*;
use rocscope_format as format;

use super::{Kernel, KernelRole};

#[derive(Clone, Copy)]
pub struct Activity<'a> {
    pub name: &'a str,
    /// Nanoseconds on the trace's clock. `end` is never before `start`.
    pub start: u64,
    pub end: u64,
    /// The thread that it ran on, or that asked the GPU for it.
    pub thread: u32,
    /// A call's or range's own id. What a call caused has the call's.
    pub correlation: u64,
    /// It was still going on at `end`, when the recording stopped. If it is GPU work, `start` is when
    /// it was queued.
    pub unfinished: bool,
    /// Where on a GPU it was. Without a place, it was on `thread`.
    pub place: Option<Place>,
    pub detail: Detail<'a>,
}

#[derive(Clone, Copy)]
pub enum Detail<'a> {
    Range(&'a format::Range<'a>),
    Call(&'a format::Call<'a>),
    Kernel(&'a format::Dispatch<'a>, &'a Kernel),
    Copy(&'a format::MemoryCopy),
    Allocation(&'a format::Allocation),
    Scratch(&'a format::Scratch),
    Barrier,
    Overhead,
    Window,
    /// A range, stretched over the GPU work that was launched inside it.
    Projection {
        busy: u64,
    },
    /// A synchronising call again, with what it waited for.
    Wait(Wait),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    Device,
    Stream(u64),
    /// The waiter is the stream, or else the thread. The event's record may have gone unrecorded.
    Event {
        waiter: Option<u64>,
        record: Option<EventRecord>,
    },
}

/// The call that put an event on a stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EventRecord {
    pub stream: u64,
    pub call: u64,
}

/// A line of work on a GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub agent: u64,
    pub line: Line,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Line {
    Stream(u64),
    Queue(u64),
    /// The DMA engines, which belong to no queue.
    Copies,
}

impl Line {
    /// Tells it from the other lines of its GPU.
    pub fn number(self) -> u64 {
        match self {
            Self::Stream(id) | Self::Queue(id) => id,
            Self::Copies => 1 << 30,
        }
    }

    pub fn label(self) -> String {
        match self {
            Self::Stream(0) => "Default stream".into(),
            Self::Stream(stream) => format!("Stream {stream}"),
            Self::Queue(queue) => format!("Queue {queue}"),
            Self::Copies => "Copies".into(),
        }
    }
}

/// rocprofv3's domains, in the order of its summaries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    Hsa,
    Hip,
    Marker,
    Kernel,
    Copy,
    Scratch,
    Rccl,
    Allocation,
    RocDecode,
    RocJpeg,
}

impl Domain {
    pub const ALL: [Self; 10] = [
        Self::Hsa,
        Self::Hip,
        Self::Marker,
        Self::Kernel,
        Self::Copy,
        Self::Scratch,
        Self::Rccl,
        Self::Allocation,
        Self::RocDecode,
        Self::RocJpeg,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Hsa => "HSA_API",
            Self::Hip => "HIP_API",
            Self::Marker => "MARKER_API",
            Self::Kernel => "KERNEL_DISPATCH",
            Self::Copy => "MEMORY_COPY",
            Self::Scratch => "SCRATCH_MEMORY",
            Self::Rccl => "RCCL_API",
            Self::Allocation => "MEMORY_ALLOCATION",
            Self::RocDecode => "ROCDECODE_API",
            Self::RocJpeg => "ROCJPEG_API",
        }
    }

    fn of_call(kind: u32) -> Option<Self> {
        Some(match rocprofiler_buffer_tracing_kind_t::from_raw(kind)? {
            ROCPROFILER_BUFFER_TRACING_HSA_CORE_API
            | ROCPROFILER_BUFFER_TRACING_HSA_AMD_EXT_API
            | ROCPROFILER_BUFFER_TRACING_HSA_IMAGE_EXT_API
            | ROCPROFILER_BUFFER_TRACING_HSA_FINALIZE_EXT_API => Self::Hsa,
            ROCPROFILER_BUFFER_TRACING_HIP_RUNTIME_API
            | ROCPROFILER_BUFFER_TRACING_HIP_COMPILER_API
            | ROCPROFILER_BUFFER_TRACING_HIP_RUNTIME_API_EXT
            | ROCPROFILER_BUFFER_TRACING_HIP_COMPILER_API_EXT => Self::Hip,
            ROCPROFILER_BUFFER_TRACING_MARKER_CORE_API
            | ROCPROFILER_BUFFER_TRACING_MARKER_CONTROL_API
            | ROCPROFILER_BUFFER_TRACING_MARKER_NAME_API => Self::Marker,
            ROCPROFILER_BUFFER_TRACING_RCCL_API => Self::Rccl,
            ROCPROFILER_BUFFER_TRACING_ROCDECODE_API
            | ROCPROFILER_BUFFER_TRACING_ROCDECODE_API_EXT => Self::RocDecode,
            ROCPROFILER_BUFFER_TRACING_ROCJPEG_API => Self::RocJpeg,
            _ => return None,
        })
    }
}

/// rocprofv3 traces some runtimes through the kinds that end in `_EXT`, and scripts look for those.
#[inline]
pub(super) fn rocprofv3_kind(kind: u32) -> u32 {
    const EXTENDED: [[rocprofiler_buffer_tracing_kind_t; 2]; 3] = [
        [
            ROCPROFILER_BUFFER_TRACING_HIP_RUNTIME_API,
            ROCPROFILER_BUFFER_TRACING_HIP_RUNTIME_API_EXT,
        ],
        [
            ROCPROFILER_BUFFER_TRACING_HIP_COMPILER_API,
            ROCPROFILER_BUFFER_TRACING_HIP_COMPILER_API_EXT,
        ],
        [
            ROCPROFILER_BUFFER_TRACING_ROCDECODE_API,
            ROCPROFILER_BUFFER_TRACING_ROCDECODE_API_EXT,
        ],
    ];
    let pair = EXTENDED.iter().find(|[plain, _]| *plain as u32 == kind);
    pair.map_or(kind, |[_, extended]| *extended as u32)
}

/// What timelines tell apart, in the order in which they stack it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Category {
    Window,
    /// A range that need not nest, or end on the thread that began it.
    ProcessRange,
    Range,
    Mark,
    Runtime,
    Driver,
    Allocation,
    Wait,
    Overhead,
    Projection,
    Kernel,
    Copy,
    Fill,
    Barrier,
}

impl Category {
    pub const ALL: [Self; 14] = [
        Self::Window,
        Self::ProcessRange,
        Self::Range,
        Self::Mark,
        Self::Runtime,
        Self::Driver,
        Self::Allocation,
        Self::Wait,
        Self::Overhead,
        Self::Projection,
        Self::Kernel,
        Self::Copy,
        Self::Fill,
        Self::Barrier,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Window => "window",
            Self::ProcessRange => "process_range",
            Self::Range => "range",
            Self::Mark => "mark",
            Self::Runtime => "runtime",
            Self::Driver => "driver",
            Self::Allocation => "allocation",
            Self::Wait => "wait",
            Self::Overhead => "overhead",
            Self::Projection => "projection",
            Self::Kernel => "kernel",
            Self::Copy => "copy",
            Self::Fill => "fill",
            Self::Barrier => "barrier",
        }
    }
}

impl Activity<'_> {
    pub fn duration(&self) -> u64 {
        self.end - self.start
    }

    /// None for what rocprofv3's formats have no place for.
    #[inline]
    pub fn domain(&self) -> Option<Domain> {
        match self.detail {
            Detail::Range(_) => Some(Domain::Marker),
            Detail::Call(call) => Domain::of_call(call.kind),
            Detail::Kernel(..) => Some(Domain::Kernel),
            Detail::Copy(_) => Some(Domain::Copy),
            Detail::Allocation(_) => Some(Domain::Allocation),
            Detail::Scratch(_) => Some(Domain::Scratch),
            _ => None,
        }
    }

    #[inline]
    pub fn category(&self) -> Category {
        match self.detail {
            Detail::Range(range) => match range.kind {
                format::RangeKind::Thread => Category::Range,
                format::RangeKind::Process => Category::ProcessRange,
                format::RangeKind::Mark => Category::Mark,
            },
            Detail::Call(_) if self.domain() == Some(Domain::Hsa) => Category::Driver,
            Detail::Call(_) => Category::Runtime,
            Detail::Kernel(_, kernel) => match kernel.role {
                KernelRole::Compute => Category::Kernel,
                KernelRole::Copy => Category::Copy,
                KernelRole::Fill => Category::Fill,
            },
            Detail::Copy(_) => Category::Copy,
            Detail::Allocation(_) | Detail::Scratch(_) => Category::Allocation,
            Detail::Barrier => Category::Barrier,
            Detail::Overhead => Category::Overhead,
            Detail::Window => Category::Window,
            Detail::Projection { .. } => Category::Projection,
            Detail::Wait(_) => Category::Wait,
        }
    }

    /// The SDK's buffer tracing kind and operation, or zeros.
    #[inline]
    pub fn operation(&self) -> (u32, u32) {
        let (kind, operation) = match self.detail {
            Detail::Call(call) => return (rocprofv3_kind(call.kind), call.operation),
            Detail::Range(range) => {
                let operation = match range.kind {
                    format::RangeKind::Mark => ROCPROFILER_MARKER_CORE_RANGE_API_ID_roctxMarkA,
                    format::RangeKind::Thread => {
                        ROCPROFILER_MARKER_CORE_RANGE_API_ID_roctxThreadRangeA
                    }
                    format::RangeKind::Process => {
                        ROCPROFILER_MARKER_CORE_RANGE_API_ID_roctxProcessRangeA
                    }
                };
                (
                    ROCPROFILER_BUFFER_TRACING_MARKER_CORE_RANGE_API,
                    operation as u32,
                )
            }
            Detail::Kernel(..) => (
                ROCPROFILER_BUFFER_TRACING_KERNEL_DISPATCH,
                ROCPROFILER_KERNEL_DISPATCH_COMPLETE as u32,
            ),
            Detail::Copy(it) => (ROCPROFILER_BUFFER_TRACING_MEMORY_COPY, it.operation),
            Detail::Allocation(it) => (ROCPROFILER_BUFFER_TRACING_MEMORY_ALLOCATION, it.operation),
            Detail::Scratch(it) => (ROCPROFILER_BUFFER_TRACING_SCRATCH_MEMORY, it.operation),
            _ => (ROCPROFILER_BUFFER_TRACING_NONE, 0),
        };
        (kind as u32, operation)
    }

    /// The id of the call around this call, or of the range around this range.
    pub fn ancestor(&self) -> u64 {
        match self.detail {
            Detail::Range(range) => range.parent,
            Detail::Call(call) => call.ancestor,
            _ => 0,
        }
    }

    /// Whether it is a call that gives a GPU work.
    pub fn launches(&self) -> bool {
        use format::Role::{Copy, Fill, Launch};
        matches!(self.detail, Detail::Call(call) if matches!(call.role, Launch | Copy | Fill))
    }

    /// Its correlation id, except that GPU work has that of the HIP call that launched it. With HSA
    /// traced too, the work's own is that of the HSA call inside.
    pub fn origin(&self) -> u64 {
        match self.detail {
            Detail::Kernel(&format::Dispatch { launch, .. }, _)
            | Detail::Copy(&format::MemoryCopy { launch, .. })
                if launch != 0 =>
            {
                launch
            }
            _ => self.correlation,
        }
    }

    /// Whether it is a kernel, a copy or a fill.
    pub fn is_gpu_work(&self) -> bool {
        matches!(self.detail, Detail::Kernel(..) | Detail::Copy(_))
    }

    /// How long finished GPU work was queued before it started.
    pub fn launch_delay(&self) -> Option<u64> {
        let (enqueued, start) = match self.detail {
            Detail::Kernel(dispatch, _) => (dispatch.enqueued, dispatch.start),
            Detail::Copy(copy) => (copy.enqueued, copy.start),
            _ => return None,
        };
        (enqueued != 0 && !self.unfinished).then(|| start.saturating_sub(enqueued))
    }
}
