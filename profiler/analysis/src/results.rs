//! What an analysis finds. JSON has these names, and times are nanoseconds on the trace's clock.
//!
//! Lists are in order of falling cost, and have at most [`MAX_ROWS`] rows unless they say otherwise.
//! `process` is a position in [`Analysis::processes`], and `device` an id in that process's tables.

use serde::Serialize;

use crate::Durations;
use crate::roofline::Roofline;

pub const MAX_ROWS: usize = 200;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Analysis {
    /// One sentence that says what limits the run.
    pub verdict: String,
    /// What hung comes first, and then the largest.
    pub findings: Vec<Finding>,
    /// What the trace lacks, and what that means for the figures.
    pub notes: Vec<String>,
    /// The moment from which `--from` and `--to` count.
    pub origin_ns: u64,
    pub events: u64,
    /// All of them, in the order of [`Trace::processes`](rocscope_model::Trace::processes).
    pub processes: Vec<ProcessSummary>,
    /// Each GPU that a process gave work, once for each such process.
    pub gpus: Vec<GpuTime>,
    /// All kernels, copies and fills.
    pub kernels: Vec<Cost>,
    /// `None` unless program counters were sampled.
    pub pc_samples: Option<crate::PcSamples>,
    /// All kinds of range.
    pub ranges: Vec<RangeCost>,
    /// All functions. A call's time includes that of the calls inside it.
    pub calls: Vec<Cost>,
    /// `None` with fewer than two ranks.
    pub ranks: Option<Ranks>,
    pub memory: Vec<MemoryUse>,
    /// Every habit that was seen, however little it cost.
    pub habits: Vec<Habit>,
    pub unfinished: Unfinished,
    /// All kernels that have hardware counters, once for each kind of GPU.
    pub counters: Vec<CountedKernel>,
    /// One for each kind of GPU on which `--roofline` counted.
    pub rooflines: Vec<Roofline>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Span {
    pub start_ns: u64,
    pub end_ns: u64,
}

/// Where to look in the timeline.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Location {
    pub process: usize,
    pub device: Option<u64>,
    pub thread: Option<u32>,
    #[serde(flatten)]
    pub span: Span,
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub kind: FindingKind,
    /// One line, without the size.
    pub title: String,
    /// The evidence, and what to try.
    pub detail: String,
    /// The most that mending only this could win, or how long something had hung. Findings may overlap.
    pub size_ns: u64,
    /// The size, as a part of the time from the GPU's first work to its last.
    pub share: f64,
    /// The range, kernel or function that it is about.
    pub subject: Option<String>,
    /// Its largest instance.
    pub location: Location,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FindingKind {
    Hang,
    SlowRank,
    ExposedCommunication,
    MemoryGrowth,
    #[serde(untagged)]
    Idle(IdleCause),
    #[serde(untagged)]
    Habit(HabitKind),
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct ProcessSummary {
    /// Such as `train.py (rank 3)`.
    pub label: String,
    pub pid: u32,
    pub rank: Option<u32>,
    #[serde(flatten)]
    pub span: Span,
    /// The time that the profiler says it took from the process's threads.
    pub overhead_ns: u64,
}

/// One process's use of one GPU, from its first work there to its last. Only recorded time counts.
#[derive(Clone, Debug, Default, Serialize)]
pub struct GpuTime {
    pub process: usize,
    pub device: u64,
    /// Such as `GPU 0 (gfx942)`, with the rank or the pid if there are several processes.
    pub label: String,
    #[serde(flatten)]
    pub span: Span,
    /// The sum of the next three, in which work that overlaps counts once.
    pub busy_ns: u64,
    pub compute_ns: u64,
    /// Collectives ran, and no other kernel.
    pub exposed_communication_ns: u64,
    /// Only copies and fills ran.
    pub exposed_copy_ns: u64,
    /// Collectives ran, hidden or not.
    pub communication_ns: u64,
    /// The sum of the work's durations, in which work that overlaps counts twice.
    pub work_ns: u64,
    pub idle_ns: u64,
    /// These sum to `idle_ns` exactly.
    pub idle_causes: Vec<IdleTotal>,
    /// The causes again, by function and range.
    pub idle_parts: Vec<IdlePart>,
    pub longest_gaps: Vec<Gap>,
}

/// What the thread that next gave an idle GPU work was doing, or else why queued work had not started.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum IdleCause {
    #[default]
    HostWork,
    Launching,
    BlockingCall,
    Copy,
    StreamWait,
    CodeLoading,
    Profiler,
}

#[derive(Clone, Debug, Serialize)]
pub struct IdleTotal {
    pub cause: IdleCause,
    /// Of its share of each gap in which it has one.
    #[serde(flatten)]
    pub time: Durations,
}

#[derive(Clone, Debug, Serialize)]
pub struct IdlePart {
    pub cause: IdleCause,
    /// The runtime's function, or a framework's outermost operator.
    pub call: Option<String>,
    /// The kind of the innermost range.
    pub range: Option<String>,
    pub total_ns: u64,
    /// The gap in which it had most.
    pub location: Location,
}

#[derive(Clone, Debug, Serialize)]
pub struct Gap {
    /// Its thread launched the work that ended it.
    pub location: Location,
    pub idle_ns: u64,
    /// The work before it and after it.
    pub after: String,
    pub before: String,
    /// The largest five.
    pub parts: Vec<IdlePart>,
}

/// The finished activities of one name.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Cost {
    pub name: String,
    #[serde(flatten)]
    pub time: Durations,
    /// For GPU work: how long it was queued, where that is known.
    #[serde(skip_serializing_if = "Durations::is_empty")]
    pub launch_delay: Durations,
    pub longest: Location,
}

/// The dispatches of one kernel that have counters, on one kind of GPU.
#[derive(Clone, Debug, Serialize)]
pub struct CountedKernel {
    #[serde(flatten)]
    pub cost: Cost,
    /// Such as `gfx942`.
    pub architecture: String,
    /// All of them, by name.
    pub counters: Vec<CounterSummary>,
}

/// A dispatch's value is the sum of the counter's instances, or for a ratio their mean.
#[derive(Clone, Debug, Serialize)]
pub struct CounterSummary {
    pub name: String,
    /// How many have it.
    pub dispatches: u64,
    /// For a ratio, weighted by the dispatches' times.
    pub mean: f64,
    /// `None` for a ratio or a constant.
    pub total: Option<f64>,
}

/// One kind of range. A range inside another of its kind counts only as a part of that.
#[derive(Clone, Debug, Default, Serialize)]
pub struct RangeCost {
    /// The ranges' text with `N` for each number, such as `step N`.
    pub name: String,
    /// On the host.
    pub time: Durations,
    /// The part of that which is in no inner range.
    pub self_ns: u64,
    /// For each range, the sum of the GPU work that was launched inside it.
    pub gpu: Durations,
    /// The GPUs' idle time while it was the innermost range.
    pub idle_ns: u64,
    /// The costliest ten of that work.
    pub kernels: Vec<KernelShare>,
    /// The text of the longest, such as `step 17`.
    pub longest_name: String,
    pub longest: Location,
}

#[derive(Clone, Debug, Serialize)]
pub struct KernelShare {
    pub name: String,
    pub count: u64,
    pub total_ns: u64,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Ranks {
    /// All of them, in order.
    pub ranks: Vec<RankTime>,
    /// The rank that the others wait for, if one stands out.
    pub slowest: Option<u32>,
    pub ranges: Vec<Imbalance>,
    pub kernels: Vec<Imbalance>,
}

/// The sums over a rank's GPUs.
#[derive(Clone, Debug, Default, Serialize)]
pub struct RankTime {
    pub rank: u32,
    pub process: usize,
    pub compute_ns: u64,
    pub communication_ns: u64,
    pub exposed_communication_ns: u64,
    pub idle_ns: u64,
}

/// A range or a kernel in which one rank takes longer than the others. Collectives and waits are left out.
#[derive(Clone, Debug, Serialize)]
pub struct Imbalance {
    pub name: String,
    pub rank: u32,
    /// GPU time, or for a range in which no rank launches anything, time on the host.
    pub total_ns: u64,
    pub is_on_host: bool,
    /// The median of the other ranks, with 0 for those that do not run it.
    pub typical_ns: u64,
    /// How many ranks run it.
    pub ranks: usize,
    pub location: Location,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct MemoryUse {
    pub process: usize,
    pub device: u64,
    pub label: String,
    pub allocations: u64,
    pub peak_bytes: u64,
    /// The allocation that first reached the peak, and the kind of the range around it.
    pub peak: Location,
    pub peak_range: Option<String>,
    pub never_freed_bytes: u64,
    pub never_freed: Vec<NeverFreed>,
    /// Times and the bytes in use from then on, for a track: at most 4,096 points, which keep the peaks.
    pub levels: Vec<[u64; 2]>,
}

/// What was allocated in one kind of range, and still held at the end.
#[derive(Clone, Debug, Serialize)]
pub struct NeverFreed {
    pub range: Option<String>,
    pub count: u64,
    pub bytes: u64,
    /// How many of them were made at different points between kernels, as in a loop.
    pub rounds: u64,
    /// From the first of them to the last.
    pub location: Location,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum HabitKind {
    BlockingCopies,
    PageableCopies,
    AllocationInLoop,
    DeviceSynchronization,
    TinyKernels,
}

/// A habit of one process on one GPU.
#[derive(Clone, Debug, Serialize)]
pub struct Habit {
    pub kind: HabitKind,
    /// Copies, calls or kernels.
    pub count: u64,
    pub cost_ns: u64,
    /// The costliest instance, and the kind of the range around it.
    pub location: Location,
    pub range: Option<String>,
}

/// What had begun and not ended when the recording stopped.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Unfinished {
    /// Of all kinds, listed or not.
    pub count: u64,
    /// GPU work that was running, the longest first.
    pub running: Vec<RunningWork>,
    /// Calls that wait for none of that, and ranges.
    pub on_host: Vec<OpenActivity>,
}

#[derive(Clone, Debug, Serialize)]
pub struct RunningWork {
    pub name: String,
    /// Such as `train.py (rank 3), GPU 0 (gfx942), Stream 1`.
    pub place: String,
    pub location: Location,
    /// The longest finished run of that name in its process.
    pub longest_finished_ns: Option<u64>,
    /// How much was queued behind it, and of which names.
    pub queued_count: u64,
    pub queued: Vec<NameCount>,
    pub waiter_count: u64,
    pub waiters: Vec<OpenActivity>,
}

#[derive(Clone, Debug, Serialize)]
pub struct NameCount {
    pub name: String,
    pub count: u64,
}

#[derive(Clone, Debug, Serialize)]
pub struct OpenActivity {
    pub name: String,
    /// Such as `range` or `runtime call`.
    pub kind: &'static str,
    /// Such as `train.py (rank 3), Thread 77`.
    pub place: String,
    pub location: Location,
}

impl Span {
    pub fn new(start_ns: u64, end_ns: u64) -> Self {
        Self { start_ns, end_ns }
    }

    pub fn duration(self) -> u64 {
        self.end_ns.saturating_sub(self.start_ns)
    }
}

impl GpuTime {
    /// Busy and idle time together.
    pub fn total_ns(&self) -> u64 {
        self.busy_ns.saturating_add(self.idle_ns)
    }
}

impl IdleCause {
    pub const ALL: [Self; 7] = [
        Self::HostWork,
        Self::Launching,
        Self::BlockingCall,
        Self::Copy,
        Self::StreamWait,
        Self::CodeLoading,
        Self::Profiler,
    ];

    pub fn label(self) -> &'static str {
        match self {
            Self::HostWork => "host work",
            Self::Launching => "launching",
            Self::BlockingCall => "blocking calls",
            Self::Copy => "copies",
            Self::StreamWait => "waits for other streams",
            Self::CodeLoading => "loading code objects",
            Self::Profiler => "the profiler",
        }
    }
}

impl HabitKind {
    pub const ALL: [Self; 5] = [
        Self::BlockingCopies,
        Self::PageableCopies,
        Self::AllocationInLoop,
        Self::DeviceSynchronization,
        Self::TinyKernels,
    ];

    pub fn label(self) -> &'static str {
        match self {
            Self::BlockingCopies => "blocking copies",
            Self::PageableCopies => "copies of pageable memory",
            Self::AllocationInLoop => "allocations and frees between kernels",
            Self::DeviceSynchronization => "device synchronisations between kernels",
            Self::TinyKernels => "tiny kernels launched one by one",
        }
    }
}

impl Imbalance {
    pub fn excess_ns(&self) -> u64 {
        self.total_ns.saturating_sub(self.typical_ns)
    }
}
