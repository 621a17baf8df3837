//! Subscribes to the SDK. Each callback is paired here with the kind whose payload it reads.

#![expect(unsafe_code)]

mod driver;
mod payloads;
mod records;
mod sink;
mod stacks;

use rocscope_abi::sdk::*;
use rocscope_recorder_core::source::{GPU_WORK, MARKERS};
use rocscope_session::TraceKind::*;
use rocscope_session::{TraceKind, TraceKinds};

use crate::availability::Refusal;
use crate::handlers::hip;
use crate::kinds;
use crate::recorder::is_permanent;
use crate::sdk::contexts::{Callback, Context, Result};
use crate::sdk::{self, queues};
use crate::switches::{self, Switches};

/// The kinds whose records name a stream.
const ON_STREAMS: TraceKinds =
    TraceKinds::of(&[HipRuntime, HipGraphs, Kernels, Copies, Allocations]);
const IN_GRAPHS: TraceKinds = TraceKinds::of(&[HipGraphs, Kernels, Copies]);

/// A callback, with the kind and the operations that it takes. No operations means all.
#[derive(Clone, Copy)]
struct Source<'a>(rocprofiler_callback_tracing_kind_t, &'a [i32], Callback);

#[rustfmt::skip]
fn source(kind: TraceKind, openmp_operations: &[i32]) -> Option<Source<'_>> {
    Some(match kind {
        Markers => Source(ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_RANGE_API, &[], records::marker),
        Kernels => Source(ROCPROFILER_CALLBACK_TRACING_KERNEL_DISPATCH, &[], records::dispatch),
        Copies => Source(ROCPROFILER_CALLBACK_TRACING_MEMORY_COPY, &[], records::copy),
        Allocations => Source(ROCPROFILER_CALLBACK_TRACING_MEMORY_ALLOCATION, &[], records::allocation),
        Scratch => Source(ROCPROFILER_CALLBACK_TRACING_SCRATCH_MEMORY, &[], records::scratch),
        HipRuntime => Source(ROCPROFILER_CALLBACK_TRACING_HIP_RUNTIME_API, &[], records::hip_call),
        HipCompiler => Source(ROCPROFILER_CALLBACK_TRACING_HIP_COMPILER_API, &[], records::hip_compiler_call),
        HipGraphs => Source(ROCPROFILER_CALLBACK_TRACING_KERNEL_DISPATCH, &[ROCPROFILER_KERNEL_DISPATCH_ENQUEUE as i32], records::count_dispatch),
        HsaCore => Source(ROCPROFILER_CALLBACK_TRACING_HSA_CORE_API, &[], records::call),
        HsaAmd => Source(ROCPROFILER_CALLBACK_TRACING_HSA_AMD_EXT_API, &[], records::call),
        HsaImage => Source(ROCPROFILER_CALLBACK_TRACING_HSA_IMAGE_EXT_API, &[], records::call),
        HsaFinalizer => Source(ROCPROFILER_CALLBACK_TRACING_HSA_FINALIZE_EXT_API, &[], records::call),
        Rccl => Source(ROCPROFILER_CALLBACK_TRACING_RCCL_API, &[], records::rccl_call),
        RocDecode => Source(ROCPROFILER_CALLBACK_TRACING_ROCDECODE_API, &[], records::rocdecode_call),
        RocJpeg => Source(ROCPROFILER_CALLBACK_TRACING_ROCJPEG_API, &[], records::call),
        OpenMp => Source(ROCPROFILER_CALLBACK_TRACING_OMPT, openmp_operations, records::openmp),
        // The SDK has these only in buffers.
        KfdPageMigrations | KfdPageFaults | KfdQueues | KfdUnmaps | KfdDropped => return None,
        CallStacks => return None,
    })
}

/// What gives other kinds' records their stream and graph, with the kinds that need it.
#[rustfmt::skip]
const SUPPORTING: [(TraceKinds, Source); 2] = [
    (ON_STREAMS, Source(ROCPROFILER_CALLBACK_TRACING_HIP_STREAM, &[], records::stream)),
    (IN_GRAPHS, Source(ROCPROFILER_CALLBACK_TRACING_HIP_GRAPH, &[ROCPROFILER_HIP_GRAPH_OPERATION_EXEC_LAUNCH as i32], records::graph_launch)),
];

/// What is rare and needed in any window, and so stays on.
#[rustfmt::skip]
const PERMANENT: [(TraceKinds, Source); 3] = [
    (TraceKinds::ALL, Source(ROCPROFILER_CALLBACK_TRACING_MARKER_CONTROL_API, &[], records::pause_or_resume)),
    (TraceKinds::ALL, Source(ROCPROFILER_CALLBACK_TRACING_MARKER_NAME_API, &[ROCPROFILER_MARKER_NAME_API_ID_roctxNameOsThread as i32], records::name_thread)),
    (TraceKinds::of(&[Kernels]), Source(ROCPROFILER_CALLBACK_TRACING_CODE_OBJECT, &[], records::code_object)),
];

impl Source<'_> {
    /// A new context, whose events are of the buffer tracing kind `named_as`.
    fn subscribe(self, named_as: rocprofiler_buffer_tracing_kind_t) -> Result<Context> {
        self.add_to(Context::new()?, named_as)
    }

    fn add_to(
        self,
        context: Context,
        named_as: rocprofiler_buffer_tracing_kind_t,
    ) -> Result<Context> {
        let Self(kind, operations, callback) = self;
        // SAFETY: the tables above pair them.
        unsafe { context.call_back(kind, operations, callback, named_as as usize) }?;
        Ok(context)
    }
}

/// Prepares to hear `wanted`, in contexts such that a capture can switch on what it needs.
pub fn subscribe(
    wanted: TraceKinds,
    openmp_operations: &[u64],
    dispatches_open_windows: bool,
) -> Vec<Refusal> {
    if wanted.overlaps(TraceKinds::of(&[HipRuntime, HipCompiler, Rccl, RocDecode])) {
        records::learn_signatures();
        hip::learn_functions();
    }
    let (mut switches, mut refusals) = (Switches::default(), Vec::new());
    let tracing = crate::thread_trace::context().map(|it| (TraceKinds::of(&[Kernels]), it));
    switches.contexts.extend(tracing);
    let mut check = |kinds, subscribed: Result<Context>| {
        subscribed
            .map_err(|status| refusals.push(Refusal { kinds, status }))
            .ok()
    };
    let is_wanted = |(kinds, _): &(TraceKinds, Source)| kinds.overlaps(wanted);
    for (kinds, source) in PERMANENT.into_iter().filter(is_wanted) {
        // Of these, only pausing and resuming are recorded as calls.
        let subscribed = source.subscribe(ROCPROFILER_BUFFER_TRACING_MARKER_CONTROL_API);
        check(kinds, subscribed).inspect(|context| context.switch(true));
    }
    let mut add = |kinds, subscribed| {
        check(kinds, subscribed).inspect(|&context| switches.add(kinds, context));
    };
    // First, so that taking a stack is no part of the call's recorded time.
    if wanted.has(CallStacks) {
        for subscribed in stacks::subscribe(wanted) {
            add(TraceKinds::of(&[CallStacks]), subscribed);
        }
    }
    // Pausing takes time for each context. Only an attachment chooses among a group's kinds later.
    let groups =
        is_permanent().then(|| [MARKERS, GPU_WORK, TraceKinds::ALL].map(|it| (it, Context::new())));
    let mut add_source = |kinds: TraceKinds, source: Source, named_as| {
        let group = groups
            .iter()
            .flatten()
            .find(|(group, _)| group.overlaps(kinds));
        let context = group.map_or_else(Context::new, |&(_, context)| context);
        add(
            kinds,
            context.and_then(|context| source.add_to(context, named_as)),
        );
    };
    for (kinds, source) in SUPPORTING.into_iter().filter(is_wanted) {
        add_source(kinds, source, ROCPROFILER_BUFFER_TRACING_NONE);
    }
    let openmp_operations: Vec<_> = openmp_operations.iter().map(|&it| it as i32).collect();
    // The callback for kernels counts a graph's too, if the two kinds are never switched apart.
    let is_covered = |kind| kind == HipGraphs && wanted.has(Kernels) && is_permanent();
    for kind in kinds::ALL
        .into_iter()
        .filter(|&kind| wanted.has(kind) && !is_covered(kind))
    {
        if let (Some(source), &[named_as, ..]) =
            (source(kind, &openmp_operations), kinds::named_as(kind))
        {
            add_source(TraceKinds::of(&[kind]), source, named_as);
        }
    }
    if wanted.overlaps(kinds::DRIVER) {
        let subscribed = driver::subscribe(wanted);
        match subscribed {
            // Switching it takes system calls, and its events are rare.
            Ok((context, _)) if is_permanent() => context.switch(true),
            _ => add(kinds::DRIVER, subscribed.map(|(context, _)| context)),
        }
        switches.driver_events = subscribed.ok().map(|(_, buffer)| buffer);
    }
    sdk::sink::offer(Box::leak(Box::new(sink::new(dispatches_open_windows))));
    if wanted.overlaps(IN_GRAPHS) {
        // SAFETY: it takes a barrier.
        unsafe { queues::connect(Some(records::barrier), records::gpu_loss) };
    }
    switches::install(switches);
    refusals
}
