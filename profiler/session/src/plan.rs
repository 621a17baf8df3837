//! What to record, and when. Times are nanoseconds, and `u64::MAX` means no limit.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TraceKind {
    Markers,
    HipRuntime,
    HipCompiler,
    HsaCore,
    HsaAmd,
    HsaImage,
    HsaFinalizer,
    Rccl,
    RocDecode,
    RocJpeg,
    Kernels,
    Copies,
    Allocations,
    Scratch,
    HipGraphs,
    OpenMp,
    KfdPageMigrations,
    KfdPageFaults,
    KfdQueues,
    KfdUnmaps,
    KfdDropped,
    /// Not events of its own, but where the others came from.
    CallStacks,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TraceKinds(pub u64);

impl TraceKinds {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u64::MAX);

    pub const fn of(domains: &[TraceKind]) -> Self {
        match domains {
            [] => Self::NONE,
            [first, rest @ ..] => Self::of(rest).with(*first),
        }
    }

    pub const fn with(self, domain: TraceKind) -> Self {
        Self(self.0 | 1 << domain as u32)
    }

    pub const fn has(self, domain: TraceKind) -> bool {
        self.0 & 1 << domain as u32 != 0
    }

    pub const fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

/// `repeats` times over: wait for `delay`, then record for `length`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Period {
    pub delay: u64,
    pub length: u64,
    pub repeats: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Subject {
    AnyDispatch,
    /// A dispatch of a kernel whose name contains this.
    Kernel(Vec<u8>),
    /// A range with this text, in which `*` stands for any.
    Range(Vec<u8>),
}

/// A window from the `first` to the `last` occurrence of `subject`, counted from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Counted {
    pub subject: Subject,
    pub first: u64,
    pub last: u64,
    /// The window also ends when it holds this many dispatches.
    pub dispatches: u64,
    /// How many windows to capture. Counting starts again after each.
    pub windows: u64,
}

/// What opens and closes capture windows.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Trigger {
    /// Recording starts with the program, which may pause and resume it.
    #[default]
    WholeRun,
    /// Recording starts when the program resumes it. With `nested`, each resume needs its own pause.
    SelectedRegions {
        nested: bool,
    },
    /// One after the other, from the session's start.
    Periods(Vec<Period>),
    Counted(Counted),
    /// The commands of `rocscope ctl` or `--attach`.
    Commands,
}

/// Dump the flight recorder when a range with this text lasts longer than `limit`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SlowRange {
    pub text: Vec<u8>,
    pub limit: u64,
}

/// The hardware counters to collect for each recorded dispatch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CounterPlan {
    /// Each GPU takes these in turn. A name may end in `:device=N`.
    pub groups: Vec<Vec<Vec<u8>>>,
    /// How many dispatches a turn lasts.
    pub interval: u64,
    /// More definitions, in YAML.
    pub definitions: Vec<u8>,
}

/// How to sample program counters. The method and the unit are the SDK's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SamplingPlan {
    pub method: u8,
    pub unit: u8,
    pub interval: u64,
}

/// Which recorded dispatches get a thread trace, and what it has.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ThreadTracePlan {
    /// The first and the last of each run of GPUs. Empty means all.
    pub gpus: Vec<(u64, u64)>,
    /// The same for each kernel's recorded dispatches, counted from 1.
    pub iterations: Vec<(u64, u64)>,
    /// A kernel's name, mangled or not, must have all the parts of one of these. Empty means any name.
    pub names: Vec<Vec<Vec<u8>>>,
    pub compute_unit: u64,
    pub simds: u64,
    pub engines: u64,
    pub buffer_bytes: u64,
    pub serializes_all: bool,
    /// Each with its mask of SIMDs.
    pub counters: Vec<(Vec<u8>, u64)>,
    pub counter_period: u64,
}

impl ThreadTracePlan {
    pub fn traces_gpu(&self, index: u64) -> bool {
        self.gpus.is_empty()
            || (self.gpus.iter()).any(|&(first, last)| (first..=last).contains(&index))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Plan {
    /// When the session began, on `CLOCK_BOOTTIME`.
    pub start: u64,
    /// Tells this run's recordings from those of other runs.
    pub run: u64,
    pub domains: TraceKinds,
    /// Those that the user named one by one. It is a [`Problem`](crate::RecorderProblem) if a process's
    /// runtimes cannot give one of them.
    pub required: TraceKinds,
    /// The SDK's numbers for the events of OpenMP to record. Empty means all.
    pub openmp_operations: Vec<u64>,
    /// The first and the last of each run of ranks to record. Empty means all.
    pub ranks: Vec<(u64, u64)>,
    pub trigger: Trigger,
    /// Nothing is recorded or counted while a range is open that matches one of these, as for [`Subject::Range`].
    pub excluded_ranges: Vec<Vec<u8>>,
    /// Every process records while any process's trigger has a window open.
    pub shares_windows: bool,
    /// A window ends when a process has stored this many bytes in it.
    pub window_bytes: Option<u64>,
    /// The size of each process's flight recorder.
    pub ring_bytes: Option<u64>,
    pub slow_range: Option<SlowRange>,
    pub pc_sampling: Option<SamplingPlan>,
    pub label_kernels: bool,
    pub save_code_objects: bool,
    pub save_environment: bool,
    pub serialize_kernels: bool,
    pub counters: Option<CounterPlan>,
    pub thread_trace: Option<ThreadTracePlan>,
    /// The environment variables that hold the rank and the number of ranks, if the user named them.
    pub rank_variables: Option<(Vec<u8>, Vec<u8>)>,
}

impl Plan {
    /// Whether a recording holds the image of each code object.
    pub fn keeps_code(&self) -> bool {
        self.save_code_objects || self.pc_sampling.is_some() || self.thread_trace.is_some()
    }

    pub fn selects_rank(&self, rank: u32) -> bool {
        let holds = |&(first, last): &(u64, u64)| (first..=last).contains(&rank.into());
        self.ranks.is_empty() || self.ranks.iter().any(holds)
    }

    pub(crate) fn encode(&self) -> Vec<u8> {
        let mut out = Vec::new();
        self.put(&mut out);
        out
    }

    pub(crate) fn decode(mut bytes: &[u8]) -> Option<Self> {
        Self::take(&mut bytes)
    }
}

/// A serialisation small enough for the traced program, which should not carry a JSON parser.
trait Codec: Sized {
    fn put(&self, out: &mut Vec<u8>);
    fn take(bytes: &mut &[u8]) -> Option<Self>;
}

impl Codec for u8 {
    fn put(&self, out: &mut Vec<u8>) {
        out.push(*self);
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        bytes.split_off_first().copied()
    }
}

impl Codec for u64 {
    fn put(&self, out: &mut Vec<u8>) {
        out.extend(self.to_le_bytes());
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        Some(Self::from_le_bytes(bytes.split_off(..8)?.try_into().ok()?))
    }
}

impl Codec for bool {
    fn put(&self, out: &mut Vec<u8>) {
        u8::from(*self).put(out);
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        Some(u8::take(bytes)? != 0)
    }
}

impl<T: Codec> Codec for Vec<T> {
    fn put(&self, out: &mut Vec<u8>) {
        (self.len() as u64).put(out);
        self.iter().for_each(|item| item.put(out));
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        (0..u64::take(bytes)?).map(|_| T::take(bytes)).collect()
    }
}

impl<T: Codec> Codec for Option<T> {
    fn put(&self, out: &mut Vec<u8>) {
        self.is_some().put(out);
        self.iter().for_each(|value| value.put(out));
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        Some(if bool::take(bytes)? {
            Some(T::take(bytes)?)
        } else {
            None
        })
    }
}

impl<A: Codec, B: Codec> Codec for (A, B) {
    fn put(&self, out: &mut Vec<u8>) {
        self.0.put(out);
        self.1.put(out);
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        Some((A::take(bytes)?, B::take(bytes)?))
    }
}

pub(crate) trait FieldNames {
    fn fields_that_differ(&self, other: &Self) -> Vec<&'static str>;
}

macro_rules! struct_codecs {
    ($($name:ident { $($field:tt),* })*) => {$(
        impl FieldNames for $name {
            fn fields_that_differ(&self, other: &Self) -> Vec<&'static str> {
                let fields = [$((self.$field != other.$field).then_some(stringify!($field))),*];
                fields.into_iter().flatten().collect()
            }
        }

        impl Codec for $name {
            fn put(&self, out: &mut Vec<u8>) {
                $(self.$field.put(out);)*
            }

            fn take(bytes: &mut &[u8]) -> Option<Self> {
                Some(Self { $($field: Codec::take(bytes)?),* })
            }
        }
    )*};
}

struct_codecs! {
    TraceKinds { 0 }
    Period { delay, length, repeats }
    Counted { subject, first, last, dispatches, windows }
    SamplingPlan { method, unit, interval }
    SlowRange { text, limit }
    CounterPlan { groups, interval, definitions }
    ThreadTracePlan {
        gpus, iterations, names, compute_unit, simds, engines, buffer_bytes, serializes_all, counters, counter_period
    }
    Plan {
        counters, thread_trace,
        start, run, domains, required, openmp_operations, ranks, trigger, excluded_ranges, shares_windows,
        window_bytes, ring_bytes, pc_sampling,
        slow_range, label_kernels, save_code_objects, save_environment, serialize_kernels, rank_variables
    }
}

macro_rules! enum_codecs {
    ($($name:ident { $($tag:literal $variant:ident $({ $field:tt: $value:ident })?),* })*) => {$(
        impl Codec for $name {
            fn put(&self, out: &mut Vec<u8>) {
                match self {
                    $(Self::$variant $({ $field: $value })? => {
                        out.push($tag);
                        $($value.put(out);)?
                    })*
                }
            }

            fn take(bytes: &mut &[u8]) -> Option<Self> {
                match u8::take(bytes)? {
                    $($tag => Some(Self::$variant $({ $field: Codec::take(bytes)? })?),)*
                    _ => None,
                }
            }
        }
    )*};
}

enum_codecs! {
    Subject { 0 AnyDispatch, 1 Kernel { 0: name }, 2 Range { 0: text } }
    Trigger {
        0 WholeRun, 1 SelectedRegions { nested: counted }, 2 Periods { 0: periods },
        3 Counted { 0: counted }, 4 Commands
    }
}
