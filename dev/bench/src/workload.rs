//! The things that can be run.

/// Some work, and the number of operations to time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Workload {
    pub work: Work,
    pub count: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Work {
    /// Reads the processor's time counter.
    Counter,
    /// Writes bytes to a new file.
    File,
    /// Pushes and pops ranges.
    Ranges {
        library: Roctx,
        tool: Tool,
        threads: u64,
    },
    /// Pushes and pops ranges under `rocprofv3`, which writes this format.
    Profiled(Format),
    /// The same with CSV, and 64 different messages of 100 bytes in place of one of 15.
    ProfiledNames,
    /// The same as `Profiled` with CSV, on this many threads.
    ProfiledThreads(u64),
    /// Calls `hipGetDevice` under `rocprofv3 --hip-runtime-trace`.
    ProfiledCall {
        is_registered: bool,
    },
    /// Starts one short process after another under `rocprofv3`, with its default outputs.
    Children,
    /// Turns of `hipGetDevice`, `hipSetDevice`, a launch and `hipGetLastError`, under `rocprofv3 -r` if there is a format.
    Loop {
        is_registered: bool,
        format: Option<Format>,
    },
    /// The same as `Profiled` with CSV, through NVTX.
    Nvtx,
    /// Gives CUPTI's records, made up by a stand-in, to `librocscope-cuda`.
    CuptiRecords,
    /// Pushes and pops ranges that LTTng-UST records.
    Lttng,
    Hip(Hip, Tool),
    /// Launches from 30 frames deep, under `rocprofv3 --kernel-trace`.
    DeepLaunch(Unwinding),
    /// Calls HIP from as deep, under `rocprofv3 --hip-runtime-trace --call-stacks`.
    DeepCall,
    /// Launches under `rocprofv3 --pmc SQ_WAVES`.
    CountedLaunch,
    /// `rocprofv3 --list-avail`, on the GPU with most counters.
    ListCounters,
    /// Samples of a long kernel, under `rocscope --pc-sampling`, which prints their summary.
    PcSamples,
    /// Pauses and resumes `rocprofv3 --sys-trace` in a HIP program.
    Pause,
    /// Stops and starts a context that traces HIP calls, which come through register or not.
    Restart {
        is_registered: bool,
    },
    /// Compares timestamps with `CLOCK_BOOTTIME`.
    Drift,
    /// Strips the library of this name.
    Strip(&'static str),
    /// `llama-bench` generates tokens, under `rocscope` with no options or alone.
    Llama {
        is_traced: bool,
    },
}

impl Work {
    pub fn needs_large_download(self) -> bool {
        matches!(self, Self::Llama { .. })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Roctx {
    /// Functions that do nothing.
    Empty,
    Roctx64,
    Sdk,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hip {
    /// `hipGetDevice`, in a runtime built without register.
    Call,
    /// `hipGetDevice`, through a table given to register.
    RegisteredCall,
    Launch,
    /// Launches in batches, and sleeps until each has run.
    PacedLaunch,
    Graph,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unwinding {
    None,
    CallStacks,
    /// The program calls glibc's `backtrace` before each launch.
    Backtrace,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tool {
    None,
    /// An SDK tool whose context is stopped.
    Stopped,
    /// An SDK tool that traces another HIP function than the one called.
    Elsewhere,
    Callback,
    Buffered,
    /// An SDK tool that gets two hardware counters of each dispatch.
    Counters,
    Roctracer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Format {
    Csv,
    Json,
    Perfetto,
    Rocpd,
    /// The recording, which only ours has.
    Raw,
}

/// A figure of one run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Metric {
    /// The time of one operation. With several threads: wall time, times the processors in use.
    Each,
    /// The time of one operation by its own thread's clock, so that the slower processor doesn't count twice.
    EachOnItsThread,
    /// The processor time that one operation takes of all threads but the virtual GPU's.
    EachOnHost,
    /// From before `exec` until the command has exited.
    Whole,
    /// From before `exec` until the warm-up is done.
    StartUp,
    /// From the end of `main` until the command has exited.
    Finish,
    /// The program's peak resident memory.
    Peak,
    /// How much the program's resident memory grew after the warm-up.
    Growth,
    /// The peak resident memory of the largest process, the profiler included.
    Largest,
    Drift,
    Size,
    /// The size of the outputs, for each operation.
    BytesEach,
}

impl Metric {
    pub fn unit(self) -> &'static str {
        match self {
            Self::Each | Self::EachOnItsThread | Self::EachOnHost | Self::Drift => "ns",
            Self::StartUp | Self::Whole => "ms",
            Self::Finish => "s",
            Self::Peak | Self::Growth | Self::Largest => "MB",
            Self::Size => "KB",
            Self::BytesEach => "bytes",
        }
    }
}

impl Format {
    /// Its name on the command line, and the file that it gives with `-o out`.
    pub fn option_and_file(self) -> (&'static str, &'static str) {
        match self {
            Self::Csv => ("csv", "out_marker_api_trace.csv"),
            Self::Json => ("json", "out_results.json"),
            Self::Perfetto => ("pftrace", "out_results.pftrace"),
            Self::Rocpd => ("rocpd", "out_results.db"),
            Self::Raw => ("raw", "out_recording.rocscope"),
        }
    }
}
