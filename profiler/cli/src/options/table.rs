//! Every option, once: the command line, input files, the environment and the manual all come from here.

use super::values::Kind::{self, *};

#[derive(Clone, Copy)]
pub struct Spec {
    /// The long option. An input file's key is the same, with `_` or `-`.
    pub name: &'static str,
    pub short: Option<char>,
    pub alias: Option<&'static str>,
    pub kind: Kind,
    /// Set if it takes several values: what separates them in its variable.
    pub separator: Option<&'static str>,
    /// The environment variable that gives its default, after `ROCPROF_`.
    pub variable: Option<&'static str>,
    /// Empty for a hidden option.
    pub help: &'static str,
}

const fn option(name: &'static str, kind: Kind, help: &'static str) -> Spec {
    Spec {
        name,
        short: None,
        alias: None,
        kind,
        separator: None,
        variable: None,
        help,
    }
}

const fn switch(name: &'static str, help: &'static str) -> Spec {
    option(name, Switch, help)
}

/// An option that is only there to be refused by name.
const fn any(name: &'static str) -> Spec {
    option(name, Anything, "").list(" ")
}

impl Spec {
    const fn short(self, short: char) -> Self {
        Self {
            short: Some(short),
            ..self
        }
    }

    const fn alias(self, alias: &'static str) -> Self {
        Self {
            alias: Some(alias),
            ..self
        }
    }

    const fn list(self, separator: &'static str) -> Self {
        Self {
            separator: Some(separator),
            ..self
        }
    }

    const fn env(self, variable: &'static str) -> Self {
        Self {
            variable: Some(variable),
            ..self
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    /// Concerns a run.
    Run,
    /// Concerns a run, and also `convert`, `report` and `merge`.
    Output,
    /// Refused before the run, for this reason.
    Refused(&'static str),
}

pub struct Group {
    pub heading: &'static str,
    pub scope: Scope,
    pub options: &'static [Spec],
}

pub const FORMATS: &[&str] = &[
    "csv", "json", "rocpd", "pftrace", "chrome", "html", "otf2", "raw",
];

#[rustfmt::skip]
pub const GROUPS: &[Group] = &[
    Group { heading: "What to trace (with none of these: HIP calls, kernels, copies and markers, and a summary)", scope: Scope::Run, options: &[
        switch("runtime-trace", "HIP runtime, RCCL, rocDecode and rocJPEG calls, markers, kernels and all memory operations").short('r'),
        switch("sys-trace", "All of --runtime-trace, and HIP compiler and HSA calls").short('s'),
        switch("marker-trace", "roctx ranges and marks").env("MARKER_API_TRACE"),
        switch("kernel-trace", "Kernel dispatches").env("KERNEL_TRACE"),
        switch("memory-copy-trace", "Copies by DMA engines").env("MEMORY_COPY_TRACE"),
        switch("memory-allocation-trace", "Allocations and frees").env("MEMORY_ALLOCATION_TRACE"),
        switch("scratch-memory-trace", "Scratch memory of queues").env("SCRATCH_MEMORY_TRACE"),
        switch("hip-trace", "Both --hip-runtime-trace and --hip-compiler-trace"),
        switch("hip-runtime-trace", "HIP's hip* functions").env("HIP_RUNTIME_API_TRACE"),
        switch("hip-compiler-trace", "HIP's __hip* functions").env("HIP_COMPILER_API_TRACE"),
        switch("hsa-trace", "All four kinds of HSA calls"),
        switch("hsa-core-trace", "HSA's core functions").env("HSA_CORE_API_TRACE"),
        switch("hsa-amd-trace", "HSA's hsa_amd_* functions").env("HSA_AMD_EXT_API_TRACE"),
        switch("hsa-image-trace", "HSA's image functions").env("HSA_IMAGE_EXT_API_TRACE"),
        switch("hsa-finalizer-trace", "HSA's finalizer functions").alias("hsa-finalize-trace").env("HSA_FINALIZER_EXT_API_TRACE"),
        switch("rccl-trace", "RCCL calls").env("RCCL_API_TRACE"),
        switch("rocdecode-trace", "rocDecode calls").env("ROCDECODE_API_TRACE"),
        switch("rocjpeg-trace", "rocJPEG calls").env("ROCJPEG_API_TRACE"),
        switch("kokkos-trace", "Kokkos kernels and regions, as ranges; implies --marker-trace and --kernel-rename"),
    ]},
    Group { heading: "Output", scope: Scope::Output, options: &[
        option("output-directory", Text("DIR"), "Where to write; may hold keys such as %rank% [default: .]").short('d').env("OUTPUT_PATH"),
        option("output-file", Text("PREFIX"), "The start of each file's name; may hold keys [default: %hostname%/%pid%]").short('o').env("OUTPUT_FILE_NAME"),
        option("output-format", Choice(FORMATS), "What to write [default: rocpd and raw]").short('f').list(",").env("OUTPUT_FORMAT"),
        switch("output-config", "Also write the settings, as config.json").env("OUTPUT_CONFIG_FILE"),
        option("minimum-output-data", Number("KB"), "Write nothing for a process that recorded less"),
        option("minimum-output-bytes", Number("BYTES"), "").env("MINIMUM_OUTPUT_BYTES"),
        option("agent-index", Choice(&["absolute", "relative", "type-relative"]), "How CPUs and GPUs are numbered [default: relative]").short('A').env("AGENT_INDEX"),
        switch("group-by-queue", "One track for each HSA queue, instead of each HIP stream").env("GROUP_BY_QUEUE"),
        switch("save-code-objects", "Write the ELF image of each code object; needed when recording, too"),
        switch("raw-csv", "Do not guard CSV cells that a spreadsheet would run as formulas"),
        option("log-level", Choice(&["fatal", "error", "warning", "info", "trace", "env", "config"]), "fatal, error and warning leave out the list of files written; env and config print the settings").env("LOG_LEVEL"),
    ]},
    Group { heading: "Statistics", scope: Scope::Output, options: &[
        switch("stats", "Add statistics files to CSV output").env("STATS"),
        switch("summary", "Print one summary of everything").short('S').env("STATS_SUMMARY"),
        switch("summary-per-domain", "Print a summary of each domain").short('D').env("STATS_SUMMARY_PER_DOMAIN"),
        option("summary-groups", Pattern, "Print a summary of the domains that each pattern matches").list("##@@##").env("STATS_SUMMARY_GROUPS"),
        option("summary-output-file", Text("NAME"), "Send summaries to stdout, stderr, or PREFIX_NAME.txt").env("STATS_SUMMARY_OUTPUT"),
        option("summary-units", Choice(&["sec", "msec", "usec", "nsec"]), "The unit of summaries [default: nsec]").short('u').env("STATS_SUMMARY_UNITS"),
    ]},
    Group { heading: "Kernel names and filters", scope: Scope::Output, options: &[
        switch("mangled-kernels", "Do not demangle kernel names").short('M'),
        switch("demangle-kernels", "").env("DEMANGLE_KERNELS"),
        switch("truncate-kernels", "Cut kernel names down to the function's name").short('T').env("TRUNCATE_KERNELS"),
        switch("kernel-rename", "Name each kernel after the range around its launch; needed when recording, too").env("KERNEL_RENAME"),
        option("kernel-include-regex", Pattern, "Keep only the kernels that match").env("KERNEL_FILTER_INCLUDE_REGEX"),
        option("kernel-exclude-regex", Pattern, "Leave out the kernels that match").env("KERNEL_FILTER_EXCLUDE_REGEX"),
        option("kernel-iteration-range", Ranges, "Keep only these dispatches of each kernel, counted from 1: 1,3-5").list(";").env("KERNEL_FILTER_RANGE"),
        option("from", Time, "Leave out what ended before this time after the start: 1.5s"),
        option("to", Time, "Leave out what began after this time"),
        option("rank", Ranges, "Keep only these ranks: 0,4-7"),
    ]},
    Group { heading: "Capture windows (one trigger at a time)", scope: Scope::Run, options: &[
        option("capture-after", Number("N"), "Start after N warm-up dispatches"),
        option("capture-kernel", Text("NAME"), "Start at a dispatch of a kernel whose name contains NAME"),
        option("capture-range", Text("TEXT"), "Capture a range with exactly this text"),
        option("capture-occurrences", Text("N[-M]"), "Capture from the Nth to the Mth occurrence of that kernel or range [default: 1]"),
        option("capture-dispatches", Number("M"), "End the window after M dispatches"),
        option("capture-repeat", Number("COUNT"), "How many windows to capture, counting afresh after each; 0 is endless [default: 1]"),
        option("capture-size", Size, "End a window when a process has stored this much in it: 100M"),
        option("collection-period", Text("DELAY:LENGTH:REPEAT"), "Wait, then record, so many times; 0 repeats is endless").short('P').list(";"),
        option("collection-period-ns", Text("DELAY:LENGTH:REPEAT"), "").list(";").env("COLLECTION_PERIOD"),
        option("collection-period-unit", Choice(&["hour", "min", "sec", "msec", "usec", "nsec"]), "The unit of --collection-period [default: sec]"),
        switch("selected-regions", "Record only between roctxProfilerResume and roctxProfilerPause").env("SELECTED_REGIONS"),
        switch("selected-regions-ref-count", "The same, where each resume needs a pause of its own"),
        switch("paused", "Record nothing until `rocscope ctl PID start`"),
        switch("serialize-kernels", "Run the window's dispatches one at a time on each GPU"),
    ]},
    Group { heading: "Flight recorder", scope: Scope::Run, options: &[
        option("flight-recorder", Size, "Keep only the newest events, in this much space for each process: 1M, 2G"),
        option("dump-on-range", Text("TEXT:TIME"), "Dump when a range with this text has lasted longer than TIME: step:30s"),
    ]},
    Group { heading: "Attaching, and parallel jobs", scope: Scope::Run, options: &[
        option("attach", Number("PID"), "Trace a running process that was started with ROCP_TOOL_ATTACH=1").short('p').alias("pid"),
        option("attach-duration-msec", Number("MS"), "Detach after this long, instead of at Enter or Ctrl-C"),
        switch("attach-children", "Also attach to its descendants [default: on]"),
        option("profile-mpi-ranks", Ranges, "Trace only these ranks: 0,4-7").env("MPI_RANKS"),
        option("mpi-world-rank-variable", Text("NAME"), "The environment variable that holds the rank"),
        option("mpi-world-size-variable", Text("NAME"), "The environment variable that holds the number of ranks"),
    ]},
    Group { heading: "Running", scope: Scope::Run, options: &[
        option("input", Text("FILE"), "A JSON or YAML file with a list of jobs, each a set of these options").short('i'),
        switch("virtual-gpu", "Run the program on the virtual GPU"),
        option("preload", Text("LIBRARY"), "Put these first in LD_PRELOAD, as sanitizers require").list(":").env("PRELOAD"),
        switch("save-environment", "Store each process's environment in the recording"),
        option("rocm-root", Text("DIR"), "Use the rocscope libraries in DIR/lib"),
        switch("suppress-marker-preload", ""),
        switch("echo", ""),
        switch("doctor", ""),
        // These tune parts of rocprofv3 that have no counterpart here, and change nothing.
        switch("disable-signal-handlers", ""),
        switch("readlink", ""),
        switch("realpath", ""),
        switch("process-sync", ""),
        switch("attach-sync-output", ""),
        option("sdk-soversion", Number("N"), ""),
        option("sdk-version", Text("VERSION"), ""),
        option("perfetto-backend", Choice(&["inprocess", "system"]), "").env("PERFETTO_BACKEND"),
        option("perfetto-buffer-size", Number("KB"), ""),
        option("perfetto-shmem-size-hint", Number("KB"), ""),
        option("perfetto-buffer-fill-policy", Choice(&["discard", "ring_buffer"]), ""),
    ]},
    Group { heading: "", scope: Scope::Refused("rocscope does not collect hardware counters; AMD's rocprofv3 does"), options: &[
        any("pmc").env("COUNTERS"),
        any("pmc-groups").env("COUNTER_GROUPS"),
        any("pmc-group-interval"),
        any("extra-counters").short('E'),
        switch("counter-collection", "").env("COUNTER_COLLECTION"),
        switch("list-avail", "").short('L').alias("list-metrics"),
        any("replay-mode"),
        switch("kernel-replay-beta-enabled", ""),
        any("spm"),
        switch("spm-beta-enabled", ""),
        any("spm-sample-interval"),
        any("spm-sample-interval-unit"),
    ]},
    Group { heading: "", scope: Scope::Refused("rocscope does not sample program counters; AMD's rocprofv3 does"), options: &[
        switch("pc-sampling-beta-enabled", ""),
        any("pc-sampling-unit").env("PC_SAMPLING_UNIT"),
        any("pc-sampling-method").env("PC_SAMPLING_METHOD"),
        any("pc-sampling-interval").env("PC_SAMPLING_INTERVAL"),
    ]},
    Group { heading: "", scope: Scope::Refused("rocscope has no thread trace; AMD's rocprofv3 has"), options: &[
        switch("advanced-thread-trace", "").alias("att").env("ADVANCED_THREAD_TRACE"),
        switch("att-serialize-all", ""),
        any("att-library-path"), any("att-target-cu"), any("att-simd-select"), any("att-buffer-size"),
        any("att-shader-engine-mask"), any("att-gpu-index"), any("att-perfcounters"), any("att-perfcounter-ctrl"),
        any("att-activity"), any("att-consecutive-kernels"), any("att-resource-mode"), any("att-no-intercept"),
        any("att-perfcounter-target-only"), any("att-no-detail"),
    ]},
    Group { heading: "", scope: Scope::Refused("rocscope does not record these events"), options: &[
        switch("hip-graph-trace", ""), switch("hip-event-trace", ""), any("ompt-trace"), switch("rocshmem-trace", ""),
        switch("hipfile-trace", "").env("HIPFILE_API_TRACE"), switch("kfd-trace", ""), switch("kfd-page-migration-trace", ""),
        switch("kfd-page-mapping-trace", ""), switch("kfd-queue-trace", ""), switch("kfd-dropped-events-trace", ""),
    ]},
    Group { heading: "", scope: Scope::Refused("it measures the insides of AMD's tool"), options: &[any("benchmark-mode")] },
];

pub fn all() -> impl Iterator<Item = &'static Spec> {
    GROUPS.iter().flat_map(|group| group.options)
}

pub fn find(name: &str) -> Option<&'static Spec> {
    all().find(|spec| spec.name == name || spec.alias == Some(name))
}
