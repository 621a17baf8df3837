//! Every option, once: the settings, the command line, input files, the environment and the manual
//! all come from here. A row's comment is its help, and a row without one is hidden.

use rocscope_outputs::Format;
use rocscope_sampling::{Method, Unit};
use rocscope_session::TraceKind::*;

use super::choices::{
    DeviceNumbering, LogLevel, OutputFormat, PerfettoBackend, PeriodUnit, TimeUnit,
};
use super::counter_names::CounterNames;
use super::field::{Field, Switch};
use super::openmp::OpenMpCategory;
use super::pattern::Pattern;
use super::spec::{Group, Scope, Spec, options};
use super::values::{Name, PathText, Ranges, Size, Time, Unparsed};

options! {
    "What to trace (with none of these: HIP calls, kernels, copies, allocations and markers, and --overview)", Scope::Run => {
        /// All of --runtime-trace, and HIP compiler and HSA calls
        sys_trace: Switch => short('s');
        /// HIP runtime, RCCL, rocDecode and rocJPEG calls, markers, kernels, all memory operations, and OpenMP's and the driver's events
        runtime_trace: Switch => short('r').implied_by(|it| it.sys_trace.is_on());
        /// Also the call stack of each launch, copy, allocation and wait, with Python's frames
        call_stacks: Switch;
        /// Also PyTorch's labels, modules, backward passes, optimiser steps and data loading, as ranges
        pytorch: Switch;
        /// Kokkos kernels and regions, as ranges; implies --marker-trace and --kernel-rename
        kokkos_trace: Switch;
        /// roctx ranges and marks
        marker_trace: Switch => traces(&[Markers]).env("MARKER_API_TRACE").implied_by(|it| runtime(it) || it.kokkos_trace.is_on());
        /// Kernel dispatches
        kernel_trace: Switch => traces(&[Kernels]).env("KERNEL_TRACE").implied_by(|it| runtime(it) || it.counts());
        /// Copies by DMA engines
        memory_copy_trace: Switch => traces(&[Copies]).env("MEMORY_COPY_TRACE").implied_by(runtime);
        /// Allocations and frees
        memory_allocation_trace: Switch => traces(&[Allocations]).env("MEMORY_ALLOCATION_TRACE").implied_by(runtime);
        /// Scratch memory of queues
        scratch_memory_trace: Switch => traces(&[Scratch]).env("SCRATCH_MEMORY_TRACE").implied_by(runtime);
        /// Both --hip-runtime-trace and --hip-compiler-trace
        hip_trace: Switch => implied_by(|it| it.sys_trace.is_on());
        /// HIP's hip* functions
        hip_runtime_trace: Switch => traces(&[HipRuntime]).env("HIP_RUNTIME_API_TRACE").implied_by(|it| runtime(it) || it.hip_trace.is_on());
        /// HIP's __hip* functions
        hip_compiler_trace: Switch => traces(&[HipCompiler]).env("HIP_COMPILER_API_TRACE").implied_by(|it| it.hip_trace.is_on());
        /// Launches of HIP graphs; implied by --hip-runtime-trace
        hip_graph_trace: Switch => traces(&[HipGraphs]).env("HIP_GRAPH_TRACE").implied_by(|it| it.hip_runtime_trace.is_on());
        /// All four kinds of HSA calls
        hsa_trace: Switch => implied_by(|it| it.sys_trace.is_on());
        /// HSA's core functions
        hsa_core_trace: Switch => traces(&[HsaCore]).env("HSA_CORE_API_TRACE").implied_by(hsa);
        /// HSA's hsa_amd_* functions
        hsa_amd_trace: Switch => traces(&[HsaAmd]).env("HSA_AMD_EXT_API_TRACE").implied_by(hsa);
        /// HSA's image functions
        hsa_image_trace: Switch => traces(&[HsaImage]).env("HSA_IMAGE_EXT_API_TRACE").implied_by(hsa);
        /// HSA's finalizer functions
        hsa_finalizer_trace: Switch => traces(&[HsaFinalizer]).alias("hsa-finalize-trace").env("HSA_FINALIZER_EXT_API_TRACE").implied_by(hsa);
        /// RCCL calls
        rccl_trace: Switch => traces(&[Rccl]).env("RCCL_API_TRACE").implied_by(runtime);
        /// rocDecode calls
        rocdecode_trace: Switch => traces(&[RocDecode]).env("ROCDECODE_API_TRACE").implied_by(runtime);
        /// rocJPEG calls
        rocjpeg_trace: Switch => traces(&[RocJpeg]).env("ROCJPEG_API_TRACE").implied_by(runtime);
        /// OpenMP events, all or of these categories
        ompt_trace: Vec<OpenMpCategory> => value("CATEGORY").bare("all").env("OMPT_TRACE");
        ompt_trace_operations: Vec<OpenMpCategory> => env("OMPT_TRACE_OPERATIONS");
        /// All four kinds of the GPU driver's events
        kfd_trace: Switch => implied_by(runtime);
        /// Pages that move between the host and a GPU
        kfd_page_migration_trace: Switch => traces(&[KfdPageMigrations]).env("KFD_PAGE_MIGRATION_TRACE").implied_by(kfd);
        /// Page faults, and pages that are unmapped from a GPU
        kfd_page_mapping_trace: Switch => traces(&[KfdPageFaults, KfdUnmaps]).env("KFD_PAGE_MAPPING_TRACE").implied_by(kfd);
        /// Queues that are evicted and restored
        kfd_queue_trace: Switch => traces(&[KfdQueues]).env("KFD_QUEUE_TRACE").implied_by(kfd);
        /// How many events the driver dropped
        kfd_dropped_events_trace: Switch => traces(&[KfdDropped]).env("KFD_DROPPED_EVENTS_TRACE").implied_by(kfd);
    }
    "PC sampling", Scope::Run => {
        /// Sample where the GPU's waves are, in the best way that it has. AMD warns that this can hang a GPU
        pc_sampling: Switch;
        /// host_trap interrupts the waves; stochastic also gives the reasons for stalls
        pc_sampling_method: Option<Method> => env("PC_SAMPLING_METHOD");
        /// The interval's unit; time is in microseconds [default: the method's]
        pc_sampling_unit: Option<Unit> => env("PC_SAMPLING_UNIT");
        /// How far apart the samples are [default: 1000 microseconds, or 1048576 cycles]
        pc_sampling_interval: Option<u64> => env("PC_SAMPLING_INTERVAL");
        /// Allow the three options above without --pc-sampling
        pc_sampling_beta_enabled: Switch;
        describe_sampling: Switch;
    }
    "Hardware counters", Scope::Run => {
        /// Collect these counters for each kernel. Given again, it adds a run with outputs of its own
        pmc: Vec<CounterNames> => env("COUNTERS");
        pmc_groups: Vec<CounterNames> => env("COUNTER_GROUPS").split("\n");
        pmc_group_interval: Option<u64> => env("COUNTER_GROUPS_INTERVAL");
        /// A YAML file that defines more counters
        extra_counters: Option<PathText> => value("FILE").short('E');
        extra_counters_contents: Option<String> => env("EXTRA_COUNTERS_CONTENTS");
        /// List the GPUs' counters, and their ways to sample
        list_avail: Switch => short('L').alias("list-metrics");
        counter_collection: Switch => env("COUNTER_COLLECTION");
        describe_gpus: Switch;
    }
    "Thread trace", Scope::Run => {
        /// Trace the waves and instructions of each kernel's first dispatch, or of all in a capture window
        advanced_thread_trace: Switch => alias("att").env("ADVANCED_THREAD_TRACE").implied_by(|it| it.writes(Format::Att) || it.writes(Format::Rgp));
        /// The shader engines to trace [default: 0x1, or all for -f rgp]
        att_shader_engine_mask: Option<u64> => value("MASK").env("ATT_PARAM_SHADER_ENGINE_MASK");
        /// The compute unit, or on RDNA the workgroup processor, whose instructions are traced [default: 1]
        att_target_cu: Option<u64> => env("ATT_PARAM_TARGET_CU");
        /// A mask of its SIMDs, or on RDNA the number of one [default: 0xF]
        att_simd_select: Option<u64> => env("ATT_PARAM_SIMD_SELECT");
        /// The GPU memory for one dispatch's trace [default: 96M]
        att_buffer_size: Option<Size> => env("ATT_PARAM_BUFFER_SIZE");
        /// Trace only these GPUs, counted from 0: 0,2-3
        att_gpu_index: Option<Ranges> => env("ATT_PARAM_GPU_INDEX");
        /// On gfx9, sample these SQ counters into the trace, each perhaps with a mask of SIMDs
        att_perfcounters: Vec<String> => value("NAME[:MASK]").env("ATT_PARAM_PERFCOUNTERS");
        /// Their period, from 1 to 32 [default: 8]
        att_perfcounter_ctrl: Option<u64> => value("PERIOD").env("ATT_PARAM_PERFCOUNTER_CTRL");
        /// The same, with the counters that AMD's viewer shows as activity
        att_activity: Option<u64> => value("PERIOD");
        /// Let no untraced kernel run beside a traced one
        att_serialize_all: Switch => env("ATT_PARAM_SERIALIZE_ALL");
    }
    "Output", Scope::Output => {
        /// Where to write; may hold keys such as %rank% [default: .]
        output_directory: Option<PathText> => value("DIR").short('d').env("OUTPUT_PATH");
        /// The start of each file's name; may hold keys [default: %hostname%/%pid%]
        output_file: Option<PathText> => value("PREFIX").short('o').env("OUTPUT_FILE_NAME");
        /// What to write [default: rocpd and raw]
        output_format: Vec<OutputFormat> => short('f').env("OUTPUT_FORMAT");
        /// Also write the settings, as config.json
        output_config: Switch => env("OUTPUT_CONFIG_FILE");
        /// Write nothing for a process that recorded less
        minimum_output_data: Option<u64> => value("KB");
        minimum_output_bytes: Option<u64> => env("MINIMUM_OUTPUT_BYTES");
        /// How CPUs and GPUs are numbered [default: relative]
        agent_index: Option<DeviceNumbering> => short('A').env("AGENT_INDEX");
        /// One track for each HSA queue, instead of each HIP stream
        group_by_queue: Switch => env("GROUP_BY_QUEUE");
        /// Write the ELF image of each code object; needed when recording, too
        save_code_objects: Switch;
        /// Folders in which to look for AMD's decoder of thread traces
        att_library_path: Vec<PathText> => value("DIR").env("ATT_LIBRARY_PATH").split(":");
        /// Do not guard CSV cells that a spreadsheet would run as formulas
        raw_csv: Switch;
        /// fatal, error and warning leave out the list of files written; env and config print the settings
        log_level: Option<LogLevel> => env("LOG_LEVEL");
    }
    "Statistics", Scope::Output => {
        /// Print the top findings, kernels, ranges and calls on standard error
        overview: Switch;
        /// Collect the counters that say whether memory or arithmetic bounds each kernel, and print that
        roofline: Switch;
        /// Add statistics files to CSV output
        stats: Switch => env("STATS");
        /// Print one summary of everything
        summary: Switch => short('S').env("STATS_SUMMARY");
        /// Print a summary of each domain
        summary_per_domain: Switch => short('D').env("STATS_SUMMARY_PER_DOMAIN");
        /// Print a summary of the domains that each pattern matches
        summary_groups: Vec<Pattern> => env("STATS_SUMMARY_GROUPS").split("##@@##");
        /// Send summaries to stdout, stderr, or PREFIX_NAME.txt
        summary_output_file: Option<String> => value("NAME").env("STATS_SUMMARY_OUTPUT");
        /// The unit of summaries [default: nsec]
        summary_units: Option<TimeUnit> => short('u').env("STATS_SUMMARY_UNITS");
    }
    "Kernel names and filters", Scope::Output => {
        /// Do not demangle kernel names
        mangled_kernels: Switch => short('M');
        demangle_kernels: Switch => env("DEMANGLE_KERNELS");
        /// Cut kernel names down to the function's name
        truncate_kernels: Switch => short('T').env("TRUNCATE_KERNELS");
        /// Name each kernel after the range around its launch; needed when recording, too
        kernel_rename: Switch => env("KERNEL_RENAME").implied_by(|it| it.kokkos_trace.is_on());
        /// Keep only the kernels that match
        kernel_include_regex: Option<Pattern> => env("KERNEL_FILTER_INCLUDE_REGEX");
        /// Leave out the kernels that match
        kernel_exclude_regex: Option<Pattern> => env("KERNEL_FILTER_EXCLUDE_REGEX");
        /// Keep only these dispatches of each kernel, counted from 1: 1,3-5
        kernel_iteration_range: Vec<Ranges> => env("KERNEL_FILTER_RANGE").split(";");
        /// Leave out what ended before this time after the start: 1.5s
        from: Option<Time>;
        /// Leave out what began after this time
        to: Option<Time>;
        /// Keep only these ranks: 0,4-7
        rank: Option<Ranges>;
    }
    "Capture windows (one trigger at a time)", Scope::Run => {
        /// Start after N warm-up dispatches
        capture_after: Option<u64>;
        /// Start at a dispatch of a kernel whose name contains NAME
        capture_kernel: Option<Name>;
        /// Capture a range with this text, in which * stands for any: 'step *'
        capture_range: Option<Name> => value("PATTERN");
        /// Record nothing, and count nothing, inside the ranges that match one of these
        capture_exclude: Vec<Name> => value("PATTERN");
        /// Open one process's window in all, such as a data loader's workers
        capture_all_processes: Switch;
        /// Capture from the Nth to the Mth occurrence of that kernel or range [default: 1]
        capture_occurrences: Option<Name> => value("N[-M]");
        /// End the window after M dispatches
        capture_dispatches: Option<u64> => value("M");
        /// How many windows to capture, counting afresh after each; 0 is endless [default: 1]
        capture_repeat: Option<u64> => value("COUNT");
        /// End a window when a process has stored this much in it: 100M
        capture_size: Option<Size>;
        /// Wait, then record, so many times; 0 repeats is endless
        collection_period: Vec<Name> => value("DELAY:LENGTH:REPEAT").short('P');
        collection_period_ns: Vec<Name> => env("COLLECTION_PERIOD").split(";");
        /// The unit of --collection-period [default: sec]
        collection_period_unit: Option<PeriodUnit>;
        /// As --selected-regions, where each resume needs a pause of its own
        selected_regions_ref_count: Switch => env("SELECTED_REGIONS_REF_COUNT");
        /// Record only between roctxProfilerResume and roctxProfilerPause
        selected_regions: Switch => env("SELECTED_REGIONS").implied_by(|it| it.selected_regions_ref_count.is_on());
        /// Record nothing until `rocscope ctl PID start`
        paused: Switch;
        /// Run the window's dispatches one at a time on each GPU
        serialize_kernels: Switch;
    }
    "Flight recorder", Scope::Run => {
        /// Keep only the newest events, in this much space for each process: 1M, 2G
        flight_recorder: Option<Size>;
        /// Dump when a range with this text has lasted longer than TIME: step:30s
        dump_on_range: Option<Name> => value("TEXT:TIME");
    }
    "Attaching, and parallel jobs", Scope::Run => {
        /// Trace a running process that was started with ROCP_TOOL_ATTACH=1
        attach: Option<u64> => value("PID").short('p').alias("pid");
        /// Detach after this long, instead of at Enter or Ctrl-C
        attach_duration_msec: Option<u64> => value("MS");
        /// Also attach to its descendants [default: on]
        attach_children: Switch;
        /// Trace only these ranks: 0,4-7
        profile_mpi_ranks: Option<Ranges> => env("MPI_RANKS");
        /// The environment variable that holds the rank
        mpi_world_rank_variable: Option<String> => value("NAME");
        /// The environment variable that holds the number of ranks
        mpi_world_size_variable: Option<String> => value("NAME");
    }
    "Running", Scope::Run => {
        /// A JSON or YAML file with a list of jobs, each a set of these options; or a text file of pmc: lines
        input: Option<PathText> => value("FILE").short('i');
        /// Run the program on the virtual GPU
        virtual_gpu: Switch => for_exec();
        /// Put these first in LD_PRELOAD, as sanitizers require
        preload: Vec<PathText> => value("LIBRARY").bare("").env("PRELOAD").split(":").for_exec();
        /// Store each process's environment in the recording
        save_environment: Switch;
        /// Use the rocscope libraries in DIR/lib
        rocm_root: Option<PathText> => value("DIR");
        suppress_marker_preload: Switch;
        echo: Switch;
        doctor: Switch;

        // These tune parts of rocprofv3 that have no counterpart here, and change nothing.
        disable_signal_handlers: Switch;
        readlink: Switch;
        realpath: Switch;
        process_sync: Switch;
        attach_sync_output: Switch;
        sdk_soversion: Option<u64>;
        sdk_version: Option<String>;
        perfetto_backend: Option<PerfettoBackend> => env("PERFETTO_BACKEND");
        perfetto_buffer_size: Option<u64>;
        perfetto_shmem_size_hint: Option<u64>;
        perfetto_buffer_fill_policy: Option<String> => alias("perfetto-fill-policy");

        // These only tune what is refused, below or with --att. By themselves they change nothing in rocprofv3 either.
        replay_mode: Option<Unparsed>;
        kernel_replay_beta_enabled: Switch;
        spm_beta_enabled: Switch;
        att_no_detail: Switch;
        att_no_intercept: Switch;
        att_perfcounter_target_only: Switch;
        att_consecutive_kernels: Option<Unparsed>;
        att_resource_mode: Option<Unparsed>;
    }
    "", Scope::Refused("rocscope does not stream hardware counters; AMD's rocprofv3 does") => {
        spm: Vec<Unparsed> => bare("");
        spm_sample_interval: Option<Unparsed>;
        spm_sample_interval_unit: Option<Unparsed>;
    }
    "", Scope::Refused("rocscope does not record these events") => {
        hip_event_trace: Switch;
        rocshmem_trace: Switch;
        hipfile_trace: Switch => env("HIPFILE_API_TRACE");
    }
    "", Scope::Refused("it measures the insides of AMD's tool") => {
        benchmark_mode: Option<Unparsed>;
    }
}

fn runtime(settings: &Settings) -> bool {
    settings.runtime_trace.is_on()
}

fn hsa(settings: &Settings) -> bool {
    settings.hsa_trace.is_on()
}

fn kfd(settings: &Settings) -> bool {
    settings.kfd_trace.is_on()
}

pub fn all() -> impl Iterator<Item = &'static Spec> {
    GROUPS.iter().flat_map(|group| group.options)
}
