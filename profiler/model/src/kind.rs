//! The one table of the kinds of activity: what each is called in each format, and where it is drawn.

use crate::{Activity, Detail, KernelRole, Layer, MemorySpace, RangeKind};

/// One row of the table.
#[derive(Clone, Copy, Debug)]
pub struct KindInfo {
    /// In lists, and its category in Perfetto and OTF2 if it has no domain.
    pub name: &'static str,
    /// What the report calls it.
    pub label: &'static str,
    pub track: TrackKind,
    /// `None` for what rocprofv3's formats have no place for.
    pub domain: Option<TraceDomain>,
    /// Its category in Chrome traces, which is Kineto's where that has one.
    pub chrome: &'static str,
}

macro_rules! kinds {
    (@domain None) => { None };
    (@domain $domain:ident) => { Some(TraceDomain::$domain) };
    ($($kind:ident $name:literal $label:literal $track:ident $domain:ident $chrome:literal;)*) => {
        /// What readers tell apart. [`Kind::info`] has the names of each.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Kind {
            $(#[doc = concat!("`", $name, "`: ", $label, ".")] $kind,)*
        }

        impl Kind {
            pub const ALL: [Self; [$($name),*].len()] = [$(Self::$kind),*];

            #[inline]
            pub fn info(self) -> &'static KindInfo {
                static TABLE: [KindInfo; Kind::ALL.len()] = [$(KindInfo {
                    name: $name,
                    label: $label,
                    track: TrackKind::$track,
                    domain: kinds!(@domain $domain),
                    chrome: $chrome,
                }),*];
                &TABLE[self as usize]
            }
        }
    };
}

kinds! {
    // Kind        Name            Label                Track         Domain     Chrome
    Window         "window"        "capture window"     Windows       None       "window";
    ProcessRange   "process_range" "process range"      ProcessRanges Marker     "user_annotation";
    DriverEvent    "driver_event"  "driver event"       DriverEvents  Kfd        "driver_event";
    Range          "range"         "range"              Ranges        Marker     "user_annotation";
    Mark           "mark"          "mark"               Ranges        Marker     "user_annotation";
    MarkerCall     "marker_call"   "marker call"        Calls         Marker     "cuda_runtime";
    RuntimeCall    "runtime"       "runtime call"       Calls         Hip        "cuda_runtime";
    CollectiveCall "collective"    "collective call"    Calls         Rccl       "cuda_runtime";
    VideoCall      "video_decode"  "video decoder call" Calls         RocDecode  "cuda_runtime";
    ImageCall      "image_decode"  "image decoder call" Calls         RocJpeg    "cuda_runtime";
    OtherCall      "call"          "call"               Calls         None       "cpu_op";
    CodeLoad       "code_load"     "code load"          Calls         None       "code_load";
    DriverCall     "driver"        "driver call"        DriverCalls   Hsa        "cuda_driver";
    OpenMp         "openmp"        "OpenMP event"       OpenMp        Ompt       "openmp";
    GraphLaunch    "graph_launch"  "graph launch"       Graphs        Graph      "graph_launch";
    Allocation     "allocation"    "allocation"         Memory        Allocation "allocation";
    Scratch        "scratch"       "scratch memory"     Memory        Scratch    "allocation";
    Wait           "wait"          "wait"               Waits         None       "cuda_sync";
    Overhead       "overhead"      "profiler overhead"  Overhead      None       "overhead";
    Projection     "projection"    "range on the GPU"   Projections   None       "gpu_user_annotation";
    Kernel         "kernel"        "kernel"             Work          Kernel     "kernel";
    CopyKernel     "copy_kernel"   "copy"               Work          Kernel     "gpu_memcpy";
    FillKernel     "fill_kernel"   "fill"               Work          Kernel     "gpu_memset";
    Copy           "copy"          "copy"               Work          Copy       "gpu_memcpy";
    Fill           "fill"          "fill"               Work          Copy       "gpu_memset";
    Barrier        "barrier"       "barrier"            Barriers      None       "barrier";
}

impl Kind {
    /// Its category in Perfetto and OTF2.
    pub fn category(self) -> &'static str {
        let info = self.info();
        info.domain
            .map_or(info.name, |domain| domain.info().category)
    }
}

impl Activity<'_> {
    #[inline]
    pub fn kind(&self) -> Kind {
        match self.detail {
            Detail::Range(RangeKind::Thread) => Kind::Range,
            Detail::Range(RangeKind::Process) => Kind::ProcessRange,
            Detail::Range(RangeKind::Mark) => Kind::Mark,
            Detail::Call(call) => match call.layer {
                Layer::Runtime => Kind::RuntimeCall,
                Layer::Driver => Kind::DriverCall,
                Layer::Markers => Kind::MarkerCall,
                Layer::Collectives => Kind::CollectiveCall,
                Layer::VideoDecode => Kind::VideoCall,
                Layer::ImageDecode => Kind::ImageCall,
                Layer::OpenMp => Kind::OpenMp,
                Layer::Loader => Kind::CodeLoad,
                Layer::Other => Kind::OtherCall,
            },
            Detail::Kernel(_, dispatch) => match dispatch.kernel.role {
                KernelRole::Compute => Kind::Kernel,
                KernelRole::Copy => Kind::CopyKernel,
                KernelRole::Fill => Kind::FillKernel,
            },
            Detail::Copy(..) => Kind::Copy,
            Detail::Fill(..) => Kind::Fill,
            Detail::GraphLaunch(_) => Kind::GraphLaunch,
            Detail::Allocation(allocation) => match allocation.space {
                MemorySpace::Ordinary | MemorySpace::Virtual => Kind::Allocation,
                MemorySpace::Scratch { .. } => Kind::Scratch,
            },
            Detail::Barrier(_) => Kind::Barrier,
            Detail::DriverEvent(_) => Kind::DriverEvent,
            Detail::Overhead => Kind::Overhead,
            Detail::Window => Kind::Window,
            Detail::Projection(_) => Kind::Projection,
            Detail::Wait(_) => Kind::Wait,
        }
    }

    #[inline]
    pub fn domain(&self) -> Option<TraceDomain> {
        self.kind().info().domain
    }
}

/// What shares a line of a timeline, in the order in which timelines stack them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum TrackKind {
    Windows,
    ProcessRanges,
    DriverEvents,
    Ranges,
    Calls,
    DriverCalls,
    OpenMp,
    Graphs,
    Memory,
    Waits,
    Overhead,
    Projections,
    Work,
    Barriers,
}

impl TrackKind {
    pub fn label(self) -> &'static str {
        match self {
            Self::Windows => "capture windows",
            Self::ProcessRanges | Self::Ranges | Self::Projections => "ranges",
            Self::DriverEvents => "driver events",
            Self::Calls => "runtime calls",
            Self::DriverCalls => "driver calls",
            Self::OpenMp => "OpenMP",
            Self::Graphs => "graph launches",
            Self::Memory => "memory",
            Self::Waits => "waits",
            Self::Overhead => "profiler overhead",
            Self::Work => "work",
            Self::Barriers => "barriers",
        }
    }
}

/// What rocprofv3's formats call a domain.
#[derive(Clone, Copy, Debug)]
pub struct DomainInfo {
    /// In summaries.
    pub name: &'static str,
    /// Before `_trace.csv` and `_stats.csv`.
    pub file: &'static str,
    /// The key of its array in JSON.
    pub json: &'static str,
    /// In Perfetto and OTF2.
    pub category: &'static str,
}

macro_rules! domains {
    ($($domain:ident $name:literal $file:literal $json:literal $category:literal;)*) => {
        /// The kinds that rocprofv3's formats put in one file or table, in the order of its summaries.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum TraceDomain {
            $($domain,)*
        }

        impl TraceDomain {
            pub const ALL: [Self; [$($name),*].len()] = [$(Self::$domain),*];

            pub fn info(self) -> DomainInfo {
                match self {
                    $(Self::$domain => DomainInfo {
                        name: $name,
                        file: $file,
                        json: $json,
                        category: $category,
                    },)*
                }
            }
        }
    };
}

domains! {
    // Domain  Name                File                JSON                Category
    Hsa        "HSA_API"           "hsa_api"           "hsa_api"           "hsa_api";
    Hip        "HIP_API"           "hip_api"           "hip_api"           "hip_api";
    Marker     "MARKER_API"        "marker_api"        "marker_api"        "marker_api";
    Kernel     "KERNEL_DISPATCH"   "kernel"            "kernel_dispatch"   "kernel_dispatch";
    Copy       "MEMORY_COPY"       "memory_copy"       "memory_copy"       "memory_copy";
    Scratch    "SCRATCH_MEMORY"    "scratch_memory"    "scratch_memory"    "scratch_memory";
    Rccl       "RCCL_API"          "rccl_api"          "rccl_api"          "rccl_api";
    Allocation "MEMORY_ALLOCATION" "memory_allocation" "memory_allocation" "memory_allocation";
    RocDecode  "ROCDECODE_API"     "rocdecode_api"     "rocdecode_api"     "rocdecode_api";
    RocJpeg    "ROCJPEG_API"       "rocjpeg_api"       "rocjpeg_api"       "rocjpeg_api";
    Ompt       "OMPT"              "ompt"              "ompt"              "openmp";
    Graph      "HIP_GRAPH"         "hip_graph"         "hip_graph"         "hip_graph";
    Kfd        "KFD"               "kfd"               "kfd"               "kfd_events";
}
